"""The GPU back end: sums in Triton kernels, one launch for each width. It decodes in torch."""

import os
import shutil
import sysconfig
from functools import cache
from pathlib import Path

import lazy_loader
from torch import Tensor

from parser.chart.pytorch import best_bracketing, viterbi

__getattr__, *_ = lazy_loader.attach(__name__, submod_attrs={"tensors": ["posterior"]})
__all__ = ["best_bracketing", "refusal", "viterbi"]

# A program holds a number for each pair of nonterminals in its registers.
MOST_NONTERMINALS = 64


@cache
def _is_installed() -> bool:
    """Older releases, which come with older torch, lack parts of the language that we use."""
    try:
        import triton
    except ImportError:
        return False
    return tuple(map(int, triton.__version__.split(".")[:2])) >= (3, 6)


@cache
def _can_build() -> bool:
    """Triton compiles a Python extension to launch its kernels, with these tools."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    headers = Path(sysconfig.get_path("include", "posix_prefix"))
    return bool(compiler) and (headers / "Python.h").exists()


def refusal(scores: Tensor, nonterminals: int) -> str | None:
    if not _is_installed():
        return "needs Triton 3.6 or later, which the extra [triton] brings on Linux"
    from triton import knobs

    if not scores.is_cuda and not knobs.runtime.interpret:
        return f"needs a CUDA device, not {scores.device}"
    if scores.is_cuda and not _can_build():
        return "needs a C compiler, gcc or clang, and Python.h, which python3-dev brings"
    if nonterminals > MOST_NONTERMINALS:
        return f"holds at most {MOST_NONTERMINALS} nonterminals, not {nonterminals}"
    return None
