import json
import math
from types import SimpleNamespace

import nltk
import pytest
import torch

import analysis
import corpora
import parser
from corpora import Vocabulary
from parser.inference.inspection import drawn_trees, symbol_usage
from parser.models.model import RuleTable


def test_drawn_trees_use_symbols_as_often_as_the_closed_form_says():
    """A → a A with 1/4, else a b: each sentence has one b, and 4/3 of A and of a. B is dead."""
    tables = [
        RuleTable("root", ["ROOT"], ["A", "B"], torch.tensor([[0, -math.inf]])),
        RuleTable("rule", ["A", "B"], ["a A", "a b"], torch.tensor([[0.25, 0.75]] * 2).log()),
        RuleTable("word", ["a", "b"], ["big", "dogs"], torch.eye(2).log()),
    ]
    model = SimpleNamespace(rule_tables=lambda _: tables)
    usage = symbol_usage(drawn_trees(model, Vocabulary(("<unk>",)), 0)).set_index("symbol")
    assert usage["share"].to_dict() == pytest.approx({"A": 100, "a": 400 / 7, "b": 300 / 7}, abs=1)
    assert usage["examples"]["A"] == "big dogs | big big dogs | big big big dogs"


@pytest.mark.parametrize("name", ["n-pcfg", "simple-pcfg"])
def test_the_command_counts_symbols_in_a_text_and_leaves_out_the_others(tmp_path, tiny, run, name):
    trees = [nltk.Tree.fromstring("(S (NP (D a) (N dog)) (V runs) (. .))"), "(S (N dogs) (V run))"]
    model = parser.train(trees, tmp_path / "model", settings=tiny(name), dev=["A dog runs."])
    assert set(model.vocabulary.words) == {"<unk>", "a", "dog", "runs", "dogs", "run"}
    (tmp_path / "text.txt").write_text("dogs run\n")
    command = ["grammar", "--model", tmp_path / "model", "--format", "json"]
    shown = json.loads(run(*command, "--input", tmp_path / "text.txt").out)
    (tree,) = model.parse(["dogs run"])
    assert {row["parent"] for row in shown["rows"]} == {"ROOT", tree.phrases[0].label, *tree.tags}
    assert shown["symbols"][0].items() >= {"uses": 1, "examples": "dogs run"}.items()
    assert len({row["parent"] for row in json.loads(run(*command, "--unused").out)["rows"]}) == 11
    assert "examples" in run("grammar", "--model", tmp_path / "model").out


def test_symbols_against_gold_trees_and_across_inputs(tmp_path, tiny, run):
    model = parser.train(
        "sample/captions:dev", tmp_path, settings=tiny(), dev="sample/captions:test"
    )
    inputs = ["--input", "sample/captions", "--input", "sample/news", "--plot", tmp_path / "a.svg"]
    shown = json.loads(run("grammar", "--model", tmp_path, *inputs, "--format", "json").out)
    gold = corpora.load("sample/news")
    pairs = list(zip(gold, model.parse(gold), strict=True))
    rows = [row for row in shown["symbols"] if row["input"] == "news" and row["gold"]]
    for row in rows:
        if row["kind"] == "nonterminal":
            spans = [
                (p[1:], s.tree)
                for s, t in pairs
                for p in t.phrases[:-1]
                if p.label == row["symbol"]
            ]
            right = [span in {p[1:] for p in tree.phrases} for span, tree in spans]
        else:
            tags = [each for s, t in pairs for each in zip(t.tags, s.tags, strict=True)]
            right = [tag == row["gold"] for symbol, tag in tags if symbol == row["symbol"]]
        assert row["precision"] == pytest.approx(100 * sum(right) / len(right))
    assert {row["kind"] for row in rows} == {"nonterminal", "preterminal"}
    moved = [abs(row["share"] - row["first_share"]) for row in shown["changes"]]
    assert moved == sorted(moved, reverse=True)
    trained = json.loads((tmp_path / "metrics.jsonl").read_text())["dev_perplexity"]
    assert shown["inputs"][0]["perplexity"] == pytest.approx(trained, rel=1e-4)
    assert "NP" in (tmp_path / "a.svg").read_text()


def test_a_parser_can_stand_for_its_trees(tmp_path, tiny):
    model, gold = parser.train("sample/captions:dev", tmp_path, settings=tiny()), "sample/news"
    expected = analysis.evaluate(gold, model.parse(corpora.load(gold)))["sentence_f1"][0]
    for given in (model, {"m": model}, {"m": [model, model]}):
        assert analysis.evaluate(gold, given)["sentence_f1"].tolist() == [expected]
