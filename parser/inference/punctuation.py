"""Span scores from a sentence's punctuation, for use when decoding."""

from collections.abc import Sequence

import torch
from torch import Tensor

from corpora import Sentence

# Cleaning drops these too, but they join words or belong to one.
_JOINERS = frozenset("$#%&@/-")


def straddling(sentences: Sequence[Sentence]) -> Tensor:
    """``[batch, start, end]``: the spans that hold a mark, yet do not run from mark to mark.

    A sentence's two ends count as marks.

    >>> sentence = Sentence("1", ("Well", "dogs", "bark"), punctuation=((1, ","),))
    >>> straddling([sentence])[0].nonzero().tolist()
    [[0, 2]]
    """
    marked = torch.zeros(len(sentences), max(len(each.words) for each in sentences) + 1).bool()
    for row, sentence in zip(marked, sentences, strict=True):
        gaps = [gap for gap, mark in sentence.punctuation if mark not in _JOINERS]
        row[[0, *gaps, len(sentence.words)]] = True
    so_far = marked.cumsum(1)
    holds_mark = (so_far - marked.long())[:, None, :] > so_far[:, :, None]
    return holds_mark & ~(marked[:, :, None] & marked[:, None, :])
