from functools import partial
from types import SimpleNamespace

import pytest
import torch

import parser.chart


@pytest.fixture
def chart(backend, device):
    """The chart's functions on each back end of the table, taking and giving CPU tensors.

    Triton's interpreter takes 10 ms for a span, so where it is ``interpreted`` sentences are short.
    """

    def moved(value):
        if torch.is_tensor(value) and value.dtype == torch.float64 and device == "mps":
            pytest.skip("MPS has no float64")
        return value.to(device) if torch.is_tensor(value) else value

    def call(function, *arguments, **options):
        options = {key: moved(value) for key, value in options.items()}
        result = function(*map(moved, arguments), backend=backend, **options)
        return result.cpu() if torch.is_tensor(result) else result._make(x.cpu() for x in result)

    names = ("log_partition", "posterior", "viterbi", "best_bracketing")
    functions = {name: partial(call, getattr(parser.chart, name)) for name in names}
    return SimpleNamespace(
        **functions, backend=backend, interpreted=(backend, device) == ("triton", "cpu")
    )
