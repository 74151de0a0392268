"""Running a study: models first, here or on Slurm, then the measurements, then the tables."""

import json
import os
from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.result import Result, require_at_least
from analysis.scoring.experiment import WHOLE
from analysis.study.description import EACH_TARGET, System
from analysis.study.job import Job, announcer
from analysis.study.local import run_locally
from analysis.study.modelling import MODEL, has_vectors
from analysis.study.plan import PathName, Plan, Trial
from analysis.study.results import StudyResults, check_results_folder, save_results
from analysis.study.survey import Row, Survey
from corpora import InputError
from corpora.catalogue.outputs import check_output
from corpora.support.atomic import locked
from corpora.support.devices import check_device


def list_jobs(study: PathName, out: PathName, *, data: PathName | None = None) -> pd.DataFrame:
    """A study's jobs with their status, writing nothing. The notes say which inputs are missing.

    ``study``, ``out`` and ``data`` are as for ``run_study``.
    """
    plan = Plan(study, out, data)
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
    plan = Plan(study, out, data)
    if (missing := plan.missing()) and not skip_missing:
        advice = "The study lacks these inputs. Provide them, or run the rest with --skip-missing."
        raise InputError("\n".join([advice, *missing]))

    folder = plan.out
    check_output("--out", folder, plan.locator.specs())
    check_results_folder(folder)
    waiting = f"Another study is running in {folder}. Waiting for it to end."
    with locked(folder / ".lock", waiting=waiting):
        chains = [unfinished for chain in plan.chains() if (unfinished := _unfinished(chain))]
        announce = announcer([job for chain in chains for job in chain])
        threads = plan.study.threads
        if chains and slurm:
            from analysis.study.slurm import run_on_slurm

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
        results = _collect(plan)
        save_results(results, folder)
    return results


def _unfinished(jobs: list[Job]) -> list[Job]:
    """The jobs that can and need to run, among them those that failed the last time."""
    for job in jobs:
        job.forget_failure()
    return [job for job in jobs if job.status == "pending"]


def _collect(plan: Plan) -> StudyResults:
    """The tables, as far as the jobs have got."""
    study, survey = plan.study, Survey()
    rows, measured = survey.rows, plan.measurements()
    rows["notes"] = [*study.notes, *plan.notes]
    failures = []
    for job in measured:
        result = job.result
        rows["notes"] += result.pop("notes", [])
        failures += result.pop("failures", [])
        for name, table in result.items():
            rows[name] += [{"job": job.id} | row for row in table]

    jobs = [*(job for chain in plan.chains() for job in chain), *measured]
    rows["systems"] = list(_systems(plan))
    advantages = {row["system"]: _advantages(row) for row in rows["systems"]}
    rows["notes"] += [f"{system}: {text}" for system, text in advantages.items() if text]
    rows["published"] = [
        {"system": entry.system, "target": target, "perm": entry.perm, "sentence_f1": score}
        for entry in study.published
        for target, score in entry.sentence_f1.items()
    ]
    published = {(r["system"], r["target"], r["perm"]): r["sentence_f1"] for r in rows["published"]}
    for row in rows["scores"]:
        row["note"] = f"{advantages[row['system']]} {row['note']}".strip()
        if row["genre"] == WHOLE and row["default"]:
            key = row["system"], row["target"], row["perm"]
            row["published_sentence_f1"] = published.get(key)
    rows["coverage"] = list(_coverage(plan))
    rows |= {table: list(_curves(plan, table)) for table in ("training", "monitor")}
    rows["provenance"] = [_provenance(job) for job in jobs]

    wholes = [row for row in rows["targets"] if row["genre"] == WHOLE]
    treeless = (row["target"] for row in wholes if not row["has_trees"])
    gaps = [f"{target} has no trees, so nothing is scored on it." for target in treeless]
    about = {
        "title": study.title,
        "paths": sorted(filter(os.path.isabs, plan.locator.specs())),
        "focus": study.main_system,
        "convention": plan.convention.name,
        "labelled": plan.convention.labelled,
        "settings": _settings(plan, wholes),
        "failures": [{"job": j.label, "error": j.failure} for j in jobs if j.failure] + failures,
        "gaps": [*plan.gaps, *gaps, *plan.missing()],
    }
    points = {target.name: target.correlate for target in study.targets}
    return survey.results(about, study.overlap_sources, points)


def _settings(plan: Plan, targets: list[Row]) -> Row:
    study = plan.study
    settings = {
        "convention": plan.convention.name,
        "labelled": "yes" if plan.convention.labelled else None,
        "language": ",".join(dict.fromkeys(row["language"] for row in targets)),
        "gold": ",".join(row["fingerprint"] for row in targets),
    }
    tables: list[Any] = [study, *study.targets, *study.systems]
    readings = [each.reading.signature() for each in tables]
    for key in dict.fromkeys(key for each in readings for key in each):
        settings[key] = ",".join(dict.fromkeys(each[key] for each in readings if key in each))
    return settings | {"shuffles": study.shuffles}


def _finished(trial: Trial) -> Iterator[Job]:
    return (run for run in trial.runs.values() if isinstance(run, Job) and run.status == "done")


def _systems(plan: Plan) -> Iterator[Row]:
    study = plan.study
    plain = {"model": "", "grounded": False, "transferable": False, "corpus": ""}
    for baseline in plan.baselines:
        yield {"system": baseline, "role": "baseline", **plain}
    for name in dict.fromkeys(system.name for system in study.systems):
        system = next(each for each in study.systems if each.name == name)
        row: Row = {"system": name, "role": system.kind}
        if system.predictions:
            yield row | plain | {"seeds": max(map(len, system.predictions.values()))}
            continue
        row |= {
            "model": system.model,
            "grounded": bool(system.features),
            "transferable": bool(system.vectors),
            "corpus": " + ".join(system.corpus),
            "seeds": len(plan.seeds(system)),
            "adapted_from": system.adapt,
            "supervised": False,
        }
        runs = [run for trial in plan.trials if trial.system is system for run in _finished(trial)]
        yield row | _origins(runs[0].needs[0], system) if runs else row


def _origins(model: Job, system: System) -> Row:
    """What went into a model and its parses. ``supervised`` is None if it cannot be known."""
    from parser.checkpoint import read_manifest

    manifest = read_manifest(model.folder / MODEL)
    settings, encoder = manifest.settings, manifest.encoder
    penalty = system.settings.get("punctuation_penalty", settings.punctuation_penalty)
    return {
        "model": settings.model,
        "transferable": manifest.vectors is not None,
        "corpus": " + ".join(system.corpus) or manifest.data.corpus,
        "encoder": encoder.name if encoder else None,
        "preset": "" if encoder else settings.preset,
        "grounded": manifest.data.feature_size > 0 and not encoder,
        "priors": bool(settings.right_bias or settings.boundary_prior),
        "punctuation": bool(penalty or settings.training_punctuation_penalty) and not encoder,
        "supervised": manifest.supervised,
    }


def _advantages(system: Row) -> str:
    """What a reader must know before comparing a system with a plain grammar."""
    text = str(system["corpus"]).replace(EACH_TARGET, "the target's training split")
    facts = {
        "supervised": "Supervised: it was taught by gold trees.",
        "encoder": "It uses a pretrained encoder and punctuation.",
        "priors": "It was trained with priors about where phrases start and end.",
        "punctuation": "It uses punctuation.",
        "adapted_from": f"It was adapted on the text of {text}.",
    }
    known = [fact for key, fact in facts.items() if system.get(key)]
    if system.get("supervised", False) is None:
        known.append("It cannot be known whether gold trees went into its teachers.")
    return " ".join(known)


def _coverage(plan: Plan) -> Iterator[Row]:
    """Coverage is the same for every seed, so the first that is finished gives it."""
    for trial in plan.trials:
        if (parsed := next(_finished(trial), None)) and has_vectors(parsed):
            result = parsed.result
            place = {"system": trial.system.name, "target": trial.target.name, "job": parsed.id}
            strategy = {"embeddings": result["embeddings"], "default": trial.default}
            yield place | strategy | result["coverage"]


def _curves(plan: Plan, table: str) -> Iterator[Row]:
    models = {
        (trial.system.name, trial.trained_on, seed): run.needs[0]
        for trial in plan.trials
        for seed, run in trial.runs.items()
        if isinstance(run, Job)
    }
    for (system, corpus, seed), job in models.items():
        for point in job.result.get(table, ()):
            yield point | {"system": system, "corpus": corpus, "seed": seed, "job": job.id}


def _provenance(job: Job) -> Row:
    return (job.record() if job.status == "done" else {}) | {
        "job": job.id,
        "kind": job.kind,
        "label": job.label,
        "status": job.status,
        "error": job.failure,
        "inputs": json.dumps(job.inputs, sort_keys=True, ensure_ascii=False),
    }
