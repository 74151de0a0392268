"""Torch tensors in and out of the compiled kernels."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from parser.chart.backends import Derivation, Problem, floor_of, peak_of, trusted
from parser.chart.compiled import decoding, passes
from parser.chart.compiled.layout import allocate, block_shapes, padded, square_shapes
from parser.chart.compiled.matrices import Array
from parser.chart.compiled.threads import run, worker_count
from parser.chart.pytorch import differentiable_gradients


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _memory(problem: Problem, dtype: Any) -> tuple[Any, ...]:
    """The batch's charts, and each worker's scratch, rules and counts."""
    (batch, n, tags), nt = problem.terms.shape, problem.roots.shape[1]
    workers, spans = worker_count(batch), max(n, passes.SPANS_AT_ONCE)
    arrays = allocate(
        [
            (batch, n, padded(tags)),
            *[(batch, 2, n + 1, n + 1, padded(nt))] * 2,
            *square_shapes((batch, n), nt, nt, nt, tags),
            (batch, n + 1, n + 1),
            (workers, 3, 2 * spans, padded(nt)),
            *square_shapes((workers, spans), nt, nt),
            *square_shapes((workers, n), nt, nt, nt, tags),
            *block_shapes(workers, nt, tags) * 2,
        ],
        dtype,
    )
    scale = _array(problem.span_scores).astype(np.float64)
    chart = passes.Chart._make([*arrays[:7], scale, np.empty_like(scale)])
    return chart, passes.Scratch(*arrays[7:12]), tuple(arrays[12:16]), tuple(arrays[16:])


class _InsideOutside(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, with_spans: bool, *parts: Any) -> tuple[Tensor, Tensor, Tensor]:
        problem = Problem(*parts)
        terms, rules, roots, lengths = map(_array, (*problem[:3], problem.lengths))
        (batch, n, _), nt, floor = terms.shape, roots.shape[1], floor_of(problem.terms.dtype)
        chart, scratch, room, ctx.counts = _memory(problem, terms.dtype)
        peaks = _array(peak_of(problem.rules, (1, 2, 3))).ravel()
        ctx.state = chart, scratch, room, rules, peaks, lengths
        totals = np.empty((2, batch), terms.dtype)
        spans = np.empty((batch if with_spans else 0, n + 1, n + 1, nt), terms.dtype)
        run(passes.forward, len(scratch.pairs), *ctx.state, terms, roots, floor, totals, spans)
        log_z, floor_mass = map(torch.from_numpy, totals)
        sound = trusted(log_z, floor_mass)
        ctx.save_for_backward(*problem)
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(sound)
        return log_z, torch.from_numpy(spans), sound

    @staticmethod
    def backward(ctx: Any, weights: Tensor | None, costs: Tensor | None, _: Any) -> Any:
        terms, rules, roots, _, lengths = problem = Problem(*ctx.saved_tensors)
        (batch, n, tags), nt = terms.shape, roots.shape[1]
        weights = terms.new_zeros(batch) if weights is None else weights
        if torch.is_grad_enabled():
            return (None, *differentiable_gradients(problem, weights, costs), None)
        chart, scratch, *_ = ctx.state
        workers, by_word = len(scratch.pairs), np.empty_like(chart.words)
        by_span = terms.new_empty(batch, n + 1, n + 1, nt)
        rows = (workers if len(rules) == 1 else batch) if ctx.needs_input_grad[2] else 0
        by_rule = rules.new_empty(rows, *rules.shape[1:])
        direction = (by_span.numpy(), 0) if costs is None else (_array(costs), 1)
        outputs = by_word, by_rule.numpy(), by_span.numpy()
        run(passes.backward, workers, *ctx.state, ctx.counts, _array(weights), *direction, *outputs)
        return (
            None,
            torch.from_numpy(by_word[..., :tags]),
            by_rule.sum_to_size(rules.shape) if rows else None,
            by_span[torch.arange(batch), 0, lengths],
            by_span.sum(3) if ctx.needs_input_grad[4] else None,
            None,
        )


def posterior(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
    return _InsideOutside.apply(with_spans, *problem)


def viterbi(problem: Problem) -> Derivation:
    terms, *grammar = map(_array, problem)
    (batch, n, tags), nt = terms.shape, problem.roots.shape[1]
    workers = worker_count(batch)
    words, best, squares, boths, *room = allocate(
        [
            (batch, n, padded(tags)),
            (workers, n + 1, n + 1, padded(nt)),
            *square_shapes((workers, 3, n), nt, nt),
            *square_shapes((workers, n), nt, tags),
            *block_shapes(workers, nt, tags),
        ],
        terms.dtype,
    )
    words[..., :tags], words[..., tags:] = terms, -np.inf
    labels, scores = np.full((batch, n + 1, n + 1), -1), np.full(batch, -np.inf, terms.dtype)
    memory = tuple(room), best, squares, boths
    run(decoding.viterbi, workers, *memory, words, *grammar, labels, scores)
    return Derivation(torch.from_numpy(scores), torch.from_numpy(labels))


def best_bracketing(scores: Tensor, lengths: Tensor) -> Tensor:
    chosen = np.zeros(scores.shape, bool)
    splits = np.empty(scores.shape[1:], np.intp)
    decoding.bracketing(_array(scores).astype(np.float64), _array(lengths), splits, chosen)
    return torch.from_numpy(chosen)
