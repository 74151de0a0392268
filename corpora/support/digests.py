"""Digests of content, and a cache of values that are slow to compute, which nodes can share."""

import hashlib
import pickle
import time
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from corpora.support.errors import located
from corpora.support.home import cache_folder, user_path

_REMEMBERED_FROM = 1 << 24
# A file system may give two quick writes the same time stamp.
_SETTLED_SECONDS = 2
Value = TypeVar("Value")


def digest(*parts: object) -> str:
    """A short digest of plain values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def archive_of(path: Path) -> Path | None:
    """The zip archive that a path is, or that it points into."""
    file = next((each for each in (path, *path.parents) if each.is_file()), None)
    return file if file and (file.suffix.lower() == ".zip" or zipfile.is_zipfile(file)) else None


def package_folder(path: Path) -> Path | None:
    """The folder of the installed package, such as a spaCy pipeline, that a bare name means."""
    if path.exists() or not str(path).isidentifier():
        return None
    spec = find_spec(str(path))
    return Path(spec.origin).parent if spec and spec.origin else None


def file_digest(path: str | Path) -> str:
    """A digest of a file's content, or of the files in a folder or package, wherever they lie."""
    path = user_path(path)
    try:
        if (archive := archive_of(path)) and archive != path:
            return digest(_hash(archive), path.relative_to(archive).as_posix())
        path = package_folder(path) or path
        if path.is_dir():
            files = sorted(f for f in path.rglob("*") if f.is_file() and f.suffix != ".pyc")
            return digest([(file.relative_to(path).as_posix(), _hash(file)) for file in files])
        return _hash(path)
    except OSError as error:
        cause = f"it cannot be read ({error.strerror})"
        raise located(path, None, cause, "Check the path") from error


def _hash(path: Path) -> str:
    status = path.stat()
    if status.st_size < _REMEMBERED_FROM or time.time() - status.st_ctime < _SETTLED_SECONDS:
        return _hash_content(path)
    # Unlike the modification time, the change time cannot be set back.
    stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return cached(("digest", str(path.resolve()), stamp), lambda: _hash_content(path))


def _hash_content(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def cached(key: object, compute: Callable[[], Value]) -> Value:
    """The value for ``key``. It is computed if the cache lacks it, or is another release's."""
    from importlib.metadata import version

    from joblib import Memory

    try:
        memory = Memory(cache_folder(), compress=1, verbose=0)
    except OSError:  # a home that cannot be written costs only time
        return compute()
    name = repr((version("pcfg-transfer"), key))
    return pickle.loads(memory.cache(_pickled, ignore=["compute"])(name, compute))


def _pickled(key: str, compute: Callable[[], object]) -> bytes:
    """joblib's own pickler is far slower for many small objects."""
    return pickle.dumps(compute())
