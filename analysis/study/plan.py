"""From a study file to its jobs, and to where each job's rows go in the tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import parser
from analysis.measures import MEASURES
from analysis.measures.measure import load_measure
from analysis.scoring.conventions import CONVENTIONS, named_convention
from analysis.scoring.systems import name_runs
from analysis.signature import VERSION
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
        #: The arguments of each job that scores. Baselines have no labels to be scored by.
        self._scoring = {"convention": file or name} | (
            {"labelled": True} if self.study.labelled else {}
        )
        self.baselines = [] if self.convention.labelled else self.study.baselines
        if (
            self.convention.labelled
            and "baselines" in self.study.model_fields_set
            and self.study.baselines
        ):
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

    def measurements(self, *, foreseen: bool = False) -> Iterator[tuple[Job, dict[str, Any]]]:
        """The jobs that need no parser, each with the values of columns that its rows lack.

        A system is scored on the seeds that are finished, or if ``foreseen``, on all of them.
        """
        for target in self.study.targets:
            yield from self._about(target)
            systems = {}
            for cell in (cell for cell in self.cells if cell.target is target):
                runs = {seed: run for seed, run in cell.runs.items() if foreseen or _is_ready(run)}
                if runs:
                    scoring = self._score(cell, runs)
                    yield scoring, {"target": target.name, "cell": cell}
                    # Trees that could not be scored would fail the comparison of all the others.
                    if cell.default and scoring.status != "failed":
                        systems[cell.system.name] = runs
            if systems:
                yield self._compare(target, systems, _per("target")), {"target": target.name}
            if target.name in self.study.forecast_targets:
                yield self._forecast(target, systems), {"target": target.name}
            focus = self.study.main_system
            for other in systems if self.study.paired_tests and focus in systems else ():
                if focus and other != focus:
                    pair = {name: systems[name] for name in (focus, other)}
                    yield self._compare(target, pair, ["compare"]), {"target": target.name}
        yield from self._explanations(foreseen)

    def _explanations(self, foreseen: bool) -> Iterator[tuple[Job, dict[str, Any]]]:
        """Why the focus's score changes from its first target, over the seeds that all have."""
        own = [c for c in self.cells if c.default and c.system.name == self.study.main_system]
        own = [cell for cell in own if not self._test_set(cell.target).missing]
        seeds = [
            seed
            for seed in (own[0].runs if len(own) > 1 else ())
            if all(seed in c.runs and (foreseen or _is_ready(c.runs[seed])) for c in own)
        ]
        runs = [{seed: cell.runs[seed] for seed in seeds} for cell in own]
        is_scored = all(
            self._score(*each).status != "failed" for each in zip(own, runs, strict=True) if seeds
        )
        if (
            seeds
            and is_scored
            and self.study.overlap_sources
            and own[0].system.kind not in ("in-domain", "l10")
        ):
            arguments = {
                "source": self._text(self.study.overlap_sources[0], own[0].target),
                "system": self.study.main_system,
                "names": [cell.target.name for cell in own],
                "targets": [self._test_set(cell.target) for cell in own],
                "runs": runs,
                **self._scoring,
            }
            label = f"explain the scores of {self.study.main_system}"
            yield self._job("compare", label, measuring.explain, arguments), {}

    def missing(self) -> list[str]:
        """For each corpus or file that is not there, how to provide it."""
        jobs = [*self._jobs.values(), *(job for job, _ in self.measurements(foreseen=True))]
        return list(dict.fromkeys(reason for job in jobs for reason in job.missing))

    def seeds(self, system: System) -> list[int]:
        """A system's seeds. Those of trained models are their places in its list."""
        return [*range(len(system.trained))] or system.seeds or self.study.seeds

    def _about(self, target: Target) -> Iterator[tuple[Job, dict[str, Any]]]:
        place = {"target": target.name}
        shared: dict[str, Any] = {"target": self._test_set(target), "by_genre": target.by_genre}
        every_split = self.locator.corpus(
            target.corpus, "all", tuple(target.genres), target.reading
        )
        arguments = shared | {"every_split": every_split}
        yield self._job("describe", f"describe {target.name}", measuring.describe, arguments), place

        shared["name"] = target.name
        sources = [(source, "source") for source in self.study.overlap_sources]
        short = [c.trained_on for c in self.cells if c.target is target and c.system.kind == "l10"]
        sources += [(source, "l10") for source in short[:1] if source]
        for source, role in sources:
            label = f"overlap of {target.name} with {source}"
            arguments = shared | {"source": self._text(source, target), "measures": _per("source")}
            job = self._job("overlap", label, measuring.measure, arguments)
            yield job, place | {"source": source, "source_role": role}
        if self.baselines:
            label = f"score the baselines on {target.name}"
            shared |= {"baselines": self.baselines, **self._scoring}
            shared["measures"] = ["evaluate"]
            yield self._job("score", label, measuring.measure, shared), place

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
            yield Cell(system, target, runs, default=index == 0, trained_on=trained_on)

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

    def _score(self, cell: Cell, runs: Mapping[int, Job | Data]) -> Job:
        first = next(iter(runs.values()))
        is_focus = cell.system.name == self.study.main_system
        sources = [self._text(source, cell.target) for source in self.study.overlap_sources[:1]]
        sources = [self.locator.split_of(source, "train") or source for source in sources]
        stated = self._vocabulary(cell.target) or next(iter(sources), None)
        arguments = {
            "runs": runs,
            "system": cell.system.name,
            "target": self._test_set(cell.target),
            "name": cell.target.name,
            "by_genre": cell.target.by_genre,
            "vocabulary": None if isinstance(first, Job) else stated,
            **self._scoring,
            "shuffles": self.study.shuffles,
            "measures": _per("system", "focus" if is_focus else "")
            if cell.default
            else ["evaluate", "perm"],
        }
        strategy = first.inputs["embeddings"] if isinstance(first, Job) else None
        label = f"score {cell.system.name}{_aside(strategy)} on {cell.target.name}"
        return self._job("score", label, measuring.measure, arguments)

    def _compare(
        self, target: Target, systems: Mapping[str, Mapping[int, Job | Data]], measures: list[str]
    ) -> Job:
        arguments: dict[str, Any] = {
            "systems": systems,
            "system": next(iter(systems)),  # a job's id does not tell the order of a mapping
            "measures": measures,
            **self._scoring,
        }
        arguments |= {"target": self._test_set(target), "name": target.name, "by_genre": False}
        who = " with ".join(systems) if measures == ["compare"] else "the systems"
        return self._job("compare", f"compare {who} on {target.name}", measuring.measure, arguments)

    def _forecast(self, target: Target, systems: Mapping[str, Mapping[int, Job | Data]]) -> Job:
        arguments = {
            "systems": systems,
            "baselines": [each for each in self.study.baselines if each != "oracle"],
            "measures": ["forecast"],
            "reference": self.locator.file(str(bundled_reference())),
            "target": self._test_set(target),
            "name": target.name,
            "by_genre": target.by_genre,
        }
        return self._job("compare", f"forecast on {target.name}", measuring.measure, arguments)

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
        if kind not in ("train", "parse"):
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


def _per(*units: str) -> list[str]:
    return [name for name in MEASURES if load_measure(name).per in units]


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


def _is_ready(run: Job | Data) -> bool:
    return run.status == "done" if isinstance(run, Job) else not run.missing
