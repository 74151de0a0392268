"""Torch tensors in and out of the Triton kernels, and the products that need no recurrence.

Nothing here reads a value on the host, so a CUDA graph can record it.
"""

import math
from typing import Any

import torch
import triton
from torch import Tensor

from parser.chart.backends import Problem, floor_of, peak_of, trusted
from parser.chart.pytorch import differentiable_gradients
from parser.chart.triton import kernels
from parser.chart.triton.kernels import Cells, Grammar


def _zeros(like: Tensor, *shapes: tuple[int, ...]) -> list[Tensor]:
    """One launch clears them all. Each stays aligned for the kernels' widest loads."""
    sizes = [math.prod(shape) for shape in shapes]
    rooms = [-(-size // 32) * 32 for size in sizes]
    parts = like.new_zeros(sum(rooms)).split(rooms)
    return [part[:k].view(shape) for part, k, shape in zip(parts, sizes, shapes, strict=True)]


def _blocks(rules: Tensor) -> tuple[Tensor, ...]:
    """Views of the rules A → B C, A → t C, A → B u and A → t u."""
    nt = rules.shape[1]
    phrase, tag = rules[:, :, :nt], rules[:, :, nt:]
    return phrase[..., :nt], tag[..., :nt], phrase[..., nt:], tag[..., nt:]


def _packed_blocks(inner: Tensor, lexical: Tensor, nt: int) -> tuple[Tensor, ...]:
    """The same views of ``inner`` and of ``lexical``, which is ``[grammar, tag, row, A]``."""
    p, by_parent = inner.shape[1], lexical.permute(0, 3, 1, 2)[:, :nt]
    first, last, both = by_parent[..., :nt], by_parent[..., p : p + nt], by_parent[..., 2 * p :]
    return inner[:, :nt, :nt, :nt], first, last.mT, both


def _sweep(grammar: Grammar, nt: int, value: Cells | None, costs: Tensor, weights: Tensor) -> Cells:
    """Inside and outside at order 0 or, given the ``value`` of that, at order 1."""
    batch, n, rows, p = grammar.contracted.shape
    chart, spans = (batch, n + 1, n + 1), (batch, n * (n - 1) // 2)
    shapes = *[(*chart, p)] * 3, (*chart, nt), (*spans, p * p), (*spans, p), (batch, n, rows, p)
    own = Cells(*_zeros(grammar.inner, *shapes))
    arguments = grammar, value or own, own, costs
    constants = {
        "ORDER": int(value is not None),
        "nt": nt,
        "P": p,
        "rows": rows,
        "grammars": len(grammar.inner),
        "FLOOR": floor_of(costs.dtype),
        "num_warps": kernels.WARPS,
    }
    with torch.cuda.device_of(costs):
        for width in range(2, n + 1):
            kernels.inside[n - width + 1, batch](*arguments, n, width, **constants)
        for width in range(n, 1, -1):
            kernels.outside[n - width + 1, batch](*arguments, weights, n, width, **constants)
    return own


def _by_grammar(tensor: Tensor, grammars: int) -> Tensor:
    """``[grammar, row, column]``: sentences that share their rules make one matrix."""
    return tensor.flatten(2).view(grammars, -1, math.prod(tensor.shape[2:]))


class _InsideOutside(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *parts: Any) -> tuple[Tensor, Tensor, Tensor]:
        terms, rules, roots, span_scores, lengths = problem = Problem(*parts)
        (batch, n, tags), (count, nt) = terms.shape, rules.shape[:2]
        p = max(triton.next_power_of_2(nt), 16)
        word_peak, rule_peak = peak_of(terms, 2), peak_of(rules, (1, 2, 3))
        words = (terms - word_peak).exp_().contiguous()
        inner, lexical = _zeros(terms, (count, p, p, p), (count, tags, 2 * p + tags, p))
        blocks = zip(_blocks(rules - rule_peak), _packed_blocks(inner, lexical, nt), strict=True)
        for block, packed in blocks:
            torch.exp(block, out=packed)
        contracted = (_by_grammar(words, count) @ lexical.flatten(2)).view(batch, n, -1, p)
        two_words = (contracted[:, :-1, 2 * p :] * words[:, 1:, :, None]).sum(2)

        scale, base = (terms.new_empty(span_scores.shape, dtype=torch.float64) for _ in range(2))
        scale.diagonal(1, 1, 2).copy_(word_peak[..., 0])
        mass, totals = terms.new_empty(scale.shape), scale.new_full((batch, 2), -math.inf)
        given = (part.contiguous() for part in (two_words, roots, span_scores, lengths))
        grammar = Grammar._make([inner, contracted, *given, scale, base, mass, totals])
        value = _sweep(grammar, nt, None, mass, mass)

        log_z = totals[:, 0].addcmul(lengths - 1, rule_peak.flatten()).to(terms.dtype)
        floor_mass = floor_of(terms.dtype) * (value.outside.sum((1, 2)) + totals[:, 1])
        sound = trusted(log_z, floor_mass)
        ctx.save_for_backward(words, lexical, *problem, *grammar, *value)
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(sound)
        return log_z, value.marginals.clone(), sound

    @staticmethod
    def backward(ctx: Any, weights: Tensor | None, costs: Tensor | None, _: Any) -> Any:
        words, lexical, *saved = ctx.saved_tensors
        problem, grammar, value = Problem(*saved[:5]), Grammar(*saved[5:15]), Cells(*saved[15:])
        (batch, n, _), (count, nt), p = words.shape, problem.rules.shape[:2], lexical.shape[3]
        weights = words.new_zeros(batch) if weights is None else weights
        if torch.is_grad_enabled():
            return (*differentiable_gradients(problem, weights, costs), None)
        if costs is None:
            outside = value.outside * weights[:, None, None]
            by_contracted = value.by_contracted * weights[:, None, None, None]
            by_span = value.marginals * weights[:, None, None, None]
        else:
            slope = _sweep(grammar, nt, value, costs.contiguous(), weights.contiguous())
            outside, by_contracted, by_span = slope.outside, slope.by_contracted, slope.marginals

        two_words = outside[:, : n - 1, None]
        torch.mul(words[:, 1:, :, None], two_words, out=by_contracted[:, :-1, 2 * p :])
        by_contracted = _by_grammar(by_contracted, count)
        by_word = (by_contracted @ lexical.flatten(2).mT).view_as(words)
        by_word[:, 1:] += (grammar.contracted[:, :-1, 2 * p :] * two_words).sum(3)

        by_rule = None
        if ctx.needs_input_grad[1]:
            by_inner = _by_grammar(outside, count).mT @ _by_grammar(value.pairs, count)
            if costs is not None:
                by_inner.baddbmm_(
                    _by_grammar(value.outside, count).mT, _by_grammar(slope.pairs, count)
                )
            by_lexical = (_by_grammar(words, count).mT @ by_contracted).view_as(lexical)
            by_rule = words.new_empty(problem.rules.shape)
            counts = _packed_blocks(by_inner.view_as(grammar.inner), by_lexical, nt)
            rules = _packed_blocks(grammar.inner, lexical, nt)
            for gradient, rule, block in zip(counts, rules, _blocks(by_rule), strict=True):
                torch.mul(gradient, rule, out=block)
        top = problem.lengths[:, None, None].expand(batch, 1, nt)
        by_score = by_span.sum(3) if ctx.needs_input_grad[3] else None
        return by_word * words, by_rule, by_span[:, 0].gather(1, top)[:, 0], by_score, None


def posterior(problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The marginals come either way, since the underflow check needs the outside pass."""
    return _InsideOutside.apply(*problem)
