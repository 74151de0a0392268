"""From a study file to its jobs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import parser
from analysis.result import VERSION
from analysis.scoring.conventions import CONVENTIONS, named_convention
from analysis.scoring.grid import name_runs
from analysis.study import measuring, modelling
from analysis.study.data import Data, Locator
from analysis.study.description import EACH_TARGET, TEXT_OF, System, Target, read_study
from analysis.study.forecasting import bundled_reference
from analysis.study.job import Job
from analysis.study.leaks import check_exposure
from corpora import InputError
from corpora.support.home import user_path
from corpora.trees.reading import resolved
from parser.families import CODE, family_named

PathName = str | PathLike[str]
Arguments = dict[str, Any]
Work = Callable[..., Mapping[str, Any]]
_PARSING_SETTINGS = ("decode", "punctuation_penalty")


@dataclass(frozen=True)
class Trial:
    """A system on a target under one embedding strategy, with a run for each seed."""

    system: System
    target: Target
    runs: Mapping[int, Job | Data]
    label: str
    default: bool = True
    trained_on: str = ""


class Plan:
    """A study's jobs. Equal work is one job, however many systems or targets ask for it."""

    def __init__(self, file: PathName, out: PathName, data: PathName | None) -> None:
        self.study, self.out = read_study(user_path(file)), user_path(out).absolute()
        base = user_path(data or user_path(file).parent).absolute()
        self.locator = Locator(base, resolved(self.study.reading))
        self.gaps: list[str] = []
        self.notes: list[str] = []
        self.trials: list[Trial] = []
        self._jobs: dict[str, Job] = {}
        name = self.study.convention
        rules = None if name in CONVENTIONS else self.locator.file(name)
        spec = rules.spec if rules and not rules.missing else name
        self.convention = named_convention(spec, self.study.labelled)
        self._scoring = {"convention": rules or name, "labelled": self.study.labelled}
        self.baselines = [] if self.convention.labelled else self.study.baselines
        if "baselines" in self.study.model_fields_set and self.baselines != self.study.baselines:
            raise InputError("Baselines have no labels. Leave them out of a study with labels.")
        for system in self.study.systems:
            if system.model in CODE:
                from parser.training.stepping import try_out

                try_out(_settings(system))
            for target in self.study.targets_of(system):
                self.trials += self._trials(system, target)

    def chains(self) -> list[list[Job]]:
        """For each model, its training and then all that needs it."""
        chains: dict[Job, list[Job]] = {}
        for job in self._jobs.values():
            if job.kind in ("train", "parse"):
                first = job
                while first.needs:
                    first = first.needs[0]
                chains.setdefault(first, []).append(job)
        return list(chains.values())

    def measurements(self, *, foreseen: bool = False) -> list[Job]:
        """The jobs that come after parsing. They take what is finished, or if ``foreseen``, all."""

        def is_there(part: Job | Data) -> bool:
            if isinstance(part, Job):
                return foreseen or part.status == "done"
            return foreseen or not part.missing

        trials = [
            replace(trial, runs=runs)
            for trial in self.trials
            if (runs := {seed: run for seed, run in trial.runs.items() if is_there(run)})
        ]
        jobs = []
        for target in self.study.targets:
            own = [trial for trial in trials if trial.target is target]
            jobs.append(self._measure(target, own, is_there))
            if target.name in self.study.forecast_targets:
                jobs.append(self._forecast(target, own))
        focus = [t for t in trials if t.default and t.system.name == self.study.main_system]
        focus = [trial for trial in focus if not self._test_set(trial.target).missing]
        is_transferred = len(focus) > 1 and focus[0].system.kind not in ("in-domain", "l10")
        return jobs + self._explain(focus) if is_transferred else jobs

    def _measure(self, target: Target, trials: list[Trial], is_there: Callable[..., bool]) -> Job:
        study = self.study
        roles = dict.fromkeys(study.overlap_sources, "source")
        short = [t.trained_on for t in self.trials if t.target is target and t.system.kind == "l10"]
        sources: list[dict[str, Any]] = [
            {"name": name, "role": role, "data": self._text(name, target)}
            for name, role in [*roles.items(), *((name, "l10") for name in short[:1] if name)]
        ]
        stated = self._vocabulary(target)
        if roles and not stated:
            stated = self.locator.split_of(sources[0]["data"], "train") or sources[0]["data"]
        stated = stated if stated and is_there(stated) else None
        arguments = {
            "target": self._target(target),
            "every_split": self._test_set(target, "all"),
            "sources": [each for each in sources if is_there(each["data"])],
            "baselines": self.baselines,
            "trials": [
                {"system": trial.system.name, "role": trial.system.kind, "runs": trial.runs}
                | {"label": trial.label, "default": trial.default}
                | {"vocabulary": stated if trial.system.predictions else None}
                for trial in trials
            ],
            "focus": study.main_system,
            "shuffles": study.shuffles,
            "paired_tests": study.paired_tests,
        }
        return self._job("measure", f"measure on {target.name}", measuring.measure, arguments)

    def _forecast(self, target: Target, trials: list[Trial]) -> Job:
        arguments = {
            "target": self._target(target) | {"convention": "paper", "labelled": False},
            "systems": [[trial.system.name, trial.runs] for trial in trials if trial.default],
            "baselines": [each for each in self.study.baselines if each != "oracle"],
            "reference": self.locator.file(str(bundled_reference())),
        }
        return self._job("measure", f"forecast on {target.name}", measuring.forecast, arguments)

    def _explain(self, trials: list[Trial]) -> list[Job]:
        """Why the focus's score changes from its first target, over the seeds that all have."""
        seeds = [seed for seed in trials[0].runs if all(seed in trial.runs for trial in trials)]
        if not (seeds and self.study.overlap_sources):
            return []
        arguments = {
            "source": self._text(self.study.overlap_sources[0], trials[0].target),
            "system": self.study.main_system,
            "targets": [[self._target(t.target), {s: t.runs[s] for s in seeds}] for t in trials],
        }
        label = f"explain the scores of {self.study.main_system}"
        return [self._job("measure", label, measuring.explain, arguments)]

    def _target(self, target: Target) -> Arguments:
        named = {"name": target.name, "data": self._test_set(target), "by_genre": target.by_genre}
        return named | self._scoring

    def missing(self) -> list[str]:
        """For each corpus or file that is not there, how to provide it."""
        jobs = [*self._jobs.values(), *self.measurements(foreseen=True)]
        return list(dict.fromkeys(reason for job in jobs for reason in job.missing))

    def seeds(self, system: System) -> list[int]:
        """A system's seeds. Those of trained models are their places in its list."""
        return [*range(len(system.trained))] or system.seeds or self.study.seeds

    def _trials(self, system: System, target: Target) -> Iterator[Trial]:
        if system.predictions:
            reading = system.reading.over(self._test_set(target).reading)
            found = map(self.locator.file, system.predictions[target.name])
            files = [replace(each, reading=reading) for each in found]
            name_runs({system.name: [Path(file.spec) for file in files]})
            yield Trial(system, target, dict(enumerate(files)), system.name)
            return
        if not self._test_set(target).missing:
            self._check_exposure(system, target)
        for index, strategy in enumerate(self._strategies(system, target)):
            label = f"{system.name} ({strategy})" if strategy else system.name
            runs = {n: self._parse(system, target, strategy, label, n) for n in self.seeds(system)}
            yield Trial(system, target, runs, label, index == 0, _trained_on(system, target))

    def _check_exposure(self, system: System, target: Target) -> None:
        """Check what a system learns from, itself and through the one that it is adapted from."""
        lineage = [each for each in (system, self.study.origin_of(system)) if each]
        texts, names = [], []
        for each in lineage:
            texts += [self._text(text, target, each) for text in (*each.corpus, *each.unpaired)]
            names += [*each.teachers, *each.trained]
        if system.adapt and len(lineage) == 1:
            names.append(system.adapt)
        teachers = [self.locator.model(name) for name in names if name != modelling.GOLD]
        self.notes += check_exposure(system, texts, teachers, target.name, self._test_set(target))

    def _strategies(self, system: System, target: Target) -> list[str | None]:
        """The main strategy first. ``None`` leaves the choice to the model."""
        if not (system.vectors or system.embeddings):
            return [None]
        if self._vocabulary(target) or self._test_set(target).missing:
            return [*system.embeddings] or ["random"]
        main, *others = system.embeddings or ["direct"]
        if skipped := [each for each in system.embeddings if each != "direct"]:
            self.gaps.append(
                f"{target.name} has no training split to take a vocabulary from, so "
                f"{system.name} is not run on it with the embeddings {', '.join(skipped)}."
            )
        first = "direct" if system.embeddings and main == "direct" else None
        return [first, *(each for each in others if each == "direct")]

    def _model(self, system: System, target: Target, seed: int) -> Job:
        if system.trained:
            arguments: Arguments = {"model": self.locator.model(system.trained[seed])}
            return self._job("train", f"take {system.trained[seed]}", modelling.take, arguments)
        texts = [self._text(text, target, system) for text in system.corpus]
        if not system.adapt:
            return self._train(system, target, texts, seed)
        _settings(system.model_copy(update={"model": "span"}))  # refuses a wrong one now
        start: Job | Data
        if origin := self.study.origin_of(system):
            own = self.seeds(origin)
            start = self._model(origin, target, seed if seed in own else own[0])
        else:
            start = self.locator.model(system.adapt)
        arguments = {"model": start, "texts": texts, "settings": system.settings, "seed": seed}
        label = f"adapt {system.adapt} to {_trained_on(system, target)}, seed {seed}"
        adapting = self._job("train", label, modelling.adapt, arguments)
        if not system.stage:
            return adapting
        label = f"take the stage {system.stage}, seed {seed}"
        return self._job("train", label, modelling.take, {"model": adapting, "stage": system.stage})

    def _train(self, system: System, target: Target, texts: list[Data], seed: int) -> Job:
        settings = _settings(system)
        has_dev = len(texts) == 1 and "teachers" not in family_named(settings.model).needs
        arguments: Arguments = {
            "texts": texts,
            "unpaired": [self._text(text, target, system) for text in system.unpaired],
            "dev": self.locator.split_of(texts[0], "dev") if has_dev else None,
            "settings": settings.model_dump(mode="json"),
            "vectors": self._file(system.vectors, target),
            "features": self._file(system.features, target),
            "seed": seed,
        }
        # Later options are arguments only where they are used, so that older jobs keep their ids.
        if system.teachers:
            arguments["teachers"] = [
                t if t == modelling.GOLD else self.locator.model(t) for t in system.teachers
            ]
        if system.monitor:
            arguments["monitor"] = self.locator.corpus(system.monitor, "test")
            arguments["monitor_every"] = system.monitor_every
            is_plain = not (self.convention.labelled or self.convention.parameters)
            if is_plain and self.study.convention != "paper":
                arguments["convention"] = self.study.convention
        # Without the defaults in its id, a model outlives a release that adds a setting.
        changed = settings.model_dump(mode="json", exclude_defaults=True)
        label = f"train {system.name} on {_trained_on(system, target)}, seed {seed}"
        return self._job("train", label, modelling.train, arguments, settings=changed)

    def _parse(
        self, system: System, target: Target, strategy: str | None, label: str, seed: int
    ) -> Job:
        # Whether a model from elsewhere can swap its vocabulary is known only when it is loaded.
        swaps = strategy not in (None, "direct") or system.trained or system.stage == "grammar"
        arguments = {
            "model": self._model(system, target, seed),
            "vectors": self._file(system.vectors, target),
            "target": self._test_set(target),
            "vocabulary": self._vocabulary(target) if swaps else None,
            "embeddings": strategy,
            "decode": system.decode or system.settings.get("decode"),
            "punctuation_penalty": system.settings.get("punctuation_penalty"),
            "seed": seed,
        }
        label = f"parse {target.name} with {label}, seed {seed}"
        return self._job("parse", label, modelling.parse, arguments)

    def _job(self, kind: str, label: str, work: Work, arguments: Arguments, **abridged: Any) -> Job:
        """A job's identity is made of its arguments, so that none of them can be forgotten."""
        parts: list[Job | Data] = []
        inputs = _identity(arguments, parts)
        if kind == "measure":
            # A new version measures afresh, but does not throw away days of training.
            inputs["version"] = VERSION
            inputs["reading"] = [repr(p.reading) for p in parts if isinstance(p, Data)]
            inputs["notes"] = [n for part in parts if isinstance(part, Data) for n in part.notes]
        needs = tuple(part for part in parts if isinstance(part, Job))
        missing = tuple(part.missing for part in parts if isinstance(part, Data) and part.missing)
        work = partial(modelling.with_code, [*CODE.values()], partial(work, **arguments))
        job = Job(kind, label, work, inputs, self.out / "jobs", needs, missing, abridged)
        return self._jobs.setdefault(job.id, job)

    def _test_set(self, target: Target, split: str = "test") -> Data:
        return self.locator.corpus(target.corpus, split, tuple(target.genres), target.reading)

    def _vocabulary(self, target: Target) -> Data | None:
        if target.vocabulary:
            return self.locator.corpus(target.vocabulary, "train")
        return self.locator.split_of(self._test_set(target), "train")

    def _text(self, text: str, target: Target, system: System | None = None) -> Data:
        for each in self.study.targets:
            if text == TEXT_OF + each.name:
                return self._test_set(each)
        if EACH_TARGET in text:
            genres = tuple(target.genres)
            return self.locator.corpus(_filled(text, target), "train", genres, target.reading)
        learners = (each for each in self.study.systems if text in each.corpus)
        reader = system or next(learners, self.study)
        return self.locator.corpus(text, "train", (), reader.reading)

    def _file(self, name: str | None, target: Target) -> Data | None:
        return self.locator.file(_filled(name, target)) if name else None


def _identity(value: Any, parts: list[Job | Data]) -> Any:
    """An argument with digests in place of its data and jobs, which are added to ``parts``."""
    if isinstance(value, Job | Data):
        parts.append(value)
        return value.id if isinstance(value, Job) else value.identity
    if isinstance(value, Mapping):
        return {key: _identity(each, parts) for key, each in value.items()}
    return [_identity(each, parts) for each in value] if isinstance(value, list) else value


def _settings(system: System) -> "parser.Settings":
    """The resolved settings, but for those left to parsing, a change to which retrains nothing."""
    try:
        parser.resolve_settings(system.model, system.preset, overrides=system.settings)
    except InputError as error:
        raise InputError(f"The system {system.name!r}: {error}") from None
    overrides = {
        key: value for key, value in system.settings.items() if key not in _PARSING_SETTINGS
    }
    return parser.resolve_settings(system.model, system.preset, overrides=overrides)


def _filled(text: str, target: Target) -> str:
    """``{target}`` stands for the target's corpus without its split; ``-l10`` precedes a genre."""
    corpus = target.corpus.partition(":")[0]
    name, slash, genre = corpus.partition("/")
    text = text.replace(f"{EACH_TARGET}-l10", f"{name}-l10{slash}{genre}")
    return text.replace(EACH_TARGET, corpus)


def _trained_on(system: System, target: Target) -> str:
    return " + ".join(_filled(text, target) for text in system.corpus)
