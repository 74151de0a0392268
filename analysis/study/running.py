"""Running a study: models first, here or on Slurm, then the measurements, then the tables."""

from os import PathLike

import pandas as pd

from analysis.result import Result, require_at_least
from analysis.study.collecting import collect
from analysis.study.data import Locator
from analysis.study.description import read_study
from analysis.study.executors.local import run_locally
from analysis.study.job import Job, announcer
from analysis.study.plan import Plan
from analysis.study.results import StudyResults, check_results_folder, save_results
from corpora import InputError
from corpora.catalogue.outputs import check_output
from corpora.support.atomic import locked
from corpora.support.devices import check_device
from corpora.support.home import user_path
from corpora.trees.reading import resolved

PathName = str | PathLike[str]


def list_jobs(study: PathName, out: PathName, *, data: PathName | None = None) -> pd.DataFrame:
    """A study's jobs with their status, writing nothing. The notes say which inputs are missing.

    ``study``, ``out`` and ``data`` are as for ``run_study``.
    """
    plan = _plan(study, out, data)
    jobs = [job for chain in plan.chains() for job in chain]
    jobs += plan.measurements(foreseen=True)
    rows = [{"job": j.id, "kind": j.kind, "status": j.status, "label": j.label} for j in jobs]
    notes = [*plan.notes, *plan.gaps, *plan.missing()]
    return Result({"rows": pd.DataFrame(rows)}, {}, notes).frame()


def run_study(
    study: PathName,
    out: PathName,
    *,
    data: PathName | None = None,
    slurm: bool = False,
    device: str = "auto",
    workers: int | None = None,
    skip_missing: bool = False,
) -> StudyResults:
    """Run the jobs of a study that are not finished, and save its tables.

    A job that fails stops only those that need it, and is listed in ``about["failures"]``.

    Args:
        study: The study file, in TOML.
        out: Where models and results are kept.
        data: Where relative paths in the file start; by default its own folder.
        slurm: Train and parse on Slurm.
        device: Where to train and parse: auto, cpu, cuda, cuda:N or mps.
        workers: How many jobs run at once; by default one for each GPU, or else for each core.
        skip_missing: Run what needs no missing corpus or file, where otherwise that is an error.
    """
    require_at_least(1, workers=workers)
    check_device(device)
    plan = _plan(study, out, data)
    if (missing := plan.missing()) and not skip_missing:
        advice = "The study lacks these inputs. Provide them, or run the rest with --skip-missing."
        raise InputError("\n".join([advice, *missing]))

    folder = plan.root.parent
    check_output("--out", folder, plan.locator.specs())
    check_results_folder(folder)
    waiting = f"Another study is running in {folder}. Waiting for it to end."
    with locked(folder / ".lock", waiting=waiting):
        chains = [unfinished for chain in plan.chains() if (unfinished := _unfinished(chain))]
        announce = announcer([job for chain in chains for job in chain])
        threads = plan.study.threads
        if chains and slurm:
            from analysis.study.executors.slurm import run_on_slurm

            resources, logs = plan.study.slurm, folder / "slurm"
            run_on_slurm(
                chains, announce, folder=logs, resources=resources, device=device, threads=threads
            )
        elif chains:
            run_locally(chains, announce, device=device, workers=workers, threads=threads)

        measurements = _unfinished(plan.measurements())
        announce = announcer(measurements)
        for job in measurements:
            job.execute("cpu")
            announce(job)
        results = collect(plan)
        save_results(results, folder)
    return results


def _plan(study: PathName, out: PathName, data: PathName | None) -> Plan:
    path = user_path(study)
    base = user_path(data or path.parent).absolute()
    described = read_study(path)
    locator = Locator(base, resolved(described.reading))
    return Plan(described, user_path(out).absolute() / "jobs", locator)


def _unfinished(jobs: list[Job]) -> list[Job]:
    """The jobs that can and need to run, among them those that failed the last time."""
    for job in jobs:
        job.forget_failure()
    return [job for job in jobs if job.status == "pending"]
