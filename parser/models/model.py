"""What the model families share: their base class, and the distribution that it returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Set
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy

from corpora import InputError
from parser import chart
from parser.chart.backends import phrase_mask
from parser.families import family_named
from parser.models.batches import Batch
from parser.models.grounding import Grounding, Spans
from parser.models.layers import SymbolLayer
from parser.models.lexicon import LearnedLexicon, Lexicon
from parser.settings import EverySetting, Settings


class Distribution(ABC):
    """A weight for each binary tree over each sentence. Subclasses compute lazily, and once.

    ``lengths`` has each sentence's words. ``divergence`` is KL(q(z | sentence) ‖ p(z)) if the
    weights depend on a latent vector. Trees are given in the form of ``chart.Derivation.labels``.
    """

    lengths: Tensor
    divergence: Tensor | None = None

    @property
    @abstractmethod
    def log_partition(self) -> Tensor:
        """``[batch]``: the log of the summed weights, which for a grammar is log p(sentence)."""

    @property
    @abstractmethod
    def span_marginals(self) -> Tensor:
        """``[batch, start, end]``: the probability that a phrase covers exactly these words."""

    @property
    def labelled_marginals(self) -> Tensor:
        """``[batch, start, end, NT]``: the probability that a symbol covers exactly these words."""
        raise InputError("The matching loss needs labelled marginals, which this model lacks.")

    def cross_entropy(self, shares: Tensor) -> Tensor:
        """Summed over each sentence's spans, against the probabilities ``shares``."""
        spans = phrase_mask(self.lengths, shares.shape[1] - 1)
        marginals = self.span_marginals.clamp(1e-6, 1 - 1e-6)
        return (binary_cross_entropy(marginals, shares, reduction="none") * spans).sum((1, 2))

    @property
    def lower_bound(self) -> Tensor:
        """The log partition less the divergence: at a sample of z, the variational bound."""
        return self.log_partition - (0 if self.divergence is None else self.divergence)

    def mbr(self) -> Tensor:
        """The trees with the most correct spans in expectation."""
        chosen = chart.best_bracketing(self.span_marginals.detach(), self.lengths)
        return torch.where(chosen, 0, -1)

    def viterbi(self) -> Tensor:
        """The likeliest derivations."""
        raise InputError("This model has no Viterbi decoder. Use --decode mbr.")


class Symbols(NamedTuple):
    """What a treebank puts over several words and over one, top first: "S VP", "NP PRP"."""

    phrases: tuple[str, ...]
    preterminals: tuple[str, ...]


class RuleTable(NamedTuple):
    """Rules of one ``kind``, as log probabilities ``[parents, children]``."""

    kind: str
    parents: list[str]
    children: list[str]
    log_probabilities: Tensor


class Model(nn.Module):
    """A family's base class: it adds its weights in ``__init__``, and defines ``forward``.

    ``settings`` are the resolved ones, ``words`` is the vocabulary's size or its frozen vectors,
    and ``features`` the width of an image's features or of a text encoder's states. In training,
    each sentence comes with ``noise_size`` standard normal numbers.
    """

    #: The class of its settings.
    settings_type: ClassVar[type[Settings]] = EverySetting
    #: Which of vectors, encoder, images and teachers it can use, and which it cannot do without.
    takes: ClassVar[Set[str]] = {"vectors", "teachers"}
    needs: ClassVar[Set[str]] = set()
    #: Whether it gives the words a probability. If not, it learns from teachers alone.
    generative: ClassVar[bool] = True
    #: The linear layer from a preterminal's state to frozen vectors, if it has one.
    word_layer = ""
    #: A treebank's labels and tags, if it takes labels and a teacher had them.
    symbols: Symbols | None = None
    grounding: Grounding | None

    def __init__(self, settings: Settings, words: int | Lexicon, features: int) -> None:
        super().__init__()
        self.settings, self.grounding, self.noise_size = settings, None, settings.latent_size
        self.sees = features > 0 and "images" in self.takes
        self.lexicon = (
            LearnedLexicon(words, settings, self.sees) if isinstance(words, int) else words
        )

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def add_symbols(self, symbols: Symbols) -> None:
        """A family that takes labels adds the weights that choose among them."""
        self.symbols = symbols

    def initialise(self) -> None:
        """Give every matrix Xavier's initial values."""
        for name, parameter in self.named_parameters():
            if parameter.ndim == 2 and parameter.numel() and not name.endswith("bias"):
                nn.init.xavier_uniform_(parameter)
        for module in self.modules():
            if isinstance(module, SymbolLayer):
                module.initialise_as_one()

    def __call__(self, batch: Batch, lexicon: Lexicon) -> Distribution:
        if (own := self.span_scores(batch, lexicon)) is not None:
            given = 0 if batch.span_scores is None else batch.span_scores
            batch = batch._replace(span_scores=own + given)
        return super().__call__(batch, lexicon)

    def forward(self, batch: Batch, lexicon: Lexicon) -> Distribution:
        """The trees of a ``batch``, weighted by its span scores, with its words in ``lexicon``."""
        raise NotImplementedError

    def span_scores(self, batch: Batch, lexicon: Lexicon) -> Tensor | None:
        """A log weight for each span of a ``batch``, whose words are in ``lexicon``."""
        return None

    def losses(self, batch: Batch, trees: Distribution) -> dict[str, Tensor]:
        """The objectives by name: a loss for each sentence of a ``batch``, given its ``trees``."""
        found = {}  # those that need marginals come first, since the partition comes with those
        if batch.shared is not None:
            found["sharing"] = -(trees.span_marginals * batch.shared).sum((1, 2))
        # A grammar meets its teachers in the span scores instead, which weight its derivations.
        if batch.taught is not None and not self.generative:
            found["teacher"] = trees.cross_entropy(batch.taught)
        if trees.divergence is not None:
            found["kl"] = trees.divergence.clamp(max=self.settings.kl_cap or math.inf)
        if self.generative:
            found["language"] = -trees.log_partition
        return found

    def embedded_spans(self, batch: Batch, trees: Distribution) -> Spans | None:
        # The spans in the space of the images, if the batch has images and the family matches them.
        return None

    def rule_tables(self, words: list[str]) -> Iterator[RuleTable]:
        """The grammar over the vocabulary ``words``, if the family has one."""
        raise InputError(f"The model {self.settings.model} has no rules to show.")


def symbol_names(settings: Settings) -> tuple[list[str], list[str]]:
    """What trees and tables call the nonterminals and the preterminals."""
    phrases = [f"NT-{index}" for index in range(settings.nonterminals)]
    return phrases, [f"T-{index}" for index in range(settings.preterminals)]


def seeded_model(
    settings: Settings, words: int | Lexicon, width: int, seed: int, symbols: Symbols | None = None
) -> Model:
    """A new model on the CPU, so that it starts the same on any device."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = family_named(settings.model)(settings, words, width)
        if symbols:
            model.add_symbols(symbols)
    return model.eval()
