"""What grammars are made of: networks over symbols, and an LSTM over windows of a sentence."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from corpora.support.devices import rounds_to_bfloat16
from parser.chart.backends import usable
from parser.settings import Settings


class SymbolLayer(nn.Module):
    """A linear layer over ``[symbol; z]``, held in halves so that each is computed only once."""

    def __init__(self, symbols: int, settings: Settings, size: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.empty(symbols, settings.symbol_size))
        self.symbol = nn.Linear(settings.symbol_size, size)
        latent = settings.latent_size
        self.latent = nn.Linear(latent, size, bias=False) if latent else None

    def initialise_as_one(self) -> None:
        """Xavier's bound for the whole layer, not for each half."""
        halves = [half.weight for half in (self.symbol, self.latent) if half is not None]
        bound = math.sqrt(6 / (len(halves[0]) + sum(half.shape[1] for half in halves)))
        for half in halves:
            nn.init.uniform_(half, -bound, bound)

    def forward(self, z: Tensor | None) -> Tensor:
        shared = self.symbol(self.embeddings)[None]
        return shared if self.latent is None else shared + self.latent(z)[:, None]


class Residual(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(size, size), nn.Linear(size, size)

    def forward(self, states: Tensor) -> Tensor:
        return states + self.second(self.first(states).relu()).relu()


def symbol_network(symbols: int, settings: Settings, outputs: int | None) -> nn.Sequential:
    """From z to a state for each symbol, through two residual blocks and perhaps one more layer."""
    size = settings.symbol_size
    last = [nn.Linear(size, outputs)] if outputs else []
    first = SymbolLayer(symbols, settings, size)
    return nn.Sequential(first, Residual(size), Residual(size), *last)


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
