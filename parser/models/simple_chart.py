"""Inside and outside for grammars whose two children are independent given their parent.

With p(A → B C) = L[A, B] · R[A, C], a span needs only ℓ = Lβ and r = Rβ of its inside vector β, and
β(i, j) = Σₖ ℓ(i, k) ⊙ r(k, j). Autograd would keep n³ vectors; this outside pass keeps n².
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from parser.chart.problem import peak_of


def _children(table: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Views ``[batch, start, split, ...]`` of the left and the right children of one width.

    A span's left value lies at ``table[:, start, end]``, and its right one at ``[:, end, start]``.
    """
    batch, size, _, *rest = table.shape
    whole, row, cell, *inner = table.stride()
    shape, strides = (batch, size - width, width - 1, *rest), (whole, row + cell, cell, *inner)
    return table.as_strided(shape, strides, cell), table.as_strided(
        shape, strides, width * row + cell
    )


def _spans(table: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Views ``[batch, start, ...]`` of the left and the right values of one width."""
    left, right = (table.diagonal(offset, 1, 2).movedim(-1, 1) for offset in (width, -width))
    return left, right


def _put(table: Tensor, width: int, values: Tensor) -> None:
    for target, half in zip(_spans(table, width), values.chunk(2, 2), strict=True):
        target.copy_(half)


class Chart:
    """The inside pass, in scaled probabilities.

    ``leaves`` is ``[batch, n, 2·NT]``, each word's ℓ and r; ``rules`` is ``[2·NT, NT]``, L above R
    for the children that are nonterminals; ``roots`` is ``[NT]``. All are probabilities.
    """

    def __init__(
        self, leaves: Tensor, rules: Tensor, roots: Tensor, span_scores: Tensor, lengths: Tensor
    ) -> None:
        (batch, n, _), tiny = leaves.shape, torch.finfo(leaves.dtype).tiny
        self.rules, self.roots, self.lengths = rules, roots, lengths
        self.sides = leaves.new_empty(batch, n + 1, n + 1, len(roots))
        scales = leaves.new_zeros(batch, n + 1, n + 1)
        _put(self.sides, 1, leaves)
        self.widths: dict[int, tuple[Tensor, Tensor]] = {}
        self.top = leaves.new_zeros(batch, len(roots))
        for width in range(2, n + 1):
            split_scales = torch.add(*_children(scales, width))
            weights = (split_scales - peak_of(split_scales, 2)).exp()[:, :, None]
            values = (weights @ torch.mul(*_children(self.sides, width)))[:, :, 0]
            peaks = values.amax(2, keepdim=True).clamp(min=tiny)
            inside = values / peaks
            scale = split_scales.amax(2) + peaks[..., 0].log() + span_scores.diagonal(width, 1, 2)
            for target in _spans(scales, width):
                target.copy_(scale)
            _put(self.sides, width, inside @ rules.T)
            self.widths[width] = inside, (weights / peaks[..., None]).mT
            self.top = torch.where(lengths[:, None] == width, inside[:, 0], self.top)
        self.total = (self.top @ roots).clamp(min=tiny)
        at_root = scales[:, 0].gather(1, lengths[:, None])[:, 0]
        self.log_partition = (self.total.log() + at_root).masked_fill(lengths < 2, -math.inf)

    def outside(self, seeds: Tensor, *, counting: bool) -> tuple[Tensor, ...]:
        """The gradients of Σ seed × log Z for the four inputs, then each span's likeliest symbol.

        With seeds of 1, the gradient of the span scores is the marginals. That of the rules is
        left at zero unless ``counting``.
        """
        by_side, by_rule = torch.zeros_like(self.sides), torch.zeros_like(self.rules)
        by_span = self.sides.new_zeros(self.sides.shape[:3])
        labels = torch.zeros_like(by_span, dtype=torch.long)
        shares = (seeds / self.total)[:, None]
        for width, (inside, weights) in reversed(self.widths.items()):
            both = torch.cat(_spans(by_side, width), 2)
            outside = both @ self.rules
            outside[:, 0] += shares * (self.lengths[:, None] == width) * self.roots
            if counting:
                by_rule.addmm_(both.flatten(0, 1).T, inside.flatten(0, 1))
            else:
                labels.diagonal(width, 1, 2).copy_((inside * outside).argmax(2))
            by_span.diagonal(width, 1, 2).copy_(torch.linalg.vecdot(inside, outside))
            by_split = weights * outside[:, :, None]
            siblings = reversed(_children(self.sides, width))
            for gradient, sibling in zip(_children(by_side, width), siblings, strict=True):
                gradient.addcmul_(by_split, sibling)
        by_leaf = torch.cat(_spans(by_side, 1), 2)
        return by_leaf, by_rule, (shares * self.top).sum(0), by_span, labels


class LogPartition(torch.autograd.Function):
    """Takes a ``Chart``, and the four tensors that it was made from, for their gradients."""

    @staticmethod
    def forward(ctx: Any, chart: Chart, *inputs: Tensor) -> Tensor:
        ctx.chart = chart
        return chart.log_partition.clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.chart.outside(seeds, counting=True)[:4]
