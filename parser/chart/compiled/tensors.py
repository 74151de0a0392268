"""Torch tensors in and out of the compiled kernels."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from parser.chart.compiled import decoding, passes
from parser.chart.compiled.layout import aligned, empty_blocks, flat, padded
from parser.chart.compiled.products import Array
from parser.chart.compiled.threads import run, worker_count
from parser.chart.problem import Derivation, Problem, floor_of, peak_of, trusted
from parser.chart.pytorch import scaled


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _padded(tensor: Tensor, value: float = 0.0) -> Array:
    source = tensor.detach().numpy()
    array = aligned((*source.shape[:-1], padded(source.shape[-1])), source.dtype, value)
    array[..., : source.shape[-1]] = source
    return array


def _empty_chart(words: Array, scale: Array, p: int) -> passes.Chart:
    batch, n, q = words.shape
    inside, outside, upstream = aligned((3, batch, 2, n + 1, n + 1, p), words.dtype, 0.0)
    firsts, lasts, boths = (aligned((batch, n, flat(p, k)), words.dtype) for k in (p, p, q))
    base, peak = np.zeros_like(scale), np.ones(scale.shape, words.dtype)
    return passes.Chart(words, inside, outside, upstream, scale, base, peak, firsts, lasts, boths)


def _cells(chart: passes.Chart) -> list[Tensor]:
    return [torch.from_numpy(cells) for cells in (chart.inside, chart.outside, chart.upstream)]


class _InsideOutside(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *parts: Any) -> tuple[Tensor, Tensor, Tensor]:
        terms, rules, roots, span_scores, lengths = problem = Problem(*parts)
        (batch, n, tags), nt = terms.shape, roots.shape[1]
        p, q, floor = padded(nt), padded(tags), floor_of(terms.dtype)
        word_peak, root_peak = peak_of(terms, 2), peak_of(roots, 1)
        rule_peak = peak_of(rules, (1, 2, 3)).clamp(min=0)
        probabilities = _array((rules - rule_peak if rule_peak.any() else rules).exp())
        starts = (roots - root_peak).exp() + floor
        scale = span_scores.to(torch.float64, copy=True).contiguous()
        scale.diagonal(1, 1, 2).copy_(word_peak[..., 0])

        chart = _empty_chart(_padded((terms - word_peak).exp()), scale.numpy(), p)
        workers, dtype = worker_count(batch), probabilities.dtype
        widths = flat(p, p), p, p, flat(p, p), flat(p, p), flat(p, q)
        scratch = passes.Scratch(*(aligned((workers, n + 1, width), dtype) for width in widths))
        blocks, log_z = empty_blocks(workers, p, q, dtype), np.empty(batch)
        ctx.state = chart, scratch, blocks, probabilities, _array(lengths)
        run(passes.forward, workers, *ctx.state, _padded(starts), floor, log_z)

        inside, outside, upstream = (cells[:, 0] for cells in _cells(chart))
        spans = (inside * outside)[..., :nt]
        by_root = spans[torch.arange(batch), 0, lengths] / starts
        floor_mass = floor * (upstream.sum((1, 2, 3)) + by_root.sum(1))
        shift = root_peak[:, 0] + (lengths - 1) * rule_peak.flatten()
        total = (torch.from_numpy(log_z) + shift).to(terms.dtype)
        sound = trusted(total, floor_mass)
        ctx.save_for_backward(*problem)
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(sound)
        return total, spans, sound

    @staticmethod
    def backward(ctx: Any, weights: Tensor | None, costs: Tensor | None, _: Any) -> Any:
        terms, rules, roots, _, lengths = problem = Problem(*ctx.saved_tensors)
        weights = terms.new_zeros(len(terms)) if weights is None else weights
        if torch.is_grad_enabled():
            return (*scaled.differentiable_gradients(problem, weights, costs), None)
        chart, _, blocks, probabilities, _ = ctx.state
        inside, outside, upstream = _cells(chart)
        workers, dtype = len(blocks.inner), probabilities.dtype
        if costs is None:
            torch.mul(upstream[:, 0], weights[:, None, None, None], out=upstream[:, 1])
            direction = _array(weights), np.empty((0, 0, 0, 0), dtype), 0
        else:
            outside[:, 1] = 0
            direction = _array(weights), _padded(costs), 1

        counts = empty_blocks(workers, blocks.inner.shape[1], blocks.first.shape[1], dtype)
        rows = (workers if len(rules) == 1 else len(rules)) if ctx.needs_input_grad[1] else 0
        by_word = aligned(chart.words.shape, dtype, 0.0)
        by_rule = rules.new_empty(rows, *rules.shape[1:])
        run(passes.backward, workers, *ctx.state, counts, *direction, by_word, by_rule.numpy())

        if costs is None:
            by_span = inside[:, 0] * outside[:, 0] * weights[:, None, None, None]
        else:
            by_span = inside[:, 0] * outside[:, 1] + inside[:, 1] * outside[:, 0]
        return (
            torch.from_numpy(by_word * chart.words)[..., : terms.shape[2]],
            by_rule.sum_to_size(rules.shape) if rows else None,
            by_span[torch.arange(len(terms)), 0, lengths, : roots.shape[1]],
            by_span.sum(3),
            None,
        )


def posterior(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
    """log Z, the span marginals (which the underflow check needs anyway), and which are sound."""
    return _InsideOutside.apply(*problem)


def viterbi(problem: Problem) -> Derivation:
    words = _padded(problem.terms, -np.inf)
    (batch, n, q), p, dtype = words.shape, padded(problem.roots.shape[1]), words.dtype
    workers = worker_count(batch)
    blocks = empty_blocks(workers, p, q, dtype)
    best = aligned((workers, n + 1, n + 1, p), dtype)
    memory = aligned((workers, 5, n, flat(p, max(p, q))), dtype)
    labels, scores = np.full((batch, n + 1, n + 1), -1), np.full(batch, -np.inf, dtype)
    grammar = map(_array, problem[1:])
    run(decoding.viterbi, workers, blocks, best, memory, words, *grammar, labels, scores)
    return Derivation(torch.from_numpy(scores), torch.from_numpy(labels))


def best_bracketing(scores: Tensor, lengths: Tensor) -> Tensor:
    chosen = np.zeros(scores.shape, bool)
    splits = np.empty(scores.shape[1:], np.intp)
    decoding.bracketing(_array(scores).astype(np.float64), _array(lengths), splits, chosen)
    return torch.from_numpy(chosen)
