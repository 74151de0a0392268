import pytest
from hypothesis import given, settings

import analysis
from tests.analysis.trees import (
    LABELS,
    corpus_of,
    gold_and_predicted,
    left_branching,
    plain_scores,
    right_branching,
)

GOLD = corpus_of(
    "(S (NP (D the) (J old) (N dog)) (VP (V runs) (R fast)))"
    "(S (NP (D a) (N cat)) (VP (V sees) (NP (D the) (N bird))))"
)
LEFT, RIGHT = ([build(each.words) for each in GOLD] for build in (left_branching, right_branching))


def rows(frame, kind, *columns, system="predicted"):
    chosen = frame[(frame["kind"] == kind) & (frame["system"] == system)]
    return {row[0]: row[1:] for row in chosen[["item", *columns]].to_numpy().tolist()}


def test_each_kind_on_two_sentences():
    frame = analysis.errors(GOLD, LEFT, top=9)
    assert rows(frame, "label", "gold", "matched") == {"NP": [3, 2], "VP": [2, 0]}
    assert rows(frame, "rule", "gold", "recall") == {
        "NP → D N": [2, 50],
        "NP → D J N": [1, 100],
        "VP → V NP": [1, 0],
        "VP → V R": [1, 0],
    }
    assert rows(frame, "missed", "count", "example") == {
        "D N": [1, "cat sees [the bird]"],
        "V D N": [1, "a cat [sees the bird]"],
        "V R": [1, "old dog [runs fast]"],
    }
    assert set(rows(frame, "crossing")) == {"D J N V", "D N V", "D N V D"}
    assert rows(frame, "extra", "share", "example") == {"D J": [100, "[the old] dog runs"]}
    assert rows(frame, "width", "gold", "predicted", "matched") == {
        "2": [3, 2, 1],
        "3": [2, 2, 1],
        "4": [0, 2, 0],
    }
    assert rows(frame, "length", "sentences", "sentence_f1") == {"5": [2, pytest.approx(110 / 3)]}


def test_what_one_system_finds_and_the_other_misses():
    frame = analysis.errors(GOLD, {"a": LEFT, "b": [LEFT, RIGHT]})
    assert rows(frame, "only", "other", "count", system="a") == {
        "NP: D J N": ["b", 0.5],
        "NP: D N": ["b", 0.5],
    }
    assert set(rows(frame, "only", system="b")) == {"VP: V R", "VP: V D N", "NP: D N"}


@pytest.mark.parametrize("convention", ["paper", "evalb"])
@settings(max_examples=10)
@given(gold_and_predicted())
def test_the_parts_add_up_to_the_scores(convention, pair):
    expected = plain_scores(*pair, convention.replace("paper", "no-root"))
    frame = analysis.errors(corpus_of(pair[0]), pair[1], top=999, convention=convention)
    totals = frame.groupby("kind")[["gold", "predicted", "matched", "count"]].sum()
    totals = totals.reindex(["width", "missed", "crossing", "extra"], fill_value=0)
    (gold, predicted, matched, _), wrong = totals.loc["width"], totals["count"]
    assert 200 * matched == pytest.approx(
        (gold + predicted) * expected["corpus_f1"] if gold + predicted else 0
    )
    assert wrong["missed"] == pytest.approx(gold - matched)
    assert wrong["crossing"] + wrong["extra"] == pytest.approx(predicted - matched)
    assert wrong["crossing"] == pytest.approx(expected["crossing"] * expected["sentences"])
    for label, (recall,) in rows(frame, "label", "recall").items():
        assert label not in LABELS or recall == pytest.approx(expected[label])
