import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from corpora import InputError


@pytest.mark.parametrize(
    ("table", "undefined", "reason"),
    [
        ({"x": [1], "sentence_f1": [1], "mean_length": [1]}, "rho", "needs 3 points, and has 1"),
        ({"x": [1, 1, 1], "sentence_f1": [1, 2, 3]}, "rho", "constant"),
        ({"x": [1, 2, None], "sentence_f1": [1, 2, 3]}, "rho", "has 2"),
        ({"x": [1, 2, 3], "sentence_f1": [1, 2, 3]}, "low", "perfect"),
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


def test_seeds_are_averaged_within_their_domain():
    table = pd.DataFrame(
        {"domain": [*"abcdef"], "x": [1, 2, 3, 4, 5, 6], "sentence_f1": [2, 1, 5, 3, 6, 4]}
    )
    seeds = pd.concat(
        table.assign(seed=n, sentence_f1=table["sentence_f1"] + n / 9) for n in range(4)
    )
    one, many = (analysis.correlate(each, factors=["x"]).iloc[0] for each in (table, seeds))
    assert many[["points", "rho", "p_value"]].tolist() == one[["points", "rho", "p_value"]].tolist()


@pytest.mark.parametrize("points", [5, 6, 7, 12])
def test_a_test_and_its_interval_agree(points):
    generator, found = np.random.default_rng(points), set()
    for _ in range(25):
        x, noise, lengths = generator.normal(size=(3, points))
        table = pd.DataFrame({"x": x, "sentence_f1": x + noise / 1.5, "mean_length": lengths})
        row = analysis.correlate(table, factors=["x"]).iloc[0]
        for kind in ("", "partial_"):
            if not np.isnan(row[f"{kind}low"]):
                found.add(
                    (row[f"{kind}p_value"] <= 0.05, row[f"{kind}low"] * row[f"{kind}high"] > 0)
                )
    assert found <= {(True, True), (False, False)}
    assert len(found) == 2 or points == 5


def test_a_huge_cell_is_refused(run, tmp_path):
    (tmp_path / "a.csv").write_text("domain,sentence_f1,mean_length\n" + "x" * 200_000 + ",1,2\n")
    result = run("correlate", tmp_path / "a.csv")
    assert (result.status, "line 2" in result.err) == (2, True)
