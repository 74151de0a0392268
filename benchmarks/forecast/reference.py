"""Train the bundled parser ``reference``, which needs the registered corpus ``masc``."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import corpora
import parser
from analysis.logs import logging_to_stderr
from corpora import Corpus
from parser.checkpoint import BUNDLED, MANIFEST, SEEN, WEIGHTS

#: The reference never sees these genres, so that forecasts on them are forecasts on new text.
HELD_OUT = ("blog", "court-transcript", "essays", "fiction", "letters", "technical", "twitter")
ENCODER = {"encoder": "distilbert/distilbert-base-uncased", "encoder_layer": 4}


def training_text() -> Corpus:
    """The other genres, shuffled. A quarter lose their punctuation, as parsers' files often do."""
    masc = corpora.load("masc:all")
    kept = [each for each in masc if each.genre not in HELD_OUT and len(each.words) > 2]
    shuffled = [kept[at] for at in np.random.default_rng(0).permutation(len(kept))]
    sentences = (s if n % 4 else replace(s, punctuation=()) for n, s in enumerate(shuffled))
    return replace(masc, name="masc", sentences=tuple(sentences))


def main() -> None:
    settings = parser.resolve_settings("span", overrides=ENCODER | {"epochs": 5, "dropout": 0.2})
    (BUNDLED / "reference").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, logging_to_stderr():
        parser.train(training_text(), folder, settings=settings, teachers=["gold"])
        for name in (MANIFEST, SEEN, WEIGHTS):
            shutil.copyfile(Path(folder, name), BUNDLED / "reference" / name)


if __name__ == "__main__":
    main()
