"""Phrases in the user's own text, from Python and the command line."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corpora
import parser
from tests.conftest import ROOT

MODEL = ROOT / "tests/stored/version-1/learned"
#: What is typed, and the words that it is.
PIECES = {
    "dog": ["dog"],
    "doesn’t": ["does", "n't"],
    "“old”": ["old"],
    '"cat\'s"': ["cat", "'s"],
    "(5%)": ["5", "%"],
    "cafe\u0301": ["café"],
    "\u1112\u1161\u11ab": ["한"],
    "hy\xadphen": ["hyphen"],
    "\x1b[1mbold\x1b[0m": ["bold"],
    "👩\u200d🔬": ["👩\u200d🔬"],
    "👍🏽": ["👍🏽"],
    "-LRB-": [],
    "...": [],
}
SPACES = [" ", "  ", "\t", "\xa0", "\u2009", "\x85", "\u2028", "\u3000", " \u200b", "\x00"]


@pytest.fixture(scope="module")
def model():
    return parser.load(MODEL)


def words_of(text):
    return corpora.as_sentences([text])[0].words


@given(st.lists(st.tuples(st.sampled_from(SPACES), st.sampled_from(list(PIECES))), max_size=8))
def test_a_phrase_is_the_text_between_its_offsets(model, parts):
    text = "".join(space + piece for space, piece in parts)
    (parse,) = model.score([text])
    words = [word for _, piece in parts for word in PIECES[piece]]
    assert (list(parse.tree.words), parse.text) == (words, text)
    spans = sorted(parse.tree.phrases, key=lambda phrase: (phrase.start, -phrase.end))
    for phrase, (_, i, j) in zip(parse.phrases, spans, strict=True):
        assert text[phrase.start : phrase.end] == phrase.text == phrase.text.strip()
        # Cut off from its verb, a clitic is tokenised in another way, so only letters count.
        assert letters("".join(words_of(phrase.text))) == letters("".join(words[i:j]))
        assert 0 <= phrase.confidence <= 1


def letters(text):
    return [char for char in unicodedata.normalize("NFD", text) if char != "'"]


@given(st.text(max_size=30))
def test_any_text_has_offsets_in_order(text):
    (sentence,) = corpora.as_sentences([text])
    ends = [end for pair in sentence.offsets for end in pair]
    assert len(sentence.offsets) == len(sentence.words)
    assert all(start < end <= len(text) for start, end in sentence.offsets)
    assert ends[::2] == sorted(ends[::2])


def test_running_text_keeps_its_own_offsets(model):
    text = "  A dog runs.\nTwo “cats”\nsleep!\n\nYes"
    found = model.phrases(text)
    assert all(text[each.start : each.end] == each.text for each in found)
    roots = [each.text for each in found if each.confidence == pytest.approx(1, abs=1e-4)]
    assert {"A dog runs", "Two “cats”\nsleep", "Yes"} <= set(roots)


def test_trees_print_as_brackets_and_tokens_go_in_a_list_of_their_own(model):
    (tree,) = model.parse([["The", "old", "dog"]])
    assert corpora.read_brackets(str(tree)) == [tree]
    assert model.score([["The", "old", ",", "dog"]])[0].phrases[0].text == "The old , dog"
    with pytest.raises(corpora.InputError, match=r"write \[\['The', 'old', 'dog'\]\]"):
        model.parse(["The", "old", "dog"])


def test_the_command_gives_the_same(model, run, tmp_path):
    lines = ["“The  old dog’s\x85bone,” he said.", "", "Yes!"]
    (path := tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    scores = tmp_path / "scores.jsonl"
    out = run(
        "parse", "--model", MODEL, "--input", path, "--format", "json", "--scores", scores
    ).out
    assert out == scores.read_text(encoding="utf-8")
    for row, parse in zip(map(json.loads, out.splitlines()), model.score(lines), strict=True):
        assert (row["text"], row["tree"]) == (parse.text, str(parse.tree))
        assert [parser.TextPhrase(**each) for each in row["phrases"]] == parse.phrases
