"""Resampling sentences: the bootstrap, and swapping two systems' answers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
    return [_f1(part) for part in totals]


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
    one, other = _f1(ours.sum(axis=0) + moved), _f1(theirs.sum(axis=0) - moved)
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


def _f1(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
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
