"""Timing two implementations side by side."""

import statistics
import time
from collections.abc import Callable

import torch


def seconds_of(work: Callable[[], object], device: torch.device) -> float:
    started = time.perf_counter()
    work()
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
    return time.perf_counter() - started


def medians(
    contenders: list[Callable[[], object]], device: torch.device, rounds: int = 3
) -> list[float]:
    """Each contender's median seconds a call, once warm.

    They take turns of about half a second, so that a slow spell of the machine hits all of them.
    """
    for work in contenders:
        work()
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for work, found in zip(contenders, times, strict=True):
            spent = 0.0
            while spent < 0.5:
                found.append(seconds_of(work, device))
                spent += found[-1]
    return [statistics.median(found) for found in times]


def peak_flops(device: torch.device) -> float:
    """The best rate of a large float32 matrix product, in operations a second."""
    size = 2048 if device.type == "cpu" else 8192
    left, right, out = torch.randn(3, size, size, device=device)
    best = min(seconds_of(lambda: torch.mm(left, right, out=out), device) for _ in range(24))
    return 2 * size**3 / best
