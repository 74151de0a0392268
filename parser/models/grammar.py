"""Networks from symbol embeddings, and a latent vector if there is one, to rule probabilities."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from parser.settings import Settings


class Rules(NamedTuple):
    """The batch axis has size 1 where there is no latent vector."""

    states: Tensor  # [batch, T, size], which a lexicon turns into word probabilities
    binary: Tensor  # [batch, NT, NT+T, NT+T] log probabilities
    roots: Tensor  # [batch, NT] log probabilities


class SymbolLayer(nn.Module):
    """A linear layer over ``[symbol; z]``, held in halves so that each is computed only once."""

    def __init__(self, symbols: int, settings: Settings, size: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.empty(symbols, settings.symbol_size))
        self.symbol = nn.Linear(settings.symbol_size, size)
        latent = settings.latent_size
        self.latent = nn.Linear(latent, size, bias=False) if latent else None

    def initialise_as_one(self) -> None:
        """Xavier's bound for the whole layer, not for each half."""
        halves = [half.weight for half in (self.symbol, self.latent) if half is not None]
        bound = math.sqrt(6 / (len(halves[0]) + sum(half.shape[1] for half in halves)))
        for half in halves:
            nn.init.uniform_(half, -bound, bound)

    def forward(self, z: Tensor | None) -> Tensor:
        shared = self.symbol(self.embeddings)[None]
        return shared if self.latent is None else shared + self.latent(z)[:, None]


class Residual(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(size, size), nn.Linear(size, size)

    def forward(self, states: Tensor) -> Tensor:
        return states + self.second(self.first(states).relu()).relu()


def symbol_network(symbols: int, settings: Settings, outputs: int | None) -> nn.Sequential:
    """From z to a state for each symbol, through two residual blocks and perhaps one more layer."""
    size = settings.symbol_size
    last = [nn.Linear(size, outputs)] if outputs else []
    first = SymbolLayer(symbols, settings, size)
    return nn.Sequential(first, Residual(size), Residual(size), *last)


class Grammar(nn.Module):
    """The parameterisation of Kim, Dyer and Rush (2019), up to the scores of words."""

    def __init__(self, settings: Settings, word_size: int | None) -> None:
        """``word_size`` is the width of pretrained vectors, to which the states are projected."""
        super().__init__()
        nonterminals = settings.nonterminals
        self.symbols = nonterminals + settings.preterminals
        self.roots = symbol_network(1, settings, nonterminals)
        self.preterminals = symbol_network(settings.preterminals, settings, word_size)
        self.binary = SymbolLayer(nonterminals, settings, self.symbols**2)

    def forward(self, z: Tensor | None) -> Rules:
        binary = self.binary(z).log_softmax(2).unflatten(2, (self.symbols, self.symbols))
        return Rules(self.preterminals(z), binary, self.roots(z)[:, 0].log_softmax(1))
