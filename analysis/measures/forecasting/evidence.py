"""What a reference parser's span probabilities say about a text, and about a system's trees."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.measures.agreement import spans_of
from analysis.scoring.brackets import Brackets
from analysis.scoring.counts import ratio
from corpora import Sentence, Vocabulary


class Chances:
    """For each span that counts, the probability that the gold tree has it.

    ``tables`` are a parser's ``span_probabilities`` for the ``sentences``.
    """

    def __init__(self, sentences: Sequence[Sentence], tables: Sequence[NDArray]) -> None:
        self._sentences, sizes = sentences, np.array([len(table) for table in tables])
        self._lengths, self._first = sizes - 1, np.cumsum(sizes**2) - sizes**2
        self._flat = np.concatenate([np.triu(table, 2).ravel() for table in tables])
        self._flat[self._first + self._lengths] = 0  # the whole sentence
        self._spans, self._variance = self._sum(lambda p: p), self._sum(lambda p: p * (1 - p))
        self._none = np.exp(self._sum(lambda p: np.log1p(-p.clip(max=1 - 1e-6))))
        self._sure = self._sum(lambda p: p * _is_sure(p))
        self._unlikely = self._sum(lambda p: p * _is_unlikely(p))

    def evidence(self, run: Brackets) -> pd.DataFrame:
        """A row per sentence, in percent. Its means are all that a calibration looks at.

        ``expected`` is F1 with probabilities in the place of gold spans, and ``doubt`` what the
        gold tree itself would lose by that. Of the spans that the reference is sure of, or finds
        unlikely, ``_taken`` counts those in the run and ``_due`` those to expect in the gold.
        """
        spans = spans_of(run)
        row = self._first[spans.sentence] + spans.start * (self._lengths[spans.sentence] + 1)
        chances, predicted = self._flat[row + spans.end], spans.per_sentence()
        weight = 2 / np.maximum(predicted + self._spans, 1)
        expected = np.where(predicted, weight * spans.per_sentence(chances), self._none)
        expected *= run.per_sentence() > 0  # a failed parse has not even a root
        columns = {
            "expected": expected,
            "two_words": self._lengths == 2,
            "unpunctuated": expected * [not each.punctuation for each in self._sentences],
            "doubt": weight * self._variance,
            "sure_taken": weight * spans.per_sentence(_is_sure(chances)),
            "sure_due": weight * self._sure,
            "unlikely_taken": weight * spans.per_sentence(_is_unlikely(chances)),
            "unlikely_due": weight * self._unlikely,
        }
        return 100 * pd.DataFrame(columns, dtype=float)

    def strangeness(self, vocabulary: Vocabulary) -> pd.DataFrame:
        """A row per sentence, in percent: are most words unknown, are its spans unsure?"""
        known = [np.count_nonzero(vocabulary.encode(each.words)) for each in self._sentences]
        columns = {
            "unknown": np.where(self._lengths > 3, known < self._lengths / 2, np.nan),
            "unsure": ratio(self._variance, self._spans),
        }
        return 100 * pd.DataFrame(columns)

    def _sum(self, term: Callable[[NDArray], NDArray]) -> NDArray:
        return np.add.reduceat(term(self._flat), self._first, dtype=float)


def _is_sure(chances: NDArray) -> NDArray:
    return chances >= 0.9


def _is_unlikely(chances: NDArray) -> NDArray:
    return (chances >= 0.02) & (chances < 0.3)
