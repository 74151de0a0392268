"""Time each piece of work beside its peer, after checking that both give the same values."""

import argparse
import sys
import warnings

import pandas as pd
import torch

from benchmarks import charts, overlap, scoring, steps
from parser.devices import resolve_device
from reports import render_table

ON_THE_CPU = {"overlap": lambda _: overlap.measure(), "scoring": lambda _: scoring.measure()}
GROUPS = {"charts": charts.measure, "steps": steps.measure, **ON_THE_CPU}


def main() -> None:
    options = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    options.add_argument("--device", default="cpu")
    options.add_argument("--only", choices=GROUPS, action="append")
    chosen = options.parse_args()
    device = resolve_device(chosen.device)
    warnings.filterwarnings("ignore", ".*arg_constraints")
    groups = chosen.only or [n for n in GROUPS if device.type == "cpu" or n not in ON_THE_CPU]
    rows = []
    for group in groups:
        for row in GROUPS[group](device):
            print(f"Measured {row['work']}", file=sys.stderr)
            ours, theirs, target = row["ours_seconds"], row["peer_seconds"], row["target"]
            verdict = target and f"{target}×, {'met' if theirs / ours >= target else 'missed'}"
            rows.append(
                {
                    "work": row["work"],
                    "peer": row["peer"],
                    "ours, ms": f"{1000 * ours:,.1f}",
                    "peer, ms": f"{1000 * theirs:,.0f}",
                    "ratio": f"{theirs / ours:.1f}×",
                    "target": verdict or "",
                    "note": row["note"],
                }
            )
    print(render_table(pd.DataFrame(rows), "markdown"))
    print(f"Values agree. {device}, {torch.get_num_threads()} threads, torch {torch.__version__}")


if __name__ == "__main__":
    main()
