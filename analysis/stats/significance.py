"""Testing a difference over seeds, and correcting for the number of tests."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
