"""Counts after predicted trees have changed places among sentences of the same length."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.brackets import Brackets, Integers
from analysis.scoring.conventions import Convention
from analysis.scoring.counts import f1, items


@dataclass(frozen=True)
class Shuffler:
    """Scores any assignment of trees to sentences with one table look-up per predicted bracket.

    A *cell* is a sentence length, a span and the number of its copy. Each sentence owns a slot for
    every cell of its length, and ``slots`` holds the row of the gold item there, or 0 for none.
    """

    gold: Brackets
    predicted: Brackets
    gold_cell: Integers
    predicted_cell: Integers
    #: Add a cell's number to a sentence's entry here to get its slot.
    offset: Integers
    slots: NDArray[np.int32]
    #: How many brackets of each label a match on a gold item recalls: [1 + items, labels].
    recalled: NDArray[np.float64]

    @classmethod
    def build(cls, gold: Brackets, predicted: Brackets, convention: Convention) -> Self:
        """Index all the brackets of the gold trees and of one run's predicted trees."""
        gold_list = convention.gold(gold)
        gold = items(gold_list, convention)
        predicted = items(convention.predicted(predicted), convention)

        parts = np.hstack([_cell_parts(gold), _cell_parts(predicted)])
        shape = parts.max(axis=1, initial=0) + 1
        cells, cell = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
        cell_length = cells // shape[1:].prod()
        first_cell = np.searchsorted(cell_length, gold.lengths)
        sizes = np.searchsorted(cell_length, gold.lengths, side="right") - first_cell
        offset = np.cumsum(sizes) - sizes - first_cell
        gold_cell, predicted_cell = cell[: len(gold)], cell[len(gold) :]
        slots = np.zeros(sizes.sum(), np.int32)
        slots[offset[gold.sentence] + gold_cell] = np.arange(len(gold)) + 1

        # All the labels of a unary chain are recalled with its span's first copy.
        spans, first_copy = np.unique(gold.spans(), return_index=True)
        row = first_copy[np.searchsorted(spans, gold_list.spans())] + 1
        recalled = np.zeros((len(gold) + 1, len(gold.labels) + 1))
        np.add.at(recalled, (row, gold_list.label), 1)
        return cls(
            gold, predicted, gold_cell, predicted_cell, offset, slots, recalled[:, :-1].copy()
        )

    def shuffled_totals(self, shuffles: int, seed: int) -> pd.DataFrame:
        """A row of summed counts per shuffle. One seed gives the same shuffles for every run."""
        generator = np.random.default_rng(seed)
        lengths = self.gold.lengths
        by_length = np.argsort(lengths, kind="stable")
        groups = np.split(by_length, np.flatnonzero(np.diff(lengths[by_length])) + 1)
        gold_size, tree_size = self.gold.per_sentence(), self.predicted.per_sentence()
        receiver = np.empty_like(lengths)
        rows = []
        for _ in range(shuffles):
            receiver[by_length] = np.concatenate([generator.permutation(each) for each in groups])
            item = self.slots[self.offset[receiver][self.predicted.sentence] + self.predicted_cell]
            hits = np.flatnonzero(item)
            matched = np.bincount(self.predicted.sentence[hits], minlength=len(lengths))
            found = np.ones(len(hits)) @ self.recalled.take(item[hits], axis=0)
            rows.append([len(hits), f1(matched, tree_size + gold_size[receiver]).sum(), *found])
        return self._totals(rows)

    def expected_totals(self) -> pd.Series:
        """The exact mean of ``shuffled_totals`` over all shuffles.

        A sentence receives each tree of its length with equal chance. Matches are linear in that
        chance, and so is sentence F1 among trees that have the same number of brackets.
        """
        lengths, gold, predicted = self.gold.lengths, self.gold, self.predicted
        gold_size, tree_size = gold.per_sentence(), predicted.per_sentence()
        peers = np.bincount(lengths)[lengths]
        offered = pd.DataFrame(
            {
                "cell": self.predicted_cell,
                "tree_size": tree_size[predicted.sentence],
                "chance": 1 / peers[predicted.sentence],
            }
        )
        pairs = pd.DataFrame({"cell": self.gold_cell, "item": np.arange(len(gold))}).merge(
            offered.groupby(["cell", "tree_size"], as_index=False).sum()
        )
        item, chance = pairs["item"].to_numpy(), pairs["chance"].to_numpy()
        partial_f1 = f1(chance, pairs["tree_size"] + gold_size[gold.sentence[item]])
        gets_empty_tree = np.bincount(lengths, tree_size == 0)[lengths] / peers
        sentence_f1 = partial_f1.sum() + gets_empty_tree[gold_size == 0].sum()
        row = [chance.sum(), sentence_f1, *(chance @ self.recalled[item + 1])]
        return self._totals([row]).iloc[0]

    def _totals(self, rows: list[list[float]]) -> pd.DataFrame:
        """Add the counts that no shuffle changes to those that it does."""
        changing = ["matched", "f1", *(f"{label}_found" for label in self.gold.labels)]
        support = zip(self.gold.labels, self.recalled.sum(axis=0), strict=True)
        return pd.DataFrame(rows, columns=changing).assign(
            sentences=len(self.gold.lengths),
            predicted=len(self.predicted),
            gold=len(self.gold),
            **{f"{label}_gold": total for label, total in support},
        )


def _cell_parts(brackets: Brackets) -> Integers:
    length = brackets.lengths[brackets.sentence]
    return np.stack([length, brackets.start, brackets.end, brackets.copies()])
