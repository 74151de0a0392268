"""PERM: what a parser scores when its trees are dealt out to other sentences of their length."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import signed
from analysis.measures.evaluation import count_runs, over_seeds, score_row
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import Convention
from analysis.scoring.counts import SCORES, scores
from analysis.scoring.inputs import CorpusLike, Predictions, Trial, prepare
from analysis.stats.resampling import TIE_TOLERANCE, require_at_least
from analysis.stats.shuffling import Shuffler
from corpora import InputError

PERM = "PERM"


def perm(
    gold: CorpusLike,
    predictions: Predictions,
    *,
    shuffles: int = 1000,
    convention: str = "paper",
    by_genre: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each system's row, and under it the row ``PERM``: its mean scores over shuffles.

    That row also has each score's deviation over shuffles (``_shuffle_sd``) and exact expectation
    (``_expected``), the ``p_value`` of an S-F1 as high as the system's, and how many sentences are
    ``alone`` in their length and so keep their tree. A genre's row shuffles within the genre.
    """
    require_at_least(2, shuffles=shuffles)
    require_at_least(0, seed=seed)
    require_at_least(1, min_length=min_length, max_length=max_length)
    trial = prepare(gold, predictions, convention, min_length, max_length)
    if PERM in trial.runs:
        raise InputError(f"{PERM!r} names the shuffled row. Rename it with --pred NAME=FILE.")
    return signed(
        perm_rows(trial, shuffles=shuffles, by_genre=by_genre, seed=seed),
        trial.notes,
        convention=convention,
        min_length=min_length,
        max_length=max_length,
        shuffles=shuffles,
        seed=seed,
    )


def perm_rows(trial: Trial, *, shuffles: int, by_genre: bool, seed: int) -> pd.DataFrame:
    """The rows of ``perm``."""
    rows = []
    for system, counts in count_runs(trial).items():
        for genre, mask in trial.genres(by_genre):
            own = over_seeds([scores(run[mask].sum()) for run in counts])
            gold = trial.gold.of_sentences(mask)
            runs = [run.of_sentences(mask) for run in trial.runs[system]]
            shuffled = _shuffled(gold, runs, trial.convention, own["sentence_f1"], shuffles, seed)
            rows.append(score_row(trial, system, genre, mask, own) | {"permuted": ""})
            rows.append(score_row(trial, PERM, genre, mask, shuffled) | {"permuted": system})
    return pd.DataFrame(rows).astype({"alone": "Int64", "shuffles": "Int64"})


def _shuffled(
    gold: Brackets,
    runs: Sequence[Brackets],
    convention: Convention,
    observed: float,
    shuffles: int,
    seed: int,
) -> dict[str, Any]:
    shufflers = [Shuffler.build(gold, run, convention) for run in runs]
    # The seeds of a system agree with one another, so they must be shuffled together.
    drawn = [pd.DataFrame(scores(each.shuffled_totals(shuffles, seed))) for each in shufflers]
    mean_of_runs = pd.DataFrame(np.mean(drawn, axis=0), columns=SCORES)
    expected = pd.DataFrame([scores(each.expected_totals()) for each in shufflers])
    as_high = np.count_nonzero(mean_of_runs["sentence_f1"] >= observed - TIE_TOLERANCE)
    return {
        **over_seeds([run.mean().to_dict() for run in drawn]),
        **mean_of_runs.std().add_suffix("_shuffle_sd"),
        **expected.mean().add_suffix("_expected"),
        "p_value": (as_high + 1) / (shuffles + 1),
        "alone": np.count_nonzero(np.bincount(gold.lengths) == 1),
        "shuffles": shuffles,
    }
