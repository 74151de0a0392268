"""The time and memory of ``adapt`` and of the parser ``english``, on real text, with no cache."""

import argparse
import json
import tempfile
from pathlib import Path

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


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m benchmarks.adapting", description=__doc__)
    reader.add_argument("text", type=Path, help="a file with a sentence on each line")
    print(json.dumps(measure(reader.parse_args().text), indent=1))
