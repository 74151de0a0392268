"""A bidirectional LSTM over windows of a sentence, which both encoders are made of."""

from typing import Any

import torch
from torch import Tensor, nn

from corpora.support.devices import rounds_to_bfloat16
from parser.chart.backends import usable


class _Unroll(torch.autograd.Function):
    """LSTM states for inputs listed step by step, where ``rows[t]`` sequences last until step t.

    Autograd would add up the weights' gradient once per step, which for a small batch costs more
    than the steps do; here it is one matrix product.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, rows: list[int]) -> Tensor:
        size = weight.shape[2]
        # With a few rows, a step's time is that of reading the weights, which rounding halves.
        rounded = weight.is_cpu and rounds_to_bfloat16(weight.device)
        weight = weight.bfloat16() if rounded else weight
        gates = inputs.clone()  # [direction, Σ rows, (input, forget, output, candidate)]
        states, cells = inputs.new_empty(2, *inputs.shape[:2], size)
        previous = None
        steps = zip(*(x.split(rows, 1) for x in (gates, states, cells)), strict=True)
        for gate, state, cell in steps:
            count = gate.shape[1]
            if previous and rounded:
                gate += previous[0][:, :count].bfloat16() @ weight.mT
            elif previous:
                # For a few rows, this order is twice as fast as the transposed one.
                gate += (weight @ previous[0][:, :count].mT).mT
            write, keep, show = gate[..., : 3 * size].sigmoid_().chunk(3, 2)
            torch.mul(write, gate[..., 3 * size :].tanh_(), out=cell)
            if previous:
                cell.addcmul_(keep, previous[1][:, :count])
            torch.mul(show, cell.tanh(), out=state)
            previous = state, cell
        ctx.save_for_backward(gates, states, cells, weight)
        ctx.rows = rows
        return states

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, states, cells, weight = ctx.saved_tensors
        rows = ctx.rows

        def earlier(values: Tensor) -> Tensor:
            steps = zip(values.split(rows, 1), rows[1:], strict=False)
            return torch.cat([values[:, :0], *(step[:, :count] for step, count in steps)], 1)

        write, keep, show, candidate = gates.chunk(4, 2)
        squashed = cells.tanh()
        state_to_cell = show * (1 - squashed.square())
        # Each gate's gradient is this factor times the cell's gradient or, for `show`, the state's.
        by_gate = gates - gates.square()
        by_write, by_keep, by_show, by_candidate = by_gate.chunk(4, 2)
        by_write.mul_(candidate)
        by_keep[:, : rows[0]] = 0
        by_keep[:, rows[0] :].mul_(earlier(cells))
        by_show.mul_(squashed)
        torch.mul(write, 1 - candidate.square(), out=by_candidate)

        later = None
        parts = (by_gate, gradient.clone(), state_to_cell, keep)
        steps = list(zip(*(x.split(rows, 1) for x in parts), strict=True))
        for gate, state, cell, kept in reversed(steps):
            if later:
                state[:, : later[0].shape[1]].add_(later[0].to(weight.dtype) @ weight)
            cell.mul_(state)
            if later:
                cell[:, : later[0].shape[1]].addcmul_(later[1], later[2])
            later = gate.mul_(torch.cat([cell, cell, state, cell], 2)), cell, kept
        return by_gate, by_gate[:, rows[0] :].mT @ earlier(states), None


class BiLSTM(nn.Module):
    """The weights of both directions, stacked so that they run as one batch."""

    def __init__(self, input_size: int, size: int, backend: str = "auto") -> None:
        super().__init__()
        self.backend = backend
        self.input = nn.Parameter(torch.empty(2, 4 * size, input_size))
        self.recurrent = nn.Parameter(torch.empty(2, 4 * size, size))
        self.bias = nn.Parameter(torch.empty(2, 4 * size))
        nn.init.uniform_(self.bias, -(size**-0.5), size**-0.5)
        for matrix in (*self.input, *self.recurrent):
            nn.init.xavier_uniform_(matrix.detach())

    def project(self, both_ways: Tensor) -> Tensor:
        """``[direction, token, input]`` to the gates' inputs, ``[direction, token, 4·size]``."""
        # With the weights on the left, their gradient needs no transposing.
        return torch.baddbmm(self.bias[..., None], self.input, both_ways.mT).mT.contiguous()

    def unroll(self, inputs: Tensor, rows: list[int]) -> Tensor:
        if usable(self.backend, inputs) == "triton":
            from parser.models.fused_recurrence import FusedUnroll

            return FusedUnroll.apply(inputs, self.recurrent, rows)
        return _Unroll.apply(inputs, self.recurrent, rows)
