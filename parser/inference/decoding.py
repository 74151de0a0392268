"""From a distribution's table of labels to a tree."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpora import Phrase, Tree

NO_LABEL = "X"


def to_tree(words: Sequence[str], labels: NDArray[np.int64]) -> Tree:
    tags = tuple(
        f"T-{tag}" if tag >= 0 else NO_LABEL for tag in labels.diagonal(1)[: len(words)].tolist()
    )
    spans = np.argwhere(labels >= 0).tolist()
    has_symbols = NO_LABEL not in tags
    phrases = [
        Phrase(f"NT-{labels[i, j]}" if has_symbols else NO_LABEL, i, j)
        for i, j in spans
        if j - i > 1
    ]
    return Tree(tuple(words), tags, in_closing_order(phrases))


def in_closing_order(phrases: list[Phrase]) -> tuple[Phrase, ...]:
    return tuple(sorted(phrases, key=lambda phrase: (phrase.end, -phrase.start)))


def unparsed(words: Sequence[str]) -> Tree:
    """The only tree over one word or none; for more, a failed parse, which has no phrase."""
    if len(words) == 1:
        return Tree(tuple(words), (NO_LABEL,), (Phrase(NO_LABEL, 0, 1),))
    return Tree(tuple(words), ("",) * len(words), ())
