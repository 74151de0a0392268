"""Which files belong to a registered corpus, so that no output replaces one."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from corpora.support.home import data_folder

_SUFFIXES = re.compile(r"(\.[a-z]\w{0,5})?(\.gz)?$", re.IGNORECASE)


def stem_of(path: Path) -> str:
    """A file's name without its ending, and without ``.gz`` after that."""
    return _SUFFIXES.sub("", path.name, count=1)


def trees_beside(path: Path) -> Iterator[Path]:
    """The files whose names say that they hold the trees of a file's sentences."""
    beside = (path.with_name(f"{stem_of(path)}.trees.txt{gz}") for gz in ("", ".gz"))
    return (file for file in beside if file.is_file())


def is_read_with(place: Path, source: Path) -> bool:
    """Whether a place is a file, its trees, in a folder, or where a link in that folder leads."""
    if not source.is_dir():
        files = (source, *trees_beside(source)) if source.exists() and place.exists() else ()
        return any(map(place.samefile, files))
    links = (
        path
        for folder, subfolders, names in os.walk(source)
        for name in (*subfolders, *names)
        if (path := Path(folder, name)).is_symlink()
    )
    return any(place.resolve().is_relative_to(each.resolve()) for each in (source, *links))


def corpus_that_reads(place: Path) -> str | None:
    """The name of a registered corpus that a file at this place would be part of."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        registry = json.loads((data_folder() / "corpora.json").read_bytes())["corpora"]
        for name, entry in registry.items():
            if any(is_read_with(place, Path(entry[k])) for k in ("path", "splits") if entry.get(k)):
                return name
    return None
