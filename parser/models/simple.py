"""Simple PCFG (Liu, Yang, Kim and Tu 2023): children are independent, so symbols can be many.

With p(A → B C) = L[A, B] · R[A, C], a span needs only ℓ = Lβ and r = Rβ of its inside vector β, and
β(i, j) = Σₖ ℓ(i, k) ⊙ r(k, j). Autograd would keep n³ vectors; this outside pass keeps n².
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from parser.chart.backends import peak_of, phrase_mask
from parser.models.batches import Batch, pad
from parser.models.layers import Residual, SymbolLayer, symbol_network
from parser.models.lexicon import LearnedLexicon, Lexicon
from parser.models.model import Distribution, Model, RuleTable, symbol_names
from parser.settings import SHAPE, MarginalsOnly, Settings, Values

# Added to every rule's probability, so that no product of two can underflow.
_FLOOR = 1e-17
_RECIPES: dict[str, Values] = {
    "paper": {  # as in its authors' code, TN-PCFG
        "nonterminals": 4_096,
        "symbol_size": 512,
        "learning_rate": 2e-3,
        "batch_size": 16,
        "caption_batch_size": 16,
        "first_max_length": 40,
        "patience": 5,
    },
    "demo": {},
}
_ON_A_CPU = {
    "nonterminals": 512,
    "symbol_size": 256,
    "learning_rate": 2e-3,
    "sampled_words": 1_000,
    "fast_products": True,
}


class SimpleSettings(MarginalsOnly):
    #: Whose networks give the roots and the words. Checkpoints before version 3 have C-PCFG's.
    networks: Annotated[Literal["authors", "c-pcfg"], SHAPE] = "authors"

    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        sizes = _RECIPES.get(preset, _ON_A_CPU)
        own = {**values, **sizes, "latent_size": 0, "decode": "mbr"}
        count = chosen.get("nonterminals", own["nonterminals"])
        return own | ({"preterminals": 2 * count} if type(count) is int else {})


class SimpleDistribution(Distribution):
    """``terms`` are log probabilities, as for the dense chart. ``children`` has probabilities
    ``[2·NT, NT+T]``, of the left child and then of the right, and ``roots`` has ``[NT]``.

    The marginals have no gradient.
    """

    def __init__(self, terms: Tensor, children: Tensor, roots: Tensor, batch: Batch) -> None:
        lengths, span_scores = batch.lengths, batch.span_scores
        n, self.lengths, peaks = terms.shape[1], lengths, peak_of(terms, 2)
        within = torch.arange(n, device=terms.device) < lengths[:, None]
        self._shift, self._words = (peaks[..., 0] * within).sum(1), (terms - peaks).exp()
        phrases, self._tags = children.split([len(roots), terms.shape[2]], 1)
        scores = terms.new_zeros(()) if span_scores is None else span_scores
        scores = torch.where(phrase_mask(lengths, n), scores, 0.0)
        self._inputs = self._words @ self._tags.T, phrases.contiguous(), roots, scores
        with torch.no_grad():
            self._chart = Chart(*self._inputs, lengths)

    @cached_property
    def log_partition(self) -> Tensor:
        return LogPartition.apply(self._chart, *self._inputs) + self._shift

    @cached_property
    @torch.no_grad()
    def _outside(self) -> tuple[Tensor, ...]:
        return self._chart.outside(torch.ones_like(self._shift), counting=False)

    @property
    def span_marginals(self) -> Tensor:
        return self._outside[3]

    def mbr(self) -> Tensor:
        """Each span and word has its likeliest symbol."""
        by_leaf, *_, symbols = self._outside
        labels = torch.where(super().mbr() < 0, -1, symbols)
        labels.diagonal(1, 1, 2).copy_((by_leaf @ self._tags * self._words).argmax(2))
        return labels


class _WordNetwork(SymbolLayer):
    """A linear layer and three residual ones, with a skip around them all."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.preterminals, settings, settings.symbol_size)
        self.layers = nn.Sequential(*(Residual(settings.symbol_size) for _ in range(3)))

    def forward(self, z: Tensor | None) -> Tensor:
        return self.layers(super().forward(z)) + self.embeddings


class SimplePCFG(Model):
    """``simple-pcfg``. A symbol has one embedding, and a network for each of its roles."""

    settings_type = SimpleSettings

    def __init__(self, settings: SimpleSettings, words: int | Lexicon, features: int) -> None:
        size, word_size = settings.symbol_size, None if isinstance(words, int) else words.size
        authors = settings.networks == "authors"
        if isinstance(words, int):
            words = LearnedLexicon(words, settings, spans=False, bias=not authors)
        super().__init__(settings, words, features)
        if authors:
            self.root = nn.Parameter(torch.empty(1, size))
            self.roots, self.word_layer = None, "preterminals.1"
            last = [nn.Linear(size, word_size)] if word_size else []
            self.preterminals = nn.Sequential(_WordNetwork(settings), *last)
        else:
            self.roots = symbol_network(1, settings, settings.nonterminals)
            self.preterminals = symbol_network(settings.preterminals, settings, word_size)
            self.word_layer = "preterminals.3"
        self.nonterminals = nn.Parameter(torch.empty(settings.nonterminals, size))
        self.as_parent, self.as_left, self.as_right = (nn.Linear(size, size) for _ in range(3))
        self.initialise()

    def _root_scores(self) -> Tensor:
        return self.root @ self.nonterminals.T if self.roots is None else self.roots(None)[0]

    def _children(self) -> Tensor:
        tags = self.preterminals.get_parameter("0.embeddings")
        symbols = torch.cat([self.nonterminals, tags])
        parents = self.nonterminals + self.as_parent(self.nonterminals).relu()
        sides = [symbols + side(symbols).relu() for side in (self.as_left, self.as_right)]
        return (parents @ torch.stack(sides).mT).softmax(2).flatten(0, 1) + _FLOOR

    def forward(self, batch: Batch, lexicon: Lexicon) -> SimpleDistribution:
        terms = lexicon.log_probabilities(self.preterminals(None), batch)
        roots = self._root_scores()[0].softmax(0) + _FLOOR
        return SimpleDistribution(terms, self._children(), roots, batch)

    def rule_tables(self, words: list[str]) -> Iterator[RuleTable]:
        phrases, tags = symbol_names(self.settings)
        yield RuleTable("root", ["ROOT"], phrases, self._root_scores().log_softmax(1))
        for kind, table in zip(("left", "right"), self._children().log().chunk(2), strict=True):
            yield RuleTable(kind, phrases, phrases + tags, table)
        every_word = pad([range(len(words))]).to(self.device)
        terms = self.lexicon.log_probabilities(self.preterminals(None), every_word)
        yield RuleTable("word", tags, words, terms[0].T)


def _children(table: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Views ``[batch, start, split, ...]`` of the left and the right children of one width.

    A span's left value lies at ``table[:, start, end]``, and its right one at ``[:, end, start]``.
    """
    batch, size, _, *rest = table.shape
    whole, row, cell, *inner = table.stride()
    shape, strides = (batch, size - width, width - 1, *rest), (whole, row + cell, cell, *inner)
    left = table.as_strided(shape, strides, cell)
    return left, table.as_strided(shape, strides, width * row + cell)


def _spans(table: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Views ``[batch, start, ...]`` of the left and the right values of one width."""
    left, right = (table.diagonal(offset, 1, 2).movedim(-1, 1) for offset in (width, -width))
    return left, right


def _put(table: Tensor, width: int, values: Tensor) -> None:
    for target, half in zip(_spans(table, width), values.chunk(2, 2), strict=True):
        target.copy_(half)


class Chart:
    """The inside pass, in scaled probabilities.

    ``leaves`` is ``[batch, n, 2·NT]``, each word's ℓ and r; ``rules`` is ``[2·NT, NT]``, L above R
    for the children that are nonterminals; ``roots`` is ``[NT]``. All are probabilities.
    """

    def __init__(
        self, leaves: Tensor, rules: Tensor, roots: Tensor, span_scores: Tensor, lengths: Tensor
    ) -> None:
        (batch, n, _), tiny = leaves.shape, torch.finfo(leaves.dtype).tiny
        self.rules, self.roots, self.lengths = rules, roots, lengths
        self.sides = leaves.new_empty(batch, n + 1, n + 1, len(roots))
        scales = leaves.new_zeros(batch, n + 1, n + 1)
        _put(self.sides, 1, leaves)
        self.widths: dict[int, tuple[Tensor, Tensor]] = {}
        self.top = leaves.new_zeros(batch, len(roots))
        for width in range(2, n + 1):
            split_scales = torch.add(*_children(scales, width))
            weights = (split_scales - peak_of(split_scales, 2)).exp()[:, :, None]
            values = (weights @ torch.mul(*_children(self.sides, width)))[:, :, 0]
            peaks = values.amax(2, keepdim=True).clamp(min=tiny)
            inside = values / peaks
            scale = split_scales.amax(2) + peaks[..., 0].log() + span_scores.diagonal(width, 1, 2)
            for target in _spans(scales, width):
                target.copy_(scale)
            _put(self.sides, width, inside @ rules.T)
            self.widths[width] = inside, (weights / peaks[..., None]).mT
            self.top = torch.where(lengths[:, None] == width, inside[:, 0], self.top)
        self.total = (self.top @ roots).clamp(min=tiny)
        at_root = scales[:, 0].gather(1, lengths[:, None])[:, 0]
        self.log_partition = (self.total.log() + at_root).masked_fill(lengths < 2, -math.inf)

    def outside(self, seeds: Tensor, *, counting: bool) -> tuple[Tensor, ...]:
        """The gradients of Σ seed × log Z for the four inputs, then each span's likeliest symbol.

        With seeds of 1, the gradient of the span scores is the marginals. That of the rules is
        left at zero unless ``counting``.
        """
        by_side, by_rule = torch.zeros_like(self.sides), torch.zeros_like(self.rules)
        by_span = self.sides.new_zeros(self.sides.shape[:3])
        labels = torch.zeros_like(by_span, dtype=torch.long)
        shares = (seeds / self.total)[:, None]
        for width, (inside, weights) in reversed(self.widths.items()):
            both = torch.cat(_spans(by_side, width), 2)
            outside = both @ self.rules
            outside[:, 0] += shares * (self.lengths[:, None] == width) * self.roots
            if counting:
                by_rule.addmm_(both.flatten(0, 1).T, inside.flatten(0, 1))
            else:
                labels.diagonal(width, 1, 2).copy_((inside * outside).argmax(2))
            by_span.diagonal(width, 1, 2).copy_(torch.linalg.vecdot(inside, outside))
            by_split = weights * outside[:, :, None]
            siblings = reversed(_children(self.sides, width))
            for gradient, sibling in zip(_children(by_side, width), siblings, strict=True):
                gradient.addcmul_(by_split, sibling)
        by_leaf = torch.cat(_spans(by_side, 1), 2)
        return by_leaf, by_rule, (shares * self.top).sum(0), by_span, labels


class LogPartition(torch.autograd.Function):
    """Takes a ``Chart``, and the four tensors that it was made from, for their gradients."""

    @staticmethod
    def forward(ctx: Any, chart: Chart, *inputs: Tensor) -> Tensor:
        ctx.chart = chart
        return chart.log_partition.clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.chart.outside(seeds, counting=True)[:4]
