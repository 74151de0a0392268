"""A sentence becomes a few counts; every score, interval and test only sums or resamples them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import Convention

F1S = ("corpus_f1", "sentence_f1")


def count(gold: Brackets, predicted: Brackets, convention: Convention) -> pd.DataFrame:
    """A row per sentence, from all the brackets of its two trees.

    The columns are ``matched``, ``predicted``, ``gold``, ``crossing``, the sentence's ``f1``, and
    for each label ``NP_found`` and ``NP_gold``. ``sentences`` is 1, so that a sum counts them.
    """
    gold_list = convention.gold(gold)
    gold_items, predicted_items = items(gold_list, convention), convention.predicted(predicted)
    predicted_items = items(predicted_items, convention)
    matched = is_matched(predicted_items, gold_items)
    columns = {
        "sentences": np.ones_like(gold.lengths),
        "matched": predicted_items.where(matched).per_sentence(),
        "predicted": predicted_items.per_sentence(),
        "gold": gold_items.per_sentence(),
        "crossing": predicted_items.where(crosses(predicted_items, gold)).per_sentence(),
    }
    columns["f1"] = f1(columns["matched"], columns["predicted"] + columns["gold"])
    found = occurrences(gold_list, among=predicted_items) > 0
    per_sentence = partial(np.bincount, minlength=len(gold.lengths))
    for code, label in enumerate(gold.labels):
        has_label = gold_list.label == code
        columns[f"{label}_found"] = per_sentence(gold_list.sentence[has_label & found])
        columns[f"{label}_gold"] = per_sentence(gold_list.sentence[has_label])
    return pd.DataFrame(columns)


def items(brackets: Brackets, convention: Convention) -> Brackets:
    """What F1 counts: each span once, or every copy if the convention has multisets."""
    return brackets if convention.multiset else brackets.where(brackets.copies() == 0)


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


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Any:
    """A quotient that is NaN, not infinite, where the denominator is zero."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))


def is_matched(predicted: Brackets, gold: Brackets) -> NDArray[np.bool_]:
    """The k-th copy of a span is matched if the gold has more than k copies."""
    return predicted.copies() < occurrences(predicted, among=gold)


def occurrences(brackets: Brackets, *, among: Brackets) -> NDArray[np.intp]:
    """How often each bracket's span occurs among some others."""
    known, times = np.unique(np.append(among.spans(), -1), return_counts=True)
    at = np.searchsorted(known[:-1], wanted := brackets.spans())
    return times[at] * (known[at] == wanted)


def crosses(predicted: Brackets, gold: Brackets) -> NDArray[np.bool_]:
    """A span crosses if the smallest gold phrase around one of its ends stops inside it."""
    around_start, around_end = gold.smallest_around()
    left = gold.point(predicted.sentence, predicted.start)
    right = gold.point(predicted.sentence, predicted.end)
    return (around_end[left] < predicted.end) | (around_start[right] > predicted.start)
