"""Intervals and tests, over sentences and over seeds."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.scoring.counts import f1_scores

CONFIDENCE = 0.95
#: Rounding must not decide whether a resampled statistic is as extreme as the observed one.
TIE_TOLERANCE = 1e-9
F1_COUNTS = ["sentences", "matched", "predicted", "gold", "f1"]
_CELLS_AT_ONCE = 2_000_000


def bootstrap_f1(
    counts: list[pd.DataFrame], resamples: int, seed: int
) -> list[dict[str, NDArray[np.float64]]]:
    """C-F1 and S-F1 of each table of counts, on the same resamples of their sentences."""
    generator = np.random.default_rng(seed)
    sentences = len(counts[0])
    tables = [np.ascontiguousarray(each[F1_COUNTS].to_numpy().T, float) for each in counts]
    totals = np.empty((len(tables), resamples, len(F1_COUNTS)))
    for resample in range(resamples):
        drawn = generator.integers(sentences, size=sentences)
        times = np.bincount(drawn, minlength=sentences).astype(float)
        # One product for each table, so that equal tables are rounded alike.
        totals[:, resample] = [table @ times for table in tables]
    return [f1_of_sums(part) for part in totals]


def interval(values: NDArray[np.float64]) -> tuple[float, float]:
    """The percentile interval at ``CONFIDENCE``."""
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def paired_p_values(
    first: pd.DataFrame, second: pd.DataFrame, resamples: int, seed: int
) -> tuple[dict[str, float], bool]:
    """Two-sided p-values of the differences in C-F1 and S-F1, and whether they are exact.

    If the systems are equally good, their answers for a sentence can be swapped. Only sentences on
    which they differ matter, and where those are few, every choice of swaps is tried.
    """
    ours, theirs = first[F1_COUNTS].to_numpy(float), second[F1_COUNTS].to_numpy(float)
    gaps = (theirs - ours)[(theirs != ours).any(axis=1)]
    exact = 2 ** len(gaps) <= resamples
    if exact:
        moved = (np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1) @ gaps
    else:
        # The observed arrangement comes first, as it does above, so that p is never zero.
        moved = np.vstack([np.zeros(len(F1_COUNTS)), *_random_swaps(gaps, resamples, seed)])
    one, other = f1_of_sums(ours.sum(axis=0) + moved), f1_of_sums(theirs.sum(axis=0) - moved)
    return {metric: as_extreme(np.abs(one[metric] - other[metric])) for metric in one}, exact


def as_extreme(sizes: NDArray[np.float64]) -> float:
    """The share of a statistic's sizes that reach the first, which is the observed one."""
    return np.nan if np.isnan(sizes[0]) else float(np.mean(sizes >= sizes[0] - TIE_TOLERANCE))


def _random_swaps(gaps: NDArray[np.float64], resamples: int, seed: int) -> Iterator[NDArray]:
    generator = np.random.default_rng(seed)
    at_once = max(_CELLS_AT_ONCE // len(gaps), 1)
    for done in range(0, resamples, at_once):
        size = min(at_once, resamples - done), len(gaps)
        yield generator.integers(2, size=size, dtype=bool) @ gaps


def f1_of_sums(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    return f1_scores(dict(zip(F1_COUNTS, totals.T, strict=True)))


def sample_counts(sentences: int, resamples: int, generator: np.random.Generator) -> NDArray:
    """How often each resample holds each sentence, after a first row for the sentences as given."""
    draws = (generator.integers(sentences, size=sentences) for _ in range(resamples))
    counts = [np.bincount(each, minlength=sentences).astype(np.uint8) for each in draws]
    return np.array([np.ones(sentences, np.uint8), *counts])


def over_seeds(runs: NDArray, generator: np.random.Generator) -> dict[str, float]:
    """The mean of runs, with an interval for both the sentences and the seeds.

    ``runs`` has a row for each seed, and columns as the rows of ``sample_counts``. Each resample
    moves by the mean's standard error over seeds, times a draw from Student's t.
    """
    points, resampled = runs[:, 0], runs[:, 1:].mean(axis=0)
    if (seeds := len(runs)) > 1:
        error = points.std(ddof=1) / seeds**0.5
        resampled = resampled + error * generator.standard_t(seeds - 1, len(resampled))
    low, high = interval(resampled)
    mean = float(points.mean())  # which a few resamples may all lie to one side of
    return {"points": mean, "low": min(low, mean), "high": max(high, mean)}


def seed_p_value(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """Welch's two-sided t-test; a lone run is taken as exact. NaN if neither side varies."""
    if np.ptp(ours) == 0 and np.ptp(theirs) == 0:
        return np.nan
    from scipy import stats

    fewer, more = sorted((ours, theirs), key=len)
    with warnings.catch_warnings():
        # SciPy takes one side without variance for a loss of precision.
        warnings.simplefilter("ignore", RuntimeWarning)
        if len(fewer) == 1:
            return float(stats.ttest_1samp(more, fewer[0]).pvalue)
        return float(stats.ttest_ind(ours, theirs, equal_var=False).pvalue)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's (1979) step-down correction. NaN is no test, and stays.

    >>> holm([0.04, np.nan, 0.01, 0.03]).round(2).tolist()
    [0.06, nan, 0.03, 0.06]
    """
    adjusted = np.array(p_values, float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
