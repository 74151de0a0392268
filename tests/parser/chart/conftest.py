from functools import partial
from importlib import import_module
from types import SimpleNamespace

import pytest
import torch

import parser.chart
from parser.chart.backends import BACKENDS


@pytest.fixture(params=BACKENDS)
def chart(request, device):
    """The chart's functions on each back end of the table, taking and giving CPU tensors."""
    backend = request.param
    if refusal := import_module(BACKENDS[backend]).refusal(torch.zeros(1, device=device)):
        pytest.skip(f"the {backend} back end {refusal}")

    def moved(value):
        if torch.is_tensor(value) and value.dtype == torch.float64 and device == "mps":
            pytest.skip("MPS has no float64")
        return value.to(device) if torch.is_tensor(value) else value

    def call(function, *arguments, **options):
        options = {key: moved(value) for key, value in options.items()}
        result = function(*map(moved, arguments), backend=backend, **options)
        return result.cpu() if torch.is_tensor(result) else result._make(x.cpu() for x in result)

    names = ("log_partition", "posterior", "viterbi", "best_bracketing")
    return SimpleNamespace(**{name: partial(call, getattr(parser.chart, name)) for name in names})
