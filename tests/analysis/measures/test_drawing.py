import pytest

import analysis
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
