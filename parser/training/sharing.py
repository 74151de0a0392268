"""Span scores from a caption's partners, which say like things in other combinations.

A run of words that it shares with one is likely to be a phrase (Chen et al. 2025 do this with
paraphrases). If the run reaches one end of the caption, so is the rest, since it can be replaced
(Harris 1951). Neither rule tells left from right, or knows a word.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from parser.models.batches import SpanScores

Words = tuple[int, ...]
_KEPT = 1_000
_SIMILARITIES = 20_000_000  # so many are in memory at once


def shared_spans(
    captions: Sequence[Sequence[int]],
    partners: Sequence[Sequence[int]],
    rest: float,
    among: int | None = None,
) -> list[SpanScores]:
    """For each caption, ln(1 + matches) × rarity of each run that it shares with its ``partners``,
    and ``rest`` times that for what the run leaves.

    Partners that were searched for ``among`` the first so many captions share many runs by chance.
    The share of partners that match, less that of all those captions, then stands for ln(1 + …).

    >>> captions = [[1, 2, 3, 4], [5, 1, 2], [6, 7]]
    >>> [sorted(each) for each in shared_spans(captions, [[1], [0], []], 1.0)]
    [[(0, 2), (2, 4)], [(1, 3)], []]
    """
    texts = [tuple(words) for words in captions]
    runs_of = lru_cache(_KEPT)(lambda index: set(_runs(texts[index])))
    matches = [
        Counter(span for other in others for span in _longest_matches(words, runs_of(other)))
        for words, others in zip(texts, partners, strict=True)
    ]
    wanted = {
        run
        for words, found in zip(texts, matches, strict=True)
        for span in found
        for run, _ in _extensions(words, *span)
    }
    pool = texts[:among]
    uses = Counter(run for words in pool for run in wanted.intersection(_runs(words)))
    scores: list[SpanScores] = []
    for words, found, others in zip(texts, matches, partners, strict=True):
        n, table = len(words), defaultdict[tuple[int, int], float](float)
        for (i, j), count in found.items():
            score = math.log1p(count)
            if among:
                chance = sum(sign * uses[run] for run, sign in _extensions(words, i, j))
                score = max(count / len(others) - chance / among, 0)
            score *= 1 - math.log(uses[words[i:j]], len(pool))
            table[i, j] += score
            if i == 0 and n - j > 1:
                table[j, n] += rest * score
            if j == n and i > 1:
                table[0, i] += rest * score
        scores.append(dict(table))
    return scores


def _extensions(words: Words, start: int, end: int) -> Iterator[tuple[Words, int]]:
    """A run with and without each word beside it. The signs count, by inclusion and exclusion, the
    captions in which the match goes no further."""
    for left, right in product((0, 1), repeat=2):
        if start - left >= 0 and end + right <= len(words):
            yield words[start - left : end + right], (-1) ** (left + right)


def _runs(words: Words) -> Iterator[Words]:
    return (words[i:j] for j in range(len(words) + 1) for i in range(j - 1))


def _longest_matches(words: Words, runs: set[Words]) -> Iterator[tuple[int, int]]:
    """The spans among ``runs`` that lie inside no other such span."""
    reached = 0
    for start in range(len(words) - 1):
        end = max(reached, start + 1)
        while end < len(words) and words[start : end + 1] in runs:
            end += 1
        if end > max(reached, start + 1):
            yield start, end
            reached = end


def same_image(images: Sequence[int]) -> list[list[int]]:
    """The other captions of each caption's image. An image of −1 is none."""
    of_image = _places(images)
    return [
        [other for other in of_image[image] if other != index] if image >= 0 else []
        for index, image in enumerate(images)
    ]


def similar_images(
    features: np.ndarray, images: Sequence[int], known: int, count: int
) -> list[list[int]]:
    """For each caption, all the captions of the ``count`` vectors that are nearest to its own.

    ``images`` has each caption's row of ``features``, or −1. Only the first ``known`` captions can
    be partners, and never of a caption with an identical vector.
    """
    first: dict[bytes, int] = {}
    same = [first.setdefault((row + 0.0).tobytes(), at) for at, row in enumerate(features)]
    rows = [same[image] if image >= 0 else -1 for image in images]
    # Square roots keep a few strong features from deciding alone.
    vectors = np.copysign(np.sqrt(np.abs(features)), features)
    vectors -= vectors[sorted(set(rows[:known]) - {-1})].mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return _nearest(vectors, rows, known, count)


def similar_text(captions: Sequence[Sequence[int]], known: int, count: int) -> list[list[int]]:
    """The same, with tf-idf vectors of the words in place of the images' features."""
    first: dict[tuple[int, ...], int] = {}
    rows = [first.setdefault(tuple(sorted(words)), at) for at, words in enumerate(captions)]
    owners = np.repeat(np.arange(len(captions)), [len(words) for words in captions])
    counts = sparse.csr_array((np.ones(len(owners), "f"), (owners, np.concatenate(captions))))
    weights = np.log((1 + known) / (1 + (counts[:known] > 0).sum(0)), dtype="f")
    vectors = counts * weights
    lengths = np.sqrt((vectors * vectors).sum(1)).clip(1e-12)
    return _nearest((vectors / lengths[:, None]).tocsr(), rows, known, count)


def _nearest(vectors: Any, rows: Sequence[int], known: int, count: int) -> list[list[int]]:
    """The known captions of the nearest other rows, by the products of unit vectors."""
    captions = _places(rows[:known])
    asked, pool = (np.array(sorted(set(each) - {-1}), int) for each in (rows, rows[:known]))
    count, others = min(count, len(pool) - 1), vectors[pool].T
    partners: dict[int, list[int]] = {}
    for block in np.array_split(asked, 1 + len(asked) * len(pool) // _SIMILARITIES):
        distances = -(vectors[block] @ others)
        distances = distances.toarray() if sparse.issparse(distances) else distances
        distances[block[:, None] == pool] = np.inf
        nearest = pool[np.argpartition(distances, count)[:, :count]]
        for row, found in zip(block.tolist(), nearest.tolist(), strict=True):
            partners[row] = [caption for other in sorted(found) for caption in captions[other]]
    return [partners.get(row, []) for row in rows]


def _places(keys: Sequence[int]) -> dict[int, list[int]]:
    places = defaultdict(list)
    for index, key in enumerate(keys):
        places[key].append(index)
    return places
