"""One back end's rows for `make gpu-check`, each printed as soon as it is measured.

python -m benchmarks.gpu.timings triton cuda
"""

import json
import platform
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import torch
from torch import Tensor

from benchmarks.charts import NT, grammars, inside_and_gradient
from benchmarks.launches import SMALL, random_batch, stepper_for
from benchmarks.plain import PlainModel
from benchmarks.steps import plain_step
from benchmarks.timing import medians
from parser import chart
from parser.chart.backends import choose
from parser.inference.parsing import resolve_device

PEER = "torch-struct"
WSJ_SENTENCES = 40_000  # of 21 words
CHARTS = {"cuda": [(4, 20), (4, 40), (32, 21)], "cpu": [(2, 4)]}
STEPS = {
    "cuda": [("c-pcfg", 4, 21), ("c-pcfg", 32, 21), ("c-pcfg", 128, 21), ("vc-pcfg", 4, 20)],
    "cpu": [("c-pcfg", 2, 4), ("vc-pcfg", 2, 4)],
}
Work = Callable[[], Any]


def _recorded(work: Work) -> Work:
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        work()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        results = work()

    def replay() -> Any:
        graph.replay()
        return results

    return replay


def _milliseconds(work: Work, device: torch.device) -> float:
    return round(1000 * medians([work], device, rounds=2 if device.type == "cuda" else 1)[0], 3)


def _launches(work: Work) -> int:
    """The kernels and copies that ran on the GPU, once warm."""
    work()
    with torch.profiler.profile() as profile:
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
    return sum(event.device_type.name == "CUDA" for event in profile.events())


def _through_marginals(parts: tuple[Tensor, ...], lengths: Tensor, backend: str) -> Any:
    parts = tuple(part.detach().requires_grad_() for part in parts)
    spans = chart.posterior(*parts, lengths, backend=backend, repair=False).spans
    return spans.detach(), *torch.autograd.grad(spans.square().sum(), parts)


def _charts(backend: str, device: torch.device, graphs: bool) -> Iterator[dict[str, Any]]:
    kinds = {"inside and gradient": partial(inside_and_gradient, repair=False)}
    kinds |= {} if backend == PEER else {"marginals and gradient": _through_marginals}
    for batch, n in CHARTS[device.type]:
        problem = grammars(batch, n, device), torch.full((batch,), n, device=device)
        for kind, function in kinds.items():
            work = partial(function, *problem, backend)
            work = _recorded(work) if graphs else work
            values = [float(result.norm()) for result in work()]
            yield {
                "work": f"{kind}, {batch} × {n}",
                "ms": _milliseconds(work, device),
                "values": values,
            }


def _steps(backend: str, device: torch.device, graphs: bool) -> Iterator[dict[str, Any]]:
    for model, size, n in STEPS[device.type]:
        settings = {"backend": "auto" if backend == PEER else backend, "cuda_graphs": graphs}
        stepper = stepper_for(model, device, **settings, **SMALL if device.type == "cpu" else {})
        batch = random_batch(stepper, size, n)
        # The third loss follows two updates, and with CUDA graphs comes from a replay.
        if backend == PEER:
            work = plain_step(PlainModel(stepper.model).to(device), batch.to(device))
            *_, loss = (float(work()) for _ in range(3))
        else:
            work = partial(stepper, batch)
            for _ in range(3):
                work()
                loss = stepper.take_means()["train_loss"]
        ms = _milliseconds(work, device)
        row = {"work": f"{model.upper()} step, {size} × {n}", "ms": ms, "values": [loss]}
        row |= {"epoch": round(WSJ_SENTENCES / size * ms / 1000, 1)} if model == "c-pcfg" else {}
        yield row


def _emit(table: str, row: dict[str, Any]) -> None:
    print("ROW", json.dumps([table, row]))


def main(backend: str, name: str) -> None:
    warnings.filterwarnings("ignore", ".*arg_constraints")
    device = resolve_device(name)
    if backend != PEER:  # a model would go on with another back end
        choose(backend, torch.zeros(1, device=device), NT)
    machine = {package: version(package) for package in ("torch", "triton")} | {
        "python": platform.python_version(),
        "device": torch.cuda.get_device_name(device) if name == "cuda" else platform.machine(),
    }
    _emit("machine", machine)
    # Graphs come second, since a failed recording spoils the process.
    for graphs in [False, True] if name == "cuda" and backend != PEER else [False]:
        for measure in (_charts, _steps):
            for row in measure(backend, device, graphs):
                _emit("timings", {"backend": backend, "graphs": graphs} | row)
    # The profiler would slow whatever came after it.
    for model in () if backend == PEER else ("c-pcfg", "vc-pcfg"):
        stepper = stepper_for(model, device, **SMALL, backend=backend)
        work = partial(stepper, random_batch(stepper, *CHARTS[name][0]))
        _emit("launches", {"backend": backend, "model": model, "launches": _launches(work)})


if __name__ == "__main__":
    main(*sys.argv[1:])
