"""A sentence becomes a few counts; every score, interval and test only sums or resamples them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import Convention

F1_NAMES = {"corpus_f1": "C-F1", "sentence_f1": "S-F1"}
F1S = tuple(F1_NAMES)


def count(gold: Brackets, predicted: Brackets, convention: Convention) -> pd.DataFrame:
    """A row per sentence, from all the brackets of its two trees.

    The columns are ``matched``, ``predicted``, ``gold``, ``crossing``, the sentence's ``f1``, and
    for each label ``NP_found`` and ``NP_gold``. ``sentences`` is 1, so that a sum counts them, and
    so is each of the other columns that name a kind of sentence. A skipped one is only ``invalid``.
    """
    gold, predicted = predicted.variant or (gold, predicted)
    gold_list, failed = convention.gold(gold), predicted.fact("failed")
    gold_items, predicted_items = items(gold_list, convention), convention.predicted(predicted)
    predicted_items = items(predicted_items, convention)
    matched = predicted_items.where(is_matched(predicted_items, gold_items)).per_sentence()
    crossing = predicted_items.where(crosses(predicted_items, gold)).per_sentence()
    columns = {
        "sentences": np.ones_like(gold.lengths),
        "matched": matched,
        "predicted": predicted_items.per_sentence(),
        "gold": gold_items.per_sentence(),
        "crossing": crossing,
        "uncrossed": (crossing == 0) & ~failed,
        "little_crossed": (crossing <= 2) & ~failed,
        "words": gold.lengths,
        "tags_right": predicted.facts.get("tags_right", np.full(len(failed), np.nan)),
    }
    columns["f1"] = f1(matched, columns["predicted"] + columns["gold"] + failed)
    columns["exact"] = columns["f1"] == 1
    found = occurrences(gold_list, among=predicted_items) > 0
    size = len(gold.labels) + 1
    cells = gold_list.label * len(failed) + gold_list.sentence
    for name, chosen in (("found", cells[found]), ("gold", cells)):
        table = np.bincount(chosen, minlength=size * len(failed)).reshape(size, -1)
        columns |= {f"{label}_{name}": row for label, row in zip(gold.labels, table, strict=False)}
    kept = (~predicted.fact("skipped")).astype(int)
    columns = {name: values * kept for name, values in columns.items()}
    return pd.DataFrame(columns | {"invalid": failed.astype(int)})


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
    """How many of some others each bracket matches."""
    known, wanted = np.sort(among.spans(), kind="stable"), brackets.spans()
    return np.searchsorted(known, wanted, "right") - np.searchsorted(known, wanted)


def crosses(predicted: Brackets, gold: Brackets) -> NDArray[np.bool_]:
    """A span crosses if the smallest gold phrase around one of its ends stops inside it."""
    around_start, around_end = gold.smallest_around()
    left = gold.point(predicted.sentence, predicted.start)
    right = gold.point(predicted.sentence, predicted.end)
    return (around_end[left] < predicted.end) | (around_start[right] > predicted.start)
