"""Results with short names in place of paths, so that a page or a figure can go to reviewers."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import pandas as pd

from corpora import InputError
from corpora.support.home import ENDINGS, distinct_names

#: Columns whose cells name a corpus or a model, and columns of remarks.
_NAMES = ("source", "target", "base", "corpus", "vocabulary", "adapted_from", "encoder")
_REMARKS = ("domain", "note", "conclusion")
_TEXTS = ("source", "notes", "cautions", "gaps", "failures", "measures")
_ROOTED = r"(?:~|\.\.?|[A-Za-z]:)?[/\\]"
_FOLDERS = re.compile(rf"(?<![^\s'\"(=]){_ROOTED}(?:[^\s/\\]+[/\\])+")


def without_paths(
    tables: Mapping[str, pd.DataFrame], about: Mapping[str, Any]
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """``about["paths"]`` may list what was read, which then goes even if it holds spaces."""
    names = []
    for table in tables.values():
        for column in (each for each in _NAMES if each in table):
            names += [part for cell in table[column].dropna() for part in str(cell).split(" + ")]
    shorten = cache(_shortener([*dict.fromkeys(names)], list(about.get("paths", ()))))

    def shortened(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: shortened(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [shortened(each) for each in value]
        return shorten(value) if isinstance(value, str) else value

    tables = {
        key: table.assign(**{c: table[c].map(shortened) for c in _NAMES + _REMARKS if c in table})
        for key, table in tables.items()
    }
    about = {key: shortened(value) if key in _TEXTS else value for key, value in about.items()}
    # Sentences stay as they are, though a word may look like a path.
    for key in about.keys() & {"sentences", "causes"}:
        about[key] = [
            row | {c: shorten(row[c]) for c in ("target", "domain") if c in row}
            for row in about[key]
        ]
    return tables, about


def _shortener(names: list[str], read: list[str]) -> Callable[[str], str]:
    def is_path(name: str) -> bool:
        bare = re.sub(r":\w+$", "", name)
        is_there = os.access(bare, os.F_OK) or any(each.endswith(os.sep + name) for each in read)
        return bool(re.match(_ROOTED, name) or ENDINGS.sub("", bare, 1) != bare or is_there)

    paths = [name for name in names if is_path(name)]
    short = {path: ENDINGS.sub("", re.split(r"[/\\]", path.rstrip("/"))[-1], 1) for path in read}
    taken = [name for name in names if name not in paths]
    for path, name in zip(paths, _distinct(paths), strict=True):
        short[path] = f"{name} ({taken.count(name) + 1})" if name in taken else name
        taken.append(name)
    listed = "|".join(map(re.escape, sorted(filter(None, short), key=len, reverse=True)))
    known = re.compile(rf"(?<![^\s'\"(=])(?:{listed or '(?!)'})(?![\w-]|\.\w)")
    return lambda text: _FOLDERS.sub("", known.sub(lambda found: short[found[0]], text))


def _distinct(paths: list[str]) -> list[str]:
    """A folder's name may be its owner's, so paths that end alike are numbered instead."""
    last = [re.split(r"[/\\]", path.rstrip("/\\"))[-1] for path in paths]
    try:
        return distinct_names(last)
    except (InputError, IndexError):
        return [ENDINGS.sub("", each, 1) for each in last]
