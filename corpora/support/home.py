"""Files and folders: where a user's paths lead, short names for them, and the product's home."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs

from corpora.support.errors import InputError

#: The name of the bundled corpus, which also stands for its vectors and features.
SAMPLE = "sample"
SAMPLE_FOLDER = Path(__file__).parents[1] / SAMPLE
#: The names of word vectors that can be fetched, each with its file among the downloads.
VECTORS = {"glove": "glove.840B.300d.zip", "glove-100": "glove-wiki-gigaword-100.gz"}
_APPLICATION = "pcfg-transfer"
ENDINGS = re.compile(r"(?i)(?<=.)(\.(txt|mrg|trees?|jsonl?|psd|ptb|out))?(\.gz)?$")
_SUFFIXES = re.compile(r"(\.[a-z]\w{0,5})?(\.gz)?$", re.IGNORECASE)


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, in which ``~`` is their home folder."""
    # Path.expanduser would raise for a file that is named like ~draft.txt.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def data_folder() -> Path:
    """The folder of the registry, stored trees and downloads. It may not exist yet."""
    home = os.environ.get("ANALYSIS_HOME")
    return user_path(home).absolute() if home else platformdirs.user_data_path(_APPLICATION)


def registry_path() -> Path:
    return data_folder() / "corpora.json"


def download_folder(source: str) -> Path:
    """Where ``fetch`` puts a source's files."""
    return (data_folder() / "downloads" / source).resolve()


def cache_folder() -> Path:
    """The folder of everything that can be computed again. It may not exist yet."""
    if os.environ.get("ANALYSIS_HOME"):
        return data_folder() / "cache"
    return platformdirs.user_cache_path(_APPLICATION)


def sample_or_path(path: str | Path, bundled: str) -> Path:
    """The path itself, a sample's file for the word ``sample``, or fetched vectors by name."""
    if (name := str(path)) == SAMPLE:
        return SAMPLE_FOLDER / bundled
    if name not in VECTORS or Path(name).exists():
        return user_path(path)
    if not (file := download_folder(name) / VECTORS[name]).exists():
        remedy = f"Run: analysis corpus fetch {name}"
        raise InputError(f"The vectors {name!r} are not here yet. {remedy}")
    return file


def stem_of(path: Path) -> str:
    """A file's name without its ending, and without ``.gz`` after that."""
    return _SUFFIXES.sub("", path.name, count=1)


def trees_beside(path: Path) -> Iterator[Path]:
    """The files whose names say that they hold the trees of a file's sentences."""
    beside = (path.with_name(f"{stem_of(path)}.trees.txt{gz}") for gz in ("", ".gz"))
    return (file for file in beside if file.is_file())


def distinct_names(texts: Sequence[str]) -> list[str]:
    """The last part of each name or path in which they differ, up to its first dot.

    >>> distinct_names(["/a/law.gold.txt.gz", "b/news.txt"]), distinct_names(["a/dev", "b/dev"])
    (['law', 'news'], ['a', 'b'])
    """
    parts = [[part for part in re.split(r"[/\\]", text) if part][::-1] for text in texts]
    for form in (
        lambda part: re.split(r"(?<=.)[.:]", part)[0],
        lambda part: ENDINGS.sub("", part, 1),
    ):
        for level in range(max(map(len, parts), default=1)):
            names = [form(each[min(level, len(each) - 1)]) for each in parts]
            if len({name.lower() for name in names}) == len(names):
                return names
    raise InputError(f"The names of {', '.join(texts)} do not tell them apart. Give each once.")
