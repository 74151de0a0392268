"""What every model family has, and making a model from its settings."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from corpora import InputError
from parser.families import family_named
from parser.models.batches import Batch
from parser.models.distribution import Distribution
from parser.models.grounding import Grounding
from parser.models.lexicon import LearnedLexicon, Lexicon, PretrainedLexicon
from parser.settings import Settings


class RuleTable(NamedTuple):
    """Rules of one ``kind``, as log probabilities ``[parents, children]``."""

    kind: str
    parents: list[str]
    children: list[str]
    log_probabilities: Tensor


class Model(nn.Module):
    """A family's base class: it adds its weights in ``__init__``, and defines ``forward``.

    ``settings`` are the resolved ones, ``words`` is the vocabulary's size or its frozen vectors,
    and ``features`` the width of an image's features.
    """

    grounding: Grounding | None

    def __init__(self, settings: Settings, words: int | PretrainedLexicon, features: int) -> None:
        super().__init__()
        self.settings, self.grounding = settings, None
        self.lexicon = LearnedLexicon(words, settings) if isinstance(words, int) else words

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Batch, lexicon: Lexicon) -> Distribution:
        """The trees of a ``batch``, weighted by its span scores, with its words in ``lexicon``."""
        raise NotImplementedError

    def rule_tables(self, words: list[str]) -> Iterator[RuleTable]:
        """The grammar over the vocabulary ``words``, if the family has one."""
        raise InputError(f"The model {self.settings.model} has no rules to show.")


def seeded_model(
    settings: Settings, words: int | PretrainedLexicon, features: int, seed: int
) -> Model:
    """A new model on the CPU, so that it starts the same on any device."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return family_named(settings.model)(settings, words, features)
