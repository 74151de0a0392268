import statistics
from dataclasses import replace

import pytest

import analysis
import corpora
from corpora import Corpus, InputError
from tests.analysis.trees import corpus_of

SOURCE = corpus_of("(S (NP (D A) (N dog)) (VP (V runs)))", name="source")
TARGET = corpus_of(
    "(S (NP (D a) (N cat)) (VP (V dog))) (NP (NP (D a) (N cat)) (ADVP (R here)))",
    genres=["fiction", "news"],
    name="target",
)


def rates(frame):
    return {row.factor: (row.type_rate, row.instance_rate) for row in frame.itertuples()}


def test_rates_counted_by_hand():
    assert rates(analysis.overlap(SOURCE, TARGET)) == {
        "label": (100 * 3 / 4, 100 * 5 / 6),
        "rule": (100 * 4 / 9, 100 * 6 / 12),
        "lexical_rule": (100 * 1 / 4, 100 * 2 / 6),
        "nonlexical_rule": (100 * 3 / 5, 100 * 4 / 6),
        "word": (100 * 2 / 4, 100 * 3 / 6),
    }


def test_a_genre_row_equals_that_genre_alone():
    frame = analysis.overlap("sample/captions", "sample", by_genre=True)
    alone = analysis.overlap("sample/captions", "sample/news")
    assert rates(frame[frame["genre"] == "news"]) == rates(alone)


def test_unknown_rates_see_only_the_most_frequent_words():
    words = ["".join(chr(97 + int(digit)) for digit in str(n)) for n in range(10_001)]
    source = Corpus("source", tuple(corpora.as_sentences([[w] for w in (*words, *words[:-1])])))
    target = Corpus("target", tuple(corpora.as_sentences([f"a a a {words[-1]}"])))
    row = analysis.overlap(source, target).iloc[0]
    assert (row["type_rate"], row["unknown_type_rate"], row["unknown_token_rate"]) == (100, 50, 25)


def test_tags_of_different_sets_are_not_compared():
    frame = analysis.overlap(SOURCE, replace(TARGET, tagset="brown"))
    assert frame["factor"].tolist() == ["label", "word"]
    assert "one tag set, not penn and brown" in frame.attrs["notes"][0]


def test_the_most_frequent_uncovered_items():
    frame = analysis.uncovered(SOURCE, TARGET, top=1)
    assert frame[["item", "count"]].to_numpy().tolist() == [
        ["cat", 2],
        ["N → cat", 2],
        ["ADVP → R", 1],
    ]
    assert frame["share"][0] == pytest.approx(100 * 2 / 6)


def test_equal_size_samples_the_larger_source_down():
    sources = ["sample", "sample/news"]
    whole, equal = (
        analysis.overlap(sources, "sample/science", equal_size=flag).query("factor == 'word'")
        for flag in (False, True)
    )
    large, small = equal.iloc
    assert 0 <= large["source_words"] - small["source_words"] < 40
    assert large["type_rate"] < whole["type_rate"].iloc[0]
    assert large["type_rate_sd"] > 0
    assert small["type_rate"] == whole["type_rate"].iloc[1]
    with pytest.raises(InputError, match="two sources"):
        analysis.overlap(SOURCE, TARGET, equal_size=True)


def test_the_deviation_over_samples_is_that_of_their_rates():
    """A sample has one sentence, and so the target's word or not."""
    sources = [corpus_of("(S (A a) (B b)) (S (A c) (B d))"), corpus_of("(S (A x) (B y))", name="y")]
    row = analysis.overlap(sources, corpus_of("(S (A a) (B b))"), equal_size=True).iloc[4]
    hits = round(row["type_rate"] / 20)
    assert (row["factor"], 0 < hits < 5) == ("word", True)
    assert row["type_rate_sd"] == pytest.approx(statistics.stdev([100] * hits + [0] * (5 - hits)))


def test_a_target_inside_the_source_is_warned_of(caplog):
    analysis.overlap("sample:all", "sample/news")
    assert "not unseen data" in caplog.text
