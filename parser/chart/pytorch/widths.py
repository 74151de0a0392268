"""Bookkeeping for the torch charts, which hold one ``[batch, start, ...]`` tensor per width."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor

from parser.chart.problem import Problem


def children(cells: Mapping[int, Tensor], width: int, splits: range) -> tuple[Tensor, Tensor]:
    """Left and right children of the spans of one width, as ``[batch, start, split, ...]``."""
    spans = cells[width - 1].shape[1] - 1
    left = torch.stack([cells[k][:, :spans] for k in splits], 2)
    right = torch.stack([cells[width - k][:, k:] for k in splits], 2)
    return left, right


def at_root(cells: Mapping[int, Tensor], lengths: Tensor, too_short: float) -> Tensor:
    """Each sentence's cell for all its words, or ``too_short`` if it has fewer than two."""
    tops = [cell[:, 0] for width, cell in cells.items() if width > 1]
    stacked = torch.stack([torch.full_like(tops[0], too_short)] * 2 + tops, 1)
    return stacked[torch.arange(len(lengths), device=lengths.device), lengths]


def by_span(cells: Sequence[Tensor], narrowest: int) -> Tensor:
    """Tensors for consecutive widths as one ``[batch, start, end, ...]``, zero elsewhere."""
    batch, spans, *rest = cells[0].shape
    n = spans + narrowest - 1
    flat = torch.cat([cells[0].new_zeros(batch, 1, *rest), *cells], 1)
    position = torch.arange(n + 1, device=flat.device)
    wider = position - position[:, None] - narrowest
    place = 1 + wider * spans - wider * (wider - 1) // 2 + position[:, None]
    return flat.index_select(1, (place * (wider >= 0)).flatten()).unflatten(1, (n + 1, n + 1))


def spans_gradient(
    inside: Callable[[list[Tensor]], Tensor], problem: Problem, extra: Tensor, differentiable: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """``inside`` of zero probes, its gradient for each labelled span, and that for ``extra``."""
    batch, n, _ = problem.terms.shape
    tracked = torch.is_grad_enabled() and any(part.requires_grad for part in problem)
    with torch.enable_grad():
        probes = [
            problem.terms.new_zeros(batch, n - width + 1, problem.roots.shape[1]).requires_grad_()
            for width in range(2, n + 1)
        ]
        extra.requires_grad_()
        total = inside(probes)
        *spans, by_extra = torch.autograd.grad(
            total.sum(),
            [*probes, extra],
            retain_graph=tracked,
            create_graph=tracked and differentiable,
        )
    return total if tracked else total.detach(), by_span(spans, 2), by_extra.detach()
