"""What a model returns for a batch, whatever its family."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from corpora import InputError
from parser import chart
from parser.chart.problem import phrase_mask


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
    def labelled_marginals(self) -> Tensor:
        """``[batch, start, end, NT]``: the probability that a symbol covers exactly these words."""
        raise InputError("The matching loss needs labelled marginals, which this model lacks.")

    def cross_entropy(self, shares: Tensor) -> Tensor:
        """Summed over each sentence's spans, against the probabilities ``shares``."""
        spans = phrase_mask(self.lengths, shares.shape[1] - 1)
        marginals = self.span_marginals.clamp(1e-6, 1 - 1e-6)
        return (binary_cross_entropy(marginals, shares, reduction="none") * spans).sum((1, 2))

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
