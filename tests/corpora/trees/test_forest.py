"""Arrays against the plain objects that they stand for."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import corpora
from corpora.trees.forest import Forest, numbered_parts
from tests.corpora.strategies import trees

PARTS = st.one_of(st.text("ab\0é茶 ", max_size=20), st.integers(12, 19).map("a".__mul__))


@given(st.lists(PARTS, min_size=1, max_size=30))
def test_numbered_parts_are_those_of_split(parts):
    numbers, distinct = numbered_parts("(".join(parts * 2), "(")
    assert (distinct[numbers].tolist(), len(distinct)) == (parts * 2, len(set(parts)))


def test_parts_that_share_a_slot_stay_apart():
    parts = [str(number) for number in range(20_000)] * 2
    numbers, distinct = numbered_parts(" ".join(parts), " ")
    assert (distinct[numbers].tolist(), len(distinct)) == (parts, 20_000)


@given(st.lists(trees(), min_size=1, max_size=5), st.lists(st.integers(0, 99), max_size=7))
def test_joining_and_taking_trees(some, numbers):
    forest = Forest.joined([Forest.of(some[:2]), Forest.of(some[2:])])
    places = [number % len(some) for number in numbers]
    assert forest.take(np.array(places, int)).trees() == [some[at] for at in places]


def test_a_corpus_of_arrays_is_one_of_its_sentences():
    arrays, sentences = corpora.load("sample"), tuple(corpora.load("sample"))
    objects = replace(arrays, sentences=sentences)
    assert (arrays[3], arrays[-1]) == (sentences[3], sentences[-1])
    assert arrays.sentences[9:2:-2] + arrays.sentences[:1] == sentences[9:2:-2] + sentences[:1]
    assert tuple(objects.table) == sentences
    assert (arrays, arrays.fingerprint) == (objects, objects.fingerprint)
    assert arrays.of_genres(["news"]).ids == [s.id for s in sentences if s.genre == "news"]
