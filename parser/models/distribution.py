"""What a model returns for a batch, whatever its family."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from corpora import InputError
from parser import chart


class Distribution(ABC):
    """A weight for each binary tree over each sentence. Subclasses compute lazily, and once.

    ``lengths`` has each sentence's words. ``divergence`` is KL(q(z | sentence) ‖ p(z)) if the
    weights depend on a latent vector. Trees are given in the form of ``chart.Derivation.labels``.
    """

    lengths: Tensor
    divergence: Tensor | None = None

    @property
    @abstractmethod
    def log_partition(self) -> Tensor:
        """``[batch]``: the log of the summed weights, which for a grammar is log p(sentence)."""

    @property
    @abstractmethod
    def span_marginals(self) -> Tensor:
        """``[batch, start, end]``: the probability that a phrase covers exactly these words."""

    @property
    def lower_bound(self) -> Tensor:
        """The log partition less the divergence: at a sample of z, the variational bound."""
        return self.log_partition - (0 if self.divergence is None else self.divergence)

    def mbr(self) -> Tensor:
        """The trees with the most correct spans in expectation."""
        chosen = chart.best_bracketing(self.span_marginals.detach(), self.lengths)
        return torch.where(chosen, 0, -1)

    def viterbi(self) -> Tensor:
        """The likeliest derivations."""
        raise InputError("This model has no Viterbi decoder. Use --decode mbr.")
