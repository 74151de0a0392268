"""Many labelled spans as arrays, quickly where equal ones are one object."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from pandas import factorize


def span_columns(spans: Iterable[tuple[str, int, int]]) -> tuple[NDArray, NDArray, NDArray]:
    """A number for each span, and for each number its label and its start and end.

    >>> numbers, labels, ends = span_columns([("NP", 0, 2), ("S", 0, 3)])
    >>> labels[numbers].tolist(), ends[numbers].tolist()
    (['NP', 'S'], [[0, 2], [0, 3]])
    """
    objects = np.fromiter(spans, object)
    # The bytes of an array of objects are their addresses, so no span is looked into twice.
    numbers, addresses = factorize(np.frombuffer(objects.tobytes(), np.uintp))
    places = np.empty(len(addresses), np.intp)
    places[numbers] = np.arange(len(numbers))
    table = np.array(objects[places].tolist(), object).reshape(-1, 3)
    return numbers, table[:, 0], table[:, 1:].astype(np.int64)
