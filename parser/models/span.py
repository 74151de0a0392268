"""A parser that scores each span from a frozen text encoder's states at its two ends."""

import math
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad, softplus

from parser.chart.problem import phrase_mask
from parser.models.batches import Batch
from parser.models.lexicon import Lexicon
from parser.models.model import Distribution, Model
from parser.settings import HeadSettings, MarginalsOnly, Values

# Wider spans than this share one bias.
_WIDTHS = 40
_RECIPE = {
    "encoder": "sentence-transformers/all-MiniLM-L12-v2",
    "latent_size": 0,
    "learning_rate": 3e-3,
    "schedule": "one-cycle",
    "betas": (0.9, 0.999),
    "batch_size": 32,
    "caption_batch_size": 32,
    "first_max_length": 60,
    "max_length": 60,
    "epochs": 3,
    "fast_products": True,
    "decode": "mbr",
}


class SpanSettings(MarginalsOnly, HeadSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        """The presets are recipes for grammars. The span parser has one under any of them."""
        return _RECIPE


class SpanDistribution(Distribution):
    """Each span is a phrase with the sigmoid of its score, whatever the others are.

    The whole sentence always is one. The weights are of sets of spans, not of words, so the
    partition is no probability of the sentence.
    """

    def __init__(self, scores: Tensor, lengths: Tensor) -> None:
        mask = phrase_mask(lengths, scores.shape[1] - 1)
        position = torch.arange(scores.shape[1], device=scores.device)
        self._whole = (position[:, None] == 0) & (position == lengths[:, None, None])
        self._open, self._scores, self.lengths = mask & ~self._whole, scores, lengths

    @cached_property
    def log_partition(self) -> Tensor:
        return (softplus(self._scores) * self._open).sum((1, 2))

    @cached_property
    def span_marginals(self) -> Tensor:
        return self._scores.sigmoid() * self._open + self._whole

    def cross_entropy(self, shares: Tensor) -> Tensor:
        return self.log_partition - (shares * self._scores * self._open).sum((1, 2))


class SpanParser(Model):
    """A span starts with a word and the token before it, and ends with one and the token after."""

    settings_type, generative = SpanSettings, False
    takes = needs = frozenset({"encoder", "teachers"})
    settings: SpanSettings

    def __init__(self, settings: SpanSettings, words: int | Lexicon, features: int) -> None:
        super().__init__(settings, Lexicon(), features)
        size, self.noise_size = settings.boundary_size, features
        self.start, self.end = nn.Linear(2 * features, size), nn.Linear(2 * features, size)
        self.pair = nn.Parameter(torch.zeros(size + 1, size + 1))
        self.width_bias = nn.Parameter(-torch.arange(_WIDTHS + 1.0).clamp(min=1).log())

    def forward(self, batch: Batch, lexicon: Lexicon) -> SpanDistribution:
        assert batch.states is not None
        assert batch.places is not None
        states, rate = batch.states.float(), self.settings.dropout
        if batch.noise is not None:  # Gaussian dropout, with one draw for a whole sentence
            states = states * (1 + math.sqrt(rate / (1 - rate)) * batch.noise[:, None])
        sentence = torch.arange(len(states), device=states.device)[:, None]
        before, word, after = (states[sentence, batch.places + step] for step in (-1, 0, 1))
        starts = pad(gelu(self.start(torch.cat([before, word], 2))), (0, 1), value=1.0)
        ends = pad(gelu(self.end(torch.cat([word, after], 2))), (0, 1), value=1.0)
        scores = pad(starts @ self.pair @ ends.mT, (1, 0, 0, 1))  # [batch, start, end]
        position = torch.arange(scores.shape[1], device=states.device)
        scores = scores + self.width_bias[(position - position[:, None]).clamp(0, _WIDTHS)]
        scores = scores if batch.span_scores is None else scores + batch.span_scores
        return SpanDistribution(scores, batch.lengths)
