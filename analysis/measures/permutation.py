"""PERM: what a parser scores when its trees are dealt out to other sentences of their length."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import require_at_least
from analysis.measures.measure import Case, Frames, Measure, View
from analysis.measures.scores import SCORES, count_runs, over_seeds, score_row, system_runs
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import scores
from analysis.scoring.inputs import CorpusLike, TestSet, read_test_set
from analysis.scoring.runs import Run
from analysis.scoring.systems import Predictions
from analysis.stats.resampling import TIE_TOLERANCE
from analysis.stats.shuffling import shuffled_totals
from corpora import InputError, Reading

PERM = "PERM"


def perm(
    gold: CorpusLike,
    predictions: Predictions | None = None,
    *,
    baselines: str | Sequence[str] = (),
    shuffles: int = 1000,
    by_genre: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Each system's row, and under it the row ``PERM``: its mean scores over shuffles.

    That row also has each score's deviation over shuffles (``_shuffle_sd``) and exact expectation
    (``_expected``), the ``p_value`` of an S-F1 as high as the system's, and how many sentences are
    ``alone`` in their length and so keep their tree.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The gold trees: a corpus, its name or its path.
        predictions: As for ``evaluate``.
        baselines: Trees that need no parser: left, right, random or oracle.
        shuffles: How often the trees are shuffled.
        by_genre: Add rows for each genre, shuffled within it.
        min_length: Score no sentence with fewer words.
        max_length: Score no sentence with more words.
        seed: Seeds the shuffles.
    """
    require_at_least(2, shuffles=shuffles)
    require_at_least(0, seed=seed)
    test_set = read_test_set(
        gold, predictions, convention, min_length, max_length, labelled=labelled, reading=reading
    )
    if PERM in test_set.runs:
        raise InputError(f"{PERM!r} names the shuffled row. Rename it with --pred NAME=FILE.")
    test_set = replace(test_set, runs=system_runs(test_set, baselines, seed))
    rows = perm_rows(test_set, shuffles=shuffles, by_genre=by_genre, seed=seed)
    return test_set.signed(rows, shuffles=shuffles, seed=seed)


def perm_rows(test_set: TestSet, *, shuffles: int, by_genre: bool, seed: int) -> pd.DataFrame:
    """The rows of ``perm``."""
    rows = []
    for system, counts in count_runs(test_set).items():
        for genre, mask in test_set.genres(by_genre):
            own = over_seeds([scores(run[mask].sum()) for run in counts])
            shuffled = _shuffled(test_set.runs[system], mask, own["sentence_f1"], shuffles, seed)
            rows.append(score_row(test_set, system, genre, mask, own, counts) | {"permuted": ""})
            row = score_row(test_set, PERM, genre, mask, shuffled, counts)
            rows.append(row | {"permuted": system})
    return pd.DataFrame(rows).astype({"alone": "Int64", "shuffles": "Int64"})


def _shuffled(
    runs: Sequence[Run],
    mask: np.ndarray,
    observed: float,
    shuffles: int,
    seed: int,
) -> dict[str, Any]:
    # The seeds of a system agree with one another, so they must be shuffled together.
    totals = [shuffled_totals(run, mask & run.scored, shuffles, seed) for run in runs]
    drawn = [pd.DataFrame(scores(each)) for each, _ in totals]
    mean_of_runs = pd.DataFrame(np.mean(drawn, axis=0), columns=drawn[0].columns)
    expected = pd.DataFrame([scores(each) for _, each in totals])
    as_high = np.count_nonzero(mean_of_runs["sentence_f1"] >= observed - TIE_TOLERANCE)
    return {
        **over_seeds([run.mean().to_dict() for run in drawn]),
        **mean_of_runs.std().add_suffix("_shuffle_sd"),
        **expected.mean().add_suffix("_expected"),
        "p_value": (as_high + 1) / (shuffles + 1),
        "alone": np.count_nonzero(
            np.bincount(runs[0].gold.trees.lengths[mask & runs[0].scored]) == 1
        ),
        "shuffles": shuffles,
    }


def _study(case: Case) -> Frames:
    rows = perm_rows(case.test_set, shuffles=case.shuffles, by_genre=False, seed=0)
    return {"scores": rows[rows["system"] == PERM].assign(perm=True)}


_TEST = {
    "sentence_f1": "shuffled S-F1",
    "sentence_f1_shuffle_sd": "shuffled S-F1_sd",
    "sentence_f1_expected": "expected S-F1",
}
MEASURE = Measure(
    perm,
    [
        View(["system", "genre", *SCORES, "sentences"]),
        View(
            ["permuted", "genre", "shuffled S-F1", "expected S-F1", "p_value", "alone"],
            where={"system": PERM},
            renamed=_TEST,
        ),
    ],
    plot="plot_scores",
    study=_study,
)
