"""Rules as text, and labels that the user renames from one treebank's to another's."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from corpora import InputError, ItemCounts
from corpora.trees.forest import Forest


def written(item: str | tuple) -> str:
    """
    >>> [written(item) for item in ("dog", ("NN", "dog"), ("NP", ("DT", "")))]
    ['dog', 'NN → dog', 'NP → DT ·']
    """
    if isinstance(item, str):
        return item
    parent, children = item
    right = children if isinstance(children, str) else " ".join(each or "·" for each in children)
    return f"{parent or '·'} → {right}"


def symbols_of(counts: ItemCounts) -> set[str]:
    """The labels and tags that a corpus uses."""
    return {*(counts.labels or ()), *(tag for tag, _ in counts.lexical_rules or ())}


def is_foreign(rule: tuple, symbols: set[str]) -> bool:
    """Whether a rule, lexical or not, holds a label or tag that is not among ``symbols``."""
    parent, children = rule
    return not symbols.issuperset([parent] if isinstance(children, str) else [parent, *children])


class Renaming(dict[str, str]):
    """The new name of some labels and tags, from ``OLD=NEW`` pairs."""

    def __init__(self, given: Sequence[str] | None) -> None:
        for pair in re.findall(r"[^\s,]+", " ".join(given or ())):
            old, _, new = pair.partition("=")
            if not (old and new) or self.setdefault(old, new) != new:
                raise InputError(f"--map-label cannot take {pair!r}. Write OLD=NEW, each OLD once.")

    def check(self, used: set[str]) -> None:
        if unused := self.keys() - used:
            raise InputError(f"No corpus has the label or tag {min(unused)!r}. Check --map-label.")

    @property
    def signature(self) -> str | None:
        return ",".join(map("=".join, sorted(self.items()))) or None

    def item(self, item: Any) -> Any:
        """A label, a tag or a rule under the new names. A lexical rule keeps its word."""
        if isinstance(item, str):
            return self.get(item, item)
        parent, right = item
        return self.item(parent), right if isinstance(right, str) else tuple(map(self.item, right))

    def trees(self, trees: Forest) -> Forest:
        return trees.relabelled(self.item)

    def counts(self, counts: ItemCounts) -> ItemCounts:
        """The counts as if the corpus had been annotated with the new names."""
        fields: dict = {}
        for field in ("labels", "nonlexical_rules", "lexical_rules") if self else ():
            for item, times in (getattr(counts, field) or {}).items():
                fields.setdefault(field, Counter())[self.item(item)] += times
        return replace(counts, **fields)
