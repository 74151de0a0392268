"""Do words or structure explain a drop? Run it again to go on after a stop.

It needs the corpora and files of grounded.toml and english.toml. It writes RESULTS.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import analysis
import corpora
import parser
from analysis.logs import logging_to_stderr
from analysis.result import records

SENTENCES = 1_500
DOMAINS = {"COCO": "coco", "WSJ sample": "wsj-sample", "MCTB": "mctb"}


def evenly(corpus: corpora.Corpus) -> corpora.Corpus:
    places = (k * len(corpus) // SENTENCES for k in range(SENTENCES))
    return replace(corpus, sentences=tuple(corpus[at] for at in places))


def grammars(data: Path, out: Path, model: str, **files: str) -> list[parser.Parser]:
    settings = parser.resolve_settings(model, "grounded")
    inputs = {key: data / name for key, name in files.items()}
    return [
        parser.train(
            "flickr8k", out / f"{model}-{seed}", settings=settings, seed=seed, resume=True, **inputs
        )
        for seed in range(3)
    ]


def run(data: Path, out: Path, results: Path) -> None:
    golds = {name: evenly(corpora.load(spec)) for name, spec in DOMAINS.items()}
    read = [corpora.load(each) for each in (data / "gmb.txt", "masc:all", "coco:train")]
    text = replace(read[0], sentences=tuple(each for part in read for each in part))
    seeing = {"vectors": "vectors.txt.gz", "features": "flickr8k.npz"}
    systems = {
        "grounded": ("flickr8k", grammars(data, out, "vc-pcfg", **seeing)),
        "no vectors": ("flickr8k", grammars(data, out, "n-pcfg")),
        "english": (text, ["english"]),
    }
    found: dict[str, list] = {"parts": [], "swaps": [], "swap_scores": []}
    for name, (source, models) in systems.items():
        rows = analysis.explain(source, gold=golds, models={name: models})
        found["parts"] += records(rows)
        found["swaps"] += rows.attrs["swaps"]
        found["swap_scores"] += rows.attrs["swap_scores"]
    text = json.dumps(found, ensure_ascii=False).replace("}, {", "},\n{")
    results.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m studies.explain", description=__doc__)
    reader.add_argument("--data", type=Path, required=True)
    reader.add_argument("--out", type=Path, required=True)
    reader.add_argument("--results", type=Path, default=Path("results/explain.json"))
    with logging_to_stderr():
        run(**vars(reader.parse_args()))
