"""Keeping two processes from working on the same files."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpora.support.errors import InputError

logger = logging.getLogger(__name__)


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
