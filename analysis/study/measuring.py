"""The jobs that measure: one for each target, and one across them.

Each returns tables' rows, and has no use for the folder and the device that a job is given.
"""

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
from analysis.study.survey import Known, Row, Survey
from corpora import Corpus, InputError, Vocabulary

Runs = Mapping[int, Job | Data]


def measure(
    *_: Any,
    target: Row,
    every_split: Data,
    sources: Sequence[Row],
    baselines: Sequence[str],
    trials: Sequence[Row],
    focus: str | None,
    shuffles: int,
    paired_tests: bool,
) -> Row:
    """Every analysis of a target. A source or a system that cannot be read fails alone."""
    domain = _domain(target, baselines=baselines)
    corpus, name = domain.text.corpus, domain.name
    survey = Survey(_has_genre_rows(target), shuffles, single_lengths=True)

    @contextmanager
    def attempt(label: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            survey.rows["failures"].append({"job": label, "error": str(error)})

    _describe(survey, corpus, target["data"], every_split)
    learned = []
    for source in sources:
        with attempt(f"overlap of {name} with {source['name']}"):
            about = {"source": source["name"], "source_role": source["role"]}
            text = _source(source["data"], domain)
            survey.overlap(Experiment([domain], [text]), about)
            if source is sources[0] and source["role"] == "source":
                learned.append(text)
    has_trees, given = corpus.has_tree.any(), Systems()
    if has_trees:
        with attempt(f"score the baselines on {name}"):
            survey.baselines(domain)
    for trial in trials:
        with attempt(f"score {trial['label']} on {name}"):
            runs = {trial["system"]: _files(trial["runs"])}
            if has_trees:
                _score(survey, replace(domain, given=runs, baselines=()), trial)
            if trial["default"]:
                given |= runs
    if given:
        with attempt(f"compare the systems on {name}"):
            domain = replace(domain, given=given, baselines=["right"])
            survey.add("agreement", agreement(Experiment([domain.rescored(labelled=False)])).rows)
            if has_trees:
                rivals = list(given) if paired_tests else []
                survey.systems(Experiment([domain], learned), focus, rivals)
    return survey.rows


def forecast(
    *_: Any, target: Row, systems: Sequence[tuple[str, Runs]], baselines: list[str], reference: Data
) -> Row:
    """What the systems may be expected to score on a target."""
    survey, given = Survey(), {name: _files(runs) for name, runs in systems}
    experiment = Experiment([_domain(target, given=given, baselines=baselines)])
    result = forecasting.forecast(experiment, None, Path(reference.spec), _has_genre_rows(target))
    survey.add("forecast", result.rows)
    return survey.rows | {"notes": [*result.notes, *result.about["warnings"]]}


def explain(*_: Any, source: Data, system: str, targets: Sequence[tuple[Row, Runs]]) -> Row:
    """Why a system's score changes from its first target to each other."""
    survey, domains = Survey(), []
    for target, runs in targets:
        # A target with no trees, or a run that cannot be read, is reported by the target's own job.
        with suppress(InputError):
            if (domain := _domain(target, given={system: _files(runs)})).runs:
                domains.append(domain)
    if len(domains) > 1:
        survey.changes(Experiment(domains, [_source(source, domains[0])]))
    return survey.rows


def _domain(target: Row, **systems: Any) -> Domain:
    data, convention = target["data"], target["convention"]
    name = convention.spec if isinstance(convention, Data) else convention
    corpus = load_corpus(data).renamed(target["name"])
    text = Text(corpus, Scoring(name, target["labelled"], data.reading))
    return Domain(text, title=corpus.name, **systems)


def _has_genre_rows(target: Row) -> bool:
    return target["by_genre"] and len(genres_of(load_corpus(target["data"]))) > 1


def _source(data: Data, domain: Domain) -> Text:
    """By its name where that is enough, so that its counts are cached and it is never held."""
    is_named = data.split == "train" and not data.genres
    scoring = replace(domain.text.scoring, reading=data.reading)
    return Text(data.spec if is_named else load_corpus(data), scoring, "train")


def _files(runs: Runs) -> list:
    return [
        run.folder / TREES if isinstance(run, Job) else File(run.spec, run.reading)
        for run in runs.values()
    ]


def _describe(survey: Survey, corpus: Corpus, data: Data, every_split: Data) -> None:
    """A target's size by genre, and that of every split of its corpus."""
    genres = genres_of(corpus) if survey.by_genre else []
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


def _score(survey: Survey, domain: Domain, trial: Row) -> None:
    """Words count as unknown if they were to the model, or else by the stated vocabulary."""
    about = {"role": trial["role"], "default": trial["default"], "embeddings": ""}
    known: Known = None, ""
    if isinstance(parse := next(iter(trial["runs"].values())), Job):
        strategy, words = parse.result["embeddings"], tuple(parse.result["vocabulary"])
        about["train_mean_length"] = parse.needs[0].result["mean_length"]
        about["embeddings"] = strategy if has_vectors(parse) else ""
        known = Vocabulary(words), "training corpus" if strategy in ("direct", "open") else "target"
    elif stated := trial["vocabulary"]:
        known = load_vocabulary(stated), stated.spec
    seeds = [{"seed": seed, "job": getattr(run, "id", "")} for seed, run in trial["runs"].items()]
    survey.system(domain, about, seeds, known)
