"""The rule of every phrase of a forest: its label, with its children's labels or tags."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from corpora.trees.forest import Forest, Numbers, numbered_parts

Rule = tuple[str, tuple[str, ...]]


class Rules:
    """``distinct`` has the rules in the order of their first use, and ``numbers`` each phrase's.

    A phrase is the child at ``places`` of the phrase at ``parents``, which is -1 for a root.
    """

    def __init__(self, forest: Forest) -> None:
        size, ends, order = len(forest.words), forest.ends, np.arange(len(forest.ends))
        opened = np.bincount(forest.starts, minlength=size + 1).cumsum()
        closed = np.bincount(ends, minlength=size + 1).cumsum()
        self.depths = opened[ends - 1] - order - 1
        # In closing order a phrase stands as a parent, an end of a rule, and a child. Sorted by
        # depth, each rule's children come before their parent, and the rules can be read as texts.
        at_words, at = np.arange(size) + 3 * closed[:size], ends + 3 * order
        symbols, depths = np.zeros(size + 3 * len(at), "<u4"), np.zeros(size + 3 * len(at), "i2")
        symbols[at_words], depths[at_words] = forest.tags + 1, (opened - closed)[:size]
        symbols[at] = symbols[at + 2] = forest.labels + 1
        depths[at] = depths[at + 1] = self.depths + 1
        depths[at + 2] = self.depths
        self._rule_ends, self._sorted = at + 1, np.argsort(depths, kind="stable")
        self._outside = np.count_nonzero(depths == 0)
        text = symbols[self._sorted[self._outside :]].tobytes().decode("utf-32-le", "surrogatepass")
        which, texts = numbered_parts(text, "\0")

        self._by_depth = np.argsort(self.depths.astype(np.int16), kind="stable")
        numbers, firsts = np.empty_like(order), np.full(len(texts), len(order))
        numbers[self._by_depth] = which[:-1]
        np.minimum.at(firsts, numbers, order)
        by_use = np.argsort(firsts)
        self.numbers = np.argsort(by_use)[numbers]
        names = {chr(number): symbol for number, symbol in enumerate(forest.symbols, 1)}
        self.distinct: list[Rule] = [
            (names[each[-1]], tuple(map(names.__getitem__, each[:-1])))
            for each in texts[by_use[:-1]]
        ]

    @cached_property
    def _as_children(self) -> tuple[Numbers, Numbers]:
        """For each phrase, its parent's place by depth, and its own place in that rule."""
        ranks = np.empty_like(self._sorted)
        ranks[self._sorted] = np.arange(len(ranks))
        stops, own = ranks[self._rule_ends[self._by_depth]], ranks[self._rule_ends + 1]
        rule = np.searchsorted(stops, own)
        return rule, own - np.append(self._outside, stops + 1)[rule]

    @cached_property
    def parents(self) -> Numbers:
        return np.where(self.depths > 0, self._by_depth[self._as_children[0]], -1)

    @cached_property
    def places(self) -> Numbers:
        return np.where(self.depths > 0, self._as_children[1], 0)


def count_rules(forest: Forest, wrappers: Iterable[str]) -> Counter[Rule]:
    """How often each rule is used. A wrapper gives no rule."""
    rules = Rules(forest)
    is_wrapper = forest.is_among(wrappers)[forest.labels] & (rules.depths == 0)
    times = np.bincount(rules.numbers[~is_wrapper], minlength=len(rules.distinct))
    return +Counter(dict(zip(rules.distinct, times.tolist(), strict=True)))
