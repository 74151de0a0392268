"""What every model family must do, whether it is built in or a plug-in."""

import json

import pytest
import torch
from torch.testing import assert_close

import corpora
import parser
from corpora import InputError
from parser import checkpoint, families
from parser.models.batches import pad
from parser.models.model import seeded_model
from tests.conftest import ROOT
from tests.plugins.toy_family import Seeing, Toy

WORDS, FEATURES = 9, 5
SENTENCES = [[1, 2, 3, 4, 5, 6], [3, 1, 7, 2], [8, 2]]


class Denser(parser.GroundedPCFG):
    """A plug-in that changes nothing."""


class Narrow(parser.SimplePCFG):
    def span_scores(self, batch, lexicon):
        gaps = torch.arange(batch.words.shape[1] + 1.0)
        return (gaps[:, None] - gaps).expand(len(batch.words), -1, -1)


class Rightwards(parser.NeuralPCFG):
    """No left child is a phrase."""

    def rule_scores(self, batch, lexicon, z):
        terms, rules, roots = super().rule_scores(batch, lexicon, z)
        left = torch.arange(rules.shape[2])[:, None]
        rules = rules.masked_fill(left < self.settings.nonterminals, -torch.inf)
        return terms, rules.flatten(2).log_softmax(2).view_as(rules), roots


class Dropping(parser.NeuralPCFG):
    def __init__(self, settings, words, features):
        super().__init__(settings, words, features)
        self.dropout = torch.nn.Dropout(0.5)

    def span_scores(self, batch, lexicon):
        size = batch.words.shape[1] + 1
        return -self.dropout(torch.ones(len(batch.words), size, size))

    def losses(self, batch, trees):
        return super().losses(batch, trees) | {"in_training": torch.tensor(float(self.training))}


PLUGINS = {"toy": Toy, "seeing": Seeing, "denser": Denser, "narrow": Narrow, "dropping": Dropping}
EXAMPLE = f"{ROOT}/studies/unambiguous.py:Unambiguous"


@pytest.fixture(autouse=True)
def plugins():
    for name, family in PLUGINS.items():
        parser.add_family(name, family)


@pytest.fixture(params=[*families._FAMILIES, *PLUGINS, pytest.param(EXAMPLE, id="example")])
def model(request, tiny, plugins):
    """With random weights, since some start at zero."""
    settings = tiny(request.param)
    takes = families.family_named(settings.model).takes
    model = seeded_model(settings, WORDS, FEATURES * bool(takes & {"images", "encoder"}), 0)
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for weights in model.parameters():
            weights += torch.randn(weights.shape, generator=generator) / 10
    return model.requires_grad_(False)


def distribution(model, sentences=SENTENCES, span_scores=None):
    """The encoder's states and the image of a sentence depend on its words alone."""
    batch = pad(sentences)
    table = torch.randn(WORDS, FEATURES, generator=torch.Generator().manual_seed(1))
    table[0] = 0
    batch = batch._replace(
        span_scores=span_scores,
        images=batch.words[:, 0],
        features=table[batch.words[:, 0]],
        states=table[torch.nn.functional.pad(batch.words, (1, 1))],
        places=torch.arange(batch.words.shape[1]).expand_as(batch.words) + 1,
    )
    return model(batch, model.lexicon)


def test_raising_a_span_s_score_raises_its_marginal(model):
    before, scores = distribution(model), torch.zeros(3, 7, 7)
    scores[0, 1, 4] = 1.0
    after = distribution(model, span_scores=scores)
    odds = [each.span_marginals[0, 1, 4].logit() for each in (before, after)]
    assert odds[1] - odds[0] == pytest.approx(1, abs=1e-3)
    assert_close(after.span_marginals[1:], before.span_marginals[1:])


def test_marginals_sum_to_the_number_of_spans(model):
    """A grammar's trees have n − 1. In any family, the sum is the partition's derivative."""
    marginals = distribution(model).span_marginals.triu(2)
    assert marginals.min() >= 0
    assert marginals[range(3), 0, [6, 4, 2]].tolist() == pytest.approx([1, 1, 1], abs=1e-4)
    if model.generative:
        assert marginals.sum((1, 2)).tolist() == pytest.approx([5, 3, 1], abs=1e-4)
    step = torch.full((3, 7, 7), 0.02).triu(2)
    step[range(3), 0, [6, 4, 2]] = 0
    low, high = (distribution(model, span_scores=s).log_partition for s in (-step, step))
    assert_close((high - low) / 0.04, marginals.sum((1, 2)) - 1, atol=5e-3, rtol=0)
    assert (distribution(model).mbr() >= 0).triu(2).sum((1, 2)).tolist() == [5, 3, 1]


def test_padding_changes_nothing(model):
    together, alone = distribution(model), distribution(model, SENTENCES[1:2])
    assert_close(together.span_marginals[1, :5, :5], alone.span_marginals[0])
    assert together.span_marginals[1, :, 5:].abs().sum() == 0
    assert_close(together.log_partition[1], alone.log_partition[0])


def test_saving_and_loading_is_exact(model, tmp_path):
    size = FEATURES * bool(
        families.family_named(model.settings.model).takes & {"images", "encoder"}
    )
    data = checkpoint.DataRecord(
        corpus="", fingerprint="", sentences=1, mean_length=2, feature_size=size
    )
    origin = {"seed": 0, "vectors": None, "adapted_from": None, "vocabulary": list("abcdefghi")}
    checkpoint.write_manifest(
        tmp_path, checkpoint.Manifest(settings=model.settings, data=data, **origin)
    )
    checkpoint.write_tensors(tmp_path / checkpoint.WEIGHTS, model.state_dict(), {})
    _, loaded = checkpoint.read_model(tmp_path)
    assert loaded.settings == model.settings
    assert distribution(loaded.requires_grad_(False)).span_marginals.equal(
        distribution(model).span_marginals
    )


@pytest.mark.parametrize(
    ("name", "term"), [("denser", "matching_loss"), ("seeing", "language_loss")]
)
def test_a_plug_in_learns_from_images(name, term, tmp_path, tiny):
    captions = "sample/captions:dev"
    parser.train(captions, tmp_path, settings=tiny(name, epochs=2), features="sample")
    first, last = map(json.loads, (tmp_path / "metrics.jsonl").read_text().splitlines())
    assert last[term] < first[term]
    assert len(parser.load(tmp_path).parse(corpora.load(captions))[0].phrases) > 1


def test_a_family_has_its_own_settings_and_inputs(tmp_path, tiny):
    assert tiny("seeing", gaze=3).gaze == 3.0
    assert parser.Settings(model="seeing", gaze=3).gaze == 3.0
    with pytest.raises(InputError, match="no setting 'gaze'"):
        tiny("toy", gaze=3)
    assert "dropout" not in tiny("n-pcfg", dropout=0.1).model_dump()
    with pytest.raises(InputError, match=r"seeing learns from image features. Give --features"):
        parser.train("sample/captions", tmp_path, settings=tiny("seeing"))
    with pytest.raises(InputError, match="--model vc-pcfg or seeing or denser"):
        parser.train("sample/captions", tmp_path, settings=tiny("toy"), features="sample")


def test_a_familys_span_scores_weigh_each_tree(tiny):
    narrow, plain = (seeded_model(tiny(n), WORDS, 0, 0) for n in ("narrow", "simple-pcfg"))
    own = narrow.span_scores(pad(SENTENCES), narrow.lexicon)
    found, expected = distribution(narrow), distribution(plain, span_scores=own)
    assert_close(found.log_partition, expected.log_partition)
    # The only phrase of two words has the score −2.
    assert_close(found.log_partition[2], distribution(plain).log_partition[2] - 2)


def test_a_familys_rules_are_those_that_parse_and_are_shown(tmp_path, tiny):
    parser.add_family("rightwards", Rightwards)
    model = parser.train("sample/news:all", tmp_path, settings=tiny("rightwards"))
    (tree,) = model.parse(["the dog sleeps in the sun"])
    assert {end for _, _, end in tree.phrases} == {6}
    rules = model.rules(top=5).query("kind == 'rule'")
    assert rules["children"].str.startswith("T-").all()


def test_dropout_is_seeded_and_acts_only_in_training(tmp_path, tiny):
    first, second = (
        parser.train("sample/news:all", tmp_path / name, settings=tiny("dropping")) for name in "ab"
    )
    assert first.score(["the dog sleeps in the sun"]) == second.score(["the dog sleeps in the sun"])
    metrics = json.loads((tmp_path / "a/metrics.jsonl").read_text())
    assert metrics["in_training_loss"] == 1
    assert metrics["train_loss"] == pytest.approx(metrics["language_loss"] + 1)
    assert "dev_loss" in metrics


def test_the_examples_loss_is_that_of_the_sharpened_derivations(tiny):
    """Two words have one tree, so its derivations can be written out."""
    model = seeded_model(tiny(EXAMPLE, sigma=0.5), WORDS, 0, 0)
    trees = distribution(model, [[8, 2]])
    first, second = trees.terms[0]
    scores = trees.roots[0, :, None, None] + trees.rules[0, :, 4:, 4:] + first[:, None] + second
    expected = -scores.flatten().softmax(0).square().sum().log() / 2
    assert_close(model.losses(pad([[8, 2]]), trees)["ambiguity"][0], expected)
