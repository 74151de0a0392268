"""The inside pass as matrix products in scaled probabilities.

It runs on any device, never waits for the host, and leaves the outside pass to autograd. Cells are
listed by width, each ``[batch, start, NT]``. Every scale is a constant to autograd.
"""

import math

import torch
from torch import Tensor

from parser.chart.problem import Problem, floor_of, peak_of, trusted
from parser.chart.pytorch.widths import at_root, children, spans_gradient


def _inside(problem: Problem, probes: list[Tensor], floor: Tensor) -> Tensor:
    """log Z. Each probe is added to the log of the cells of one width, from 2 up."""
    terms, rules, roots, span_scores, lengths = problem
    batch, n, tags = terms.shape
    nt = roots.shape[1]
    word_peak, root_peak = peak_of(terms, 2), peak_of(roots, 1)
    rule_peak = peak_of(rules, (1, 2, 3))
    words = (terms - word_peak).exp()
    from_phrase, from_tag = (rules - rule_peak).exp().split([nt, tags], 2)
    inner, last = from_phrase.split([nt, tags], 3)
    inner = inner.flatten(2).mT  # [batch, B·C, A]
    lasts = (words @ last.flatten(1, 2).mT).view(batch, n, nt, nt)  # [batch, word, A, B]
    firsts = (words @ from_tag.transpose(1, 2).flatten(2)).view(batch, n, nt, nt + tags)
    firsts, boths = firsts.split([nt, tags], 3)  # [batch, word, A, C] and [batch, word, A, u]

    # Scales add up to thousands; MPS has no float64 to hold them in.
    wide = torch.float32 if terms.is_mps else torch.float64
    cells, scales = {1: words}, {1: word_peak[..., 0].to(wide)}
    for width, probe in enumerate(probes, 2):
        spans = n - width + 1
        left_scale, right_scale = children(scales, width, range(1, width))
        split_scale = left_scale + right_scale  # [batch, start, split]
        weight = (split_scale - peak_of(split_scale, 2)).exp().to(terms.dtype)
        if width == 2:
            value = (boths[:, :-1] * words[:, 1:, None]).sum(3)
        else:
            right = cells[width - 1][:, 1:] * weight[..., :1]
            left = cells[width - 1][:, :-1] * weight[..., -1:]
            value = (firsts[:, :spans] * right[:, :, None]).sum(3)
            value = value + (lasts[:, width - 1 :] * left[:, :, None]).sum(3)
        if width > 3:
            left, right = children(cells, width, range(2, width - 1))  # [batch, start, split, NT]
            value = value + ((left * weight[..., 1:-1, None]).mT @ right).flatten(2) @ inner
        value = value + floor[:, None, None]
        peak = value.detach().amax(2)
        score = span_scores.diagonal(width, 1, 2).nan_to_num(neginf=0.0)
        cells[width] = value / peak[..., None] * (probe + (score - score.detach())[..., None]).exp()
        scales[width] = (
            split_scale.amax(2) + peak.log() + span_scores.detach().diagonal(width, 1, 2)
        )

    starts = (roots - root_peak).exp() + floor[:, None]
    total = (starts * at_root(cells, lengths, 1.0)).sum(1)
    scale = at_root(scales, lengths, -math.inf) + root_peak[:, 0] + total.detach().log()
    scale = scale + (lengths - 1) * rule_peak.flatten()
    return (total / total.detach()).log() + scale.to(terms.dtype)


def posterior(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
    """log Z, the span marginals (differentiable only if asked for), and which are sound."""
    log_floor = problem.terms.new_zeros(len(problem.terms))

    def inside(probes: list[Tensor]) -> Tensor:
        return _inside(problem, probes, log_floor.exp() * floor_of(log_floor.dtype))

    log_z, spans, floor_mass = spans_gradient(inside, problem, log_floor, with_spans)
    return log_z, spans, trusted(log_z, floor_mass)


def differentiable_gradients(
    problem: Problem, weights: Tensor, costs: Tensor | None
) -> list[Tensor | None]:
    """The gradients of Σ weight × log Z + Σ marginal × cost, with a graph of their own."""
    log_z, spans, _ = posterior(problem, costs is not None)
    outputs, seeds = ([log_z], [weights]) if costs is None else ([log_z, spans], [weights, costs])
    wanted = [part for part in problem[:4] if part.requires_grad]
    found = iter(torch.autograd.grad(outputs, wanted, seeds, create_graph=True))
    return [next(found) if part.requires_grad else None for part in problem[:4]]
