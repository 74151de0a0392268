"""``analysis evaluate`` and ``analysis perm`` beside EVALB, each as a whole process.

``tests/analysis/build-evalb`` builds EVALB.
"""

import json
import math
import os
import random
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.processes import ANALYSIS, Run, run_command, run_python
from corpora.support.decoding import read_lines

_TREES = 24_000
#: What each command is set beside.
_PEERS = dict.fromkeys(["evaluate", "evaluate --params", "perm"], "EVALB")
_PEERS |= dict.fromkeys(["evaluate --labelled", "evaluate, shuffled"], "evaluate")
_PARAMETERS = "MAX_ERROR 99999\nDELETE_LABEL TOP\nDELETE_LABEL .\nDELETE_LABEL ,\n"


def _real_files(folder: Path, count: int) -> tuple[Path, Path]:
    """MCTB's English trees and a published parser's, repeated up to a number."""
    data = Path(os.environ.get("ANALYSIS_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
    golds = sorted(data.glob("mctb/*.txt"))
    if not golds:
        raise SystemExit("The real trees are missing. Set ANALYSIS_TEST_DATA to their folder.")
    runs = [data / f"mctb-parses/en/{each.stem}.inorder.txt.gz" for each in golds]
    files = folder / "gold.txt", folder / "predicted.txt"
    for file, parts in zip(files, (golds, runs), strict=True):
        lines = cycle([line for part in parts for line in read_lines(part)])
        file.write_text("\n".join(islice(lines, count)) + "\n", "utf-8")
    return files


def measure(rounds: int = 5) -> Iterator[dict[str, Any]]:
    """A row for each command, after checking that its F1 is EVALB's."""
    evalb = shutil.which("evalb", path=Path(sys.executable).parent) or shutil.which("evalb")
    if evalb is None:
        raise SystemExit("EVALB is missing. Build it with: tests/analysis/build-evalb .venv")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gold, predicted = _real_files(folder, _TREES)
        lines = predicted.read_text("utf-8").splitlines(keepends=True)
        random.Random(0).shuffle(lines)
        (shuffled := folder / "shuffled.txt").write_text("".join(lines), "utf-8")
        (parameters := folder / "evalb.prm").write_text(_PARAMETERS)

        def ours(command: str, file: Path, *options: object) -> Callable[[], Run]:
            files = "--gold", gold, "--pred", file, "--format", "json"
            return partial(run_python, folder, ANALYSIS, command, *files, *options)

        works = {
            "EVALB": partial(run_command, folder, evalb, "-p", parameters, gold, predicted),
            "evaluate": ours("evaluate", predicted),
            "evaluate --params": ours("evaluate", predicted, "--params", parameters),
            "evaluate --labelled": ours("evaluate", predicted, "--labelled"),
            "evaluate, shuffled": ours("evaluate", shuffled),
            "perm": ours("perm", predicted),
        }
        turns = [[work() for work in works.values()] for _ in range(rounds)]
    runs = {work: min(each) for work, each in zip(works, zip(*turns, strict=True), strict=True)}
    f1 = {k: json.loads(run.output)["rows"][0]["corpus_f1"] for k, run in list(runs.items())[1:]}
    theirs = float(re.findall(r"Bracketing FMeasure\s*=\s*(\S+)", runs["EVALB"].output)[0])
    assert math.isclose(f1["evaluate --params"], theirs, abs_tol=0.01)
    assert math.isclose(f1["evaluate, shuffled"], f1["evaluate"], abs_tol=0.01)
    for work, peer in _PEERS.items():
        run = runs[work]
        yield {
            "work": f"{work}, {_TREES:,} trees",
            "peer": peer,
            "ours_seconds": run.seconds,
            "peer_seconds": runs[peer].seconds,
            "note": f"{run.seconds / runs[peer].seconds:.2f} times; {run.megabytes:,.0f} MB",
        }
