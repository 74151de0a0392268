"""Word vectors and image features for the sample: sums of seeded random directions."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np

from corpora.sample.scenes import SETTINGS, Scene
from corpora.trees.vocabulary import normalise

_WORD_WIDTH = 32
_FEATURE_WIDTH = 64
_TAGGED_WORD = re.compile(r"\(([A-Z]+\$?) ([^ ()]+)\)")
# These caption words get learned rows, as training words that GloVe lacks do.
_WITHOUT_VECTOR = frozenset({"gazebo", "paddock", "poncho", "teal", "shaggy"})


def word_vectors(trees: Iterable[tuple[str, str]]) -> dict[str, np.ndarray]:
    """A vector for most words, given each bracket string and its topic.

    A word lies close to those with its tags, and less so to those of its topics.
    """
    uses: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for tree, topic in trees:
        for tag, word in _TAGGED_WORD.findall(tree):
            uses[normalise(word)][tag, topic] += 1
    return {
        word: _word_vector(word, uses[word]) for word in sorted(uses) if _known(word, uses[word])
    }


def image_features(image: str, scene: Scene) -> np.ndarray:
    """Like a pooled CNN's output: non-negative, noisy, and close for like scenes."""
    shown = sum(_direction(name, _FEATURE_WIDTH) for name in scene.contents())
    return np.maximum(shown + _direction(image, _FEATURE_WIDTH), 0).astype(np.float32)


def _known(word: str, uses: Counter[tuple[str, str]]) -> bool:
    """False for five caption words, and for one in eight of the words met once in other genres."""
    pictured = any(topic == setting.name for _, topic in uses for setting in SETTINGS)
    rare = uses.total() == 1 and not pictured and zlib.crc32(word.encode()) % 8 == 0
    return not rare and word not in _WITHOUT_VECTOR


def _word_vector(word: str, uses: Counter[tuple[str, str]]) -> np.ndarray:
    vector = 0.5 * _direction(f"word {word}", _WORD_WIDTH)
    for (tag, topic), count in uses.items():
        # The first two letters give the word class: NN for NNS and NNP, VB for VBZ and VBG.
        for name, weight in ((f"class {tag[:2]}", 0.6), (f"tag {tag}", 0.5), (topic, 0.4)):
            vector = vector + weight * count / uses.total() * _direction(name, _WORD_WIDTH)
    return 0.5 * vector


@cache
def _direction(name: str, width: int) -> np.ndarray:
    # NumPy promises that this generator's stream never changes; default_rng's may.
    return np.random.RandomState(zlib.crc32(name.encode())).standard_normal(width)
