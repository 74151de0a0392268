"""A command asks before it deletes annotated trees or stored splits."""

import io
from pathlib import Path

import pytest

import corpora
from corpora.catalogue.silver_trees import Annotator, start_store, store_path
from tests.conftest import ROOT

DELETING = [
    "corpus remove Mine",
    "corpus add mine a.txt --random-splits --seed 1",
    "corpus add mine b.txt --random-splits --replace",
    "annotate mine:test --restart --model model",
]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch, analysis_home):
    """A corpus with trees and splits; returns a function that reads them."""
    monkeypatch.chdir(tmp_path)
    Path("model").symlink_to(ROOT / "tests/stored/version-1/learned")
    for name in "ab":
        Path(f"{name}.txt").write_text("".join(f"{name} dog {'x' * n}s\n" for n in range(20)))
    corpora.add_corpus("mine", "a.txt", split_seed=0)
    start_store(store_path("mine"), Annotator("benepar_en3"))
    files = list(analysis_home.glob("*/mine.json*"))
    assert len(files) == 2
    return lambda: [path.exists() and path.read_bytes() for path in files]


def type_in(monkeypatch, text, terminal):
    monkeypatch.setattr("sys.stdin", keys := io.StringIO(text))
    keys.isatty = lambda: terminal


@pytest.mark.parametrize("command", DELETING)
@pytest.mark.parametrize(
    ("option", "keys", "terminal", "status"),
    [("", "y\n", False, 2), ("", "\n", True, 1), ("", "y\n", True, 0), ("--yes", "", False, 0)],
)
def test_only_a_yes_deletes(run, monkeypatch, stored, command, option, keys, terminal, status):
    type_in(monkeypatch, keys, terminal)
    before = stored()
    result = run(*f"{command} {option}".split())
    assert (result.status, stored() == before) == (status, status != 0)
    assert ("add --yes" in result.err) == (status == 2)


def test_what_deletes_nothing_does_not_ask(run, monkeypatch, stored):
    type_in(monkeypatch, "", terminal=False)
    before = stored()
    Path("moved").mkdir()
    Path("a.txt").rename("moved/a.txt")
    for command in [
        "add mine moved/a.txt --replace",
        "add mine moved/a.txt --random-splits",
        "add other b.txt",
        "remove other",
    ]:
        assert run("corpus", *command.split()).status == 0
    assert stored() == before
