"""Success against failure, by sentence length and by number of unknown tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

from analysis.options import VocabularyOption
from analysis.result import Analysis, Result, Table, merged, require_at_least
from analysis.scoring.brackets import Integers
from analysis.scoring.counts import mean_counts, ratio
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.grid import CorpusLike
from analysis.stats.spearman import spearman
from corpora import InputError, Vocabulary

ANY_UNKNOWN = "all"


def buckets(
    experiment: Experiment,
    vocabulary: VocabularyOption = None,
    ranges: Annotated[int, Option(help="How many length ranges of about equal count.")] = 9,
    edges: Annotated[
        str | None,
        Option(metavar="LIST", help="The greatest length of each range but the last: 5,10,20."),
    ] = None,
    single_lengths: Annotated[
        bool, Option("--single-lengths", help="A bucket for each length.")
    ] = False,
    max_unknown: Annotated[
        int, Option(help="Sentences with this many unknown tokens or more share a bucket.")
    ] = 3,
) -> Result:
    try:
        ends = None if edges is None else [int(edge) for edge in edges.split(",")]
    except ValueError:
        raise InputError(f"--edges takes lengths such as 5,10,20, not {edges!r}.") from None
    result = ratios(experiment, vocabulary, ranges, ends, single_lengths, max_unknown)
    return with_correlations(result, experiment.seed)


def ratios(
    experiment: Experiment,
    vocabulary: Vocabulary | CorpusLike | None,
    ranges: int = 9,
    edges: Sequence[int] | None = None,
    single_lengths: bool = False,
    max_unknown: int = 3,
) -> Result:
    """The buckets alone. With several seeds, their counts of spans are means."""
    require_at_least(1, ranges=ranges, max_unknown=max_unknown)
    if edges is not None and any(low >= high for low, high in pairwise([0, *edges])):
        raise InputError(f"Edges must be positive and rising, unlike {list(edges)}.")
    if edges is not None and single_lengths:
        raise InputError("Give either edges or single lengths, not both.")
    parts: list[pd.DataFrame] = []
    notes, settings = [], []
    for domain in experiment.domains:
        known, whose = experiment.vocabulary(vocabulary, domain)
        notes.append(
            f"Unknown tokens are those outside the vocabulary of {whose}."
            if known
            else f"{domain.name} has no training split, so unknown tokens are not counted. "
            "Name the corpus whose vocabulary the parser had with --vocabulary."
        )
        ends = equal_count_edges(domain.lengths, ranges) if edges is None else edges
        parts += _rows(domain, known, None if single_lengths else ends, max_unknown)
        stated = "single" if single_lengths else ",".join(map(str, ends))
        settings.append({"vocabulary": whose, "edges": stated, "max_unknown": max_unknown})
    return experiment.result(pd.concat(parts, ignore_index=True), notes, None, **merged(settings))


def with_correlations(result: Result, seed: int) -> Result:
    """The buckets, with Spearman's ρ between ratio and length for each system and unknown count."""
    keys = ["system", "target", "unknown"]
    found = pd.DataFrame(
        dict(zip(keys, values, strict=True))
        | asdict(spearman(part["min_length"], part["ratio"], seed=seed))
        for values, part in result.rows.groupby(keys, sort=False)
    )
    frames = {"rows": result.rows, "correlations": found}
    return replace(result, frames=frames, settings={**result.settings, "seed": seed})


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


def _rows(
    domain: Domain, vocabulary: Vocabulary | None, edges: Sequence[int] | None, max_unknown: int
) -> Iterator[pd.DataFrame]:
    """A row for each bucket, empty ones included. With no ``edges``, each length is a range."""
    lengths = domain.lengths
    groups = {ANY_UNKNOWN: np.ones(len(lengths), bool)}
    if vocabulary is not None:
        unknown = domain.gold.unknown_words(vocabulary)
        groups |= {str(number): unknown == number for number in range(max_unknown)}
        groups[f"{max_unknown}+"] = unknown >= max_unknown

    if edges is None:
        low = high = np.unique(lengths)
    else:
        high = np.array([edge for edge in edges if edge >= domain.gold.convention.min_length], int)
        if not len(high) or high[-1] < lengths.max():
            high = np.append(high, lengths.max())
        low = np.append(min(lengths.min(), high[0]), high[:-1] + 1)
    labels = [str(a) if a == b else f"{a}-{b}" for a, b in zip(low, high, strict=True)]
    in_range = np.searchsorted(high, lengths) == np.arange(len(high))[:, None]

    for system, runs in domain.systems.items():
        counts = mean_counts([run.counts for run in runs])
        matched, scored = counts["matched"].to_numpy(), counts["sentences"].to_numpy() > 0
        unmatched = (counts["gold"] - counts["root_copies"]).to_numpy() - matched
        for group, mask in groups.items():
            cells = in_range & mask & scored
            sentences, recognised, missed = cells.sum(axis=1), cells @ matched, cells @ unmatched
            reasons = ["An empty bucket has no ratio.", "A bucket with no failure has no ratio."]
            columns = {
                "system": system,
                "target": domain.name,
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
            yield pd.DataFrame(columns)


def _tables(result: Result) -> Iterator[Table]:
    counts = ["sentences", "recognised", "missed", "ratio"]
    yield Table(result.rows, ["system", "unknown", "lengths", *counts])
    test = ["points", "rho", "p_value", "t_p_value"]
    yield Table(result.frames["correlations"], ["system", "unknown", *test])


ANALYSIS = Analysis(buckets, _tables, "plot_buckets", surveyed=False)
