import json

import pytest

import corpora
from corpora import InputError

GOLD = """\
( (S (NP (CD 1,200) (NN %)) (, ,) (VP (VBD rose) (NP (-NONE- *)) (RB Fast)) (. .)) )
(INTJ (UH Hi) (. !))
(X (: ...))
(NP ($ US$) (CD 5) (NNS :--RRB-) (POS ') ('' '))
"""
SPANS = [{(0, 2), (2, 4), (0, 4)}, set(), {(0, 3)}]


@pytest.fixture
def gold(write):
    return corpora.load(write("gold.mrg", GOLD))


def cpcfg(words, spans):
    return json.dumps([words, [], [], [], spans, "ignored"]) + "\n"


@pytest.mark.parametrize(
    "predicted",
    [
        GOLD,
        "(NT-1 (NT-2 (T-1 N) (T-2 %)) (NT-3 (T-1 <unk>) (T-4 fast)))\n"
        "(NT-1 (T-1 N) (T-1 :--rrb-) (T-2 '))",
        "( ( 1,200 % ) , ( rose Fast ) . )\n( Hi ! )\n( ... )\n( US$ 5 :--RRB- ' ' )",
        "( ( N % ) ( <unk> ( <unk> fast ) ) <unk> )\n\n( <unk> N <unk> ' ' )",
        "((N %) (rose fast))\n(hi)\n(N :--RRB- ')",
        "(TOP (S (X (A N) (A %)) (X (A rose) (A fast))))\n(TOP (A hi))\n(X (A 5) (A <unk>) (A '))",
        cpcfg(["N", "%", "rose", "fast"], [[0, 1], [2, 3], [0, 3]]) + cpcfg("N :-) '", [[0, 2]]),
    ],
)
def test_other_parsers_output(write, gold, predicted):
    trees = corpora.read_predictions(write("pred.txt", predicted), gold)
    assert [tree.words for tree in trees] == [sentence.words for sentence in gold]
    assert [{p[1:] for p in tree.phrases if p.end - p.start > 1} for tree in trees] == SPANS


def test_labels_stay_whole(write):
    gold = corpora.load(write("gold.txt", "a dog"))
    (tree,) = corpora.read_predictions(write("pred.txt", "(NT-3 (T-5 a) (T-6 dog))"), gold)
    assert corpora.write_brackets(tree) == "(NT-3 (T-5 a) (T-6 dog))"


def test_the_gold_words_decide_whether_trees_have_labels(write):
    gold = corpora.load(write("gold.txt", "a red bus"))
    (tree,) = corpora.read_predictions(write("pred.txt", "(a (red bus))"), gold)
    assert [phrase[1:] for phrase in tree.phrases] == [(1, 3), (0, 3)]


FIRST, LAST = "( N % rose fast )\n", "( N :--RRB- ' )\n"


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("( N % fell fast )\n" + LAST, "gold:      1,200 % rose Fast\n  predicted: N % fell fast"),
        ("( N rose fast )\n" + LAST, "line 1: the words differ from sentence 1"),
        ("( 7 % rose fast )\n" + LAST, "line 1: the words differ from sentence 1"),
        (FIRST + "( bye )\n" + LAST, "line 2: the words differ from sentence 2"),
        (FIRST + "( a b c )\n", "line 2: the words differ from sentence 3"),
        (FIRST, "it ends after 1 of the 3 sentences"),
        (FIRST + LAST + FIRST, "line 3: this tree is beyond the 3 sentences"),
        ("\n", "the file is empty"),
    ],
)
def test_mismatches_stop(write, gold, predicted, message):
    with pytest.raises(InputError, match=message):
        corpora.read_predictions(write("pred.txt", predicted), gold)


def test_real_gold_files_are_their_own_predictions(data):
    for path in (data / "mctb" / "forum.txt", *sorted((data / "masc" / "twitter").iterdir())):
        gold = corpora.load(path)
        for tree, sentence in zip(corpora.read_predictions(path, gold), gold, strict=True):
            assert [p[1:] for p in tree.phrases] == [p[1:] for p in sentence.tree.phrases]


def test_real_vgnsl_output(data, write):
    lines = (data / "coco" / "trees" / "test.txt").read_text().splitlines()[:20]
    gold = corpora.load(write("gold.txt", "\n".join(lines)))
    trees = corpora.read_predictions(data / "formats" / "vgnsl-unlabelled.txt", gold)
    assert [tree.words for tree in trees] == [sentence.words for sentence in gold]
