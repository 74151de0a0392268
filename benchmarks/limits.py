"""What has no peer: how soon ``--help`` answers, and what one very long sentence costs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.processes import ANALYSIS, Run, run_python

WORDS = 200


def measure() -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, text = folder / "model", folder / "long.txt"
        yield _row("analysis --help", min(run_python(folder, ANALYSIS, "--help") for _ in range(3)))

        # A C-PCFG of the paper's size, with a full vocabulary, stopped after its first step.
        lines = (" ".join(_word(10 * line + k) for k in range(10)) for line in range(1000))
        text.write_text("\n".join(lines))
        training = ["train", "--corpus", text, "--minutes", "1e-9", "--out", model]
        run_python(folder, ANALYSIS, *training, "--device", "cpu")
        text.write_text(" ".join(map(_word, range(WORDS))))
        for decoder in ("viterbi", "mbr"):
            parsing = ["parse", "--model", model, "--input", text, "--decode", decoder]
            _, run = (run_python(folder, ANALYSIS, *parsing, "--device", "cpu") for _ in range(2))
            if run.output.count("(NT-") != WORDS - 1:
                raise AssertionError("the sentence did not get a binary tree")
            yield _row(f"parsing {WORDS} words with a C-PCFG, {decoder}", run)


def _row(work: str, run: Run) -> dict[str, Any]:
    return {"whole process": work, "seconds": run.seconds, "peak MB": round(run.megabytes)}


def _word(number: int) -> str:
    return str(number).translate(str.maketrans("0123456789", "abcdefghij"))
