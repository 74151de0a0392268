import pytest

import analysis
import corpora

VOTERS = ["--pred", "right=r*.txt", "--pred", "left.txt"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, tree in {
        "r1": "( a ( b c ) )",
        "r2": "( a ( b c ) )",
        "left": "( ( a b ) c )",
    }.items():
        (tmp_path / f"{name}.txt").write_text(tree + "\n")


@pytest.mark.parametrize(
    ("weights", "span"),
    [([], (1, 3)), (["left=1.5"], (1, 3)), (["left=2.5"], (0, 2)), (["0.4", "1"], (0, 2))],
)
def test_weights_decide(run, weights, span):
    result = run("vote", *VOTERS, *(f"--weight={each}" for each in weights))
    assert corpora.read_brackets(result.out)[0].phrases[0][1:] == span


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (VOTERS[2:], "at least two"),
        ([*VOTERS, "--weight", "up=2"], "each of right, left"),
        ([*VOTERS, "--weight", "left=-1"], "none negative"),
        ([*VOTERS, "--out", "r2.txt"], "overwrite the input"),
        ([*VOTERS, "--pred", "none*.txt"], "No file matches"),
    ],
)
def test_a_bad_vote(run, options, message):
    result = run("vote", *options)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("scale", ["e-50", "e39"])
def test_only_the_ratio_of_weights_matters(run, scale):
    result = run("vote", *VOTERS, f"--weight=1{scale}", f"--weight=3{scale}")
    assert corpora.read_brackets(result.out)[0].phrases[0][1:] == (0, 2)


def test_a_failed_parse_has_no_vote_and_agrees_with_nothing_in_either_place(run, tmp_path):
    (tmp_path / "a.txt").write_text("( ( a b ) c )\n(())\n")
    (tmp_path / "b.txt").write_text("( ( a b ) c )\n( d e )\n")
    for one, other in (("a.txt", "b.txt"), ("b.txt", "a.txt")):
        voted = corpora.read_brackets(run("vote", "--pred", one, "--pred", other).out)
        assert voted[1].words == ("d", "e")
        assert analysis.agreement([one, other])["agreement"][1] == 50


def test_a_sentence_that_is_too_long_is_written_as_a_failure(run, tmp_path):
    text = "( " + " ".join(["word"] * 301) + " )\n"
    for name in "ab":
        (tmp_path / name).write_text(text)
    assert run("vote", "--pred", "a", "--pred", "b").out == "(())\n"
