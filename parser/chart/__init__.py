"""Exact inference over binary PCFGs, given log probabilities or any other log weights."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from parser.chart.backends import Derivation, Posterior, Problem, choose, phrase_mask
from parser.chart.pytorch import posterior_in_logs

__all__ = ["Derivation", "Posterior", "best_bracketing", "log_partition", "posterior", "viterbi"]

Lengths = Tensor | Sequence[int] | None


def log_partition(
    terms: Tensor,
    rules: Tensor,
    roots: Tensor,
    lengths: Lengths = None,
    *,
    span_scores: Tensor | None = None,
    backend: str = "auto",
    repair: bool = True,
) -> Tensor:
    """log Σ over derivations of their weight: log p(sentence) if there are no span scores.

    ``terms``, ``[batch, n, T]``, scores each preterminal yielding each word. ``rules``,
    ``[batch, NT, NT+T, NT+T]``, are by parent, left child and right child, nonterminals first.
    ``roots`` is ``[batch, NT]``; it and ``rules`` may have a batch of 1. What lies past
    ``lengths``, by default all n, is ignored, and a derivation needs two words. ``span_scores``,
    ``[batch, n+1, n+1]``, weighs a phrase over the words ``i:j``. ``backend`` is ``"compiled"``
    (CPU only), ``"torch"``, ``"triton"`` (CUDA only), or ``"auto"`` for the first that fits.

    If underflow may have cost more than rounding, ``repair`` computes the batch again in float64
    and then in logs. Without it the host never waits for the device; such a sentence gives NaN,
    and adds nothing to any gradient.
    """
    problem = _problem(terms, rules, roots, lengths, span_scores)
    return _solve(problem, backend, repair, with_spans=False)[0].to(terms.dtype)


def posterior(
    terms: Tensor,
    rules: Tensor,
    roots: Tensor,
    lengths: Lengths = None,
    *,
    span_scores: Tensor | None = None,
    backend: str = "auto",
    repair: bool = True,
) -> Posterior:
    """The log partition and p(A covers words i:j | sentence). Both are differentiable.

    `log_partition` explains terms, rules, roots, lengths, span_scores, backend and repair.
    """
    problem = _problem(terms, rules, roots, lengths, span_scores)
    log_z, spans = _solve(problem, backend, repair, with_spans=True)
    size = terms.shape[1] + 1
    return Posterior(log_z.to(terms.dtype), spans[:, :size, :size].to(terms.dtype))


def viterbi(
    terms: Tensor,
    rules: Tensor,
    roots: Tensor,
    lengths: Lengths = None,
    *,
    span_scores: Tensor | None = None,
    backend: str = "auto",
) -> Derivation:
    """The derivation of greatest weight, and its log weight.

    `log_partition` explains terms, rules, roots, lengths, span_scores and backend.
    """
    problem = _problem(terms, rules, roots, lengths, span_scores)
    score, labels = choose(backend, problem.terms).viterbi(problem)
    size = terms.shape[1] + 1
    return Derivation(score, labels[:, :size, :size])


def best_bracketing(scores: Tensor, lengths: Lengths = None, *, backend: str = "auto") -> Tensor:
    """Mark the n − 1 spans of the binary tree with the greatest sum of ``scores[b, i, j]``.

    Given span marginals, this is minimum-Bayes-risk decoding. Ties go to the leftmost split.
    `log_partition` explains lengths and backend.
    """
    if scores.ndim != 3 or scores.shape[1] != scores.shape[2]:
        raise ValueError(f"scores must be [batch, n+1, n+1], not {list(scores.shape)}")
    n = scores.shape[1] - 1
    lengths = _lengths(lengths, len(scores), n, scores.device)
    mask = phrase_mask(lengths, n)
    if n < 2:
        return mask
    scores = torch.where(mask, scores, 0.0)
    return choose(backend, scores).best_bracketing(scores, lengths) & mask


def _lengths(lengths: Lengths, batch: int, n: int, device: torch.device) -> Tensor:
    if lengths is None:
        return torch.full((batch,), n, device=device)
    lengths = torch.as_tensor(lengths, dtype=torch.long)
    if batch == 0 or lengths.shape != (batch,):
        raise ValueError(f"got {batch} sentences and lengths of shape {list(lengths.shape)}")
    # Lengths that are already on a GPU go unchecked, since reading them would wait for it.
    if lengths.is_cpu and not 0 <= lengths.min() <= lengths.max() <= n:
        raise ValueError(f"lengths must lie between 0 and {n}, but are {lengths.tolist()}")
    return lengths.to(device)


def _problem(
    terms: Tensor, rules: Tensor, roots: Tensor, lengths: Lengths, span_scores: Tensor | None
) -> Problem:
    if terms.ndim != 3 or roots.ndim != 2 or 0 in (*terms.shape, *roots.shape):
        raise ValueError("terms must be [batch, n, T] and roots [batch, NT], with no empty axis")
    (batch, n, tags), nt = terms.shape, roots.shape[1]
    expected = {"rules": (nt, nt + tags, nt + tags), "roots": (nt,), "span_scores": (n + 1, n + 1)}
    for (name, shape), part in zip(expected.items(), (rules, roots, span_scores), strict=True):
        if part is not None and part.shape not in ((batch, *shape), (1, *shape)):
            raise ValueError(f"{name} must be {[batch, *shape]}, not {list(part.shape)}")
    lengths = _lengths(lengths, batch, n, terms.device)
    within = torch.arange(n, device=terms.device) < lengths[:, None]
    terms = torch.where(within[..., None], terms, 0.0)
    if span_scores is None:
        span_scores = terms.new_zeros(batch, n + 1, n + 1)
    else:
        span_scores = torch.where(phrase_mask(lengths, n), span_scores, 0.0)
    if n == 1:  # the recurrences start at two words
        terms = torch.nn.functional.pad(terms, (0, 0, 0, 1))
        span_scores = torch.nn.functional.pad(span_scores, (0, 1, 0, 1))
    problem = Problem(terms, rules, roots.expand(batch, nt), span_scores, lengths)
    return problem.to(torch.promote_types(terms.dtype, torch.float32))


def _solve(problem: Problem, backend: str, repair: bool, with_spans: bool) -> tuple[Tensor, Tensor]:
    chosen = choose(backend, problem.terms, problem.roots.shape[1])
    log_z, spans, sound = chosen.posterior(problem, with_spans)
    if not repair:
        if with_spans:
            spans = torch.where(sound[:, None, None, None], spans, math.nan)
        return torch.where(sound, log_z, math.nan), spans
    if sound.all():
        return log_z, spans
    if problem.terms.dtype == torch.float32 and not problem.terms.is_mps:
        return _solve(problem.to(torch.float64), backend, repair, with_spans)
    return posterior_in_logs(problem, with_spans)
