"""Dividing a change in F1 between two domains, for one run on each.

The brackets that only the guidelines make wrong are set aside first. What remains of F1 is
flatness times recall. Flatness is what a parser would score if it found every gold phrase,
and kept its brackets where it has more than the gold. The change in recall is divided by one
least-squares line through the gold phrases of both domains, with an intercept for each (Fortin
2008, Gelbach 2016). Each sentence becomes a row of sums, so resampling is a matrix product.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from analysis.measures.explaining.factors import Phrases
from analysis.scoring.runs import Run

#: Keeps the line defined where a column is constant, or two are equal.
_RIDGE = 1e-7
_SENTENCES_AT_ONCE = 2_000
#: A row's first columns. ``_OMITTED`` is the part of a miss for which the parser has no bracket.
_ONE, _FOUND, _OMITTED, _TRIVIAL = range(4)


@dataclass(frozen=True)
class Rows:
    """A row and a weight for each gold phrase, and for each sentence with no bracket to score.

    ``totals`` has each sentence's part of F1's numerator and denominator, and of flatness's
    denominator; and then the first two with the disputed brackets. ``groups`` has each factor's
    columns.
    """

    rows: NDArray
    weights: NDArray
    sentence: NDArray
    totals: NDArray
    groups: Mapping[str, NDArray]

    @cached_property
    def unsampled(self) -> "Moments":
        return moments(self, np.ones((1, len(self.totals))))


def run_rows(phrases: Phrases, run: Run, score: str, disputed: NDArray[np.bool_]) -> Rows:
    """``disputed`` marks rows of the run's table."""
    gold, counts, table = phrases.brackets, run.counts_without(disputed), run.table
    matched, predicted, listed, f1 = (
        counts[key].to_numpy(float) for key in ("matched", "predicted", "gold", "f1")
    )
    is_aside = np.isin(gold.phrase, table["phrase"][disputed & table["is_gold"]])
    is_scored = run.scored[gold.sentence] & ~is_aside
    found, findable = gold.are_matched(run.counted), gold.per_sentence(is_scored)
    full = listed + np.maximum(predicted, findable)
    share = (findable - predicted).clip(min=0) / np.maximum(findable - matched, 1)
    omitted = ~found * share[gold.sentence]
    if score == "sentence_f1":
        trivial = np.flatnonzero((full == 0) & run.scored)
        weights = np.append(2 * is_scored / full[gold.sentence].clip(min=1), np.ones(len(trivial)))
        # A bracket that is left out costs less than a wrong one, by half its sentence's F1.
        found, omitted = found + f1[gold.sentence] * omitted / 2, 0 * omitted
        totals = np.column_stack([f1, run.scored, run.scored, run.counts["f1"], run.scored])
    else:
        trivial, weights = np.arange(0), 2.0 * is_scored
        both = run.counts["predicted"] + run.counts["gold"]
        totals = np.column_stack([2 * matched, predicted + listed, full, 2 * matched, both])
    blocks = list(phrases.columns.values())
    rows = np.column_stack([np.ones(len(gold)), found, omitted, np.zeros(len(gold)), *blocks])
    extra = np.zeros((len(trivial), rows.shape[1]))
    extra[:, [_ONE, _TRIVIAL]], extra[:, _FOUND] = 1, f1[trivial]
    ends = np.cumsum([_TRIVIAL + 1, *(each.shape[1] for each in blocks)])
    groups = dict(zip(phrases.columns, (np.arange(*each) for each in pairwise(ends)), strict=True))
    groups["length"] = np.append(_TRIVIAL, groups["length"])
    # A sentence with nothing to find is short. In all else it is taken to be like the mean.
    if is_scored.any():
        rest = slice(ends[1], None)
        extra[:, rest] = np.average(rows[:, rest], axis=0, weights=weights[: len(gold)])
    sentence = np.append(gold.sentence, trivial)
    return Rows(np.vstack([rows, extra]), weights, sentence, totals, groups)


@dataclass(frozen=True)
class Moments:
    """A run's figures under each sample of its sentences, which is the first axis."""

    whole_f1: NDArray
    f1: NDArray
    flatness: NDArray
    means: NDArray
    covariances: NDArray


def moments(run: Rows, times: NDArray) -> Moments:
    """``times`` says how often each sample holds each sentence."""
    size, order = run.rows.shape[1], np.argsort(run.sentence, kind="stable")
    scaled, upper = (run.rows * np.sqrt(run.weights)[:, None])[order], np.triu_indices(size)
    by_sentence = np.split(scaled, np.searchsorted(run.sentence[order], range(1, len(run.totals))))
    sums = np.zeros((len(times), len(upper[0])))
    for start in range(0, len(by_sentence), _SENTENCES_AT_ONCE):
        some = slice(start, start + _SENTENCES_AT_ONCE)
        sums += times[:, some] @ np.array([(each.T @ each)[upper] for each in by_sentence[some]])
    products = np.empty((len(times), size, size))
    products[:, upper[0], upper[1]] = products[:, upper[1], upper[0]] = sums
    weight = sums[:, 0]
    scored, brackets, full, *whole = (times @ run.totals).T.clip(min=1e-300)
    products /= weight.clip(min=1e-300)[:, None, None]
    means = products[:, _ONE]
    covariances = products - means[..., None] * means[:, None]
    return Moments(whole[0] / whole[1], scored / brackets, weight / full, means, covariances)


def coefficients(first: Moments, second: Moments, columns: NDArray) -> NDArray:
    """The points of F1 that a unit of each column goes with, under each sample."""
    pooled, f1 = (first.covariances + second.covariances)[:, columns], (first.f1 + second.f1) / 2
    outcome = pooled[..., _FOUND] + f1[:, None] * pooled[..., _OMITTED] / 2
    slopes = np.linalg.solve(
        pooled[..., columns] + _RIDGE * np.eye(len(columns)), outcome[..., None]
    )
    return (
        slopes[..., 0] * (_scale(first, second) * (first.flatness + second.flatness) / 2)[:, None]
    )


def _scale(first: Moments, second: Moments) -> NDArray:
    """Omitted brackets lower F1's denominator, so every other change counts a little more."""
    omitted = (first.means + second.means)[:, _OMITTED] / 2
    return 100 / (1 - (first.flatness + second.flatness) * omitted / 4)


def divide(
    first: Moments, second: Moments, groups: Mapping[str, NDArray], factors: Sequence[str]
) -> dict[str, NDArray]:
    """The total change and its parts, in points, under each sample."""
    recalls = (m.means[:, _FOUND] + m.f1 * m.means[:, _OMITTED] / 2 for m in (first, second))
    parts = {
        "flatness": (second.flatness - first.flatness) * sum(recalls) / 2 * _scale(first, second)
    }
    columns = columns_of(groups, factors)
    shares = coefficients(first, second, columns) * (second.means - first.means)[:, columns]
    parts |= {each: shares[:, np.isin(columns, groups[each])].sum(axis=1) for each in factors}
    total = 100 * (second.whole_f1 - first.whole_f1)
    if "guidelines" in parts:
        parts["guidelines"] += total - 100 * (second.f1 - first.f1)
    return {"total": total, **parts, "unexplained": total - sum(parts.values())}


def columns_of(groups: Mapping[str, NDArray], factors: Sequence[str]) -> NDArray:
    return np.concatenate([np.arange(0), *(groups[each] for each in factors)])


def costs(run: Rows, first: Moments, second: Moments, factors: Sequence[str]) -> dict[str, NDArray]:
    """For each row of a run, how much each factor lowers its chance, and what is missed besides."""
    columns = columns_of(run.groups, factors)
    centre = (first.means[0] + second.means[0]) / 2
    effects = (centre - run.rows)[:, columns] * coefficients(first, second, columns)[0] / 100
    found = {each: effects[:, np.isin(columns, run.groups[each])].sum(axis=1) for each in factors}
    return found | {"unexplained": centre[_FOUND] - run.rows[:, _FOUND] - effects.sum(axis=1)}


def is_missed(run: Rows) -> NDArray[np.bool_]:
    return (run.rows[:, _FOUND] < 1) & (run.rows[:, _TRIVIAL] == 0) & (run.weights > 0)
