"""Choosing the device that a model runs on."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from corpora.support.errors import InputError

if TYPE_CHECKING:
    import torch

logger = logging.getLogger(__name__)


def _cuda_fault() -> str | None:
    """Why PyTorch cannot use the cards that it counts, such as that their driver is too old."""
    import torch

    if not torch.cuda.device_count() or torch.cuda.is_available():
        return None
    reason = "it gives no reason"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        reason = str(error).strip().rstrip(".")
    return f"PyTorch cannot use this machine's GPU: {reason}"


def choose_device(name: str) -> "torch.device":
    """The device for ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``, if this machine has it."""
    import torch

    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise InputError(f"There is no device {name!r}. Choose auto, cpu, cuda, cuda:N or mps.")
    if name.startswith(("auto", "cuda")) and (fault := _cuda_fault()):
        if name != "auto":
            raise InputError(f"{fault}. Use --device cpu.")
        logger.warning("%s. Using the CPU.", fault)
        return torch.device("cpu")
    counts = {"cuda": torch.cuda.device_count(), "mps": torch.backends.mps.is_available(), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    device = torch.device(name)
    if (device.index or 0) >= counts[device.type]:
        raise InputError(f"PyTorch finds no device {name!r} on this machine. Use --device cpu.")
    return device


@contextmanager
def fast_products(wanted: bool) -> Iterator[None]:
    """Let matrix products use the device's quickest routines, which may round to bfloat16."""
    import torch

    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium" if wanted else before)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def rounds_to_bfloat16(device: "torch.device") -> bool:
    """Whether fast products are on, and the device has instructions for bfloat16."""
    import torch

    if torch.get_float32_matmul_precision() != "medium" or device.type == "mps":
        return False
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return torch.cuda.is_bf16_supported(including_emulation=False)
