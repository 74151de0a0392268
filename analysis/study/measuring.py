"""The jobs that measure: one for each target, and one across them. Each returns tables' rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import corpora
from analysis.measures.agreement import agreement
from analysis.scoring.experiment import WHOLE, Domain, Experiment, genres_of
from analysis.scoring.grid import File, Systems
from analysis.scoring.texts import Scoring, Text
from analysis.study import forecasting
from analysis.study.data import Data, load_corpus, load_vocabulary
from analysis.study.job import Job
from analysis.study.modelling import TREES, has_vectors
from analysis.study.survey import Row, Survey
from corpora import InputError, Vocabulary

Runs = Mapping[int, Job | Data]


def measure(
    folder: Path,
    device: str,
    *,
    target: Row,
    scoring: Row,
    every_split: Data,
    sources: Sequence[Row],
    baselines: Sequence[str],
    trials: Sequence[Row],
    focus: str | None,
    shuffles: int,
    paired_tests: bool,
) -> dict[str, Any]:
    """Every analysis of a target. A source or a system that cannot be read fails alone."""
    survey, domain = Survey(single_lengths=True), _domain(target, scoring, baselines=baselines)
    corpus, name = domain.text.corpus, domain.name
    by_genre = target["by_genre"] and len(genres_of(corpus)) > 1

    @contextmanager
    def attempt(label: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            survey.rows["failures"].append({"job": label, "error": str(error)})

    _describe(survey, corpus, by_genre, target["data"], every_split)
    learned = []
    for source in sources:
        with attempt(f"overlap of {name} with {source['name']}"):
            about = {"source": source["name"], "source_role": source["role"]}
            text = _source(source["data"], scoring)
            survey.overlap(Experiment([domain], [text]), about, by_genre=by_genre)
            if source is sources[0] and source["role"] == "source":
                learned.append(text)
    has_trees, given = corpus.has_tree.any(), Systems()
    if has_trees:
        with attempt(f"score the baselines on {name}"):
            survey.baselines(domain, by_genre)
    for trial in trials:
        with attempt(f"score {trial['label']} on {name}"):
            runs = {trial["system"]: _files(trial["runs"])}
            if has_trees:
                seeds = [{"seed": n, "job": getattr(r, "id", "")} for n, r in trial["runs"].items()]
                alone = replace(domain, given=runs, baselines=())
                survey.system(alone, _about(trial), seeds, _vocabulary(trial), by_genre, shuffles)
            if trial["default"]:
                given |= runs
    if given:
        with attempt(f"compare the systems on {name}"):
            domain = replace(domain, given=given, baselines=["right"])
            survey.add("agreement", agreement(Experiment([domain.rescored(labelled=False)])).rows)
            if has_trees:
                rivals = list(given) if paired_tests else []
                survey.systems(Experiment([domain], learned), focus, rivals)
                survey.rows["notes"] += domain.text.matcher.notes
    return survey.rows


def forecast(
    folder: Path,
    device: str,
    *,
    target: Row,
    systems: Sequence[tuple[str, Runs]],
    baselines: Sequence[str],
    reference: Data,
) -> dict[str, Any]:
    """What the systems may be expected to score on a target."""
    survey, given = Survey(), {name: _files(runs) for name, runs in systems}
    domain = _domain(target, {"convention": "paper"}, given=given, baselines=baselines)
    by_genre = target["by_genre"] and len(genres_of(domain.text.corpus)) > 1
    result = forecasting.forecast(Experiment([domain]), None, Path(reference.spec), by_genre)
    survey.add("forecast", result.rows)
    return survey.rows | {"notes": [*result.notes, *result.about["warnings"]]}


def explain(
    folder: Path,
    device: str,
    *,
    source: Data,
    scoring: Row,
    system: str,
    targets: Sequence[tuple[Row, Runs]],
) -> dict[str, Any]:
    """Why a system's score changes from its first target to each other."""
    survey, domains = Survey(), []
    for target, runs in targets:
        # A target with no trees, or a run that cannot be read, is reported by the target's own job.
        with suppress(InputError):
            if (domain := _domain(target, scoring, given={system: _files(runs)})).runs:
                domains.append(domain)
    if len(domains) > 1:
        survey.changes(Experiment(domains, [_source(source, scoring)]))
    return survey.rows


def _scoring(scoring: Row, data: Data) -> Scoring:
    convention = scoring["convention"]
    name = convention.spec if isinstance(convention, Data) else convention
    return Scoring(name, scoring.get("labelled", False), data.reading)


def _domain(target: Row, scoring: Row, **systems: Any) -> Domain:
    corpus = load_corpus(target["data"]).renamed(target["name"])
    return Domain(Text(corpus, _scoring(scoring, target["data"])), title=corpus.name, **systems)


def _source(data: Data, scoring: Row) -> Text:
    """By its name where that is enough, so that its counts are cached and it is never held."""
    is_named = data.split == "train" and not data.genres
    return Text(data.spec if is_named else load_corpus(data), _scoring(scoring, data), "train")


def _files(runs: Runs) -> list:
    return [
        run.folder / TREES if isinstance(run, Job) else File(run.spec, run.reading)
        for run in runs.values()
    ]


def _describe(
    survey: Survey, corpus: corpora.Corpus, by_genre: bool, data: Data, every_split: Data
) -> None:
    """A target's size by genre, and that of every split of its corpus."""
    genres = genres_of(corpus) if by_genre else []
    survey.rows["targets"] += [
        {
            "target": corpus.name,
            "genre": genre,
            "sentences": len(part),
            "mean_length": sum(len(sentence.words) for sentence in part) / len(part),
            "has_trees": bool(part.has_tree.any()),
            "labels": " ".join(corpus.language.labels),
            "language": corpus.language.name,
            "fingerprint": part.fingerprint,
        }
        for genre, part in ({WHOLE: corpus} | {g: corpus.of_genres([g]) for g in genres}).items()
    ]
    whole = load_corpus(every_split) if data.genres else data.spec
    stats = corpora.corpus_stats(whole, reading=data.reading)
    survey.add("corpus_stats", stats, target=corpus.name)
    survey.rows["notes"] += corpus.notes


def _about(trial: Row) -> Row:
    """The columns that tell a system's rows from those of its other embedding strategies."""
    about = {"role": trial["role"], "default": trial["default"], "embeddings": ""}
    if isinstance(parse := next(iter(trial["runs"].values())), Job):
        about["train_mean_length"] = parse.needs[0].result["mean_length"]
        about["embeddings"] = parse.result["embeddings"] if has_vectors(parse) else ""
    return about


def _vocabulary(trial: Row) -> tuple[Vocabulary | None, str]:
    """What counts as unknown: what did to the model, or else what the study states."""
    if isinstance(parse := next(iter(trial["runs"].values())), Job):
        result = parse.result
        is_kept = result["embeddings"] in ("direct", "open")
        return Vocabulary(tuple(result["vocabulary"])), "training corpus" if is_kept else "target"
    stated = trial["vocabulary"]
    return (load_vocabulary(stated), stated.spec) if stated else (None, "")
