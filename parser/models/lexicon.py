"""The two ways to hold words: learned for one vocabulary, or pretrained and exchangeable."""

import math
from typing import Any, Literal

import torch
from torch import Tensor, nn

from parser.settings import Settings

Reader = Literal["latent", "spans"]


class _LogNormaliser(torch.autograd.Function):
    """log Σ_w exp(state · table[w] + bias[w]), with one ``[states, words]`` array in all."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, table: Tensor, bias: Tensor) -> Tensor:
        weights = torch.addmm(bias, states, table.T)
        peak = weights.amax(1, keepdim=True).nan_to_num(neginf=0.0)
        # Terms below e^-60 of the largest change nothing, and denormal ones are slow.
        total = weights.sub_(peak).clamp_(min=-60).exp_().sum(1)
        ctx.save_for_backward(states, table, weights, total)
        return total.log() + peak[:, 0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        states, table, weights, total = ctx.saved_tensors
        share = gradient / total
        by_table = weights.T @ (states * share[:, None]) if ctx.needs_input_grad[1] else None
        by_bias = share @ weights if ctx.needs_input_grad[2] else None
        return (weights @ table) * share[:, None], by_table, by_bias


def _log_normaliser(states: Tensor, table: Tensor, bias: Tensor) -> Tensor:
    """``[batch, T, size]`` states to ``[batch, 1, T]``: once a sentence, not once a token."""
    return _LogNormaliser.apply(states.flatten(0, 1), table, bias).view(len(states), 1, -1)


class LearnedLexicon(nn.Module):
    """An output layer over the vocabulary, and an embedding for each encoder."""

    def __init__(self, words: int, settings: Settings) -> None:
        super().__init__()
        self.size, self.input_size = settings.symbol_size, settings.word_size
        self.output = nn.Linear(self.size, words)
        readers = {"latent": settings.latent_size, "spans": settings.grounded}
        self.inputs = nn.ModuleDict(
            {name: nn.Embedding(words, self.input_size) for name, used in readers.items() if used}
        )

    def vectors(self, words: Tensor, reader: Reader) -> Tensor:
        return self.inputs[reader](words)

    def log_probabilities(self, states: Tensor, words: Tensor) -> Tensor:
        """log p(word | preterminal) as ``[batch, n, T]``."""
        table, bias = self.output.weight, self.output.bias
        scores = nn.functional.embedding(words, table) @ states.mT
        scores = scores + nn.functional.embedding(words, bias[:, None])
        return scores - _log_normaliser(states, table, bias)


class PretrainedLexicon(nn.Module):
    """Frozen vectors, with learned rows for the words that ``slots`` does not mark as −1.

    Rows past ``normalised`` are scored like the others, but take no part in the normaliser.
    """

    frozen: Tensor
    slots: Tensor

    def __init__(self, frozen: Tensor, pretrained: Tensor, normalised: int | None = None) -> None:
        super().__init__()
        self.size = self.input_size = frozen.shape[1]
        self.normalised = len(frozen) if normalised is None else normalised
        self.register_buffer("frozen", frozen)
        self.register_buffer("slots", torch.where(pretrained, -1, (~pretrained).cumsum(0) - 1))
        self.learned = nn.Parameter(frozen.new_zeros(int((~pretrained).sum()), self.size))

    def vectors(self, words: Tensor, reader: Reader | None = None) -> Tensor:
        vectors = nn.functional.embedding(words, self.frozen)
        if not len(self.learned):
            return vectors
        slots = self.slots[words]
        learned = nn.functional.embedding(slots.clamp(min=0), self.learned)
        return torch.where(slots[..., None] < 0, vectors, learned)

    def log_probabilities(self, states: Tensor, words: Tensor) -> Tensor:
        """log p(word | preterminal) as ``[batch, n, T]``."""
        table = self.frozen[: self.normalised]
        absent = torch.where(self.slots[: self.normalised] < 0, 0.0, -math.inf).to(table.dtype)
        normaliser = _log_normaliser(states, table, absent)
        if len(self.learned):
            no_bias = self.learned.new_zeros(len(self.learned))
            normaliser = normaliser.logaddexp(_log_normaliser(states, self.learned, no_bias))
        return self.vectors(words) @ states.mT - normaliser


Lexicon = LearnedLexicon | PretrainedLexicon
