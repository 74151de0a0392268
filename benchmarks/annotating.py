"""The time and memory of ``annotate --model reference``, on few and on many of COCO's captions."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.processes import ANALYSIS, run_python

SIZES = (5_000, 24_000)


def measure(captions: list[str]) -> dict[str, float]:
    """A whole process, with loading the model. Each distinct caption is parsed once."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (file := folder / "captions.txt").write_text("\n".join(captions), encoding="utf-8")
        run_python(folder, ANALYSIS, "corpus", "add", "captions", file)
        options = ["--model", "reference", "--device", "cpu"]
        run = run_python(folder, ANALYSIS, "annotate", "captions", *options)
    return {
        "captions": len(captions),
        "seconds": run.seconds,
        "cpu_seconds": run.cpu_seconds,
        "gigabytes": run.megabytes / 1024,
    }


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m benchmarks.annotating", description=__doc__)
    reader.add_argument("captions", type=Path, help="such as captions_val2017.json")
    rows = json.loads(reader.parse_args().captions.read_bytes())["annotations"]
    distinct = list(dict.fromkeys(" ".join(row["caption"].split()) for row in rows))
    print(json.dumps([measure(distinct[:size]) for size in SIZES], indent=1))
