"""Where a user's paths lead, and where the registry, downloads and caches live."""

import os
from pathlib import Path

import platformdirs

from corpora.support.errors import InputError

#: The name of the bundled corpus, which also stands for its vectors and features.
SAMPLE = "sample"
SAMPLE_FOLDER = Path(__file__).parents[1] / SAMPLE
#: The names of word vectors that can be fetched, each with its file among the downloads.
VECTORS = {"glove": "glove.840B.300d.zip", "glove-100": "glove-wiki-gigaword-100.gz"}
_APPLICATION = "pcfg-transfer"


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, in which ``~`` is their home folder."""
    # Path.expanduser would raise for a file that is named like ~draft.txt.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def data_folder() -> Path:
    """The folder of the registry, stored trees and downloads. It may not exist yet."""
    home = os.environ.get("ANALYSIS_HOME")
    return user_path(home).absolute() if home else platformdirs.user_data_path(_APPLICATION)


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
