"""Conventions and parameter files against the C program, which ``build-evalb`` compiles."""

import os
import random
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nltk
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


SUMMARY = ["recall", "precision", "corpus_f1", "exact_match", "crossing"]
COLLINS = "".join(f"DELETE_LABEL {each}\n" for each in ("TOP", "-NONE-", ",", ":", "``", "''", "."))
COLLINS += "DELETE_LABEL_FOR_LENGTH -NONE-\nEQ_LABEL ADVP PRT\n"


@pytest.mark.skipif(not EVALB, reason="no evalb here: run tests/analysis/build-evalb")
def test_evalb_and_nltk_read_the_references_trees(data, tmp_path, run):
    gold, ours, params = (tmp_path / name for name in ("gold.txt", "ours.txt", "collins.prm"))
    gold.write_text("".join((data / "mctb/forum.txt").read_text().splitlines(True)[:60]))
    params.write_text(COLLINS + "LABELED 1\n")
    run("parse", "--model", "reference", "--input", gold, "--out", ours)
    leaves = [
        [nltk.Tree.fromstring(line).leaves() for line in file.read_text().splitlines()]
        for file in (gold, ours)
    ]
    assert leaves[0] == leaves[1]
    output = subprocess.check_output([EVALB, "-p", params, gold, ours], text=True)
    assert re.search(r"Valid sentence\s*=\s*(\d+)", output)[1] == "60"
    theirs = float(re.search(r"FMeasure\s*=\s*(\S+)", output)[1])
    found = analysis.evaluate(gold, ours, convention=params)["corpus_f1"].item()
    assert 70 < found == pytest.approx(theirs, abs=0.005)


@pytest.mark.parametrize(
    ("gold", "run", "expected"),
    [
        ("mctb/dialogue.txt", "en/dialogue.inorder", [77.27, 79.55, 78.40, 19.40, 0.99]),
        ("mctb/dialogue.txt", "en/dialogue.inorder_bert", [84.06, 87.12, 85.56, 25.10, 0.50]),
        ("mctb/forum.txt", "en/forum.inorder_bert", [85.58, 87.10, 86.33, 20.50, 0.99]),
        ("mctb/law.txt", "en/law.inorder_bert", [90.30, 92.74, 91.50, 28.60, 0.48]),
        ("mctb/literature.txt", "en/literature.inorder_bert", [85.70, 84.23, 84.96, 20.40, 0.82]),
        (
            "mctb-parses/zh/law.gold.txt.gz",
            "zh/law.inorder_bert",
            [86.70, 84.37, 85.52, 11.90, 1.45],
        ),
    ],
)
def test_evalbs_figures_for_published_parsers(data, tmp_path, gold, run, expected):
    (tmp_path / "zh.prm").write_text(COLLINS + "DELETE_LABEL PU\n")
    convention = tmp_path / "zh.prm" if "zh" in run else "collins"
    row = analysis.evaluate(data / gold, data / f"mctb-parses/{run}.txt.gz", convention=convention)
    assert row[SUMMARY].values.tolist() == [pytest.approx(expected, abs=0.00501)]


@pytest.mark.parametrize(
    ("run", "note"), [("bert_san", "than the gold's: 371"), ("zpar", "cut diff")]
)
def test_no_sentence_vanishes(data, tmp_path, run, note):
    (tmp_path / "zh.prm").write_text(COLLINS + "DELETE_LABEL PU\n")
    files = (data / f"mctb-parses/zh/biomedical.{each}.txt.gz" for each in ("gold", run))
    reading = corpora.Reading(align="characters")
    rows = analysis.evaluate(*files, convention=tmp_path / "zh.prm", reading=reading)
    assert (rows["sentences"][0], note in " ".join(rows.attrs["notes"])) == (1000, True)


PARAMETERS = {
    "collins": COLLINS + "CUTOFF_LEN 7\n",
    "unlabelled": COLLINS + "LABELED 0\nDELETE_LABEL S1\n",
    "nothing deleted": "LABELED 1\n",
    "quotes": COLLINS + "QUOTE_LABEL ''\nQUOTE_LABEL POS\n",
    "a chain of equals": COLLINS
    + "EQ_LABEL NP VP\nEQ_LABEL VP S\nEQ_LABEL NN VB\nEQ_LABEL VB POS\n",
    "equal to deleted": "DELETE_LABEL VP\nEQ_LABEL VP NP\nDELETE_LABEL -NONE-\nCUTOFF_LEN 6\n",
    "equal words": COLLINS + "EQ_WORD colour color\nDELETE_LABEL_FOR_LENGTH ,\nCUTOFF_LEN 5\n",
}
LABELS = ["S", "NP", "NP-SBJ-1", "VP=2", "VP", "ADVP", "PRT", "S1", "-X-", "NP;a", "np"]


def random_tree(draw, leaves):
    if len(leaves) == 1 and draw.random() < 0.6:
        return leaves[0]
    cuts = [0, *sorted(draw.sample(range(1, len(leaves)), min(draw.randrange(3), len(leaves) - 1)))]
    parts = [leaves[i:j] for i, j in zip(cuts, [*cuts[1:], None], strict=True)]
    return f"({draw.choice(LABELS)} {' '.join(random_tree(draw, part) for part in parts)})"


def random_pair(draw, name):
    marks = ["(, ,)", "(. .)", "(-LRB- -LRB-)", "($ $)", "(-NONE- *T*-1)", "('' ')"]
    gold = [
        "(NN cat)",
        *draw.choices(["(NN colour)", "(VB go)", "(NN-X 0)", *marks], k=draw.randrange(9)),
    ]
    changes = {"(VB go)": ["(NN go)", "(POS go)"], "(NN-X 0)": ["(NN 0)"]}
    changes |= {"(-NONE- *T*-1)": [""]} if "-NONE-" in PARAMETERS[name] else {}
    changes |= {"(NN colour)": ["(NN color)"]} if name == "equal words" else {}
    changes |= {"('' ')": ["(POS ')"]} if name == "quotes" and gold.count("('' ')") == 1 else {}
    predicted = [*filter(None, (draw.choice([each, *changes.get(each, ())]) for each in gold))]
    return [
        f"({draw.choice(['TOP', '', 'ROOT'])} {random_tree(draw, side)})\n"
        for side in (gold, predicted)
    ]


@pytest.mark.skipif(not EVALB, reason="no evalb here: run tests/analysis/build-evalb")
@pytest.mark.parametrize("name", PARAMETERS)
def test_any_parameter_file_gives_evalbs_summary(tmp_path, name):
    draw = random.Random(name)
    sides = map("".join, zip(*(random_pair(draw, name) for _ in range(300)), strict=True))
    files = [tmp_path / each for each in ("a.prm", "gold", "pred")]
    for file, text in zip(files, [PARAMETERS[name], *sides], strict=True):
        file.write_text(text)
    output = subprocess.check_output([EVALB, "-p", *files], text=True).partition("Summary")[2]
    theirs = np.array(re.findall(r"= +(\S+)", output), float).reshape(2, -1)
    assert not theirs[:, 1:3].any()
    row = analysis.evaluate(*files[1:], convention=files[0]).iloc[0]
    keys = ["sentences", *SUMMARY, "no_crossing", "two_crossing", "tagging_accuracy"]
    for prefix, figures in zip(("", "cutoff_"), theirs, strict=True):
        assert [row[prefix + key] for key in keys] == pytest.approx(figures[3:], abs=0.00501)


@pytest.mark.parametrize(
    ("line", "message"), [("LABELLED 1", "no key 'LABELLED'"), ("EQ_LABEL A", "two values")]
)
def test_a_bad_parameter_names_its_line(tmp_path, run, line, message):
    (tmp_path / "a.prm").write_text(f"# mine\n\nDELETE_LABEL #\n{line}\n")
    result = run("evaluate", "--gold", "sample", "--pred", "x", "--params", tmp_path / "a.prm")
    assert (result.status, "a.prm, line 4" in result.err, message in result.err) == (2, True, True)


INPUTS = Path(__file__).parent.parent / "inputs"


@pytest.mark.parametrize("theirs", ["ROOT", "TOP", "", "S1", None])
@pytest.mark.parametrize("ours", ["TOP", "ROOT", "", None])
def test_under_collins_the_golds_wrapper_decides(ours, theirs):
    def wrapped(wrapper, label):
        tree = f"(S (NP (PRP We)) ({label} (VBD ran) (RB far)) (. .))"
        return [tree if wrapper is None else f"({wrapper} {tree})"]

    rows = analysis.evaluate(wrapped(ours, "VP"), wrapped(theirs, "PP"), convention="collins")
    assert rows["corpus_f1"][0] == pytest.approx(75 if ours in ("ROOT", "") else 200 / 3)
    is_same = ours == theirs or {ours, theirs} == {"TOP", None}
    assert any("gold's outer bracket" in each for each in rows.attrs["notes"]) != is_same


def test_a_parameter_file_minds_no_wrapper(tmp_path):
    (tmp_path / "a.prm").write_text(COLLINS)
    files = INPUTS / "wrapper.gold", INPUTS / "wrapper.pred"
    scores = [analysis.evaluate(*files, convention=c) for c in ("collins", tmp_path / "a.prm")]
    assert [each["corpus_f1"][0] for each in scores] == pytest.approx([100, 89.66], abs=0.005)


def test_collins_refuses_to_score_punctuation_as_words(data, run):
    gold, pred = (data / f"mctb-parses/zh/law.{each}.txt.gz" for each in ("gold", "inorder_bert"))
    command = ["evaluate", "--gold", gold, "--pred", pred, "--convention", "collins"]
    refused = run(*command)
    assert (refused.status, "--punctuation-tags 'PU'" in refused.err) == (2, True)
    assert " 85.52 " in run(*command, "--punctuation-tags", "PU").out


def test_disco_dops_keys(tmp_path):
    gold = ["(S (NP (DT the) (NN dog)) (VP (VBD ran) (SYM .)))"]
    pred = ["(S (NP (DT the) (NN dog)) (VP (VBD ran)) (SYM .))"]
    rows = analysis.evaluate(gold, pred, convention=INPUTS / "delete-word.prm")
    assert (rows["corpus_f1"][0], "EVALB ignores" in rows.attrs["notes"][0]) == (100, True)
    (tmp_path / "a.prm").write_text("LA 1\nDELETE_ROOT_PRETERMS 0\nDISC_ONLY 1\n")
    with pytest.raises(corpora.InputError, match="line 3: EVALB has no DISC_ONLY"):
        analysis.evaluate(gold, pred, convention=tmp_path / "a.prm")
