import os
import re

import pytest

from analysis.study import local, slurm
from analysis.study.description import Slurm
from analysis.study.job import Job
from corpora import InputError


def script(tmp_path, monkeypatch, **options):
    monkeypatch.setattr("submitit.SlurmExecutor.affinity", lambda *_: 2)
    executor = slurm._executor(tmp_path, Slurm(options=options), threads=1)
    return executor._make_submission_file_text("true", "id").splitlines()


def test_slurm_gets_no_wckey_unless_it_is_asked_for(tmp_path, monkeypatch):
    assert not [line for line in script(tmp_path, monkeypatch) if "--wckey" in line]
    assert "#SBATCH --wckey=lab" in script(tmp_path, monkeypatch, wckey="lab")


@pytest.mark.parametrize(
    ("options", "flag"),
    [({}, "--requeue"), ({"requeue": False, "exclusive": False}, "--no-requeue")],
)
def test_a_false_option_is_no_flag_with_a_value(tmp_path, monkeypatch, options, flag):
    lines = script(tmp_path, monkeypatch, **options)
    assert [line for line in lines if "requeue" in line or "False" in line] == [f"#SBATCH {flag}"]


def test_a_numbered_gpu_is_the_only_one_that_workers_see(tmp_path, monkeypatch):
    class Worker:
        def __init__(self, variables, *_):
            self.gpu, self.pool = variables["CUDA_VISIBLE_DEVICES"], self

        def run(self, job, device):
            ran.append((self.gpu, device))

        def shutdown(self):
            pass

    ran = []
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    monkeypatch.setattr(local, "_Worker", Worker)
    chains = [[Job("test", "job", print, {"n": n}, tmp_path)] for n in range(2)]
    local.run_locally(chains, id, device="cuda:1", workers=None, threads=1)
    assert ran == [("7", "cuda")] * 2


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Stand-ins for Slurm's commands, which log their calls. No job runs."""
    programs = {
        "sbatch": 'env > "$0.env"; '
        'grep -Eq "parsable|name=refused" "$1" && exit 1; echo Submitted batch job 7',
        "squeue": '[ -z "$SQUEUE_PARTITION" ] && cat "$0.out" 2>/dev/null; true',
        "scancel": "",
        "srun": "",
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\n{body}\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(slurm.time, "sleep", lambda _: None)

    def run(kinds, **options):
        chains = [[Job(kind, "job", print, {}, tmp_path)] for kind in kinds]
        (tmp_path / "squeue.out").write_text(options.pop("listed", "").format(chains[0][0].id))
        places = {"folder": tmp_path / "logs", "device": "cpu", "threads": 1}
        slurm.run_on_slurm(chains, id, resources=Slurm(options=options), **places)

    run.calls = lambda name: re.findall(f"^{name} (.*)", (tmp_path / "calls").read_text(), re.M)
    return run


def test_a_job_that_is_never_listed_is_cancelled_and_not_submitted_again(cluster):
    with pytest.raises(InputError, match="squeue does not list the new job 7"):
        cluster(["train"], parsable=True, clusters="far")
    assert len(cluster.calls("sbatch")) == 1
    assert all("--clusters=far" in call for call in cluster.calls("(?:squeue|scancel)"))
    assert [call.split()[-1] for call in cluster.calls("scancel")] == ["7"]


def test_the_users_filter_hides_no_job(cluster, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    cluster(["train"], listed="CLUSTER: far\n7|FAILED|{}\n")
    assert (len(cluster.calls("sbatch")), cluster.calls("scancel")) == (1, [])
    assert os.environ["SQUEUE_PARTITION"] == "other"


def test_a_job_inherits_nothing_of_the_allocation_that_submits_it(cluster, monkeypatch, tmp_path):
    inherited = ["SLURM_JOB_ID", "SLURM_MEM_PER_CPU", "SLURM_CPU_BIND", "SRUN_CPUS_PER_TASK"]
    needed = ["SLURM_CONF", "SLURM_JWT", "SBATCH_ACCOUNT"]
    for name in inherited + needed:
        monkeypatch.setenv(name, "1")
    cluster(["train"], listed="7|FAILED|{}\n")
    given = (tmp_path / "sbatch.env").read_text().splitlines()
    assert [name for name in inherited + needed if f"{name}=1" in given] == needed


def test_a_refused_submission_cancels_the_earlier_jobs(cluster):
    with pytest.raises(InputError, match="Slurm refused a job"):
        cluster(["train", "refused"])
    assert [call.split()[-1] for call in cluster.calls("scancel")] == ["7"]
    with pytest.raises(InputError, match="option 'wait'"):
        cluster(["train"], wait=True)
