"""How likely a source makes a phrase, given its width and the tags at and beside its ends."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.brackets import Integers, runs_of
from corpora.trees.forest import Forest

_WIDTHS, _LONGEST = (1, 2, 3, 5, 10), 100
#: A context counts as seen so many more times, with the chance that a wider context gives.
_PRIOR = 3


class Chances(NamedTuple):
    """For each phrase, the chance of its label: from its left end, its right end, and both."""

    left: NDArray
    right: NDArray
    both: NDArray


class Contexts:
    """For each context, how many spans of the source have it, and how many are which phrase."""

    def __init__(self, source: Forest) -> None:
        source = source.take(np.flatnonzero(source.lengths <= _LONGEST))
        self._symbols = pd.Index(source.symbols).unique()
        start, more = runs_of(source.bounds[source.sentences + 1] - np.arange(len(source.tags)))
        self._spans = [_counted(each) for each in self._contexts(source, start, start + more + 1)]
        self._phrases = [_counted(each) for each in self._labelled(source)]

    def chances(self, trees: Forest) -> Chances:
        contexts = self._contexts(trees, trees.starts, trees.ends)
        levels = zip(self._spans, self._phrases, contexts, self._labelled(trees), strict=True)
        width, left, right, ends, whole = (
            (
                phrases.reindex(labelled, fill_value=0).to_numpy(),
                spans.reindex(context, fill_value=0).to_numpy(),
            )
            for spans, phrases, context, labelled in levels
        )
        by_width = _smoothed(width, 0.1)
        first, last = _smoothed(left, by_width), _smoothed(right, by_width)
        # If the two ends were independent, their odds would multiply.
        odds = first / (1 - first) * last / (1 - last) * (1 - by_width) / by_width
        return Chances(first, last, _smoothed(whole, _smoothed(ends, odds / (1 + odds))))

    def _contexts(self, trees: Forest, start: Integers, end: Integers) -> list[Integers]:
        """Spans' contexts as numbers: the width, with each end, with the inner tags, with all."""
        base = len(self._symbols) + 2
        tags = self._symbols.get_indexer(trees.symbols)[trees.tags] + 2
        before, after = np.roll(tags, 1), np.roll(tags, -1)
        before[trees.bounds[:-1]], after[trees.bounds[1:] - 1] = 0, 0
        width = np.searchsorted(_WIDTHS, end - start)
        left = (width * base + before[start]) * base + tags[start]
        right = (width * base + after[end - 1]) * base + tags[end - 1]
        ends = (width * base + tags[start]) * base + tags[end - 1]
        return [width, left, right, ends, (ends * base + before[start]) * base + after[end - 1]]

    def _labelled(self, trees: Forest) -> list[Integers]:
        labels = self._symbols.get_indexer(trees.symbols)[trees.labels] + 1
        contexts = self._contexts(trees, trees.starts, trees.ends)
        return [each * (len(self._symbols) + 1) + labels for each in contexts]


def _counted(keys: Integers) -> pd.Series:
    return pd.Series(keys).value_counts(sort=False)


def _smoothed(counts: tuple[NDArray, NDArray], prior: NDArray | float) -> NDArray:
    phrases, spans = counts
    return (np.minimum(phrases, spans) + _PRIOR * prior) / (spans + _PRIOR)
