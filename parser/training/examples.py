"""Sentences as a model reads them, with whatever its objectives need beside the words."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import corpora
from corpora import Sentence, TextEncoder, TokenStates, Vocabulary
from corpora.support.digests import digest
from parser.models.batches import Batch, SpanScores, pad, span_table, with_states
from parser.settings import Settings
from parser.training.sharing import same_image, shared_spans, similar_images, similar_text
from parser.training.text import Text


@dataclass
class Examples:
    """Sentences of at least two words. ``images`` has each one's row of ``features``, or −1.

    ``taught`` has the share of teachers for each span, and ``shared`` its score among the caption's
    partners, where those are wanted. ``symbols`` has the number of a teacher's symbol, from 1.
    """

    sentences: list[Sentence]
    words: list[list[int]]
    images: Tensor
    features: Tensor | None = None
    taught: list[SpanScores] | None = None
    shared: list[SpanScores] | None = None
    symbols: list[SpanScores] | None = None
    encoder: TextEncoder | None = None

    @property
    def lengths(self) -> list[int]:
        return [len(words) for words in self.words]

    @cached_property
    def _states(self) -> list[TokenStates]:
        return self.encoder.encode(self.sentences) if self.encoder else []

    def batch(self, indices: Sequence[int], noise_size: int, rng: np.random.Generator) -> Batch:
        batch = pad([self.words[index] for index in indices])
        if noise_size:
            noise = rng.standard_normal((len(indices), noise_size), np.float32)
            batch = batch._replace(noise=torch.from_numpy(noise))
        images = self.images[list(indices)]
        if self.features is not None and (images >= 0).any():
            batch = batch._replace(images=images, features=self.features[images.clamp(min=0)])
        taught, shared, symbols = (
            span_table([each[index] for index in indices], batch.words.shape[1]) if each else None
            for each in (self.taught, self.shared, self.symbols)
        )
        symbols = None if symbols is None else symbols.long() - 1
        batch = batch._replace(taught=taught, shared=shared, symbols=symbols)
        return with_states(batch, [self._states[i] for i in indices]) if self.encoder else batch

    def fingerprint(self, with_punctuation: bool) -> str:
        """A digest of all that training reads. It must not change for a run of version 1."""
        content = hashlib.sha256(self.images.numpy().tobytes())
        if self.features is not None:
            content.update(self.features.numpy().tobytes())
        for spans in filter(None, (self.taught, self.symbols)):
            content.update(digest([sorted(each.items()) for each in spans]).encode())
        if with_punctuation:
            content.update(digest([(s.words, s.punctuation) for s in self.sentences]).encode())
        return digest(self.words, content.hexdigest())


def make_examples(
    text: Text,
    vocabulary: Vocabulary,
    settings: Settings,
    features: str | Path | None = None,
    seed: int = 0,
) -> tuple[Examples, Examples]:
    """Training and dev examples. They know their images only if the model is to use them."""
    table = None if features is None else corpora.read_features(features, text.captions)
    pictured = table is not None or settings.shared_spans > 0

    def examples(sentences: list[Sentence]) -> tuple[Examples, np.ndarray]:
        words = [vocabulary.encode(each.words) for each in sentences]
        names = dict.fromkeys(each.image for each in sentences if each.image and pictured)
        row = {name: index for index, name in enumerate(names)}
        true = np.array([row.get(each.image or "", -1) for each in sentences])
        dealt = true.copy()
        if settings.shuffle_images:
            dealt[true >= 0] = np.random.default_rng(seed).permutation(true[true >= 0])
        # Retrieval is measured with the true images, and never chooses anything.
        images = torch.from_numpy(true if sentences is text.dev else dealt)
        rows = torch.from_numpy(np.array([table[i] for i in names], np.float32)) if table else None
        return Examples(sentences, words, images, rows), dealt

    (train, train_images), (dev, dev_images) = examples(text.train), examples(text.dev)
    if settings.shared_spans:
        shared = _shared((train, dev), (train_images, dev_images), settings)
        train.shared, dev.shared = shared[: len(train.words)], shared[len(train.words) :]
    return train, dev


def _shared(
    splits: tuple[Examples, Examples], images: tuple[np.ndarray, np.ndarray], settings: Settings
) -> list[SpanScores]:
    """The scores of the training captions' spans, and then those of the dev captions'."""
    (train, dev), rest = splits, settings.remainder_weight
    if settings.partners == "same-image":
        return [
            scores
            for split, rows in zip(splits, images, strict=True)
            for scores in shared_spans(split.words, same_image(rows.tolist()), rest)
        ]
    words, known = train.words + dev.words, len(train.words)
    if settings.partners == "similar-text":
        partners = similar_text(words, known, settings.neighbours)
    elif train.features is None or not len(train.features):
        return []
    else:
        features = torch.cat([each.features for each in splits if each.features is not None])
        rows = [*images[0], *np.where(images[1] < 0, -1, images[1] + len(train.features))]
        partners = similar_images(features.numpy(), rows, known, settings.neighbours)
    return shared_spans(words, partners, rest, among=known)
