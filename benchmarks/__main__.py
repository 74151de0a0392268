"""Time each piece of work beside its peer, after checking that both give the same values."""

import argparse
import json
import platform
import sys
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from benchmarks import charts, launches, limits, overlap, recipes, scoring, steps
from parser.inference.parsing import resolve_device
from reports import render_table

ON_ANY_DEVICE = {"charts": charts.measure, "steps": steps.measure}
ON_THE_CPU = {
    "fast": recipes.fast_recipe,
    "large": recipes.large_grammars,
    "overlap": overlap.measure,
    "scoring": scoring.measure,
    "limits": limits.measure,
    "launches": launches.measure,
}


def _for_the_eye(row: dict[str, Any]) -> dict[str, Any]:
    if "peer" not in row:
        return row
    ours, theirs = row["ours_seconds"], row["peer_seconds"]
    return {
        "work": row["work"],
        "peer": row["peer"],
        "ours, ms": 1000 * ours,
        "peer, ms": 1000 * theirs,
        "ratio": theirs / ours,
        "note": row["note"],
    }


def main() -> None:
    options = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    options.add_argument("--device", default="cpu")
    options.add_argument("--only", choices=[*ON_ANY_DEVICE, *ON_THE_CPU], action="append")
    options.add_argument("--out", type=Path, help="a file for the figures, as JSON")
    chosen = options.parse_args()
    device = resolve_device(chosen.device)
    warnings.filterwarnings("ignore", ".*arg_constraints")
    processor = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    vectors = torch.backends.cpu.get_cpu_capability()
    machine = f"{torch.get_num_threads()} threads of an {processor} with {vectors}"
    figures: dict[str, Any] = {
        "machine": f"{machine}, and torch {torch.__version__}",
        "device": str(device),
    }
    for group in chosen.only or [*ON_ANY_DEVICE, *(ON_THE_CPU if device.type == "cpu" else ())]:
        print(f"Measuring {group}", file=sys.stderr)
        rows = ON_THE_CPU[group]() if group in ON_THE_CPU else ON_ANY_DEVICE[group](device)
        figures[group] = list(map(_for_the_eye, rows))
        print(render_table(pd.DataFrame(figures[group]), "markdown"), flush=True)
    print(f"Values agree. {device}, {figures['machine']}")
    if chosen.out:
        chosen.out.write_text(json.dumps(figures, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
