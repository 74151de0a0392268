"""How many kernels a training step would launch on a GPU, counted without one.

A launch is a Triton kernel, or a torch operation that is neither a view nor an allocation. On a GPU
a few operations launch two kernels, so the true number is a little higher; `make gpu-check` has it.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from parser import resolve_settings
from parser.models.batches import Batch
from parser.models.model import seeded_model
from parser.training.stepping import Stepper

WORDS, FEATURES = 10_000, 2048
# Launches do not depend on these sizes.
SMALL = {"nonterminals": 4, "preterminals": 6} | dict.fromkeys(
    ["symbol_size", "word_size", "encoder_size", "span_encoder_size", "joint_size"], 20
)
_FREE = ("empty", "_unsafe_view", "lift_fresh", "_record_function", "promote_types")


def stepper_for(model: str, device: torch.device, **settings: Any) -> Stepper:
    """A seeded model, of the paper's sizes unless ``settings`` change them."""
    resolved = resolve_settings(model, "paper", overrides=settings)
    return Stepper(seeded_model(resolved, WORDS, FEATURES, seed=0).to(device))


def random_batch(stepper: Stepper, size: int, n: int) -> Batch:
    torch.manual_seed(0)
    settings = stepper.model.settings
    batch = Batch(torch.randint(WORDS, (size, n)), torch.full((size,), n))
    if stepper.model.sees:
        batch = batch._replace(images=torch.arange(size), features=torch.randn(size, FEATURES))
    return batch._replace(noise=torch.randn(size, settings.latent_size))


class _Counting(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.launches: Counter[str] = Counter()

    def __torch_dispatch__(self, function: Any, _: Any, arguments: Any, options: Any = None) -> Any:
        name = function.overloadpacket.__name__
        if not function.is_view and not any(free in name for free in _FREE):
            self.launches[name] += 1
        return function(*arguments, **options or {})


def count(model: str, backend: str, size: int = 4, n: int = 20) -> Counter[str]:
    """The launches of one step, by name. Triton's kernels are counted instead of being run."""
    from triton.runtime import KernelInterface

    counting = _Counting()

    def launcher(kernel: Any, _: Any) -> Any:
        return lambda *_, **__: counting.launches.update([f"triton {kernel.__name__}"])

    with (
        mock.patch.object(KernelInterface, "__getitem__", launcher),
        mock.patch("parser.chart.triton.refusal", return_value=None),
        mock.patch("parser.models.dense._repairs", return_value=False),  # as on a GPU
    ):
        stepper = stepper_for(model, torch.device("cpu"), **SMALL, backend=backend)
        batch = random_batch(stepper, size, n)
        stepper(batch)  # the first step also makes Adam's state
        counting.launches.clear()
        with counting:
            stepper(batch)
    return counting.launches


def measure() -> Iterator[dict[str, Any]]:
    for model in ("n-pcfg", "c-pcfg", "vc-pcfg"):
        plain, fused = (count(model, backend).total() for backend in ("torch", "triton"))
        yield {
            "step, 4 × 20": model.upper(),
            "torch": plain,
            "Triton": fused,
            "ratio": plain / fused,
        }
