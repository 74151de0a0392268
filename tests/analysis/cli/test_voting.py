import pytest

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
