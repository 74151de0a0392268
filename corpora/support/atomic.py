"""Writing safely: whole or not at all, one process at a time, and never over a corpus."""

import json
import logging
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpora.support.errors import InputError, located
from corpora.support.home import cache_folder, data_folder, registry_path, trees_beside

logger = logging.getLogger(__name__)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name with the same suffix, and rename it to ``path`` on success.

    A failure to write names ``path``. A file of a registered corpus is never replaced.
    """
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        yield path
        return
    target = path.resolve()
    is_ours = any(target.is_relative_to(each.resolve()) for each in (data_folder(), cache_folder()))
    if target.exists() and not is_ours and (name := corpus_that_reads(target)):
        raise located(path, None, f"it is part of the corpus {name!r}", "Write somewhere else")
    temporary = target.with_name(f".partial-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        if error.filename and Path(error.filename) not in (temporary, *target.parents):
            raise
        cause = f"it cannot be written ({error.strerror or error}). Check the folder and its disk"
        raise OSError(error.errno, cause, str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text under a temporary name, then rename it."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


@contextmanager
def locked(path: Path, *, refusal: str = "", waiting: str = "") -> Iterator[None]:
    """Hold a lock file, which the system releases however the process ends.

    If another process has it, raise ``refusal`` if there is one, or else log ``waiting`` and wait.
    """
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if refusal:
            raise InputError(refusal) from None
        if waiting:
            logger.info("%s", waiting)
        held = lock.acquire()
    with held:
        yield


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
        registry = json.loads(registry_path().read_bytes())["corpora"]
        for name, entry in registry.items():
            if any(is_read_with(place, Path(entry[k])) for k in ("path", "splits") if entry.get(k)):
                return name
    return None
