"""Inside, outside and expected counts in scaled probabilities, threaded over sentences.

Each pass computes one ``order``. Order 0 is the value. Order 1 is its derivative as each labelled
span's score moves along ``costs``; since every step is a product of two factors, it is the same
code summed over the ways of sharing the order between them. Order 1 of the expected counts is the
gradient of Σ marginal × cost, because the Hessian of log Z is symmetric.
"""

import math
from typing import Any, NamedTuple

import numba

from parser.chart.compiled.layout import Blocks, blocks_at, fill, pack, unpack
from parser.chart.compiled.matrices import (
    Array,
    Matrix,
    kernel,
    rows,
    same_end,
    same_width,
    transposed,
)
from parser.chart.compiled.products import add_dots, add_product
from parser.chart.compiled.simd import (
    FLUSH_DENORMALS,
    add,
    copy,
    exp,
    exp_difference,
    multiply,
    multiply_add,
    swap_denormal_mode,
)
from parser.chart.compiled.threads import job

# The rules' counts take so many spans at a time, to pass through the cache less often.
SPANS_AT_ONCE = 32


class Chart(NamedTuple):
    """One sentence's cells, or with one more leading axis a batch's."""

    words: Array  # [n, Q] preterminal probabilities, the largest being 1
    inside: Array  # [order, start, end, P], those of order 0 summing to 1
    outside: Array  # [order, start, end, P] ∂ log Z / ∂ (the cell before it was divided by mass)
    firsts: Array  # [n, A, C] rules whose left child yields word i
    lasts: Array  # [n, A, B] rules whose right child yields word i
    boths: Array  # [n, A, u] the same as firsts, with a preterminal on the right
    mass: Array  # [start, end]
    scale: Array  # [start, end] log of what inside is to be multiplied by; at first the span score
    base: Array  # [start, end] the largest scale of two children


class Scratch(NamedTuple):
    """One worker's working memory, or with one more leading axis every worker's."""

    cells: Array  # [3, row, P]
    pairs: Array  # [span, B, C]
    firsts: Array  # the gradients of Chart's arrays of these names
    lasts: Array
    boths: Array


@kernel
def _chart_at(c: Chart, b: int) -> Chart:
    return Chart(
        c.words[b], c.inside[b], c.outside[b], c.firsts[b], c.lasts[b], c.boths[b],
        c.mass[b], c.scale[b], c.base[b],
    )  # fmt: skip


@kernel
def _scratch_at(s: Scratch, w: int) -> Scratch:
    return Scratch(s.cells[w], s.pairs[w], s.firsts[w], s.lasts[w], s.boths[w])


@numba.njit(_nrt=False, fastmath={"reassoc"})  # type: ignore[call-overload]
def _sum(row: Matrix, count: int) -> float:
    total = row.data[0] - row.data[0]
    for k in range(count):
        total += row.data[k]
    return total


@kernel
def _exponentiate(out: Matrix, scores: Array) -> float:
    """Put in the exponentials of ``scores`` less their largest, and return that."""
    peak = -math.inf
    for score in scores:
        peak = max(peak, score)
    exp_difference(len(scores), out, rows(scores, 0), peak if peak > -math.inf else 0.0)
    return peak


@numba.njit(inline="always")
def _weight(chart: Chart, i: int, k: int, j: int) -> float:
    """The weight that the split of (i, j) at k has among its rivals."""
    return exp(chart.mass.dtype.type(chart.scale[i, k] + chart.scale[k, j] - chart.base[i, j]))


@kernel
def _sum_pairs(chart: Chart, scratch: Scratch, nt: int, order: int, span: Any, slot: int) -> None:
    """The outer products of a span's two nonterminal children, summed over its split points."""
    inside, cells, p, (i, j), count = chart.inside, scratch.cells, chart.inside.shape[3], span, 0
    for k in range(i + 2, j - 1):
        weight = _weight(chart, i, k, j)
        for part in range(order + 1):
            multiply(p, rows(cells, 0, count), rows(inside, part, i, k), weight)
            copy(p, rows(cells, 1, count), rows(inside, order - part, k, j))
            count += 1
    lefts, rights = transposed(rows(cells, 0, 0)), rows(cells, 1, 0)
    add_product(rows(scratch.pairs, slot, 0), lefts, rights, (nt, count, p), False)


@kernel
def _inside(
    chart: Chart, scratch: Scratch, rules: Blocks, costs: Array, order: int, n: int, floor: float
) -> None:
    inside, scale, nt, p = chart.inside, chart.scale, rules.nt, rules.p
    child = rows(scratch.cells, 2, 0)
    fill(inside, order, order + 1, 0.0)
    for width in range(2, n + 1):
        spans = n - width + 1
        for i in range(spans):
            j, cell = i + width, rows(inside, order, i, i + width)
            if order == 0:
                best = -math.inf
                for k in range(i + 1, j):
                    best = max(best, scale[i, k] + scale[k, j])
                chart.base[i, j] = best if best > -math.inf else 0.0
                scale[i, j] += best
            if width > 2:
                multiply(p, child, rows(inside, order, i + 1, j), _weight(chart, i, i + 1, j))
                add_dots(cell, child, rows(chart.firsts, i, 0), (1, p, nt))
                multiply(p, child, rows(inside, order, i, j - 1), _weight(chart, i, j - 1, j))
                add_dots(cell, child, rows(chart.lasts, j - 1, 0), (1, p, nt))
            elif order == 0:
                add_dots(cell, rows(chart.words, i + 1), rows(chart.boths, i, 0), (1, rules.q, nt))
            if width > 3:
                _sum_pairs(chart, scratch, nt, order, (i, j), i)
        if width > 3:
            cells = same_width(inside, order, 0, width)
            add_dots(cells, rows(scratch.pairs, 0), rules.inner, (spans, nt * p, nt))
        for i in range(spans):
            j, cell = i + width, rows(inside, order, i, i + width)
            if order == 0:
                add(p, cell, cell, floor)
                chart.mass[i, j] = _sum(cell, p)
                scale[i, j] += math.log(numba.float64(chart.mass[i, j]))
            multiply(p, cell, cell, 1 / chart.mass[i, j])
            if order == 1:
                multiply_add(nt, cell, rows(costs, i, j), rows(inside, 0, i, j), cell)


@kernel
def _outside(
    chart: Chart, scratch: Scratch, rules: Blocks, costs: Array, order: int, n: int
) -> None:
    """The caller has cleared this order's cells, but for the root's."""
    inside, outside, cells, nt, p = chart.inside, chart.outside, scratch.cells, rules.nt, rules.p
    parent, lefts, rights = rows(cells, 2, 0), rows(cells, 0, 0), rows(cells, 1, 0)
    for width in range(n, 1, -1):
        spans = n - width + 1
        for i in range(spans):
            j, cell = i + width, rows(outside, order, i, i + width)
            multiply(p, cell, cell, 1 / chart.mass[i, j])
            if order == 1:
                multiply_add(nt, cell, rows(costs, i, j), rows(outside, 0, i, j), cell)
            if width > 2:
                left, right = rows(outside, order, i, j - 1), rows(outside, order, i + 1, j)
                multiply(p, parent, cell, _weight(chart, i, i + 1, j))
                add_product(right, parent, rows(chart.firsts, i, 0), (1, nt, p), True)
                multiply(p, parent, cell, _weight(chart, i, j - 1, j))
                add_product(left, parent, rows(chart.lasts, j - 1, 0), (1, nt, p), True)
        for part in range(order + 1 if width > 3 else 0):
            parents = same_width(outside, part, 0, width)
            add_product(rows(scratch.pairs, 0), parents, rules.inner, (spans, nt, nt * p), False)
            for i in range(spans):
                j, pairs = i + width, rows(scratch.pairs, i, 0)
                for k in range(i + 2, j - 1):
                    weight, row = _weight(chart, i, k, j), k - i - 2
                    multiply(p, rows(cells, 0, row), rows(inside, order - part, i, k), weight)
                    multiply(p, rows(cells, 1, row), rows(inside, order - part, k, j), weight)
                add_product(
                    same_end(outside, order, i + 2, j), lefts, pairs, (width - 3, nt, p), True
                )
                add_dots(rows(outside, order, i, i + 2), rights, pairs, (width - 3, p, nt))


@kernel
def _count_words(
    out: Array, chart: Chart, scratch: Scratch, rules: Blocks, order: int, n: int
) -> None:
    """The gradients of the rules contracted with each word, and from them that of the words."""
    inside, outside, cells, nt, p = chart.inside, chart.outside, scratch.cells, rules.nt, rules.p
    parents, children = transposed(rows(cells, 0, 0)), rows(cells, 1, 0)
    for word in range(n):
        for first in (True, False):
            count = 0
            for other in range(word + 3, n + 1) if first else range(word - 1):
                i, k, j = (word, word + 1, other) if first else (other, word, word + 1)
                start, end = (k, j) if first else (i, k)
                weight = _weight(chart, i, k, j)
                for part in range(order + 1):
                    multiply(p, rows(cells, 0, count), rows(outside, 1 - part, i, j), weight)
                    copy(p, rows(cells, 1, count), rows(inside, part, start, end))
                    count += 1
            gradient = rows(scratch.firsts if first else scratch.lasts, word, 0)
            add_product(gradient, parents, children, (nt, count, p), False)
    fill(out, 0, len(out), 0.0)
    for i in range(n - 1):
        parent, shape = rows(outside, 1, i, i + 2), (nt, 1, rules.q)
        add_product(
            rows(scratch.boths, i, 0), transposed(parent), rows(chart.words, i + 1), shape, False
        )
        add_product(rows(out, i + 1), parent, rows(chart.boths, i, 0), (1, nt, rules.q), True)
    add_dots(rows(out, 0), rows(scratch.firsts, 0), rules.first, (n - 2, nt * p, rules.tags))
    add_dots(rows(out, 0), rows(scratch.boths, 0), rules.both, (n - 1, nt * rules.q, rules.tags))
    add_product(rows(out, 2), rows(scratch.lasts, 2), rules.last, (n - 2, nt * p, rules.q), True)
    multiply(n * rules.q, rows(out, 0), rows(out, 0), rows(chart.words, 0))


@kernel
def _count_rules(out: Blocks, chart: Chart, scratch: Scratch, order: int, n: int) -> None:
    nt, p, words = out.nt, out.p, transposed(rows(chart.words, 0))
    add_product(out.first, words, rows(scratch.firsts, 0), (out.tags, n - 2, nt * p), True)
    add_product(out.both, words, rows(scratch.boths, 0), (out.tags, n - 1, nt * out.q), True)
    lasts = transposed(rows(scratch.lasts, 2))
    add_product(out.last, lasts, rows(chart.words, 2), (nt * p, n - 2, out.q), True)
    parents, count = transposed(rows(scratch.cells, 2, 0)), 0
    for width in range(4, n + 1):
        for i in range(n - width + 1):
            for part in range(order + 1):
                copy(p, rows(scratch.cells, 2, count), rows(chart.outside, 1 - part, i, i + width))
                _sum_pairs(chart, scratch, nt, part, (i, i + width), count)
                count += 1
                if count == SPANS_AT_ONCE or width == n:
                    add_product(
                        out.inner, parents, rows(scratch.pairs, 0), (nt, count, nt * p), True
                    )
                    count = 0


@kernel
def _marginals(
    out: Array, chart: Chart, scratch: Scratch, costs: Array, order: int, side: int, n: int
) -> None:
    """Inside times ``outside[side]``, and at order 1 the rest of that product's derivative."""
    inside, outside, nt, row = chart.inside, chart.outside, out.shape[2], rows(scratch.cells, 0, 0)
    fill(out, 0, len(out), 0.0)
    for i in range(n):
        for j in range(i + 2, n + 1):
            cell, value = rows(out, i, j), rows(inside, 0, i, j)
            multiply(nt, cell, value, rows(outside, side, i, j))
            if order == 1:  # both cells of this order hold the span's own cost, which counts once
                multiply(nt, row, value, rows(costs, i, j))
                multiply_add(nt, row, row, -1.0, rows(inside, 1, i, j))
                multiply_add(nt, cell, row, rows(outside, 0, i, j), cell)
            multiply(nt, cell, cell, chart.mass[i, j])


@kernel
def _contract_words(chart: Chart, rules: Blocks, terms: Array, n: int) -> None:
    nt, tags, p, q, words = rules.nt, rules.tags, rules.p, rules.q, rows(chart.words, 0)
    fill(chart.words, 0, n, 0.0)
    for contracted in (chart.firsts, chart.lasts, chart.boths):
        fill(contracted, 0, n, 0.0)
    for i in range(n):
        chart.scale[i, i + 1] = _exponentiate(rows(chart.words, i), terms[i])
    add_product(rows(chart.firsts, 0), words, rules.first, (n - 2, tags, nt * p), False)
    add_product(rows(chart.boths, 0), words, rules.both, (n - 1, tags, nt * q), False)
    add_dots(rows(chart.lasts, 2), rows(chart.words, 2), rules.last, (n - 2, q, nt * p))


@job
def forward(worker: int, arguments: Any) -> None:
    """Fill order 0 of this worker's charts, their ``totals``, and any rows of ``spans``.

    ``totals`` holds log Z and the posterior mass of the floor.
    """
    charts, scratches, room, rules, peaks, lengths, terms, roots, floor, totals, spans = arguments
    mode = swap_denormal_mode(FLUSH_DENORMALS)
    scratch, blocks = _scratch_at(scratches, worker), blocks_at(room, worker, rules, 0.0)
    fill(scratch.pairs, 0, len(scratch.pairs), 0.0)  # its rows of padding are read, never written
    for b in range(worker, len(lengths), len(scratches.pairs)):
        chart, n, grammar, nt = _chart_at(charts, b), lengths[b], b % len(rules), blocks.nt
        if len(rules) > 1 or b == worker:
            pack(blocks, rules[grammar], peaks[grammar])
        _contract_words(chart, blocks, terms[b], n)
        no_costs = chart.inside[1]
        _inside(chart, scratch, blocks, no_costs, 0, n, floor)

        fill(chart.outside, 0, 1, 0.0)
        top, root = rows(chart.inside, 0, 0, n), rows(chart.outside, 0, 0, n)
        shift, row = _exponentiate(root, roots[b]), rows(scratch.cells, 0, 0)
        add(nt, root, root, floor)
        multiply(nt, row, root, top)
        total = numba.float64(_sum(row, nt))
        multiply(nt, root, root, 1 / total)
        _outside(chart, scratch, blocks, no_costs, 0, n)

        totals[0, b] = math.log(total) + chart.scale[0, n] + shift + (n - 1) * peaks[grammar]
        totals[1, b] = floor * (_sum(rows(chart.outside, 0), chart.outside.size // 2) + 1 / total)
        if len(spans):
            _marginals(spans[b], chart, scratch, no_costs, 0, 0, n)
    swap_denormal_mode(mode)


@job
def backward(worker: int, arguments: Any) -> None:
    """The gradients of Σ weight × log Z, plus at order 1 those of Σ marginal × cost.

    Either way ``outside[1]`` becomes that for the cells. With shared rules each worker writes its
    own row of ``by_rule``; with no rows that gradient is skipped.
    """
    charts, scratches, room, rules, peaks, lengths, counts = arguments[:7]
    weights, costs, order, by_word, by_rule, by_span = arguments[7:]
    mode = swap_denormal_mode(FLUSH_DENORMALS)
    scratch, workers, shared = _scratch_at(scratches, worker), len(scratches.pairs), len(rules) == 1
    blocks, count = blocks_at(room, worker, rules, None), blocks_at(counts, worker, rules, 0.0)
    for b in range(worker, len(lengths), workers):
        chart, n, p = _chart_at(charts, b), lengths[b], blocks.p
        outside = chart.outside
        if not shared:
            pack(blocks, rules[b], peaks[b])
        if order == 0:
            multiply(outside.size // 2, rows(outside, 1), rows(outside, 0), weights[b])
        else:
            _inside(chart, scratch, blocks, costs[b], order, n, 0.0)
            fill(outside, 1, 2, 0.0)
            top, root, mass = rows(outside, 1, 0, n), rows(outside, 0, 0, n), chart.mass[0, n]
            multiply(p, top, root, rows(chart.inside, 1, 0, n))
            multiply(p, top, root, mass * (weights[b] - mass * _sum(top, p)))
            _outside(chart, scratch, blocks, costs[b], order, n)
        _marginals(by_span[b], chart, scratch, costs[b], order, 1, n)
        _count_words(by_word[b], chart, scratch, blocks, order, n)
        if len(by_rule):
            _count_rules(count, chart, scratch, order, n)
            if not shared or b + workers >= len(lengths):
                unpack(by_rule[worker if shared else b], count, blocks)
    swap_denormal_mode(mode)
