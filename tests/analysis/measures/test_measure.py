"""The analysis that docs/architecture.md shows needs only its line in the table."""

import json
import sys
from dataclasses import replace
from types import ModuleType

import pytest

import analysis
import corpora
from analysis.measures import ANALYSES
from tests.analysis.trees import corpus_of, right_branching
from tests.conftest import ROOT
from tests.docs.test_pages import blocks


def add_openers(monkeypatch):
    monkeypatch.setitem(sys.modules, "openers", module := ModuleType("openers"))
    exec(blocks(ROOT / "docs/architecture.md", "python")[0][1], vars(module))
    monkeypatch.setitem(ANALYSES, "openers", ("openers", "Where phrases start."))


@pytest.fixture
def toy(monkeypatch, tmp_path, predict):
    add_openers(monkeypatch)
    monkeypatch.chdir(tmp_path)
    predict("sample/news", "left", "mine.txt")
    return sum(len(each.words) - 1 for each in corpora.load("sample/news"))


def test_it_is_a_command(toy, run):
    command = ["openers", "--gold", "sample/news", "--pred", "mine.txt"]
    assert run(*command).out.split()[-2:] == ["mine", str(toy)]
    document = json.loads(run(*command, "--position", 1, "--format", "json").out)
    assert document["rows"] == [{"system": "mine", "phrases": 0}]
    assert "position:1" in document["signature"]
    assert "Where phrases start." in run("--help").out
    assert "Which word, from 0." in run("openers", "--help").out


def test_it_is_in_a_study_and_its_report(toy, run, tmp_path, monkeypatch):
    (tmp_path / "study.toml").write_text(
        'shuffles = 2\n[[targets]]\nname = "news"\ncorpus = "sample/news"\n'
        '[[systems]]\nname = "mine"\npredictions = { news = "mine.txt" }\n'
    )
    rows = analysis.run_study("study.toml", "out").tables["openers"]
    assert rows[["system", "target", "phrases"]].to_numpy().tolist() == [["mine", "news", toy]]
    monkeypatch.setattr("reports.items.contents.SECTIONS", {})
    assert run("report", "out").status == 0
    assert "Phrases that start at one word." in (tmp_path / "out/report/index.html").read_text()
    assert f" {toy} |" in (tmp_path / "out/report/tables/openers.md").read_text()


def test_the_labels_are_those_of_the_golds_language():
    gold = corpus_of("(SENT (GN (D le) (N chat)) (GV (V dort) (R bien)))")
    gold = replace(gold, language=corpora.Language("french", labels=("GN", "GV")))
    trees = [right_branching(each.words) for each in gold]
    for frame in (analysis.evaluate(gold, trees), analysis.perm(gold, trees, shuffles=2)):
        assert frame[["GN", "GV"]].iloc[-1].tolist() == [0, 100]
        assert frame["NP"].isna().all()
