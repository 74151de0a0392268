"""What a back end of the chart provides, and the table of them."""

import logging
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from torch import Tensor

from parser.chart.problem import Derivation, Problem

logger = logging.getLogger(__name__)

# "auto" takes the first that does not refuse. As torch refuses nothing, Triton is used only by
# name. It belongs before torch once `make gpu-check` has passed, and has found it faster.
BACKENDS = {
    "compiled": "parser.chart.compiled",
    "torch": "parser.chart.pytorch",
    "triton": "parser.chart.triton",
}


class Backend(Protocol):
    def refusal(self, scores: Tensor, nonterminals: int) -> str | None:
        """Why not, if it does not support a grammar of this size on the device of ``scores``."""

    def posterior(self, problem: Problem, with_spans: bool) -> tuple[Tensor, Tensor, Tensor]:
        """log Z, the marginals (differentiable if ``with_spans``), and which are `trusted`."""

    def viterbi(self, problem: Problem) -> Derivation: ...

    def best_bracketing(self, scores: Tensor, lengths: Tensor) -> Tensor: ...


def choose(name: str, scores: Tensor, nonterminals: int = 1) -> Backend:
    if name != "auto" and name not in BACKENDS:
        raise ValueError(f"backend must be one of {['auto', *BACKENDS]}, not {name!r}")
    for each in BACKENDS if name == "auto" else [name]:
        backend = cast(Backend, import_module(BACKENDS[each]))
        if not (refusal := backend.refusal(scores, nonterminals)):
            return backend
    raise ValueError(f"the {name} back end {refusal}")


def usable(name: str, scores: Tensor, nonterminals: int = 1) -> str:
    """The name or, with a warning, "auto": a model must open on devices that its back end lacks."""
    try:
        choose(name, scores, nonterminals)
    except ValueError as refusal:
        _warn_once(f"Using the setting backend=auto, since {refusal}")
        return "auto"
    return name


@cache
def _warn_once(message: str) -> None:
    logger.warning(message)
