"""A parser that scores each span from a frozen text encoder's states at its two ends."""

import math
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gelu, pad, softplus

from corpora.support.devices import rounds_to_bfloat16
from parser import chart
from parser.chart.backends import phrase_mask
from parser.models.batches import Batch
from parser.models.lexicon import Lexicon
from parser.models.model import Distribution, Model, Symbols
from parser.settings import HeadSettings, MarginalsOnly, Values

# Wider spans than this share one bias.
_WIDTHS = 40
_CONTEXT_LAYERS = 2
# A span raises the expected F1 if its probability is over half of that F1 (Lipton et al. 2014).
_LIKELY = 0.4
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


class LabelledDistribution(SpanDistribution):
    """A span, given that it is a phrase, also has a distribution over symbols, as each word has.

    ``states`` are ``[batch, n, width]``: those of the words, of spans' starts and of their ends.
    """

    def __init__(
        self, scores: Tensor, lengths: Tensor, labeller: "Labeller", *states: Tensor
    ) -> None:
        super().__init__(scores, lengths)
        words, self._starts, self._ends = states
        self._labeller, self._preterminals = labeller, labeller.preterminals(words)

    def _phrases(self, is_phrase: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
        """The index of each tree's phrases, and their symbols' scores ``[batch, n − 1, symbols]``.

        A flatter tree is padded with other spans, so that the shapes do not depend on the trees.
        """
        n = is_phrase.shape[1] - 1
        places = is_phrase.triu(2).flatten(1).float().topk(n - 1).indices
        row = torch.arange(len(places), device=places.device)[:, None]
        start, end = places // (n + 1), places % (n + 1)
        both = torch.cat([self._starts[row, start.clamp(max=n - 1)], self._ends[row, end - 1]], 2)
        return (row, start, end), self._labeller.phrases(both)

    @cached_property
    def span_marginals(self) -> Tensor:
        """A single word's is the probability that it has a phrase of its own."""
        alone = self._preterminals.softmax(2) @ self._labeller.has_phrase
        within = torch.arange(alone.shape[1], device=alone.device) < self.lengths[:, None]
        wider = self._scores.sigmoid() * self._open + torch.diag_embed(alone * within, 1)
        return wider.masked_fill(self._whole, 1)

    def symbol_loss(self, taught: Tensor) -> Tensor:
        (row, start, end), scores = self._phrases(taught >= 0)
        phrases = taught[row, start, end].where(end - start > 1, -1)
        pairs = (scores, phrases), (self._preterminals, taught.diagonal(1, 1, 2))
        losses = [cross_entropy(s.mT, t, ignore_index=-1, reduction="none") for s, t in pairs]
        return torch.cat(losses, 1).sum(1)

    def mbr(self) -> Tensor:
        """The trees whose phrases' probabilities exceed ``_LIKELY`` by most. They may be flat."""
        gains = (self.span_marginals.detach() - _LIKELY).relu()
        chosen = chart.best_bracketing(gains, self.lengths) & (gains > 0)
        table = torch.full_like(chosen, -1, dtype=torch.int64)
        index, scores = self._phrases(chosen)
        table[index] = scores.argmax(2).where(chosen[index], -1)
        # The word of a one-word sentence needs a phrase, to be the root.
        rooted = (self.lengths == 1)[:, None, None] * self._labeller.has_phrase
        table.diagonal(1, 1, 2).copy_((self._preterminals.softmax(2) + rooted).argmax(2))
        return table


class Labeller(nn.Module):
    """Scores a word's symbols from its state, and a phrase's from its two ends."""

    has_phrase: Tensor

    def __init__(self, symbols: Symbols, width: int, size: int) -> None:
        super().__init__()
        self.preterminals = nn.Linear(width, len(symbols.preterminals))
        last = nn.Linear(size, len(symbols.phrases))
        self.phrases = nn.Sequential(nn.Linear(2 * size, size), nn.GELU(), last)
        has_phrase = torch.tensor([" " in each for each in symbols.preterminals]).float()
        self.register_buffer("has_phrase", has_phrase, persistent=False)


class Context(nn.Module):
    """Residual BiLSTMs, which learn to read the frozen states for syntax."""

    def __init__(self, features: int, size: int) -> None:
        super().__init__()
        self.input = nn.Sequential(nn.Linear(features, 2 * size), nn.LayerNorm(2 * size))
        self.ahead, self.behind = (
            nn.ModuleList(nn.LSTM(2 * size, size, batch_first=True) for _ in range(_CONTEXT_LAYERS))
            for _ in range(2)
        )

    def forward(self, states: Tensor, keep: Tensor) -> Tensor:
        # The row of zeros on either side of a sentence is read too. Padding comes last both ways.
        counts = states.any(2).sum(1, keepdim=True) + 2
        position = torch.arange(states.shape[1], device=states.device)
        mirror = (counts - 1 - position) % len(position)
        sentence = torch.arange(len(states), device=states.device)[:, None]
        first, *others = keep.chunk(_CONTEXT_LAYERS + 1, 2)
        # An encoder has a few dimensions that are tens of times larger than the rest.
        states = self.input(states.asinh()) * first
        for ahead, behind, kept in zip(self.ahead, self.behind, others, strict=True):
            with torch.autocast("cpu", enabled=rounds_to_bfloat16(torch.device("cpu"))):
                both = ahead(states)[0], behind(states[sentence, mirror])[0][sentence, mirror]
            states = states + torch.cat(both, 2) * kept
        return states


class SpanParser(Model):
    """A span starts with a word and the token before it, and ends with one and the token after."""

    settings_type, generative = SpanSettings, False
    needs = frozenset({"encoder", "teachers"})
    takes = needs | {"labels"}
    settings: SpanSettings

    def __init__(self, settings: SpanSettings, words: int | Lexicon, features: int) -> None:
        super().__init__(settings, Lexicon(), features)
        size, context = settings.boundary_size, settings.context_size
        self.context = Context(features, context) if context else None
        self.width = 2 * context or features
        self.noise_size = self.width * (_CONTEXT_LAYERS + 1) if context else features
        self.start, self.end = nn.Linear(2 * self.width, size), nn.Linear(2 * self.width, size)
        self.pair = nn.Parameter(torch.zeros(size + 1, size + 1))
        self.width_bias = nn.Parameter(-torch.arange(_WIDTHS + 1.0).clamp(min=1).log())

    def add_symbols(self, symbols: Symbols) -> None:
        super().add_symbols(symbols)
        self.labeller = Labeller(symbols, self.width, self.settings.boundary_size)

    def forward(self, batch: Batch, lexicon: Lexicon) -> SpanDistribution:
        assert batch.states is not None
        assert batch.places is not None
        states, rate = batch.states.float(), self.settings.dropout
        keep = states.new_ones(1, 1, self.noise_size)
        if batch.noise is not None:  # Gaussian dropout, with one draw for a whole sentence
            keep = 1 + math.sqrt(rate / (1 - rate)) * batch.noise[:, None]
        states = self.context(states, keep) if self.context else states * keep
        sentence = torch.arange(len(states), device=states.device)[:, None]
        before, word, after = (states[sentence, batch.places + step] for step in (-1, 0, 1))
        starts = gelu(self.start(torch.cat([before, word], 2)))
        ends = gelu(self.end(torch.cat([word, after], 2)))
        scores = pad(starts, (0, 1), value=1.0) @ self.pair @ pad(ends, (0, 1), value=1.0).mT
        scores = pad(scores, (1, 0, 0, 1))  # [batch, start, end]
        position = torch.arange(scores.shape[1], device=states.device)
        scores = scores + self.width_bias[(position - position[:, None]).clamp(0, _WIDTHS)]
        scores = scores if batch.span_scores is None else scores + batch.span_scores
        if self.symbols is None:
            return SpanDistribution(scores, batch.lengths)
        return LabelledDistribution(scores, batch.lengths, self.labeller, word, starts, ends)

    def losses(self, batch: Batch, trees: Distribution) -> dict[str, Tensor]:
        found = super().losses(batch, trees)
        if batch.symbols is not None and isinstance(trees, LabelledDistribution):
            found["labels"] = trees.symbol_loss(batch.symbols)
        return found
