"""From a study file to its jobs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import parser
from analysis.result import VERSION
from analysis.scoring.conventions import CONVENTIONS, named_convention
from analysis.scoring.grid import name_runs
from analysis.study import measuring, modelling
from analysis.study.data import Data, Locator
from analysis.study.description import EACH_TARGET, TEXT_OF, Study, System, Target
from analysis.study.forecasting import bundled_reference
from analysis.study.job import Job
from analysis.study.leaks import Exposure
from corpora import InputError
from parser.families import CODE, family_named

_PARSING_SETTINGS = ("decode", "punctuation_penalty")


@dataclass(frozen=True)
class Cell:
    """A system on a target under one embedding strategy, with a run for each seed."""

    system: System
    target: Target
    runs: Mapping[int, Job | Data]
    default: bool = True
    trained_on: str = ""
    strategy: str | None = None


@dataclass
class Plan:
    """A study's jobs. Equal work is one job, however many systems or targets ask for it."""

    study: Study
    root: Path
    locator: Locator
    gaps: list[str] = field(default_factory=list, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    cells: list[Cell] = field(default_factory=list, init=False)
    _jobs: dict[str, Job] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        name = self.study.convention
        file = None if name in CONVENTIONS else self.locator.file(name)
        self.convention = named_convention(
            name if not file or file.missing else file.spec, self.study.labelled
        )
        self._scoring = {"convention": file or name, "labelled": self.study.labelled}
        self.baselines = [] if self.convention.labelled else self.study.baselines
        if "baselines" in self.study.model_fields_set and self.baselines != self.study.baselines:
            raise InputError("Baselines have no labels. Leave them out of a study with labels.")
        for system in self.study.systems:
            if system.model in CODE:
                from parser.training.objectives import try_out

                try_out(_settings(system))
            for target in self.study.targets_of(system):
                self.cells += self._cells(system, target)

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

        def is_there(part: Job | Data | None) -> bool:
            is_ready = part.status == "done" if isinstance(part, Job) else part and not part.missing
            return foreseen or bool(is_ready)

        cells = [
            replace(cell, runs=runs)
            for cell in self.cells
            if (runs := {seed: run for seed, run in cell.runs.items() if is_there(run)})
        ]
        jobs = []
        for target in self.study.targets:
            own = [cell for cell in cells if cell.target is target]
            jobs.append(self._measure(target, own, is_there))
            if target.name in self.study.forecast_targets:
                jobs.append(self._forecast(target, own))
        focus = [c for c in cells if c.default and c.system.name == self.study.main_system]
        focus = [cell for cell in focus if not self._test_set(cell.target).missing]
        is_transferred = len(focus) > 1 and focus[0].system.kind not in ("in-domain", "l10")
        return jobs + self._explain(focus) if is_transferred else jobs

    def _measure(self, target: Target, cells: list[Cell], is_there: Callable[..., bool]) -> Job:
        study = self.study
        roles = dict.fromkeys(study.overlap_sources, "source")
        short = [c.trained_on for c in self.cells if c.target is target and c.system.kind == "l10"]
        sources: list[dict[str, Any]] = [
            {"name": name, "role": role, "data": self._text(name, target)}
            for name, role in [*roles.items(), *((name, "l10") for name in short[:1] if name)]
        ]
        first = sources[0]["data"] if roles else None
        stated = (
            self._vocabulary(target) or (first and self.locator.split_of(first, "train")) or first
        )
        stated = stated if is_there(stated) else None
        arguments = {
            "target": self._target(target),
            "scoring": self._scoring,
            "every_split": self.locator.corpus(
                target.corpus, "all", tuple(target.genres), target.reading
            ),
            "sources": [each for each in sources if is_there(each["data"])],
            "baselines": self.baselines,
            "cells": [
                {"system": cell.system.name, "role": cell.system.kind, "runs": cell.runs}
                | {"label": cell.system.name + _aside(cell.strategy), "default": cell.default}
                | {"vocabulary": stated if cell.system.predictions else None}
                for cell in cells
            ],
            "focus": study.main_system,
            "shuffles": study.shuffles,
            "paired_tests": study.paired_tests,
        }
        return self._job("measure", f"measure on {target.name}", measuring.measure, arguments)

    def _forecast(self, target: Target, cells: list[Cell]) -> Job:
        arguments = {
            "target": self._target(target),
            "systems": [[cell.system.name, cell.runs] for cell in cells if cell.default],
            "baselines": [each for each in self.study.baselines if each != "oracle"],
            "reference": self.locator.file(str(bundled_reference())),
        }
        return self._job("measure", f"forecast on {target.name}", measuring.forecast, arguments)

    def _explain(self, cells: list[Cell]) -> list[Job]:
        """Why the focus's score changes from its first target, over the seeds that all have."""
        seeds = [seed for seed in cells[0].runs if all(seed in cell.runs for cell in cells)]
        if not (seeds and self.study.overlap_sources):
            return []
        arguments = {
            "source": self._text(self.study.overlap_sources[0], cells[0].target),
            "scoring": self._scoring,
            "system": self.study.main_system,
            "targets": [[self._target(c.target), {s: c.runs[s] for s in seeds}] for c in cells],
        }
        label = f"explain the scores of {self.study.main_system}"
        return [self._job("measure", label, measuring.explain, arguments)]

    def _target(self, target: Target) -> dict[str, Any]:
        return {"data": self._test_set(target), "name": target.name, "by_genre": target.by_genre}

    def missing(self) -> list[str]:
        """For each corpus or file that is not there, how to provide it."""
        jobs = [*self._jobs.values(), *self.measurements(foreseen=True)]
        return list(dict.fromkeys(reason for job in jobs for reason in job.missing))

    def seeds(self, system: System) -> list[int]:
        """A system's seeds. Those of trained models are their places in its list."""
        return [*range(len(system.trained))] or system.seeds or self.study.seeds

    def _cells(self, system: System, target: Target) -> Iterator[Cell]:
        if system.predictions:
            reading = system.reading.over(self._test_set(target).reading)
            found = map(self.locator.file, system.predictions[target.name])
            files = [replace(each, reading=reading) for each in found]
            name_runs({system.name: [Path(file.spec) for file in files]})
            yield Cell(system, target, dict(enumerate(files)))
            return
        if not (tests := self._test_set(target)).missing:
            self.notes += self._exposure(system, target).check(target.name, tests)
        trained_on = " + ".join(_filled(text, target) for text in system.corpus)
        for index, strategy in enumerate(self._strategies(system, target)):
            runs = {
                seed: self._parse(system, target, strategy, seed) for seed in self.seeds(system)
            }
            yield Cell(system, target, runs, index == 0, trained_on, strategy)

    def _exposure(self, system: System, target: Target) -> Exposure:
        """What a system learns from, itself and through the system that it is adapted from."""
        lineage = [each for each in (system, self.study.origin_of(system)) if each]
        texts = [
            self._text(t, target, each) for each in lineage for t in (*each.corpus, *each.unpaired)
        ]
        names = [name for each in lineage for name in (*each.teachers, *each.trained)]
        names += [system.adapt] if system.adapt and len(lineage) == 1 else []
        teachers = [self.locator.model(name) for name in names if name != modelling.GOLD]
        return Exposure(system.name, texts, teachers, system.kind == "transductive")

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
            arguments: dict[str, Any] = {"model": self.locator.model(system.trained[seed])}
            return self._job("train", f"take {system.trained[seed]}", modelling.take, arguments)
        texts = [self._text(text, target, system) for text in system.corpus]
        text = " + ".join(_filled(each, target) for each in system.corpus)
        if not system.adapt:
            return self._train(system, target, texts, f"train {system.name} on {text}", seed)
        origin = self.study.origin_of(system)
        _settings(system.model_copy(update={"model": "span"}))  # refuses a wrong one now
        own = self.seeds(origin) if origin else []
        arguments = {
            "model": self._model(origin, target, seed if seed in own else own[0])
            if origin
            else self.locator.model(system.adapt),
            "texts": texts,
            "settings": system.settings,
            "seed": seed,
        }
        label = f"adapt {system.adapt} to {text}, seed {seed}"
        adapting = self._job("train", label, modelling.adapt, arguments)
        if not system.stage:
            return adapting
        arguments = {"model": adapting, "stage": system.stage}
        return self._job(
            "train", f"take the stage {system.stage}, seed {seed}", modelling.take, arguments
        )

    def _train(
        self, system: System, target: Target, texts: list[Data], label: str, seed: int
    ) -> Job:
        settings = _settings(system)
        has_dev = len(texts) == 1 and "teachers" not in family_named(settings.model).needs
        arguments: dict[str, Any] = {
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
            teachers = [
                t if t == modelling.GOLD else self.locator.model(t) for t in system.teachers
            ]
            arguments["teachers"] = teachers
        if system.monitor:
            arguments["monitor"] = self.locator.corpus(system.monitor, "test")
            arguments["monitor_every"] = system.monitor_every
            if self.study.convention != "paper" and not (
                self.convention.labelled or self.convention.parameters
            ):
                arguments["convention"] = self.study.convention
        # Without the defaults in its id, a model outlives a release that adds a setting.
        changed = settings.model_dump(mode="json", exclude_defaults=True)
        return self._job(
            "train", f"{label}, seed {seed}", modelling.train, arguments, settings=changed
        )

    def _parse(self, system: System, target: Target, strategy: str | None, seed: int) -> Job:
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
        label = f"parse {target.name} with {system.name}{_aside(strategy)}, seed {seed}"
        return self._job("parse", label, modelling.parse, arguments)

    def _job(
        self,
        kind: str,
        label: str,
        work: Callable[..., Mapping[str, Any]],
        arguments: Mapping[str, Any],
        **abridged: Any,
    ) -> Job:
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
        job = Job(kind, label, work, inputs, self.root, needs, missing, abridged)
        return self._jobs.setdefault(job.id, job)

    def _test_set(self, target: Target) -> Data:
        return self.locator.corpus(target.corpus, "test", tuple(target.genres), target.reading)

    def _vocabulary(self, target: Target) -> Data | None:
        if target.vocabulary:
            return self.locator.corpus(target.vocabulary, "train")
        return self.locator.split_of(self._test_set(target), "train")

    def _text(self, text: str, target: Target, system: System | None = None) -> Data:
        for each in self.study.targets:
            if text == TEXT_OF + each.name:
                return self._test_set(each)
        if EACH_TARGET in text:
            return self.locator.corpus(
                _filled(text, target), "train", tuple(target.genres), target.reading
            )
        reader = system or next(
            (each for each in self.study.systems if text in each.corpus), self.study
        )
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
    return text.replace(f"{EACH_TARGET}-l10", f"{name}-l10{slash}{genre}").replace(
        EACH_TARGET, corpus
    )


def _aside(strategy: str | None) -> str:
    return f" ({strategy})" if strategy else ""
