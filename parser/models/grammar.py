"""The layers that grammars share: from symbol embeddings, and any latent vector, to states."""

import math

import torch
from torch import Tensor, nn

from parser.settings import Settings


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
