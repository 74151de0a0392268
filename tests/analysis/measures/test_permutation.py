from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import analysis
import corpora
from tests.analysis.trees import (
    CONVENTIONS,
    SCORES,
    corpus_of,
    gold_and_predicted,
    left_branching,
    plain_scores,
    right_branching,
)

EXPECTED = [f"{score}_expected" for score in SCORES]


def every_shuffle(golds, predictions, convention="paper"):
    lengths = [len(tree.words) for tree in golds]
    orders = [
        order
        for order in permutations(range(len(golds)))
        if [lengths[index] for index in order] == lengths
    ]
    shuffled = ([predictions[index] for index in order] for order in orders)
    return pd.DataFrame(plain_scores(golds, trees, convention) for trees in shuffled)[list(SCORES)]


@settings(max_examples=20)
@given(gold_and_predicted(longest=4, most=5))
def test_expectation_is_the_mean_of_every_shuffle(pair):
    for convention in CONVENTIONS:
        row = analysis.perm(corpus_of(pair[0]), pair[1], shuffles=2, convention=convention).iloc[1]
        exact = every_shuffle(*pair, convention).mean().tolist()
        assert row[EXPECTED].tolist() == pytest.approx(exact, nan_ok=True)


def test_deviation_and_p_value_approach_those_of_every_shuffle():
    golds = [right_branching("aaaa"), left_branching("aaaa"), left_branching("aaaa")]
    golds += [right_branching("aaa"), left_branching("aaa"), right_branching("aaaaa")]
    row = analysis.perm(corpus_of(golds), golds, shuffles=5000).iloc[1]
    exact = every_shuffle(golds, golds)["sentence_f1"]
    assert row["sentence_f1_shuffle_sd"] == pytest.approx(exact.std(ddof=0), rel=0.03)
    assert row["p_value"] == pytest.approx(1 / 3 * 1 / 2, abs=0.02)
    assert row["alone"] == 1


def test_right_branching_is_unchanged(predict):
    own, shuffled = analysis.perm("sample", predict("sample", "right"), shuffles=20).iloc
    for columns in (list(SCORES), EXPECTED):
        assert shuffled[columns].tolist() == pytest.approx(own[list(SCORES)].tolist())
    assert shuffled["p_value"] == 1
    assert shuffled["sentence_f1_shuffle_sd"] == pytest.approx(0)


@pytest.mark.parametrize("convention", ["paper", "evalb"])
def test_mean_converges_on_the_expectation(convention):
    gold = corpora.load("sample")
    row = analysis.perm(gold, [s.tree for s in gold], shuffles=1500, convention=convention).iloc[1]
    for score in SCORES:
        error = row[f"{score}_shuffle_sd"] / np.sqrt(1500)
        assert 0 < abs(row[score] - row[f"{score}_expected"]) < 4 * error
    assert row["p_value"] == 1 / 1501


def test_a_genre_is_shuffled_within_itself_and_seeds_together():
    whole, news = corpora.load("sample"), corpora.load("sample/news")
    runs = [[sentence.tree for sentence in whole]] * 2
    frame = analysis.perm(whole, {"twice": runs}, shuffles=10, by_genre=True)
    row = frame.query("system == 'PERM' and genre == 'news'").iloc[0]
    alone = analysis.perm(news, [sentence.tree for sentence in news], shuffles=10).iloc[1]
    columns = ["sentence_f1", "sentence_f1_shuffle_sd", "alone"]
    assert row[columns].tolist() == pytest.approx(alone[columns].tolist())
    assert (row["permuted"], row["sentence_f1_sd"]) == ("twice", 0)
