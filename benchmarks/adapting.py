"""The time and memory of ``adapt`` and of the parser ``english``, on real text, with no cache."""

import argparse
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit
from unittest.mock import patch

from benchmarks.processes import ANALYSIS, run_python

ADAPTED, PARSED = 30_000, 3_000


def measure(text: Path) -> dict[str, dict[str, float]]:
    """Each is a whole process. Adapting takes the text's first lines, and parsing its last."""
    lines = text.read_text(encoding="utf-8").splitlines(keepends=True)
    if len(lines) < ADAPTED + PARSED:
        raise SystemExit(f"{text} has {len(lines):,} lines. Give at least {ADAPTED + PARSED:,}.")
    figures = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for command, option, some in (
            ("parse", "--input", lines[-PARSED:]),
            ("adapt", "--text", lines[:ADAPTED]),
        ):
            (file := folder / f"{command}.txt").write_text("".join(some), encoding="utf-8")
            arguments = ["--model", "english", option, file, "--out", folder / command]
            run = run_python(folder, ANALYSIS, command, *arguments, "--device", "cpu")
            figures[command] = {
                "sentences": len(some),
                "seconds": run.seconds,
                "gigabytes": run.megabytes / 1024,
            }
    return figures


def pipeline(text: Path) -> dict[str, float]:
    """Sentences a second from spaCy's ``nlp.pipe`` and from ``parse``: the best of three turns."""
    import spacy

    import parser

    lines = text.read_text(encoding="utf-8").splitlines()[-1000:]
    model, nlp = parser.load("english", device="cpu"), spacy.blank("en")
    nlp.add_pipe("pcfg_transfer", config={"device": "cpu"})
    works = {"parse": model.parse, "spacy": lambda texts: list(nlp.pipe(texts))}
    speeds = dict.fromkeys(works, 0.0)
    for name, work in [*works.items()] * 3:
        with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, ANALYSIS_HOME=home):
            speeds[name] = max(speeds[name], len(lines) / timeit(partial(work, lines), number=1))
    return speeds | {"percent": 100 * speeds["spacy"] / speeds["parse"]}


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m benchmarks.adapting", description=__doc__)
    reader.add_argument("text", type=Path, help="a file with a sentence on each line")
    file = reader.parse_args().text
    print(json.dumps(measure(file) | {"pipeline": pipeline(file)}, indent=1))
