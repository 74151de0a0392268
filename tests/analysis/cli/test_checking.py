"""Nothing is overwritten, dropped or cut short in silence."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import analysis
import corpora
import reports
from analysis.cli import app
from tests.conftest import ROOT

TREE = "(S (NP (DT a) (NN dog)) (VP (VBZ runs) (RB fast)))\n"
SCORE = "evaluate --gold gold.txt --pred"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = ROOT / "tests/stored/version-1"
    shutil.copytree(stored / "transferable", "m")
    shutil.copy(stored / "vectors.txt", "vectors.txt")
    for name in ("gold.txt", "a.txt", "trees.svg", "mine/test.txt", "named/test.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(TREE)
    Path("study.toml").write_text('[[targets]]\ncorpus = "./mine"\n')
    Path("link.txt").symlink_to("a.txt")
    Path("hard.txt").hardlink_to("a.txt")
    corpora.add_corpus("theirs", "named")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("corpus export gold.txt --out ./gold.txt", "overwrite the input"),
        ("corpus export a.txt --out link.txt", "overwrite the input"),
        ("corpus export theirs --out named/test.txt", "part of the corpus 'theirs'"),
        ("corpus export gold.txt --out named/new/more.txt", "part of the corpus 'theirs'"),
        ("corpus export gold.txt --out m/model.json", "part of a model"),
        ("parse --model m --input mine --out mine/test.txt", "part of that corpus"),
        ("parse --model m --input a.txt --out m/model.safetensors", "part of a model"),
        ("parse --model m --input a.txt --scores vectors.txt", "overwrite word vectors"),
        ("parse --model m --input a.txt --out x --scores x", "overwrite --out"),
        ("train --corpus mine --out mine/model", "part of that corpus"),
        ("study study.toml --out mine/out", "part of that corpus"),
        (f"{SCORE} x=trees.svg --plot trees.svg", "overwrite the input"),
        ("correlate --source a.txt --pred mine=a.txt --plot mine/rho.png", "part of that corpus"),
        ("errors --pred a.txt --gold gold.txt --top 1 --top 2", "--top takes one value, but got 1"),
        ("train --corpus a.txt --corpus=gold.txt --out new", "--corpus takes one value"),
        ("parse --model m --input a.txt --input gold.txt", "--input takes one value"),
        ("corpus export a.txt --out x --out y", "--out takes one value"),
        (f"{SCORE} x=a.txt --pred x=mine/../a.txt", "given twice"),
        (f"{SCORE} x=a.txt --pred x=link.txt", "given twice"),
        (f"{SCORE} x=a.txt --pred x=hard.txt", "given twice"),
        ("correlate --source a.txt --pred gold.txt=a.txt --pred gold.txt=link.txt", "given twice"),
        ("correlate --source a.txt --pred gold.txt=a.txt --pred ./gold.txt=a.txt", "one domain"),
    ],
)
def test_it_is_refused_before_anything_is_written(run, command, message):
    before = contents()
    result = run(*command.split())
    assert (result.status, contents()) == (2, before)
    assert message in result.err


WRITERS = {
    "corpus export": "gold.txt",
    "parse": "--model m --input a.txt",
    "vote": "--pred a.txt --pred gold.txt",
    "train": "--corpus a.txt",
    "adapt": "--model m --text a.txt",
    "features": "mine",
    "study": "study.toml",
    "report": "m",
    "demo": "",
    "overlap": "--source a.txt --target gold.txt",
    "correlate": "--source a.txt --pred gold.txt=a.txt",
    "explain": "--source a.txt --pred gold.txt=a.txt",
    "grammar": "--model m --input a.txt",
}


def writing_options():
    group = typer.main.get_command(app)
    commands = group.commands | {
        f"corpus {n}": c for n, c in group.commands["corpus"].commands.items()
    }
    for name, command in commands.items():
        for option in command.params:
            if option.name in ("out", "plot", "scores"):
                yield name, option.opts[0]


@pytest.mark.parametrize(("command", "option"), list(writing_options()))
def test_no_option_replaces_what_a_corpus_or_a_model_depends_on(run, command, option):
    Path("captions.txt").write_text("1.jpg#0\ta dog\n")
    Path("captions.trees.txt").write_text("(NP (DT a) (NN dog))\n")
    Path("test_ids.txt").write_text("1.jpg\n")
    Path("picture.svg").symlink_to("trees.svg")
    corpora.add_corpus("captions", "captions.txt", splits="test_ids.txt")
    corpora.add_corpus("file", "trees.svg")
    before, inputs = contents(), WRITERS.get(command, "--gold gold.txt --pred a.txt")
    others = ["captions.txt", "captions.trees.txt", "test_ids.txt", "vectors.txt", "m/model.json"]
    for path in ["trees.svg", "picture.svg", "named/test.svg", *others * (option != "--plot")]:
        result = run(*command.split(), *inputs.split(), option, path)
        assert (result.status, contents()) == (2, before)
        assert f"{option} {path} would" in result.err


def test_python_cannot_replace_a_registered_file_either():
    corpora.add_corpus("file", "trees.svg")
    with pytest.raises(corpora.InputError, match="corpus 'file'"):
        reports.plot_scores(analysis.evaluate("gold.txt", "a.txt"), "trees.svg")
    assert Path("trees.svg").read_text() == TREE


@pytest.mark.parametrize(
    "command",
    [
        "corpus export gold.txt --out a.txt",
        "corpus export gold.txt --out m/trees.txt",
        "corpus export gold.txt --out /dev/null",
        f"{SCORE} a.txt --pred x=a.txt --seed 1 --seed 1",
    ],
)
def test_what_is_harmless_is_allowed(run, command):
    assert run(*command.split()).status == 0


@pytest.mark.parametrize("out", ["-", "out.txt"])
def test_half_a_character_is_named_and_not_replaced(run, out):
    Path("odd.jsonl").write_text('["a b\\ud800 runs", [[0, 1], [0, 2]]]\n')
    result = run("corpus", "export", "odd.jsonl", "--format", "text", "--out", out)
    assert (result.status, result.out) == (2, "")
    assert "'a b\\ud800' ends in half a character" in result.err


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_does_not_fit_is_an_error(unbuffered):
    Path("long.txt").write_text(TREE * 60)
    program = f"{sys.executable} -B -c 'from analysis.cli import main; main()'"
    done = subprocess.run(
        ["bash", "-c", f"ulimit -f 1; {program} corpus export long.txt > out.txt"],
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr == "error: The output is cut short: File too large.\n"
