"""Normalised words, and the vocabulary of the most frequent ones."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar, Self

from corpora.trees.corpus import Sentence

VOCABULARY_SIZE = 10_000
_NUMBER = re.compile(r"\d[\d,.]*")


@lru_cache(maxsize=1 << 17)
def normalise(word: str) -> str:
    """The form of a word that vocabularies and overlap rates see.

    >>> [normalise(word) for word in ("Dog", "1990s", "3,000.50")]
    ['dog', 'Ns', 'N']
    """
    return _NUMBER.sub("N", word.lower())


def count_words(sentences: Iterable[Sentence]) -> Counter[str]:
    """How often each normalised word occurs in ``sentences``."""
    counts: Counter[str] = Counter()
    for word, count in Counter(word for each in sentences for word in each.words).items():
        counts[normalise(word)] += count
    return counts


@dataclass(frozen=True)
class Vocabulary:
    """Normalised words in a fixed order; index 0 is ``<unk>``."""

    UNKNOWN: ClassVar[str] = "<unk>"

    words: tuple[str, ...]

    @classmethod
    def from_counts(cls, counts: Mapping[str, int], size: int = VOCABULARY_SIZE) -> Self:
        """``<unk>`` and the ``size`` most frequent words in ``counts``; ties go by code point."""
        ranked = sorted(counts.keys() - {cls.UNKNOWN}, key=lambda word: (-counts[word], word))
        return cls((cls.UNKNOWN, *ranked[:size]))

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence], size: int = VOCABULARY_SIZE) -> Self:
        """``<unk>`` and the ``size`` most frequent words of ``sentences``."""
        return cls.from_counts(count_words(sentences), size)

    @cached_property
    def index(self) -> Mapping[str, int]:
        """Each normalised word's position."""
        return {word: position for position, word in enumerate(self.words)}

    def encode(self, words: Iterable[str]) -> list[int]:
        """The indices of ``words`` in their original spelling; 0 for an unknown word."""
        return [self.index.get(normalise(word), 0) for word in words]

    def __len__(self) -> int:
        return len(self.words)
