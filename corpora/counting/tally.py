"""Counting the labels, rules and words of cleaned sentences."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from corpora.formats.image_ids import as_row, image_key
from corpora.trees.forest import Forest
from corpora.trees.vocabulary import normalise

Rule = tuple[str, tuple[str, ...]]
# Shorter sentences ("Thank you very much") recur in texts that have nothing to do with each other.
TELLING_LENGTH = 6


def count_rules(forest: Forest, wrappers: Iterable[str]) -> dict[Rule, int]:
    """Each phrase's label with its children's labels or tags. A wrapper gives no rule."""
    size, ends, order = len(forest.words), forest.ends, np.arange(len(forest.ends))
    opened, closed = (
        np.bincount(each, minlength=size + 1).cumsum() for each in (forest.starts, ends)
    )
    depth = opened[ends - 1] - order - 1
    # In closing order a phrase stands as a parent, an end of a rule, and a child. Sorted by depth,
    # each rule's children come before their parent, and the rules can be counted as texts.
    at_words, at = np.arange(size) + 3 * closed[:size], ends + 3 * order
    symbols, depths = np.zeros(size + 3 * len(at), "<u4"), np.zeros(size + 3 * len(at), np.int16)
    symbols[at_words], depths[at_words] = forest.tags + 2, (opened - closed)[:size]
    symbols[at] = np.where(
        forest.is_among(wrappers)[forest.labels] & (depth == 0), 1, forest.labels + 2
    )
    symbols[at + 2], depths[at + 2] = forest.labels + 2, depth
    depths[at] = depths[at + 1] = depth + 1
    inner = symbols[np.argsort(depths, kind="stable")[np.count_nonzero(depths == 0) :]]
    texts = Counter(inner.tobytes().decode("utf-32-le", "surrogatepass").split("\0"))
    names = {chr(number): symbol for number, symbol in enumerate(forest.symbols, 2)}
    rules = ((text, n) for text, n in texts.items() if text[-1:] in names)
    return {(names[text[-1]], tuple(map(names.__getitem__, text[:-1]))): n for text, n in rules}


@dataclass
class Tally:
    """Running counts. ``leaves`` holds (tag, normalised word); the tag is empty if unknown."""

    rules: Counter[Rule] = field(default_factory=Counter)
    leaves: Counter[tuple[str, str]] = field(default_factory=Counter)
    hashes: array = field(default_factory=lambda: array("Q"))
    short_hashes: array = field(default_factory=lambda: array("Q"))
    images: set[str] = field(default_factory=set)
    without_tree: int = 0
    without_tags: int = 0

    def add(
        self, forest: Forest, about: Sequence[tuple[bool, str | None]], wrappers: Iterable[str]
    ) -> None:
        """Count the sentences with words. Each comes with whether it is parsed, and its image."""
        self.rules.update(count_rules(forest, wrappers))
        size, lengths, hashes = len(forest.spellings), forest.lengths, forest.hashes()
        pairs, times = np.unique(forest.tags * size + forest.words, return_counts=True)
        tags, words = forest.symbols[pairs // size], forest.spellings[pairs % size]
        for tag, word, n in zip(tags, map(normalise, words), times.tolist(), strict=True):
            self.leaves[tag, word] += n
        self.hashes.frombytes(hashes[lengths >= TELLING_LENGTH].tobytes())
        self.short_hashes.frombytes(hashes[(lengths > 0) & (lengths < TELLING_LENGTH)].tobytes())
        kinds = set(compress(about, lengths.tolist()))
        self.images |= {image_key(image) for _, image in kinds if image and not as_row(image)}
        self.without_tree += any(not parsed for parsed, _ in kinds)
        self.without_tags += bool(
            lengths[np.bincount(forest.sentences, forest.tags, len(forest)) == 0].any()
        )
