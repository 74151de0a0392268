"""What the trees of the bundled parser ``reference`` are worth: their scores, and their overlap.

It needs the registered corpora coco, mctb and wsj-sample, and the --out of studies/reference.py.
It writes RESULTS.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import analysis
import corpora
import parser
from analysis.logs import logging_to_stderr
from analysis.result import records
from corpora.support.atomic import write_text

RESULTS = Path(__file__).parents[1] / "results" / "reference.json"
SOURCE = "coco:train"
TEXTS = {"WSJ sample": "wsj-sample", "COCO test": "coco:test"} | {
    f"MCTB {genre}": f"mctb/{genre}"
    for genre in ("law", "dialogue", "forum", "literature", "review")
}
TARGETS = ("WSJ sample", "MCTB literature", "MCTB review")
SCORES = ["precision", "recall", "corpus_f1", "tagging_accuracy", "sentences"]


def parsed(model: parser.Parser, text: str, out: Path) -> Path:
    """The file that ``analysis parse`` would write, which is made once."""
    file = out / model.fingerprint / f"{Path(text).stem.replace(':', '-')}.txt"
    if not file.exists():
        corpus = corpora.load(text)
        trees = map(corpora.restore_punctuation, model.parse(corpus), corpus)
        write_text(file, "".join(f"{tree}\n" for tree in trees))
    return file


def measure(out: Path) -> dict[str, Any]:
    model = parser.load("reference")
    texts = {"MASC, its own genres": str(out / "home.txt"), **TEXTS}
    scores, rates = [], []
    for name, text in texts.items():
        found = analysis.evaluate(text, parsed(model, text, out), convention="collins")
        scores += records(found[SCORES].assign(text=name))
    for name in TARGETS:
        gold = analysis.overlap(SOURCE, TEXTS[name])
        ours = analysis.overlap(parsed(model, SOURCE, out), parsed(model, TEXTS[name], out))
        table = gold[["factor", "type_rate", "instance_rate"]].assign(
            target=name,
            type_change=ours["type_rate"] - gold["type_rate"],
            instance_change=ours["instance_rate"] - gold["instance_rate"],
        )
        rates += records(table)
    return {"weights": model.fingerprint, "scores": scores, "overlap": rates}


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m studies.reference_scores", description=__doc__)
    reader.add_argument("--out", type=Path, required=True)
    with logging_to_stderr():
        write_text(RESULTS, json.dumps(measure(reader.parse_args().out), indent=1) + "\n")
