"""The GPU back end: sums in Triton kernels, one launch for each width. It decodes in torch."""

from importlib.util import find_spec

import lazy_loader
from torch import Tensor

from parser.chart.pytorch import best_bracketing, viterbi

__getattr__, *_ = lazy_loader.attach(__name__, submod_attrs={"tensors": ["posterior"]})
__all__ = ["best_bracketing", "refusal", "viterbi"]

# A program holds a number for each pair of nonterminals in its registers.
MOST_NONTERMINALS = 64


def refusal(scores: Tensor, nonterminals: int) -> str | None:
    if find_spec("triton") is None:
        return "needs Triton, which pip install 'pcfg-transfer[triton]' brings on Linux"
    from triton import knobs

    if not scores.is_cuda and not knobs.runtime.interpret:
        return f"needs a CUDA device, not {scores.device}"
    if nonterminals > MOST_NONTERMINALS:
        return f"holds at most {MOST_NONTERMINALS} nonterminals, not {nonterminals}"
    return None
