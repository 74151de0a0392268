"""The forecast's numbers, from made-up probabilities whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import analysis
import corpora
from analysis.measures.forecasting import Reference, forecast_rows
from analysis.measures.forecasting.calibration import Chances, shipped
from analysis.measures.forecasting.correcting import corrected
from analysis.scoring.brackets import Brackets
from analysis.scoring.experiment import Experiment
from corpora import InputError, Vocabulary
from tests.analysis.trees import corpus_of, left_branching, right_branching

CALIBRATION = shipped()[0]


def certain(sentence):
    table = np.zeros((len(sentence.words) + 1,) * 2, np.float32)
    for _, start, end in sentence.tree.phrases:
        table[start, end] = 1
    return table


@pytest.fixture
def sample():
    return corpora.load("sample")


def rows_for(corpus, known=None, vocabulary=None, by_genre=False):
    runs = {"left": [left_branching(each.words) for each in corpus]}
    runs["right"] = [right_branching(each.words) for each in corpus]
    (domain,) = Experiment.of(corpus, runs).domains
    tables = [certain(each) for each in domain.corpus]
    vocabulary = vocabulary or Vocabulary.from_sentences(corpus)
    reference = Reference(tables, vocabulary, CALIBRATION.reference)
    rows, warnings = forecast_rows(domain, reference, known, by_genre)
    rows.attrs["warnings"] = warnings
    return rows


def test_expected_f1_by_hand():
    (sentence,) = corpus_of("(S (NP (D a) (N b)) (VP (V c) (N d)))")
    table = np.zeros((5, 5), np.float32)
    table[0, 4], table[1, 2], table[0, 2], table[2, 4], table[1, 4] = 1, 1, 0.8, 0.6, 0.1
    chances = Chances([sentence], [table])
    right = chances.evidence(Brackets.from_trees([right_branching(sentence.words)]))
    assert right["expected"][0] == pytest.approx(100 * 2 * (0.1 + 0.6) / (2 + 1.5))
    flat = replace(sentence.tree, phrases=sentence.tree.phrases[-1:])
    assert chances.evidence(Brackets.from_trees([flat]))["expected"][0] == pytest.approx(
        100 * 0.2 * 0.4 * 0.9
    )


def test_a_reference_that_knows_the_gold_gives_the_score(sample):
    rows = rows_for(sample, by_genre=True).set_index(["system", "genre"])
    options = {"baselines": ["left", "right"], "by_genre": True}
    for column, convention in {"uncalibrated": "no-root", "true_sentence_f1": "paper"}.items():
        scores = analysis.evaluate(sample, convention=convention, **options)
        expected = scores.set_index(["system", "genre"])["sentence_f1"][rows.index]
        assert rows[column].tolist() == pytest.approx(expected.tolist(), abs=1e-3)
    assert rows["rank"].index[:2].tolist() == [("right", "all"), ("left", "all")]
    widths = (rows["high"] - rows["low"])["right"]
    assert 2 * 1.64 * CALIBRATION.model_error < widths["all"] < widths["news"]


def test_trees_for_every_sentence_give_the_true_score(sample):
    rows = rows_for(sample, known=sample)
    for column in ("sentence_f1", "low", "high"):
        assert rows[column].tolist() == pytest.approx(rows["true_sentence_f1"].tolist())
    with pytest.raises(InputError, match="trees for 9 of the sentences"):
        rows_for(sample, known=sample[:9])


def test_unknown_words_get_no_forecast_until_there_are_trees(sample):
    nothing = Vocabulary(("<unk>",))
    rows = rows_for(sample, vocabulary=nothing)
    assert "as in another language" in rows.attrs["warnings"][0]
    assert rows[["sentence_f1", "rank"]].isna().all(axis=None)
    assert rows[["low", "high", "reliable"]].to_numpy().tolist() == [[0, 100, False]] * 2
    rows = rows_for(sample, known=sample[::10], vocabulary=nothing)
    assert rows["true_sentence_f1"].between(rows["low"], rows["high"]).all()
    assert (rows["high"] - rows["low"] < 5).all()


@pytest.fixture
def evidence(sample):
    run = Brackets.from_trees([right_branching(each.words) for each in sample])
    return Chances(sample.sentences, [*map(certain, sample)]).evidence(run)


def test_with_no_prior_the_interval_is_students(evidence):
    forecasts, size = CALIBRATION.forecast(evidence).to_numpy(), len(evidence)
    errors = np.random.default_rng(0).normal(5, 15, 20)
    known = forecasts + np.r_[errors, [np.nan] * (size - 20)]
    scale = stats.sem(errors) * np.sqrt(1 - 20 / size)
    bounds = stats.t.interval(0.9, 19, forecasts.mean() + errors.mean(), scale)
    assert corrected(CALIBRATION, evidence, known, trusted=False)[1:] == pytest.approx(
        bounds, abs=0.02
    )


@pytest.mark.parametrize("offset", [0, 25])
def test_gold_trees_overrule_a_calibration_that_is_wrong(evidence, offset):
    generator, covered = np.random.default_rng(0), []
    forecasts = CALIBRATION.forecast(evidence).to_numpy()
    for _ in range(100):
        true = forecasts + generator.normal(offset, 13, len(evidence))
        known = np.where(generator.permutation(len(true)) < 30, true, np.nan)
        _, low, high = corrected(CALIBRATION, evidence, known, trusted=True)
        covered.append(low <= true.mean() <= high)
    assert np.mean(covered) > 0.8
