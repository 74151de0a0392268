"""Rules as text, and labels that the user maps from one treebank's to another's."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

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


def read_label_map(given: Sequence[str], used: set[str]) -> dict[str, str]:
    """Each old name's new one. An old name must be among those that are ``used``.

    >>> read_label_map(["NML=NP, ADD=NN"], {"NML", "ADD"})
    {'NML': 'NP', 'ADD': 'NN'}
    """
    names: dict[str, str] = {}
    for pair in re.findall(r"[^\s,]+", " ".join(given)):
        old, _, new = pair.partition("=")
        if not (old and new) or names.setdefault(old, new) != new:
            raise InputError(f"--map-label cannot take {pair!r}. Write OLD=NEW, once for each OLD.")
        if old not in used:
            raise InputError(f"No corpus has the label or tag {old!r}. Check --map-label {pair}.")
    return names


def mapped_rule(rule: tuple, names: Mapping[str, str]) -> tuple:
    parent, children = rule
    right = children if isinstance(children, str) else tuple(names.get(c, c) for c in children)
    return names.get(parent, parent), right


def mapped_counts(counts: ItemCounts, names: Mapping[str, str]) -> ItemCounts:
    """The counts as if the corpus had been annotated with the new names."""
    fields: dict = {}
    for field in ("labels", "nonlexical_rules", "lexical_rules") if names else ():
        for item, times in (getattr(counts, field) or {}).items():
            key = names.get(item, item) if field == "labels" else mapped_rule(item, names)
            fields.setdefault(field, Counter())[key] += times
    return replace(counts, **fields)


def mapped_trees(trees: Forest, names: Mapping[str, str]) -> Forest:
    return trees.relabelled(lambda name: names.get(name, name))


def map_signature(names: Mapping[str, str]) -> str | None:
    return ",".join(map("=".join, sorted(names.items()))) or None
