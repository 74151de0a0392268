"""Values that are slow to compute, kept as files, which nodes of a cluster can share."""

import gzip
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from corpora.support.atomic import replacing
from corpora.support.home import cache_folder

Value = TypeVar("Value")


def cached(name: str, key: object, compute: Callable[[], Value]) -> Value:
    """The value kept under ``name``. It is computed again if damaged, or if ``key`` has changed."""
    path = cache_folder() / name
    with suppress(OSError, EOFError, zlib.error, pickle.UnpicklingError, ValueError):
        known, value = pickle.loads(gzip.decompress(path.read_bytes()))  # gzip holds a checksum
        if known == key:
            return pickle.loads(value)
    result = compute()
    with suppress(OSError), replacing(path) as temporary:
        temporary.write_bytes(gzip.compress(pickle.dumps((key, pickle.dumps(result))), 0))
    return result
