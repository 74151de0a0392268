"""Naming predictions: which runs are the seeds of which system."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

from corpora import InputError, Reading, Tree
from corpora.support.home import user_path
from corpora.trees.lists import is_tree

#: One run of a parser: a file, a tree in any form for each gold sentence, or the parser itself.
Run = str | PathLike[str] | Sequence[Any]
#: One run; several files, each a system named by its stem; or the runs (seeds) of named systems.
Predictions = Run | Sequence[str | PathLike[str]] | Mapping[str, Run | Sequence[Run]]


@dataclass(frozen=True)
class File:
    """A file of predictions that is read with options of its own."""

    path: str
    reading: Reading

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


def name_runs(predictions: Predictions | None) -> dict[str, list[Run]]:
    """Each system's runs. A file that is given no name is named by its stem.

    >>> name_runs(["ours=a.txt", "ours=b.txt", "runs/kim.txt"]).keys()
    dict_keys(['ours', 'kim'])
    """
    if not (predictions := _held(predictions)):
        return {}
    if isinstance(predictions, Mapping):
        return {name: _seeds(name, listed_runs(runs)) for name, runs in predictions.items()}
    systems: dict[str, list[Run]] = {}
    unnamed: set[str] = set()
    for value in listed_runs(predictions):
        given, run = split_name(value) if isinstance(value, str) else (None, value)
        for each in files_of(run):
            name = given or (short_name(each) if isinstance(each, PathLike) else "predicted")
            if name in (unnamed if given else systems):
                raise InputError(
                    f"Two predictions would be called {name!r}. Use --pred NAME=FILE: "
                    "different names for different systems, one name for the seeds of a system."
                )
            if not given:
                unnamed.add(name)
            systems.setdefault(name, []).append(each)
    return {name: _seeds(name, runs) for name, runs in systems.items()}


def short_name(path: str | PathLike[str]) -> str:
    """A file's name without its ending, or its two if it is compressed."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def is_parser(run: Any) -> bool:
    """Whether a run is a trained parser, which is still to parse the sentences."""
    return hasattr(run, "span_probabilities")


def _held(value: Any) -> Any:
    """An iterator as a list, since looking into it would use it up; and a pandas column too."""
    return list(value) if isinstance(value, Iterator) or hasattr(value, "iloc") else value


def _seeds(name: str, runs: list[Run]) -> list[Run]:
    """The runs with patterns spelled out, unless two are one file, by whatever spelling or link."""
    runs = [each for run in runs for each in files_of(run)]
    files = [user_path(run) for run in runs if isinstance(run, str | PathLike)]
    for one, other in combinations(filter(Path.exists, files), 2):
        if one.samefile(other):
            also = "" if one == other else f" (also as {other})"
            raise InputError(f"{one} is given twice as a seed of {name!r}{also}. Give it once.")
    return runs


def files_of(run: Any) -> list:
    """The files that a pattern such as ``runs/*.txt`` matches, in order; any other run as it is."""
    is_pattern = isinstance(run, str | PathLike) and glob.has_magic(str(run))
    if not is_pattern or user_path(run).exists():
        return [run]
    matches = sorted(glob.glob(str(user_path(run)), recursive=True))  # noqa: PTH207
    if not (files := [path for path in map(Path, matches) if path.is_file()]):
        remedy = "Check the pattern, and the folder that you are in."
        remedy = f"For the files in those folders, write '{run}/*'." if matches else remedy
        raise InputError(f"No file matches {run}. {remedy}")
    return files


def split_name(value: str) -> tuple[str | None, Path]:
    """``NAME=FILE`` or ``FILE``. Either may hold ``=``: the file is the longest existing tail."""
    cuts = [index for index, character in enumerate(value) if character == "=" and index]
    if not cuts or _exists(value):
        return None, user_path(value)
    cut = next((index for index in cuts if _exists(value[index + 1 :])), cuts[0])
    return value[:cut], user_path(value[cut + 1 :])


def _exists(pattern: str) -> bool:
    path = user_path(pattern)
    return path.exists() or any(glob.iglob(str(path), recursive=True))  # noqa: PTH207


def listed_runs(runs: Any) -> list[Run]:
    if hasattr(runs, "label") or isinstance(runs, Tree):
        raise InputError(
            "The predictions are one tree. Give a list, with a tree for each sentence."
        )
    if is_parser(runs):
        return [runs]
    runs = _held(runs)
    runs = [*map(_held, runs)] if isinstance(runs, list | tuple) else runs
    is_one_run = isinstance(runs, str | PathLike) or not runs or any(map(is_tree, runs))
    return [runs] if is_one_run else list(runs)
