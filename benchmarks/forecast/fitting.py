"""Fitting a calibration to cases: a row for each system on each domain, with and without marks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.measures.forecasting.calibration import (
    LEVEL,
    REACH,
    Calibration,
    Limit,
    likeness_to_gold,
)

FEATURES = ["expected", "two_words", "unpunctuated"]
#: These are made from the test's own gold trees. They fit only how far an interval reaches up.
FROM_GOLD = ["corrupted gold", "helped by gold"]


@dataclass(frozen=True)
class Fold:
    """Masks of the cases of one domain and kind, and of those that share neither with them."""

    domain: str
    kind: str
    left_out: NDArray
    others: NDArray


def folds(cases: pd.DataFrame) -> Iterator[Fold]:
    domains, kinds = (cases[column].to_numpy(str) for column in ("domain", "kind"))
    for domain, kind in dict.fromkeys(zip(domains, kinds, strict=True)):
        here, alike = domains == domain, kinds == kind
        yield Fold(domain, kind, here & alike, ~here & ~alike)


def fit(cases: pd.DataFrame) -> Calibration:
    """Least squares, with the interval sized by the errors on domains and kinds left out."""
    is_real = ~cases["kind"].isin(FROM_GOLD).to_numpy()
    design, true = cases[FEATURES].assign(one=1).to_numpy(), cases["true"].to_numpy()

    def solve(rows: NDArray) -> NDArray:
        return np.linalg.lstsq(design[rows & is_real], true[rows & is_real])[0]

    errors = true.copy()
    for fold in folds(cases):
        errors[fold.left_out] -= design[fold.left_out] @ solve(fold.others)
    *weights, intercept = solve(is_real)
    calibration = Calibration(
        intercept=intercept,
        weights=dict(zip(FEATURES, weights, strict=True)),
        model_error=0,
        sentence_error=np.sqrt(cases["variance"][is_real].mean()),
        headroom_weight=0,
    )
    others = calibration.shared_error(cases) ** 2 + calibration.sentence_error**2 / cases["size"]
    needed = ((errors / REACH) ** 2 - others)[is_real]
    calibration.model_error = np.sqrt(max(np.quantile(needed, LEVEL), 0))
    # The weight that makes the upper bound the best estimate of its quantile.
    excess = errors - REACH * np.sqrt(calibration.model_error**2 + others.to_numpy())
    weights = np.linspace(0, 10, 101)
    above = excess - weights[:, None] * likeness_to_gold(cases).to_numpy()
    loss = np.maximum(above * (1 + LEVEL), above * (LEVEL - 1)).sum(axis=1)
    calibration.headroom_weight = weights[loss.argmin()]
    return calibration


def limits(strangeness: pd.DataFrame) -> dict[str, Limit]:
    """As far beyond the strangest domain as that is beyond the median one."""
    groups = strangeness.groupby(["domain", "form"])
    means, deviations = groups.mean(), groups.std().mean()
    most = 2 * means.max() - means.median()
    return {key: Limit(most=most[key], deviation=deviations[key]) for key in means}
