"""Gathering the rows of finished jobs into the study's tables."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.frames import records
from analysis.measures import MEASURES
from analysis.measures.comparison import with_holm
from analysis.measures.correlation import correlate, domain_labels, with_overlap_rates
from analysis.measures.measure import load_measure
from analysis.scoring.inputs import WHOLE
from analysis.signature import VERSION, signature
from analysis.study.columns import study_columns
from analysis.study.description import EACH_TARGET, Study
from analysis.study.job import Job
from analysis.study.modelling import read_origins
from analysis.study.plan import Cell, Plan
from analysis.study.results import FORMAT_VERSION, StudyResults, table_of

Row = dict[str, Any]
_BASELINE = {"role": "baseline", "embeddings": "", "default": True}


def collect(plan: Plan) -> StudyResults:
    """The tables, as far as the jobs have got."""
    study = plan.study
    rows: dict[str, list[Row]] = defaultdict(list)
    notes = [*study.notes, *plan.notes]
    jobs = [job for chain in plan.chains() for job in chain]
    for job, place in plan.measurements():
        jobs.append(job)
        if job.status == "done":
            result = job.record()["result"]
            notes += result.pop("notes", [])
            columns = _BASELINE | place if job.kind == "score" else place
            columns = _cell_columns(place["cell"]) if "cell" in place else columns
            for name, table in result.items():
                rows[name] += [{"job": job.id} | row | columns for row in table]

    jobs = list(dict.fromkeys(jobs))
    rows["systems"] = list(_systems(plan))
    advantages = {row["system"]: _advantages(row) for row in rows["systems"]}
    notes += [f"{system}: {text}" for system, text in advantages.items() if text]
    for row in rows["scores"]:
        row["note"] = f"{advantages[row['system']]} {row['note']}".strip()
    rows["published"] = [
        {"system": entry.system, "target": target, "perm": entry.perm, "sentence_f1": score}
        for entry in study.published
        for target, score in entry.sentence_f1.items()
    ]
    rows["coverage"] = list(_coverage(plan))
    rows |= {table: list(_curves(plan, table)) for table in ("training", "monitor")}
    rows["provenance"] = [_provenance(job) for job in jobs]
    source = next(iter(study.overlap_sources), None)
    rows["uncovered"] = [row for row in rows["uncovered"] if row["source"] == source]
    _label(rows, study)
    labels = dict.fromkeys(label for row in rows["targets"] for label in row["labels"].split())
    tables = study_columns(list(labels))
    rows["domains"], rows["correlations"] = _across_domains(rows, study, tables)
    if rows["compare"]:
        rows["compare"] = records(with_holm(pd.DataFrame(rows["compare"])))
    # A measure that declares no table of its own is saved under its name, and shown by its views.
    further = {name: load_measure(name) for name in MEASURES if rows[name] and name not in tables}
    tables |= {name: list({key: 0 for row in rows[name] for key in row}) for name in further}

    treeless = [r["target"] for r in rows["targets"] if r["genre"] == WHOLE and not r["has_trees"]]
    gaps = [f"{target} has no trees, so nothing is scored on it." for target in treeless]
    wholes = [row for row in rows["targets"] if row["genre"] == WHOLE]
    language = ",".join(dict.fromkeys(row["language"] for row in wholes))
    data = {"language": language, "gold": ",".join(row["fingerprint"] for row in wholes)}
    tables_read: list[Any] = [study, *study.targets, *study.systems]
    readings = [each.reading.signature() for each in tables_read]
    for key in dict.fromkeys(key for each in readings for key in each):
        data[key] = ",".join(dict.fromkeys(each[key] for each in readings if key in each))
    data = ({"labelled": "yes"} if plan.convention.labelled else {}) | data
    about = {
        "format_version": FORMAT_VERSION,
        "title": study.title,
        "notes": list(dict.fromkeys(notes)),
        "source": source,
        "paths": sorted(filter(os.path.isabs, plan.locator.specs())),
        "focus": study.main_system,
        "convention": plan.convention.name,
        "labelled": plan.convention.labelled,
        "signature": signature(convention=plan.convention.name, **data, shuffles=study.shuffles),
        "version": VERSION,
        "failures": [{"job": job.label, "error": job.failure} for job in jobs if job.failure],
        "gaps": [*plan.gaps, *gaps, *plan.missing()],
        "measures": {
            name: {
                "title": MEASURES[name][1],
                "views": list(map(vars, each.views)),
                "plot": each.plot,
            }
            for name, each in further.items()
        },
    }
    return StudyResults({name: table_of(rows[name], tables[name]) for name in tables}, about)


def _finished(cell: Cell) -> dict[int, Job]:
    runs = cell.runs.items()
    return {seed: run for seed, run in runs if isinstance(run, Job) and run.status == "done"}


def _has_vectors(parse: Job) -> bool:
    model = parse.needs[0].record()["result"]
    return model.get("transferable", parse.inputs["vectors"] is not None)


def _cell_columns(cell: Cell) -> Row:
    columns = {
        "system": cell.system.name,
        "role": cell.system.kind,
        "target": cell.target.name,
        "embeddings": "",
        "default": cell.default,
    }
    if parsed := next(iter(_finished(cell).values()), None):
        columns["train_mean_length"] = parsed.needs[0].record()["result"]["mean_length"]
        if _has_vectors(parsed):
            columns["embeddings"] = parsed.record()["result"]["embeddings"]
    return columns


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
        else:
            runs = (run for c in plan.cells if c.system is system for run in _finished(c).values())
            model = next((run.needs[0] for run in runs), None)
            about: Row = model.record()["result"] if model else {}
            yield row | {
                "model": about.get("model", system.model),
                "grounded": bool(system.features),
                "transferable": about.get("transferable", bool(system.vectors)),
                "corpus": " + ".join(system.corpus) or about.get("corpus", ""),
                "seeds": len(plan.seeds(system)),
                "adapted_from": system.adapt,
                "encoder": about.get("encoder"),
                "supervised": False,
                **(read_origins(model, system.settings) if model else {}),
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
    unknown = ["It cannot be known whether gold trees went into its teachers."]
    return " ".join(known + unknown * (system.get("supervised", False) is None))


def _coverage(plan: Plan) -> Iterator[Row]:
    """Coverage is the same for every seed, so the first that is finished gives it."""
    for cell in plan.cells:
        if (parsed := next(iter(_finished(cell).values()), None)) and _has_vectors(parsed):
            yield _cell_columns(cell) | parsed.record()["result"]["coverage"] | {"job": parsed.id}


def _curves(plan: Plan, table: str) -> Iterator[Row]:
    models = {
        (cell.system.name, cell.trained_on, seed): run.needs[0]
        for cell in plan.cells
        for seed, run in cell.runs.items()
        if isinstance(run, Job)
    }
    for (system, corpus, seed), job in models.items():
        for point in job.record()["result"].get(table, ()) if job.status == "done" else ():
            yield point | {"system": system, "corpus": corpus, "seed": seed, "job": job.id}


def _provenance(job: Job) -> Row:
    return (job.record() if job.status == "done" else {}) | {
        "job": job.id,
        "kind": job.kind,
        "label": job.label,
        "status": job.status,
        "error": job.failure,
        "inputs": job.provenance,
    }


def _label(rows: Mapping[str, list[Row]], study: Study) -> None:
    """Give rows their domain's label, whether it is correlated, and the published score."""
    targets = table_of(rows["targets"], ["target", "genre"]).astype(str)
    places = list(zip(targets["target"], targets["genre"], strict=True))
    labels = dict(zip(places, domain_labels(targets), strict=True))
    with_genres = {target for target, genre in places if genre != WHOLE}
    wanted = {target.name: target.correlate for target in study.targets}
    published = {(r["system"], r["target"], r["perm"]): r["sentence_f1"] for r in rows["published"]}
    for row in (*rows["targets"], *rows["scores"], *rows["overlap"]):
        target, genre = row["target"], row["genre"]
        row["domain"] = labels.get((target, genre), target)
        # A corpus beside its own genres would count its sentences twice.
        level = "whole" if genre == WHOLE else "genres"
        choices = (level, "both") if target in with_genres else ("genres", "whole", "both")
        row["correlated"] = wanted[target] in choices
    for row in rows["scores"]:
        if row["genre"] == WHOLE and row["default"]:
            row["published_sentence_f1"] = published.get(
                (row["system"], row["target"], row["perm"])
            )


def _across_domains(
    rows: Mapping[str, list[Row]], study: Study, columns: Mapping[str, list[str]]
) -> tuple[list[Row], list[Row]]:
    """The rows of ``domains`` and of ``correlations``."""
    own = [row for row in rows["scores"] if row["default"] and not row["perm"]]
    # As the focus's control, a baseline takes its vocabulary, and is correlated over its domains.
    focus = {
        (row["target"], row["genre"]): {
            key: row.get(key) for key in ("unknown_token_rate", "vocabulary")
        }
        for row in own
        if row["system"] == study.main_system
    }
    elsewhere = {"correlated": False} if focus else {}
    own = [
        row | focus.get((row["target"], row["genre"]), elsewhere)
        if row["role"] == "baseline"
        else row
        for row in own
    ]
    scores = table_of(own, [*columns["scores"], "correlated"])
    overlap = table_of(rows["overlap"], columns["overlap"])
    domains, correlations = [], []
    for source in study.overlap_sources if len(scores) else ():
        rates = overlap[(overlap["source"] == source) & (overlap["source_role"] == "source")]
        table = with_overlap_rates(scores, rates).assign(source=source)
        for (system, role), part in table.groupby(["system", "role"], sort=False):
            domains += records(part)
            found = correlate(part[part["correlated"]].select_dtypes("number"))
            correlations += records(found.assign(source=source, system=system, role=role))
    return domains, correlations
