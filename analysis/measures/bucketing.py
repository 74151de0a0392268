"""Success against failure, by sentence length and by number of unknown tokens."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.frames import derived, signed
from analysis.measures.evaluation import count_runs
from analysis.scoring.brackets import Integers
from analysis.scoring.counts import ratio
from analysis.scoring.inputs import CorpusLike, Predictions, Trial, prepare
from analysis.scoring.unknowns import VocabularyLike, stated_vocabulary, unknown_tokens
from analysis.stats.resampling import require_at_least
from analysis.stats.spearman import spearman
from corpora import InputError, Vocabulary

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
    convention: str = "paper",
) -> pd.DataFrame:
    """Recognised over unrecognised gold spans: a row per system, length range and unknown count.

    Unknown tokens are counted under ``vocabulary`` (a vocabulary, or the corpus to take it from),
    by default that of the gold corpus's training split. Counts from ``max_unknown`` up share a
    row. Lengths fall into ``ranges`` of about equal count, unless ``edges`` gives the greatest
    length of each range but the last. With several seeds, the span counts are their means.
    """
    require_at_least(1, ranges=ranges, max_unknown=max_unknown)
    if edges is not None and single_lengths:
        raise InputError("Give either edges or single lengths, not both.")
    if edges is not None and any(low >= high for low, high in pairwise([0, *edges])):
        raise InputError(f"Edges must be positive and rising, unlike {list(edges)}.")
    trial = prepare(gold, predictions, convention)
    known, described = stated_vocabulary(vocabulary, gold)
    lengths = trial.gold.lengths
    if edges is None:
        edges = (
            np.unique(lengths).tolist() if single_lengths else equal_count_edges(lengths, ranges)
        )
    note = (
        f"Unknown tokens are those outside the vocabulary of {described}."
        if known
        else f"{trial.target} has no training split, so unknown tokens are not counted. "
        "Name the corpus whose vocabulary the parser had with --vocabulary."
    )
    return signed(
        bucket_rows(trial, known, edges, max_unknown, single_lengths=single_lengths),
        [*trial.notes, note],
        convention=convention,
        vocabulary=described,
        edges="single" if single_lengths else ",".join(map(str, edges)),
        max_unknown=max_unknown,
    )


def bucket_correlations(table: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """Spearman's ρ between ratio and length, for each system and unknown count of ``buckets``."""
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
    trial: Trial,
    vocabulary: Vocabulary | None,
    edges: Sequence[int],
    max_unknown: int,
    *,
    single_lengths: bool = False,
) -> pd.DataFrame:
    """The rows of ``buckets``, empty cells included."""
    lengths = trial.gold.lengths
    groups = {ANY_UNKNOWN: np.ones(len(lengths), bool)}
    if vocabulary is not None:
        unknown = unknown_tokens(trial.sentences, vocabulary)
        groups |= {str(number): unknown == number for number in range(max_unknown)}
        groups[f"{max_unknown}+"] = unknown >= max_unknown

    high = np.array([edge for edge in edges if edge >= trial.convention.min_length], int)
    if not len(high) or high[-1] < lengths.max():
        high = np.append(high, lengths.max())
    low = high if single_lengths else np.append(min(lengths.min(), high[0]), high[:-1] + 1)
    labels = [str(a) if a == b else f"{a}-{b}" for a, b in zip(low, high, strict=True)]
    in_range = np.searchsorted(high, lengths) == np.arange(len(high))[:, None]

    frames = []
    for system, runs in count_runs(trial).items():
        matched = np.mean([run["matched"] for run in runs], axis=0)
        unmatched = runs[0]["gold"].to_numpy() - matched
        for group, mask in groups.items():
            cells = in_range & mask
            sentences, recognised, missed = cells.sum(axis=1), cells @ matched, cells @ unmatched
            reasons = ["An empty bucket has no ratio.", "A bucket with no failure has no ratio."]
            columns = {
                "system": system,
                "target": trial.target,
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
