"""The model's parts, against torch's own layers and plain loops."""

import copy
import importlib

import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.plain import PlainModel
from parser.models.batches import Batch, pad
from parser.models.grounding import Spans
from parser.models.lexicon import PretrainedLexicon
from parser.models.model import seeded_model
from parser.training.stepping import Stepper, losses

pytestmark = pytest.mark.filterwarnings("ignore:.*arg_constraints")
WORDS, FEATURES = 23, 9
MODELS = ["n-pcfg", "c-pcfg", "vc-pcfg", "simple-pcfg"]


def build(settings, transferable=False):
    vectors = torch.randn(WORDS, 7, generator=torch.Generator().manual_seed(0))
    words = PretrainedLexicon(vectors, torch.arange(WORDS) % 5 > 0) if transferable else WORDS
    return seeded_model(settings, words, FEATURES, seed=1)


def batch_for(settings, lengths=(7, 4, 6), images=(0, 1, 2)):
    generator = torch.Generator().manual_seed(2)
    batch = pad([torch.randint(WORDS, (n,), generator=generator).tolist() for n in lengths])
    return batch._replace(
        noise=torch.randn(len(lengths), settings.latent_size, generator=generator),
        images=torch.tensor(images),
        features=torch.randn(len(lengths), FEATURES, generator=generator),
    )


@pytest.mark.parametrize("per_token", [False, True])
@pytest.mark.parametrize("name", ["c-pcfg", "vc-pcfg"])
def test_loss_and_gradients_equal_the_plain_model_on_torch_struct(tiny, name, per_token, device):
    settings = tiny(name, latent_size=5, centre_costs=False, alpha=1.0)
    model, batch = build(settings), batch_for(settings, (7, 7, 7))
    plain = PlainModel(model, per_token)
    expected = plain.loss(batch)
    expected.backward()
    loss = sum(losses(model.to(device), batch.to(torch.device(device))).values()).mean()
    loss.backward()
    assert_close(loss.cpu(), expected)
    gradients = copy.deepcopy(model).cpu()
    for target, source in zip(gradients.parameters(), model.parameters(), strict=True):
        target.data = source.grad.cpu()
    pairs = zip(PlainModel(gradients).named_parameters(), plain.parameters(), strict=True)
    for (key, ours), theirs in pairs:
        if theirs.requires_grad:
            assert_close(ours, theirs.grad, atol=2e-5, rtol=1e-3, msg=key)


@pytest.mark.parametrize("transferable", [False, True])
def test_word_probabilities_sum_to_one(tiny, transferable):
    model = build(tiny("c-pcfg"), transferable)
    terms = model(pad([range(WORDS)] * 2), model.lexicon).terms
    assert_close(terms.exp().sum(1), torch.ones(2, model.settings.preterminals))


def test_pretrained_lexicon_equals_a_softmax_over_its_table(tiny):
    lexicon = build(tiny(), transferable=True).lexicon
    states, words = torch.randn(2, 6, 7, requires_grad=True), torch.tensor([[0, 3, 5], [10, 1, 1]])
    table = lexicon.frozen.index_put((torch.arange(0, WORDS, 5),), lexicon.learned)
    expected = (table @ states.mT).log_softmax(1)[torch.arange(2)[:, None], words]
    found = lexicon.log_probabilities(states, Batch(words, torch.tensor([3, 3])))
    assert_close(found, expected)
    inputs = [states, lexicon.learned]
    assert_close(*(torch.autograd.grad(x.square().sum(), inputs) for x in (found, expected)))


def test_padding_changes_neither_the_latent_nor_the_spans(tiny):
    settings = tiny("vc-pcfg", latent_size=5)
    model, batch = build(settings), batch_for(settings, (9, 5), (0, 1))
    alone = Batch(batch.words[1:, :5], *(x if x is None else x[1:] for x in batch[1:]))
    whole, part = (model(each, model.lexicon) for each in (batch, alone))
    assert_close(whole.lower_bound[1], part.lower_bound[0])
    padded, single = model.embedded_spans(batch, whole), model.embedded_spans(alone, part)
    ours, theirs = padded.counted[:, 1], single.counted[:, 0]
    assert ours.sum() == 5
    assert_close(padded.vectors[ours, 1], single.vectors[theirs, 0])
    assert_close(padded.marginals[ours, 1], single.marginals[theirs, 0])


@pytest.mark.parametrize("mixing", ["posterior", "softmax"])
def test_the_grounding_loss_alone_moves_the_rules(tiny, mixing):
    settings = tiny("vc-pcfg", label_mixing=mixing)
    model = build(settings, transferable=True)
    losses(model, batch_for(settings))["matching"].sum().backward()
    assert model.grammar.binary.symbol.weight.grad.norm() > 1e-4


@pytest.mark.parametrize(
    ("images", "own_are_negatives", "expected"),
    [
        ((0, 1, 2), False, [0.2, 0.2, 0.0]),
        ((0, 0, 2), False, [0.0, 0.0, 0.0]),
        ((0, 0, 2), True, [0.2, 0.2, 0.0]),
        ((0, 1, -1), False, [0.4, 0.4, 0.0]),
    ],
)
def test_which_pairs_are_negatives(tiny, images, own_are_negatives, expected):
    """Each caption matches its image exactly, and the first two pairs are indistinguishable."""
    settings = tiny("vc-pcfg", same_image_negatives=own_are_negatives, centre_costs=False)
    grounding = build(settings).grounding
    grounding.image = nn.Identity()
    features = torch.eye(2)[[0, 0, 1]]
    spans = Spans(features[None], torch.ones(1, 3), torch.ones(1, 3).bool(), [1])
    assert_close(grounding.loss(spans, features, torch.tensor(images)), torch.tensor(expected))


def test_the_authors_budget_counts_the_same_places_in_every_sentence(tiny):
    """Sentences of 6 and 3 words have 15 and 3 spans, so half their mean is the first 5 places."""
    counts = []
    for budget in ("sentence", "batch"):
        model = build(tiny("vc-pcfg", span_budget=budget))
        batch = batch_for(model.settings, (6, 3), (0, 1))
        counts.append(
            model.embedded_spans(batch, model(batch, model.lexicon)).counted.sum(0).tolist()
        )
    assert counts == [[8, 2], [5, 2]]


def test_layer_norm_ignores_a_shift_of_the_features_and_the_cap_bounds_the_divergence(tiny):
    plain, theirs = (
        build(tiny("vc-pcfg", latent_size=5, **changes))
        for changes in ({}, {"image_norm": "layer", "kl_cap": 1e-3})
    )
    batch = batch_for(plain.settings)
    for model in (plain, theirs):
        same = model.grounding.embed_images(batch.features + 2).allclose(
            model.grounding.embed_images(batch.features), atol=1e-5
        )
        assert same == (model is theirs) == (losses(model, batch)["kl"].max() < 1.1e-3)


def test_a_span_rank_is_a_factorised_projection(tiny):
    low, full = (build(tiny("vc-pcfg", span_rank=rank)) for rank in (3, 0))
    ours, weights = low.grounding.encoder, low.state_dict()
    for name, part in ours.output.named_parameters():
        widened = torch.einsum("jr,ar...->aj...", ours.widen.weight, part.unflatten(0, (-1, 3)))
        weights[f"grounding.encoder.output.{name}"] = widened.flatten(0, 1)
    full.load_state_dict(weights, strict=False)
    assert_close(*(losses(model, batch_for(low.settings)) for model in (low, full)))


def test_centred_costs_leave_nothing_to_gain_by_avoiding_a_width(tiny):
    """Spans of one width that are equally likely cost nothing in all, however badly they match."""
    generator = torch.Generator().manual_seed(0)
    vectors, features = torch.randn(5, 3, 2, generator=generator), torch.eye(3)[:, :2]
    marginals = torch.tensor([0.9, 0.9, 0.9, 0.2, 0.2])[:, None].expand(5, 3)
    spans = Spans(vectors, marginals, torch.ones(5, 3).bool(), [3, 2])
    found = {}
    for centred in (False, True):
        grounding = build(tiny("vc-pcfg", centre_costs=centred)).grounding
        grounding.image = nn.Identity()
        found[centred] = grounding.loss(spans, features, torch.arange(3))
    assert (found[False] > 0.1).all()
    assert_close(found[True], torch.zeros(3))


@pytest.fixture(params=["as the device allows", "as on MPS"])
def stepper_for(request, device):
    def make(settings):
        stepper = Stepper(build(settings).to(device))
        stepper.fused &= request.param != "as on MPS"
        return stepper

    return make


def test_a_step_is_adam_on_the_clipped_gradient(tiny, stepper_for):
    settings = tiny("c-pcfg", clip_norm=0.5, average_decay=0.9, weight_decay=0.1)
    stepper, model, batch = stepper_for(settings), build(settings), batch_for(settings)
    adam = torch.optim.Adam(
        model.parameters(), settings.learning_rate, settings.betas, weight_decay=0.1
    )
    visited = []
    for _ in range(3):
        stepper(batch)
        adam.zero_grad()
        (-model(batch, model.lexicon).lower_bound.mean()).backward()
        assert nn.utils.clip_grad_norm_(model.parameters(), 0.5) > 0.5
        adam.step()
        visited.append(model.lexicon.output.bias.detach().clone())
    assert_close(stepper.model.lexicon.output.bias.cpu(), visited[-1])
    assert_close(stepper.averaged.lexicon.output.bias.cpu(), torch.stack(visited).mean(0))


def test_a_non_finite_step_changes_nothing_and_is_counted(tiny, stepper_for):
    settings = tiny("vc-pcfg")
    stepper, batch = stepper_for(settings), batch_for(settings)
    stepper(batch)
    before = copy.deepcopy(stepper.model.state_dict())
    stepper(batch._replace(features=batch.features * torch.nan))
    assert_close(stepper.model.state_dict(), before, atol=0, rtol=0)
    assert stepper.totals[1:].tolist() == [3, 1]


class OneDevice(TorchDispatchMode):
    """Fails on any operation that mixes devices; meta tensors already fail when they are read."""

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        leaves = torch.utils._pytree.tree_leaves((arguments, options))
        devices = {leaf.device.type for leaf in leaves if torch.is_tensor(leaf) and leaf.ndim}
        assert len(devices) <= 1, f"{function} mixes {devices}"
        return function(*arguments, **options or {})


@pytest.fixture
def meta_step(monkeypatch):
    # Fused Adam has a meta kernel, but asks for a real device first.
    adam = importlib.import_module("torch.optim.adam")
    monkeypatch.setattr(adam, "_device_dtype_check_for_fused", lambda *_, **__: None)

    def step(model, batch):
        with OneDevice():
            Stepper(model)(batch)

    return step


@pytest.mark.parametrize("transferable", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_step_stays_on_its_device_and_never_waits_for_it(tiny, meta_step, name, transferable):
    settings = tiny(name, average_decay=0.9)
    model = build(settings, transferable).to("meta")
    meta_step(model, batch_for(settings)._replace(span_scores=torch.zeros(3, 8, 8)))
    assert all(parameter.grad.is_meta for parameter in model.parameters())


def test_that_proof_fails_on_a_wait_or_a_misplaced_tensor(tiny, meta_step, monkeypatch):
    model = build(tiny()).to("meta")
    with pytest.raises(RuntimeError, match="meta"), torch.no_grad():
        losses(model, batch_for(tiny()).to(model.device))
    monkeypatch.setattr(Batch, "to", lambda batch, _: batch)
    with pytest.raises(AssertionError, match="mixes"):
        meta_step(model, batch_for(tiny()))


def test_decoding_stays_on_the_device(tiny):
    model = build(tiny("c-pcfg")).to("meta")
    batch = batch_for(model.settings).to(model.device)
    with OneDevice():
        trees = model(batch, model.lexicon)
        assert trees.mbr().is_meta
        assert trees.viterbi().is_meta


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device here")
@pytest.mark.parametrize("name", MODELS)
def test_cuda_steps_never_wait_and_graphs_change_nothing(tiny, name):
    steppers = [Stepper(build(tiny(name, cuda_graphs=on)).cuda()) for on in (False, True)]
    batches = [batch_for(tiny(name), lengths) for lengths in [(7, 4, 6), (3, 5, 5), (5, 7, 2)] * 3]
    for stepper in steppers:
        for batch in batches:
            stepper(batch)
        torch.cuda.set_sync_debug_mode("error")
        try:
            stepper(batches[0])
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert_close(steppers[0].totals, steppers[1].totals, rtol=1e-3, atol=0)
