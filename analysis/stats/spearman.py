"""Spearman's ρ, plain or partial, with a permutation p-value and an interval."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.stats.significance import CONFIDENCE, TIE_TOLERANCE, as_extreme

EXACT_UP_TO = 9
SAMPLED_PERMUTATIONS = 49_999
COLUMNS = ("points", "rho", "p_value", "p_method", "t_p_value", "low", "high")


@dataclass(frozen=True)
class Correlation:
    """``p_value`` is from permutations and ``t_p_value`` from Student's t; both are two-sided."""

    points: int
    rho: float = np.nan
    p_value: float = np.nan
    p_method: str = ""
    t_p_value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    note: str = ""


def spearman(
    x: ArrayLike, y: ArrayLike, *, control: ArrayLike | None = None, seed: int = 0
) -> Correlation:
    """The correlation of the ranks of the complete points, after regressing out ``control``'s.

    >>> result = spearman([1, 2, 3, 4], [10, 30, 20, 40])
    >>> round(result.rho, 3), round(result.p_value, 3), result.p_method
    (0.8, 0.333, 'exact')
    """
    from scipy import stats

    values = np.array([x, y] if control is None else [x, y, control], float)
    values = values[:, ~np.isnan(values).any(axis=0)]
    variables, points = values.shape
    if points <= variables:
        return Correlation(points, note=f"ρ needs {variables + 1} points, and has {points}.")
    if (np.ptp(values, axis=1) == 0).any():
        return Correlation(points, note="ρ is undefined where a variable is constant.")

    ranks = stats.rankdata(values, axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    controls = ranks[2:] / np.linalg.norm(ranks[2:], axis=1, keepdims=True)
    residuals = ranks[:2] - ranks[:2] @ controls.T @ controls
    norms = np.linalg.norm(residuals, axis=1, keepdims=True)
    if norms.min() < TIE_TOLERANCE:
        reason = "ρ is undefined where a variable ranks as the control does."
        return Correlation(points, note=reason)
    one, other = residuals / norms

    rho = float(np.clip(one @ other, -1, 1))
    sizes = _permuted_sizes(one, other, controls, seed)
    p_value, method = as_extreme(sizes), "exact" if points <= EXACT_UP_TO else "sampled"
    if abs(rho) > 1 - TIE_TOLERANCE:
        reason = "A perfect ρ has no t statistic and no interval."
        return Correlation(points, float(np.sign(rho)), p_value, method, note=reason)
    freedom, level = points - variables, 1 - CONFIDENCE
    t_p_value = 2 * stats.t.sf(abs(rho) * np.sqrt(freedom / (1 - rho**2)), freedom)
    # The greatest |ρ| that the test does not call significant.
    critical = np.sort(sizes)[-1 - int(level * len(sizes))] + TIE_TOLERANCE
    if control is not None:  # permuting residuals is only approximate, and too bold on few points
        t = stats.t.isf(level / 2, freedom)
        critical = max(critical, t / np.sqrt(freedom + t**2))
        p_value, method = max((p_value, method), (t_p_value, "t"))
    return Correlation(points, rho, p_value, method, t_p_value, *_interval(rho, critical))


def _interval(rho: float, critical: float) -> tuple[float, float]:
    """The true values from which ρ is no further than the test allows, so that the two agree.

    Distance is in Fisher's z, whose deviation grows with the true value as Bonett and Wright (2000)
    give it for Spearman's ρ.
    """
    if critical >= 1:
        return -1.0, 1.0
    bounds = np.zeros(2)
    for _ in range(50):
        margins = np.array([-1, 1]) * np.arctanh(critical) * np.sqrt(1 + bounds**2 / 2)
        bounds = np.tanh(np.arctanh(rho) + margins)
    return float(bounds[0]), float(bounds[1])


def _permuted_sizes(one: NDArray, other: NDArray, controls: NDArray, seed: int) -> NDArray:
    """|ρ| if one side's residuals are permuted and the control taken out (Freedman and Lane)."""
    permuted = other[_orders(len(one), seed)]
    norms = np.sqrt(np.maximum(1 - ((permuted @ controls.T) ** 2).sum(axis=1), TIE_TOLERANCE))
    return np.abs(permuted @ one) / norms


@cache
def _orders(points: int, seed: int) -> NDArray[np.integer]:
    """Every order of so many points, or a sample of them; the observed order comes first."""
    if points <= EXACT_UP_TO:
        return np.array(list(permutations(range(points))), np.uint8)
    identity = np.arange(points, dtype=np.min_scalar_type(points))
    orders = np.tile(identity, (SAMPLED_PERMUTATIONS + 1, 1))
    orders[1:] = np.random.default_rng(seed).permuted(orders[1:], axis=1)
    return orders
