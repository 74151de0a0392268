"""What a back end of the chart provides, and the table of them."""

from importlib import import_module
from typing import Protocol, cast

from torch import Tensor

from parser.chart.problem import Derivation, Problem

# "auto" takes the first that does not refuse.
BACKENDS = {"compiled": "parser.chart.compiled", "torch": "parser.chart.pytorch"}


class Backend(Protocol):
    def refusal(self, scores: Tensor) -> str | None:
        """What it needs, if it does not support problems with the device and type of ``scores``."""

    def posterior(self, problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
        """log Z, the marginals (differentiable if ``with_spans``), and which are `trusted`."""

    def viterbi(self, problem: Problem) -> Derivation: ...

    def best_bracketing(self, scores: Tensor, lengths: Tensor) -> Tensor: ...


def choose(name: str, scores: Tensor) -> Backend:
    if name != "auto" and name not in BACKENDS:
        raise ValueError(f"backend must be one of {['auto', *BACKENDS]}, not {name!r}")
    for each in BACKENDS if name == "auto" else [name]:
        backend = cast(Backend, import_module(BACKENDS[each]))
        if not (refusal := backend.refusal(scores)):
            return backend
    raise ValueError(f"the {name} back end {refusal}")
