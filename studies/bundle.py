"""Rebuild the bundled parsers ``english`` and ``multilingual``. Run it again to go on after a stop.

``english`` is the first seed of english.toml, whose inputs this needs. It teaches ``multilingual``.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

import analysis
import corpora
import parser
from analysis.logs import logging_to_stderr
from parser.checkpoint import BUNDLED, SEEN, WEIGHTS, read_manifest, write_manifest

STUDY = Path(__file__).with_name("english.toml")
ENCODER = {"encoder": "FacebookAI/xlm-roberta-base", "encoder_layer": 6}
TEXT = "GMB + MASC + COCO"
EVERY = 9  # a ninth of the text is about 8,000 sentences


def publish(model: Path, folder: Path, text: str, tokeniser: str = "english") -> None:
    """Copy a model, with its text named by its corpora and not by their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    manifest = read_manifest(model)
    manifest.data.corpus = text
    manifest.language = replace(manifest.language, tokeniser=tokeniser)
    write_manifest(folder, manifest)
    for name in (WEIGHTS, SEEN):
        shutil.copyfile(model / name, folder / name)


def rebuild(data: Path, out: Path) -> None:
    training = analysis.run_study(STUDY, out, data=data).tables["training"]
    job = training.query("system == 'english' and seed == 0")["job"].iloc[0]
    parts = [corpora.load(each) for each in (data / "gmb.txt", "masc:all", "coco:train")]
    text = replace(parts[0], sentences=tuple(s for part in parts for s in part)[::EVERY])
    settings = parser.resolve_settings("span", overrides=ENCODER)
    english, taught = out / "jobs" / job / "model", out / "multilingual"
    parser.train(text, taught, settings=settings, teachers=[english], resume=True)
    publish(taught, BUNDLED / "multilingual", TEXT, "general")
    publish(english, BUNDLED / "english", TEXT)


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m studies.bundle", description=__doc__)
    reader.add_argument("--data", type=Path, required=True)
    reader.add_argument("--out", type=Path, required=True)
    with logging_to_stderr():
        rebuild(**vars(reader.parse_args()))
