"""What a corpus's cleaned trees show of it as a whole. This changes no sentence's score."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from corpora.trees.cleaning import EMPTY, PUNCTUATION
from corpora.trees.forest import Forest
from corpora.trees.language import GENERAL, PENN, PENN_LABELS, PENN_TAGS, Language

_LABELS_REPORTED = 6


@dataclass
class Census:
    """The tags of words, the labels of inner phrases, and what the general rules dropped."""

    tags: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    dropped: dict[str, set[str]] = field(default_factory=dict)

    def add(self, raw: Forest, kinds: NDArray, cleaned: Forest, rules: Language) -> None:
        """Count trees, given before and after cleaning."""

        def count(numbers: NDArray, *usual: str) -> dict[str, int]:
            times = enumerate(np.bincount(numbers).tolist())
            return {raw.symbols[at]: n for at, n in times if n and raw.symbols[at] not in usual}

        widths = cleaned.ends - cleaned.starts
        inner = (widths > 1) & (widths < cleaned.lengths[cleaned.owners])
        self.tags.update(count(cleaned.tags, ""))
        self.labels.update(count(cleaned.labels[inner], *rules.wrappers))
        listed = (*rules.punctuation, *rules.empty, *rules.metadata, "")
        wrappers = set(rules.wrappers) & {*GENERAL.wrappers} - {*PENN.wrappers}
        for what, found in {
            "punctuation tagged": count(raw.tags[kinds == PUNCTUATION], *listed),
            "traces, markup and metadata tagged": count(raw.tags[kinds == EMPTY], *listed),
            "the wrapper": wrappers.intersection(count(raw.labels[raw.roots])),
        }.items():
            if found:
                self.dropped.setdefault(what, set()).update(found)

    @property
    def has_penn_tags(self) -> bool:
        return sum(self.tags[tag] for tag in PENN_TAGS) > 0.95 * self.tags.total()

    def language(self) -> Language:
        """The record for these trees. It is Penn English unless they show otherwise."""
        language, counts = GENERAL if self.dropped else PENN, self.labels
        like_penn = sum(counts[label] for label in PENN_LABELS) >= 0.8 * counts.total()
        if not like_penn or (self.tags and self.dropped and not self.has_penn_tags):
            commonest = sorted(counts, key=lambda label: (-counts[label], label))
            language = replace(GENERAL, labels=tuple(commonest[:_LABELS_REPORTED]))
        if language == PENN or self.has_penn_tags:
            return language
        return replace(language, name="treebank", tokeniser="general", tagset="other")

    def describe(self) -> str:
        """What cleaning dropped beyond the lists of its record; empty if nothing."""
        return "; ".join(f"{what} {' '.join(sorted(tags))}" for what, tags in self.dropped.items())
