import pytest
import torch

import parser

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
ON_GPU = [pytest.mark.gpu, pytest.mark.skipif(GPU is None, reason="no GPU here")]
TINY = {"nonterminals": 4, "preterminals": 6, "symbol_size": 16, "epochs": 1}


@pytest.fixture(params=["cpu", pytest.param(GPU, marks=ON_GPU, id="gpu")])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def tiny():
    """Settings for a model that trains in a moment."""

    def settings(model="n-pcfg", **changes):
        return parser.resolve_settings(model, "demo", overrides=TINY | changes)

    return settings
