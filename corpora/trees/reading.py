"""The options for reading corpora and predictions. Commands and study files have the same ones."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from typing import Any

from corpora.support.decoding import UTF8_OR_CP1252
from corpora.support.errors import InputError
from corpora.trees.language import PENN, Language


def _option(help: str, *choices: str, sets: str = "", predictions: bool = False) -> Any:
    """``sets`` is the field of the language record that the option replaces."""
    about = {"help": help, "choices": choices, "sets": sets, "predictions": predictions}
    return field(default=None, metadata=about)


@dataclass(frozen=True)
class Reading:
    """How to read files, where the defaults do not fit. Every analysis takes one as ``reading``.

    ``language`` may also be a whole ``Language``, or a mapping of some of its fields.
    """

    encoding: str | None = _option("The encoding of files that are not Unicode, such as cp1252.")
    input_format: str | None = _option("The format of corpora, such as text, tokens or untagged.")
    language: Any = _option(
        "penn-english for the Penn Treebank's rules alone; or a code such as de, which picks "
        "Multi30k's files and the general tokeniser."
    )
    tokeniser: str | None = _option(
        "How raw text is split.", "english", "general", "spaces", "characters", sets="tokeniser"
    )
    punctuation_tags: Any = _option("The tags of punctuation.", sets="punctuation")
    empty_tags: Any = _option("The tags of empty elements and speech markup.", sets="empty")
    metadata_labels: Any = _option("The labels of nodes to drop with their words.", sets="metadata")
    wrapper_labels: Any = _option("The labels of brackets around a whole tree.", sets="wrappers")
    recall_labels: Any = _option("The phrase labels whose recall is reported.", sets="labels")
    gold_key: str | None = _option("The JSON key, heading or column number of a corpus's trees.")
    span_ends: str | None = _option("How spans in JSON end.", "inclusive", "exclusive")
    pred_key: str | None = _option(
        "The JSON key, heading or column number of the predicted trees.", predictions=True
    )
    align: str | None = _option(
        "How predicted trees are laid over the gold: by their words, by characters for a parser's "
        "own tokens and sentence breaks, or in order by length alone.",
        *("words", "characters", "length"),
        predictions=True,
    )
    invalid: str | None = _option(
        "Score a sentence that has no valid predicted tree as a failure, or leave it out.",
        *("fail", "skip"),
        predictions=True,
    )

    def __post_init__(self) -> None:
        changes = _fields_of(self.language)
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if option.metadata["sets"] and value is not None:
                changes[option.metadata["sets"]] = value
                object.__setattr__(self, option.name, None)
            value = changes.get(option.name, value)
            if choices and value not in (None, *choices):
                what = option.name.replace("_", " ")
                raise InputError(f"There is no {what} {value!r}. Choose from {', '.join(choices)}.")
        frozen = tuple(sorted((key, _frozen(key, value)) for key, value in changes.items()))
        object.__setattr__(self, "language", frozen or None)
        try:
            "".encode(self.encoding if self.encoding not in (None, UTF8_OR_CP1252) else "utf-8")
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Try cp1252.") from None

    @property
    def changes(self) -> dict[str, Any]:
        """The fields of the language record that these options replace."""
        return dict(self.language or ())

    def over(self, base: "Reading") -> "Reading":
        """These options, and those of ``base`` that they leave open."""
        given = {key: value for key, value in vars(self).items() if value is not None}
        given["language"] = base.changes | self.changes
        return replace(base, **given)

    def signature(self) -> dict[str, Any]:
        """The options that a signature shows. It names the language record by itself."""
        return {key: value for key, value in vars(self).items() if value and key != "language"}


def _fields_of(language: Any) -> dict[str, Any]:
    if isinstance(language, Language):
        return language.to_json()
    values = {"name": language} if isinstance(language, str) else dict(language or {})
    if unknown := values.keys() - vars(PENN).keys():
        raise InputError(f"A language has no field {min(unknown)!r}. See corpora.Language.")
    return values


def _frozen(key: str, value: Any) -> Any:
    """A list in a string is separated by spaces, or by commas between names."""
    if not isinstance(getattr(PENN, key), tuple):
        return value
    is_text = isinstance(value, str)
    return tuple(re.sub(r"(?<=[\w-]),(?=\s*[\w-])", " ", value).split() if is_text else value)


DEFAULTS = Reading()
_AMBIENT = ContextVar("reading", default=DEFAULTS)


def resolved(reading: Reading | None, **options: Any) -> Reading:
    """What a public function reads with: its own options, over those of ``reading_options``."""
    return Reading(**options).over((reading or DEFAULTS).over(_AMBIENT.get()))


@contextmanager
def reading_options(**options: Any) -> Iterator[None]:
    """Within this block, read everything with these ``options`` of ``Reading``."""
    token = _AMBIENT.set(resolved(None, **options))
    try:
        yield
    finally:
        _AMBIENT.reset(token)
