from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import stats

import analysis
import corpora
from analysis.scoring.baselines import baseline_brackets
from analysis.scoring.brackets import Brackets
from corpora import InputError
from tests.analysis.trees import (
    CONVENTIONS,
    corpus_of,
    gold_and_predicted,
    left_branching,
    plain_scores,
    right_branching,
)

DOG = "(S (NP (D a) (N dog)) (VP (V runs) (R fast)))"
HOME = "(S (VP (V go) (R home)))"
BUS = "(NP (D a) (J red) (N bus))"


def assert_row(row, expected):
    assert row[list(expected)].tolist() == pytest.approx(list(expected.values()), nan_ok=True)


@pytest.mark.parametrize(
    ("gold", "expected"),
    [(DOG, [1 / 2, 1 / 2, 2 / 3]), (HOME, [0, 1, 1]), (BUS, [0, 0, 2 / 3])],
)
def test_worked_examples(gold, expected):
    found = [
        analysis.evaluate(corpus_of(gold), baselines="right", convention=name)["sentence_f1"].item()
        for name in ("paper", "no-root", "with-root")
    ]
    assert found == pytest.approx([100 * score for score in expected])


@given(gold_and_predicted())
def test_scores_equal_plain_loops(pair):
    golds, predictions = pair
    for convention in CONVENTIONS:
        frame = analysis.evaluate(
            corpus_of(golds), predictions, baselines=["left", "right"], convention=convention
        )
        left, right = (
            [build(g.words) for g in golds] for build in (left_branching, right_branching)
        )
        for (_, row), trees in zip(frame.iterrows(), (left, right, predictions), strict=True):
            assert_row(row, plain_scores(golds, trees, convention))


@given(gold_and_predicted(longest=9))
def test_random_and_oracle_trees_are_binary_and_the_oracle_has_every_gold_span(pair):
    gold = Brackets.from_trees(pair[0])
    (oracle,) = baseline_brackets("oracle", gold, 0)
    for run in (oracle, *baseline_brackets("random", gold, 0)):
        for number, length in enumerate(gold.lengths):
            own = run.where(run.sentence == number)
            spans = set(zip(own.start, own.end, strict=True))
            assert len(spans) == len(own) == max(length - 1, 1)
            assert all(0 <= a < b <= length and (b - a > 1 or length == 1) for a, b in spans)
            assert not any(a < c < b < d for a, b in spans for c, d in spans)
    assert set(gold.where(gold.end - gold.start > 1).spans) <= set(oracle.spans)


def test_random_trees_split_uniformly_rather_than_being_uniform():
    (run, *_) = baseline_brackets(
        "random", Brackets.from_trees([right_branching("abcd")] * 6000), 0
    )
    shapes = Counter(run.per_sentence(2.0 ** (4 * run.start + run.end)))
    # Of the five trees over four words, the balanced one takes a third.
    assert stats.chisquare(sorted(shapes.values()), [1000] * 4 + [2000]).pvalue > 0.01


def test_seeds_give_the_mean_and_sample_deviation():
    gold = corpus_of(DOG + BUS)
    runs = [[build(each.words) for each in gold] for build in (left_branching, right_branching)]
    runs.append([each.tree for each in gold])
    row = analysis.evaluate(gold, {"ours": runs}).iloc[0]
    single = [25, 25, 100]
    assert_row(row, {"sentence_f1": 50, "sentence_f1_sd": stats.tstd(single), "seeds": 3})


def test_a_genre_row_equals_that_genre_alone():
    frame = analysis.evaluate("sample", baselines="right", by_genre=True).set_index("genre")
    alone = analysis.evaluate("sample/news", baselines="right").iloc[0]
    assert_row(frame.loc["news"], alone[["NP", "corpus_f1", "sentence_f1", "sentences"]].to_dict())
    assert frame.loc["all", "sentences"] == frame.drop("all")["sentences"].sum()


def test_length_limits_are_inclusive_and_counted():
    gold = corpus_of(DOG + HOME + BUS + "(NP (N dogs))")
    frame = analysis.evaluate(gold, baselines="right", min_length=3, max_length=3)
    assert frame["sentences"].item() == 1
    assert frame.attrs["notes"] == [
        "gold: sentences of one word are not scored (1).",
        "gold: sentences outside the length limits are not scored (2).",
    ]
    assert "|min_length:3|max_length:3|" in frame.attrs["signature"]


def test_bootstrap_interval_is_scipys():
    gold = corpora.load("sample/news:all")
    predictions = [right_branching(each.words) for each in gold]
    row = analysis.evaluate(gold, predictions, bootstrap=20_000).iloc[0]
    counts = analysis.sentence_scores(gold, predictions)
    options = {"method": "percentile", "n_resamples": 20_000, "rng": 1}
    mean = stats.bootstrap([counts["sentence_f1"]], np.mean, **options)
    pooled = stats.bootstrap(
        [counts["matched"], counts["predicted"] + counts["gold"]],
        lambda matched, size, axis: 200 * matched.sum(axis) / size.sum(axis),
        paired=True,
        **options,
    )
    for metric, result in {"sentence_f1": mean, "corpus_f1": pooled}.items():
        bounds = row[f"{metric}_low"], row[f"{metric}_high"]
        assert bounds == pytest.approx(result.confidence_interval, abs=0.25)


def test_what_is_undefined_has_a_reason():
    row = analysis.evaluate(corpus_of("(NP (D a) (N bus))"), baselines="right").iloc[0]
    assert row[["NP", "corpus_f1", "precision", "sentence_f1_sd"]].isna().all()
    assert row["sentence_f1"] == 100
    for reason in ("no gold NP, VP", "no span that counts", "one run"):
        assert reason in row["note"]


def test_normalised_words_in_given_trees_are_accepted():
    gold = corpus_of("(S (NP (C 12) (N Dogs)) (V yelp))")
    assert analysis.evaluate(gold, [left_branching(["N", "dogs", "<unk>"])])["NP"].item() == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to score"),
        ({"baselines": "up"}, "no baseline 'up'"),
        ({"baselines": "left", "convention": "mine"}, "no convention or file 'mine'"),
        ({"baselines": "left", "min_length": 9}, "No sentence is left"),
        ({"baselines": "left", "seed": -1}, "seed must be at least 0"),
        ({"predictions": [[(0, 3)]] * 2}, "2 predicted trees for the 1 sentences"),
        ({"predictions": [right_branching("abc")]}, "gold: +a red bus\n  predicted: a b c"),
        ({"predictions": ["one/x.txt", "two/x.txt"]}, "would be called 'x'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        analysis.evaluate(corpus_of(BUS), **arguments)


def test_systems_are_tested_against_one_with_holms_correction():
    gold = corpus_of([right_branching("abcd")] * 8)
    good, bad = ([build("abcd")] * 8 for build in (right_branching, left_branching))
    systems = {"steady": good, "erratic": [good, bad], "same": bad}
    frame = analysis.evaluate(gold, systems, baselines=["left", "oracle"], against="left")
    assert frame[["difference", "p_holm"]][:2].isna().all(axis=None)
    assert frame["difference"][2:].tolist() == [100, 50, 0]
    assert frame["p_value"][2:].tolist() == [2 / 256, 2 / 256, 1]
    assert frame["p_holm"][2:].tolist() == pytest.approx([3 * 2 / 256, 1, 1])
    with pytest.raises(InputError, match="no system 'best'"):
        analysis.evaluate(gold, systems, against="best")


@pytest.mark.parametrize("holder", [iter, pd.Series])
def test_a_run_may_be_an_iterator_or_a_column(holder):
    gold = ["(S (NP (D a) (N dog)) (VP (V runs) (R fast)))"] * 3
    run = ["( ( a dog ) ( runs fast ) )"] * 2 + ["( a ( dog ( runs fast ) ) )"]
    for runs in (holder(run), {"one": holder(run)}, {"two": [holder(run), holder(run)]}):
        assert analysis.evaluate(gold, runs)["sentence_f1"][0] == pytest.approx(250 / 3)


@pytest.mark.parametrize("convention", ["paper", "no-root", "with-root", "evalb", "collins"])
def test_a_failure_earns_nothing(convention):
    gold = ["(NP (DT a) (NN dog))", "(NP (DT a) (JJ red) (NN bus))", "(S (NN it) (VB ran))"]
    run = ["(())", "(())", gold[2]]
    row = analysis.evaluate(gold, run, convention=convention).iloc[0]
    assert row[["sentence_f1", "exact_match", "invalid"]].tolist() == pytest.approx(
        [100 / 3, 100 / 3, 200 / 3]
    )
    shuffled = analysis.perm(gold, run, convention=convention, shuffles=20).iloc[1]
    assert shuffled["sentence_f1_expected"] <= 100 / 3 + 1e-9


@pytest.mark.parametrize("name", ["gold", "system", "label"])
def test_a_systems_name_overwrites_no_column(run, predict, name):
    files = predict("sample/news", "left"), predict("sample/news", "right")
    plain, named = (
        run(
            "errors", "--gold", "sample/news", "--pred", f"{each}={files[0]}", "--pred", files[1]
        ).out
        for each in ("x" * len(name), name)
    )
    assert plain.replace("x" * len(name), name) == named


def test_a_gold_that_is_partly_without_trees_is_refused():
    gold = corpus_of(BUS)
    partly = replace(gold, sentences=(*gold, corpora.Sentence("2", ("a", "cat"))))
    with pytest.raises(InputError, match="no trees for 1 of its 2 sentences"):
        analysis.evaluate(partly, baselines="right")
    with pytest.raises(InputError, match="no trees to score against"):
        analysis.evaluate(partly[1:], baselines="right")


def test_scores_that_look_wrong_are_explained():
    gold = corpus_of("(S (VP (V sees) (NP (D the) (J old) (N dog))))")
    rows = analysis.evaluate(gold, {"same": [gold[0].tree]}, baselines="oracle")
    assert rows["sentence_f1"].tolist() == pytest.approx([50, 200 / 3])
    notes = " ".join(rows.attrs["notes"])
    assert "same has every gold phrase, but scores under 100" in notes
    assert "same is above the oracle" in notes
    plain = analysis.evaluate(gold, {"same": [gold[0].tree]}, convention="no-root")
    assert "under 100" not in " ".join(plain.attrs["notes"])
