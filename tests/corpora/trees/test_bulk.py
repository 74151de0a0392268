"""The array reader gives what the ordinary one gives, errors included."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora import InputError, Language, write_brackets
from corpora.trees.brackets import parse_trees
from corpora.trees.bulk import BulkReader
from corpora.trees.cleaning import clean
from corpora.trees.notation import Notation
from tests.corpora.strategies import TOKENS, trees

LANGUAGES = st.sampled_from(
    [None, Language(), replace(Language(), metadata=("NP", "DT"), marks=True, wrappers=("S",))]
)
PIECES = ["(", ")", "(S ", "(TOP ", "(NN a)", "(. .)", "(_ b)", "c", " ", "\n", "\n# (", "<p>"]
PIECES += ["(NN a b)", "(LONG-LABEL -LRB-long-word)", "\u00a0"]


def outcome(read):
    try:
        return list(read)
    except InputError as error:
        return str(error)


def ordinary(lines, notation, language):
    for line, raw in parse_trees(lines, "x", notation):
        tree, marks = clean(raw, language) if language else (raw, ())
        yield line, tree, marks, len(raw.words) - len(tree.words) - len(marks)


@given(
    st.lists(
        trees(tokens=TOKENS.filter(lambda each: each.split() == [each])), min_size=1, max_size=4
    ),
    st.sampled_from(["(", " (", "\n ("]),
    LANGUAGES,
)
def test_on_trees_it_never_hands_over(forest, opening, language):
    text = "\n" + "\n\n".join(map(write_brackets, forest)).replace(" (", opening)
    for blocks in ([text], text.splitlines(keepends=True)):
        once = [blocks].pop
        found = BulkReader(Notation.TAGGED, language).read(once, "x")
        assert list(found) == list(ordinary(blocks, Notation.TAGGED, language))


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(Notation), LANGUAGES)
def test_on_any_text(pieces, notation, language):
    lines = "".join(pieces).splitlines(keepends=True)
    found = BulkReader(notation, language).read(lambda: lines, "x")
    assert outcome(found) == outcome(ordinary(lines, notation, language))


@pytest.mark.parametrize("depth", [9_999, 10_000])
def test_at_the_limit_of_depth(depth):
    lines = ["(S (NN a) " * depth + ")" * depth]
    found = BulkReader(Notation.TAGGED).read(lambda: lines, "x")
    assert outcome(found) == outcome(ordinary(lines, Notation.TAGGED, None))
