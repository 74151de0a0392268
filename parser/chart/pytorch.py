"""The torch back end, which supports every problem on every device and never waits for the host.

It sums by matrix products in scaled probabilities. In logs it is slow but cannot underflow, and it
decodes. Autograd gives the outside pass. Cells are listed by width, each ``[batch, start, ...]``.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from parser.chart.backends import Derivation, Problem, floor_of, peak_of, trusted

# Takes two tensors that broadcast, adds them, and reduces the last axis.
Contract = Callable[[Tensor, Tensor], Tensor]
# Takes a probe to add to the log of the cells of each width, from 2 up, and one more of its own.
Inside = Callable[[Problem, list[Tensor], Tensor], Tensor]


def refusal(scores: Tensor, nonterminals: int) -> None:
    return None


def _children(cells: Mapping[int, Tensor], width: int, splits: range) -> tuple[Tensor, Tensor]:
    """Left and right children of the spans of one width, as ``[batch, start, split, ...]``."""
    spans = cells[width - 1].shape[1] - 1
    left = torch.stack([cells[k][:, :spans] for k in splits], 2)
    right = torch.stack([cells[width - k][:, k:] for k in splits], 2)
    return left, right


def _at_root(cells: Mapping[int, Tensor], lengths: Tensor, too_short: float) -> Tensor:
    """Each sentence's cell for all its words, or ``too_short`` if it has fewer than two."""
    tops = [cell[:, 0] for width, cell in cells.items() if width > 1]
    stacked = torch.stack([torch.full_like(tops[0], too_short)] * 2 + tops, 1)
    return stacked[torch.arange(len(lengths), device=lengths.device), lengths]


def _by_span(cells: Sequence[Tensor]) -> Tensor:
    """Tensors for the widths from 2 up as one ``[batch, start, end, ...]``, zero elsewhere."""
    batch, spans, *rest = cells[0].shape
    n = spans + 1
    flat = torch.cat([cells[0].new_zeros(batch, 1, *rest), *cells], 1)
    position = torch.arange(n + 1, device=flat.device)
    wider = position - position[:, None] - 2
    place = 1 + wider * spans - wider * (wider - 1) // 2 + position[:, None]
    return flat.index_select(1, (place * (wider >= 0)).flatten()).unflatten(1, (n + 1, n + 1))


def _ordinary(tensor: Tensor) -> Tensor:
    """Autograd cannot use a tensor that was made in inference mode."""
    return tensor.clone() if tensor.is_inference() else tensor


def _probed(
    inside: Inside, problem: Problem, shape: Sequence[int], differentiable: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """``inside`` of zero probes, and its gradients for each labelled span and for its own probe."""
    (batch, n, _), nt = problem.terms.shape, problem.roots.shape[1]
    tracked = torch.is_grad_enabled() and any(part.requires_grad for part in problem)
    with torch.inference_mode(False), torch.enable_grad():
        zeros = partial(problem.terms.new_zeros, requires_grad=True)
        probes, own = [zeros((batch, n - width + 1, nt)) for width in range(2, n + 1)], zeros(shape)
        total = inside(Problem(*map(_ordinary, problem)), probes, own)
        *spans, by_own = torch.autograd.grad(
            total.sum(),
            [*probes, own],
            retain_graph=tracked,
            create_graph=tracked and differentiable,
        )
    return total if tracked else total.detach(), _by_span(spans), by_own.detach()


def _scaled_inside(problem: Problem, probes: list[Tensor], log_floor: Tensor) -> Tensor:
    """log Z. Every scale is a constant to autograd."""
    terms, rules, roots, span_scores, lengths = problem
    batch, n, tags = terms.shape
    nt, floor = roots.shape[1], log_floor.exp() * floor_of(terms.dtype)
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
        left_scale, right_scale = _children(scales, width, range(1, width))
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
            left, right = _children(cells, width, range(2, width - 1))  # [batch, start, split, NT]
            value = value + ((left * weight[..., 1:-1, None]).mT @ right).flatten(2) @ inner
        value = value + floor[:, None, None]
        peak = value.detach().amax(2)
        score = span_scores.diagonal(width, 1, 2).nan_to_num(neginf=0.0)
        cells[width] = value / peak[..., None] * (probe + (score - score.detach())[..., None]).exp()
        scales[width] = (
            split_scale.amax(2) + peak.log() + span_scores.detach().diagonal(width, 1, 2)
        )

    starts = (roots - root_peak).exp() + floor[:, None]
    total = (starts * _at_root(cells, lengths, 1.0)).sum(1)
    scale = _at_root(scales, lengths, -math.inf) + root_peak[:, 0] + total.detach().log()
    scale = scale + (lengths - 1) * rule_peak.flatten()
    return (total / total.detach()).log() + scale.to(terms.dtype)


def posterior(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
    """log Z, the span marginals (differentiable only if asked for), and which are sound."""
    log_z, spans, floor_mass = _probed(_scaled_inside, problem, [len(problem.terms)], with_spans)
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


def _log_inside(dot: Contract, problem: Problem, probes: list[Tensor], shift: Tensor) -> Tensor:
    terms, rules, roots, span_scores, lengths = problem._replace(terms=problem.terms + shift)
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
                left, right = _children(cells, width, range(2, width - 1))
                pairs = dot(left.mT[:, :, :, None], right.mT[:, :, None])  # [batch, start, B, C]
                ways.append(dot(inner, pairs.flatten(2)[:, :, None]))
            ways.append(dot(lasts[:, width - 1 :], cells[width - 1][:, :-1, None]))
        score = probe + span_scores.diagonal(width, 1, 2)[..., None]
        cells[width] = dot(torch.stack(ways, 3), score[..., None])
    return dot(roots, _at_root(cells, lengths, -math.inf))


def posterior_in_logs(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor]:
    return _probed(partial(_log_inside, _lean_log_dot), problem, (), with_spans)[:2]


def viterbi(problem: Problem) -> Derivation:
    """The gradient of a maximum is 1 for what the best derivation uses, and 0 for the rest."""
    problem = Problem(*(part.detach() for part in problem))
    maximum = partial(_log_inside, _max_dot)
    score, spans, tags = _probed(maximum, problem, problem.terms.shape, False)
    labels = torch.where(spans.sum(3) > 0, spans.argmax(3), -1)
    labels.diagonal(1, 1, 2).copy_(torch.where(tags.sum(2) > 0, tags.argmax(2), -1))
    return Derivation(score, labels.masked_fill(score[:, None, None].isinf(), -1))


def best_bracketing(scores: Tensor, lengths: Tensor) -> Tensor:
    with torch.inference_mode(False), torch.enable_grad():
        scores, lengths = _ordinary(scores).detach().requires_grad_(), _ordinary(lengths)
        cells = {1: scores.diagonal(1, 1, 2)}
        for width in range(2, scores.shape[1]):
            below = _max_dot(*_children(cells, width, range(1, width)))
            cells[width] = below + scores.diagonal(width, 1, 2)
        (chosen,) = torch.autograd.grad(_at_root(cells, lengths, 0.0).sum(), scores)
    return chosen > 0
