"""From corpora, vectors and settings to a model that is ready for its first step."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

import corpora
from corpora import InputError, Vocabulary
from corpora.support.digests import digest
from parser.checkpoint import DataRecord, Manifest, VectorRecord, checksum
from parser.models.lexicon import PretrainedLexicon
from parser.models.model import Model, seeded_model
from parser.settings import Settings
from parser.training.examples import Examples, Text, encode
from parser.vector_file import check_vectors, record_vectors

logger = logging.getLogger(__name__)

_SIZES = (
    *("model", "nonterminals", "preterminals", "symbol_size", "latent_size", "word_size"),
    *("encoder_size", "span_encoder_size", "joint_size"),
)


@dataclass(frozen=True)
class Prepared:
    manifest: Manifest
    model: Model
    train: Examples
    dev: Examples
    batch_size: int


def check_parts(
    settings: Settings, vectors: object, features: object, source: Manifest | None
) -> None:
    """Refuse, before anything is read, inputs that the model cannot use or do without."""
    if settings.grounded and features is None and source is None:
        raise InputError(
            "A vc-pcfg learns from images. Give --features, or choose another --model."
        )
    if not settings.grounded and features is not None:
        raise InputError(f"The model {settings.model} uses no image features. Add --model vc-pcfg.")
    if settings.shuffle_images and features is None and source is None:
        raise InputError("shuffle_images needs images. Add --model vc-pcfg and --features.")
    if source is None:
        return
    if vectors is not None and source.vectors is None:
        raise InputError("The model to adapt has learned word vectors. Leave out --vectors.")
    for key in _SIZES:
        if (fixed := getattr(source.settings, key)) != getattr(settings, key):
            raise InputError(
                f"The model to adapt has {key} = {fixed!r}. Leave that setting as it is."
            )


def prepare(
    text: Text,
    settings: Settings,
    vectors: str | Path | None,
    features: str | Path | None,
    seed: int,
    source: tuple[Manifest, Model] | None,
) -> Prepared:
    """``source`` is a model to adapt: its vocabulary grows by the new words."""
    vocabulary = Vocabulary.from_sentences(text.everything, settings.vocabulary_size)
    record = None if vectors is None else record_vectors(vectors)
    if source:
        vocabulary = Vocabulary(tuple(dict.fromkeys(source[0].vocabulary + vocabulary.words)))
        if source[0].vectors:
            record = record_vectors(check_vectors(source[0].vectors, vectors))
    train, dev = encode(text, vocabulary, features, seed if settings.shuffle_images else None)
    feature_size = train.features.shape[-1] if features is not None else 0
    if source:
        if feature_size not in (0, expected := source[0].data.feature_size):
            raise InputError(
                f"{features} has {feature_size} numbers an image, and the model to adapt takes "
                f"{expected}. Make the features with the same vision model."
            )
        feature_size = expected

    words: int | PretrainedLexicon = len(vocabulary)
    if record:
        words = _pretrained(vocabulary, record[0])
    model = seeded_model(settings, words, feature_size, seed)
    if source:
        _inherit(model, source[1])
    manifest = Manifest(
        settings=settings,
        seed=seed,
        data=DataRecord(
            corpus=text.name,
            fingerprint=digest(vocabulary.words, train.fingerprint(), dev.fingerprint()),
            sentences=len(train.words),
            mean_length=float(np.mean(train.lengths)),
            feature_size=feature_size,
        ),
        vectors=record
        and VectorRecord(path=record[0], digest=record[1], width=model.lexicon.input_size),
        adapted_from=checksum(source[1].state_dict()) if source else None,
        vocabulary=vocabulary.words,
        language=text.language,
    )
    size = settings.caption_batch_size if any(s.image for s in text.train) else settings.batch_size
    return Prepared(manifest, model, train, dev, size)


def _pretrained(vocabulary: Vocabulary, path: str) -> PretrainedLexicon:
    found = corpora.read_vectors(path, vocabulary.words)
    if not found.rows.keys() - {vocabulary.words[0]}:
        raise InputError(f"{path} has a vector for none of the training words. Give another file.")
    logger.info("%s of %s words have a vector", f"{len(found.rows):,}", f"{len(vocabulary):,}")
    missing = np.zeros(found.width, np.float32)
    table = np.stack([found.rows.get(word, missing) for word in vocabulary.words])
    pretrained = torch.tensor([word in found.rows for word in vocabulary.words])
    return PretrainedLexicon(torch.from_numpy(table), pretrained)


def _inherit(model: Model, source: Model) -> None:
    """Copy the weights. Only tables by word are longer, and their new rows start as their first.

    That is the row of ``<unk>``, unless the vector file has one for it.
    """
    inherited = source.state_dict()
    for name, tensor in model.state_dict().items():
        old = inherited[name]
        tensor[: len(old)] = old
        if len(old) and name not in ("lexicon.frozen", "lexicon.slots"):
            tensor[len(old) :] = old[0]
