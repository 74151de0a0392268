"""Values that are slow to compute, kept as files, which nodes of a cluster can share."""

import pickle
from collections.abc import Callable
from typing import TypeVar

from corpora.support.home import cache_folder

Value = TypeVar("Value")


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
