import numpy as np
import pytest
from scipy import stats

import analysis
import corpora
from corpora import InputError
from tests.analysis.trees import corpus_of, left_branching, plain_scores, right_branching


@pytest.fixture
def golds():
    return [sentence.tree for sentence in corpora.load("sample/fiction:all")]


def mixed(golds, seed):
    """A system that is right-branching on about half of the sentences, else left-branching."""
    choices = np.random.default_rng(seed).choice([left_branching, right_branching], len(golds))
    return [build(gold.words) for build, gold in zip(choices, golds, strict=True)]


def test_identical_systems(golds):
    systems = {"one": mixed(golds, 0), "two": mixed(golds, 0)}
    frame = analysis.compare(corpus_of(golds), systems, resamples=50)
    columns = ["p_value", "difference", "low", "high", "agreement", "identical"]
    assert frame[columns].to_numpy().tolist() == [[1, 0, 0, 0, 100, 100]] * 2
    assert frame["seed_p_value"].isna().all()
    assert "two seeds" in frame["note"][0]
    assert analysis.differences(corpus_of(golds), systems).empty


def test_exact_p_values_are_scipys(golds):
    golds = golds[:9]
    first, second = mixed(golds, 0), [right_branching(gold.words) for gold in golds]
    frame = analysis.compare(corpus_of(golds), {"one": first, "two": second}).set_index("metric")
    both = first + second
    for metric, row in frame.iterrows():

        def difference(*sides, metric=metric):
            ours, theirs = (plain_scores(golds, [both[i] for i in side])[metric] for side in sides)
            return ours - theirs

        result = stats.permutation_test(
            (np.arange(9), np.arange(9, 18)), difference, permutation_type="samples"
        )
        assert (row["difference"], row["p_value"]) == pytest.approx(
            (result.statistic, result.pvalue)
        )
        assert row["p_method"] == "exact"
        assert row["p_value"] < 1


def test_sampled_p_value_and_interval_are_scipys(golds):
    gold, systems = corpus_of(golds), {"one": mixed(golds, 2), "two": mixed(golds, 3)}
    row = analysis.compare(gold, systems).iloc[0]
    ours, theirs = analysis.sentence_scores(gold, systems)["sentence_f1"].to_numpy().reshape(2, -1)
    test = stats.permutation_test([ours - theirs], np.mean, permutation_type="samples", rng=0)
    bootstrap = stats.bootstrap([ours - theirs], np.mean, method="percentile", rng=0)
    assert row["p_method"] == "sampled"
    assert row["p_value"] == pytest.approx(test.pvalue, abs=0.03)
    assert (row["low"], row["high"]) == pytest.approx(bootstrap.confidence_interval, abs=0.5)
    agreement = plain_scores(systems["one"], systems["two"], "no-root")["sentence_f1"]
    assert row["agreement"] == pytest.approx(agreement)


def test_the_test_over_seeds_is_welchs(golds):
    systems = {
        "one": [mixed(golds, n) for n in (0, 1, 2)],
        "two": [mixed(golds, n) for n in (3, 4)],
    }
    row = analysis.compare(corpus_of(golds), systems, resamples=10).iloc[0]
    sides = [[plain_scores(golds, run)["sentence_f1"] for run in runs] for runs in systems.values()]
    assert row["seed_p_value"] == pytest.approx(stats.ttest_ind(*sides, equal_var=False).pvalue)


def test_the_greatest_differences_come_first_and_longer_sentences_break_ties():
    golds = [left_branching("abc"), right_branching("de"), right_branching("fghi")]
    predictions = [left_branching(gold.words) for gold in golds]
    frame = analysis.differences(corpus_of(golds), predictions, baseline="right")
    assert frame[["words", "difference"]].to_numpy().tolist() == [["f g h i", -100], ["a b c", 100]]
    assert frame["first_tree"][1] == frame["gold_tree"][1]


def test_it_takes_two_systems(golds):
    with pytest.raises(InputError, match="two systems"):
        analysis.compare(corpus_of(golds), golds)


def test_the_signature_has_all_that_can_change_the_sentences():
    gold = corpus_of([right_branching("abcd")])
    options = {"baseline": "random", "top": 2, "min_length": 3, "max_length": 9, "seed": 4}
    frame = analysis.differences(gold, [left_branching("abcd")], **options)
    stated = dict(part.split(":") for part in frame.attrs["signature"].split("|"))
    expected = options | {"language": "penn-english", "gold": gold.fingerprint}
    assert stated.items() >= {key: str(value) for key, value in expected.items()}.items()


@pytest.mark.parametrize(
    ("direction", "gains"), [("both", [4, -2, 1]), ("first", [4, 1]), ("second", [-2])]
)
def test_sentences_are_ranked_by_spans_gained(direction, gains):
    golds = [right_branching("abc"), left_branching("abcd"), right_branching("abcdef")]
    ours = [right_branching(tree.words) for tree in golds]
    frame = analysis.differences(corpus_of(golds), ours, baseline="left", direction=direction)
    assert frame["spans_gained"].tolist() == gains
