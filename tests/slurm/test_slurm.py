"""Studies on a real Slurm. Run these as ``tests/slurm/with-slurm .venv/bin/pytest tests/slurm``."""

import os
import signal
import subprocess

import pytest

import analysis
from tests.analysis.studies import (
    assert_same_tables,
    finish,
    start,
    wait_for,
    wait_until_training,
    write_study,
)
from tests.conftest import ROOT

# These tests pre-empt and cancel jobs, so they must never meet somebody's own cluster.
pytestmark = pytest.mark.skipif(
    "INSIDE_SLURM_NAMESPACE" not in os.environ,
    reason="the tests' Slurm is not running: start them with tests/slurm/with-slurm",
)
# Long enough for the scheduler to step in before training ends.
ONE_MODEL = {"seeds": [0], "epochs": 10, "model": f"{ROOT}/studies/unambiguous.py:Unambiguous"}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANALYSIS_HOME", str(folder / "home"))
        finish(start(write_study(folder, **ONE_MODEL), folder / "out"))
    return folder / "out"


def queued():
    return subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True).split()


def slurm_logs(out):
    return "".join(path.read_text() for path in out.glob("slurm/*_log.*"))


@pytest.mark.parametrize("partition", ["main", "spot"])
def test_a_preempted_job_resumes_and_gives_the_tables_of_a_local_run(tmp_path, local, partition):
    """Slurm requeues a job of ``main`` itself, and cancels one of ``spot``."""
    out = tmp_path / "the results"
    study = start(write_study(tmp_path, partition, **ONE_MODEL), out, "--slurm")
    wait_until_training(out)
    subprocess.run(["srun", "--partition=urgent", "--cpus-per-task=2", "true"], check=True)
    log = finish(study)
    assert ("ended as PREEMPTED, so it is resumed" in log) == (partition == "spot")
    assert "Interrupted and saved" in slurm_logs(out)
    assert "Resuming epoch" in slurm_logs(out)
    assert_same_tables(local, out)


def test_a_study_killed_with_its_jobs_goes_on_where_it_was(tmp_path, local):
    study, out = write_study(tmp_path, **ONE_MODEL), tmp_path / "out"
    with start(study, out, "--slurm") as killed:
        wait_until_training(out)
        killed.kill()
    subprocess.run(["scancel", "--signal=KILL", *queued()], check=True)
    wait_for(lambda: not queued())
    finish(start(study, out, "--slurm"))
    assert "Resuming epoch" in slurm_logs(out)
    assert_same_tables(local, out)


def test_a_study_started_again_adopts_its_jobs_and_ctrl_c_cancels_them(tmp_path):
    study, out = write_study(tmp_path), tmp_path / "out"
    study.write_text(study.read_text().replace("minutes = 10", "options = { hold = true }"))
    with start(study, out, "--slurm") as killed:
        wait_for(lambda: len(list(out.glob("slurm/*.id"))) == 2)
        killed.kill()
    submitted = queued()
    with start(study, out, "--slurm") as again:
        adopted = [again.stdout.readline().split("adopted Slurm job ")[1].strip() for _ in range(2)]
        assert sorted(adopted) == sorted(submitted) == sorted(queued())
        again.send_signal(signal.SIGINT)
        again.communicate()
    assert not queued()


def test_a_job_that_dies_is_reported_and_a_bad_partition_is_refused(tmp_path, run):
    study, out = write_study(tmp_path), tmp_path / "out"
    study.write_text(study.read_text().replace("minutes = 10", 'setup = ["exit 3"]'))
    assert run("study", study, "--out", out, "--slurm").status == 1
    failures = analysis.load_results(out).about["failures"]
    assert [each["job"] for each in failures] == [
        f"train ours on sample/email, seed {seed}" for seed in (0, 1)
    ]
    assert "ended as FAILED" in failures[0]["error"]

    result = run("study", write_study(tmp_path, "nowhere"), "--out", out, "--slurm")
    assert result.status == 2
    assert "invalid partition" in result.err
