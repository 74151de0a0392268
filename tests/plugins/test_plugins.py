"""A family and a measure from outside the packages are trained and reported like any other."""

import json
import os

import pytest

import analysis
import corpora
import parser
from tests.analysis.measures.test_measure import add_openers
from tests.conftest import ROOT
from tests.plugins.toy_family import Toy

STUDY = """
shuffles = 2
baselines = []
[[targets]]
name = "news"
corpus = "sample/news"
[[systems]]
name = "my toy"
model = "toy"
preset = "demo"
corpus = "sample/captions:dev"
"""


@pytest.fixture(autouse=True)
def own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_a_family_added_in_python(tmp_path):
    with pytest.raises(corpora.InputError, match="Choose from n-pcfg"):
        parser.resolve_settings("toy")
    parser.add_family("toy", Toy)
    model = parser.train(
        "sample/captions:dev", "m", settings=parser.resolve_settings("toy", "demo")
    )
    first, *_, last = map(json.loads, (tmp_path / "m/metrics.jsonl").read_text().splitlines())
    assert last["dev_perplexity"] < first["dev_perplexity"]
    (parse,) = parser.load("m").score(["a dog runs on the beach"])
    assert len(parse.tree.phrases) == 5
    assert parse.confidences[-1] == pytest.approx(1)
    with pytest.raises(corpora.InputError, match="no Viterbi decoder"):
        model.parse(["a dog runs"], decode="viterbi")

    trained = STUDY.partition("model =")[0] + 'trained = "m"'
    for study in (STUDY, trained):
        (tmp_path / "study.toml").write_text(study)
        with pytest.raises(corpora.InputError, match="workers cannot see the model 'toy'"):
            analysis.run_study("study.toml", "out")
    assert not (tmp_path / "out").exists()


def test_an_installed_family_and_a_measure_in_a_study(tmp_path, monkeypatch, run):
    package = tmp_path / "site" / "toy-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[pcfg_transfer.models]\ntoy = {Toy.__module__}:Toy")
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setenv("PYTHONPATH", f"{package.parent}{os.pathsep}{ROOT}")
    add_openers(monkeypatch)
    monkeypatch.setattr("reports.items.contents.SECTIONS", {})
    (tmp_path / "study.toml").write_text(STUDY)

    (row,) = analysis.run_study("study.toml", "out").tables["openers"].itertuples()
    assert row.phrases >= len(corpora.load("sample/news"))
    assert run("report", "out").status == 0
    table = (tmp_path / "out/report/tables/openers.md").read_text()
    assert "my toy" in table
    assert f" {row.phrases} |" in table
