"""Sentences of like length, padded into tensors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corpora import Sentence, TokenStates

#: A number for some of a sentence's spans, by start and end.
SpanScores = Mapping[tuple[int, int], float]
# Cleaning drops these too, but they join words or belong to one.
_JOINERS = frozenset("$#%&@/-")


class Batch(NamedTuple):
    words: Tensor  # [batch, n], padded with 0
    lengths: Tensor  # [batch]
    noise: Tensor | None = None  # [batch, the model's noise_size], standard normal
    span_scores: Tensor | None = None  # [batch, n+1, n+1]
    images: Tensor | None = None  # [batch]: equal for captions of one image, −1 for no image
    features: Tensor | None = None  # [batch, width]
    shared: Tensor | None = None  # [batch, n+1, n+1]: how much the caption's partners share
    taught: Tensor | None = None  # [batch, n+1, n+1]: the share of teachers that have each span
    symbols: Tensor | None = None  # [batch, n+1, n+1]: a teacher's, as in a chart.Derivation
    states: Tensor | None = None  # [batch, tokens, width]: a text encoder's, punctuation included
    places: Tensor | None = None  # [batch, n]: where each word is among those tokens
    sample: Tensor | None = None  # [words]: those that stand for the vocabulary in the normaliser
    sample_weights: Tensor | None = None  # [words]: the log of how many each stands for

    def to(self, device: torch.device) -> "Batch":
        def move(part: Tensor) -> Tensor:
            if device.type == "cuda":  # only a copy from pinned memory does not wait for the GPU
                return part.pin_memory().to(device, non_blocking=True)
            return part.to(device)

        return Batch._make(None if part is None else move(part) for part in self)


def pad(sentences: Sequence[Sequence[int]]) -> Batch:
    lengths = [len(words) for words in sentences]
    table = np.zeros((len(sentences), max(lengths)), np.int64)
    for row, words in zip(table, sentences, strict=True):
        row[: len(words)] = words
    return Batch(torch.from_numpy(table), torch.tensor(lengths))


def with_states(batch: Batch, encoded: Sequence[TokenStates]) -> Batch:
    """The batch with its sentences' states, and a row of zeros before and after each sentence."""
    longest = max(len(each.states) for each in encoded)
    table = np.zeros((len(encoded), longest + 2, encoded[0].states.shape[1]), np.float16)
    for rows, each in zip(table, encoded, strict=True):
        rows[1 : len(each.states) + 1] = each.states
    places = pad([each.places for each in encoded]).words + 1
    return batch._replace(states=torch.from_numpy(table), places=places)


def span_table(sentences: Sequence[SpanScores], n: int) -> Tensor:
    """``[batch, n+1, n+1]``, with 0 for the spans that have no score."""
    table = np.zeros((len(sentences), n + 1, n + 1), np.float32)
    for row, scores in zip(table, sentences, strict=True):
        for span, score in scores.items():
            row[span] = score
    return torch.from_numpy(table)


def group_by_length(
    indices: Iterable[int], lengths: Sequence[int], capacity: Callable[[int], int]
) -> list[list[int]]:
    """Cut indices, stably sorted by length, into groups of at most ``capacity(longest)``.

    >>> group_by_length(range(5), [9, 2, 3, 2, 9], lambda n: 10 // n)
    [[1, 3, 2], [0], [4]]
    """
    groups: list[list[int]] = []
    for index in sorted(indices, key=lengths.__getitem__):
        if not groups or len(groups[-1]) >= capacity(lengths[index]):
            groups.append([])
        groups[-1].append(index)
    return groups


def inference_capacity(device: torch.device) -> Callable[[int], int]:
    """Batch sizes that keep the charts, which grow with the square of the length, in memory."""
    sentences, cells = (32, 40_000) if device.type == "cpu" else (256, 200_000)
    return lambda n: min(sentences, cells // n**2)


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
