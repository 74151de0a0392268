"""Noticing that a target is partly the source, which inflates every overlap and score."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.counting.items import ItemCounts, count_items
from corpora.trees.corpus import Corpus, Sentence
from corpora.trees.forest import Forest

logger = logging.getLogger(__name__)

# Unrelated captions repeat a few percent of each other word for word.
_SUSPICIOUS_SHARE = 0.1


class Seen(NamedTuple):
    """The hashes of the sentences that went into a model, and whether they are known to be all."""

    hashes: NDArray[np.uint64]
    complete: bool = True

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Seen":
        return cls(Forest.of_sentences(sentences).hashes())

    @classmethod
    def union(cls, parts: Iterable["Seen"]) -> "Seen":
        hashes, complete = zip(cls.of(()), *parts, strict=True)
        return cls(np.unique(np.concatenate(hashes)), all(complete))

    def has(self, sentences: Iterable[Sentence]) -> NDArray[np.bool_]:
        return np.isin(self.of(sentences).hashes, self.hashes)


UNKNOWN = Seen.of(())._replace(complete=False)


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
    repeated = int(np.isin(np.asarray(target.hashes), np.asarray(source.hashes)).sum())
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
