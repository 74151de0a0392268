"""What a back end of the chart takes, gives and provides, and the table of them."""

import logging
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol, cast

import torch
from torch import Tensor

logger = logging.getLogger(__name__)
_warn_once = cache(logger.warning)

# "auto" takes the first that does not refuse. As torch refuses nothing, Triton is used only by
# name. It belongs before torch once `make gpu-check` has passed, and has found it faster.
BACKENDS = {
    "compiled": "parser.chart.compiled",
    "torch": "parser.chart.pytorch",
    "triton": "parser.chart.triton",
}


class Problem(NamedTuple):
    """A batch of sentences under their grammars, with shapes checked."""

    terms: Tensor  # [batch, n, T], zero past each length
    rules: Tensor  # [batch or 1, NT, NT+T, NT+T]
    roots: Tensor  # [batch, NT]
    span_scores: Tensor  # [batch, n+1, n+1], zero outside the sentence and for single words
    lengths: Tensor  # [batch]

    def to(self, dtype: torch.dtype) -> "Problem":
        terms, rules, roots, span_scores = (part.to(dtype) for part in self[:4])
        return Problem(terms, rules, roots, span_scores, self.lengths)


class Posterior(NamedTuple):
    """``spans[b, i, j, A]`` is the probability that A covers exactly the words ``i:j``."""

    log_partition: Tensor  # [batch]
    spans: Tensor  # [batch, n+1, n+1, NT]


class Derivation(NamedTuple):
    """``labels[b, i, j]`` is the nonterminal over the words ``i:j``, or −1 if there is none.

    ``labels[b, i, i + 1]`` is the preterminal of word i, counted from 0. A sentence that has no
    derivation has the score −∞ and no labels.
    """

    score: Tensor  # [batch]
    labels: Tensor  # [batch, n+1, n+1]


def floor_of(dtype: torch.dtype) -> float:
    """What the scaled charts add to every cell: more than underflow can take from it.

    The computed Z is then an upper bound. As Z is a polynomial with positive coefficients, it is
    too large by at most the posterior mass of the added amounts, which the outside pass gives.
    """
    return torch.finfo(dtype).tiny * 1e8


def trusted(log_partition: Tensor, floor_mass: Tensor) -> Tensor:
    """For each sentence, whether underflow cost it no more than rounding does."""
    return log_partition.isfinite() & (floor_mass < 8 * torch.finfo(log_partition.dtype).eps)


def peak_of(scores: Tensor, dim: int | tuple[int, ...]) -> Tensor:
    """The largest scores as constants to subtract, with 0 where all are −∞."""
    return scores.detach().amax(dim, keepdim=True).nan_to_num(neginf=0.0)


def phrase_mask(lengths: Tensor, n: int) -> Tensor:
    """``[batch, n+1, n+1]``: which spans have two words or more and lie within their sentence."""
    position = torch.arange(n + 1, device=lengths.device)
    return (position[:, None] + 2 <= position) & (position <= lengths[:, None, None])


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
