"""The parsers that an analysis is asked to run, by name."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import parser
from analysis.scoring.grid import is_parser, split_name
from corpora import InputError
from corpora.support.home import user_path

#: Folders, bundled parsers or ``NAME=FOLDER``; or for each name, one or several parsers or folders.
Models = str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[str, Any]


def load_models(models: Models, device: str) -> dict[str, list[Any]]:
    """Each system's parsers."""
    return {
        name: [parser.load(m, device=device) if isinstance(m, str | Path) else m for m in seeds]
        for name, seeds in _name_models(models).items()
    }


def _name_models(models: Models) -> dict[str, list[Any]]:
    """Each system's seeds. A folder that is given no name keeps its own."""
    models = {"model": models} if is_parser(models) else models
    if isinstance(models, Mapping):
        return {n: [*m] if isinstance(m, list | tuple) else [m] for n, m in models.items()}
    named: dict[str, list[Any]] = {}
    unnamed: set[str] = set()
    for value in [models] if isinstance(models, str | PathLike) else models:
        given, folder = split_name(value) if isinstance(value, str) else (None, user_path(value))
        name = given or folder.resolve().name
        if name in (unnamed if given else named):
            raise InputError(
                f"Two models would be called {name!r}. Use --model NAME=DIR: different names for "
                "different systems, one name for the seeds of a system."
            )
        if folder.resolve() in [each.resolve() for each in named.get(name, ())]:
            raise InputError(f"{folder} is given twice as a seed of {name!r}. Give it once.")
        if not given:
            unnamed.add(name)
        named.setdefault(name, []).append(folder)
    return named
