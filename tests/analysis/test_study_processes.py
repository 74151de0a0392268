"""Studies that are killed, that run twice at once, or whose worker dies."""

import os
import signal
from pathlib import Path

from analysis.study.executors.local import run_locally
from analysis.study.job import Job
from tests.analysis.studies import (
    assert_same_tables,
    finish,
    start,
    wait_until_training,
    write_study,
)


def test_killed_and_started_twice_gives_the_tables_of_an_unbroken_run(tmp_path):
    study, unbroken, broken = write_study(tmp_path), tmp_path / "unbroken", tmp_path / "broken"
    finish(start(study, unbroken, "--workers", "2"))

    with start(study, broken, "--workers", "1") as killed:
        wait_until_training(broken)
        killed.kill()
    assert not (broken / "results.json").exists()
    rivals = [start(study, broken, "--workers", "1") for _ in range(2)]
    log = "".join([finish(each) for each in rivals])

    assert "Resuming epoch" in log
    assert log.count("Another study is running") == 1
    assert log.count("describe sample: done") == 1
    assert_same_tables(unbroken, broken)


def die(folder, device):
    os.kill(os.getpid(), signal.SIGKILL)


def divide_by_zero(folder, device):
    return {"quotient": 1 / 0}


def count_threads(folder, device):
    return {"threads": os.environ["OMP_NUM_THREADS"]}


def test_a_job_that_fails_or_kills_its_worker_stops_only_what_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    fatal = Job("test", "fatal", die, {"n": 0}, tmp_path)
    dependent = Job("test", "dependent", count_threads, {"n": 1}, tmp_path, needs=(fatal,))
    faulty = Job("test", "faulty", divide_by_zero, {"n": 2}, tmp_path)
    sound = Job("test", "sound", count_threads, {"n": 3}, tmp_path)
    ended = []
    chains = [[fatal, dependent], [faulty, sound]]
    run_locally(chains, ended.append, device="cpu", workers=1, threads=3)

    assert [job.status for job in ended] == ["failed", "blocked", "failed", "done"]
    assert "status -9" in fatal.failure
    assert "ZeroDivisionError" in faulty.failure
    assert "1 / 0" in (faulty.folder / "traceback.txt").read_text()
    assert sound.record()["result"] == {"threads": "3"}
