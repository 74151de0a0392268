"""The brackets of a whole corpus as flat arrays, so that scoring needs no loop over sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpora import Tree
from corpora.trees.forest import Forest

Integers = NDArray[np.int64]
#: Added to the kind of a bracket that can match nothing. No corpus has so many labels.
UNMATCHED = 1 << 19
_COLUMNS = ("sentence", "start", "end", "kind", "phrase")


@dataclass(frozen=True)
class Brackets:
    """``lengths`` has an entry per sentence, and the other arrays one per bracket.

    Spans are half-open. Two brackets match if they have one span and one ``kind``, which stands
    for the label where labels count. ``phrase`` is a bracket's place in the forest that it is from.
    """

    lengths: Integers
    sentence: Integers
    start: Integers
    end: Integers
    kind: Integers
    phrase: Integers

    @classmethod
    def unlabelled(
        cls, lengths: Integers, sentence: Integers, start: Integers, end: Integers
    ) -> Self:
        return cls(lengths, sentence, start, end, np.zeros_like(start), np.arange(len(start)))

    @classmethod
    def from_forest(cls, forest: Forest) -> Self:
        """The phrases of some trees, each tree's in closing order, and all of one kind."""
        offsets = forest.bounds[forest.owners]
        spans = forest.starts - offsets, forest.ends - offsets
        return cls.unlabelled(forest.lengths, forest.owners, *spans)

    @classmethod
    def from_trees(cls, trees: Sequence[Tree]) -> Self:
        return cls.from_forest(Forest.of(trees))

    def __len__(self) -> int:
        return len(self.sentence)

    def where(self, keep: NDArray) -> "Brackets":
        """Some of the brackets, over the same sentences."""
        if len(kept := np.flatnonzero(keep)) == len(self):
            return self
        return replace(self, **{name: getattr(self, name).take(kept) for name in _COLUMNS})

    def of_sentences(self, keep: NDArray[np.bool_]) -> "Brackets":
        """All the brackets of some of the sentences, which are numbered afresh."""
        kept, number = self.where(keep.take(self.sentence)), np.cumsum(keep) - 1
        return replace(kept, lengths=self.lengths[keep], sentence=number[kept.sentence])

    def per_sentence(self, weights: NDArray | None = None) -> NDArray:
        """How many brackets each sentence has, or the sum of their weights."""
        return np.bincount(self.sentence, weights, minlength=len(self.lengths))

    def is_whole_sentence(self) -> NDArray[np.bool_]:
        """For each bracket, whether it spans its sentence."""
        return self.end - self.start == self.lengths[self.sentence]

    @cached_property
    def spans(self) -> Integers:
        """For each bracket, a number that is the same exactly for those that match."""
        base = self.lengths.max(initial=0) + 1
        # Brackets in closing order are nearly sorted by this, which makes sorting them quick.
        span = self.point(self.sentence, self.end) * base - self.start
        return span * (2 * UNMATCHED) + self.kind

    def are_among(self, others: "Brackets", copies: Integers | int = 0) -> NDArray[np.bool_]:
        """For each bracket, whether more than so many ``copies`` of it are among some others."""
        known = np.append(np.sort(others.spans, kind="stable"), -1)
        return known.take(known[:-1].searchsorted(self.spans) + copies, mode="clip") == self.spans

    def are_matched(self, others: "Brackets") -> NDArray[np.bool_]:
        """The same, if each of the others can match only one."""
        return self.are_among(others, self.copies)

    def cross(self, others: "Brackets") -> NDArray[np.bool_]:
        """A span crosses if the smallest other span around one of its ends stops inside it."""
        around_start, around_end = others.smallest_around
        left, right = self.point(self.sentence, self.start), self.point(self.sentence, self.end)
        return (around_end[left] < self.end) | (around_start[right] > self.start)

    @cached_property
    def copies(self) -> Integers:
        """For each bracket, how many earlier ones match it, as in a unary chain."""
        spans = self.spans
        order, places = np.argsort(spans, kind="stable"), np.arange(len(spans))
        is_first = np.diff(spans[order], prepend=-1) > 0
        copies = np.empty_like(order)
        copies[order] = places - np.maximum.accumulate(places * is_first)
        return copies

    def point(self, sentence: Integers, position: Integers) -> Integers:
        """Number the points before, between and after words through the whole corpus."""
        return (np.cumsum(self.lengths + 1) - (self.lengths + 1))[sentence] + position

    @cached_property
    def smallest_around(self) -> tuple[NDArray, NDArray]:
        """For each ``point``, the smallest span that has it strictly inside, else the sentence."""
        end = np.repeat(self.lengths.astype(np.int32), self.lengths + 1)
        starts, ends = np.zeros_like(end), np.full_like(end, self.lengths.max(initial=0))
        first, inside = self.point(self.sentence, self.start) + 1, self.end - self.start - 1
        # Two runs of 2^k points cover a span's inside. Halving all runs in turn needs no more
        # memory than the points, where listing each span's points would be quadratic in depth.
        for power in reversed(range(int(inside.max(initial=0)).bit_length())):
            size, chosen = 1 << power, np.flatnonzero(inside >> power == 1)
            points = first[chosen], first[chosen] + inside[chosen] - size
            for bounds, pick, values in (
                (starts, np.maximum, self.start),
                (ends, np.minimum, self.end),
            ):
                pick(bounds[size:], bounds[:-size], out=bounds[size:])
                for point in points:
                    pick.at(bounds, point, values[chosen].astype(np.int32))
        return starts, np.minimum(ends, end)


def runs_of(sizes: Integers) -> tuple[Integers, Integers]:
    """For runs of these sizes laid end to end, each entry's run and its place in the run.

    >>> [part.tolist() for part in runs_of(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    run = np.repeat(np.arange(len(sizes)), sizes)
    return run, np.arange(len(run)) - (np.cumsum(sizes) - sizes)[run]
