from itertools import pairwise

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora import InputError, Phrase, Tree, from_nltk, read_brackets, to_nltk, write_brackets
from corpora.trees.bracket_reader import read_forests
from corpora.trees.finding import MAX_DEPTH, Origin
from tests.corpora.strategies import trees

DOG = Tree(("a", "dog"), ("DT", "NN"), (Phrase("NP", 0, 2),))


@pytest.mark.parametrize(
    "text",
    [
        "(NP (DT a) (NN dog))",
        "(NP(DT a)(NN dog))",
        "( NP ( DT a ) ( NN dog ) )",
        "(NP\n\n\t(DT\n a)\n\n  (NN dog)\n)\n",
        "(NP\n\u00a0\u00a0(DT\u00a0a)\n\u00a0\u00a0(NN dog))",
        "*x*x*x*\n*x*  Copyright (C) 1995  *x*\n\n(NP (DT a) (NN dog))",
        "# text = a dog (1)\n(NP (DT a) (NN dog))",
    ],
)
def test_layout_does_not_matter(text):
    assert read_brackets(text) == [DOG]


def with_lines(blocks):
    parts = read_forests(blocks, Origin(str), "trees")
    return [each for lines, forest in parts for each in zip(lines, forest.trees(), strict=True)]


def test_trees_are_split_by_depth_and_know_their_lines():
    text = "(NP (DT a) (NN dog))(NP (DT a)\n(NN dog))\n\n(NP (DT a) (NN dog))"
    assert with_lines([text]) == [(1, DOG), (1, DOG), (4, DOG)]


@pytest.mark.parametrize(
    ("text", "words", "tags"),
    [
        ("(S (NN \\) (NN b\\))", ("\\", "b\\"), ("NN", "NN")),
        ("(S (CD 1\u00a01/2) (NN cups))", ("1\u00a01/2", "cups"), ("CD", "NN")),
        ("(S (NNP New \n York) (VB wins))", ("New York", "wins"), ("NNP", "VB")),
        ("(S (NP (NN Rex)) runs)", ("Rex", "runs"), ("NN", "")),
        ("(S (NFP :--RRB-) (# #))", (":-)", "#"), ("NFP", "#")),
        ("(s (np (dt a) (nn dog)))", ("a", "dog"), ("dt", "nn")),
        ("( ( a dog ) runs )", ("a", "dog", "runs"), ("",) * 3),
        ("((a big dog) runs)", ("a", "big", "dog", "runs"), ("",) * 4),
        ("( A ( red bus ) )", ("A", "red", "bus"), ("",) * 3),
        ("( ( a\u00a0dog ) runs )", ("a", "dog", "runs"), ("",) * 3),
    ],
)
def test_tokens(text, words, tags):
    (tree,) = read_brackets(text)
    assert (tree.words, tree.tags) == (words, tags)


@given(trees())
def test_writing_then_reading_changes_nothing(tree):
    assert read_brackets(write_brackets(tree), labelled=True) == [tree]


@given(trees(labels=[""], tags=[""], tokens=st.sampled_from(["a", "dog", "(x)", "I"])))
def test_unlabelled_trees_survive_too(tree):
    expected = tree if tree.phrases else Tree(tree.words, tree.tags, (Phrase("", 0, 1),))
    assert read_brackets(write_brackets(tree), labelled=False) == [expected]


def test_untagged_words_under_labels_stay_apart():
    tree = Tree(("a", "dog"), ("", ""), (Phrase("X", 0, 2),))
    assert read_brackets(write_brackets(tree)) == [tree]


@given(trees(), st.lists(st.integers(0, 80), max_size=4))
def test_block_boundaries_do_not_matter(tree, cuts):
    lines = write_brackets(tree).replace(" (", "\n(").splitlines(keepends=True)
    edges = [0, *sorted(cuts), len(lines) + 80]
    blocks = ["".join(lines[start:end]) for start, end in pairwise(edges)]
    assert [each for _, each in with_lines(filter(None, blocks))] == [tree]


@given(trees(tokens=st.sampled_from(["a", "dog", "3.5"])))
def test_nltk_reads_what_we_write(tree):
    theirs = nltk.Tree.fromstring(write_brackets(tree))
    assert to_nltk(tree) == theirs
    assert from_nltk(theirs) == tree


def test_deep_trees_need_no_recursion():
    text = "(S " * 5000 + "(NN a)" + ")" * 5000
    (tree,) = read_brackets(text)
    assert write_brackets(tree) == text
    assert from_nltk(to_nltk(tree)) == tree


def test_the_nesting_limit_is_exact():
    def nested(depth):
        return "(S " * (depth - 1) + "(NN a" + ")" * depth

    assert len(read_brackets(nested(MAX_DEPTH))) == 1
    with pytest.raises(InputError, match="nest more than 10,000"):
        read_brackets(nested(MAX_DEPTH + 1))


def test_nltk_reads_a_word_that_ends_in_a_backslash():
    (tree,) = read_brackets("(S (NN C:\\) (NN b))")
    assert nltk.Tree.fromstring(str(tree)).leaves() == ["C:&#92;", "b"]
    assert read_brackets(str(tree)) == [tree]
