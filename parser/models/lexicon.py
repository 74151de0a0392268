"""The two ways to hold words: learned for one vocabulary, or pretrained and exchangeable."""

import math
from typing import Any, Literal

import torch
from torch import Tensor, nn

from parser.models.batches import Batch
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


def _rows(table: Tensor, words: Tensor) -> Tensor:
    """Where the table has a gradient to add to, only these rows of it are touched."""
    return nn.functional.embedding(words, table, sparse=table.grad is not None and table.is_cpu)


class Lexicon(nn.Module):
    """A model's words. One that reads a text encoder's states has this empty lexicon."""

    size = input_size = 0

    def vectors(self, words: Tensor, reader: Reader) -> Tensor:
        """What one of the model's encoders reads for these words."""
        raise NotImplementedError

    def log_probabilities(self, states: Tensor, batch: Batch) -> Tensor:
        """log p(word | preterminal) as ``[batch, n, T]``, from states ``[batch or 1, T, size]``."""
        raise NotImplementedError


class LearnedLexicon(Lexicon):
    """An output layer over the vocabulary, and an embedding for each encoder."""

    def __init__(self, words: int, settings: Settings, spans: bool, bias: bool = True) -> None:
        super().__init__()
        self.size, self.input_size = settings.symbol_size, settings.word_size
        self.output = nn.Linear(self.size, words, bias=bias)
        readers = {"latent": settings.latent_size, "spans": spans}
        self.inputs = nn.ModuleDict(
            {name: nn.Embedding(words, self.input_size) for name, used in readers.items() if used}
        )

    @property
    def bias(self) -> Tensor:
        table, bias = self.output.weight, self.output.bias
        return table.new_zeros(len(table)) if bias is None else bias

    def vectors(self, words: Tensor, reader: Reader) -> Tensor:
        return _rows(self.inputs[reader].get_parameter("weight"), words)

    def log_probabilities(self, states: Tensor, batch: Batch) -> Tensor:
        table, bias = self.output.get_parameter("weight"), self.bias
        scores = _rows(table, batch.words) @ states.mT
        scores = scores + nn.functional.embedding(batch.words, bias[:, None])
        if batch.sample is not None and batch.sample_weights is not None:
            biases = bias.index_select(0, batch.sample) + batch.sample_weights
            return scores - _log_normaliser(states, _rows(table, batch.sample), biases)
        return scores - _log_normaliser(states, table, bias)


class PretrainedLexicon(Lexicon):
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

    def log_probabilities(self, states: Tensor, batch: Batch) -> Tensor:
        return self.vectors(batch.words) @ states.mT - self._normaliser(states, batch)

    def _normaliser(self, states: Tensor, batch: Batch) -> Tensor:
        if batch.sample is not None and batch.sample_weights is not None:
            return _log_normaliser(states, self.vectors(batch.sample), batch.sample_weights)
        table = self.frozen[: self.normalised]
        absent = torch.where(self.slots[: self.normalised] < 0, 0.0, -math.inf).to(table.dtype)
        normaliser = _log_normaliser(states, table, absent)
        if len(self.learned):
            no_bias = self.learned.new_zeros(len(self.learned))
            normaliser = normaliser.logaddexp(_log_normaliser(states, self.learned, no_bias))
        return normaliser
