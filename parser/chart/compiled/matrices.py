"""Views of arrays that cost a kernel next to nothing.

Slicing an array in numba takes as long as a small product does, and far longer to compile.
"""

from typing import Any, NamedTuple

from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

Array = NDArray[Any]

# Kernels allocate nothing. Without reference counts, threads can take views of one array for free.
# Unlike `njit`, this does not compile a function again for each constant that it is given.
kernel: Any = extending.register_jitable(_nrt=False, error_model="numpy")
# Callers do not pass the first argument, which numba's own annotations overlook.
intrinsic: Any = extending.intrinsic


class Matrix(NamedTuple):
    """Where a matrix starts, and the bytes from one row or column to the next. It has no shape."""

    data: Any
    row_step: int
    column_step: int


def address(builder: Any, matrix: Any, *index: Any) -> Any:
    """For an intrinsic: a pointer to ``matrix[index]``, where what is left out is 0."""
    pointer, *steps = cgutils.unpack_tuple(builder, matrix)
    for position, step in zip(index, steps, strict=False):
        pointer = cgutils.pointer_add(builder, pointer, builder.mul(position, step))
    return pointer


def _view(*axes: int) -> Any:
    """``function(array, *index)``: the matrix from there on, whose rows advance along ``axes``.

    These count back from the last axis indexed. Columns are consecutive numbers.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        index = cgutils.unpack_tuple(builder, arguments[1])
        strides = cgutils.unpack_tuple(builder, array.strides)[: len(index)]
        pointer, step = array.data, cgutils.intp_t(0)
        for position, stride in zip(index, strides, strict=True):
            pointer = cgutils.pointer_add(builder, pointer, builder.mul(position, stride))
        for axis in axes:
            step = builder.add(step, strides[axis])
        return context.make_tuple(builder, signature.return_type, (pointer, step, array.itemsize))

    def typer(_: Any, array: Any, *index: Any) -> Any:
        matrix = types.NamedTuple((types.CPointer(array.dtype), types.intp, types.intp), Matrix)
        return matrix(array, types.StarArgUniTuple(types.intp, len(index))), emit

    return intrinsic(typer)


rows = _view(-1)  # of a chart, the spans with one start
same_end = _view(-2)
same_width = _view(-2, -1)


@intrinsic
def at(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row:, column:]``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.insert_value(arguments[0], address(builder, *arguments), 0)

    return matrix(matrix, types.intp, types.intp), emit


@kernel
def transposed(matrix: Matrix) -> Matrix:
    return Matrix(matrix.data, matrix.column_step, matrix.row_step)
