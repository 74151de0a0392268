"""Figures from an independent implementation of the definitions, on real corpora."""

import json

import pytest

import analysis
import corpora

COLUMNS = ["NP", "VP", "PP", "SBAR", "ADJP", "ADVP", "corpus_f1", "sentence_f1", "sentences"]
COCO = "coco/trees/test.txt"


@pytest.mark.parametrize(
    ("gold", "baseline", "expected"),
    [
        (COCO, "right", [37.81, 94.52, 70.15, 97.32, 20.53, 80.00, 50.82, 51.60, 5000]),
        (COCO, "left", [32.12, 0.02, 0.06, 0.00, 5.13, 0.00, 14.39, 15.04, 5000]),
        ("ptb-sample", "right", [23.44, 71.67, 41.85, 68.27, 28.57, 35.12, 35.75, 39.61, 3901]),
        ("mctb/review.txt", "right", [31.98, 57.93, 51.04, 63.64, 30.19, 32.23, 39.17, 50.05, 983]),
        ("masc/fiction", "right", [28.84, 68.77, 46.75, 61.90, 33.14, 25.71, 42.35, 51.17, 2486]),
    ],
)
def test_baseline_scores(data, gold, baseline, expected):
    row = analysis.evaluate(data / gold, baselines=baseline).iloc[0]
    assert row[COLUMNS].tolist() == pytest.approx(expected, abs=0.01)


def test_overlap_with_coco(data):
    # Type and instance rates of label, rule, lexical rule, non-lexical rule and word.
    expected = {
        COCO: [95.00, 100.00, 72.76, 98.36, 73.51, 97.69, 70.07, 99.17, 76.52, 98.18],
        "ptb-sample": [77.78, 99.49, 21.25, 73.97, 19.10, 59.25, 30.05, 90.47, 22.22, 63.26],
        "mctb/review.txt": [86.96, 99.86, 38.41, 80.59, 40.07, 74.30, 35.14, 86.88, 46.14, 78.61],
        "masc/fiction": [76.00, 99.42, 33.21, 81.41, 33.57, 72.07, 32.04, 90.52, 38.18, 77.07],
    }
    frame = analysis.overlap(data / "coco/trees/train.txt", [data / name for name in expected])
    found = frame[["type_rate", "instance_rate"]].to_numpy().reshape(len(expected), -1)
    assert found.tolist() == [pytest.approx(rates, abs=0.01) for rates in expected.values()]


def test_tagged_brown_gives_word_overlap_and_says_what_the_rest_needs(data, run):
    corpora.add_corpus("coco", data / "coco/trees")
    corpora.add_corpus("brown", data / "brown-tagged")
    result = run("overlap", "--source", "coco", "--target", "brown", "--format", "json")
    assert [row["factor"] for row in json.loads(result.out)["rows"]] == ["word"]
    assert "trees for every sentence of brown" in result.err
    assert "one tag set" in result.err
