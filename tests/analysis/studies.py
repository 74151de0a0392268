"""A study that trains in seconds, and ways to watch and compare runs of it."""

import os
import subprocess
import sys
import time

import pandas as pd

import analysis

STUDY = """
seeds = {seeds}
shuffles = 20

[slurm]
partition = "{partition}"
minutes = 10

[[targets]]
corpus = "sample"
genres = ["news", "fiction", "science"]

[[systems]]
name = "ours"
model = "{model}"
preset = "demo"
corpus = "sample/email"
vectors = "sample"
settings = {{ epochs = {epochs}, batch_size = 1 }}
"""


def write_study(folder, partition="main", seeds=(0, 1), epochs=4, model="c-pcfg"):
    path = folder / "study.toml"
    path.write_text(
        STUDY.format(partition=partition, seeds=list(seeds), epochs=epochs, model=model)
    )
    return path


def start(study, out, *options):
    """Start the command in a process of its own; ``communicate()[0]`` is all that it printed."""
    # A shell's background jobs ignore Ctrl-C unless told otherwise.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    program = [sys.executable, "-c", f"{listen}; from analysis.cli import main; main()"]
    command = [*program, "study", study, "--out", out, "--device", "cpu", *options]
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", env=environment
    )


def finish(process):
    log = process.communicate(timeout=600)[0]
    assert process.returncode == 0, log
    return log


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def wait_until_training(out):
    """The folder of a job that has finished an epoch, but not the last."""

    def midway():
        folders = (path.parent.parent for path in out.glob("jobs/*/model/metrics.jsonl"))
        return next((each for each in folders if not (each / "result.json").exists()), None)

    return wait_for(midway)


def assert_same_tables(one, other):
    """Every table is equal to the last bit, but for when and how fast the work was done."""
    ours, theirs = analysis.load_results(one), analysis.load_results(other)
    assert ours.about == theirs.about
    assert not ours.about["failures"]
    assert len(ours.tables["training"])
    for name in ours.tables:
        frames = (
            each.tables[name].drop(columns=["seconds", "finished"], errors="ignore")
            for each in (ours, theirs)
        )
        pd.testing.assert_frame_equal(*frames, check_exact=True, obj=name)
