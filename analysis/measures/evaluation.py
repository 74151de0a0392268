"""Label recall, C-F1 and S-F1 of parsers and baselines."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import signed
from analysis.scoring.baselines import baseline_runs
from analysis.scoring.brackets import LABELS
from analysis.scoring.counts import F1S, count, ratio, scores
from analysis.scoring.inputs import CorpusLike, Predictions, Trial, prepare
from analysis.stats.resampling import bootstrap_f1, interval, require_at_least
from corpora import InputError


def evaluate(
    gold: CorpusLike,
    predictions: Predictions | None = None,
    *,
    baselines: str | Sequence[str] = (),
    convention: str = "paper",
    by_genre: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    bootstrap: int = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """Score predicted trees and baselines against gold trees: a row per system and genre.

    ``predictions`` is a file, a list of files, a list of trees, or a mapping from a system's name
    to its run or runs. Several runs of a system are its seeds: the row holds their mean, and
    their sample deviation in the columns that end in ``_sd``. ``bootstrap`` resamples of the
    sentences give 95% intervals for the two F1 scores. Scores are in percent.
    """
    require_at_least(0, bootstrap=bootstrap, seed=seed)
    require_at_least(1, min_length=min_length, max_length=max_length)
    baselines = [baselines] if isinstance(baselines, str) else baselines
    if not predictions and not baselines:
        raise InputError("There is nothing to score. Give predictions or a baseline.")
    trial = prepare(gold, predictions, convention, min_length, max_length)
    return signed(
        score_rows(trial, baselines, by_genre=by_genre, bootstrap=bootstrap, seed=seed),
        trial.notes,
        convention=convention,
        min_length=min_length,
        max_length=max_length,
        bootstrap=bootstrap or None,
        seed=seed if bootstrap or "random" in baselines else None,
    )


def sentence_scores(
    gold: CorpusLike, predictions: Predictions, *, convention: str = "paper"
) -> pd.DataFrame:
    """The counts behind every score: a row per system, run and scored sentence."""
    trial = prepare(gold, predictions, convention)
    about = {
        "sentence": [sentence.id for sentence in trial.sentences],
        "genre": [sentence.genre for sentence in trial.sentences],
        "length": trial.gold.lengths,
    }
    frames = [
        pd.DataFrame({"system": system, "run": run, **about})
        .join(counts[["matched", "predicted", "gold", "crossing"]])
        .assign(sentence_f1=100 * counts["f1"])
        for system, runs in count_runs(trial).items()
        for run, counts in enumerate(runs)
    ]
    return signed(pd.concat(frames), trial.notes, convention=convention)


def count_runs(
    trial: Trial, baselines: Sequence[str] = (), seed: int = 0
) -> dict[str, list[pd.DataFrame]]:
    """The per-sentence counts of each run of each system, baselines first."""
    for name in trial.runs.keys() & set(baselines):
        raise InputError(f"{name!r} names both a baseline and predictions. Use --pred NAME=FILE.")
    systems = {name: baseline_runs(name, trial.gold, seed) for name in baselines} | {**trial.runs}
    if not systems:
        raise InputError("There is nothing to score. Give predictions.")
    return {
        name: [count(trial.gold, run, trial.convention) for run in runs]
        for name, runs in systems.items()
    }


def score_rows(
    trial: Trial, baselines: Sequence[str], *, by_genre: bool, bootstrap: int = 0, seed: int = 0
) -> pd.DataFrame:
    """The rows of ``evaluate``."""
    rows = []
    genres = list(trial.genres(by_genre))
    for system, runs in count_runs(trial, baselines, seed).items():
        for genre, mask in genres:
            parts = [counts[mask] for counts in runs]
            row = over_seeds([_all_scores(part.sum()) for part in parts])
            row |= _intervals(parts, bootstrap, seed) if bootstrap else {}
            rows.append(score_row(trial, system, genre, mask, row))
    return pd.DataFrame(rows)


def over_seeds(runs: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Each score's mean over the runs, then its sample deviation, then the number of runs."""
    frame = pd.DataFrame(runs, dtype=float)
    means, deviations = frame.mean(skipna=False), frame.std(ddof=1, skipna=False)
    return {**means, **deviations.add_suffix("_sd"), "seeds": len(runs)}


def score_row(
    trial: Trial, system: str, genre: str, mask: np.ndarray, values: Mapping[str, Any]
) -> dict[str, Any]:
    """A system's scores on some sentences, with what they are and why any is undefined."""
    reasons = []
    if absent := [label for label in LABELS if np.isnan(values[label])]:
        place = trial.target if mask.all() else genre
        reasons.append(f"{place} has no gold {', '.join(absent)} to recall.")
    if any(np.isnan(values.get(name, 0)) for name in ("corpus_f1", "precision", "recall")):
        reasons.append(f"{system} or the gold has no span that counts.")
    if values["seeds"] == 1:
        reasons.append("A system with one run has no deviation over seeds.")
    return {
        "system": system,
        "target": trial.target,
        "genre": genre,
        **values,
        "sentences": int(mask.sum()),
        "mean_length": trial.gold.lengths[mask].mean(),
        "note": " ".join(reasons),
    }


def _all_scores(totals: pd.Series) -> dict[str, float]:
    return scores(totals) | {
        "precision": ratio(100 * totals["matched"], totals["predicted"]),
        "recall": ratio(100 * totals["matched"], totals["gold"]),
        "crossing": totals["crossing"] / totals["sentences"],
    }


def _intervals(runs: list[pd.DataFrame], resamples: int, seed: int) -> dict[str, float]:
    resampled = bootstrap_f1(runs, resamples, seed)
    bounds = {}
    for metric in F1S:
        mean = np.mean([run[metric] for run in resampled], axis=0)
        bounds[f"{metric}_low"], bounds[f"{metric}_high"] = interval(mean)
    return bounds
