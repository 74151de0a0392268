from functools import cache
from importlib import import_module

import numpy as np
import pytest
import torch

import parser
from parser.chart.backends import BACKENDS

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
ON_GPU = [pytest.mark.gpu, pytest.mark.skipif(GPU is None, reason="no GPU here")]
TINY = {"nonterminals": 4, "preterminals": 6, "symbol_size": 16, "epochs": 1}


@pytest.fixture(params=["cpu", pytest.param(GPU, marks=ON_GPU, id="gpu")])
def device(request):
    return request.param


@pytest.fixture
def interpreter(monkeypatch):
    """Triton's interpreter, made quicker, with tiles so small that every loop takes several."""
    triton = pytest.importorskip("triton")
    if not triton.knobs.runtime.interpret:
        pytest.skip("Triton compiles for the GPU here")
    from triton.runtime import interpreter

    patch = cache(interpreter._patch_lang)  # it patches the language anew for each nested call

    def call(function, *arguments, **options):
        patch(function.fn)
        return function.rewrite()(*arguments, **options)

    monkeypatch.setattr(interpreter.InterpretedFunction, "__call__", call)
    monkeypatch.setattr("parser.chart.triton.kernels.SPLITS", triton.language.constexpr(2))
    monkeypatch.setattr("parser.models.fused_recurrence.UNITS", triton.language.constexpr(16))
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(params=BACKENDS)
def backend(request, device):
    """The name of each back end of the chart that runs on the device."""
    if (request.param, device) == ("triton", "cpu"):
        request.getfixturevalue("interpreter")
    if refusal := import_module(BACKENDS[request.param]).refusal(torch.zeros(1, device=device), 1):
        pytest.skip(f"the {request.param} back end {refusal}")
    return request.param


@pytest.fixture(scope="session")
def tiny():
    """Settings for a model that trains in a moment."""

    def settings(model="n-pcfg", **changes):
        return parser.resolve_settings(model, "demo", overrides=TINY | changes)

    return settings
