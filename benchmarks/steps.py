"""A whole training step at the paper's sizes, against the same model on torch-struct."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.plain import PlainModel
from benchmarks.timing import medians, peak_flops
from parser import Settings, resolve_settings
from parser.models.batches import Batch
from parser.models.model import Model, seeded_model
from parser.training.stepping import Stepper

WORDS, FEATURES, BATCH, LENGTH = 10_000, 2048, 4, 20
PEERS = {"plain, per token": True, "plain, per sentence": False}


def plain_step(model: PlainModel, batch: Batch) -> Callable[[], Tensor]:
    settings = model.settings
    adam = torch.optim.Adam(model.parameters(), settings.learning_rate, settings.betas)

    def step() -> Tensor:
        adam.zero_grad()
        loss = model.loss(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm)
        adam.step()
        return loss.detach()

    return step


def _measure(name: str, device: torch.device, peak: float) -> Iterator[dict[str, Any]]:
    def model(graphs: bool = False) -> Model:
        settings = resolve_settings(name, "paper", overrides={"cuda_graphs": graphs})
        return seeded_model(settings, WORDS, FEATURES, seed=0)

    torch.manual_seed(0)
    batch = Batch(
        torch.randint(WORDS, (BATCH, LENGTH)),
        torch.full((BATCH,), LENGTH),
        noise=torch.randn(BATCH, Settings().latent_size),
        images=torch.arange(BATCH),
        features=torch.randn(BATCH, FEATURES),
    )
    modes = {"": False, ", CUDA graphs": True} if device.type == "cuda" else {"": False}
    steppers = [Stepper(model(graphs).to(device)) for graphs in modes.values()]
    peers = [
        plain_step(PlainModel(model(), per_token).to(device), batch.to(device))
        for per_token in PEERS.values()
    ]
    # The second loss is that of the updated weights, so it checks the whole step.
    for _ in range(2):
        for stepper in steppers:
            stepper.totals.zero_()
            stepper(batch)
        first, *others = [each.totals[0] / BATCH for each in steppers] + [peer() for peer in peers]
        assert_close(others, [first] * len(others), rtol=1e-3, atol=0)

    times = medians([*(partial(stepper, batch) for stepper in steppers), *peers], device)
    with FlopCounterMode(display=False) as counter:
        steppers[0](batch)
    least = counter.get_total_flops() / peak
    for mode, ours_seconds in zip(modes, times, strict=False):
        for peer, peer_seconds in zip(PEERS, times[len(modes) :], strict=True):
            yield {
                "work": f"{name.upper()} step, {BATCH} × {LENGTH}{mode}",
                "peer": peer,
                "ours_seconds": ours_seconds,
                "peer_seconds": peer_seconds,
                "note": f"its matrix products take {1000 * least:.0f} ms at peak",
            }


def measure(device: torch.device) -> Iterator[dict[str, Any]]:
    peak = peak_flops(device)
    for name in ("c-pcfg", "vc-pcfg"):
        yield from _measure(name, device, peak)
