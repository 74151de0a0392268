"""Success against failure, by sentence length and by number of unknown tokens."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import derived, require_at_least
from analysis.measures.measure import Case, Frames, Measure, View
from analysis.measures.scores import count_runs, mean_counts
from analysis.scoring.brackets import Integers
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import ratio
from analysis.scoring.inputs import CorpusLike, TestSet, read_test_set
from analysis.scoring.systems import Predictions
from analysis.scoring.unknowns import VocabularyLike, stated_vocabulary
from analysis.stats.spearman import COLUMNS, spearman
from corpora import InputError, Reading, Vocabulary

RANGES = 9
MAX_UNKNOWN = 3
ANY_UNKNOWN = "all"


def buckets(
    gold: CorpusLike,
    predictions: Predictions,
    *,
    vocabulary: VocabularyLike | None = None,
    ranges: int = RANGES,
    edges: Sequence[int] | None = None,
    single_lengths: bool = False,
    max_unknown: int = MAX_UNKNOWN,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Recognised over unrecognised gold spans: a row per system, length range and unknown count.

    With several seeds, the span counts are their means.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The gold trees: a corpus, its name or its path.
        predictions: As for ``evaluate``.
        vocabulary: Count unknown tokens under this corpus's vocabulary, not the gold corpus's own.
        ranges: How many length ranges of about equal count.
        edges: The greatest length of each range but the last, such as 5,10,20.
        single_lengths: A bucket for each length.
        max_unknown: Sentences with this many unknown tokens or more share a bucket.
    """
    require_at_least(1, ranges=ranges, max_unknown=max_unknown)
    if edges is not None and single_lengths:
        raise InputError("Give either edges or single lengths, not both.")
    if edges is not None and any(low >= high for low, high in pairwise([0, *edges])):
        raise InputError(f"Edges must be positive and rising, unlike {list(edges)}.")
    test_set = read_test_set(gold, predictions, convention, labelled=labelled, reading=reading)
    known, described = stated_vocabulary(vocabulary, gold, reading)
    lengths = test_set.lengths
    if edges is None:
        edges = (
            np.unique(lengths).tolist() if single_lengths else equal_count_edges(lengths, ranges)
        )
    note = (
        f"Unknown tokens are those outside the vocabulary of {described}."
        if known
        else f"{test_set.target} has no training split, so unknown tokens are not counted. "
        "Name the corpus whose vocabulary the parser had with --vocabulary."
    )
    rows = bucket_rows(test_set, known, edges, max_unknown, single_lengths=single_lengths)
    stated = "single" if single_lengths else ",".join(map(str, edges))
    return test_set.signed(rows, note, vocabulary=described, edges=stated, max_unknown=max_unknown)


def bucket_correlations(table: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """Spearman's ρ between ratio and length, for each system and unknown count.

    ``table`` is the result of ``buckets``, and ``seed`` seeds the permutation tests.
    """
    require_at_least(0, seed=seed)
    keys = ["system", "target", "unknown"]
    rows = [
        dict(zip(keys, values, strict=True))
        | asdict(spearman(part["min_length"], part["ratio"], seed=seed))
        for values, part in table.groupby(keys, sort=False)
    ]
    return derived(pd.DataFrame(rows), table, seed=seed)


def equal_count_edges(lengths: Integers, ranges: int) -> list[int]:
    """The greatest length of each range but the last, with the least sum of squared counts.

    Quantiles would merge ranges where one length is very common, as it is in captions.

    >>> equal_count_edges(np.array([2, 3, 3, 3, 3, 4, 5, 6, 7]), 2)
    [3]
    """
    values, counts = np.unique(lengths, return_counts=True)
    below = np.concatenate([[0.0], np.cumsum(counts)])
    sizes = below[None, :] - below[:, None]
    cost = np.where(sizes > 0, sizes**2, np.inf)
    best, previous_cuts = cost[0], []
    for _ in range(min(ranges, len(values)) - 1):
        extended = best[:, None] + cost
        best = extended.min(axis=0)
        previous_cuts.append(extended.argmin(axis=0))
    cut, edges = len(values), []
    for previous in reversed(previous_cuts):
        cut = previous[cut]
        edges.append(int(values[cut - 1]))
    return edges[::-1]


def bucket_rows(
    test_set: TestSet,
    vocabulary: Vocabulary | None,
    edges: Sequence[int],
    max_unknown: int,
    *,
    single_lengths: bool = False,
) -> pd.DataFrame:
    """The rows of ``buckets``, empty cells included."""
    lengths = test_set.lengths
    groups = {ANY_UNKNOWN: np.ones(len(lengths), bool)}
    if vocabulary is not None:
        unknown = test_set.gold.unknown_words(vocabulary)
        groups |= {str(number): unknown == number for number in range(max_unknown)}
        groups[f"{max_unknown}+"] = unknown >= max_unknown

    high = np.array([edge for edge in edges if edge >= test_set.convention.min_length], int)
    if not len(high) or high[-1] < lengths.max():
        high = np.append(high, lengths.max())
    low = high if single_lengths else np.append(min(lengths.min(), high[0]), high[:-1] + 1)
    labels = [str(a) if a == b else f"{a}-{b}" for a, b in zip(low, high, strict=True)]
    in_range = np.searchsorted(high, lengths) == np.arange(len(high))[:, None]

    frames = []
    for system, runs in count_runs(test_set).items():
        counts = mean_counts(runs)
        matched, scored = counts["matched"].to_numpy(), counts["sentences"].to_numpy() > 0
        unmatched = (counts["gold"] - counts["root_copies"]).to_numpy() - matched
        for group, mask in groups.items():
            cells = in_range & mask & scored
            sentences, recognised, missed = cells.sum(axis=1), cells @ matched, cells @ unmatched
            reasons = ["An empty bucket has no ratio.", "A bucket with no failure has no ratio."]
            columns = {
                "system": system,
                "target": test_set.target,
                "lengths": labels,
                "min_length": low,
                "max_length": high,
                "mean_length": ratio(cells @ lengths, sentences),
                "unknown": group,
                "sentences": sentences,
                "recognised": recognised,
                "missed": missed,
                "ratio": ratio(recognised, missed),
                "note": np.select([sentences == 0, missed == 0], reasons, ""),
            }
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _command(seed: int = 0, **options: Any) -> Frames:
    """
    Args:
        seed: Seeds the permutation test of each correlation.
    """
    if (edges := options.get("edges")) is not None:
        try:
            options["edges"] = [int(edge) for edge in edges.split(",")]
        except ValueError:
            raise InputError(f"--edges takes lengths such as 5,10,20, not {edges!r}.") from None
    rows = buckets(**options)
    correlations = bucket_correlations(rows, seed=seed)
    rows.attrs["signature"] = correlations.attrs["signature"]
    return {"rows": rows, "correlations": correlations}


def _study(case: Case) -> Frames:
    rows = partial(bucket_rows, case.test_set, case.vocabulary, max_unknown=MAX_UNKNOWN)
    lengths = case.test_set.lengths
    ranges = rows(equal_count_edges(lengths, RANGES)).assign(binning="range")
    singles = rows(np.unique(lengths).tolist(), single_lengths=True).assign(binning="length")
    both = pd.concat([ranges, singles]).assign(vocabulary=case.vocabulary_name)
    return {"buckets": both, "bucket_correlations": bucket_correlations(ranges)}


_COUNTS = ["sentences", "recognised", "missed", "ratio"]
_BUCKET = ["binning", "vocabulary", "lengths", "min_length", "max_length", "mean_length", "unknown"]
MEASURE = Measure(
    buckets,
    [
        View(["system", "unknown", "lengths", *_COUNTS]),
        View(["system", "unknown", "points", "rho", "p_value", "t_p_value"], of="correlations"),
    ],
    plot="plot_buckets",
    command=_command,
    study=_study,
    saved={
        "buckets": ["system", "target", *_BUCKET, *_COUNTS, "note"],
        "bucket_correlations": ["system", "target", "unknown", *COLUMNS, "note"],
    },
)
