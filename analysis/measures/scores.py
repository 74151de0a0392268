"""From a test set to each system's counts, and from counts to rows of scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.measures.measure import LABELS
from analysis.scoring.baselines import baseline_runs
from analysis.scoring.counts import F1S, ratio, scores
from analysis.scoring.inputs import TestSet
from analysis.scoring.runs import Run
from analysis.stats.resampling import bootstrap_f1, interval
from corpora import InputError

Counts = dict[str, list[pd.DataFrame]]
SCORES = (LABELS, *F1S)
#: The figures of EVALB's summary, which it also gives for the sentences up to a length.
SUMMARY = ["recall", "precision", "corpus_f1", "exact_match", "crossing"]
SUMMARY += ["no_crossing", "two_crossing", "tagging_accuracy"]


def system_runs(
    test_set: TestSet, baselines: str | Sequence[str] = (), seed: int = 0
) -> dict[str, Sequence[Run]]:
    """The runs of each system, baselines first."""
    baselines = [baselines] if isinstance(baselines, str) else baselines
    for name in test_set.runs.keys() & set(baselines):
        raise InputError(f"{name!r} names both a baseline and predictions. Use --pred NAME=FILE.")
    if baselines and test_set.convention.labelled:
        raise InputError(
            f"The baseline {baselines[0]} has no labels. Score it without --labelled, under a "
            "convention such as paper or evalb."
        )
    if not baselines and not test_set.runs:
        raise InputError("There is nothing to score. Give --pred FILE or --baseline right.")
    gold = test_set.gold
    trees = {name: baseline_runs(name, gold.brackets, seed) for name in baselines}
    return {n: [Run.of_brackets(gold, b) for b in trees[n]] for n in trees} | dict(test_set.runs)


def count_runs(test_set: TestSet, baselines: str | Sequence[str] = (), seed: int = 0) -> Counts:
    """The per-sentence counts of each run of each system."""
    return {
        name: [run.counts for run in runs]
        for name, runs in system_runs(test_set, baselines, seed).items()
    }


def mean_counts(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each sentence's counts, averaged over a system's seeds."""
    return pd.DataFrame(np.mean(runs, axis=0), columns=runs[0].columns)


def score_rows(
    test_set: TestSet, systems: Counts, *, by_genre: bool, bootstrap: int = 0, seed: int = 0
) -> pd.DataFrame:
    """The rows of ``evaluate``."""
    rows = []
    genres = list(test_set.genres(by_genre))
    for system, runs in systems.items():
        for genre, mask in genres:
            parts = [counts if mask.all() else counts[mask] for counts in runs]
            short = test_set.short
            row = over_seeds(
                [_all_scores(part, None if short is None else short[mask]) for part in parts]
            )
            row |= _intervals(parts, bootstrap, seed) if bootstrap else {}
            rows.append(score_row(test_set, system, genre, mask, row, runs))
    return pd.DataFrame(rows)


def over_seeds(runs: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Each score's mean over the runs, then its sample deviation, then the number of runs."""
    frame = pd.DataFrame(runs, dtype=float)
    means, deviations = frame.mean(skipna=False), frame.std(ddof=1, skipna=False)
    return {**means, **deviations.add_suffix("_sd"), "seeds": len(runs)}


def score_row(
    test_set: TestSet,
    system: str,
    genre: str,
    mask: np.ndarray,
    values: Mapping[str, Any],
    runs: Sequence[pd.DataFrame],
) -> dict[str, Any]:
    """A system's scores on some sentences, with what they are and why any is undefined."""
    reasons = []
    if absent := [label for label in test_set.gold.labels if np.isnan(values[label])]:
        place = test_set.target if mask.all() else genre
        reasons.append(f"{place} has no gold {', '.join(absent)} to recall.")
    if any(np.isnan(values.get(name, 0)) for name in ("corpus_f1", "precision", "recall")):
        reasons.append(f"{system} or the gold has no span that counts.")
    if values["seeds"] == 1:
        reasons.append("A system with one run has no deviation over seeds.")
    return {
        "system": system,
        "target": test_set.target,
        "genre": genre,
        **values,
        "sentences": round(np.mean([run["sentences"][mask].sum() for run in runs])),
        "mean_length": test_set.lengths[mask].mean(),
        "note": " ".join(reasons),
    }


def _all_scores(counts: pd.DataFrame, short: np.ndarray | None = None) -> dict[str, float]:
    totals = counts.sum(skipna=False)
    sentences = totals["sentences"]
    found = scores(totals) | {
        "precision": ratio(100 * totals["matched"], totals["predicted"]),
        "recall": ratio(100 * totals["matched"], totals["gold"]),
        "crossing": ratio(totals["crossing"], sentences),
        "no_crossing": ratio(100 * totals["uncrossed"], sentences),
        "two_crossing": ratio(100 * totals["little_crossed"], sentences),
        "exact_match": ratio(100 * totals["exact"], sentences),
        "tagging_accuracy": ratio(100 * totals["tags_right"], totals["words"]),
        "invalid": ratio(100 * totals["invalid"], len(counts)),
    }
    if short is not None:
        within = _all_scores(counts[short]) | {"sentences": counts["sentences"][short].sum()}
        found |= {f"cutoff_{key}": within[key] for key in (*SUMMARY, "sentences")}
    return found


def _intervals(runs: list[pd.DataFrame], resamples: int, seed: int) -> dict[str, float]:
    resampled = bootstrap_f1(runs, resamples, seed)
    bounds = {}
    for metric in F1S:
        mean = np.mean([run[metric] for run in resampled], axis=0)
        bounds[f"{metric}_low"], bounds[f"{metric}_high"] = interval(mean)
    return bounds
