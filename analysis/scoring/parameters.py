"""EVALB's parameter files, which say what is deleted and which labels and words are equal."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from corpora import Language
from corpora.support.decoding import filled_lines
from corpora.support.errors import excerpt, located
from corpora.trees.language import AS_WRITTEN

Pairs = tuple[tuple[str, ...], ...]
_NUMBERS = {"DEBUG": "", "MAX_ERROR": "", "CUTOFF_LEN": "cutoff", "LABELED": "labelled"}
# disco-dop's files add these. Its further measures change no bracket, but its switches do.
_NUMBERS |= {"LA": "", "TED": "", "DEP": ""}
_SWITCHES = ("DISC_ONLY", "DELETE_ROOT_PRETERMS")
_LISTS = {
    "DELETE_LABEL": "deleted",
    "DELETE_LABEL_FOR_LENGTH": "unmeasured",
    "QUOTE_LABEL": "quotes",
    "DELETE_WORD": "deleted_words",
}
_PAIRS = {"EQ_LABEL": "equal_labels", "EQ_WORD": "equal_words"}


@dataclass(frozen=True)
class Parameters:
    """Tokens with a ``deleted`` tag go, as do brackets with such a label, but not their words.

    A sentence's length, which ``cutoff`` limits in a second summary, counts all but ``unmeasured``
    tags. A quotation mark stays if the two trees give it tags among ``quotes``, and one is kept.
    With ``same_wrappers``, a prediction is scored as if it had the gold's outer bracket.
    """

    labelled: bool = True
    cutoff: int = 40
    deleted: tuple[str, ...] = ()
    unmeasured: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()
    equal_labels: Pairs = ()
    equal_words: Pairs = ()
    deleted_words: tuple[str, ...] = field(default=(), repr=False)
    same_wrappers: bool = field(default=False, repr=False)

    @property
    def language(self) -> Language:
        """The record that drops only the tokens that count for nothing at all."""
        return replace(AS_WRITTEN, empty=tuple(t for t in self.deleted if t in self.unmeasured))

    @cached_property
    def classes(self) -> dict[str, str]:
        return classes_of(self.equal_labels)

    def are_equal(self, one: str, other: str) -> bool:
        """Whether labels match. Two that both equal a third need not."""
        return one == other or not {(one, other), (other, one)}.isdisjoint(self.equal_labels)

    def is_deleted(self, label: str) -> bool:
        return any(self.are_equal(cut(label), each) for each in self.deleted)


def cut(label: str) -> str:
    """A phrase's label without function tags. EVALB cuts no tag of a word."""
    return re.split("[-=]", label, maxsplit=1)[0]


def classes_of(pairs: Iterable[tuple[str, ...]]) -> dict[str, str]:
    """For each text in some pairs, the first one that pairs link it to.

    >>> classes_of([("a", "b"), ("c", "d"), ("b", "d")])
    {'a': 'a', 'b': 'a', 'c': 'a', 'd': 'a'}
    """
    first: dict[str, str] = {}
    for pair in pairs:
        kept, merged = (first.setdefault(each, each) for each in pair)
        first = {text: kept if each == merged else each for text, each in first.items()}
    return first


COLLINS = Parameters(
    deleted=("TOP", "-NONE-", ",", ":", "``", "''", "."),
    unmeasured=("-NONE-",),
    equal_labels=(("ADVP", "PRT"),),
    same_wrappers=True,
)


def read_parameters(path: Path, encoding: str | None) -> Parameters:
    """The parameters in a file. Only a line that starts with # is a comment, since # is a tag."""
    found: dict = {}
    for number, line in filled_lines(path, encoding):
        key, *values = line.split()
        if key.startswith("#") or (key in _SWITCHES and values == ["0"]):
            continue
        if key in _SWITCHES:
            raise located(path, number, f"EVALB has no {key}", "Set it to 0, or use disco-dop")
        if key in _NUMBERS and values and values[0].removeprefix("-").isdecimal():
            found[_NUMBERS[key]] = int(values[0])
        elif key in _LISTS and len(values) == 1:
            found[_LISTS[key]] = (*found.get(_LISTS[key], ()), values[0])
        elif key in _PAIRS and len(values) == 2:
            found[_PAIRS[key]] = (*found.get(_PAIRS[key], ()), tuple(values))
        elif key in (keys := _NUMBERS | _LISTS | _PAIRS):
            wanted = (
                "a number" if key in _NUMBERS else "one label" if key in _LISTS else "two values"
            )
            raise located(
                path, number, f"{key} takes {wanted}", "Put comments on lines of their own"
            )
        else:
            raise located(path, number, f"there is no key {excerpt(key)}", f"Use {', '.join(keys)}")
    if not found:
        raise located(path, None, "it holds no parameter", "Give one of EVALB's .prm files")
    found.pop("", None)
    found["labelled"] = bool(found.get("labelled", True))
    return Parameters(**found)
