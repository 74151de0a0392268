"""The jobs that need no parser. Each returns rows for some of the study's tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import corpora
from analysis import bucket_correlations, overlap, uncovered
from analysis.frames import records
from analysis.measures.bucketing import MAX_UNKNOWN, RANGES, bucket_rows, equal_count_edges
from analysis.measures.correlation import with_unknown_rates
from analysis.measures.evaluation import count_runs, score_rows
from analysis.measures.permutation import PERM, perm_rows
from analysis.scoring.counts import SCORES, scores
from analysis.scoring.inputs import WHOLE, Trial, genres_of, prepare
from analysis.study.data import Data, load_corpus, load_vocabulary
from analysis.study.job import Job
from analysis.study.modelling import TREES
from corpora import Corpus, Vocabulary

#: Trees of these lengths are worth looking at and still fit side by side.
_EXAMPLE_LENGTHS = range(5, 13)
#: The seed of the random baseline and of PERM; a study's ``seeds`` are those of its models.
_SEED = 0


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
            "has_trees": _has_trees(part),
        }
        for genre, part in parts.items()
    ]
    stats = records(
        corpora.corpus_stats(load_corpus(every_split) if target.genres else target.spec)
    )
    return {"targets": sizes, "corpus_stats": stats, "notes": corpus.notes}


def measure_overlap(
    folder: Path, device: str, *, source: Data, target: Data, name: str, by_genre: bool
) -> dict[str, Any]:
    """The target's overlap with a source, and what the source lacks most."""
    corpus = replace(load_corpus(target), name=name)
    origin = source.spec if source.is_named_training_set else load_corpus(source)
    rates = overlap(origin, corpus, by_genre=_has_genre_rows(corpus, by_genre))
    lacking = uncovered(origin, corpus).query("factor != 'lexical_rule'")
    notes = [*rates.attrs["notes"], *rates.attrs["warnings"]]
    return {"overlap": records(rates), "uncovered": records(lacking), "notes": notes}


def score_baselines(
    folder: Path,
    device: str,
    *,
    target: Data,
    name: str,
    by_genre: bool,
    baselines: Sequence[str],
    convention: str,
) -> dict[str, Any]:
    """The baselines' rows."""
    corpus = replace(load_corpus(target), name=name)
    if not _has_trees(corpus):
        return {}
    trial = prepare(corpus, None, convention)
    rows = score_rows(trial, baselines, by_genre=_has_genre_rows(corpus, by_genre), seed=_SEED)
    return {"scores": records(rows.assign(perm=False))}


def score_system(
    folder: Path,
    device: str,
    *,
    runs: Mapping[int, Job | Data],
    system: str,
    target: Data,
    name: str,
    by_genre: bool,
    vocabulary: Data | None,
    convention: str,
    shuffles: int,
    in_depth: bool,
) -> dict[str, Any]:
    """A system's scores and PERM over its seeds and, ``in_depth``, its buckets and examples."""
    corpus = replace(load_corpus(target), name=name)
    if not _has_trees(corpus):
        return {}
    files = [run.folder / TREES if isinstance(run, Job) else run.spec for run in runs.values()]
    trial = prepare(corpus, {system: files}, convention)
    by_genre = _has_genre_rows(corpus, by_genre)
    known, described = _vocabulary(next(iter(runs.values())), vocabulary)
    own = with_unknown_rates(score_rows(trial, (), by_genre=by_genre), trial, known)
    shuffled = perm_rows(trial, shuffles=shuffles, by_genre=False, seed=_SEED)
    shuffled = shuffled[shuffled["system"] == PERM].assign(system=system, perm=True)
    counts = count_runs(trial)[system]
    result = {
        "scores": [*records(own.assign(perm=False, vocabulary=described)), *records(shuffled)],
        "runs": records(
            pd.DataFrame(
                {"genre": genre, "seed": seed, "job": run.id if isinstance(run, Job) else ""}
                | scores(run_counts[mask].sum())
                for (seed, run), run_counts in zip(runs.items(), counts, strict=True)
                for genre, mask in trial.genres(by_genre)
            )[["genre", "seed", *SCORES, "job"]]
        ),
    }
    if in_depth:
        result |= _buckets(trial, known, described)
        result["examples"] = _examples(trial, system, counts[0]["f1"].to_numpy())
    return result


def _has_trees(corpus: Corpus) -> bool:
    return any(sentence.tree for sentence in corpus)


def _has_genre_rows(corpus: Corpus, by_genre: bool) -> bool:
    return by_genre and len(genres_of(corpus.sentences)) > 1


def _vocabulary(run: Job | Data, stated: Data | None) -> tuple[Vocabulary | None, str]:
    """What counts as unknown: what did to the model, or else what the study states."""
    if isinstance(run, Job):
        result = run.record()["result"]
        kept = result["embeddings"] in ("direct", "open")
        return Vocabulary(tuple(result["vocabulary"])), "training corpus" if kept else "target"
    return (load_vocabulary(stated), stated.spec) if stated else (None, "")


def _buckets(trial: Trial, vocabulary: Vocabulary | None, described: str) -> dict[str, Any]:
    lengths = trial.gold.lengths
    ranges = bucket_rows(trial, vocabulary, equal_count_edges(lengths, RANGES), MAX_UNKNOWN)
    every_length = np.unique(lengths).tolist()
    singles = bucket_rows(trial, vocabulary, every_length, MAX_UNKNOWN, single_lengths=True)
    both = pd.concat([ranges.assign(binning="range"), singles.assign(binning="length")])
    return {
        "buckets": records(both.assign(vocabulary=described)),
        "bucket_correlations": records(bucket_correlations(ranges)),
    }


def _examples(trial: Trial, system: str, f1: np.ndarray) -> list[dict[str, Any]]:
    """The first seed's best, median and worst sentence among those of a handy length."""
    handy = np.flatnonzero(np.isin(trial.gold.lengths, _EXAMPLE_LENGTHS))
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
            "predicted": corpora.write_brackets(trial.trees[system][0][index]),
            "sentence_f1": 100 * f1[index],
        }
        for index in ranked
        if index in kinds and (sentence := trial.sentences[index]).tree
    ]
