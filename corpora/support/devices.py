"""Choosing the device that a model runs on."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import TYPE_CHECKING

from corpora.support.errors import InputError

if TYPE_CHECKING:
    import torch

logger = logging.getLogger(__name__)

_FAST = ContextVar("fast_products", default=False)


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


def check_device(name: str) -> None:
    """Refuse a name that is a device on no machine."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise InputError(f"There is no device {name!r}. Choose auto, cpu, cuda, cuda:N or mps.")


def choose_device(name: str) -> "torch.device":
    """The device for ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``, if this machine has it."""
    import torch

    check_device(name)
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
    """Let the CPU's matrix products round to bfloat16, and what asks ``rounds_to_bfloat16``.

    CUDA's own switch is left alone, since it would also round the chart's sums.
    """
    import torch

    # Before 2.9, torch has no switch for the CPU alone, and its products stay exact.
    products = getattr(torch.backends.mkldnn, "matmul", SimpleNamespace(fp32_precision=""))
    before, token = products.fp32_precision, _FAST.set(wanted or _FAST.get())
    products.fp32_precision = "bf16" if wanted else before
    try:
        yield
    finally:
        products.fp32_precision = before
        _FAST.reset(token)


def rounds_to_bfloat16(device: "torch.device") -> bool:
    """Whether fast products are on, and the device has instructions for bfloat16."""
    import torch

    if not _FAST.get() or device.type == "mps":
        return False
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return torch.cuda.is_bf16_supported(including_emulation=False)
