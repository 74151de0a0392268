"""The jobs that need no parser. Each returns rows for some of the study's tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import corpora
from analysis.frames import records
from analysis.measures.evaluation import count_runs
from analysis.measures.measure import Case, load_measure
from analysis.scoring.inputs import WHOLE, TestSet, genres_of
from analysis.study.data import Data, load_corpus, load_vocabulary
from analysis.study.job import Job
from analysis.study.modelling import TREES
from corpora import Corpus, Vocabulary

#: Trees of these lengths are worth looking at and still fit side by side.
_EXAMPLE_LENGTHS = range(5, 13)


def describe(
    folder: Path, device: str, *, target: Data, every_split: Data, by_genre: bool
) -> dict[str, Any]:
    """The target's size by genre, and that of every split of its corpus."""
    corpus = load_corpus(target)
    genres = genres_of(corpus.sentences) if _has_genre_rows(corpus, by_genre) else []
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
        corpora.corpus_stats(load_corpus(every_split) if target.genres else target.spec)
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
    vocabulary: Data | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The rows of some measures on a target, for a source, for baselines or for a system's runs."""
    corpus = replace(load_corpus(target), name=name)
    if source:
        settings["source"] = source.spec if source.is_named_training_set else load_corpus(source)
    if runs:
        files = [run.folder / TREES if isinstance(run, Job) else run.spec for run in runs.values()]
        seeds = [{"seed": seed, "job": getattr(run, "id", "")} for seed, run in runs.items()]
        known, described = _vocabulary(next(iter(runs.values())), vocabulary)
        settings |= {"predictions": {system: files}, "runs": seeds}
        settings |= {"vocabulary": known, "vocabulary_name": described}
    case = Case(corpus, _has_genre_rows(corpus, by_genre), **settings)
    result: dict[str, list] = defaultdict(list)
    for each in measures:
        for table, frame in load_measure(each).on(case, each).items():
            result[table] += records(frame)
            result["notes"] += [*frame.attrs.get("notes", ()), *frame.attrs.get("warnings", ())]
    if "buckets" in result:
        result["examples"] = _examples(case.test_set, system)
    return result


def _has_genre_rows(corpus: Corpus, by_genre: bool) -> bool:
    return by_genre and len(genres_of(corpus.sentences)) > 1


def _vocabulary(run: Job | Data, stated: Data | None) -> tuple[Vocabulary | None, str]:
    """What counts as unknown: what did to the model, or else what the study states."""
    if isinstance(run, Job):
        result = run.record()["result"]
        kept = result["embeddings"] in ("direct", "open")
        return Vocabulary(tuple(result["vocabulary"])), "training corpus" if kept else "target"
    return (load_vocabulary(stated), stated.spec) if stated else (None, "")


def _examples(test_set: TestSet, system: str) -> list[dict[str, Any]]:
    """The first seed's best, median and worst sentence among those of a handy length."""
    f1 = count_runs(test_set)[system][0]["f1"].to_numpy()
    handy = np.flatnonzero(np.isin(test_set.gold.lengths, _EXAMPLE_LENGTHS))
    candidates = handy if len(handy) else np.arange(len(f1))
    ranked = candidates[np.argsort(-f1[candidates], kind="stable")]
    kinds = {ranked[0]: "best", ranked[-1]: "worst", ranked[len(ranked) // 2]: "typical"}
    return [
        {
            "genre": sentence.genre or WHOLE,
            "sentence": sentence.id,
            "kind": kinds[index],
            "words": " ".join(sentence.words),
            "gold": corpora.write_brackets(sentence.tree),
            "predicted": corpora.write_brackets(test_set.trees[system][0][index]),
            "sentence_f1": 100 * f1[index],
        }
        for index in ranked
        if index in kinds and (sentence := test_set.sentences[index]).tree
    ]
