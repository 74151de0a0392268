"""Studies that are killed, that run twice at once, or whose worker dies."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil

from analysis.study.job import Job
from analysis.study.local import run_locally
from tests.analysis.studies import (
    assert_same_tables,
    finish,
    start,
    wait_for,
    wait_until_training,
    write_study,
)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_ctrl_c_saves_the_training(tmp_path):
    with start(write_study(tmp_path, seeds=[0], epochs=500), tmp_path / "out") as study:
        job = wait_until_training(tmp_path / "out")
        study.send_signal(signal.SIGINT)
        log = study.communicate(timeout=120)[0]
    assert "Interrupted and saved" in log
    assert "Traceback" not in log
    assert not (job / "failure.txt").exists()


def test_killed_and_started_twice_gives_the_tables_of_an_unbroken_run(tmp_path):
    study, unbroken, broken = write_study(tmp_path), tmp_path / "unbroken", tmp_path / "broken"
    finish(start(study, unbroken, "--workers", "2"))

    with start(study, broken, "--workers", "1") as killed:
        wait_until_training(broken)
        descendants = psutil.Process(killed.pid).children(recursive=True)
        killed.kill()
    assert descendants
    wait_for(lambda: not any(map(is_running, descendants)))
    assert not (broken / "results.json").exists()
    rivals = [start(study, broken, "--workers", "1") for _ in range(2)]
    log = "".join([finish(each) for each in rivals])

    assert "Resuming epoch" in log
    assert log.count("Another study is running") == 1
    assert log.count("measure on sample: done") == 1
    assert_same_tables(unbroken, broken)


def die(folder, device):
    os.kill(os.getpid(), signal.SIGKILL)


def divide_by_zero(folder, device):
    return {"quotient": 1 / 0}


def count_threads(folder, device):
    return {"threads": os.environ["OMP_NUM_THREADS"]}


def test_a_job_that_fails_or_kills_its_worker_stops_only_what_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]), prepend=os.pathsep)
    fatal = Job("test", "fatal", die, {"n": 0}, tmp_path)
    dependent = Job("test", "dependent", count_threads, {"n": 1}, tmp_path, needs=(fatal,))
    faulty = Job("test", "faulty", divide_by_zero, {"n": 2}, tmp_path)
    sound = Job("test", "sound", count_threads, {"n": 3}, tmp_path)
    ended = []
    chains = [[fatal, dependent], [faulty, sound]]
    run_locally(chains, ended.append, device="cpu", workers=1, threads=3)

    assert [job.status for job in ended] == ["failed", "blocked", "failed", "done"]
    assert "SIGKILL" in fatal.failure
    assert "ZeroDivisionError" in faulty.failure
    assert "1 / 0" in (faulty.folder / "traceback.txt").read_text()
    assert sound.record()["result"] == {"threads": "3"}
