"""Counting the labels, rules and words of cleaned sentences."""

from array import array
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b

from corpora.formats.image_ids import as_row, image_key
from corpora.trees.corpus import Sentence
from corpora.trees.language import PENN
from corpora.trees.tree import Tree
from corpora.trees.vocabulary import normalise

Rule = tuple[str, tuple[str, ...]]
# Shorter sentences ("Thank you very much") recur in texts that have nothing to do with each other.
TELLING_LENGTH = 6


def sentence_hash(words: Iterable[str]) -> bytes:
    """Eight bytes that stand for a sentence's normalised words, however it was tokenised."""
    return blake2b("".join(words).encode(errors="replace"), digest_size=8).digest()


def rules_of(tree: Tree, wrappers: Container[str] = PENN.wrappers) -> list[Rule]:
    """Each phrase's label with its children's labels or tags. A wrapper gives no rule."""
    rules = []
    symbols: list[str] = []
    starts: list[int] = []
    read = 0
    for label, start, end in tree.phrases:
        symbols += tree.tags[read:end]
        starts += range(read, end)
        read = end
        first = len(starts) - 1
        while starts[first] != start:
            first -= 1
        rules.append((label, tuple(symbols[first:])))
        symbols[first:], starts[first:] = [label], [start]
    return rules[:-1] if rules and rules[-1][0] in wrappers else rules


@dataclass
class Tally:
    """Running counts. ``leaves`` holds (tag, normalised word); the tag is empty if unknown."""

    rules: Counter[Rule] = field(default_factory=Counter)
    leaves: Counter[tuple[str, str]] = field(default_factory=Counter)
    hashes: array = field(default_factory=lambda: array("Q"))
    images: set[str] = field(default_factory=set)
    sentences: int = 0
    without_tree: int = 0
    without_tags: int = 0

    def add(self, sentences: Iterable[Sentence], wrappers: Container[str] = PENN.wrappers) -> None:
        """Count more sentences."""
        for sentence in sentences:
            words = [normalise(word) for word in sentence.words]
            tags = sentence.tags or (sentence.tree.tags if sentence.tree else [""] * len(words))
            self.leaves.update(zip(tags, words, strict=True))
            if sentence.tree:
                self.rules.update(rules_of(sentence.tree, wrappers))
            if len(words) >= TELLING_LENGTH:
                self.hashes.frombytes(sentence_hash(words))
            if sentence.image and not as_row(sentence.image):
                self.images.add(image_key(sentence.image))
            self.sentences += 1
            self.without_tree += sentence.tree is None
            self.without_tags += not any(tags)

    def merge(self, other: "Tally") -> None:
        """Add the counts of other trees, which have tags and no images."""
        self.rules.update(other.rules)
        self.leaves.update(other.leaves)
        self.hashes += other.hashes
        self.sentences += other.sentences
