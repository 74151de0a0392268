import numpy as np
import pytest
from scipy import stats

from analysis.stats.spearman import spearman


def points(count, seed=0):
    """Two variables, with ties, that both follow a third."""
    generator = np.random.default_rng(seed)
    length = generator.normal(size=count)
    return (*(2 * length + 2 * generator.normal(size=(2, count))).round(), length)


@pytest.mark.parametrize(("count", "tolerance"), [(5, 1e-9), (7, 1e-9), (15, 0.01)])
def test_rho_and_p_values_are_scipys(count, tolerance):
    x, y, _ = points(count)
    ours, theirs = spearman(x, y), stats.spearmanr(x, y)
    assert (ours.rho, ours.t_p_value) == pytest.approx((theirs.statistic, theirs.pvalue))
    permuted = stats.permutation_test(
        [stats.rankdata(y)],
        lambda ranks, axis: abs(stats.pearsonr(stats.rankdata(x), ranks, axis=axis).statistic),
        permutation_type="pairings",
        alternative="greater",
        rng=0,
    )
    assert ours.p_value == pytest.approx(permuted.pvalue, abs=tolerance)
    assert ours.p_method == ("exact" if count < 10 else "sampled")


def test_the_papers_table_6():
    result = spearman(range(9), [8, 7, 9, 5, 6, 3, 4, 2, 1])
    assert (round(result.rho, 3), round(result.t_p_value, 4)) == (-0.917, 0.0005)


def test_partial_rho_follows_the_textbook_formula():
    x, y, length = points(25)
    matrix = stats.spearmanr(np.transpose([x, y, length])).statistic
    xy, xz, yz = matrix[0, 1], matrix[0, 2], matrix[1, 2]
    result = spearman(x, y, control=length)
    assert result.rho == pytest.approx((xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2)))
    assert result.p_value == pytest.approx(result.t_p_value, abs=0.03)
    assert spearman(x, y).p_value < 0.05 < result.p_value


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    generator = np.random.default_rng(0)
    truth = 6 / np.pi * np.arcsin(0.6 / 2)
    draws = generator.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (200, 12))
    results = [spearman(*draw.T) for draw in draws]
    assert 0.92 <= np.mean([each.low < truth < each.high for each in results]) <= 0.99
