"""A checkpoint of version 3 and a registry of version 2. Never regenerate them.

The trees are model-labelled.
"""

from pathlib import Path

import corpora
import parser
from parser.checkpoint import read_seen

STORED = "version-3"


def test_a_checkpoint_knows_what_it_saw():
    assert parser.load("model", device="cpu").supervised is None
    sentences = corpora.as_sentences(["The dog runs fast.", "The dog runs slowly."])
    assert read_seen(Path("model")).has(sentences).tolist() == [True, False]


def test_the_registry_keeps_its_options():
    assert [each.words for each in corpora.load("keyed")] == [("Zoë", "naps")]
