"""One model from its parts: a grammar, a lexicon, and optionally a latent vector and grounding."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from parser import chart
from parser.models.batches import Batch
from parser.models.encoders import LatentEncoder
from parser.models.grammar import Grammar, SymbolLayer
from parser.models.grounding import Grounding, Spans
from parser.models.lexicon import LearnedLexicon, Lexicon, PretrainedLexicon, Reader
from parser.settings import Settings


class Scores(NamedTuple):
    """The chart's three inputs, and KL(q(z | sentence) ‖ p(z)), which is 0 with no latent."""

    terms: Tensor
    rules: Tensor
    roots: Tensor
    divergence: Tensor


class Losses(NamedTuple):
    """For each sentence. With span scores, ``language`` is that of the weighted derivations."""

    language: Tensor
    matching: Tensor
    spans: Spans | None


class Model(nn.Module):
    def __init__(self, settings: Settings, words: int | PretrainedLexicon, features: int) -> None:
        """``words`` is a vocabulary's size or its frozen vectors; ``features`` an image's width."""
        super().__init__()
        self.settings = settings
        self.lexicon: Lexicon
        if isinstance(words, int):
            wanted: dict[Reader, bool] = {
                "latent": settings.latent_size > 0,
                "spans": settings.grounded,
            }
            readers = [reader for reader, used in wanted.items() if used]
            self.lexicon = LearnedLexicon(words, settings.symbol_size, settings.word_size, readers)
        else:
            self.lexicon = words
        size = self.lexicon.input_size
        self.grammar = Grammar(settings, None if isinstance(words, int) else size)
        self.encoder = LatentEncoder(settings, size) if settings.latent_size else None
        self.grounding = Grounding(settings, size, features) if settings.grounded else None
        for name, parameter in self.named_parameters():
            if parameter.ndim == 2 and parameter.numel() and not name.endswith("bias"):
                nn.init.xavier_uniform_(parameter)
        for module in self.modules():
            if isinstance(module, SymbolLayer):
                module.initialise_as_one()

    @property
    def device(self) -> torch.device:
        return self.grammar.binary.embeddings.device

    def scores(self, batch: Batch, lexicon: Lexicon | None = None) -> Scores:
        """The sentences' grammars at z = mean + deviation × noise, or at the mean with no noise."""
        lexicon = lexicon or self.lexicon
        z, divergence = None, self.grammar.binary.embeddings.new_zeros(len(batch.words))
        if self.encoder is not None:
            z, log_variance = self.encoder(lexicon.vectors(batch.words, "latent"), batch.lengths)
            divergence = (z.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
            if batch.noise is not None:
                z = z + (log_variance / 2).exp() * batch.noise
        states, rules, roots = self.grammar(z)
        return Scores(lexicon.log_probabilities(states, batch.words), rules, roots, divergence)

    def losses(self, batch: Batch, *, repair: bool = True) -> Losses:
        terms, rules, roots, divergence = self.scores(batch)
        problem = terms, rules, roots, batch.lengths
        if self.grounding is None or batch.features is None or batch.images is None:
            log_z = chart.log_partition(*problem, span_scores=batch.span_scores, repair=repair)
            return Losses(divergence - log_z, torch.zeros_like(log_z), None)
        log_z, posterior = chart.posterior(*problem, span_scores=batch.span_scores, repair=repair)
        vectors = self.lexicon.vectors(batch.words, "spans")
        spans = self.grounding.embed_spans(vectors, batch.lengths, posterior)
        matching = self.grounding.loss(spans, batch.features, batch.images)
        return Losses(divergence - log_z, matching, spans)


def seeded_model(
    settings: Settings, words: int | PretrainedLexicon, features: int, seed: int
) -> Model:
    """A new model on the CPU, so that it starts the same on any device."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return Model(settings, words, features)
