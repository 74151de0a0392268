"""Simple PCFG (Liu, Yang, Kim and Tu 2023): children are independent, so symbols can be many."""

from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor, nn

from parser.chart.problem import peak_of, phrase_mask
from parser.declarations.simple import SimpleSettings
from parser.models.batches import Batch, pad
from parser.models.distribution import Distribution
from parser.models.grammar import Residual, SymbolLayer, symbol_network
from parser.models.lexicon import LearnedLexicon, Lexicon
from parser.models.model import Model, RuleTable, symbol_names
from parser.models.simple_chart import Chart, LogPartition
from parser.settings import Settings

# Added to every rule's probability, so that no product of two can underflow.
_FLOOR = 1e-17


class SimpleDistribution(Distribution):
    """``terms`` are log probabilities, as for the dense chart. ``children`` has probabilities
    ``[2·NT, NT+T]``, of the left child and then of the right, and ``roots`` has ``[NT]``.

    The marginals have no gradient.
    """

    def __init__(
        self,
        terms: Tensor,
        children: Tensor,
        roots: Tensor,
        lengths: Tensor,
        span_scores: Tensor | None,
    ) -> None:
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
    """A symbol has one embedding, and a network for each of its roles."""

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
        return SimpleDistribution(terms, self._children(), roots, batch.lengths, batch.span_scores)

    def rule_tables(self, words: list[str]) -> Iterator[RuleTable]:
        phrases, tags = symbol_names(self.settings)
        yield RuleTable("root", ["ROOT"], phrases, self._root_scores().log_softmax(1))
        for kind, table in zip(("left", "right"), self._children().log().chunk(2), strict=True):
            yield RuleTable(kind, phrases, phrases + tags, table)
        every_word = pad([range(len(words))]).to(self.device)
        terms = self.lexicon.log_probabilities(self.preterminals(None), every_word)
        yield RuleTable("word", tags, words, terms[0].T)
