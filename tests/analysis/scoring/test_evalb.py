"""The ``evalb`` convention against the C program, which ``build-evalb`` compiles."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import analysis
import corpora
from tests.analysis.trees import corpus_of, right_branching

EVALB = shutil.which("evalb", path=f"{Path(sys.executable).parent}{os.pathsep}{os.getenv('PATH')}")


def anonymous(tree):
    return replace(tree, words=("w",) * len(tree.words), tags=("T",) * len(tree.words))


@pytest.mark.skipif(not EVALB, reason="no evalb here: run tests/analysis/build-evalb")
@pytest.mark.parametrize("name", ["mctb/review.txt", "masc/fiction"])
def test_every_sentence_has_evalbs_counts(data, tmp_path, name):
    golds = [anonymous(each.tree) for each in corpora.load(data / name) if each.tree.phrases]
    # Another sentence's gold tree has the unary chains and flat phrases that a baseline lacks.
    latest, predictions = {}, []
    for gold in golds:
        predictions.append(latest.get(len(gold.words), right_branching(gold.words)))
        latest[len(gold.words)] = gold
    files = {"unlabelled.prm": "LABELED 0\n"}
    for file, trees in {"gold": golds, "predicted": predictions}.items():
        files[file] = "".join(f"{corpora.write_brackets(tree)}\n" for tree in trees)
    for file, text in files.items():
        (tmp_path / file).write_text(text)

    output = subprocess.check_output([EVALB, "-p", *files], cwd=tmp_path, text=True)
    _, sentences, totals = (part.strip("=\n") for part in output.split("=" * 76 + "\n")[:3])
    theirs = np.array([line.split()[5:9] for line in sentences.splitlines()], int)
    recall, precision = map(float, totals.split()[:2])

    gold = corpus_of(golds)
    ours = analysis.sentence_scores(gold, predictions, convention="evalb")
    assert (ours[["matched", "gold", "predicted", "crossing"]].to_numpy() == theirs).all()
    row = analysis.evaluate(gold, predictions, convention="evalb").iloc[0]
    assert (row["recall"], row["precision"]) == pytest.approx((recall, precision), abs=0.005)
