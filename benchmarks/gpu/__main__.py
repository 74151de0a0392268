"""Run the GPU tests, time the chart and a training step on each back end, and write one file.

Each stage is a process with a time limit, so that a crash or a hang costs that stage alone. This
module needs only the standard library, since it installs the rest.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
# In seconds; together they stay under 8 minutes.
LIMITS = {"wheels": 20, "triton": 90, "torch": 90, "torch-struct": 50, "tests": 220}
INSTALL = ["pip", "install", "--no-index", "--no-deps", "--no-compile"]
OUTCOMES = {"failure": "failed", "error": "failed", "skipped": "skipped"}


def _run(arguments: list[str], limit: float | None, variables: dict[str, str]) -> dict[str, Any]:
    """A stage's outcome, the end of what it wrote, and the rows among that."""
    started = time.monotonic()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            command, streams = (
                [sys.executable, "-u", "-m", *arguments],
                {"stdout": log, "stderr": log},
            )
            status = subprocess.run(command, cwd=ROOT, env=variables, timeout=limit, **streams)
            outcome = "failed" if status.returncode else "passed"
        except subprocess.TimeoutExpired:
            outcome = "timed out"
        log.seek(0)
        lines = log.read().splitlines()
    return {
        "outcome": outcome,
        "seconds": round(time.monotonic() - started),
        "rows": [json.loads(line[4:]) for line in lines if line.startswith("ROW ")],
        "output": [line for line in lines if not line.startswith("ROW ")][-300:],
    }


def _count_tests(report: Path) -> dict[str, int]:
    counts = dict.fromkeys(["passed", "failed", "skipped"], 0)
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        counts[next((OUTCOMES[part.tag] for part in case if part.tag in OUTCOMES), "passed")] += 1
    return counts


def disagreements(rows: list[dict[str, Any]]) -> list[str]:
    """The rows whose values are not those of the last row for the same work."""
    expected = {row["work"]: row["values"] for row in rows}
    return [
        f"{row['work']} by {row['backend']}{' with CUDA graphs' * row['graphs']} gives other values"
        for row in rows
        if not all(
            math.isclose(*pair, rel_tol=2e-3)
            for pair in zip(row["values"], expected[row["work"]], strict=True)
        )
    ]


def _print_table(rows: list[dict[str, Any]]) -> None:
    print("| work | back end | CUDA graphs | ms | WSJ-sized epoch, s |")
    print("|---|---|---|--:|--:|")
    for row in sorted(rows, key=lambda row: row["work"]):
        cells = [row.get(key, "") for key in ("work", "backend", "graphs", "ms", "epoch")]
        print("|", " | ".join(map(str, cells)), "|")


def check(device: str, wheels: Path, out: Path, stages: list[str], folder: Path) -> bool:
    """Whether all passed. ``out`` is written after each stage; ``folder`` is for the packages."""
    on_gpu, found = device == "cuda", sorted(map(str, wheels.resolve().glob("*.whl")))
    paths = [str(folder), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = os.environ | {
        "PYTHONPATH": os.pathsep.join(paths),
        "TRITON_INTERPRET": "0" if on_gpu else "1",
    }
    # A rehearsal runs the same tests with the CPU as their device.
    selection, report = ["-m", "gpu"] if on_gpu else ["-k", "cpu"], folder / "tests.xml"
    commands = {name: ["benchmarks.gpu.timings", name, device] for name in LIMITS} | {
        "wheels": [*INSTALL, "--target", str(folder), *found],
        "tests": [
            *("pytest", "tests/parser", *selection, "--verbose", "--tb=short"),
            *("--continue-on-collection-errors", f"--junit-xml={report}"),
        ],
    }
    result: dict[str, Any] = {"format_version": 1, "device": device, "stages": {}, "timings": []}
    problems, spare = [], 0
    for name in ["wheels"] * bool(found) + stages:
        limit = LIMITS[name] + spare
        stage = result["stages"][name] = _run(commands[name], limit if on_gpu else None, variables)
        spare = limit - stage["seconds"]
        for table, row in stage.pop("rows"):
            result[table] = row if table == "machine" else [*result.get(table, []), row]
        if name == "tests":
            stage |= _count_tests(report)
            if stage["outcome"] == "passed" and not stage["passed"]:
                stage["outcome"] = "were all skipped"
        if stage["outcome"] != "passed":
            problems.append(f"{name} {stage['outcome']}")
            print(*stage["output"][-25:], sep="\n", file=sys.stderr)
        print(f"{name} {stage['outcome']} in {stage['seconds']} s", file=sys.stderr)
        result["problems"] = problems + disagreements(result["timings"])
        out.write_text(json.dumps(result, indent=1) + "\n")
    _print_table(result["timings"])
    verdict = "; ".join(result["problems"]) or "All passed, and the values agree"
    print(f"{verdict}. {'' if on_gpu else 'This was a rehearsal at toy sizes. '}See {out}.")
    return not result["problems"]


def main() -> None:
    stages = [name for name in LIMITS if name != "wheels"]
    options = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    options.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options.add_argument(
        "--wheels", type=Path, default=ROOT / "wheels", help="from make gpu-wheels"
    )
    options.add_argument("--out", type=Path, default=Path("gpu-check.json"))
    options.add_argument("--only", choices=stages, action="append")
    chosen = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        passed = check(
            chosen.device, chosen.wheels, chosen.out, chosen.only or stages, Path(folder)
        )
    sys.exit(not passed)


if __name__ == "__main__":
    main()
