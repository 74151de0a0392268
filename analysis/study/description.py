"""The study file, read and checked."""

import difflib
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PlainValidator,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from analysis.measures.permutation import PERM
from analysis.scoring.baselines import BASELINES
from corpora import Reading
from corpora.support.decoding import line_of, read_toml
from corpora.support.errors import check_version, located
from parser.families import check_portable, family_named, from_user, takers

FORMAT_VERSION = 1
#: In a system's corpus or features, this stands for the corpus of each target in turn.
EACH_TARGET = "{target}"
#: Before a target's name, this selects the text that the target is tested on.
TEXT_OF = "@"


def _distinct(values: list) -> list:
    if repeated := [value for index, value in enumerate(values) if value in values[:index]]:
        raise ValueError(f"{repeated[0]!r} is listed twice")
    return values


T = TypeVar("T")
#: A list without repeats, for which one bare value may stand.
Several = Annotated[
    list[T],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_distinct),
]
Name = Annotated[str, Field(min_length=1)]
Seeds = Annotated[Several[NonNegativeInt], Field(min_length=1)]
Strategy = Literal["direct", "random", "unknown", "standard"]
Role = Literal["in-domain", "l10", "transferred", "transductive", "adapted", "external"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        known = cls.model_fields
        if isinstance(table, dict) and (unknown := [key for key in table if key not in known]):
            close = difflib.get_close_matches(unknown[0], known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else ", ".join(known)
            raise ValueError(f"unknown key {unknown[0]!r} ({hint})")
        return table


def _reading(table: Any) -> Reading:
    known = [option.name for option in fields(Reading)]
    if not isinstance(table, dict) or (table.keys() - {*known}):
        raise ValueError(f"the keys of 'reading' are {', '.join(known)}")
    return Reading(**{k: str(v) if isinstance(v, int) else v for k, v in table.items()})


def _family(model: str, about: ValidationInfo) -> str:
    """Code is part of the study, and not of its data, so its path starts at the study file."""
    return check_portable(from_user(model, about.context or Path()))


ReadingTable = Annotated[Reading, PlainValidator(_reading)]


class Target(_Table):
    """A corpus that the systems are tested on."""

    corpus: Name
    name: str = Field(default_factory=lambda table: table.get("corpus", ""), min_length=1)
    genres: Several[str] = []
    by_genre: bool = True
    vocabulary: Name | None = None
    correlate: Literal["genres", "whole", "both", "none"] = "genres"
    reading: ReadingTable = Reading()


_INPUTS = {"features": "images", "vectors": "vectors", "teachers": "teachers"}
_NEEDS = {"embeddings": "vectors", "stage": "adapt", "monitor_every": "monitor"}
_KEYS_WITH = {
    "predictions": (),
    "trained": ("targets", "decode", "embeddings"),
    "adapt": ("targets", "corpus", "seeds", "settings", "stage"),
}


class System(_Table):
    """A parser to train or adapt for each seed, a trained one, or predictions for each target."""

    name: Name
    role: Role | None = None
    targets: Several[str] = []
    predictions: dict[str, Annotated[Several[Name], Field(min_length=1)]] = {}
    corpus: Several[Name] = []
    unpaired: Several[Name] = []
    trained: Several[Name] = []
    adapt: Name | None = None
    stage: Literal["grammar", "span", "self-taught"] | None = None
    teachers: Several[Name] = []
    monitor: Name | None = None
    monitor_every: PositiveInt | None = None
    model: Annotated[str, AfterValidator(_family)] = "c-pcfg"
    preset: str = "paper"
    settings: dict[str, Any] = {}
    vectors: Name | None = None
    features: Name | None = None
    seeds: Seeds | None = None
    decode: Literal["viterbi", "mbr"] | None = None
    embeddings: Several[Strategy] = []
    reading: ReadingTable = Reading()

    @model_validator(mode="after")
    def _is_trained_or_ready(self) -> Self:
        if self.name in (*BASELINES, PERM):
            raise ValueError(f"the name {self.name!r} belongs to a baseline")
        if len([each for each in (self.corpus, self.predictions, self.trained) if each]) != 1:
            raise ValueError(
                "a system has either a 'corpus' to train on or 'predictions', or is 'trained'"
            )
        for kind, keys in _KEYS_WITH.items():
            idle = sorted(self.model_fields_set - {"name", "role", "reading", kind, *keys})
            if getattr(self, kind) and idle:
                raise ValueError(f"{idle[0]!r} has no effect beside {kind!r}")
        if self.corpus and not self.adapt:
            family = family_named(self.model)
            for key, kind in _INPUTS.items():
                if getattr(self, key) and kind not in family.takes:
                    raise ValueError(f"the model {takers(kind)}, and no other, takes {key!r}")
                if not getattr(self, key) and kind in family.needs:
                    raise ValueError(f"the model {self.model} needs {key!r}")
        for key, needed in _NEEDS.items():
            if getattr(self, key) and not (getattr(self, needed) or self.trained):
                raise ValueError(f"{key!r} needs {needed!r}")
        if "gold" in self.teachers and self.kind == "transductive":
            raise ValueError("the teacher gold would show a transductive system the test trees")
        return self

    @property
    def kind(self) -> Role:
        """The stated role, or else the one that follows from what the system is trained on."""
        if self.role or self.predictions:
            return self.role or "external"
        if any(text.startswith(TEXT_OF) for text in (*self.corpus, *self.unpaired)):
            return "transductive"
        if self.adapt or self.trained:
            return "adapted" if self.adapt else "transferred"
        if self.corpus == [f"{EACH_TARGET}-l10"]:
            return "l10"
        return "in-domain" if EACH_TARGET in self.corpus[0] else "transferred"


class Published(_Table):
    """S-F1 figures from the literature, by target, to set beside a system's own."""

    system: Name
    perm: bool = False
    sentence_f1: dict[str, float]


class Slurm(_Table):
    """What each job asks of the cluster."""

    partition: str | None = None
    gpus: NonNegativeInt = 0
    minutes: PositiveInt = 24 * 60
    memory_gb: PositiveInt | None = None
    resubmissions: NonNegativeInt = 10
    setup: list[str] = []
    options: dict[str, str | int | bool] = {}


class Study(_Table):
    """A whole study file. docs/studies.md describes each key."""

    format_version: Literal[1] = 1
    title: str = "Transfer study"
    notes: Several[str] = []
    seeds: Seeds = [0]
    sources: Several[Name] = []
    focus: str | None = None
    paired_tests: bool = False
    forecast: bool | list[str] = False
    baselines: Several[Literal["left", "right", "random", "oracle"]] = ["left", "right", "random"]
    convention: Name = "paper"
    labelled: bool = False
    reading: ReadingTable = Reading()
    shuffles: int = Field(default=1000, ge=2)
    threads: PositiveInt = 1
    targets: list[Target] = Field(min_length=1)
    systems: list[System] = []
    published: list[Published] = []
    slurm: Slurm = Slurm()

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        targets = _distinct([target.name for target in self.targets])
        systems = [system.name for system in self.systems]
        for system in self.systems:
            texts = (*system.corpus, *system.unpaired)
            pooled = [text.removeprefix(TEXT_OF) for text in texts if text.startswith(TEXT_OF)]
            _require_among([*system.targets, *system.predictions, *pooled], targets, "target")
            self.origin_of(system)
        for entry in self.published:
            _require_among([entry.system], [*self.baselines, *systems], "system")
            _require_among(list(entry.sentence_f1), targets, "target")
        _require_among([self.focus] if self.focus else [], systems, "system")
        _require_among(self.forecast_targets, targets, "target")
        tested = Counter((s.name, t.name) for s in self.systems for t in self.targets_of(s))
        if twice := [pair for pair, times in tested.items() if times > 1]:
            raise ValueError("two systems called {!r} are tested on {!r}".format(*twice[0]))
        published = [(e.system, e.perm, name) for e in self.published for name in e.sentence_f1]
        _distinct(published)
        return self

    def targets_of(self, system: System) -> list[Target]:
        """The targets that a system is tested on."""
        chosen = system.targets or list(system.predictions)
        return [target for target in self.targets if not chosen or target.name in chosen]

    def origin_of(self, system: System) -> System | None:
        """The system that an adapted one starts from, if it is one of this study's."""
        named = [each for each in self.systems if each.name == system.adapt]
        if named and (len(named) > 1 or named[0].predictions or named[0].adapt):
            raise ValueError(f"{system.adapt!r} cannot be adapted: it is not one trained parser")
        return named[0] if named else None

    @property
    def forecast_targets(self) -> list[str]:
        """The names of the targets on which scores are forecast."""
        if isinstance(self.forecast, list):
            return self.forecast
        return [target.name for target in self.targets if self.forecast]

    @property
    def main_system(self) -> str | None:
        """The system that the report analyses: by default a transferred one, grounded if any is."""
        ranked = sorted(self.systems, key=lambda s: (s.kind != "transferred", not s.features))
        return self.focus or (ranked[0].name if ranked else None)

    @property
    def overlap_sources(self) -> list[str]:
        """The stated sources, or else what the transferred systems train on, the main one first."""
        systems = sorted(self.systems, key=lambda system: system.name != self.main_system)
        corpora = [text for s in systems if s.kind == "transferred" for text in s.corpus]
        return self.sources or [text for text in dict.fromkeys(corpora) if EACH_TARGET not in text]


def read_study(path: Path) -> Study:
    """The study that a TOML file describes."""
    table = read_toml(path)
    if isinstance(version := table.get("format_version"), int):
        check_version(path, version, FORMAT_VERSION)
    try:
        return Study.model_validate(table, context=path.parent)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        place = " ".join(f"#{p + 1}" if isinstance(p, int) else p for p in first["loc"])
        unknown = [cause.split("'")[1]] if cause.startswith("unknown key '") else []
        line = line_of(path, [*first["loc"], *unknown])
        remedy = "See docs/studies.md for the keys of a study file"
        raise located(path, line, f"{place}: {cause}" if place else cause, remedy) from None


def _require_among(names: list[str], known: list[str], what: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"there is no {what} {unknown[0]!r}, only {', '.join(known) or 'none'}")
