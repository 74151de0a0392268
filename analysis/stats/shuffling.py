"""Counts after predicted trees have changed places among sentences of the same length."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.brackets import UNMATCHED, Brackets, Integers, runs_of
from analysis.scoring.conventions import Convention
from analysis.scoring.counts import f1, items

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
    def build(cls, gold: Brackets, predicted: Brackets, convention: Convention) -> Self:
        gold_list = convention.gold(gold)
        gold = items(gold_list, convention)
        predicted = items(convention.predicted(predicted), convention)
        ours = _cells(predicted, predicted.copies())
        cells = np.unique(np.append(ours, [-1, np.iinfo(np.int64).max]))
        offered = np.zeros((len(cells), len(gold.lengths)), np.uint8)
        offered[np.searchsorted(cells, ours), predicted.sentence] = 1

        def by_sentence(brackets: Brackets, copies: Integers | int = 0) -> Integers:
            theirs, sizes = _cells(brackets, copies), brackets.per_sentence()
            numbers = np.searchsorted(cells, theirs)
            table = np.zeros((sizes.max(), len(sizes)), np.int64)
            table[runs_of(sizes)[::-1]] = numbers * (cells[numbers] == theirs)
            return table

        # All the labels of a unary chain are recalled with its span's first copy.
        labelled = (gold_list.where(gold_list.label == code) for code in range(len(gold.labels)))
        wanted = [by_sentence(gold, gold.copies()), *map(by_sentence, labelled)]
        sizes = predicted.per_sentence() + predicted.fact("failed")
        return cls(gold.per_sentence(), sizes, offered, wanted)

    def shuffled(self, givers: NDArray) -> NDArray[np.float64]:
        """Summed F1, matches and recalls, given each sentence's tree: [shuffles, sentences].

        A few sentences at a time are scored against every tree, which takes only sums of rows of
        bytes, and each shuffle then picks its pairs.
        """
        shuffles, count = givers.shape
        totals = np.zeros((1 + len(self.wanted), shuffles))
        for start in range(0, count, step := max(_PAIRS_AT_ONCE // max(count, shuffles), 1)):
            part = slice(start, start + step)
            trees = givers[:, part].T.astype(np.intp, order="C")
            pairs = trees + count * np.arange(len(trees))[:, None]
            for row, cells in enumerate(self.wanted, 1):
                used = cells[cells[:, part].any(axis=1), part]
                found = (
                    self.offered[used].sum(axis=0, dtype=np.min_scalar_type(len(used))).take(pairs)
                )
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
        return np.array([summed_f1, *(times[each].sum() for each in self.wanted)]) / len(
            self.tree_sizes
        )


def shuffled_totals(
    gold: Brackets, predicted: Brackets, convention: Convention, shuffles: int, seed: int
) -> tuple[pd.DataFrame, pd.Series]:
    """A row of summed counts per shuffle, and their exact mean over all possible shuffles.

    One seed gives the same shuffles for every run.
    """
    masks = (gold.lengths == length for length in np.unique(gold.lengths))
    groups = [
        _Length.build(gold.of_sentences(m), predicted.of_sentences(m), convention) for m in masks
    ]
    drawn = [
        sum(group.shuffled(each) for group, each in zip(groups, givers, strict=True))
        for givers in _givers([len(group.tree_sizes) for group in groups], shuffles, seed)
    ]
    rows = np.vstack([*drawn, sum(group.expected() for group in groups)])
    changing = ["f1", "matched", *(f"{label}_found" for label in gold.labels)]
    support = np.bincount(convention.gold(gold).label, minlength=len(gold.labels))
    totals = pd.DataFrame(rows, columns=changing).assign(
        sentences=len(gold.lengths),
        predicted=sum(group.tree_sizes.sum() for group in groups) - predicted.fact("failed").sum(),
        gold=sum(group.gold_sizes.sum() for group in groups),
        **{f"{label}_gold": total for label, total in zip(gold.labels, support, strict=False)},
    )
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
