"""The span parser learns a treebank's labels, unary chains and tags."""

import itertools

import pytest
import torch

import corpora
import parser
from parser.checkpoint import read_manifest
from parser.models.model import Symbols
from parser.models.span import Context, LabelledDistribution, Labeller
from tests.analysis.trees import right_branching

TREES = """
(S (NP (PRP It)) (VP (VBD cost) (NP (QP ($ $) (CD 5) (CD million)))) (. .))
(S (NP (DT The) (JJ old) (NN dog)) (VP (VBZ wants) (S (VP (TO to) (VP (VB sleep))))) (. .))
(SQ (VBZ Is) (NP (NP (NNP Ann)) (PRN (-LRB- -LRB-) (NP (CD 7)) (-RRB- -RRB-))) (ADVP (RB in)) (. ?))
"""


@pytest.fixture(scope="module")
def taught(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("labels")
    (folder / "trees.txt").write_text(TREES)
    changes = {"encoder": encoder, "lower_layer": 0, "context_size": 16, "boundary_size": 16}
    changes |= {"epochs": 8, "learning_rate": 2e-2, "dropout": 0.0, "batch_size": 3}
    settings, text = parser.resolve_settings("span", overrides=changes), folder / "trees.txt"
    parser.train(
        text, folder / "m", settings=settings, teachers="gold", dev=text, unpaired=[text] * 9
    )
    return folder


def test_parse_writes_the_teachers_trees_with_their_punctuation(taught, run):
    result = run("parse", "--model", taught / "m", "--input", taught / "trees.txt")
    assert result.out == TREES.lstrip()


def test_phrases_have_labels_and_a_parent_comes_before_its_only_child(taught):
    found = parser.load(taught / "m").phrases("The old dog wants to sleep.")
    assert [(each.label, each.text) for each in found[3:]] == [
        ("S", "to sleep"),
        ("VP", "to sleep"),
        ("VP", "sleep"),
    ]
    assert all(0.5 < each.confidence <= 1 for each in found)


def test_one_word_has_a_root_and_a_tag(taught):
    (tree,) = parser.load(taught / "m").parse([["The"]])
    assert tree.has_root
    assert "X" not in (*tree.tags, tree.phrases[-1].label)


def test_going_on_keeps_the_symbols_and_adds_new_ones(taught, tmp_path):
    (new := tmp_path / "new.txt").write_text("(FRAG (INTJ (UH Oh)) (NP (PRP It)))")
    settings = parser.load(taught / "m").settings.model_copy(update={"learning_rate": 1e-9})
    options = {"settings": settings, "teachers": "gold", "dev": new, "init": taught / "m"}
    model, text = parser.train(new, tmp_path / "m", **options), corpora.load(taught / "trees.txt")
    old = read_manifest(taught / "m").symbols
    assert model.module.symbols == ((*old.phrases, "FRAG"), (*old.preterminals, "INTJ UH"))
    assert model.parse(text) == [each.tree for each in text]


def test_a_teacher_without_labels_gives_binary_trees_as_before(taught, encoder, tmp_path):
    text = corpora.load(taught / "trees.txt")
    trees = [right_branching(each.words) for each in text]
    settings = parser.resolve_settings("span", overrides={"encoder": encoder, "epochs": 1})
    model = parser.train(text, tmp_path, settings=settings, teachers=[trees], dev=text)
    (tree,) = model.parse(["a b c d e"])
    assert not model.labelled
    assert [each.label for each in tree.phrases] == ["X"] * 4


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_has_the_greatest_expected_gain_of_all_sets_of_nested_spans(seed):
    torch.manual_seed(seed)
    scores, states = torch.randn(1, 7, 7), torch.randn(3, 1, 6, 4)
    labeller = Labeller(Symbols(("NP", "VP"), ("NN", "NP NN")), 4, 4)
    table = LabelledDistribution(scores, torch.tensor([5]), labeller, *states).mbr()[0]
    spans = [(i, j) for i in range(5) for j in range(i + 2, 6) if j - i < 5]
    sets = (each for size in range(4) for each in itertools.combinations(spans, size))
    nested = (
        s for s in sets if not any(i < k < j < m for (i, j), (k, m) in itertools.product(s, s))
    )
    best = max(nested, key=lambda each: sum(scores[0, i, j].sigmoid() - 0.4 for i, j in each))
    assert {tuple(each) for each in (table >= 0).triu(2).nonzero().tolist()} == {*best, (0, 5)}


def test_padding_changes_no_state():
    context, states = Context(5, 3), torch.zeros(1, 9, 5)
    states[0, 1:4] = torch.randn(3, 5)
    keep = torch.ones(1, 1, 18)
    torch.testing.assert_close(context(states, keep)[:, :5], context(states[:, :5], keep))
