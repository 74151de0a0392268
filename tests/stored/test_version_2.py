"""Files of the formats that came after the first release. Never regenerate them.

Checkpoints are of version 2; an adaptation's stages and the stored splits are of version 1.
The trees are model-labelled.
"""

import logging
from pathlib import Path

import pytest

import corpora
import parser

STORED = "version-2"


@pytest.mark.parametrize(
    ("name", "spans"),
    [
        ("simple", {(1, 3): 0.34609, (3, 5): 0.40914, (1, 5): 0.40218, (0, 5): 1}),
        ("adapted", {(1, 3): 0.35964, (0, 3): 0.22773, (3, 5): 0.31909, (0, 5): 1}),
    ],
)
def test_a_checkpoint_parses_as_it_did(name, spans):
    (parse,) = parser.load(name, device="cpu").score(["The city approved a budget."])
    found = dict(zip((each[1:] for each in parse.tree.phrases), parse.confidences, strict=True))
    assert found == pytest.approx(spans, abs=1e-3)


def test_an_adaptation_is_not_made_again(caplog):
    sizes = {"nonterminals": 2, "preterminals": 3, "symbol_size": 4, "boundary_size": 1}
    recipe = {"epochs": 1, "learning_rate": 0.02, "batch_size": 2, "encoder_layer": 1}
    with caplog.at_level(logging.INFO):
        parser.adapt("simple", "text.txt", "adapted", overrides=sizes | recipe, device="cpu")
    assert caplog.text.count("done earlier") == 8


def test_stored_splits_outlast_a_change_of_order():
    trees = Path("trees.txt")
    trees.write_text("".join(reversed(trees.read_text().splitlines(keepends=True))))
    tested = corpora.load("dealt:test")
    assert [each.words[0] for each in tested] == ["The", "Critics", "We"]
    assert tested.language.tokeniser == "general"
