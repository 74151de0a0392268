"""The text that a model trains on: words and image ids, and never a tree or a tag."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import corpora
from corpora import Corpus, InputError, Language, Sentence, Vocabulary
from corpora.support.digests import digest
from parser.models.batches import Batch, pad
from parser.settings import MAX_WORDS, Settings

logger = logging.getLogger(__name__)

Source = str | Path | Corpus
_MOST_HELD_OUT = 2_000


@dataclass(frozen=True)
class Examples:
    """Encoded sentences of at least two words, each with a row of ``features`` or −1."""

    words: list[list[int]]
    images: Tensor
    features: Tensor

    @property
    def lengths(self) -> list[int]:
        return [len(words) for words in self.words]

    def batch(self, indices: Sequence[int], latent_size: int, rng: np.random.Generator) -> Batch:
        batch = pad([self.words[index] for index in indices])
        if latent_size:
            noise = rng.standard_normal((len(indices), latent_size), np.float32)
            batch = batch._replace(noise=torch.from_numpy(noise))
        images = self.images[list(indices)]
        if (images >= 0).any():
            batch = batch._replace(images=images, features=self.features[images.clamp(min=0)])
        return batch

    def fingerprint(self) -> str:
        content = hashlib.sha256(self.images.numpy().tobytes())
        content.update(self.features.numpy().tobytes())
        return digest(self.words, content.hexdigest())


@dataclass(frozen=True)
class Text:
    """``everything`` is the whole training text, from which the vocabulary is counted.

    ``captions`` has the sentences with images before any is left or held out, because an array of
    features with no ids follows their order.
    """

    name: str
    everything: list[Sentence]
    train: list[Sentence]
    dev: list[Sentence]
    captions: Corpus
    language: Language


def gather_text(
    corpus: Source, unpaired: Sequence[Source], dev: Source | None, settings: Settings
) -> Text:
    """Training and dev sentences of usable length; some are held out if there is no dev split."""
    corpora.check_corpora([corpus, *unpaired, *([] if dev is None else [dev])])
    main, *extras = (_loaded(source, "train") for source in (corpus, *unpaired))
    for note in dict.fromkeys(note for each in (main, *extras) for note in each.notes):
        logger.info("note: %s", note)
    name = " + ".join(each.name for each in (main, *extras))
    everything = _bare(main) + [replace(s, image=None) for each in extras for s in _bare(each)]
    train = [each for each in everything if 2 <= len(each.words) <= settings.max_length]
    if len(train) < len(everything):
        logger.info(
            "%s: leaving out %s of %s sentences, which have under 2 or over %d words",
            *(name, f"{len(everything) - len(train):,}", f"{len(everything):,}"),
            settings.max_length,
        )
    given = _loaded(dev, "dev") if dev is not None else _own_dev(corpus, main)
    held = [each for each in _bare(given) if 2 <= len(each.words) <= MAX_WORDS]
    if not held and dev is not None:
        raise InputError(f"{dev} has no sentence of two words or more. Give another dev corpus.")
    if not held:
        train, held = _hold_out(train, settings.holdout)
    if not train:
        raise InputError(
            f"{name} has too few sentences of 2 to {settings.max_length} words: training needs "
            "one to learn from and one to validate on. Give more text, or raise max_length."
        )
    return Text(name, everything, train, held, _captions(main, given), main.language)


def _captions(main: Corpus, dev: Corpus) -> Corpus:
    sentences, images = [], []
    for part in (main, dev):
        sentences += [each for each in _bare(part) if each.image]
        images += [*part.images, *(each.image for each in part if each.image)]
    return Corpus(main.name, tuple(sentences), images=tuple(dict.fromkeys(images)))


def _loaded(source: Source, split: str) -> Corpus:
    return source if isinstance(source, Corpus) else corpora.load(source, default_split=split)


def _bare(sentences: Corpus) -> list[Sentence]:
    return [replace(each, tags=None, tree=None) for each in sentences]


def _own_dev(source: Source, training: Corpus) -> Corpus:
    split = None if isinstance(source, Corpus) else corpora.load_split(source, "dev")
    return (split or Corpus("dev", ())).dev_for(training)


def _hold_out(sentences: list[Sentence], share: float) -> tuple[list[Sentence], list[Sentence]]:
    """The same sentences for every seed, and an image's captions all on one side."""
    keys = [each.image or position for position, each in enumerate(sentences)]
    groups = list(dict.fromkeys(keys))
    share = min(share, _MOST_HELD_OUT / max(len(sentences), 1))
    order = np.random.default_rng(0).permutation(len(groups))
    chosen = {groups[index] for index in order[: max(1, int(share * len(groups)))]}
    train = [each for each, key in zip(sentences, keys, strict=True) if key not in chosen]
    held = [each for each, key in zip(sentences, keys, strict=True) if key in chosen]
    logger.info("There is no dev split, so %s training sentences are held out", f"{len(held):,}")
    return train, held


def encode(
    text: Text, vocabulary: Vocabulary, features: str | Path | None, shuffle_seed: int | None
) -> tuple[Examples, Examples]:
    """Training and dev examples. A ``shuffle_seed`` deals the training images out at random."""
    table = {} if features is None else corpora.read_features(features, text.captions)

    def examples(sentences: list[Sentence]) -> Examples:
        images = dict.fromkeys(s.image for s in sentences if s.image and s.image in table)
        row = {image: index for index, image in enumerate(images)}
        rows = np.array([table[image] for image in images], np.float32)
        return Examples(
            [vocabulary.encode(each.words) for each in sentences],
            torch.tensor([row.get(each.image or "", -1) for each in sentences]),
            torch.from_numpy(rows),
        )

    train = examples(text.train)
    if shuffle_seed is not None:
        paired = (train.images >= 0).nonzero()[:, 0]
        order = np.random.default_rng(shuffle_seed).permutation(len(paired))
        train.images[paired] = train.images[paired[order]]
    return train, examples(text.dev)
