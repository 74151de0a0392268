import json
import re
from collections import Counter, defaultdict
from itertools import combinations

import nltk
import numpy as np
import pytest

import corpora
from corpora.support.home import SAMPLE_FOLDER
from corpora.trees.vocabulary import normalise

GENRES = {"email", "fiction", "news", "recipes", "reviews", "science"}


@pytest.fixture(scope="module")
def records():
    rows = [
        json.loads(line) for line in (SAMPLE_FOLDER / "sentences.jsonl").read_text().splitlines()
    ]
    return [{**row, "tree": nltk.Tree.fromstring(row["tree"])} for row in rows]


@pytest.fixture(scope="module")
def vectors():
    rows = map(str.split, (SAMPLE_FOLDER / "vectors.txt").read_text().splitlines())
    return {word: np.array(values, dtype=float) for word, *values in rows}


def words(records, *genres):
    return [
        normalise(word)
        for row in records
        if row["genre"] in genres
        for word, tag in row["tree"].pos()
        if tag[0].isalpha()
    ]


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def test_sizes_and_splits(records):
    counts = Counter((row["genre"], row["split"]) for row in records)
    assert [counts["captions", split] for split in ("train", "dev", "test")] == [2500, 200, 300]
    assert {genre for genre, _ in counts} == {"captions", *GENRES}
    assert all((counts[genre, "train"], counts[genre, "test"]) == (21, 31) for genre in GENRES)
    assert len({row["id"] for row in records}) == len(records)


def test_every_word_has_a_tag_of_its_own_and_every_phrase_a_label(records):
    for row in records:
        for node in row["tree"].subtrees():
            is_tag = len(node) == 1 and isinstance(node[0], str)
            children_are_trees = len(node) and all(isinstance(each, nltk.Tree) for each in node)
            assert is_tag or (children_are_trees and node.label().isupper()), row["id"]


def test_written_sentences_are_distinct_and_vary_in_length(records):
    written = [tuple(row["tree"].leaves()) for row in records if row["genre"] in GENRES]
    assert len(set(written)) == len(written) >= 300
    assert min(map(len, written)) <= 3
    assert max(map(len, written)) >= 25


@pytest.mark.parametrize("label", ["NP", "VP", "PP", "SBAR", "ADJP", "ADVP"])
def test_test_captions_hold_each_scored_label_over_several_words(records, label):
    assert any(
        node.label() == label and len(node.leaves()) > 1
        for row in records
        if (row["genre"], row["split"]) == ("captions", "test")
        for node in row["tree"].subtrees()
    )


def test_captions_are_grammatical_in_their_articles_and_endings(records):
    text = " ".join(words(records, "captions"))
    assert not re.findall(r"\ba [aeiou]|\ban [^aeiou]", text)
    assert not re.findall(
        r"\b(?:mans|childs|sheeps|ladys|carrys|washs|runing|joging|lieing)\b", text
    )


def test_an_image_has_five_captions_in_one_split_and_features(records):
    splits = defaultdict(list)
    for row in records:
        assert (row["image"] is not None) == (row["genre"] == "captions")
        splits[row["image"]].append(row["split"])
    del splits[None]
    assert all(each == [each[0]] * 5 for each in splits.values())
    with np.load(SAMPLE_FOLDER / "features.npz") as saved:
        assert list(saved["ids"]) == list(splits)
        assert saved["features"].shape == (600, 64)


def test_features_tell_what_the_captions_say(records):
    with np.load(SAMPLE_FOLDER / "features.npz") as saved:
        features = np.c_[saved["features"], np.ones(600)]
        shown = {row["image"] for row in records if "dog" in row["tree"].leaves()}
        dog = np.isin(saved["ids"], list(shown - {None}))
    weights = np.linalg.lstsq(features[:400], dog[:400].astype(float))[0]
    scores, held_out = features[400:] @ weights, dog[400:]
    assert (scores[held_out, None] > scores[~held_out]).mean() > 0.9


def test_genres_differ_in_their_overlap_with_the_captions(records):
    known = set(words(records, "captions"))
    rates = [np.mean([word in known for word in words(records, genre)]) for genre in GENRES]
    assert max(rates) - min(rates) > 0.1


def test_a_few_words_have_no_vector(records, vectors):
    in_captions = set(words(records, "captions"))
    elsewhere = set(words(records, *GENRES)) - in_captions
    assert in_captions - vectors.keys() == {"gazebo", "paddock", "poncho", "shaggy", "teal"}
    assert 0.03 < len(elsewhere - vectors.keys()) / len(elsewhere) < 0.2


def test_vectors_lie_close_by_class_and_then_by_topic(vectors):
    def within(group):
        return np.mean([cosine(vectors[a], vectors[b]) for a, b in combinations(group, 2)])

    def between(first, second):
        return np.mean([cosine(vectors[a], vectors[b]) for a in first for b in second])

    farm, beach = ["cow", "goat", "tractor", "pony"], ["pier", "surfer", "cliff", "lighthouse"]
    verbs = ["riding", "holding", "pushing", "reading"]
    assert within(farm) > between(farm, beach) > between(farm, verbs)


def test_it_has_the_bytes_that_stored_models_and_studies_know():
    assert corpora.file_fingerprint("sample") == "29de0c892a1340744e8de7db2787f407"
