"""What a notebook holds gives what a file gives."""

import nltk
import numpy as np
import pytest

import analysis
import corpora
from corpora import InputError

GOLD = [
    "(TOP (S (NP-SBJ (DT The) (NN dog)) (VP (VBZ runs) (RB fast)) (. .)))",
    "(TOP (S (NP (PRP We))\n (VP (VBD won) (NP (DT the) (NN cup)))))",
]
PREDICTED = [
    "(X (T the) (X (T dog) (X (T runs) (T fast))) (T .))",
    "(X (T we) (X (T won) (X (T the) (T cup))))",
]
SPANS = [[(1, 4), (2, 4)], [(2, 4), (1, 4), (0, 4)]]


def nltks(strings):
    return [nltk.Tree.fromstring(each) for each in strings]


@pytest.mark.parametrize(
    ("gold", "predictions"),
    [
        (GOLD, PREDICTED),
        (nltks(GOLD), nltks(PREDICTED)),
        (GOLD, SPANS),
        (GOLD, {"a": [SPANS, nltks(PREDICTED)]}),
        (corpora.read_brackets("".join(GOLD)), [np.array(each) for each in SPANS]),
    ],
)
def test_every_form_gives_the_same_score(gold, predictions):
    row = analysis.evaluate(gold, predictions).iloc[0]
    assert (row["sentence_f1"], row["NP"], row["sentences"]) == (75, 50, 2)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([[(0, 2), (1, 4)], []], r"Sentence 1: words\[1:4\] cross words\[0:2\]"),
        ([[], [(2, 5)]], r"Sentence 2: .*\[2:5\] does not fit 4 words"),
        ([[(0, 3), (1, 3)], [(2, 3)]], "inclusive"),
        ([[(0, 4)]], "1 predicted trees for the 2"),
        ([PREDICTED[0], PREDICTED[1].replace("cup", "game")], "^predictions, item 2"),
        (nltks(PREDICTED)[0], "one tree"),
    ],
)
def test_what_is_no_tree_is_refused(predictions, message):
    with pytest.raises(InputError, match=message):
        analysis.evaluate(GOLD, predictions)


@pytest.mark.parametrize("source", [["The dog won."], [["the", "dog", "won"]]])
def test_sentences_are_a_corpus(source):
    assert analysis.overlap(source, nltks(GOLD))["instance_rate"].tolist() == [50]


def test_a_corpus_has_items_which_show_themselves():
    corpus = corpora.load(GOLD)
    assert (corpus[-1].id, corpus[-1].words[0], len(corpus[:1])) == ("2", "We", 1)
    assert ">dog</text>" in corpus[0]._repr_svg_() == corpus[0].tree._repr_svg_()
    assert "&lt;b&gt;" in corpora.read_brackets("(<b> (a b))")[0]._repr_svg_()
