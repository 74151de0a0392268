import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.stats.spearman import spearman
from corpora import InputError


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


@pytest.mark.parametrize(
    ("table", "undefined", "reason"),
    [
        ({"x": [1], "sentence_f1": [1], "mean_length": [1]}, "rho", "needs 3 points, and has 1"),
        ({"x": [1, 1, 1], "sentence_f1": [1, 2, 3]}, "rho", "constant"),
        ({"x": [1, 2, None], "sentence_f1": [1, 2, 3]}, "rho", "has 2"),
        ({"x": [1, 2, 3], "sentence_f1": [1, 2, 3]}, "low", "perfect"),
        ({"x": [1, 3, 2], "sentence_f1": [1, 2, 3]}, "low", "needs 4 points"),
        ({"x": [1, 3, 2], "sentence_f1": [1, 2, 3]}, "partial_rho", "no column mean_length"),
        (
            {"x": [1, 2, 3, 4], "sentence_f1": [2, 1, 3, 4], "mean_length": [9, 8, 7, 6]},
            "partial_rho",
            "ranks as the control",
        ),
    ],
)
def test_what_is_undefined_has_a_reason(table, undefined, reason):
    row = analysis.correlate(pd.DataFrame(table), factors=["x"]).iloc[0]
    assert np.isnan(row[undefined])
    assert reason in row["note"]


def test_text_in_a_column_is_refused():
    with pytest.raises(InputError, match="Row 2 of the table has 'high'"):
        analysis.correlate(pd.DataFrame({"sentence_f1": [1, "high"], "mean_length": [1, 2]}))


def test_a_domains_row_agrees_with_the_other_analyses(predict):
    targets = [("sample", predict("sample", "right"))]
    table = analysis.domain_table("sample/captions", targets, by_genre=True)
    assert "all" not in set(table["genre"])
    row = table.set_index("domain").loc["news"]
    score = analysis.evaluate("sample/news", baselines="right").iloc[0]
    rates = analysis.overlap("sample/captions", "sample/news").set_index("factor")
    assert (row["sentence_f1"], row["mean_length"]) == (score["sentence_f1"], score["mean_length"])
    assert row["lexical_rule_type_rate"] == rates.loc["lexical_rule", "type_rate"]
    assert row["unknown_token_rate"] == pytest.approx(rates.loc["word", "unknown_token_rate"])
    rho = analysis.correlate(table).set_index("factor").loc["word_instance_rate", "rho"]
    assert rho == pytest.approx(
        stats.spearmanr(table["word_instance_rate"], table["sentence_f1"])[0]
    )


def test_columns_that_go_unused_are_named():
    table = pd.DataFrame({"sentence_f1": [1, 2, 3], "mean_length": [3, 1, 2], "depth": [1, 3, 2]})
    assert "Not used: depth" in analysis.correlate(table).attrs["notes"][0]
    assert not analysis.correlate(table, factors=["depth"]).attrs["notes"]
