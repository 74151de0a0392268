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

    def opening(self, batch):
        return self.opens(batch.words)

    def forward(self, batch, lexicon):
        opens = nn.functional.pad(nn.functional.logsigmoid(self.opening(batch)), (0, 0, 0, 1))
        scores = opens.expand(-1, -1, opens.shape[1])
        scores = scores if batch.span_scores is None else scores + batch.span_scores
        return Trees(lexicon.log_probabilities(self.state, batch), scores, batch.lengths)


class SeeingSettings(parser.Settings):
    gaze: float = 1.0


class Seeing(Toy):
    """A family with a setting of its own, which learns from images."""

    settings_type, takes, needs = SeeingSettings, frozenset({"images"}), frozenset({"images"})

    def __init__(self, settings, words, features):
        super().__init__(settings, words, features)
        self.looks = nn.Linear(features, 1)

    def opening(self, batch):
        if batch.features is None:  # text is parsed without images
            return super().opening(batch)
        return super().opening(batch) * (
            1 + self.settings.gaze * self.looks(batch.features)[:, None]
        )
