"""Machine vectors for numba, arithmetic on rows of numbers, and control of denormal numbers.

The chart works on thousands of rows about 32 long. numba's own loops spend longer preparing for
such a row than computing it, so these are written in LLVM's vectors, which every processor lowers.
"""

import math
import platform
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from parser.chart.compiled.matrices import address, intrinsic

_X86 = platform.machine().lower() in ("x86_64", "amd64")
LANES = 16 if _X86 and binding.get_host_cpu_features().get("avx512f") else 8
PANEL = 32  # numbers that are worked on together
INT32 = ir.IntType(32)


def shuffle(builder: Any, low: Any, high: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(low, high, mask)


def spread(builder: Any, value: Any, lanes: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, value, INT32(0)), empty, [0] * lanes)


def load(builder: Any, first: Any, kind: Any, offset: int = 0) -> Any:
    """The vector of type ``kind`` that starts ``offset`` numbers after ``first``."""
    pointer = builder.bitcast(builder.gep(first, [INT32(offset)]), kind.as_pointer())
    return builder.load(pointer, align=1)


def store(builder: Any, first: Any, vector: Any, offset: int = 0) -> None:
    pointer = builder.bitcast(builder.gep(first, [INT32(offset)]), vector.type.as_pointer())
    builder.store(vector, pointer, align=1)


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    low, high = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return shuffle(builder, low, high, range(2 * low.type.count))


def times_plus(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return builder.fadd(builder.fmul(left, right, flags=["contract"]), addend, flags=["contract"])


def _exp(builder: Any, x: Any) -> Any:
    """exp(x) for x ≤ 0, as 2^k exp(x − k ln 2) by Taylor's series. It is 0 where it underflows."""
    number = np.finfo(np.float32 if x.type.element == ir.FloatType() else np.float64)
    bits = ir.VectorType(ir.IntType(number.bits), x.type.count)
    # Adding this rounds to a whole number, and leaves the exponent of 2^k in the lowest bits.
    rounder = 1.5 * 2**number.nmant + number.maxexp - 1
    rounded = times_plus(builder, x, x.type(1 / math.log(2)), x.type(rounder))
    rest = times_plus(builder, builder.fsub(rounded, x.type(rounder)), x.type(-math.log(2)), x)
    series, *lower = (
        x.type(1 / math.factorial(power)) for power in range(7 if number.bits == 32 else 13, -1, -1)
    )
    for coefficient in lower:
        series = times_plus(builder, series, rest, coefficient)
    power = builder.bitcast(builder.shl(builder.bitcast(rounded, bits), bits(number.nmant)), x.type)
    underflows = builder.fcmp_ordered("<", x, x.type(math.log(number.tiny)))
    return builder.select(underflows, x.type(0.0), builder.fmul(series, power))


@intrinsic
def exp(_: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(_exp(builder, spread(builder, arguments[0], 4)), INT32(0))

    return x(x), emit


def _rowwise(operation: Callable[..., Any]) -> Any:
    """``function(count, out, *operands)``, on ``count`` consecutive numbers of each matrix.

    An operand may be a number instead, or ``out`` itself.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        (count, out, operands), dtype = arguments, signature.args[1][0].dtype
        values, index = cgutils.unpack_tuple(builder, operands), cgutils.intp_t

        def apply(starts: list[Any], lanes: int) -> None:
            """As one long vector, so that the steps of its pieces are interleaved."""
            kind, vectors = ir.VectorType(context.get_value_type(dtype), lanes), []
            for value, typed in zip(values, signature.args[2], strict=True):
                if isinstance(typed, types.Number):
                    number = context.cast(builder, value, typed, dtype)
                    vectors.append(spread(builder, number, len(starts) * lanes))
                else:
                    firsts = (builder.gep(address(builder, value), [k]) for k in starts)
                    vectors.append(_joined(builder, [load(builder, x, kind) for x in firsts]))
            result = operation(builder, *vectors)
            for piece, start in enumerate(starts):
                vector = shuffle(builder, result, result, range(piece * lanes, (piece + 1) * lanes))
                store(builder, builder.gep(address(builder, out), [start]), vector)

        last = builder.sub(count, index(LANES))
        with cgutils.for_range_slice(builder, index(0), count, index(PANEL)) as (start, _):
            fits = builder.icmp_signed("<=", start, last)
            with builder.if_else(fits, likely=True) as (many, few):
                with many:  # the vectors of a short panel overlap
                    starts = (builder.add(start, index(k)) for k in range(LANES, PANEL, LANES))
                    early = ((builder.icmp_signed("<", k, last), k) for k in starts)
                    apply([start, *(builder.select(*each, last) for each in early)], LANES)
                with few, cgutils.for_range(builder, count, start) as loop:
                    apply([loop.index], 1)

    def typer(_: Any, count: Any, out: Any, *operands: Any) -> Any:
        return types.void(types.intp, out, types.StarArgTuple.from_types(operands)), emit

    return intrinsic(typer)


copy = _rowwise(lambda builder, x: x)
add = _rowwise(lambda builder, x, y: builder.fadd(x, y))
multiply = _rowwise(lambda builder, x, y: builder.fmul(x, y))
multiply_add = _rowwise(times_plus)
exp_difference = _rowwise(lambda builder, x, y: _exp(builder, builder.fsub(x, y)))


FLUSH_DENORMALS = 0x8040


@intrinsic
def swap_denormal_mode(_: Any, mode: Any) -> Any:
    """Set this thread's flush-to-zero bits and return the old ones. Only x86 needs them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not _X86:
            return arguments[0]
        slot = cgutils.alloca_once(builder, INT32)
        kind = ir.FunctionType(ir.VoidType(), [slot.type])
        read, write = (
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
            for name in ("stmxcsr", "ldmxcsr")
        )
        builder.call(read, [slot])
        old = builder.load(slot)
        builder.store(builder.or_(builder.and_(old, INT32(~FLUSH_DENORMALS)), arguments[0]), slot)
        builder.call(write, [slot])
        return builder.and_(old, INT32(FLUSH_DENORMALS))

    return types.int32(types.int32), emit
