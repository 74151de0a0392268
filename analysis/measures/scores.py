"""From runs' counts to rows of scores, and to the test of a difference between two systems."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.scoring.counts import F1S, f1_scores, mean_counts, ratio, scores
from analysis.scoring.experiment import Domain
from analysis.scoring.runs import Run
from analysis.stats.significance import bootstrap_f1, holm, interval, paired_p_values, seed_p_value
from corpora import InputError, Language, Vocabulary

#: The figures of EVALB's summary, which it also gives for the sentences up to a length.
SUMMARY = ["recall", "precision", "corpus_f1", "exact_match", "crossing"]
SUMMARY += ["no_crossing", "two_crossing", "tagging_accuracy"]
#: Programs rely on these keys, so another treebank's rows have them, with no value.
_PENN_KEYS = [label + end for label in Language().labels for end in ("", "_sd")]


def score_rows(domain: Domain, by_genre: bool = False, bootstrap: int = 0) -> pd.DataFrame:
    """A row for each system and genre."""
    rows, short = [], domain.text.matcher.short
    for system, runs in domain.systems.items():
        for genre, mask in domain.genres(by_genre).items():
            parts = [run.counts if mask.all() else run.counts[mask] for run in runs]
            within = None if short is None else short[mask]
            row = mean_and_deviation([_all_scores(part, within) for part in parts])
            row |= _intervals(parts, bootstrap, domain.seed) if bootstrap else {}
            rows.append(score_row(domain, system, genre, mask, row, runs))
    return pd.DataFrame(rows)


def mean_and_deviation(runs: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Each score's mean over the runs, then its sample deviation, then the number of runs."""
    frame = pd.DataFrame(runs, dtype=float)
    means, deviations = frame.mean(skipna=False), frame.std(ddof=1, skipna=False)
    return {**means, **deviations.add_suffix("_sd"), "seeds": len(runs)}


def score_row(
    domain: Domain,
    system: str,
    genre: str,
    mask: np.ndarray,
    values: Mapping[str, Any],
    runs: Sequence[Run],
) -> dict[str, Any]:
    """A system's scores on some sentences, with what they are and why any is undefined."""
    reasons = []
    if absent := [label for label in domain.gold.labels if np.isnan(values[label])]:
        place = domain.name if mask.all() else genre
        reasons.append(f"{place} has no gold {', '.join(absent)} to recall.")
    if any(np.isnan(values.get(name, 0)) for name in ("corpus_f1", "precision", "recall")):
        reasons.append(f"{system} or the gold has no span that counts.")
    if values["seeds"] == 1:
        reasons.append("A system with one run has no deviation over seeds.")
    return {
        "system": system,
        "target": domain.name,
        "genre": genre,
        **values,
        "sentences": round(np.mean([run.scored[mask].sum() for run in runs])),
        "mean_length": domain.lengths[mask].mean(),
        "note": " ".join(reasons),
        **{key: np.nan for key in _PENN_KEYS if key not in values},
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


def unknown_rates(domain: Domain, vocabulary: Vocabulary | None) -> dict[str, float]:
    """For each genre, the percentage of its scored words that a vocabulary lacks."""
    if vocabulary is None:
        return {}
    unknown = domain.gold.unknown_words(vocabulary)
    words = np.bincount(domain.gold.trees.sentences, domain.gold.are_words, len(unknown))
    genres = domain.genres(by_genre=True).items()
    return {genre: 100 * unknown[mask].sum() / words[mask].sum() for genre, mask in genres}


def paired_counts(
    first: Sequence[Run], second: Sequence[Run], mask: np.ndarray | bool = True
) -> list[list[pd.DataFrame]]:
    """Two systems' counts for each seed, on the sentences that no run skips."""
    both = np.all([run.scored for run in (*first, *second)], axis=0)
    if not both.any():
        raise InputError("No sentence has a valid tree in every run, so none can be compared.")
    return [[run.counts[both & mask] for run in runs] for runs in (first, second)]


def paired_test(
    sides: Sequence[Sequence[pd.DataFrame]], resamples: int, seed: int
) -> dict[str, dict[str, Any]]:
    """For each F1, the first system less the second, tested over sentences and over seeds."""
    first, second = map(mean_counts, sides)
    p_values, is_exact = paired_p_values(first, second, resamples, seed)
    tests = {}
    for metric in F1S:
        ours, theirs = ([f1_scores(run.sum())[metric] for run in side] for side in sides)
        tests[metric] = {
            "first_score": np.mean(ours),
            "second_score": np.mean(theirs),
            "difference": np.mean(ours) - np.mean(theirs),
            "p_value": p_values[metric],
            "p_method": "exact" if is_exact else "sampled",
            "seed_p_value": seed_p_value(ours, theirs),
        }
    return tests


def holm_of(tests: pd.DataFrame) -> pd.Series:
    """The larger of each test's two p-values, corrected for the number of tests."""
    larger = tests[["p_value", "seed_p_value"]].astype(float).max(axis="columns")
    return pd.Series(holm(larger), tests.index)
