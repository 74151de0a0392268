"""The torch chart in logs: summing, it is slow but cannot underflow; maximising, it decodes."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from parser.chart.problem import Derivation, Problem, peak_of
from parser.chart.pytorch.widths import at_root, children, spans_gradient

# Takes two tensors that broadcast, adds them, and reduces the last axis.
Contract = Callable[[Tensor, Tensor], Tensor]


def _log_dot(left: Tensor, right: Tensor) -> Tensor:
    """Unlike ``logsumexp``, this has a gradient of zero, not NaN, where everything is −∞."""
    scores = left + right
    peak = peak_of(scores, -1)
    total = (scores - peak).exp().sum(-1)
    empty = total == 0
    return (total.masked_fill(empty, 1).log() + peak[..., 0]).masked_fill(empty, -math.inf)


def _lean_log_dot(left: Tensor, right: Tensor) -> Tensor:
    """The broadcast sums would take gigabytes for a long sentence, so none is kept."""
    return checkpoint(_log_dot, left, right, use_reentrant=False, preserve_rng_state=False)


def _max_dot(left: Tensor, right: Tensor) -> Tensor:
    return (left + right).max(-1).values


def _inside(problem: Problem, probes: list[Tensor], dot: Contract) -> Tensor:
    terms, rules, roots, span_scores, lengths = problem
    n, nt = terms.shape[1], roots.shape[1]
    words = terms.unbind(1)
    # One word at a time, or the sum would be as large as the rules times the sentence.
    firsts = torch.stack([dot(rules[:, :, nt:].mT, w[:, None, None]) for w in words], 1)
    lasts = torch.stack([dot(rules[:, :, :nt, nt:], w[:, None, None]) for w in words], 1)
    inner = rules[:, None, :, :nt, :nt].flatten(3)  # [batch, 1, A, B·C]
    cells: dict[int, Tensor] = {}
    for width, probe in enumerate(probes, 2):
        if width == 2:
            ways = [dot(firsts[:, :-1, :, nt:], terms[:, 1:, None])]
        else:
            ways = [dot(firsts[:, : n - width + 1, :, :nt], cells[width - 1][:, 1:, None])]
            if width > 3:
                left, right = children(cells, width, range(2, width - 1))
                pairs = dot(left.mT[:, :, :, None], right.mT[:, :, None])  # [batch, start, B, C]
                ways.append(dot(inner, pairs.flatten(2)[:, :, None]))
            ways.append(dot(lasts[:, width - 1 :], cells[width - 1][:, :-1, None]))
        score = probe + span_scores.diagonal(width, 1, 2)[..., None]
        cells[width] = dot(torch.stack(ways, 3), score[..., None])
    return dot(roots, at_root(cells, lengths, -math.inf))


def posterior(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor]:
    """log Z and the span marginals, which are differentiable only if asked for."""
    shift = problem.terms.new_zeros(())
    log_z, spans, _ = spans_gradient(
        lambda probes: _inside(problem, probes, _lean_log_dot) + shift, problem, shift, with_spans
    )
    return log_z, spans


def viterbi(problem: Problem) -> Derivation:
    """The gradient of a maximum is 1 for what the best derivation uses, and 0 for the rest."""
    problem = Problem(*(part.detach() for part in problem))
    score, spans, tags = spans_gradient(
        lambda probes: _inside(problem, probes, _max_dot), problem, problem.terms, False
    )
    labels = torch.where(spans.sum(3) > 0, spans.argmax(3), -1)
    labels.diagonal(1, 1, 2).copy_(torch.where(tags.sum(2) > 0, tags.argmax(2), -1))
    return Derivation(score.detach(), labels.masked_fill(score[:, None, None].isinf(), -1))


def best_bracketing(scores: Tensor, lengths: Tensor) -> Tensor:
    with torch.enable_grad():
        scores = scores.detach().requires_grad_()
        cells = {1: scores.diagonal(1, 1, 2)}
        for width in range(2, scores.shape[1]):
            below = _max_dot(*children(cells, width, range(1, width)))
            cells[width] = below + scores.diagonal(width, 1, 2)
        (chosen,) = torch.autograd.grad(at_root(cells, lengths, 0.0).sum(), scores)
    return chosen > 0
