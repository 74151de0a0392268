"""In every path, of a command or of a function, ``~`` is the home folder."""

import shutil
from pathlib import Path

import pytest

import analysis
import corpora
import parser
import reports
from tests.conftest import ROOT

TREES = "(S (NP (DT a) (NN dog)) (VP (VBZ runs) (RB fast)))\n" * 3
TINY = "--preset demo --model n-pcfg --config=~/settings.toml"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The working folder is another one, and must stay empty."""
    home, stored = tmp_path / "home", ROOT / "tests/stored/version-1"
    shutil.copytree(stored / "transferable", home / "m")
    shutil.copy(stored / "vectors.txt", home)
    for name in ("law.mrg", "news.mrg", "law.a", "news.a", "[1].a"):
        (home / name).write_text(TREES)
    (home / "text.txt").write_text("A dog runs.\n")
    (home / "settings.toml").write_text("epochs = 1\n")
    (home / "my.prm").write_text("LABELED 1\n")
    (home / "domains.csv").write_text("domain,sentence_f1,x\na,1,2\nb,2,1\nc,3,5\nd,4,7\n")
    (home / "study.toml").write_text(
        '[[targets]]\nname = "t"\ncorpus = "~/law.mrg"\n'
        '[[systems]]\nname = "a"\npredictions = { t = "~/law.a" }\n'
    )
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("HOME", str(home))
    yield home
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --gold=~/law.mrg --pred=~/law.a --params=~/my.prm --out=~/new.csv",
        "evaluate --gold=~/law.mrg --pred=a=~/[1].a --pred=a=~/law.a --plot=~/new.svg",
        "evaluate --gold=~/*.mrg --pred=~/law.a --pred=~/news.a --out=~/new",
        "evaluate --gold=x=~/law.mrg --gold=y=~/news.mrg --baseline=left --out=~/new",
        "correlate ~/domains.csv --factor=x --out=~/new",
        "overlap --source=~/law.mrg --target=~/news.mrg:all --out=~/new",
        "corpus export ~/law.mrg --out=~/new",
        "vote --pred=~/law.a --pred=~/news.a --input=~/law.mrg --out=~/new",
        "parse --model=~/m --vectors=~/vectors.txt --input=~/text.txt --scores=~/new",
        f"train --corpus=~/law.mrg --dev=~/news.mrg --teacher=~/law.a {TINY} --out=~/new",
        "study ~/study.toml --data=~ --out=~/new",
    ],
)
def test_in_commands(run, home, command):
    result = run(*command.split())
    assert result.status == 0, result.err
    assert list(home.glob("new*"))


def test_in_functions(run, home):
    gold = corpora.load("~/law.mrg")
    assert len(corpora.read_predictions("~/law.a", gold)) == 3
    assert len(corpora.read_text("~/text.txt")) == 1
    reports.plot_scores(analysis.evaluate(gold, {"a": Path("~/law.a")}), "~/new.svg")
    analysis.run_study("~/study.toml", "~/study")
    assert analysis.load_results("~/study").tables["scores"].size
    assert reports.write_report({}, {}, "~/page") == home / "page/index.html"
    settings = parser.resolve_settings("n-pcfg", "demo", config="~/settings.toml")
    parser.train("~/law.mrg", "~/model", dev="~/news.mrg", settings=settings)
    assert run("report", "~/model").status == 0
    assert (home / "model/report/index.html").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate --gold=~/law.mrg --pred=~/law.a --out=~/law.a", "overwrite the input"),
        ("evaluate --gold=~/law.mrg --pred=a=~/law.a --pred=a={}/law.a", "given twice"),
        ("parse --model=~/m --out=~/x --scores={}/x", "overwrite --out"),
        ("adapt --model=~/m --text=~/text.txt --out={}/m", "the first model has this name"),
    ],
)
def test_both_spellings_are_one_file(run, home, command, message):
    assert message in run(*command.format(home).split()).err


def test_a_name_that_only_starts_with_a_tilde_is_a_file(run):
    assert run("corpus", "export", "~/law.mrg", "--out=~$draft.txt").status == 0
    assert len(corpora.load("~$draft.txt")) == 3
    Path("~$draft.txt").unlink()
