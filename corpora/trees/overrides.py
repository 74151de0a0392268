"""A user's changes to a language record."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import fields, replace
from typing import Any

from corpora.support.digests import digest
from corpora.support.errors import InputError
from corpora.trees.language import PENN, TAGGED_BROWN, Language
from corpora.trees.tokenising import TOKENISERS

Overrides = Mapping[str, Any]
#: What ``reading_options`` has set for every corpus.
OVERRIDES: ContextVar[Overrides] = ContextVar("overrides")


def as_overrides(given: Language | Overrides | str | None) -> dict[str, Any]:
    """Fields as JSON holds them, from a whole record, some of its fields, or just a name."""
    if isinstance(given, Language):
        return given.to_json()
    values: dict[str, Any] = {"name": given} if isinstance(given, str) else dict(given or {})
    if unknown := values.keys() - {field.name for field in fields(Language)}:
        raise InputError(f"A language has no field {min(unknown)!r}. See corpora.Language.")
    if values.get("tokeniser", "english") not in TOKENISERS:
        choices = ", ".join(TOKENISERS)
        raise InputError(f"There is no tokeniser {values['tokeniser']!r}. Choose from {choices}.")
    for key, value in values.items():
        if isinstance(getattr(PENN, key), tuple):
            values[key] = value.split() if isinstance(value, str) else list(value)
    return values


def overridden(language: Language, stored: Overrides | None = None) -> Language:
    """A record with a corpus's ``stored`` changes, then the present ones, and a name to match."""
    changes = {**(stored or {}), **OVERRIDES.get({})}
    if changes.get("name") == PENN.name:
        language = PENN
    elif "name" in changes:
        language = replace(language, tokeniser="english" if changes["name"] == "en" else "general")
    if "punctuation" in changes:
        language = replace(language, marks=False)
    language = Language.from_json(language.to_json() | changes)
    language = replace(language, wrappers=tuple(dict.fromkeys(("", *language.wrappers))))
    if language in (PENN, TAGGED_BROWN):
        return language
    content = digest(replace(language, name="").to_json())[:6]
    return replace(language, name=f"{language.name.partition('+')[0]}+{content}")
