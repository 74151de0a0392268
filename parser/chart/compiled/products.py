"""The two small matrix products from which the compiled charts are built, in two semirings.

A BLAS call costs more than such a product, and brings a second thread pool. Each works on tiles of
the result that stay in registers. Along its columns, a matrix is read a panel of `PANEL`
consecutive numbers at a time, so it must be padded to that; only the left of `add_product` is read
number by number.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from parser.chart.compiled.matrices import Matrix, address, at, intrinsic, kernel
from parser.chart.compiled.simd import LANES, PANEL, load, shuffle, spread, store, times_plus

Shape = tuple[int, int, int]  # the result's rows, the length of each sum, the result's columns
# Twelve running totals hide the latency of a multiply-add, and fit AVX2's sixteen registers.
_TALLEST = 12 * LANES // PANEL
# So many columns of a dozen rows stay in the first-level cache.
_STRETCH = 16 * PANEL


class _Tile:
    """Writes the instructions for one tile, over (+, ×) or, if ``tropical``, over (max, +)."""

    def __init__(self, builder: Any, number: Any, height: int, tropical: bool) -> None:
        self.builder, self.tropical = builder, tropical
        self.rows = [cgutils.intp_t(row) for row in range(height)]
        self.kind = ir.VectorType(number, LANES)
        self.zero = self.kind(-math.inf if tropical else 0.0)

    def plus(self, left: Any, right: Any) -> Any:
        if self.tropical:
            return self.builder.select(self.builder.fcmp_ordered(">", left, right), left, right)
        return self.builder.fadd(left, right)

    def totals(self, count: int) -> list[list[Any]]:
        """``count`` columns of running totals."""
        return [
            [cgutils.alloca_once_value(self.builder, self.zero) for _ in self.rows]
            for _ in range(count)
        ]

    def accumulate(self, totals: list[Any], lefts: list[Any], right: Any) -> None:
        builder = self.builder
        for total, left in zip(totals, lefts, strict=True):
            if self.tropical:
                builder.store(self.plus(builder.load(total), builder.fadd(left, right)), total)
            else:
                builder.store(times_plus(builder, left, right, builder.load(total)), total)

    def product(self, out: Any, left: Any, right: Any, depth: Any, keep: Any) -> None:
        """One panel of ``left @ right``, added to ``out`` or, unless ``keep``, in its place."""
        builder, offsets = self.builder, range(0, PANEL, LANES)
        totals = self.totals(len(offsets))
        places = [
            (total, address(builder, out, row), offset)
            for offset, column in zip(offsets, totals, strict=True)
            for row, total in zip(self.rows, column, strict=True)
        ]
        with builder.if_then(cgutils.is_not_null(builder, keep)):
            for total, first, offset in places:
                builder.store(load(builder, first, self.kind, offset), total)
        with cgutils.for_range(builder, depth) as loop:
            numbers = (builder.load(address(builder, left, row, loop.index)) for row in self.rows)
            lefts = [spread(builder, number) for number in numbers]
            first = address(builder, right, loop.index)
            for offset, column in zip(offsets, totals, strict=True):
                self.accumulate(column, lefts, load(builder, first, self.kind, offset))
        for total, first, offset in places:
            store(builder, first, builder.load(total), offset)

    def dots(self, out: Any, left: Any, right: Any, depth: Any, _: Any) -> None:
        """Add four columns of ``left @ right.T`` to ``out``."""
        builder, totals, index = self.builder, self.totals(4), cgutils.intp_t
        with cgutils.for_range_slice(builder, index(0), depth, index(PANEL)) as (k, _):
            for offset in range(0, PANEL, LANES):
                firsts = (address(builder, left, row, k) for row in self.rows)
                lefts = [load(builder, first, self.kind, offset) for first in firsts]
                for j, column in enumerate(totals):
                    first = address(builder, right, index(j), k)
                    self.accumulate(column, lefts, load(builder, first, self.kind, offset))
        for row, four in zip(self.rows, zip(*totals, strict=True), strict=True):
            a, b, c, d = map(builder.load, four)
            sums = self.fold(self.fold(a, b), self.fold(c, d))
            first = address(builder, out, row)
            total = load(builder, first, ir.VectorType(self.kind.element, 4))
            for lane in range(0, LANES, 4):
                total = self.plus(total, shuffle(builder, sums, sums, range(lane, lane + 4)))
            store(builder, first, total)

    def fold(self, low: Any, high: Any) -> Any:
        """Add neighbouring lanes within each group of four, where shuffling is cheapest."""
        evens = [group + k for group in range(0, LANES, 4) for k in (0, 2, LANES, LANES + 2)]
        odds = [lane + 1 for lane in evens]
        return self.plus(*(shuffle(self.builder, low, high, lanes) for lanes in (evens, odds)))


def _tiles(method: Any, tropical: bool) -> Any:
    """``function(out, left, right, depth, keep, height)``, for any height up to the tallest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        *operands, wanted = arguments
        number = context.get_value_type(signature.args[0][0].dtype)
        for height in range(1, _TALLEST + 1):
            with builder.if_then(builder.icmp_signed("==", wanted, wanted.type(height))):
                method(_Tile(builder, number, height, tropical), *operands)

    def typer(_: Any, out: Any, left: Any, right: Any, depth: Any, keep: Any, height: Any) -> Any:
        return types.void(out, left, right, types.intp, types.boolean, types.intp), emit

    return intrinsic(typer)


@kernel
def _height(remaining: int) -> int:
    """The rows of the next tile. A single row is slow, so none is left over."""
    return _TALLEST - 1 if remaining == _TALLEST + 1 else min(remaining, _TALLEST)


def _products(tropical: bool) -> tuple[Any, Any]:
    product_tile, dots_tile = _tiles(_Tile.product, tropical), _tiles(_Tile.dots, tropical)

    def product(out: Matrix, left: Matrix, right: Matrix, shape: Shape, keep: bool) -> None:
        """``out += left @ right``, or unless ``keep``, ``out = left @ right``."""
        rows, depth, columns = shape
        for j in range(0, columns, PANEL):
            i = 0
            while i < rows:
                height = _height(rows - i)
                product_tile(at(out, i, j), at(left, i, 0), at(right, 0, j), depth, keep, height)
                i += height

    def dots(out: Matrix, left: Matrix, right: Matrix, shape: Shape) -> None:
        """``out += left @ right.T``. The columns of the result are rounded up to fours."""
        rows, depth, columns = shape
        for k in range(0, depth, _STRETCH):
            stretch = min(depth - k, _STRETCH)
            for j in range(0, columns, 4):
                i = 0
                while i < rows:
                    height = _height(rows - i)
                    dots_tile(at(out, i, j), at(left, i, k), at(right, j, k), stretch, True, height)
                    i += height

    # Numba tells functions of one name apart by a counter that starts anew in each process, so
    # code from its cache could call the other semiring's.
    for function in (product, dots):
        function.__qualname__ = f"{'max' if tropical else 'add'}_{function.__name__}"
    return kernel(product), kernel(dots)


add_product, add_dots = _products(tropical=False)
max_product, max_dots = _products(tropical=True)
