"""What a reference parser says of a text and a system's trees, and how far that is trusted."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from analysis.measures.agreement import spans_of
from analysis.scoring.brackets import Brackets
from analysis.scoring.counts import ratio
from corpora import Sentence, Vocabulary, file_fingerprint

CONVENTION = "paper"
LEVEL = 0.9
#: How many deviations an interval reaches to each side.
REACH = NormalDist().inv_cdf((1 + LEVEL) / 2)
FILE = Path(__file__).with_name("calibration.json")
_STRANGE = {
    "unknown": "{:.0f}% of its sentences are mostly of words that the reference has not met "
    "(the limit is {:.0f}%), as in another language than English",
    "unsure": "the reference is unsure of {:.0f}% of its phrases (the limit is {:.0f}%)",
}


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


class Limit(BaseModel):
    """The most that a text's mean may be, and how much its sentences differ."""

    most: float
    deviation: float


class Calibration(BaseModel):
    """``python -m benchmarks.forecast`` fits it. Its methods take the means of ``evidence``.

    Attributes:
        reference: The fingerprint of the parser that it holds for.
        weights: A forecast is the ``intercept`` plus the evidence, weighted by these.
        model_error: The deviation of the error that all the sentences of a text share.
        sentence_error: The deviation of each sentence's own error.
        headroom_weight: Scales ``likeness_to_gold`` to points of S-F1.
        limits: For each column of ``strangeness``, how far the calibration reaches.
    """

    format_version: Literal[1] = 1
    reference: str = ""
    intercept: float
    weights: dict[str, float]
    model_error: float
    sentence_error: float
    headroom_weight: float
    limits: dict[str, Limit] = {}

    def forecast(self, evidence: Any) -> Any:
        """The F1 to expect. It is linear, so it holds for sentences and for their mean alike."""
        return self.intercept + sum(evidence[key] * weight for key, weight in self.weights.items())

    def shared_error(self, evidence: Any) -> Any:
        """The deviation that no number of sentences reduces."""
        # Two words score 0 or 100 whatever the parser, and some texts have mostly one or the other.
        return np.hypot(self.model_error, evidence["two_words"] / np.sqrt(12))

    def headroom(self, evidence: Any) -> Any:
        """How much better the system may be, if it is right where the reference is wrong."""
        return self.headroom_weight * likeness_to_gold(evidence)

    def interval(self, evidence: Any, sentences: Any) -> tuple[Any, Any, Any]:
        """The forecast for so many sentences, and its lower and upper bound."""
        forecast = np.clip(self.forecast(evidence), 0, 100)
        margin = REACH * np.hypot(self.shared_error(evidence), self.sentence_error / sentences**0.5)
        high = forecast + margin + self.headroom(evidence)
        return forecast, np.maximum(forecast - margin, 0), np.minimum(high, 100)

    def unlike(self, strangeness: pd.DataFrame) -> str:
        """Why a text lies outside the calibration by more than chance, if it does."""
        for key, limit in self.limits.items():
            mean, count = strangeness[key].mean(), max(strangeness[key].count(), 1)
            if mean > limit.most + 2 * limit.deviation / count**0.5:
                return _STRANGE[key].format(mean, limit.most)
        return ""


def likeness_to_gold(evidence: Any) -> Any:
    """The reference's doubt, as far as a system chooses spans as gold trees would.

    Gold trees take the sure spans and the unlikely ones as often as is due, which gives 1 − 1/4.
    Parsers weaker than the reference take too few of the one and too many of the other, and
    mostly stay under 0.2.
    """
    sure, unlikely = (
        evidence[f"{kind}_taken"] / np.maximum(evidence[f"{kind}_due"], 1e-6)
        for kind in ("sure", "unlikely")
    )
    return evidence["doubt"] * np.maximum(sure - unlikely / 4 - 0.2, 0)


@cache
def shipped() -> tuple[Calibration, str]:
    """The calibration, and its fingerprint."""
    return Calibration.model_validate_json(FILE.read_bytes()), file_fingerprint(FILE)[:12]
