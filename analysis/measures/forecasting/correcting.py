"""Correcting a forecast by gold trees for a few of the text's sentences."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.measures.forecasting.calibration import LEVEL, Calibration
from corpora import Corpus, InputError, Sentence, Tree, read_predictions
from corpora.trees.spelling import letters

FEWEST_TREES = 10
_OFFSETS = np.linspace(-100, 100, 20_001)
#: The degrees of freedom of the prior. With so few, the trees overrule it where they disagree.
_PRIOR_FREEDOM = 2


def corrected(
    calibration: Calibration, evidence: pd.DataFrame, known: NDArray, *, trusted: bool
) -> tuple[float, float, float]:
    """The forecast and its bounds, given each sentence's true F1 in ``known``, or else NaN.

    Those sentences count as they are. The others' forecasts move by one offset, for which the
    known errors give the likelihood and the calibration, if it is ``trusted``, the prior.
    """
    forecasts, is_known = calibration.forecast(evidence).to_numpy(), np.isfinite(known)
    errors, rest = (known - forecasts)[is_known], np.count_nonzero(~is_known)
    if not rest:
        return (float(known.mean()),) * 3
    # A few sentences may err alike by chance.
    noise = max(errors.std(ddof=1), calibration.sentence_error / 2)
    spread = noise * np.sqrt(1 / len(errors) + 1 / rest)
    density = _student((_OFFSETS - errors.mean()) / spread, len(errors) - 1)
    if trusted:
        means = evidence.mean()
        parts = calibration.shared_error(means), calibration.headroom(means) / 2, noise / rest**0.5
        density *= _student(_OFFSETS / np.linalg.norm(parts), _PRIOR_FREEDOM)
    shares = [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]
    offsets = np.interp(shares, density.cumsum() / density.sum(), _OFFSETS)
    others = np.clip(forecasts[~is_known].mean() + offsets, 0, 100)
    forecast, low, high = (known[is_known].sum() + rest * others) / len(known)
    return forecast, low, high


def _student(deviations: NDArray, freedom: int) -> NDArray:
    """The density of Student's t, but for a constant factor."""
    return (1 + deviations**2 / freedom) ** (-(freedom + 1) / 2)


def check_known_trees(gold: Corpus, text: Corpus) -> None:
    """Each gold tree to calibrate on must be of a sentence of the text."""
    wanted = {_spelt(each) for each in text}
    for sentence in gold:
        if sentence.tree is None:
            raise InputError(
                f"{gold.name}: sentence {sentence.id} has no tree. Calibrate on gold trees."
            )
        if len(sentence.words) > 1 and _spelt(sentence) not in wanted:
            raise InputError(
                f"{gold.name}: sentence {sentence.id} is not in {text.name}: "
                f"{' '.join(sentence.words)!r}. Add it to the text, and parse it too."
            )


def trees_for(sentences: Sequence[Sentence], gold: Corpus) -> list[Tree | None]:
    """Each sentence's tree, if it was given. One tree serves one copy of a repeated sentence."""
    unused: dict[str, list[Tree | None]] = {}
    for sentence in gold:
        unused.setdefault(_spelt(sentence), []).append(sentence.tree)
    trees = [(unused.get(_spelt(each)) or [None]).pop(0) for each in sentences]
    if (usable := len(trees) - trees.count(None)) < FEWEST_TREES:
        raise InputError(
            f"{gold.name} has trees for {usable} of the sentences that are scored. "
            f"Calibrate on at least {FEWEST_TREES}."
        )
    given = Corpus(gold.name, tuple(compress(sentences, trees)))
    laid = iter(read_predictions([*filter(None, trees)], given, align="characters", notes=[]))
    return [tree and next(laid) for tree in trees]


def _spelt(sentence: Sentence) -> str:
    return "".join(map(letters, sentence.words))
