"""Scores from counts. Every score, interval and test only sums or resamples those."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

F1_NAMES = {"corpus_f1": "C-F1", "sentence_f1": "S-F1"}
F1S = tuple(F1_NAMES)


def f1(matched: ArrayLike, brackets: ArrayLike) -> NDArray[np.float64]:
    """F1 from the matches and the brackets on both sides together; with no bracket it is 1.

    >>> f1([1, 0], [4, 0]).tolist()
    [0.5, 1.0]
    """
    return np.where(np.equal(brackets, 0), 1.0, 2 * np.divide(matched, np.maximum(brackets, 1)))


def f1_scores(totals: Mapping[str, Any] | pd.Series | pd.DataFrame) -> dict[str, Any]:
    """C-F1 and S-F1 in percent, from counts summed over sentences (numbers, or arrays of them)."""
    return {
        "corpus_f1": ratio(200 * totals["matched"], totals["predicted"] + totals["gold"]),
        "sentence_f1": ratio(100 * totals["f1"], totals["sentences"]),
    }


def scores(totals: pd.Series | pd.DataFrame) -> dict[str, Any]:
    """Each label's recall, C-F1 and S-F1 in percent, from counts summed over sentences."""
    labels = [key.removesuffix("_found") for key in totals.axes[-1] if key.endswith("_found")]
    recalls = {
        each: ratio(100 * totals[f"{each}_found"], totals[f"{each}_gold"]) for each in labels
    }
    return recalls | f1_scores(totals)


def mean_counts(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each sentence's counts, averaged over a system's seeds."""
    return pd.DataFrame(np.mean(runs, axis=0), columns=runs[0].columns)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Any:
    """A quotient that is NaN, not infinite, where the denominator is zero."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))
