"""A model from a user's Python file, which runs only where the user names it."""

import json
import pickle
from pathlib import Path

import pytest

import analysis
import parser
from analysis.study.plan import Plan
from corpora import InputError
from parser import families
from tests.conftest import ROOT

IDEA = """import parser
open("it ran", "w").close()

class Mine(parser.NeuralPCFG):
    def losses(self, batch, trees):
        return super().losses(batch, trees) | {"words": 1.0 * batch.lengths}
"""
STUDY = """
targets = [{ corpus = "sample/fiction" }]
systems = [
    { name = "theirs", model = "n-pcfg", preset = "demo", corpus = "sample/news" },
    { name = "mine", model = "idea.py:Mine", preset = "demo", corpus = "sample/news" },
]
"""
TRAIN = ["train", "--corpus", "sample/news", "--preset", "demo", "--epochs", 1, "--out", "m"]


@pytest.fixture(autouse=True)
def files(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("idea.py").write_text(IDEA)
    Path("study.toml").write_text(STUDY)


def forget():
    """Become a process in which no file has been named."""
    for name in [*families.CODE]:
        del families.CODE[name], families._FAMILIES[name]
    Path("it ran").unlink(missing_ok=True)


def test_the_manual_shows_the_code_that_was_measured():
    page, code = (ROOT / name for name in ("docs/own-model.md", "studies/unambiguous.py"))
    assert code.read_text(encoding="utf-8") in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("stored", [None, "idea.py:Mine", "m/model.code.py:Mine", "idea:Mine"])
def test_a_models_folder_runs_no_code(run, stored, monkeypatch):
    assert run(*TRAIN, "--model", "idea.py:Mine").status == 0
    card = json.loads(Path("m/model.json").read_text())
    card["settings"]["model"] = stored or card["settings"]["model"]
    Path("m/model.json").write_text(json.dumps(card))
    Path("study.toml").write_text(
        STUDY.partition("systems")[0] + 'systems = [{ name = "m", trained = "m" }]'
    )
    monkeypatch.syspath_prepend(".")
    forget()
    for command in (
        "parse --model m --input sample/news",
        "grammar --model m",
        "train --init m --corpus sample/news --out n",
        "train --teacher m --preset demo --corpus sample/news --out n",
        "adapt --model m --text sample/news --out n",
        "study study.toml --out n",
    ):
        refused = run(*command.split())
        assert (refused.status, "Add --code FILE" in refused.err) == (2, True), command
    with pytest.raises(InputError, match=r"parser\.run_code"):
        parser.load("m")
    assert not Path("it ran").exists()


def test_a_model_opens_with_the_code_that_it_was_trained_with_and_no_other(run):
    parse = ["parse", "--model", "m", "--input", "sample/news", "--code"]
    assert run(*TRAIN, "--model", "idea.py:Mine").status == 0
    assert json.loads(Path("m/metrics.jsonl").read_text())["words_loss"] > 2
    forget()
    trees = run(*parse, "idea.py").out
    assert "NT-" in trees
    forget()
    assert run(*TRAIN[:-1], "n", "--init", "m", "--model", "idea.py:Mine").status == 0

    forget()
    Path("idea.py").write_text(IDEA.replace("1.0", "2.0"))
    assert "with the unchanged file" in run(*parse, "idea.py").err
    assert "a run of other code" in run(*TRAIN, "--model", "idea.py:Mine", "--resume").err
    assert run(*parse, "m/model.code.py").out == trees
    assert run(*TRAIN, "--model", "m/model.code.py:Mine", "--resume").status == 0


def test_a_run_that_failed_at_once_leaves_its_folder_to_the_corrected_code(run):
    Path("idea.py").write_text(IDEA.replace("batch.lengths", "batch.length"))
    assert "idea.py, line 6: AttributeError" in run(*TRAIN, "--model", "idea.py:Mine").err
    Path("idea.py").write_text(IDEA.replace("batch.lengths", "batch.lengths.view(2)"))
    with pytest.raises(RuntimeError):  # only the made-up batch has two sentences
        run(*TRAIN, "--model", "idea.py:Mine")
    forget()
    Path("idea.py").write_text(IDEA)
    assert run(*TRAIN, "--model", "idea.py:Mine").status == 0
    assert Path("m/model.code.py").read_text() == IDEA


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Mine", "class Other", "defines no model 'Mine'. Choose from Other"),
        ("(parser.NeuralPCFG)", "", "defines no model 'Mine'. Subclass"),
        ("import parser", "import parsre", r"idea.py, line 1: ModuleNotFoundError"),
        ("trees):", "trees)", r"SyntaxError: .*line 5"),
        ("batch.lengths", "batch.length", r"idea.py, line 6: AttributeError"),
        ("batch.lengths", "batch.words", "'words' must have a number for each sentence"),
        ("    def losses", "    needs = {'vectors'}\n    def losses", "needs 'vectors'"),
    ],
)
def test_a_study_refuses_a_mistake_before_any_job(old, new, message):
    Path("idea.py").write_text(IDEA.replace(old, new))
    with pytest.raises(InputError, match=message):
        analysis.run_study("study.toml", "out")
    assert not Path("out").exists()


def test_an_edit_trains_only_that_files_models_again_and_spares_a_running_study(tmp_path):
    def jobs():
        # The code is found beside the study file, wherever the data are.
        chains = Plan("study.toml", "out", tmp_path / "data").chains()
        return [pickle.dumps(chain[0]) for chain in chains], [c[0].id for c in chains]

    (_, sent), before = jobs()
    assert jobs()[1] == before
    Path("idea.py").write_text(IDEA.replace('"words"', '"edited"'))
    assert [old == new for old, new in zip(before, jobs()[1], strict=True)] == [True, False]

    forget()
    job = pickle.loads(sent)
    job.execute("cpu")
    assert "words_loss" in job.record()["result"]["training"][0]
