"""N-PCFG, C-PCFG and VC-PCFG: a probability for every rule A → B C."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import torch
from pydantic import model_validator
from torch import Tensor, nn

from parser import chart
from parser.chart.backends import usable
from parser.models.batches import Batch, pad
from parser.models.grounding import Grounding, Spans
from parser.models.layers import BiLSTM, SymbolLayer, symbol_network
from parser.models.lexicon import Lexicon
from parser.models.model import Distribution, Model, RuleTable, symbol_names
from parser.settings import DenseSettings, Settings, Values

_SMALL_LATENT_SIZE = 8


def _repairs(terms: Tensor) -> bool:
    """A training step on a GPU does not wait to learn whether a sentence underflowed."""
    return terms.is_cpu or not torch.is_grad_enabled()


class DenseDistribution(Distribution):
    """It keeps the chart's inputs. Marginals bring the partition along, so ask for them first."""

    def __init__(
        self, terms: Tensor, rules: Tensor, roots: Tensor, batch: Batch, backend: str
    ) -> None:
        self.terms, self.rules, self.roots = terms, rules, roots
        self.lengths, self.span_scores = batch.lengths, batch.span_scores
        self._rest = rules, roots, batch.lengths
        backend = usable(backend, terms, roots.shape[1])
        self._options: dict[str, Any] = {"span_scores": batch.span_scores, "backend": backend}
        self._repair = _repairs(terms)

    @cached_property
    def _posterior(self) -> chart.Posterior:
        log_z, spans = chart.posterior(
            self.terms, *self._rest, **self._options, repair=self._repair
        )
        # The NaN of a sentence that underflowed would reach the others, through their images.
        return chart.Posterior(log_z, spans if self._repair else spans.nan_to_num())

    @cached_property
    def log_partition(self) -> Tensor:
        if "_posterior" in vars(self):
            return self._posterior.log_partition
        return chart.log_partition(self.terms, *self._rest, **self._options, repair=self._repair)

    @property
    def labelled_marginals(self) -> Tensor:
        return self._posterior.spans

    @cached_property
    def span_marginals(self) -> Tensor:
        return self.labelled_marginals.sum(3)

    def mbr(self) -> Tensor:
        """Each span and word has its likeliest symbol."""
        with torch.enable_grad():
            self.terms = self.terms.detach().requires_grad_()
            vars(self).pop("_posterior", None)
            (tags,) = torch.autograd.grad(self._posterior.log_partition.sum(), self.terms)
        labels = torch.where(super().mbr() < 0, -1, self.labelled_marginals.argmax(3))
        labels.diagonal(1, 1, 2).copy_(tags.argmax(2))
        return labels

    def viterbi(self) -> Tensor:
        return chart.viterbi(self.terms, *self._rest, **self._options).labels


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

    def forward(self, z: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """The preterminals' states, for a lexicon, and log probabilities of rules and roots."""
        binary = self.binary(z).log_softmax(2).unflatten(2, (self.symbols, self.symbols))
        return self.preterminals(z), binary, self.roots(z)[:, 0].log_softmax(1)


class LatentEncoder(nn.Module):
    """q(z | sentence): a max-pooled BiLSTM gives a mean and a log variance."""

    def __init__(self, settings: DenseSettings, input_size: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(input_size, settings.encoder_size, settings.backend)
        self.output = nn.Linear(2 * settings.encoder_size, 2 * settings.latent_size)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        batch, n, _ = vectors.shape
        position = torch.arange(n, device=vectors.device)[:, None]
        # Each sentence is mirrored within its own length, so padding comes last both ways.
        mirror = ((lengths - 1 - position) % n)[..., None].expand(n, batch, vectors.shape[2])
        forwards = vectors.transpose(0, 1)
        both_ways = torch.stack([forwards, forwards.gather(0, mirror)]).flatten(1, 2)
        states = self.lstm.unroll(self.lstm.project(both_ways), [batch] * n)
        states = states.unflatten(1, (n, batch))  # [direction, n, batch, size]
        pooled = states.masked_fill((position >= lengths)[..., None], -math.inf).max(1).values
        return self.output(pooled.transpose(0, 1).flatten(1)).chunk(2, 1)


class DensePCFG(Model):
    """A grammar, with a latent vector if its settings say so, and grounding if it has images."""

    word_layer = "grammar.preterminals.3"

    def __init__(self, settings: DenseSettings, words: int | Lexicon, features: int) -> None:
        super().__init__(settings, words, features)
        size = self.lexicon.input_size
        self.grammar = Grammar(settings, None if isinstance(words, int) else size)
        self.encoder = LatentEncoder(settings, size) if settings.latent_size else None
        self.grounding = Grounding(settings, size, features) if self.sees else None
        self.initialise()

    def forward(self, batch: Batch, lexicon: Lexicon) -> DenseDistribution:
        """The sentences' grammars at z = mean + deviation × noise, or at the mean with no noise."""
        z = divergence = None
        if self.encoder is not None:
            z, log_variance = self.encoder(lexicon.vectors(batch.words, "latent"), batch.lengths)
            divergence = (z.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
            if batch.noise is not None:
                z = z + (log_variance / 2).exp() * batch.noise
        terms, rules, roots = self.rule_scores(batch, lexicon, z)
        trees = DenseDistribution(terms, rules, roots, batch, self.settings.backend)
        trees.divergence = divergence
        return trees

    def rule_scores(self, batch: Batch, lexicon: Lexicon, z: Tensor | None) -> tuple[Tensor, ...]:
        """The log probabilities ``terms``, ``rules`` and ``roots``, as the chart takes them."""
        states, rules, roots = self.grammar(z)
        return lexicon.log_probabilities(states, batch), rules, roots

    def rule_tables(self, words: list[str]) -> Iterator[RuleTable]:
        """The rules at the prior's mean, z = 0."""
        z = torch.zeros(1, self.settings.latent_size, device=self.device)
        every_word = pad([range(len(words))]).to(self.device)
        terms, binary, roots = self.rule_scores(every_word, self.lexicon, z)
        phrases, tags = symbol_names(self.settings)
        pairs = [f"{left} {right}" for left in phrases + tags for right in phrases + tags]
        yield RuleTable("root", ["ROOT"], phrases, roots)
        yield RuleTable("rule", phrases, pairs, binary[0].flatten(1))
        yield RuleTable("word", tags, words, terms[0].T)


class NeuralPCFG(DensePCFG):
    """``n-pcfg``: one grammar for all sentences."""

    class settings_type(DenseSettings):
        @model_validator(mode="after")
        def _has_no_latent_vector(self) -> Self:
            if self.latent_size:
                raise ValueError("an n-pcfg has no latent vector, so its latent_size must be 0")
            return self


class CompoundPCFG(DensePCFG):
    """``c-pcfg``: a latent vector gives each sentence its own grammar."""

    class settings_type(DenseSettings):
        @classmethod
        def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
            return {**values, "latent_size": values.get("latent_size", 64) or _SMALL_LATENT_SIZE}

        @model_validator(mode="after")
        def _has_a_latent_vector(self) -> Self:
            if not self.latent_size:
                raise ValueError("a c-pcfg with a latent_size of 0 is the model n-pcfg")
            return self


class GroundedPCFG(DensePCFG):
    """``vc-pcfg``: it also matches each caption's spans with its image."""

    class settings_type(DenseSettings):
        @classmethod
        def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
            return values

    takes, needs = frozenset({"vectors", "teachers", "images"}), frozenset({"images"})

    def embedded_spans(self, batch: Batch, trees: Distribution) -> Spans | None:
        if self.grounding is None or batch.images is None or not self.settings.alpha:
            return None
        marginals = trees.labelled_marginals
        vectors = self.lexicon.vectors(batch.words, "spans")
        return self.grounding.embed_spans(vectors, batch.lengths, marginals)

    def losses(self, batch: Batch, trees: Distribution) -> dict[str, Tensor]:
        spans, found = self.embedded_spans(batch, trees), {}
        if spans and self.grounding and batch.features is not None and batch.images is not None:
            found["matching"] = self.grounding.loss(spans, batch.features, batch.images)
        return found | super().losses(batch, trees)
