"""The parser in a spaCy pipeline."""

import os
import shutil
import subprocess
import sys

import pytest

import parser
from tests.conftest import ROOT

spacy = pytest.importorskip("spacy")

MODEL = ROOT / "tests/stored/version-1/learned"
WORKERS = """
import sys, spacy, torch
torch.set_num_threads(2)
torch.ones(2**20).exp()  # starts the threads, as parsing with a larger model does
nlp = spacy.blank("en")
nlp.add_pipe("pcfg_transfer", config={"model": sys.argv[1], "device": "cpu"})
text = "A dog runs on the beach with a ball and two cats sleep on a bed in the sun. " * 40
docs = [nlp(text), *nlp.pipe([text] * 2, n_process=2, batch_size=1)]
print(*(len(doc.spans["phrases"]) for doc in docs), torch.get_num_threads())
"""


def spans(doc):
    group = doc.spans["phrases"]
    scores = [round(each, 3) for each in group.attrs["scores"]]
    return [(s.start_char, s.end_char, s.label_, p) for s, p in zip(group, scores, strict=True)]


@pytest.mark.parametrize("marks_sentences", [True, False])
def test_the_spacy_component(tmp_path, monkeypatch, marks_sentences):
    model = parser.load(MODEL)
    nlp, copy = spacy.blank("en"), shutil.copytree(MODEL, tmp_path / "model")
    if marks_sentences:
        nlp.add_pipe("sentencizer")
    nlp.add_pipe("pcfg_transfer", config={"model": str(copy)})
    texts = ["A dog,  wet and old, runs. Two cats\ndon’t sleep!", "", "?", "Go"]
    expected = [
        [(p.start, p.end, p.label, round(p.confidence, 3)) for p in model.phrases(text)]
        for text in texts
    ]
    calls, score = [], parser.Parser.score
    monkeypatch.setattr(parser.Parser, "score", lambda *given: calls.append(1) or score(*given))
    docs = list(nlp.pipe(texts))
    assert ([*map(spans, docs)], len(calls)) == (expected, 1)

    stored = spacy.tokens.DocBin().from_bytes(spacy.tokens.DocBin(docs=docs).to_bytes())
    assert [*map(spans, stored.get_docs(spacy.blank("en").vocab))] == expected
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(copy)
    assert spans(spacy.load(tmp_path / "pipeline")(texts[0])) == expected[0]


def test_the_component_takes_the_documents_own_tokens_and_sentences():
    nlp = spacy.blank("en")
    nlp.add_pipe("pcfg_transfer", config={"model": str(MODEL)})
    words, starts = ["New York", "sleeps", "dogs", "don't"], [True, False, True, False]
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words, sent_starts=starts))
    assert [span.text for span in doc.spans["phrases"]] == ["New York sleeps", "dogs don't"]


def test_worker_processes_after_the_pipeline_has_used_two_threads():
    command, variables = [sys.executable, "-c", WORKERS, MODEL], {"OMP_NUM_THREADS": "2"}
    done = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, timeout=300)
    assert done.stdout.split() == [b"720", b"720", b"720", b"2"]
