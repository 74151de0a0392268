"""Counts after predicted trees have changed places among sentences of the same length."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.brackets import UNMATCHED, Brackets, Integers, runs_of
from analysis.scoring.counts import f1
from analysis.scoring.runs import Run

_SHUFFLES_AT_ONCE, _PAIRS_AT_ONCE = 1000, 32_768


@dataclass(frozen=True)
class _Length:
    """The sentences of one length. A *cell* is a span with its kind and the number of its copy."""

    gold_sizes: Integers
    #: A failed parse has one bracket that matches nothing, so that its F1 is always 0.
    tree_sizes: Integers
    #: Whether a predicted tree has a cell: [cells, trees]. No tree has the cell 0.
    offered: NDArray[np.uint8]
    #: The gold's cells for F1, then for each label, filled up with 0: [k, sentences].
    wanted: list[Integers]

    @classmethod
    def build(cls, run: Run, mask: NDArray[np.bool_]) -> Self:
        gold, predicted = run.gold.counted.of_sentences(mask), run.counted.of_sentences(mask)
        ours = _cells(predicted, predicted.copies)
        cells = np.unique(np.append(ours, [-1, np.iinfo(np.int64).max]))
        offered = np.zeros((len(cells), len(gold.lengths)), np.uint8)
        offered[np.searchsorted(cells, ours), predicted.sentence] = 1

        def by_sentence(brackets: Brackets, copies: Integers | int = 0) -> Integers:
            theirs, sizes = _cells(brackets, copies), brackets.per_sentence()
            numbers = np.searchsorted(cells, theirs)
            table = np.zeros((sizes.max(), len(sizes)), np.int64)
            table[runs_of(sizes)[::-1]] = np.where(cells[numbers] == theirs, numbers, 0)
            return table

        # All the labels of a unary chain are recalled with its span's first copy.
        listed = run.gold.listed.of_sentences(mask)
        reported = run.gold.reported[mask[run.gold.listed.sentence]]
        labelled = (listed.where(reported == code) for code in range(len(run.gold.labels)))
        wanted = [by_sentence(gold, gold.copies), *map(by_sentence, labelled)]
        sizes = predicted.per_sentence() + run.failed[mask]
        return cls(gold.per_sentence(), sizes, offered, wanted)

    def shuffled(self, givers: NDArray) -> NDArray[np.float64]:
        """Summed F1, matches and recalls, given each sentence's tree: [shuffles, sentences].

        A few sentences at a time are scored against every tree, which takes only sums of rows of
        bytes, and each shuffle then picks its pairs.
        """
        shuffles, count = givers.shape
        totals = np.zeros((1 + len(self.wanted), shuffles))
        step = max(_PAIRS_AT_ONCE // max(count, shuffles), 1)
        for start in range(0, count, step):
            part = slice(start, start + step)
            trees = givers[:, part].T.astype(np.intp, order="C")
            pairs = trees + count * np.arange(len(trees))[:, None]
            for row, cells in enumerate(self.wanted, 1):
                used = cells[cells[:, part].any(axis=1), part]
                matches = self.offered[used].sum(axis=0, dtype=np.min_scalar_type(len(used)))
                found = matches.take(pairs)
                totals[row] += found.sum(axis=0, dtype=np.uint32)
                if row == 1:
                    # Binary trees all have one size, and F1 is then linear in the matches.
                    gold = self.gold_sizes[part]
                    if self.tree_sizes.min() == self.tree_sizes.max() > 0:
                        totals[0] += 2 / (gold + self.tree_sizes[0]) @ found
                    else:
                        totals[0] += f1(found, gold[:, None] + self.tree_sizes[trees]).sum(axis=0)
        return totals.T

    def expected(self) -> NDArray[np.float64]:
        """The exact mean of ``shuffled`` over all shuffles.

        A sentence receives each tree with equal chance. Matches are linear in that chance, and so
        is sentence F1 among trees that have the same number of brackets.
        """
        summed_f1 = np.sum(self.tree_sizes == 0) * np.sum(self.gold_sizes == 0)
        for size in np.unique(self.tree_sizes[self.tree_sizes > 0]):
            times = self.offered[:, self.tree_sizes == size].sum(axis=1)
            summed_f1 += f1(times[self.wanted[0]].sum(axis=0), size + self.gold_sizes).sum()
        times = self.offered.sum(axis=1)
        summed = np.array([summed_f1, *(times[each].sum() for each in self.wanted)])
        return summed / len(self.tree_sizes)


def shuffled_totals(
    run: Run, mask: NDArray[np.bool_], shuffles: int, seed: int
) -> tuple[pd.DataFrame, pd.Series]:
    """A row of summed counts per shuffle, and their exact mean over all possible shuffles.

    Only the sentences of the ``mask`` take part. One seed gives the same shuffles for every run.
    """
    lengths = run.gold.trees.lengths
    groups = [_Length.build(run, mask & (lengths == each)) for each in np.unique(lengths[mask])]
    drawn = [
        sum(group.shuffled(each) for group, each in zip(groups, givers, strict=True))
        for givers in _givers([len(group.tree_sizes) for group in groups], shuffles, seed)
        if groups
    ]
    changing = ["f1", "matched", *(f"{label}_found" for label in run.gold.labels)]
    fixed = ["sentences", "predicted", "gold", *(f"{label}_gold" for label in run.gold.labels)]
    rows = np.vstack([*drawn, sum((group.expected() for group in groups), np.zeros(len(changing)))])
    totals = pd.DataFrame(rows, columns=changing).assign(**run.counts[fixed][mask].sum())
    return totals.iloc[:-1], totals.iloc[-1]


def _givers(counts: list[int], shuffles: int, seed: int) -> Iterator[list[NDArray]]:
    """For some shuffles at a time, and each length, the tree that each sentence gets."""
    generator = np.random.default_rng(seed)
    trees = [np.arange(count, dtype=np.min_scalar_type(count)) for count in counts]
    for done in range(0, shuffles, _SHUFFLES_AT_ONCE):
        size = min(_SHUFFLES_AT_ONCE, shuffles - done)
        orders = [np.empty((size, len(each)), each.dtype) for each in trees]
        for shuffle in range(size):
            for order, each in zip(orders, trees, strict=True):
                order[shuffle][generator.permutation(len(each))] = each
        yield orders


def _cells(brackets: Brackets, copies: Integers | int) -> Integers:
    base = brackets.lengths[0] + 1
    return ((copies * base + brackets.start) * base + brackets.end) * 2 * UNMATCHED + brackets.kind
