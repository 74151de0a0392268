"""The LSTM steps of `layers` for the Triton back end: one product and one kernel for each.

cuDNN's LSTM would round to tf32 unless a global switch is set.
"""

from itertools import accumulate
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

UNITS = tl.constexpr(512)  # of the state, for each program

# `here` and `before` are the first rows of this step and of the last, which is −1 at the start.
_kernel: Any = triton.jit(do_not_specialize=["total", "here", "before"])


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    return 2 * tl.sigmoid(2 * x) - 1


@_kernel
def lstm_forward(
    gates: tl.tensor,
    states: tl.tensor,
    cells: tl.tensor,
    total: tl.tensor,
    here: tl.tensor,
    before: tl.tensor,
    SIZE: tl.constexpr,
) -> None:
    row = tl.program_id(1).to(tl.int64) * total + tl.program_id(0)
    unit = tl.program_id(2) * UNITS + tl.arange(0, UNITS)
    gate, real = gates + (row + here) * 4 * SIZE + unit, unit < SIZE
    write = tl.sigmoid(tl.load(gate, real, 0.0))
    keep = tl.sigmoid(tl.load(gate + SIZE, real, 0.0))
    show = tl.sigmoid(tl.load(gate + 2 * SIZE, real, 0.0))
    candidate = _tanh(tl.load(gate + 3 * SIZE, real, 0.0))
    old = tl.load(cells + (row + before) * SIZE + unit, real & (before >= 0), 0.0)
    cell = write * candidate + keep * old
    tl.store(cells + (row + here) * SIZE + unit, cell, real)
    tl.store(states + (row + here) * SIZE + unit, show * _tanh(cell), real)


@_kernel
def lstm_backward(
    by_gate: tl.tensor,
    by_state: tl.tensor,
    by_cell: tl.tensor,
    gates: tl.tensor,
    cells: tl.tensor,
    total: tl.tensor,
    here: tl.tensor,
    before: tl.tensor,
    SIZE: tl.constexpr,
) -> None:
    row = tl.program_id(1).to(tl.int64) * total + tl.program_id(0)
    unit = tl.program_id(2) * UNITS + tl.arange(0, UNITS)
    gate, real = (row + here) * 4 * SIZE + unit, unit < SIZE
    now, then = (row + here) * SIZE + unit, (row + before) * SIZE + unit
    write = tl.sigmoid(tl.load(gates + gate, real, 0.0))
    keep = tl.sigmoid(tl.load(gates + gate + SIZE, real, 0.0))
    show = tl.sigmoid(tl.load(gates + gate + 2 * SIZE, real, 0.0))
    candidate = _tanh(tl.load(gates + gate + 3 * SIZE, real, 0.0))
    squashed, state = _tanh(tl.load(cells + now, real, 0.0)), tl.load(by_state + now, real, 0.0)
    cell = tl.load(by_cell + now, real, 0.0) + state * show * (1 - squashed * squashed)
    old = tl.load(cells + then, real & (before >= 0), 0.0)
    tl.store(by_cell + then, cell * keep, real & (before >= 0))
    tl.store(by_gate + gate, cell * candidate * write * (1 - write), real)
    tl.store(by_gate + gate + SIZE, cell * old * keep * (1 - keep), real)
    tl.store(by_gate + gate + 2 * SIZE, state * squashed * show * (1 - show), real)
    tl.store(by_gate + gate + 3 * SIZE, cell * write * (1 - candidate * candidate), real)


def _steps(rows: list[int]) -> list[tuple[int, int, int]]:
    """For each step: its number of rows, its first row, and the first row of the step before."""
    starts = [*accumulate(rows, initial=0)]
    return [*zip(rows, starts, [-1, *starts], strict=False)]


def _launch(kernel: Any, tensors: tuple[Tensor, ...], count: int, here: int, before: int) -> None:
    _, total, size = tensors[-1].shape
    with torch.cuda.device_of(tensors[0]):
        kernel[count, 2, triton.cdiv(size, UNITS.value)](*tensors, total, here, before, SIZE=size)


class FusedUnroll(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, rows: list[int]) -> Tensor:
        gates = inputs.clone(memory_format=torch.contiguous_format)
        states, cells = (inputs.new_empty(*inputs.shape[:2], weight.shape[2]) for _ in range(2))
        for count, here, before in _steps(rows):
            if here:
                gates.narrow(1, here, count).baddbmm_(states.narrow(1, before, count), weight.mT)
            _launch(lstm_forward, (gates, states, cells), count, here, before)
        ctx.save_for_backward(gates, states, cells, weight)
        ctx.rows = rows
        return states

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, states, cells, weight = ctx.saved_tensors
        by_state = gradient.clone(memory_format=torch.contiguous_format)
        by_gate, by_cell = torch.empty_like(gates), torch.zeros_like(cells)
        for count, here, before in reversed(_steps(ctx.rows)):
            _launch(lstm_backward, (by_gate, by_state, by_cell, gates, cells), count, here, before)
            if here:
                by_state.narrow(1, before, count).baddbmm_(by_gate.narrow(1, here, count), weight)
        earlier = [states.narrow(1, before, count) for count, _, before in _steps(ctx.rows)[1:]]
        return by_gate, by_gate[:, ctx.rows[0] :].mT @ torch.cat([states[:, :0], *earlier], 1), None
