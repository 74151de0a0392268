"""``analysis evaluate`` and ``analysis perm`` beside EVALB, each as a whole process.

The trees are generated, about as long as the WSJ's. ``tests/analysis/build-evalb`` builds EVALB.
"""

import json
import math
import random
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.overlap import write_trees
from benchmarks.processes import ANALYSIS, Run, run_command, run_python

_SIZES = {"evaluate": 24_000, "perm": 39_000}
_PARAMETERS = "LABELED 0\nCUTOFF_LEN 1000\nDELETE_LABEL TOP\nDELETE_LABEL .\nDELETE_LABEL ,\n"
_LEAF = re.compile(r"\([^\s()]+ [^\s()]+\)")


def _binary_tree(leaves: list[str], draw: random.Random) -> str:
    if len(leaves) == 1:
        return leaves[0]
    cut = draw.choice((1, draw.randrange(1, len(leaves))))
    return f"(X {_binary_tree(leaves[:cut], draw)} {_binary_tree(leaves[cut:], draw)})"


def write_files(folder: Path, count: int) -> tuple[Path, Path]:
    """Gold trees of two clauses each, and random binary trees over their words."""
    gold, predicted, draw = folder / "gold.txt", folder / "predicted.txt", random.Random(0)
    write_trees(gold, 2 * count, seed=0)
    clauses = [
        line[len("(TOP ") : -len(" (. .)))")] + ")" for line in gold.read_text().splitlines()
    ]
    pairs = zip(clauses[::2], clauses[1::2], strict=True)
    trees = [f"(TOP (S {first} (, ,) {second} (. .)))" for first, second in pairs]
    gold.write_text("\n".join(trees) + "\n")
    words = ([leaf for leaf in _LEAF.findall(tree) if leaf[1] not in ",."] for tree in trees)
    predicted.write_text("".join(f"(TOP {_binary_tree(each, draw)})\n" for each in words))
    return gold, predicted


def _quickest(runs: Iterator[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def measure(rounds: int = 3) -> Iterator[dict[str, Any]]:
    """A row for each command, after checking that its F1 is EVALB's."""
    evalb = shutil.which("evalb", path=Path(sys.executable).parent) or shutil.which("evalb")
    if evalb is None:
        raise SystemExit("EVALB is missing. Build it with: tests/analysis/build-evalb .venv")
    for command, count in _SIZES.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            gold, predicted = write_files(folder, count)
            (folder / "evalb.prm").write_text(_PARAMETERS)
            peer = [evalb, "-p", folder / "evalb.prm", gold, predicted]
            theirs = _quickest(run_command(folder, *peer) for _ in range(rounds))
            options = [command, "--gold", gold, "--pred", predicted, "--format", "json"]
            ours = _quickest(run_python(folder, ANALYSIS, *options) for _ in range(rounds))
            same = run_python(folder, ANALYSIS, "evaluate", *options[1:], "--convention", "evalb")
        f1 = float(re.findall(r"Bracketing FMeasure\s*=\s*(\S+)", theirs.output)[0])
        assert math.isclose(json.loads(same.output)["rows"][0]["corpus_f1"], f1, abs_tol=0.006)
        yield {
            "work": f"{command}, {count:,} trees",
            "peer": "EVALB",
            "ours_seconds": ours.seconds,
            "peer_seconds": theirs.seconds,
            "target": None,
            "note": f"{ours.cpu_seconds:.1f} s of CPU, {ours.megabytes:,.0f} MB"
            + ("; EVALB scores once and does not shuffle" if command == "perm" else ""),
        }
