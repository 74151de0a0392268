"""The brackets of a whole corpus as flat arrays, so that scoring needs no loop over sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpora import Tree
from corpora.support.columns import span_columns

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Brackets:
    """``lengths`` has an entry per sentence, and the other arrays one per bracket.

    Spans are half-open. ``label`` is a position in ``labels``, or the one after them.
    """

    lengths: Integers
    sentence: Integers
    start: Integers
    end: Integers
    label: Integers
    labels: Sequence[str] = ()

    @classmethod
    def from_trees(cls, trees: Sequence[Tree], labels: Sequence[str] = ()) -> Self:
        """The phrases of trees, each tree's in closing order."""
        codes = {label: code for code, label in enumerate(labels)}
        numbers, names, spans = span_columns(chain.from_iterable(tree.phrases for tree in trees))
        return cls(
            lengths=np.fromiter((len(tree.words) for tree in trees), np.int64),
            sentence=np.repeat(np.arange(len(trees)), [len(tree.phrases) for tree in trees]),
            start=spans[:, 0].take(numbers),
            end=spans[:, 1].take(numbers),
            label=np.fromiter(map(codes.get, names, repeat(len(labels))), np.int64).take(numbers),
            labels=labels,
        )

    @classmethod
    def unlabelled(
        cls, lengths: Integers, sentence: Integers, start: Integers, end: Integers
    ) -> Self:
        """Brackets without labels."""
        return cls(lengths, sentence, start, end, np.zeros_like(sentence))

    def __len__(self) -> int:
        return len(self.sentence)

    def where(self, keep: NDArray) -> "Brackets":
        """Some of the brackets, over the same sentences."""
        if len(kept := np.flatnonzero(keep)) == len(self):
            return self
        columns = (self.sentence, self.start, self.end, self.label)
        sentence, start, end, label = (column.take(kept) for column in columns)
        return Brackets(self.lengths, sentence, start, end, label, self.labels)

    def of_sentences(self, keep: NDArray[np.bool_]) -> "Brackets":
        """All the brackets of some of the sentences, which are numbered afresh."""
        if keep.all():
            return self
        kept = self.where(keep.take(self.sentence))
        number = np.cumsum(keep) - 1
        return replace(kept, lengths=self.lengths[keep], sentence=number[kept.sentence])

    def per_sentence(self, weights: NDArray | None = None) -> NDArray:
        """How many brackets each sentence has, or the sum of their weights."""
        return np.bincount(self.sentence, weights, minlength=len(self.lengths))

    def is_whole_sentence(self) -> NDArray[np.bool_]:
        """For each bracket, whether it spans its sentence."""
        return self.end - self.start == self.lengths[self.sentence]

    def spans(self) -> Integers:
        """For each bracket, a number that is the same exactly for the same span of a sentence."""
        base = self.lengths.max(initial=0) + 1
        return (self.sentence * base + self.start) * base + self.end

    def copies(self) -> Integers:
        """For each bracket, how many earlier ones have its span, as in a unary chain."""
        spans = self.spans()
        order, places = np.argsort(spans, kind="stable"), np.arange(len(spans))
        is_first = np.diff(spans[order], prepend=-1) > 0
        copies = np.empty_like(order)
        copies[order] = places - np.maximum.accumulate(places * is_first)
        return copies

    def point(self, sentence: Integers, position: Integers) -> Integers:
        """Number the points before, between and after words through the whole corpus."""
        return (np.cumsum(self.lengths + 1) - (self.lengths + 1))[sentence] + position

    def smallest_around(self) -> tuple[Integers, Integers]:
        """For each ``point``, the smallest span that has it strictly inside, else the sentence."""
        end = np.repeat(self.lengths, self.lengths + 1)
        starts, ends = np.zeros_like(end), np.full_like(end, self.lengths.max(initial=0))
        first, inside = self.point(self.sentence, self.start) + 1, self.end - self.start - 1
        # Two runs of 2^k points cover a span's inside. Halving all runs in turn needs no more
        # memory than the points, where listing each span's points would be quadratic in depth.
        for power in reversed(range(int(inside.max(initial=0)).bit_length())):
            size, chosen = 1 << power, inside >> power == 1
            for bounds, pick, values in (
                (starts, np.maximum, self.start),
                (ends, np.minimum, self.end),
            ):
                pick(bounds[size:], bounds[:-size], out=bounds[size:])
                for point in (first[chosen], (first + inside - size)[chosen]):
                    pick.at(bounds, point, values[chosen])
        return starts, np.minimum(ends, end)


def runs_of(sizes: Integers) -> tuple[Integers, Integers]:
    """For runs of these sizes laid end to end, each entry's run and its place in the run.

    >>> [part.tolist() for part in runs_of(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    run = np.repeat(np.arange(len(sizes)), sizes)
    return run, np.arange(len(run)) - (np.cumsum(sizes) - sizes)[run]
