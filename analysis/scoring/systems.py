"""Naming predictions: which runs are the seeds of which system."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

from corpora import InputError, Tree

#: One run of a parser: a file, or a tree for each gold sentence.
Run = str | PathLike[str] | Sequence[Tree]
#: One run; several files, each a system named by its stem; or the runs (seeds) of named systems.
Predictions = Run | Sequence[str | PathLike[str]] | Mapping[str, Run | Sequence[Run]]


def name_runs(predictions: Predictions | None) -> dict[str, list[Run]]:
    """Each system's runs. A file that is given no name is named by its stem.

    >>> name_runs(["ours=a.txt", "ours=b.txt", "runs/kim.txt"]).keys()
    dict_keys(['ours', 'kim'])
    """
    if not predictions:
        return {}
    if isinstance(predictions, Mapping):
        return {name: _seeds(name, _listed(runs)) for name, runs in predictions.items()}
    systems: dict[str, list[Run]] = {}
    unnamed: set[str] = set()
    for value in _listed(predictions):
        given, run = split_name(value) if isinstance(value, str) else (None, value)
        name = given or (Path(run).stem if isinstance(run, PathLike) else "predicted")
        if name in (unnamed if given else systems):
            raise InputError(
                f"Two predictions would be called {name!r}. Use --pred NAME=FILE: "
                "different names for different systems, one name for the seeds of a system."
            )
        if not given:
            unnamed.add(name)
        systems.setdefault(name, []).append(run)
    return {name: _seeds(name, runs) for name, runs in systems.items()}


def _seeds(name: str, runs: list[Run]) -> list[Run]:
    """The runs, unless two are one file, by whatever spelling or link."""
    files = [Path(run) for run in runs if isinstance(run, str | PathLike) and Path(run).exists()]
    for one, other in combinations(files, 2):
        if one.samefile(other):
            also = "" if one == other else f" (also as {other})"
            raise InputError(f"{one} is given twice as a seed of {name!r}{also}. Give it once.")
    return runs


def split_name(value: str) -> tuple[str | None, Path]:
    """``NAME=FILE`` or ``FILE``. Either may hold ``=``: the file is the longest existing tail."""
    cuts = [index for index, character in enumerate(value) if character == "=" and index]
    if not cuts or Path(value).exists():
        return None, Path(value)
    cut = next((index for index in cuts if Path(value[index + 1 :]).exists()), cuts[0])
    return value[:cut], Path(value[cut + 1 :]).expanduser()


def _listed(runs: Any) -> list[Run]:
    is_one_run = isinstance(runs, str | PathLike) or not runs or isinstance(runs[0], Tree)
    return [runs] if is_one_run else list(runs)
