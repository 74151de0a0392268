"""Noticing that a target is partly the source, which inflates every overlap and score."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.counting.items import ItemCounts, count_items
from corpora.trees.corpus import Corpus, Sentence, SentenceTable
from corpora.trees.forest import Forest, Mask, hashes_of
from corpora.trees.spelling import letters
from corpora.trees.tree import Tree

logger = logging.getLogger(__name__)

# Unrelated captions repeat a few percent of each other word for word.
_SUSPICIOUS_SHARE = 0.1
_MOST_JOINED = 20
# Fewer letters than this stand inside other sentences by chance.
_TELLING_LETTERS = 40


class Seen(NamedTuple):
    """The hashes of the sentences that went into a model, and whether they are known to be all."""

    hashes: NDArray[np.uint64]
    complete: bool = True

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Seen":
        return cls(_words_of(sentences).hashes())

    @classmethod
    def union(cls, parts: Iterable["Seen"]) -> "Seen":
        hashes, complete = zip(cls.of(()), *parts, strict=True)
        return cls(np.unique(np.concatenate(hashes)), all(complete))

    def has(self, sentences: Iterable[Sentence]) -> Mask:
        """For each sentence, whether it was seen alone, or on one line with those next to it."""
        texts = _words_of(sentences).letters()
        found = np.zeros(len(texts), bool)
        for size in range(1, _MOST_JOINED + 1):
            lines = ("".join(texts[at : at + size]) for at in range(len(texts)))
            for at in np.flatnonzero(np.isin(hashes_of(lines), self.hashes)):
                found[at : at + size] = True
        return found


def _words_of(sentences: Iterable[Sentence]) -> Forest:
    if isinstance(sentences, Corpus | SentenceTable):
        return sentences.forest
    return Forest.of([Tree(each.words, (), ()) for each in sentences])


UNKNOWN = Seen.of(())._replace(complete=False)


def are_inside(sentences: Forest, text: Forest) -> Mask:
    """For each sentence, whether it is long and stands in a text, whatever the line breaks."""
    wanted, whole = sentences.letters(), "".join(text.letters())
    by_opening = defaultdict(set)
    for each in wanted:
        if len(each) >= _TELLING_LETTERS:
            by_opening[each[:_TELLING_LETTERS]].add(each)
    sizes = np.array([len(letters(word)) for word in text.spellings], int)[text.words]
    found = {
        each
        for start in (np.cumsum(sizes) - sizes).tolist()
        for each in by_opening.get(whole[start : start + _TELLING_LETTERS], ())
        if whole.startswith(each, start)
    }
    return np.array([each in found for each in wanted], bool)


def warn_if_shared(
    source: str | Path | Corpus | ItemCounts, target: str | Path | Corpus | ItemCounts
) -> str | None:
    """Log and return a warning if ``target`` shares images, or many sentences, with ``source``."""
    if not isinstance(source, ItemCounts):
        source = count_items(source, default_split="train")
    if not isinstance(target, ItemCounts):
        target = count_items(target, default_split="test")
    shared = []
    if images := len(source.images & target.images):
        shared.append(f"{images:,} of its {len(target.images):,} images")
    repeated = int(np.isin(target.hashes, source.hashes).sum())
    if repeated and repeated >= _SUSPICIOUS_SHARE * len(target.hashes):
        shared.append(f"at least {repeated:,} of its {target.sentences:,} sentences")
    if not shared:
        return None
    warning = (
        f"The target {target.name} shares {' and '.join(shared)} with the source {source.name}, "
        "so it is not unseen data."
    )
    logger.warning("%s", warning)
    return warning
