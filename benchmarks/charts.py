"""The chart and the decoders against torch-struct, at 30 + 60 symbols."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.testing import assert_close
from torch_struct import SentCFG

from benchmarks.timing import medians, peak_flops
from parser import chart

NT, T = 30, 60
# For batch, length and whether the batch shares its rules: the ratio to reach, if any.
SHAPES = [(4, 20, False), (4, 10, False), (4, 40, False), (32, 12, False), (32, 12, True)]


def grammars(batch: int, n: int, device: torch.device, shared: bool = False) -> tuple[Tensor, ...]:
    """A grammar for each sentence, as a C-PCFG has, or one that is ``shared``, as in an N-PCFG."""
    torch.manual_seed(0)
    terms, count = torch.randn(batch, n, T) - 9, 1 if shared else batch
    rules = torch.randn(count, NT, (NT + T) ** 2).log_softmax(2).unflatten(2, (NT + T, -1))
    roots = torch.randn(count, NT).log_softmax(1)
    return terms.to(device), rules.to(device), roots.to(device)


def inside_and_gradient(
    parts: tuple[Tensor, ...], lengths: Tensor, backend: str, **options: Any
) -> tuple[Tensor, ...]:
    """log Z and its gradients, by a back end of the chart or by ``torch-struct``."""
    parts = tuple(part.detach().requires_grad_() for part in parts)
    if backend == "torch-struct":
        each = tuple(part.expand(len(lengths), *part.shape[1:]) for part in parts)
        log_z = SentCFG(each, lengths).partition
    else:
        log_z = chart.log_partition(*parts, lengths, backend=backend, **options)
    return log_z.detach(), *torch.autograd.grad(log_z.sum(), parts)


def _operations(batch: int, n: int) -> int:
    """The multiplications and additions that inside and its gradient need, with no padding."""
    per_word = NT * (2 * NT * T + T * T)
    per_span = sum(
        (n - width + 1) * NT * NT * (2 + (width > 3) * (NT + width - 3))
        for width in range(3, n + 1)
    )
    return 3 * 2 * batch * (n * per_word + per_span)  # each product has two more in the gradient


def _inside(batch: int, n: int, shared: bool, device: torch.device, peak: float) -> dict[str, Any]:
    problem = grammars(batch, n, device, shared), torch.full((batch,), n, device=device)
    ours, peer = (partial(inside_and_gradient, *problem, name) for name in ("auto", "torch-struct"))
    assert_close(ours(), peer(), rtol=1e-3, atol=1e-5)
    ours_seconds, peer_seconds = medians([ours, peer], device)
    return {
        "work": f"inside and gradient, {batch} × {n}{', shared rules' * shared}",
        "peer": "torch-struct",
        "ours_seconds": ours_seconds,
        "peer_seconds": peer_seconds,
        "note": f"{_operations(batch, n) / ours_seconds / peak:.0%} of {peak / 1e9:.0f} GFLOPS",
    }


def _decoders(batch: int, n: int, device: torch.device) -> Iterator[dict[str, Any]]:
    parts, lengths = grammars(batch, n, device), torch.full((batch,), n, device=device)

    def viterbi() -> Tensor:
        return chart.viterbi(*parts, lengths).labels

    def mbr() -> Tensor:
        return chart.best_bracketing(chart.posterior(*parts, lengths).spans.sum(3), lengths)

    def peer() -> Tensor:
        return SentCFG(tuple(part.clone() for part in parts), lengths).argmax[3]

    marginals = SentCFG(tuple(part.clone() for part in parts), lengths).marginals[3].detach()
    assert (viterbi() + 1).triu(2).equal(_by_span(peer() > 0, label=True))
    assert mbr().equal(chart.best_bracketing(_by_span(marginals), lengths))
    *times, peer_seconds = medians([viterbi, mbr, peer], device)
    for name, seconds in zip(("Viterbi", "MBR"), times, strict=True):
        yield {
            "work": f"{name}, {batch} × {n}",
            "peer": "torch-struct argmax",
            "ours_seconds": seconds,
            "peer_seconds": peer_seconds,
            "note": "",
        }


def _by_span(by_width: Tensor, label: bool = False) -> Tensor:
    """torch-struct's ``[batch, width, start, NT]`` as ``[batch, start, end]``.

    A cell is the sum over labels or, with ``label``, the marked label counted from 1.
    """
    batch, _, n, _ = by_width.shape
    weights = torch.arange(1, NT + 1, device=by_width.device) if label else 1
    cells = (by_width * weights).sum(3)
    table = cells.new_zeros(batch, n + 1, n + 1)
    for width in range(2, n + 1):
        table.diagonal(width, 1, 2).copy_(cells[:, width - 2, : n - width + 1])
    return table


def measure(device: torch.device) -> Iterator[dict[str, Any]]:
    peak = peak_flops(device)
    for shape in SHAPES:
        yield _inside(*shape, device, peak)
    yield from _decoders(4, 20, device)
