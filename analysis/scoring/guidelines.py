"""Where two treebanks bracket the same material differently (after Dickinson and Meurers 2003).

Dissolve a phrase into its parent, and what is left is a *key*: the parent's label and its new
children. A *grouping* says which of those children formed a phrase, under which label. So
``(NP DT (ADJP JJ) NN)`` and ``(NP DT JJ NN)`` are two groupings of one key.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.scoring.runs import BRACKET
from corpora.trees.forest import Forest
from corpora.trees.language import GENERAL
from corpora.trees.rules import Rule, Rules

#: The source must have a key so often, and the target's grouping in under this share of the cases.
_FEWEST, _RARE = 10, 0.05
#: Each side's form, and how often each stands in the target and in the source.
COLUMNS = ["target_form", "source_form", "count", "count_in_source"]
COLUMNS += ["source_form_count", "source_form_in_source"]
CAUTION = (
    "A conflict between treebanks may be a guideline, an annotator's slip, or a gap in the source."
)


class Grouping(NamedTuple):
    label: str
    start: int
    end: int


FLAT = Grouping("", 0, 0)
Shape = tuple[Rule, Grouping]


class Conflicts(NamedTuple):
    """A *site* is a place that the source would bracket otherwise.

    ``sides`` has a row for the gold's bracket at each ``site``, if it has one, and one for the
    source's. Its ``construction`` is a ``target_form`` in ``constructions``. ``phrases``
    marks each phrase that a site changes or lies directly in.
    """

    sides: pd.DataFrame
    constructions: pd.DataFrame
    phrases: np.ndarray


class Guidelines:
    """How a source groups each key."""

    def __init__(self, source: Forest) -> None:
        self._seen: dict[Rule, Counter[Grouping]] = defaultdict(Counter)
        shapes, which = _shapes(_rules(source))
        for (key, grouping), times in zip(shapes, np.bincount(which).tolist(), strict=True):
            self._seen[key][grouping] += times

    def conflicts(self, trees: Forest) -> Conflicts:
        rules, size = _rules(trees), len(trees.labels)
        shapes, which = _shapes(rules)
        counts: Counter[Shape] = Counter()
        for shape, times in zip(shapes, np.bincount(which).tolist(), strict=True):
            counts[shape] += times
        changes = self._changes(counts)
        rows = {}
        for key, own in sorted(changes, key=lambda shape: -counts[shape]):
            wanted, seen = changes[key, own], self._seen.get(key, Counter())
            forms = _written(key, own), _written(key, wanted)
            rows[key, own] = *forms, counts[key, own], seen[own], counts[key, wanted], seen[wanted]
        sides, phrases = [], np.zeros(size, bool)
        is_changed = np.array([each in changes for each in shapes], bool)[which]
        for site in np.flatnonzero(is_changed).tolist():
            shape, phrase = shapes[which[site]], site % size
            is_own = shape[1] == FLAT or rules.parents[phrase] < 0
            parent, at = phrase if is_own else rules.parents[phrase], trees.owners[phrase]
            phrases[[phrase, parent]] = True
            cuts = _cuts(trees, rules, parent, phrase)
            for (label, start, end), is_gold in ((shape[1], True), (changes[shape], False)):
                if end:
                    sides.append((site, rows[shape][0], at, cuts[start], cuts[end], is_gold, label))
        return Conflicts(
            pd.DataFrame(sides, columns=["site", "construction", *BRACKET]),
            pd.DataFrame(rows.values(), columns=COLUMNS),
            phrases,
        )

    def _changes(self, shapes: Counter[Shape]) -> dict[Shape, Grouping]:
        """The source's usual grouping, for each shape of the target's that it hardly has."""
        changes = {}
        for key, own in shapes:
            if (seen := self._seen.get(key)) and seen.total() >= _FEWEST:
                ((usual, most),) = seen.most_common(1)
                if seen[own] < _RARE * seen.total() and 2 * most > seen.total():
                    changes[key, own] = usual
        return changes


def kinds_of(trees: Forest) -> pd.DataFrame:
    """Each phrase in ever wider ways: between its siblings, after one, in its parent, and alone."""
    rules = _rules(trees)
    nested = _nested(rules)
    names = []
    for above, place, own in nested.drop_duplicates().to_numpy().tolist():
        parent, siblings = rules.distinct[above] if above >= 0 else ("", ())
        alone = f"({rules.distinct[own][0]} …)"
        left = f"… {siblings[place - 1]} " if place else ""
        right = f" {siblings[place + 1]} …" if place + 1 < len(siblings) else ""
        within = (f"{left}{alone}{right}", f"{left}{alone} …", f"… {alone} …")
        names.append((*(f"({parent} {each})" for each in within), alone))
    return pd.DataFrame(names).iloc[_numbered(nested)].reset_index(drop=True)


def _rules(trees: Forest) -> Rules:
    """A wrapper is called as the missing parent of a root is."""
    return Rules(trees.relabelled(lambda name: "" if name in GENERAL.wrappers else name))


def _cuts(trees: Forest, rules: Rules, parent: int, dissolved: int) -> list[int]:
    """The points between the children that a phrase has once one of them is dissolved."""
    first = int(np.searchsorted(trees.owners, trees.owners[parent]))
    cuts = set(range(trees.starts[parent], trees.ends[parent] + 1))
    for child, above in enumerate(rules.parents[first:parent].tolist(), first):
        if above in (parent, dissolved) and child != dissolved:
            cuts -= set(range(trees.starts[child] + 1, trees.ends[child]))
    return sorted(cut - trees.bounds[trees.owners[parent]] for cut in cuts)


def _shapes(rules: Rules) -> tuple[list[Shape], np.ndarray]:
    """Some shapes, and the number of each phrase's: first as a flat rule, then as a child."""
    nested = _nested(rules)
    shapes = [(rule, FLAT) for rule in rules.distinct]
    for parent, place, own in nested.drop_duplicates().to_numpy().tolist():
        label, inner = rules.distinct[own]
        outer, siblings = rules.distinct[parent] if parent >= 0 else ("", (label,))
        key = outer, (*siblings[:place], *inner, *siblings[place + 1 :])
        shapes.append((key, Grouping(label, place, place + len(inner))))
    return shapes, np.append(rules.numbers, len(rules.distinct) + _numbered(nested))


def _nested(rules: Rules) -> pd.DataFrame:
    above = np.where(rules.parents < 0, -1, rules.numbers[rules.parents])
    return pd.DataFrame({"above": above, "place": rules.places, "own": rules.numbers})


def _numbered(rows: pd.DataFrame) -> np.ndarray:
    """Each row's place among the distinct rows."""
    return rows.groupby(list(rows), sort=False).ngroup().to_numpy()


def _written(key: Rule, grouping: Grouping) -> str:
    """
    >>> _written(("PP", ("IN", "NP")), Grouping("PP", 0, 1))
    '(PP (PP IN) NP)'
    """
    (parent, children), (label, start, end) = key, grouping
    inner = [f"({label} {' '.join(children[start:end])})"] if end else []
    text = " ".join([*children[:start], *inner, *children[end:]])
    return f"({parent} {text})" if parent else text
