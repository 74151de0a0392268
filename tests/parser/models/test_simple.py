"""Simple PCFG, against the dense chart on its expanded rules."""

import math

import pytest
import torch
from torch.testing import assert_close

import parser
from corpora import InputError
from parser import chart
from parser.models.batches import Batch
from parser.models.model import seeded_model
from parser.models.simple import SimpleDistribution

NT, T = 3, 4
LENGTHS = [7, 2, 5, 3, 7]


def problem(device, scale=1.0):
    generator = torch.Generator().manual_seed(0)
    shapes = (len(LENGTHS), 7, T), (2 * NT, NT + T), (NT,), (len(LENGTHS), 8, 8)
    dtype = torch.float32 if device == "mps" else torch.float64
    parts = (scale * torch.randn(shape, generator=generator, dtype=dtype) for shape in shapes)
    return [part.to(device).requires_grad_() for part in parts]


def simple(terms, children, roots, span_scores):
    lengths = torch.tensor(LENGTHS, device=terms.device)
    batch = Batch(None, lengths, span_scores=span_scores)
    return SimpleDistribution(terms, children.softmax(1), roots.softmax(0), batch)


def dense(terms, children, roots, span_scores):
    left, right = children.log_softmax(1).chunk(2)
    rules, roots = (left[:, :, None] + right[:, None])[None], roots.log_softmax(0)[None]
    return chart.posterior(terms, rules, roots, LENGTHS, span_scores=span_scores, backend="torch")


@pytest.mark.parametrize("scale", [1.0, 8.0])
def test_partition_gradients_marginals_and_trees(device, scale):
    inputs = problem(device, scale)
    ours, theirs = simple(*inputs), dense(*inputs)
    close = {"atol": 1e-4, "rtol": 1e-4}
    assert_close(ours.log_partition, theirs.log_partition, **close)
    assert_close(ours.span_marginals, theirs.spans.sum(3), **close)

    seeds = torch.arange(1.0, 6.0, device=device).to(inputs[0].dtype)
    found, expected = (torch.autograd.grad(x.log_partition, inputs, seeds) for x in (ours, theirs))
    assert_close(found, expected, **close)

    labels, chosen = ours.mbr(), chart.best_bracketing(theirs.spans.sum(3).detach(), LENGTHS)
    assert (labels.triu(2) == torch.where(chosen, theirs.spans.argmax(3), -1).triu(2)).all()
    assert (labels[0].diagonal(1) == expected[0][0].argmax(1)).all()


def test_a_forbidden_span_has_no_probability():
    *inputs, span_scores = problem("cpu")
    span_scores = span_scores.detach()
    span_scores[:, 0, 2] = span_scores[:, 2, 4] = -math.inf
    ours, theirs = simple(*inputs, span_scores), dense(*inputs, span_scores)
    assert_close(ours.log_partition, theirs.log_partition)
    assert_close(ours.span_marginals[0], theirs.spans[0].sum(2))
    assert ours.span_marginals[0, 2, 4] == 0


def test_a_long_sentence_neither_underflows_nor_loses_a_span():
    generator = torch.Generator().manual_seed(0)
    terms = torch.randn(1, 200, T, generator=generator) * 5 - 30
    children = torch.randn(2 * NT, NT + T, generator=generator).softmax(1)
    trees = SimpleDistribution(
        terms, children, torch.ones(NT) / NT, Batch(None, torch.tensor([200]))
    )
    assert trees.log_partition.isfinite().all()
    assert trees.span_marginals.sum().item() == pytest.approx(199, abs=0.1)


@pytest.mark.parametrize("vectors", [None, "sample"])
def test_it_trains_with_restarts_parses_and_shows_its_rules(tmp_path, tiny, device, vectors):
    settings = tiny("simple-pcfg", epochs=2, restarts=2)
    model = parser.train(
        "sample/captions:dev", tmp_path, settings=settings, vectors=vectors, device=device
    )
    (parse,) = model.score(["A dog runs on the beach."])
    assert len(parse.tree.phrases) == 5
    assert -60 < parse.log_probability < 0
    totals = model.rules(top=10_000).groupby(["kind", "parent"])["probability"].sum()
    assert set(totals.index.levels[0]) == {"root", "left", "right", "word"}
    assert totals.tolist() == pytest.approx([1] * len(totals), abs=1e-4)
    with pytest.raises(InputError, match="no Viterbi"):
        model.parse(["A dog runs."], decode="viterbi")


def test_presets_give_it_many_symbols():
    sizes = [
        parser.resolve_settings("simple-pcfg", preset, overrides=changes)
        for preset, changes in [("paper", {}), ("quick", {}), ("paper", {"nonterminals": 100})]
    ]
    assert [(s.nonterminals, s.preterminals) for s in sizes] == [
        (4096, 8192),
        (512, 1024),
        (100, 200),
    ]


def test_it_follows_its_authors_code(tiny):
    paper = parser.resolve_settings("simple-pcfg")
    assert (paper.length_limit(1), paper.patience) == (40, 5)
    model = seeded_model(tiny("simple-pcfg"), 7, 0, 0).requires_grad_(False)
    roots, *_, words = model.rule_tables(list("abcdefg"))
    assert_close(roots.log_probabilities, (model.root @ model.nonterminals.T).log_softmax(1))
    (network,) = model.preterminals
    states = network.symbol(network.embeddings)
    for layer in network.layers:
        states = states + layer.second(layer.first(states).relu()).relu()
    scores = (states + network.embeddings) @ model.lexicon.output.weight.T
    assert len(network.layers) == 3
    assert_close(words.log_probabilities, scores.log_softmax(1))
