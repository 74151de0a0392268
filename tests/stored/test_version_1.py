"""Files as version 1 of each format stored them. They must always open, so never regenerate them.

The trees are model-labelled, and the vectors and features are random numbers.
"""

from pathlib import Path

import pytest

import analysis
import corpora
import parser

STORED = "version-1"


@pytest.mark.parametrize(
    ("name", "spans", "log_probability"),
    [
        ("learned", [(0, 2), (2, 4), (0, 4), (0, 5)], -14.67783),
        ("transferable", [(0, 2), (2, 4), (0, 4), (0, 5)], -14.58020),
    ],
)
def test_a_checkpoint_parses_as_it_did(name, spans, log_probability):
    (parse,) = parser.load(name, device="cpu").score(["The fox sees a cat."])
    assert [phrase[1:] for phrase in parse.tree.phrases] == spans
    assert parse.log_probability == pytest.approx(log_probability, abs=1e-4)


def test_the_registry_its_annotated_trees_and_features():
    captions = corpora.load("captions")
    assert [each.image for each in captions] == ["0.jpg", "1.jpg", "3.jpg"]
    assert captions.sentences[0].tree.phrases == (("NP", 0, 2), ("VP", 2, 3), ("S", 0, 3))
    assert corpora.read_features("features.npz", captions)["3.jpg"].shape == (5,)


def test_study_results_open_and_their_models_are_not_trained_again(run):
    tables = analysis.load_results("study").tables
    assert tables["scores"]["sentence_f1"].tolist() == pytest.approx([100 / 3, 0, 0])
    # It trains on its test sentences, which a study must now ask for.
    Path("study.toml").write_text(Path("study.toml").read_text() + 'role = "transductive"\n')
    jobs = analysis.list_jobs("study.toml", "study").query("kind in ('train', 'parse')")
    assert jobs["job"].tolist() == tables["provenance"]["job"][:2].tolist()
    assert run("report", "study").status == 0
