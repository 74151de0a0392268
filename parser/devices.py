"""Choosing where a model runs."""

import torch

from corpora.support.devices import choose_device


def resolve_device(name: str) -> torch.device:
    """``auto`` takes CUDA or the CPU. MPS has not been measured against the compiled chart."""
    device = choose_device(name)
    return torch.device("cpu") if name == "auto" and device.type == "mps" else device
