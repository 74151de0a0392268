"""The time and peak memory of a whole process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ANALYSIS = "from analysis.cli import main; main()"
# A child starts with its parent's peak memory, so a small process stands in between.
_TIMER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
out = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True, text=True).stdout
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
json.dump([seconds, used.ru_utime + used.ru_stime, megabytes, out], sys.stdout)
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run_python(folder: Path, program: str, *arguments: object) -> Run:
    """Run a Python program, with its registry and caches under ``folder``."""
    return run_command(folder, sys.executable, "-c", program, *arguments)


def run_command(folder: Path, *arguments: object) -> Run:
    """Run any program in the same way."""
    command = [sys.executable, "-c", _TIMER, *map(str, arguments)]
    environment = os.environ | {"ANALYSIS_HOME": str(folder / "home")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Run(*json.loads(done.stdout))
