"""Inside and outside for the spans of one width, with a program for each span of each sentence.

The scaling and the orders are those of `parser.chart.compiled.passes`: order 0 is the value, and
order 1 its derivative as each labelled span's score moves along ``costs``. P is the number of
nonterminals, padded to a power of two.

No program reads what another writes in the same launch, and no two write to one place. Inside
reads narrower cells and writes its own. Outside reads its own and adds to narrower ones, where left
and right children have an array each: only one span of a width has a given start, or a given end.
So the atomic additions merely save a load, and results repeat to the last bit.
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl

SPLITS = tl.constexpr(16)  # taken at a time; the least that a matrix product sums over
RULES = tl.constexpr(8192)  # loaded at a time, 32 for each thread
WARPS = 8


class Grammar(NamedTuple):
    """What both orders share."""

    inner: Any  # [batch or 1, A, B, C]
    contracted: Any  # [batch, n, row, A]: the rules with word i as a child, for rows C, B and u
    two_words: Any  # [batch, n − 1, A]: the cells of width 2, before scaling
    roots: Any  # [batch, NT], in logs
    span_scores: Any  # [batch, n+1, n+1]
    lengths: Any  # [batch]
    scale: Any  # [batch, n+1, n+1] in float64: log of what inside is to be multiplied by
    base: Any  # [batch, n+1, n+1] in float64: the largest scale of two children
    mass: Any  # [batch, n+1, n+1]: what a cell was divided by to sum to 1
    totals: Any  # [batch, 2] in float64: log Z, and the posterior mass of the roots' floor


class Cells(NamedTuple):
    """One order's results. Spans are numbered by width, from 2, and then by start."""

    inside: Any  # [batch, n+1, n+1, P]
    as_left: Any  # [batch, n+1, n+1, P]: ∂ log Z / ∂ inside, through being a left child
    as_right: Any
    marginals: Any  # [batch, n+1, n+1, NT]
    pairs: Any  # [batch, span, B·C]: outer products of nonterminal children, summed over splits
    outside: Any  # [batch, span, P]: ∂ log Z / ∂ (the cell before it was divided by its mass)
    by_contracted: Any  # the gradient of Grammar.contracted


# Triton would otherwise compile again for values that are 1 or a multiple of 16.
kernel: Any = triton.jit(do_not_specialize=["n", "width", "nt", "rows", "grammars"])


@triton.jit
def _log_weight(
    scale: tl.tensor,
    base: tl.tensor,
    size: tl.tensor,
    i: tl.tensor,
    k: tl.tensor,
    j: tl.tensor,
    wanted: tl.tensor,
) -> tl.tensor:
    """The log weights that the splits of (i, j) at k have among their rivals."""
    left = tl.load(scale + i * size + k, wanted, -float("inf"))
    return left + tl.load(scale + k * size + j, wanted, 0.0) - base


@triton.jit
def _dot(left: tl.tensor, right: tl.tensor) -> tl.tensor:
    """In full precision. The default for float32, tf32, would round each factor to 11 bits."""
    return tl.dot(left, right, input_precision="ieee", out_dtype=left.dtype)


@kernel
def inside(
    grammar: Grammar,
    value: Cells,
    own: Cells,
    costs: tl.tensor,
    n: tl.tensor,
    width: tl.tensor,
    nt: tl.tensor,
    rows: tl.tensor,
    grammars: tl.tensor,
    ORDER: tl.constexpr,
    P: tl.constexpr,
    FLOOR: tl.constexpr,
) -> None:
    """Fill ``own``, the cells of this order. ``value`` has those of order 0."""
    i, b, size = tl.program_id(0).to(tl.int64), tl.program_id(1).to(tl.int64), n + 1
    j, chart, a, length = i + width, b * size * size, tl.arange(0, P), tl.load(grammar.lengths + b)
    if j > length:
        return
    here, scale = chart + i * size + j, grammar.scale + chart
    dtype: tl.constexpr = own.inside.dtype.element_ty
    if ORDER == 0:
        rivals, start = tl.full([SPLITS], -float("inf"), tl.float64), i + 1
        while start < j:
            k = start + tl.arange(0, SPLITS)
            rivals = tl.maximum(rivals, _log_weight(scale, 0.0, size, i, k, j, k < j))
            start += SPLITS
        best = tl.max(rivals)
        base = tl.where(best > -float("inf"), best, 0.0)
    else:
        base = tl.load(grammar.base + here)

    cell = tl.zeros([P], dtype)
    if width > 2:
        square = a[:, None] * P + a
        firsts = tl.load(grammar.contracted + (b * n + i) * rows * P + square)
        lasts = tl.load(grammar.contracted + ((b * n + j - 1) * rows + P) * P + square)
        right = tl.load(own.inside + (here + size) * P + a)
        right *= tl.exp(_log_weight(scale, base, size, i, i + 1, j, True).to(dtype))
        left = tl.load(own.inside + (here - 1) * P + a)
        left *= tl.exp(_log_weight(scale, base, size, i, j - 1, j, True).to(dtype))
        cell = tl.sum(firsts * right[:, None] + lasts * left[:, None], 0)
    elif ORDER == 0:
        cell = tl.load(grammar.two_words + (b * (n - 1) + i) * P + a)

    if width > 3:
        pairs, start = tl.zeros([P, P], dtype), i + 2
        while start < j - 1:
            k = start + tl.arange(0, SPLITS)
            wanted = (k < j - 1)[:, None]
            weight = tl.exp(_log_weight(scale, base, size, i, k[:, None], j, wanted).to(dtype))
            before = (chart + i * size + k[:, None]) * P + a
            after = (chart + k[:, None] * size + j) * P + a
            lefts = tl.load(own.inside + before, wanted, 0.0) * weight
            pairs += _dot(tl.trans(lefts), tl.load(value.inside + after, wanted, 0.0))
            if ORDER == 1:
                lefts = tl.load(value.inside + before, wanted, 0.0) * weight
                pairs += _dot(tl.trans(lefts), tl.load(own.inside + after, wanted, 0.0))
            start += SPLITS
        span = (b * n * (n - 1) + (j - i - 2) * (2 * n - j + i + 1)) // 2 + i
        children, flat = tl.arange(0, P * P), tl.reshape(pairs, [P * P])
        tl.store(own.pairs + span * P * P + children, flat)
        AT_ONCE: tl.constexpr = min(P, RULES // (P * P))
        rules = grammar.inner + b % grammars * P * P * P + children
        group, sums = tl.arange(0, P // AT_ONCE)[:, None], tl.zeros([P // AT_ONCE, AT_ONCE], dtype)
        for step in tl.range(P // AT_ONCE, loop_unroll_factor=4):
            parents = step * AT_ONCE + tl.arange(0, AT_ONCE)[:, None]
            sums = tl.where(group == step, tl.sum(tl.load(rules + parents * P * P) * flat, 1), sums)
        cell += tl.reshape(sums, [P])

    if ORDER == 0:
        cell += tl.full([P], FLOOR, dtype)
        mass = tl.sum(cell)
        cell /= mass
        score = tl.load(grammar.span_scores + here)
        tl.store(grammar.scale + here, best + tl.log(mass.to(tl.float64)) + score)
        tl.store(grammar.base + here, base)
        tl.store(grammar.mass + here, mass)
    else:
        cost = tl.load(costs + here * nt + a, a < nt, 0.0)
        cell = cell / tl.load(grammar.mass + here) + cost * tl.load(value.inside + here * P + a)
    tl.store(own.inside + here * P + a, cell)


@kernel
def outside(
    grammar: Grammar,
    value: Cells,
    own: Cells,
    costs: tl.tensor,
    weights: tl.tensor,
    n: tl.tensor,
    width: tl.tensor,
    nt: tl.tensor,
    rows: tl.tensor,
    grammars: tl.tensor,
    ORDER: tl.constexpr,
    P: tl.constexpr,
    FLOOR: tl.constexpr,
) -> None:
    """Finish this span's cell and pass it on. Order 1 includes ``weights`` times order 0."""
    i, b, size = tl.program_id(0).to(tl.int64), tl.program_id(1).to(tl.int64), n + 1
    j, chart, a, length = i + width, b * size * size, tl.arange(0, P), tl.load(grammar.lengths + b)
    if j > length:
        return
    here, scale = chart + i * size + j, grammar.scale + chart
    dtype: tl.constexpr = own.inside.dtype.element_ty
    span = (b * n * (n - 1) + (j - i - 2) * (2 * n - j + i + 1)) // 2 + i
    base, mass = tl.load(grammar.base + here), tl.load(grammar.mass + here)
    below = tl.load(value.inside + here * P + a)
    above = tl.load(own.as_left + here * P + a) + tl.load(own.as_right + here * P + a)
    if ORDER == 1:
        slope = tl.load(own.inside + here * P + a)
        plain = tl.load(value.outside + span * P + a)  # this cell at order 0

    if (i == 0) & (j == length):
        if ORDER == 0:
            roots = tl.load(grammar.roots + b * nt + a, a < nt, -float("inf"))
            peak = tl.max(roots)
            starts = tl.exp(roots - tl.where(peak > -float("inf"), peak, 0.0))
            starts += tl.full([P], FLOOR, dtype)
            total = tl.sum(starts * below)
            above = starts / total
            log_z = tl.load(grammar.scale + here) + tl.log(total.to(tl.float64)) + peak
            tl.store(grammar.totals + 2 * b, log_z)
            tl.store(grammar.totals + 2 * b + 1, 1 / total)
        else:
            above = plain * mass * (tl.load(weights + b) - tl.sum(plain * mass * slope))

    marginal, cell = below * above, above / mass
    if ORDER == 1:
        marginal += slope * plain * mass
        cell += tl.load(costs + here * nt + a, a < nt, 0.0) * plain
    tl.store(own.marginals + here * nt + a, marginal, a < nt)
    tl.store(own.outside + span * P + a, cell)

    if width > 2:
        for last in tl.static_range(2):
            word, child = (j - 1, here - 1) if last else (i, here + size)
            rules = ((b * n + word) * rows + last * P + a[:, None]) * P + a
            edge = tl.exp(_log_weight(scale, base, size, i, word + 1 - last, j, True).to(dtype))
            passed = tl.sum(tl.load(grammar.contracted + rules) * cell, 1) * edge
            target = own.as_left if last else own.as_right
            tl.atomic_add(target + child * P + a, passed, sem="relaxed")
            counts = tl.load(value.inside + child * P + a)[:, None] * cell
            if ORDER == 1:
                counts += tl.load(own.inside + child * P + a)[:, None] * plain
            tl.atomic_add(own.by_contracted + rules, counts * edge, sem="relaxed")

    if width > 3:
        AT_ONCE: tl.constexpr = min(P, RULES // (P * P))
        inner = grammar.inner + b % grammars * P * P * P + tl.arange(0, P * P)
        group = tl.arange(0, P // AT_ONCE)[:, None]
        flat, plain_flat = tl.zeros([P * P], dtype), tl.zeros([P * P], dtype)
        for step in tl.range(P // AT_ONCE, loop_unroll_factor=4):
            tile = tl.load(inner + (step * AT_ONCE + tl.arange(0, AT_ONCE)[:, None]) * P * P)
            parents = tl.where(group == step, tl.reshape(cell, [P // AT_ONCE, AT_ONCE]), 0.0)
            flat += tl.sum(tile * tl.sum(parents, 0)[:, None], 0)
            if ORDER == 1:
                parents = tl.where(group == step, tl.reshape(plain, [P // AT_ONCE, AT_ONCE]), 0.0)
                plain_flat += tl.sum(tile * tl.sum(parents, 0)[:, None], 0)
        pairs, plain_pairs, start = tl.reshape(flat, [P, P]), tl.reshape(plain_flat, [P, P]), i + 2
        while start < j - 1:
            k = start + tl.arange(0, SPLITS)[:, None]
            wanted = k < j - 1
            weight = tl.exp(_log_weight(scale, base, size, i, k, j, wanted).to(dtype))
            before, after = (chart + i * size + k) * P + a, (chart + k * size + j) * P + a
            to_left = _dot(tl.load(value.inside + after, wanted, 0.0), tl.trans(pairs))
            to_right = _dot(tl.load(value.inside + before, wanted, 0.0), pairs)
            if ORDER == 1:
                to_left += _dot(tl.load(own.inside + after, wanted, 0.0), tl.trans(plain_pairs))
                to_right += _dot(tl.load(own.inside + before, wanted, 0.0), plain_pairs)
            tl.atomic_add(own.as_left + before, to_left * weight, wanted, sem="relaxed")
            tl.atomic_add(own.as_right + after, to_right * weight, wanted, sem="relaxed")
            start += SPLITS
