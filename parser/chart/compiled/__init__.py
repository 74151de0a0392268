"""The CPU back end: kernels that numba compiles once and caches. A GPU run never imports them."""

import lazy_loader
from torch import Tensor

__getattr__, *_ = lazy_loader.attach(
    __name__, submod_attrs={"tensors": ["best_bracketing", "posterior", "viterbi"]}
)


def refusal(scores: Tensor, nonterminals: int) -> str | None:
    return None if scores.is_cpu else f"needs CPU tensors, not {scores.device}"
