import pytest

from analysis.study.description import Slurm
from analysis.study.executors import local, slurm
from analysis.study.job import Job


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
