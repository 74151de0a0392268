import numpy as np
import pytest
from hypothesis import given, settings

import analysis
from corpora import InputError
from tests.analysis.trees import gold_and_predicted, left_branching, plain_scores, right_branching


@settings(max_examples=15)
@given(gold_and_predicted())
def test_agreement_is_f1_against_each_other_and_self_f1_between_seeds(pair):
    one, other = pair
    f1 = plain_scores(one, other, "no-root")["sentence_f1"]
    frame = analysis.agreement({"a": [one, other, other], "b": one})
    assert frame["pairs"].tolist() == [3, 3, 3, 0]
    mixed = (2 * f1 + 100) / 3
    assert frame["agreement"].tolist() == pytest.approx([mixed] * 3 + [np.nan], nan_ok=True)
    assert frame["agreement_sd"][0] == pytest.approx(np.std([f1, f1, 100], ddof=1))


def test_the_command_prints_a_matrix_and_needs_no_gold(run, tmp_path):
    (tmp_path / "a.txt").write_text("( a ( b ( c d ) ) )\n")
    (tmp_path / "b.txt").write_text("( ( a b ) ( c d ) )\n")
    (tmp_path / "text.txt").write_text("a b c d\n")
    files = ["--pred", f"my_rho={tmp_path}/[ab].txt", "--baseline", "right"]
    for given_text in ([], ["--input", tmp_path / "text.txt"]):
        assert [
            line.split() for line in run("agreement", *files, *given_text).out.splitlines()[-2:]
        ] == [
            ["right", "n/a", "75.00"],
            ["my_rho", "75.00", "50.00"],
        ]
    assert (
        r"System & right-branching & my\_rho" in run("agreement", *files, "--format", "latex").out
    )


@pytest.mark.parametrize(("baselines", "message"), [((), "two runs"), ("oracle", "needs gold")])
def test_what_cannot_agree_is_refused(baselines, message):
    with pytest.raises(InputError, match=message):
        analysis.agreement([right_branching("abc"), left_branching("abc")], baselines=baselines)
