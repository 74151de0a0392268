"""Teachers, and the span parser that learns from nothing else."""

import json
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

import analysis
import corpora
import parser
from corpora import InputError
from parser.chart.backends import phrase_mask
from parser.models.span import SpanDistribution
from parser.training.preparation import Inputs, Prepared
from parser.training.text import gather_text
from tests.analysis.trees import left_branching, right_branching


@pytest.fixture
def text():
    return corpora.load("sample/captions:dev")


@pytest.fixture
def span(encoder):
    def settings(**changes):
        recipe = {"encoder": encoder, "epochs": 1, "learning_rate": 1e-2, "dropout": 0.1}
        return parser.resolve_settings("span", overrides=recipe | changes)

    return settings


def taught_spans(teachers, text, settings):
    inputs = Inputs(settings, None, None, teachers, None, None, 0, torch.device("cpu"))
    train = Prepared(gather_text(text, [], text, settings), inputs, None).train
    return dict(zip(train.sentences, train.taught, strict=True))


def test_each_kind_of_teacher_has_one_vote(tmp_path, tiny, span, text):
    model = parser.train(text, tmp_path / "model", settings=tiny())
    lines = [corpora.write_brackets(left_branching(each.words)) for each in text]
    (tmp_path / "left.txt").write_text("\n".join(lines))
    right = [right_branching(each.words) for each in text]
    teachers = ["gold", tmp_path / "model", model, tmp_path / "left.txt", right]
    taught = taught_spans(teachers, text, span())
    assert len(taught) == len(text)
    first = text.sentences[0]
    trees = [first.tree, *model.parse([first] * 2), left_branching(first.words), right[0]]
    sets = [{(i, j) for _, i, j in tree.phrases if j - i > 1} for tree in trees]
    expected = {span: sum(span in each for each in sets) / 5 for span in set().union(*sets)}
    assert taught[replace(first, tags=None, tree=None)] == expected


@pytest.mark.parametrize("name", ["n-pcfg", "simple-pcfg"])
@pytest.mark.parametrize("shape", [left_branching, right_branching])
def test_a_grammar_follows_its_teacher(tmp_path, tiny, text, name, shape):
    taught = [shape(each.words) for each in text]
    settings = tiny(
        name, right_bias=0, boundary_prior=0, epochs=6, teacher_weight=4, teacher_fade=0
    )
    model = parser.train(text, tmp_path, settings=settings, teachers=[taught])
    gold = replace(
        text, sentences=tuple(replace(s, tree=t) for s, t in zip(text, taught, strict=True))
    )
    assert analysis.evaluate(gold, model.parse(text))["sentence_f1"][0] > 85
    assert not model.supervised


def test_gold_trees_teach_the_span_parser_and_mark_all_that_descends_from_it(
    tmp_path, tiny, span, text, device, caplog
):
    caplog.set_level("INFO")
    model = parser.train(
        text, tmp_path / "a", settings=span(epochs=12), teachers="gold", device=device
    )
    test = corpora.load("sample/captions")
    scores = analysis.evaluate(test, model.parse(test), baselines="right")["sentence_f1"]
    assert scores[1] > scores[0] + 5
    assert "is supervised" in caplog.text
    assert parser.train(text, tmp_path / "b", settings=tiny(), teachers=[model]).supervised
    assert parser.train(text, tmp_path / "c", init=tmp_path / "b").supervised

    card = json.loads((tmp_path / "a/model.json").read_text())
    assert card["encoder"]["revision"] == corpora.TextEncoder(card["encoder"]["name"]).revision
    short, long = model.score(["A dog runs on the beach.", "dogs run " * 100])
    assert (short.log_probability, short.confidences[-1], long.tree.has_root) == (None, 1, True)
    assert all(0 <= each <= 1 for each in long.confidences)
    alone = model.score(["A dog runs on the beach."])[0]
    assert alone.confidences == pytest.approx(short.confidences, abs=1e-2)


def test_the_loss_is_binary_cross_entropy_over_all_spans_but_the_whole():
    scores, shares = torch.randn(2, 6, 6), torch.rand(2, 6, 6)
    lengths = torch.tensor([5, 3])
    counted = phrase_mask(lengths, 5)
    counted[0, 0, 5] = counted[1, 0, 3] = False
    each = torch.nn.functional.binary_cross_entropy_with_logits(scores, shares, reduction="none")
    assert_close(
        SpanDistribution(scores, lengths).cross_entropy(shares), (each * counted).sum((1, 2))
    )


def test_what_cannot_teach_is_refused(tmp_path, tiny, span, text):
    bare = replace(text, sentences=tuple(replace(each, tree=None) for each in text))
    right = [right_branching(each.words) for each in text]
    parser.train(text, tmp_path / "taught", settings=tiny(), teachers=[right])
    for message, change in {
        "Give --teacher": {},
        "gold has no tree for the sentence": {"corpus": bare, "teachers": "gold"},
        "must be a model": {"teachers": [right], "settings": span(teacher_lean=0.5)},
        "and no --dev": {"teachers": [right], "dev": "sample/news:all"},
        "Leave out --vectors": {"teachers": "gold", "vectors": "sample"},
        "or its teachers": {"out": tmp_path / "taught", "settings": tiny(), "teachers": "gold"},
    }.items():
        with pytest.raises(InputError, match=message):
            parser.train(
                **{"corpus": text, "out": tmp_path / "x", "settings": span(), "resume": True}
                | change
            )


@pytest.mark.parametrize(("lean", "shape"), [(1, right_branching), (-1, left_branching)])
def test_a_full_lean_turns_a_models_trees_into_branching_ones(tmp_path, tiny, text, lean, shape):
    model = parser.train(text, tmp_path, settings=tiny())
    taught = taught_spans([model], text, tiny(teacher_lean=lean))
    for sentence, spans in taught.items():
        assert set(spans) == {phrase[1:] for phrase in shape(sentence.words).phrases}


def test_gold_trees_are_supervision_under_any_name(tmp_path, tiny, text):
    assert parser.train(
        text, tmp_path, settings=tiny(), teachers=[[s.tree for s in text]]
    ).supervised
