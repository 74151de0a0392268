"""Label recall, C-F1 and S-F1 of parsers and baselines."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import require_at_least
from analysis.measures.measure import LABELS, Case, Frames, Measure, View
from analysis.scoring.baselines import baseline_runs
from analysis.scoring.brackets import Brackets
from analysis.scoring.counts import F1S, count, ratio, scores
from analysis.scoring.inputs import CorpusLike, TestSet, read_test_set
from analysis.scoring.systems import Predictions
from analysis.scoring.unknowns import with_unknown_rates
from analysis.stats.resampling import bootstrap_f1, interval, paired_p_values
from analysis.stats.significance import holm, seed_p_value
from corpora import InputError

Counts = dict[str, list[pd.DataFrame]]
SCORES = (LABELS, *F1S)
_DETAILS = ("precision", "recall", "crossing")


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
    against: str | None = None,
    resamples: int = 9999,
    seed: int = 0,
) -> pd.DataFrame:
    """Score predicted trees and baselines against gold trees: a row per system and genre.

    Several runs of a system are its seeds: the row holds their mean, and their sample deviation
    in the columns that end in ``_sd``. Scores are in percent.

    Args:
        gold: The gold trees: a corpus, its name, its path, or a list of trees.
        predictions: A run, a list of files or of ``NAME=FILE``, or a mapping from a system's name
            to its run or runs. A run is a file, or a list of trees, bracket strings or span lists.
            A pattern such as ``runs/*.txt`` stands for its files.
        baselines: Trees that need no parser: left, right, random or oracle.
        convention: Which spans count: paper, no-root, with-root or evalb.
        by_genre: Add a row for each genre.
        min_length: Score no sentence with fewer words.
        max_length: Score no sentence with more words.
        bootstrap: Give 95% intervals for both F1 scores, from so many resamples of the sentences.
        against: Test each S-F1 against this system's or baseline's, over sentences and over seeds,
            with Holm's correction for the number of tests.
        resamples: How many, for each test over sentences.
        seed: Seeds the resamples and the random baseline.
    """
    require_at_least(0, bootstrap=bootstrap, seed=seed)
    require_at_least(1, resamples=resamples)
    test_set = read_test_set(gold, predictions, convention, min_length, max_length)
    counts = count_runs(test_set, baselines, seed)
    rows = score_rows(test_set, counts, by_genre=by_genre, bootstrap=bootstrap, seed=seed)
    genres = dict(test_set.genres(by_genre))
    places = list(zip(rows["system"], rows["genre"], strict=True))
    runs = {(s, g): [100 * run["f1"][genres[g]].mean() for run in counts[s]] for s, g in places}
    notes, tested = [], {}
    if against is not None:
        tests = pd.DataFrame(_tests(counts, genres, runs, against, resamples, seed))
        tests["p_holm"] = holm(tests[["p_value", "seed_p_value"]].max(axis="columns"))
        rows, tested = rows.join(tests), {"against": against, "resamples": resamples}
        notes.append(
            f"p_holm tests S-F1 against {against}: the larger of the p-values over sentences and "
            f"over seeds, with Holm's correction for {tests['p_holm'].count()} tests. "
            "In Markdown and LaTeX, † marks p < 0.05."
        )
    is_random = bootstrap or tested or "random" in baselines
    rows = test_set.signed(
        rows, *notes, bootstrap=bootstrap or None, **tested, seed=seed if is_random else None
    )
    rows.attrs |= {"runs": runs, "best": [*test_set.gold.labels, *F1S]}
    return rows


def _tests(
    counts: Counts,
    genres: Mapping[str, np.ndarray],
    runs: Mapping[tuple[str, str], list[float]],
    against: str,
    resamples: int,
    seed: int,
) -> Iterator[dict[str, float]]:
    """For each system and genre, how its S-F1 differs. The oracle is not tested."""
    if against not in counts:
        raise InputError(
            f"There is no system {against!r} to test against, only {', '.join(counts)}."
        )
    for (system, genre), ours in runs.items():
        test = dict.fromkeys(["difference", "p_value", "seed_p_value"], np.nan)
        if system not in (against, "oracle"):
            theirs = runs[against, genre]
            one, other = (mean_counts(counts[each])[genres[genre]] for each in (system, against))
            test["difference"] = float(np.mean(ours) - np.mean(theirs))
            test["p_value"] = paired_p_values(one, other, resamples, seed)[0]["sentence_f1"]
            test["seed_p_value"] = seed_p_value(ours, theirs)
        yield test


def sentence_scores(
    gold: CorpusLike, predictions: Predictions, *, convention: str = "paper"
) -> pd.DataFrame:
    """The counts behind every score: a row per system, run and scored sentence.

    ``gold``, ``predictions`` and ``convention`` are as for ``evaluate``.
    """
    test_set = read_test_set(gold, predictions, convention)
    about = {
        "sentence": [sentence.id for sentence in test_set.sentences],
        "genre": [sentence.genre for sentence in test_set.sentences],
        "length": test_set.gold.lengths,
    }
    frames = [
        pd.DataFrame({"system": system, "run": run, **about})
        .join(counts[["matched", "predicted", "gold", "crossing"]])
        .assign(sentence_f1=100 * counts["f1"])
        for system, runs in count_runs(test_set).items()
        for run, counts in enumerate(runs)
    ]
    return test_set.signed(pd.concat(frames))


def system_runs(
    test_set: TestSet, baselines: str | Sequence[str] = (), seed: int = 0
) -> dict[str, Sequence[Brackets]]:
    """The runs of each system, baselines first."""
    baselines = [baselines] if isinstance(baselines, str) else baselines
    for name in test_set.runs.keys() & set(baselines):
        raise InputError(f"{name!r} names both a baseline and predictions. Use --pred NAME=FILE.")
    if not baselines and not test_set.runs:
        raise InputError("There is nothing to score. Give --pred FILE or --baseline right.")
    return {
        **{name: baseline_runs(name, test_set.gold, seed) for name in baselines},
        **test_set.runs,
    }


def count_runs(test_set: TestSet, baselines: str | Sequence[str] = (), seed: int = 0) -> Counts:
    """The per-sentence counts of each run of each system."""
    return {
        name: [count(test_set.gold, run, test_set.convention) for run in runs]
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
            parts = [counts[mask] for counts in runs]
            row = over_seeds([_all_scores(part.sum()) for part in parts])
            row |= _intervals(parts, bootstrap, seed) if bootstrap else {}
            rows.append(score_row(test_set, system, genre, mask, row))
    return pd.DataFrame(rows)


def over_seeds(runs: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Each score's mean over the runs, then its sample deviation, then the number of runs."""
    frame = pd.DataFrame(runs, dtype=float)
    means, deviations = frame.mean(skipna=False), frame.std(ddof=1, skipna=False)
    return {**means, **deviations.add_suffix("_sd"), "seeds": len(runs)}


def score_row(
    test_set: TestSet, system: str, genre: str, mask: np.ndarray, values: Mapping[str, Any]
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
        "sentences": int(mask.sum()),
        "mean_length": test_set.gold.lengths[mask].mean(),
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


def _command(details: bool = False, **options: Any) -> Frames:
    """
    Args:
        details: Also show precision, recall and crossing brackets.
    """
    rows = evaluate(**options)
    rows.attrs["hidden"] = () if details else _DETAILS
    return {"rows": rows}


def _study(case: Case) -> Frames:
    test_set = case.test_set
    systems = count_runs(test_set, case.baselines)
    rows = score_rows(test_set, systems, by_genre=case.by_genre).assign(perm=False)
    if case.baselines:
        return {"scores": rows}
    (counts,) = systems.values()
    runs = [
        {"genre": genre, **run, **scores(run_counts[mask].sum())}
        for run, run_counts in zip(case.runs, counts, strict=True)
        for genre, mask in test_set.genres(case.by_genre)
    ]
    rows = with_unknown_rates(rows, test_set, case.vocabulary)
    return {"scores": rows.assign(vocabulary=case.vocabulary_name), "runs": pd.DataFrame(runs)}


_BOUNDS = [f"{metric}_{bound}" for metric in F1S for bound in ("low", "high")]
# fmt: off
MEASURE = Measure(
    evaluate,
    [View(["system", "genre", *SCORES, *_BOUNDS, *_DETAILS, "difference", "p_holm", "sentences"])],
    plot="plot_scores",
    command=_command,
    study=_study,
    saved={
        "scores": [
            "system", "target", "embeddings", "default", "role", "genre", "domain", "perm", *SCORES,
            *(f"{score}_sd" for score in SCORES), "seeds", "sentences", "mean_length",
            "train_mean_length", "unknown_token_rate", "vocabulary", "sentence_f1_shuffle_sd",
            "sentence_f1_expected", "p_value", "alone", "published_sentence_f1", "note",
        ],
        "runs": ["system", "target", "embeddings", "default", "genre", "seed", *SCORES],
    },
)
# fmt: on
