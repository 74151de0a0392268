"""The parsers in the package, with their real encoders from the hub."""

import io
from pathlib import Path

import pytest

import corpora
import parser
from analysis.study.data import Locator
from parser.checkpoint import BUNDLED, read_manifest


@pytest.mark.parametrize("name", ["english", "multilingual"])
def test_each_is_small_unsupervised_and_names_no_path(name):
    assert sum(file.stat().st_size for file in (BUNDLED / name).iterdir()) <= 3_000_000
    manifest = read_manifest(BUNDLED / name)
    assert (manifest.finished, manifest.supervised) == (True, False)
    assert "/" not in manifest.data.corpus + "".join(manifest.teachers)
    assert len(manifest.encoder.revision) == 40


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("english", "The old dog slept in the garden."),
        ("multilingual", "Le vieux chien dort dans le jardin."),
    ],
)
def test_each_finds_the_phrases_of_a_sentence(name, sentence, run, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(sentence.encode())))
    )
    (tree,) = corpora.read_brackets(run("parse", "--model", name).out)
    assert {(0, 3), (3, 7), (4, 7), (5, 7)} <= {phrase[1:] for phrase in tree.phrases}


def test_the_reference_is_small_and_writes_penn_trees(run, tmp_path):
    assert sum(file.stat().st_size for file in (BUNDLED / "reference").iterdir()) <= 10_000_000
    assert "NML" not in " ".join(read_manifest(BUNDLED / "reference").symbols.phrases)
    (text := tmp_path / "text.txt").write_text("The company wants to pay $5 million.\nYes!\n")
    assert run("parse", "--model", "reference", "--input", text).out.splitlines() == [
        "(S (NP (DT The) (NN company)) (VP (VBZ wants) (S (VP (TO to) (VP (VB pay) "
        "(NP (QP ($ $) (CD 5) (CD million))))))) (. .))",
        "(INTJ (UH Yes) (. !))",
    ]


def test_spacy_gets_the_references_labels():
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("pcfg_transfer", config={"model": "reference"})
    doc = nlp("She wants to sleep.")
    found = [(each.label_, each.text) for each in doc.spans["phrases"]]
    assert found[1:5] == [
        ("NP", "She"),
        ("VP", "wants to sleep"),
        ("S", "to sleep"),
        ("VP", "to sleep"),
    ]


def test_a_local_model_wins(tmp_path, monkeypatch, tiny):
    monkeypatch.chdir(tmp_path)
    Path("english").mkdir()
    assert parser.load("english").settings.encoder
    parser.train("sample/news", "english", settings=tiny())
    assert parser.load("english").settings.encoder is None
    assert Locator(tmp_path / "elsewhere").model("english").spec == str(BUNDLED / "english")


def test_multilingual_does_not_tokenise_as_english():
    (tree,) = parser.load("multilingual").parse(["L'homme dort."])
    assert tree.words == ("L'", "homme", "dort")


def test_cached_encoders_are_used_with_no_request(offline, tmp_path):
    """The cache has just the pinned commits, as it does after the first use."""
    for name in ("english", "multilingual", "reference"):
        parser.load(name)
    program = """
import sys, analysis, parser
for name in ("english", "multilingual"):
    print(*parser.load(name).parse(["A dog runs."]))
analysis.forecast(input="sample/news:all", baselines="right")
small = {"epochs": 1, "nonterminals": 2, "preterminals": 2, "symbol_size": 8, "boundary_size": 2}
parser.adapt("english", "sample/news", sys.argv[1], overrides=small)
"""
    done = offline(program, tmp_path / "adapted")
    assert (done.status, done.requests, done.out.count("(X dog)")) == (0, [], 2), done.err
    assert read_manifest(tmp_path / "adapted").encoder == read_manifest(BUNDLED / "english").encoder
