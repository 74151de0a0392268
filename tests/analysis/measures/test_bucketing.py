from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
import corpora
from analysis.measures.bucketing import equal_count_edges
from corpora import InputError, Vocabulary
from tests.analysis.trees import corpus_of, left_branching, right_branching

KNOWN = Vocabulary(("<unk>", "a", "b"))
GOLD = corpus_of([right_branching(words) for words in ("aab", "Abx", "abxx", "xxxxab", "aaaaaa")])
PREDICTED = [
    right_branching("aab"),
    left_branching("Abx"),
    left_branching("abxx"),
    right_branching("xxxxab"),
    left_branching("aaaaaa"),
]


def test_cells_counted_by_hand():
    frame = analysis.buckets(GOLD, PREDICTED, vocabulary=KNOWN, edges=[4])
    filled = frame[frame["sentences"] > 0]
    assert filled[["unknown", "lengths", "recognised", "missed"]].to_numpy().tolist() == [
        ["all", "3-4", 1, 3],
        ["all", "5-6", 4, 4],
        ["0", "3-4", 1, 0],
        ["0", "5-6", 0, 4],
        ["1", "3-4", 0, 1],
        ["2", "3-4", 0, 2],
        ["3+", "5-6", 4, 0],
    ]
    cells = frame.set_index(["unknown", "lengths"])
    assert cells.loc[[("all", "3-4"), ("0", "5-6")], "ratio"].tolist() == [1 / 3, 0]
    for cell, reason in {("0", "3-4"): "no failure", ("1", "5-6"): "empty"}.items():
        assert np.isnan(cells.loc[cell, "ratio"])
        assert reason in cells.loc[cell, "note"]


def test_single_lengths_without_a_vocabulary():
    frame = analysis.buckets(GOLD, PREDICTED, single_lengths=True)
    assert frame["lengths"].tolist() == ["3", "4", "6"]
    assert "--vocabulary" in frame.attrs["notes"][-1]


@pytest.mark.parametrize("edges", [[1], [2], [1, 2, 3], [6], [5, 50]])
def test_any_edges_lose_no_sentence(edges):
    frame = analysis.buckets(GOLD, PREDICTED, edges=edges)
    assert frame["sentences"].sum() == len(GOLD)
    assert (frame["min_length"] <= frame["max_length"]).all()


@given(st.lists(st.integers(2, 10), min_size=1, max_size=30), st.integers(1, 5))
def test_no_edges_give_more_equal_counts(lengths, ranges):
    def spread(edges):
        return (np.bincount(np.searchsorted(edges, lengths)) ** 2).sum()

    values = sorted(set(lengths))
    cuts = min(ranges, len(values)) - 1
    edges = equal_count_edges(np.array(lengths), ranges)
    assert len(edges) == cuts
    assert spread(edges) == min(map(spread, combinations(values[:-1], cuts)))


def test_nine_ranges_and_their_correlation(predict):
    frame = analysis.buckets("sample", predict("sample", "right"))
    overall = frame[frame["unknown"] == "all"]
    row = analysis.bucket_correlations(frame).iloc[0]
    assert len(overall) == row["points"] == 9
    expected = stats.spearmanr(overall["mean_length"], overall["ratio"])
    assert (row["rho"], row["t_p_value"]) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("vocabulary", "origin"),
    [(None, "sample:train"), ("sample/news", "sample/news"), ("sample/news:train",) * 2],
)
def test_genres_share_a_vocabulary_unless_one_is_stated(predict, vocabulary, origin):
    frame = analysis.buckets("sample/news", predict("sample/news", "right"), vocabulary=vocabulary)
    known = Vocabulary.from_sentences(corpora.load(origin, default_split="train"))
    familiar = sum(0 not in known.encode(each.words) for each in corpora.load("sample/news"))
    assert frame.loc[frame["unknown"] == "0", "sentences"].sum() == familiar
    assert f"vocabulary:{origin}|" in frame.attrs["signature"]


@pytest.mark.parametrize("options", [{"edges": [5, 5]}, {"edges": [3], "single_lengths": True}])
def test_bad_edges(options):
    with pytest.raises(InputError, match="dges"):
        analysis.buckets(GOLD, PREDICTED, **options)


def test_only_phrases_that_a_parser_could_find_are_failures():
    gold = ["(S (VP (VB go) (RB home)))", "(S (VP (VB see) (NP (DT a) (NN dog))))"]
    rows = analysis.buckets(gold, gold, ranges=1)
    assert rows[["recognised", "missed"]].values.tolist() == [[1, 0]]
