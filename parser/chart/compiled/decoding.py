"""The best derivation and the best bracketing. Both add logs, so nothing can underflow."""

import math
from typing import Any

import numba

from parser.chart.compiled.layout import Blocks, blocks_at, fill, pack
from parser.chart.compiled.matrices import Array, kernel, rows, same_end, same_width, transposed
from parser.chart.compiled.products import max_dots, max_product
from parser.chart.compiled.simd import add
from parser.chart.compiled.threads import job


@kernel
def _fill_best(best: Array, words: Array, spans: Array, rules: Blocks, memory: Any) -> None:
    """``best[i, j, A]`` becomes the score of the best subtree with A over words i to j."""
    n, nt, tags, p, q = len(words), rules.nt, rules.tags, rules.p, rules.q
    firsts, lasts, pairs, boths = memory
    for array in (best, firsts, lasts, boths):
        fill(array, 0, len(array), -math.inf)
    max_product(rows(firsts, 0), rows(words, 0), rules.first, (n - 2, tags, nt * p), False)
    max_product(rows(boths, 0), rows(words, 0), rules.both, (n - 1, tags, nt * q), False)
    max_dots(rows(lasts, 2), rows(words, 2), rules.last, (n - 2, q, nt * p))
    for width in range(2, n + 1):
        count = n - width + 1
        for i in range(count):
            j, cell = i + width, rows(best, i, i + width)
            if width == 2:
                max_dots(cell, rows(words, i + 1), rows(boths, i, 0), (1, q, nt))
                continue
            max_dots(cell, rows(best, i + 1, j), rows(firsts, i, 0), (1, p, nt))
            max_dots(cell, rows(best, i, j - 1), rows(lasts, j - 1, 0), (1, p, nt))
            lefts, rights = transposed(rows(best, i, i + 2)), same_end(best, i + 2, j)
            max_product(rows(pairs, i, 0), lefts, rights, (nt, width - 3, p), False)
        if width > 3:
            max_dots(same_width(best, 0, width), rows(pairs, 0), rules.inner, (count, nt * p, nt))
        for i in range(count):
            cell = rows(best, i, i + width)
            add(p, cell, cell, spans[i, i + width])


@kernel
def _trace(labels: Array, best: Array, words: Array, rules: Array) -> None:
    """Label every node below the root, finding each choice again instead of having stored it."""
    n, nonterminals = len(words), len(rules)
    tags = rules.shape[1] - nonterminals
    for width in range(n, 1, -1):
        for i in range(n - width + 1):
            j = i + width
            if labels[i, j] < 0:
                continue
            top, choice = -math.inf, (i + 1, 0, 0)
            for k in range(i + 1, j):
                left = words[i][:tags] if k == i + 1 else best[i, k][:nonterminals]
                right = words[k][:tags] if k == j - 1 else best[k, j][:nonterminals]
                choices = rules[labels[i, j]][nonterminals if k == i + 1 else 0 :]
                for b in range(len(left)):
                    row = choices[b][nonterminals if k == j - 1 else 0 :]
                    for c in range(len(right)):
                        if row[c] + right[c] + left[b] > top:
                            top, choice = row[c] + right[c] + left[b], (k, b, c)
            k, b, c = choice
            labels[i, k], labels[k, j] = b, c


@job
def viterbi(worker: int, arguments: Any) -> None:
    """Fill ``labels``, which starts at −1, and ``scores``, which starts at −∞."""
    room, best, squares, boths, words, rules, roots, spans, lengths, labels, scores = arguments
    blocks, own = blocks_at(room, worker, rules, -math.inf), squares[worker]
    memory = own[0], own[1], own[2], boths[worker]
    for b in range(worker, len(lengths), len(best)):
        n, grammar = lengths[b], rules[b % len(rules)]
        if len(rules) > 1 or b == worker:
            pack(blocks, grammar, None)
        _fill_best(best[worker], words[b][:n], spans[b], blocks, memory)
        for a in range(len(grammar) if n > 1 else 0):
            if roots[b, a] + best[worker, 0, n, a] > scores[b]:
                scores[b], labels[b, 0, n] = roots[b, a] + best[worker, 0, n, a], a
        _trace(labels[b], best[worker], words[b][:n], grammar)


@numba.njit(cache=True)
def bracketing(totals: Array, lengths: Array, splits: Array, chosen: Array) -> None:
    """Mark the spans of the best binary trees; ``totals`` starts as the spans' scores."""
    for b, n in enumerate(lengths):
        total = totals[b]
        for width in range(2, n + 1):
            for i in range(n - width + 1):
                j, split = i + width, i + 1
                for k in range(i + 2, j):
                    if total[i, k] + total[k, j] > total[i, split] + total[split, j]:
                        split = k
                splits[i, j] = split
                total[i, j] += total[i, split] + total[split, j]
        chosen[b, 0, n] = True
        for width in range(n, 1, -1):
            for i in range(n - width + 1):
                j = i + width
                if chosen[b, i, j]:
                    chosen[b, i, splits[i, j]] = chosen[b, splits[i, j], j] = True
