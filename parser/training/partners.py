"""The other captions with which each caption is compared."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

_SIMILARITIES = 20_000_000  # so many are in memory at once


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
