import struct

import pytest

import analysis
import reports
from corpora import InputError
from tests.analysis.trees import corpus_of, left_branching, right_branching

GOLD = corpus_of([right_branching("a"), right_branching("abc"), left_branching("def")])


def test_sentences_are_chosen_by_id_or_else_by_number():
    frame = analysis.draw(GOLD, baselines="right", sentences=["1", 3])
    assert frame[["words", "sentence_f1"]].to_numpy().tolist() == [["a b c", 100], ["d e f", 0]]
    assert frame["predicted"][1] == "(X (X d) (X (X e) (X f)))"


def test_by_default_the_first_parser_chooses():
    frame = analysis.draw(GOLD, [left_branching(each.words) for each in GOLD], baselines="right")
    assert frame[["system", "words"]].to_numpy().tolist()[:2] == [
        ["predicted", "d e f"],
        ["right", "d e f"],
    ]


@pytest.mark.parametrize(("name", "message"), [("9", "from 1 to 3"), ("0", "has one word")])
def test_a_sentence_that_cannot_be_drawn(name, message):
    with pytest.raises(InputError, match=message):
        analysis.draw(GOLD, baselines="right", sentences=[name])


def test_a_tree_that_is_too_large_is_refused_and_a_deep_one_takes_little_memory(tmp_path):
    def rows(size):
        return analysis.draw(corpus_of([right_branching(["word"] * size)]), baselines="left")

    with pytest.raises(InputError, match="The limit is 200 words"):
        reports.plot_trees(rows(900), tmp_path / "a.png")
    reports.plot_trees(rows(100), tmp_path / "a.png")
    width, height = struct.unpack(">II", (tmp_path / "a.png").read_bytes()[16:24])
    assert width * height <= 25_000_000
