"""The calibration that ships: weights for the evidence, the size of its errors, and its limits."""

from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from corpora import file_fingerprint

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
