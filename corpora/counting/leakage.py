"""Noticing that a target is partly the source, which inflates every overlap and score."""

import logging
from pathlib import Path

import numpy as np

from corpora.counting.items import ItemCounts, count_items
from corpora.trees.corpus import Corpus

logger = logging.getLogger(__name__)

# Unrelated captions repeat a few percent of each other word for word.
_SUSPICIOUS_SHARE = 0.1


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
