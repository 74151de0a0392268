"""The forecast with real parsers: a tiny one, and once the bundled reference."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import analysis
import corpora
import parser
import reports
from analysis.measures.forecasting.calibration import shipped
from analysis.study import forecasting
from parser.checkpoint import fingerprint


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("forecast") / "tiny"
    settings = parser.resolve_settings("span", overrides={"encoder": encoder, "epochs": 1})
    parser.train("sample/captions:dev", folder, settings=settings, teachers=["gold"])
    return folder


@pytest.fixture
def files(tmp_path, monkeypatch, run, predict):
    monkeypatch.chdir(tmp_path)
    run("corpus", "export", "sample/news", "--format", "text", "--punctuation", "--out", "news.txt")
    run("corpus", "export", "sample/news", "--format", "trees", "--out", "gold.mrg")
    Path("few.mrg").write_text("".join(Path("gold.mrg").read_text().splitlines(True)[:12]))
    predict("sample/news", "left", "mine.txt")


def rows_of(result):
    assert result.status == 0, result.err
    return {row["system"]: row for row in json.loads(result.out)["rows"]}


def test_the_calibration_is_that_of_the_bundled_reference():
    assert shipped()[0].reference == fingerprint(forecasting.bundled_reference())


def test_the_bundled_reference(files, run):
    Path("reference").mkdir()
    options = ["--pred", "mine.txt", "--baseline", "right", "--format", "json"]
    raw = rows_of(run("forecast", "--input", "news.txt", *options, "--plot", "f.svg"))
    parsed = rows_of(run("forecast", "--input", "sample/news", *options))
    assert list(raw) == ["right", "mine"]
    assert "90% interval" in Path("f.svg").read_text()
    for name, row in raw.items():
        assert "true_sentence_f1" not in row
        assert row["sentence_f1"] == pytest.approx(parsed[name]["sentence_f1"], abs=0.5)
        assert row["low"] < parsed[name]["true_sentence_f1"] < row["high"] < row["low"] + 15
    alone = rows_of(run("forecast", *options))
    assert "true_sentence_f1" not in alone["mine"]

    Path("de.txt").write_text(
        "Der kleine Hund läuft über die nasse Wiese .\n" * 3, encoding="utf-8"
    )
    result = run("forecast", "--input", "de.txt", "--baseline", "right", "--plot", "de.png")
    assert "warning: The calibration does not hold for" in result.err
    assert result.out.split()[-5:] == ["right", "n/a", "0.00", "100.00", "3"]


def test_a_model_is_forecast_as_its_file_of_trees_is(files, tiny, run):
    run("parse", "--model", tiny, "--input", "news.txt", "--out", "trees.txt")
    command = ["forecast", "--input", "news.txt", "--reference", tiny, "--format", "json"]
    command += ["--model", tiny, "--pred", "trees.txt"]
    result = run(*command)
    assert "the reference is not the bundled one" in result.err
    assert "which flatters it" in result.err
    assert rows_of(result)["tiny"]["sentence_f1"] is None
    rows = rows_of(run(*command, "--calibrate", "few.mrg"))
    assert rows["tiny"]["gold_trees"] == 12
    assert rows["tiny"] | {"system": "trees"} == rows["trees"]
    frame = analysis.forecast(
        input="news.txt",
        models={"two": [parser.load(tiny), tiny]},
        reference=tiny,
        calibrate="few.mrg",
    )
    assert frame[["seeds", "low"]].to_numpy().tolist() == [[2, pytest.approx(rows["tiny"]["low"])]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--input news.txt", "nothing to forecast"),
        ("--baseline right", "no text"),
        ("--input news.txt --baseline oracle", "needs gold trees"),
        ("--pred mine.txt --model mine=reference", "names both a model and predictions"),
        ("--pred mine.txt --model a/m --model b/m", "Two models would be called 'm'"),
        ("--pred mine.txt --model m=a --model m=./a", "given twice"),
        ("--pred mine.txt --calibrate news.txt", "has no tree"),
        ("--pred mine.txt --calibrate sample/email", "is not in"),
    ],
)
def test_bad_input(files, run, options, message):
    result = run("forecast", *options.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


STUDY = """shuffles = 2
baselines = ["right", "oracle"]
[[targets]]
name = "gold"
corpus = "sample/news"
[[targets]]
name = "raw"
corpus = "news.txt"
[[systems]]
name = "mine"
predictions = { gold = "mine.txt", raw = "mine.txt" }
"""


def test_a_study_sets_it_beside_the_true_score(files, tiny, run, monkeypatch):
    trusting = shipped()[0].model_copy(update={"reference": fingerprint(tiny), "limits": {}})
    monkeypatch.setattr("analysis.measures.forecasting.shipped", lambda: (trusting, ""))
    monkeypatch.setattr("analysis.study.plan.bundled_reference", lambda: tiny)
    Path("study.toml").write_text("forecast = true\n" + STUDY)
    tables = analysis.run_study("study.toml", "out").tables
    rows = tables["forecast"].set_index(["target", "system"])
    scores = tables["scores"].query("not perm").set_index("system")["sentence_f1"]
    assert rows["true_sentence_f1"]["gold"].to_dict() == pytest.approx(
        scores.drop("oracle").to_dict()
    )
    assert rows["true_sentence_f1"]["raw"].isna().all()
    assert rows["sentence_f1"].notna().all()
    monkeypatch.setattr("reports.items.contents.SECTIONS", {})
    assert run("report", "out").status == 0
    assert "True S-F1" in Path("out/report/tables/forecast.md").read_text()
    forecast = rows["sentence_f1"]["raw", "mine"]
    assert f"the forecast for mine is {forecast:.1f}" in Path("out/report/index.html").read_text()

    Path("study.toml").write_text('forecast = ["web"]\n' + STUDY)
    assert "there is no target 'web'" in run("study", "study.toml", "--out", "out").err


def test_a_study_that_does_not_ask_needs_no_torch(files):
    Path("study.toml").write_text(STUDY)
    code = "import sys, analysis; tables = analysis.run_study('study.toml', 'out').tables\n"
    code += "print('forecast' in tables, 'torch' in sys.modules, 'transformers' in sys.modules)"
    root = Path(corpora.__file__).parents[1]
    code = f"import sys; sys.path.insert(0, {str(root)!r})\n{code}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False"] * 3


def test_a_parser_beyond_the_reference_gets_only_a_lower_bound(data, tmp_path, run):
    gold = corpora.load(data / "mctb/law.txt")
    trees = corpora.read_predictions(data / "mctb-parses/en/law.inorder_bert.txt.gz", gold)
    rows = analysis.forecast({"bert": trees[:100]}, input=gold[:100], baselines="right")
    bert, right = (row for _, row in rows.iterrows())
    assert (np.isnan(bert["sentence_f1"]), "lower bound" in bert["note"]) == (True, True)
    assert right["sentence_f1"] < bert["low"] < bert["true_sentence_f1"]
    assert reports.plot_forecast(rows, tmp_path / "a.png")
