"""Rules cut into four padded matrices, by which of their children are preterminals.

P and Q are the numbers of nonterminals and preterminals after padding. A is the parent, B and C
are nonterminal children, t and u preterminal children.
"""

import math
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from parser.chart.compiled.matrices import Array, Matrix, at, kernel, rows
from parser.chart.compiled.simd import PANEL, copy, exp_difference, multiply


class Blocks(NamedTuple):
    """Each matrix lies panel after panel, which is the order in which a product reads it."""

    inner: Matrix  # A → B C  as [A, B·C]
    first: Matrix  # A → t C  as [t, A·C]
    last: Matrix  # A → B u  as [A·B, u]
    both: Matrix  # A → t u  as [t, A·u]
    nt: int
    tags: int
    p: int
    q: int


def padded(count: int) -> int:
    return -(-count // PANEL) * PANEL


def allocate(shapes: list[tuple[int, ...]], dtype: Any) -> list[Array]:
    """Arrays that start on cache lines, so that no vector load straddles two.

    They are one allocation, which the C library keeps for the next call. It would hand several
    smaller ones back to the system, and every page would fault again.
    """
    sizes = [padded(math.prod(shape)) for shape in shapes]
    memory = np.empty(sum(sizes) + PANEL, dtype)
    starts = accumulate(sizes, initial=-memory.ctypes.data % 64 // memory.itemsize)
    return [memory[k : k + math.prod(s)].reshape(s) for k, s in zip(starts, shapes, strict=False)]


def square_shapes(leading: tuple[int, ...], nt: int, *columns: int) -> list[tuple[int, ...]]:
    """For matrices with a row per nonterminal. A spare row keeps them out of one cache set."""
    return [(*leading, padded(nt) + 1, padded(count)) for count in columns]


def block_shapes(workers: int, nt: int, tags: int) -> list[tuple[int, ...]]:
    """For one grammar for each worker. `add_dots` reads up to three rows too many."""
    p, q = padded(nt), padded(tags)
    shapes = (nt, nt * p), (tags, nt * p), (nt * p, q), (tags, nt * q)
    return [(workers, columns // PANEL, count + 3, PANEL) for count, columns in shapes]


@kernel
def fill(array: Array, start: int, stop: int, value: float) -> None:
    """``array[start:stop] = value``."""
    copy((stop - start) * array.strides[0] // array.itemsize, rows(array, start), value)


@kernel
def _panels(block: Array, worker: int) -> Matrix:
    data, row_step, _ = rows(block, worker, 0, 0)
    return Matrix(data, row_step, block.strides[1] // PANEL)


@kernel
def blocks_at(room: tuple[Array, ...], worker: int, rules: Array, value: float | None) -> Blocks:
    """A worker's blocks for ``[grammar, NT, NT+T, NT+T]`` rules, filled with ``value`` if any."""
    if value is not None:
        for block in room:
            fill(block, worker, worker + 1, value)
    inner, first, last, both = room
    _, nt, symbols, _ = rules.shape
    p, q = inner.shape[1] * PANEL // nt, last.shape[1] * PANEL
    return Blocks(
        _panels(inner, worker), _panels(first, worker), _panels(last, worker),
        _panels(both, worker), nt, symbols - nt, p, q,
    )  # fmt: skip


@kernel
def _run(blocks: Blocks, parent: int, left: int, right: int) -> tuple[Matrix, int]:
    """Where the rule ``parent → left right`` lies, and how many lie with it in that panel."""
    nt, tag, p = blocks.nt, left - blocks.nt, blocks.p
    if right < nt:
        count = min(nt - right, PANEL)
        if left < nt:
            return at(blocks.inner, parent, left * p + right), count
        return at(blocks.first, tag, parent * p + right), count
    count = min(nt + blocks.tags - right, PANEL)
    if left < nt:
        return at(blocks.last, parent * p + left, right - nt), count
    return at(blocks.both, tag, parent * blocks.q + right - nt), count


@kernel
def pack(blocks: Blocks, rules: Array, peak: float | None) -> None:
    """Put in ``exp(rules - peak)`` or, with no peak, the rules. The padding keeps its value."""
    nt, symbols, _ = rules.shape
    for parent in range(nt):
        for left in range(symbols):
            right = 0
            while right < symbols:
                place, count = _run(blocks, parent, left, right)
                if peak is None:
                    copy(count, place, rows(rules, parent, left, right))
                else:
                    exp_difference(count, place, rows(rules, parent, left, right), peak)
                right += count


@kernel
def unpack(out: Array, gradient: Blocks, rules: Blocks) -> None:
    """``out = gradient × rules``, which is the gradient for their logs. ``gradient`` becomes 0."""
    nt, symbols, _ = out.shape
    for parent in range(nt):
        for left in range(symbols):
            right = 0
            while right < symbols:
                place, count = _run(gradient, parent, left, right)
                probabilities, _ = _run(rules, parent, left, right)
                multiply(count, rows(out, parent, left, right), place, probabilities)
                copy(PANEL, place, 0.0)
                right += count
