"""The jobs that need no parser. Each returns rows for some of the study's tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import corpora
from analysis.frames import records
from analysis.measures.explaining import NotEstimableError
from analysis.measures.measure import Case, load_measure
from analysis.scoring.inputs import WHOLE, genres_of
from analysis.scoring.systems import File
from analysis.study import explaining
from analysis.study.data import Data, load_corpus, load_vocabulary
from analysis.study.job import Job
from analysis.study.modelling import TREES
from corpora import Corpus, Vocabulary


def describe(
    folder: Path, device: str, *, target: Data, every_split: Data, by_genre: bool
) -> dict[str, Any]:
    """The target's size by genre, and that of every split of its corpus."""
    corpus = load_corpus(target)
    genres = genres_of(corpus) if _has_genre_rows(corpus, by_genre) else []
    parts = {WHOLE: corpus} | {genre: corpus.of_genres([genre]) for genre in genres}
    sizes = [
        {
            "genre": genre,
            "sentences": len(part),
            "mean_length": sum(len(sentence.words) for sentence in part) / len(part),
            "has_trees": any(sentence.tree for sentence in part),
            "labels": " ".join(corpus.language.labels),
            "language": corpus.language.name,
            "fingerprint": part.fingerprint,
        }
        for genre, part in parts.items()
    ]
    stats = records(
        corpora.corpus_stats(
            load_corpus(every_split) if target.genres else target.spec, reading=target.reading
        )
    )
    return {"targets": sizes, "corpus_stats": stats, "notes": corpus.notes}


def measure(
    folder: Path,
    device: str,
    *,
    measures: Sequence[str],
    target: Data,
    name: str,
    by_genre: bool,
    source: Data | None = None,
    system: str = "",
    runs: Mapping[int, Job | Data] | None = None,
    systems: Mapping[str, Mapping[int, Job | Data]] | None = None,
    vocabulary: Data | None = None,
    reference: Data | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The rows of some measures on a target, for a source, baselines, a system or all systems."""
    corpus = replace(load_corpus(target), name=name)
    if source:
        settings["source"] = source.spec if source.is_named_training_set else load_corpus(source)
    if isinstance(file := settings.get("convention"), Data):
        settings["convention"] = file.spec
    if reference:
        settings["reference"] = reference.spec
    if runs:
        systems = {system: runs}
        seeds = [{"seed": seed, "job": getattr(run, "id", "")} for seed, run in runs.items()]
        known, described = _vocabulary(next(iter(runs.values())), vocabulary)
        settings |= {"runs": seeds, "vocabulary": known, "vocabulary_name": described}
    settings["predictions"] = {each: _files(seeded) for each, seeded in (systems or {}).items()}
    case = Case(
        corpus, _has_genre_rows(corpus, by_genre), reading=(source or target).reading, **settings
    )
    result: dict[str, list] = defaultdict(list)
    for each in measures:
        for table, frame in load_measure(each).on(case, each).items():
            result[table] += records(frame)
            result["notes"] += [*frame.attrs.get("notes", ()), *frame.attrs.get("warnings", ())]
    return result


def explain(
    folder: Path,
    device: str,
    *,
    source: Data,
    system: str,
    names: Sequence[str],
    targets: Sequence[Data],
    runs: Sequence[Mapping[int, Job | Data]],
    convention: Data | str,
    labelled: bool = False,
) -> dict[str, Any]:
    """Why a system's score changes from the first target that has phrases to each other."""
    corpora_read = {name: load_corpus(each) for name, each in zip(names, targets, strict=True)}
    golds = {
        name: replace(corpus, name=name)
        for name, corpus in corpora_read.items()
        if any(
            each.tree and len({p[1:] for p in each.tree.phrases if p.end - p.start > 1}) > 1
            for each in corpus
        )
    }
    if len(golds) < 2:
        return {}
    files: Any = {
        system: {n: _files(each) for n, each in zip(names, runs, strict=True) if n in golds}
    }
    try:
        rows = explaining.explain(
            source.spec if source.is_named_training_set else load_corpus(source),
            files,
            gold=golds,
            convention=convention.spec if isinstance(convention, Data) else convention,
            labelled=labelled,
            reading=source.reading,
        )
    except NotEstimableError as error:
        return {"notes": [f"No change is explained. {error}"]}
    return {"explain": records(rows)}


def _files(runs: Mapping[int, Job | Data]) -> list:
    return [
        run.folder / TREES if isinstance(run, Job) else File(run.spec, run.reading)
        for run in runs.values()
    ]


def _has_genre_rows(corpus: Corpus, by_genre: bool) -> bool:
    return by_genre and len(genres_of(corpus)) > 1


def _vocabulary(run: Job | Data, stated: Data | None) -> tuple[Vocabulary | None, str]:
    """What counts as unknown: what did to the model, or else what the study states."""
    if isinstance(run, Job):
        result = run.record()["result"]
        kept = result["embeddings"] in ("direct", "open")
        return Vocabulary(tuple(result["vocabulary"])), "training corpus" if kept else "target"
    return (load_vocabulary(stated), stated.spec) if stated else (None, "")
