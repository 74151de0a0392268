"""The torch back end, which supports every problem on every device."""

from parser.chart.pytorch.logspace import best_bracketing, viterbi
from parser.chart.pytorch.scaled import posterior

__all__ = ["best_bracketing", "posterior", "refusal", "viterbi"]


def refusal(scores: object, nonterminals: int) -> None:
    return None
