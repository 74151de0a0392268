import json

import pytest
from hypothesis import given

from corpora import (
    Sentence,
    Tree,
    as_sentences,
    load,
    read_brackets,
    restore_punctuation,
    write_brackets,
)
from corpora.trees.tokenising import tokenise
from tests.corpora.strategies import trees


def clean(tree):
    sentence = load([tree], format="trees")[0]
    return sentence.tree, sentence.punctuation


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("( (S-1 (NP-SBJ=2 (NN-X a)) (VB b) (. .)) )", "(S (NP (NN a)) (VB b))"),
        ("(S (NP (-NONE- *)) (VP (VB go) (RB home)))", "(S (VP (VB go) (RB home)))"),
        ("(TOP (ROOT ( (NP (DT a) (NN b)))))", "(NP (DT a) (NN b))"),
        ("( (CODE <x>) (S (NN a) (VB b)) (. .))", "(S (NN a) (VB b))"),
        ("(TOP (NP (NN a)) (VP (VB b)))", "(TOP (NP (NN a)) (VP (VB b)))"),
        ("(TOP (UH hi))", "(UH hi)"),
        ("(S ( (NN a)) (HYPH -) (NFP *) (NN %) ($ $))", "(S ( (NN a)) (HYPH -) (NFP *) (NN %))"),
        ("( ( a dog ) , ( runs . ) )", "( ( a dog ) ( runs ) )"),
    ],
)
def test_clean(raw, cleaned):
    assert write_brackets(clean(read_brackets(raw)[0])[0]) == cleaned


def test_only_visible_tokens_are_kept_as_punctuation():
    (raw,) = read_brackets("(S (`` ``) (CODE x) (NN a) (-NONE- *T*) (, ,) (: --) (NN b) (. .))")
    tree, punctuation = clean(raw)
    # As JSON, a position that was a bool would show.
    assert json.dumps(punctuation) == '[[0, "``"], [1, ","], [1, "--"], [2, "."]]'
    assert json.dumps(tree.phrases) == '[["S", 0, 2]]'


@given(trees().filter(lambda tree: "NN" in tree.tags))
def test_restored_punctuation_cleans_away_again(raw):
    tree, punctuation = clean(raw)
    restored = restore_punctuation(tree, Sentence("", tree.words, punctuation=punctuation))
    assert clean(restored) == (tree, punctuation)


def test_punctuation_goes_into_the_lowest_phrase_around_it():
    (sentence, empty) = as_sentences(['"red, big bus, go!"', "..."])
    (tree,) = read_brackets("(S (N (J red) (N (J big) (N bus))) (V go))")
    assert write_brackets(restore_punctuation(tree, sentence)) == (
        "(S (`` \") (N (J red) (, ,) (N (J big) (N bus))) (, ,) (V go) (. !) ('' \"))"
    )
    assert write_brackets(restore_punctuation(Tree((), (), ()), empty)) == "( (: ...))"


def test_amounts_keep_their_sign_and_parentheticals_their_brackets():
    written = (
        "(S (NP (NP (NNS Fees)) (PRN (-LRB- -LCB-) (NP (QP ($ US$) (CD 5) (CD million))) "
        "(-RRB- -RCB-))) (VP (VBD hit) (NP (# #) (CD 9))) (. .))"
    )
    tree, marks = clean(read_brackets(written)[0])
    assert str(restore_punctuation(tree, Sentence("", tree.words, punctuation=marks))) == written


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A dog runs. It can't stop!", "A dog runs . It ca n't stop !"),
        ("the dog’s “well-fed” pups' bowl…", "the dog 's “ well-fed ” pups ' bowl …"),
        ("$1,200.50 at 10:30 in the U.S., 5%", "$ 1,200.50 at 10:30 in the U.S. , 5 %"),
        ("red,white and/or blue.Two AT&T men", "red , white and/or blue . Two AT&T men"),
        ("see https://example.org/a?b=1.", "see https://example.org/a?b=1 ."),
        ("cafe\u0301\u00a0au\u200b\tlait", "café au lait"),
        ("बिल्ली सो रही है।", "बिल्ली सो रही है ।"),
        ("แมวที่นี่ كَتَبَ، שָׁלוֹם! می\u200cروم", "แมวที่นี่ كَتَبَ ، שָׁלוֹם ! می\u200cروم"),
        ("3½ m² ❤\ufe0f", "3½ m² ❤\ufe0f"),
        ("\x1b[32mgo\x1b[0m 👩\u200d💻", "go 👩\u200d💻"),
    ],
)
def test_tokenise_and_again(text, tokens):
    assert tokenise(text) == tokens.split()
    assert tokenise(tokens) == tokens.split()


def test_every_line_gives_one_sentence():
    sentences = as_sentences(["a -LRB- b )", "", "?!", "c"])
    assert [each.words for each in sentences] == [("a", "b"), (), (), ("c",)]
    assert sentences[0].punctuation == ((1, "("), (2, ")"))
