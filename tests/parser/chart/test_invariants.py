"""One suite for every back end of the chart."""

import math
from functools import partial

import pytest
import torch
import torch_struct
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

import parser.chart
from tests.parser.enumeration import bracketings, enumerate_derivations

pytestmark = pytest.mark.filterwarnings("ignore:.*arg_constraints")
close = partial(assert_close, rtol=2e-5, atol=2e-5, check_dtype=False)


def grammar(batch, n, nt, tags, *, shared=False, seed=0, dtype=torch.float32):
    draw = partial(torch.randn, generator=torch.Generator().manual_seed(seed), dtype=dtype)
    grammars, symbols = 1 if shared else batch, nt + tags
    rules = draw(grammars, nt, symbols**2).log_softmax(2).unflatten(2, (symbols, symbols))
    parts = draw(batch, n, tags) - 6, rules, draw(grammars, nt).log_softmax(1)
    return [part.requires_grad_() for part in (*parts, draw(batch, n + 1, n + 1))]


def assert_equals_enumeration(chart, parts, tolerance=2e-5):
    """Values, marginals, and the gradients of both, for a batch of one sentence."""
    parts = [part.detach().requires_grad_() for part in parts]
    exact = enumerate_derivations(*(part[0].double() for part in parts))
    log_z, spans = chart.posterior(*parts[:3], span_scores=parts[3])
    costs = torch.linspace(-1, 1, spans.numel()).view_as(spans)
    close(log_z[0], exact[0])
    close(spans[0], exact[1], atol=tolerance)
    for weight in (None, 0.7):
        ours, theirs = (
            torch.autograd.grad(
                z.sum() if weight is None else weight * z.sum() + (marginals * costs).sum(),
                parts,
                retain_graph=True,
            )
            for z, marginals in ((log_z, spans), exact[:2])
        )
        close(ours, theirs, atol=4 * tolerance)
    return exact


def test_equals_enumeration(chart):
    @settings(max_examples=8 if chart.interpreted else 25)
    @given(st.integers(2, 5), st.sampled_from([(2, 3), (3, 2), (1, 4)]), st.integers(0, 99))
    def check(n, sizes, seed):
        parts = grammar(1, n, *sizes, seed=seed)
        *_, score, labels = assert_equals_enumeration(chart, parts)
        best = chart.viterbi(*parts[:3], span_scores=parts[3])
        close(best.score[0], score)
        assert best.labels[0].tolist() == labels.tolist()

    check()


@pytest.mark.parametrize(("nt", "tags"), [(30, 60), (35, 7)])
def test_equals_torch_struct(chart, nt, tags):
    n = 6 if chart.interpreted else 9
    parts, lengths = grammar(3, n, nt, tags)[:3], torch.tensor([n, 4, n - 2])
    peer = torch_struct.SentCFG(tuple(parts), lengths)
    log_z, spans = chart.posterior(*parts, lengths)
    close(log_z, peer.partition)
    close(*(torch.autograd.grad(z.sum(), parts) for z in (log_z, peer.partition)))
    best, marginals, chosen = chart.viterbi(*parts, lengths), peer.marginals[3], peer.argmax
    close(best.score, peer.max)
    for width in range(2, n + 1):
        close(spans.diagonal(width, 1, 2).mT, marginals[:, width - 2, : n + 1 - width])
        ours = best.labels.diagonal(width, 1, 2)[..., None] == torch.arange(nt)
        assert ours.equal(chosen[3][:, width - 2, : n + 1 - width] > 0)
    assert (best.labels.diagonal(1, 1, 2)[..., None] == torch.arange(tags)).equal(chosen[0] > 0)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shared", [False, True])
def test_a_sentence_gives_the_same_alone_and_in_a_padded_batch(chart, shared, threads, request):
    if threads > 1 and chart.backend != "compiled":
        pytest.skip("only the compiled back end has threads of its own")
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)
    lengths = [7, 2, 4, 3, 4] if chart.interpreted else [21, 2, 7, 3, 8]
    parts = grammar(5, lengths[0], 3, 4, shared=shared)
    terms, rules, roots, scores = parts
    terms.detach()[1, 2:] = math.nan
    together = chart.posterior(terms, rules, roots, lengths, span_scores=scores)
    best = chart.viterbi(terms, rules, roots, lengths, span_scores=scores)
    summed = 0
    for b, n in enumerate(lengths):
        own = slice(0, 1) if shared else slice(b, b + 1)
        one = terms[b : b + 1, :n], rules[own], roots[own]
        weights = {"span_scores": scores[b : b + 1, : n + 1, : n + 1]}
        log_z, spans = chart.posterior(*one, **weights)
        close(log_z[0], together.log_partition[b])
        close(spans[0], together.spans[b, : n + 1, : n + 1])
        close(together.spans[b].sum().item(), n - 1)
        assert chart.viterbi(*one, **weights).labels[0].equal(best.labels[b, : n + 1, : n + 1])
        assert (best.labels[b] >= 0).sum() == 2 * n - 1
        summed = summed + b * log_z.sum() + spans.square().sum()
    batched = (torch.arange(5) * together.log_partition).sum() + together.spans.square().sum()
    close(torch.autograd.grad(batched, parts), torch.autograd.grad(summed, parts), atol=1e-4)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("shared", [False, True])
def test_gradcheck_through_the_marginals(chart, shared):
    lengths = [3, 2] if chart.interpreted else [6, 4]
    parts = grammar(2, lengths[0], 3, 4, shared=shared, dtype=torch.float64)

    def both(terms, rules, roots, scores):
        return tuple(chart.posterior(terms, rules, roots, lengths, span_scores=scores))

    assert torch.autograd.gradcheck(both, parts, fast_mode=True, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(both, parts, fast_mode=True, nondet_tol=1e-12)


@pytest.mark.parametrize("n", [2, 7, 200])
@pytest.mark.parametrize("log_weight", [0.0, -80.0, 90.0])
def test_counts_the_derivations(chart, n, log_weight):
    if chart.interpreted and n > 7:
        pytest.skip("too long to interpret")
    nt, tags = 3, 5
    parts = [torch.full(shape, log_weight) for shape in [(1, n, tags), (1, nt, 8, 8), (1, nt)]]
    count = math.comb(2 * n - 2, n - 1) // n * nt ** (n - 1) * tags**n
    close(chart.log_partition(*parts).item(), math.log(count) + 2 * n * log_weight)


def test_200_words_at_full_size(chart):
    if chart.interpreted:
        pytest.skip("too long to interpret")
    parts = [part.detach() for part in grammar(1, 200, 30, 60)[:3]]
    log_z, spans = chart.posterior(*parts)
    assert spans.min() >= 0
    close(spans.sum().item(), 199, rtol=1e-4)
    close(spans[0, 0, 200].sum().item(), 1)
    assert chart.best_bracketing(spans.sum(3)).sum() == 199
    close(log_z, parser.chart.log_partition(*(part.double() for part in parts), backend="compiled"))


@pytest.mark.parametrize("seed", range(6))
def test_sharply_peaked_grammars(chart, seed):
    generator = torch.Generator().manual_seed(seed)
    parts = [-80 * torch.rand(p.shape, generator=generator) ** 0.2 for p in grammar(1, 5, 2, 3)]
    parts[0][0, :, seed % 3] = parts[1][0, 0, seed % 5, 1] = 0
    assert_equals_enumeration(chart, parts, tolerance=2e-4)


@pytest.mark.parametrize("seed", range(6))
def test_rules_and_spans_of_probability_zero(chart, seed):
    parts = [part.detach() for part in grammar(1, 5, 2, 3, seed=seed)]
    generator = torch.Generator().manual_seed(seed)
    parts[1][torch.rand(parts[1].shape, generator=generator) < 0.5] = -math.inf
    parts[0][0, 1, 0] = parts[2][0, 1] = parts[3][0, 1, 3] = parts[3][0, 0, 2] = -math.inf
    assert assert_equals_enumeration(chart, parts)[0].isfinite()


def two_languages(n, handicap):
    """Each nonterminal has a grammar of its own. The root needs the one that is less likely."""
    rules = torch.full((1, 2, 4, 4), -math.inf)
    for symbol in (0, 1):
        rules[0, symbol, 2 + symbol, [symbol, 2 + symbol]] = 0.0
    terms = torch.tensor([0.0, handicap]).repeat(1, n, 1)
    return terms.requires_grad_(), rules, torch.tensor([[-math.inf, 0.0]])


@pytest.mark.parametrize(("n", "handicap"), [(3, -20.0), (6, -80.0), (30, -80.0)])
def test_the_only_derivation_is_found_however_far_it_underflows(chart, n, handicap):
    if chart.interpreted and n > 6:
        n, handicap = 4, -600.0  # as far below float64
    parts = two_languages(n, handicap)
    log_z, spans = chart.posterior(*parts)
    close(log_z.item(), n * handicap)
    close(spans[0, : n - 1, n, 1], torch.ones(n - 1))
    close(torch.autograd.grad(log_z, parts[0])[0], torch.tensor([0.0, 1.0]).repeat(1, n, 1))
    close(chart.viterbi(*parts).score.item(), n * handicap)


def test_without_repair_underflow_costs_that_sentence_only(chart):
    terms, rules, roots = two_languages(5, -80.0)
    both = torch.cat([terms, terms / 80]).detach().requires_grad_()
    rules, costs = rules.requires_grad_(), torch.linspace(0, 1, 72).view(6, 6, 2)
    results = []
    for batch in (both, both[1:]):
        log_z, spans = chart.posterior(batch, rules, roots, repair=False)
        total = log_z.sum() + (spans * costs).sum()
        results.append((log_z, spans, torch.autograd.grad(total, [both, rules])))
    (log_z, spans, gradients), (_, _, alone) = results
    assert log_z[0].isnan()
    assert spans[0].isnan().all()
    close(log_z[1].item(), -5)
    close(gradients, alone)


def test_a_sentence_with_no_derivation(chart):
    terms, rules, roots, _ = grammar(3, 4, 2, 3)
    terms.detach()[1, 2] = -math.inf
    log_z = chart.log_partition(terms, rules, roots, [4, 4, 1])
    assert log_z[1:].tolist() == [-math.inf, -math.inf]
    assert all(g.isfinite().all() for g in torch.autograd.grad(log_z[0], [terms, rules, roots]))
    assert (chart.viterbi(terms, rules, roots, [4, 4, 1]).labels[1:] == -1).all()
    assert chart.log_partition(terms[:, :1], rules, roots).isneginf().all()


def test_works_in_inference_mode_and_changes_no_input(chart):
    parts = [part.detach() for part in grammar(2, 5, 3, 4)[:3]]
    expected = chart.posterior(*parts), chart.viterbi(*parts)
    with torch.inference_mode():
        copies = [part.clone() for part in parts]
        close((chart.posterior(*copies), chart.viterbi(*copies)), expected)
    assert all(map(torch.equal, parts, copies))


@pytest.mark.parametrize("seed", range(5))
def test_best_bracketing_equals_enumeration(chart, seed):
    scores = grammar(2, 7, 1, 1, seed=seed)[3]
    chosen = chart.best_bracketing(scores, [7, 4])
    for b, n in enumerate([7, 4]):
        best = max(bracketings(0, n), key=lambda nodes: sum(scores[b, i, j] for i, _, j in nodes))
        assert chosen[b].nonzero().tolist() == sorted([i, j] for i, _, j in best)


def test_tied_bracketings_branch_right(chart):
    chosen = chart.best_bracketing(torch.zeros(1, 5, 5))
    assert chosen[0].nonzero().tolist() == [[0, 4], [1, 4], [2, 4]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lengths": [4, 5]}, "between 0 and 4"),
        ({"lengths": [4]}, "2 sentences"),
        ({"rules": torch.zeros(2, 3, 8, 7)}, r"rules must be \[2, 3, 8, 8\]"),
        ({"span_scores": torch.zeros(2, 4, 4)}, r"span_scores must be \[2, 5, 5\]"),
        ({"backend": "fast"}, "backend must be"),
    ],
)
def test_wrong_arguments_are_named(change, message):
    arguments = dict(zip(["terms", "rules", "roots"], grammar(2, 4, 3, 5), strict=False))
    with pytest.raises(ValueError, match=message):
        parser.chart.log_partition(**arguments | change)
