"""Two systems on the same sentences: a paired test, their agreement, and where they differ."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import corpora
from analysis.frames import require_at_least
from analysis.measures.agreement import agree
from analysis.measures.measure import Frames, Measure, View
from analysis.measures.scores import count_runs, mean_counts, system_runs
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import f1_scores
from analysis.scoring.inputs import CorpusLike, TestSet, read_test_set
from analysis.scoring.systems import Predictions
from analysis.stats.resampling import bootstrap_f1, interval, paired_p_values
from analysis.stats.significance import holm, seed_p_value
from corpora import InputError, Reading

_DIRECTIONS: dict[str, np.ufunc] = {"both": np.abs, "first": np.positive, "second": np.negative}


def compare(
    gold: CorpusLike,
    predictions: Predictions,
    *,
    baseline: str | None = None,
    resamples: int = 9999,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Test two systems, or one and a baseline, against each other: a row for S-F1 and for C-F1.

    ``difference`` is first minus second, with a paired bootstrap interval and the ``p_value`` of a
    paired permutation test over sentences. ``seed_p_value`` is a t-test over seeds.
    ``agreement`` is the S-F1 of one system against the other, and ``identical`` the percentage of
    sentences on which their spans are the same.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The gold trees: a corpus, its name or its path.
        predictions: As for ``evaluate``.
        baseline: The second system, if only one has predictions: left, right, random or oracle.
        resamples: How many, for the test and for the interval.
        min_length: Score no sentence with fewer words.
        max_length: Score no sentence with more words.
        seed: Seeds the resamples and the random baseline.
    """
    require_at_least(1, resamples=resamples)
    require_at_least(0, seed=seed)
    test_set = read_test_set(
        gold, predictions, convention, min_length, max_length, labelled=labelled, reading=reading
    )
    return compare_rows(test_set, baseline, resamples, seed)


def compare_rows(
    test_set: TestSet, baseline: str | None = None, resamples: int = 9999, seed: int = 0
) -> pd.DataFrame:
    """The rows of ``compare``."""
    (first, first_runs), (second, second_runs) = _two_systems(test_set, baseline, seed).items()
    means = [mean_counts(first_runs), mean_counts(second_runs)]
    p_values, exact = paired_p_values(means[0], means[1], resamples, seed)
    resampled = bootstrap_f1(means, resamples, seed)
    brackets = system_runs(test_set, baseline or (), seed)
    alike = agree(product(brackets[first], brackets[second]))

    rows = []
    for metric in ("sentence_f1", "corpus_f1"):
        sides = (first_runs, second_runs)
        ours, theirs = (np.mean([f1_scores(r.sum())[metric] for r in runs]) for runs in sides)
        low, high = interval(resampled[0][metric] - resampled[1][metric])
        over_seeds, reason = _over_seeds(first_runs, second_runs, metric)
        rows.append(
            {
                "metric": metric,
                "first": first,
                "second": second,
                "first_score": ours,
                "second_score": theirs,
                "difference": ours - theirs,
                "low": low,
                "high": high,
                "p_value": p_values[metric],
                "p_method": "exact" if exact else "sampled",
                "seed_p_value": over_seeds,
                "agreement": alike["agreement"],
                "identical": alike["identical"],
                "sentences": len(means[0]),
                "note": "No span counts in these sentences." if np.isnan(ours - theirs) else reason,
            }
        )
    skipped = len(test_set.corpus) - len(means[0])
    notes = [f"{test_set.target}: sentences that any run skips are not compared ({skipped:,})."]
    return test_set.signed(
        pd.DataFrame(rows), *notes if skipped else (), resamples=resamples, seed=seed
    )


def with_holm(rows: pd.DataFrame) -> pd.DataFrame:
    """Many comparisons, with the larger of each one's p-values corrected for their number."""
    larger = rows[["p_value", "seed_p_value"]].astype(float).max(axis="columns")
    return rows.assign(p_holm=larger.groupby(rows["metric"]).transform(holm))


def differences(
    gold: CorpusLike,
    predictions: Predictions,
    *,
    baseline: str | None = None,
    top: int = 10,
    direction: str = "both",
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """The ``top`` sentences where one system gains most gold spans; among equals, most F1.

    ``direction`` is ``first`` or ``second`` for only that system's gains, or ``both``. Counts are
    means over seeds, and the trees are those of the first seed. A baseline's are left out.
    ``gold``, ``predictions``, ``baseline``, ``min_length``, ``max_length``, ``seed``,
    ``convention``, ``labelled`` and ``reading`` are as for ``compare``.
    """
    require_at_least(0, top=top, seed=seed)
    test_set = read_test_set(
        gold, predictions, convention, min_length, max_length, labelled=labelled, reading=reading
    )
    systems = _two_systems(test_set, baseline, seed)
    if direction not in _DIRECTIONS:
        raise InputError(f"There is no direction {direction!r}. Choose first, second or both.")
    first, second = map(mean_counts, systems.values())
    ours, theirs = 100 * first["f1"].to_numpy(), 100 * second["f1"].to_numpy()
    gained = (first["matched"] - second["matched"]).to_numpy()
    spans, points = (_DIRECTIONS[direction](each).round(9) for each in (gained, ours - theirs))
    places = next(iter(systems.values()))[0].index.to_numpy()
    ranked = np.lexsort((-test_set.lengths[places], -points, -spans))[:top]
    chosen = [index for index in ranked if (spans[index], points[index]) > (0, 0)]
    trees = [test_set.gold.trees.tree(at) for at in places[chosen]]
    frame = pd.DataFrame(
        {
            "sentence": [test_set.corpus.ids[at] for at in places[chosen]],
            "first_f1": ours[chosen],
            "second_f1": theirs[chosen],
            "difference": (ours - theirs)[chosen],
            "spans_gained": gained[chosen],
            "words": [" ".join(tree.words) for tree in trees],
            "gold_tree": [corpora.write_brackets(tree) for tree in trees],
        }
    )
    for column, runs in zip(("first_tree", "second_tree"), test_set.runs.values(), strict=False):
        frame[column] = [corpora.write_brackets(runs[0].tree(at)) for at in places[chosen]]
    return test_set.signed(frame, baseline=baseline, top=top, direction=direction, seed=seed)


def _two_systems(
    test_set: TestSet, baseline: str | None, seed: int
) -> dict[str, list[pd.DataFrame]]:
    baselines = [baseline] if baseline else []
    names = [*test_set.runs, *baselines]
    if len(names) != 2 or not test_set.runs:
        raise InputError(
            f"A comparison takes two systems, or one and a baseline, but got {len(names)} "
            f"({', '.join(names)}). Files that share a name are the seeds of one system."
        )
    counts = count_runs(test_set, baselines, seed)
    both = np.all([run["sentences"] for runs in counts.values() for run in runs], axis=0)
    if not both.any():
        raise InputError("No sentence has a valid tree in every run, so none can be compared.")
    return {name: [run[both] for run in counts[name]] for name in names}


def _over_seeds(
    first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame], metric: str
) -> tuple[float, str]:
    """Welch's p-value, or the reason why there is none."""
    ours, theirs = ([f1_scores(run.sum())[metric] for run in runs] for runs in (first, second))
    if max(len(ours), len(theirs)) < 2:
        return np.nan, "A test over seeds needs at least two seeds of a system."
    if np.ptp(ours) == 0 and np.ptp(theirs) == 0:
        return np.nan, "No test over seeds: neither system's score varies."
    return seed_p_value(ours, theirs), ""


def _command(top: int = 5, direction: str = "both", **options: Any) -> Frames:
    """
    Args:
        top: Show this many sentences where they differ most.
        direction: Show only where the first system gains spans, or the second, or both.
    """
    rows = compare(**options)
    del options["resamples"]
    listed = f"|top:{top}|direction:{direction}|version"
    rows.attrs["signature"] = rows.attrs["signature"].replace("|version", listed)
    return {"rows": rows, "differences": differences(top=top, direction=direction, **options)}


_TEST = ["difference", "low", "high", "p_value", "seed_p_value"]
MEASURE = Measure(
    compare,
    [
        View(["metric", "first_score", "second_score", *_TEST]),
        View(["first", "second", "agreement", "identical", "sentences"], {"metric": "corpus_f1"}),
        View(["sentence", "spans_gained", "first_f1", "second_f1", "words"], of="differences"),
    ],
    plot="plot_comparison",
    command=_command,
    per=None,
)
