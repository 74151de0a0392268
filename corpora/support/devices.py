"""Choosing the device that a model runs on."""

import re
from typing import TYPE_CHECKING

from corpora.support.errors import InputError

if TYPE_CHECKING:
    import torch


def choose_device(name: str) -> "torch.device":
    """The device for ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``, if this machine has it."""
    import torch

    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise InputError(f"There is no device {name!r}. Choose auto, cpu, cuda, cuda:N or mps.")
    counts = {"cuda": torch.cuda.device_count(), "mps": torch.backends.mps.is_available(), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    device = torch.device(name)
    if (device.index or 0) >= counts[device.type]:
        raise InputError(f"PyTorch finds no device {name!r} on this machine. Use --device cpu.")
    return device
