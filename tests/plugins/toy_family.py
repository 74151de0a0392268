"""A model family from outside the packages: words choose where phrases start."""

from functools import cached_property

import torch
from torch import nn

import parser
from parser import chart


class Trees(parser.Distribution):
    """A grammar with one symbol of each kind, so that only the span scores tell trees apart."""

    def __init__(self, terms, span_scores, lengths):
        self.lengths, self.span_scores = lengths, span_scores
        self.grammar = terms, terms.new_zeros(1, 1, 2, 2), terms.new_zeros(1, 1)

    @cached_property
    def posterior(self):
        return chart.posterior(*self.grammar, self.lengths, span_scores=self.span_scores)

    @property
    def log_partition(self):
        return self.posterior.log_partition

    @property
    def span_marginals(self):
        return self.posterior.spans.sum(3)


class Toy(parser.Model):
    def __init__(self, settings, words, features):
        super().__init__(settings, words, features)
        self.state = nn.Parameter(torch.zeros(1, 1, self.lexicon.size))
        self.opens = nn.Embedding(words, 1)

    def forward(self, batch, lexicon):
        opens = nn.functional.pad(nn.functional.logsigmoid(self.opens(batch.words)), (0, 0, 0, 1))
        terms = lexicon.log_probabilities(self.state, batch)
        return Trees(terms, opens.expand(-1, -1, opens.shape[1]), batch.lengths)
