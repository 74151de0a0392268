import pytest

import analysis
import corpora
from corpora import InputError

TEXT = """The well-fed dog cannot pay US$5.
Hello!
Nov. 3 was a long day.
It rained in Straße, too.
"""
TREES = """( ( the ( ( well ( - fed ) ) dog ) ) ( cannot ( pay N ) ) )
( ( nov. N ) ( was ( a ( <unk> day ) ) ) )
( it ( ( rained ( in strasse ) ) too ) )
"""


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-8")
    return corpora.load("text.txt")


def phrases(tree):
    return {" ".join(tree.words[i:j]) for _, i, j in tree.phrases if 1 < j - i < len(tree.words)}


def test_trees_over_other_tokens_keep_their_phrases(text, tmp_path):
    (tmp_path / "trees.txt").write_text(TREES)
    notes = []
    first, _, third, fourth = map(phrases, corpora.read_predictions("trees.txt", text, notes=notes))
    words = text[0].words
    subject = words[: words.index("dog") + 1]
    assert {" ".join(subject), " ".join(subject[1:]), " ".join(words[len(subject) :])} <= first
    assert {"was a long day", "a long day", "long day"} < third
    assert fourth == {"rained in Straße too", "rained in Straße", "in Straße"}
    assert "gold words that the parser cut differently" in " ".join(notes)
    assert analysis.agreement("trees.txt", input=text, baselines="right")["sentences"][0] == 3


@pytest.mark.parametrize(
    "trees",
    [
        TREES.replace("it ( ( rained ( in strasse ) ) too )", "we ( like ( cold soup ) )"),
        TREES + "( one ( more tree ) )\n",
        TREES.partition("\n")[2],
    ],
)
def test_trees_of_another_text_are_refused(text, tmp_path, trees):
    (tmp_path / "trees.txt").write_text(trees)
    with pytest.raises(InputError, match=r"trees\.txt"):
        analysis.agreement("trees.txt", input=text, baselines="right")


def test_a_treebanks_tokens_are_binding():
    gold = corpora.load(["(S (NP (JJ well-fed) (NNS dogs)) (VP (VBP bark) (RB less)))"])
    run = ["( ( ( well fed ) dogs ) ( bark less ) )"]
    with pytest.raises(InputError, match="--align characters"):
        analysis.evaluate(gold, run)


def test_agreement_takes_linear_time_and_a_file_agrees_with_its_copy(tmp_path):
    words = [f"a{n}-b" for n in range(3000)]
    (tmp_path / "text.txt").write_text(" ".join(words))
    tree = "( " + " ".join(f"( {word.replace('-', ' ( - ')} ) )" for word in words) + " )"
    rows = analysis.agreement({"a": [tree], "b": [tree]}, input=tmp_path / "text.txt")
    assert rows["agreement"][1] == 100
