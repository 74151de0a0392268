"""From corpora, vectors and settings to a model that is ready for its first step."""

import copy
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

import corpora
from corpora import InputError, TextEncoder, Vocabulary
from corpora.support.digests import digest
from parser.checkpoint import DataRecord, EncoderRecord, Manifest, VectorRecord, checksum
from parser.families import family_named, takers
from parser.models.lexicon import PretrainedLexicon
from parser.models.model import Model, seeded_model
from parser.settings import Settings
from parser.training.examples import Examples, encode
from parser.training.inheriting import Inheritance, check_sizes, inherit
from parser.training.teachers import Lessons, any_supervised
from parser.training.text import Text
from parser.vector_file import check_vectors, record_vectors

logger = logging.getLogger(__name__)

_OPTIONS = {
    "vectors": ("word vectors", "--vectors"),
    "images": ("image features", "--features"),
    "teachers": ("teachers' trees", "--teacher"),
}


@dataclass(frozen=True)
class Prepared:
    """``new_model`` makes the model that a seed starts from, on its device."""

    manifest: Manifest
    new_model: Callable[[int], Model]
    train: Examples
    dev: Examples


def check_parts(
    settings: Settings, vectors: object, features: object, teachers: object, source: Manifest | None
) -> None:
    """Refuse, before anything is read, inputs that the model cannot use or do without."""
    family, name = family_named(settings.model), settings.model
    given = {"vectors": vectors, "images": features, "teachers": teachers or None}
    for part, (what, option) in _OPTIONS.items():
        if given[part] is not None and part not in family.takes:
            remedy = f"Leave out {option}, or add --model {takers(part)}"
            raise InputError(f"The model {name} uses no {what}. {remedy}.")
        # A grounded model may go on learning from text alone.
        if given[part] is None and part in family.needs and not (source and part == "images"):
            raise InputError(f"The model {name} learns from {what}. Give {option}.")
    by_features = settings.shared_spans and settings.partners == "similar-images"
    shuffles_features = settings.shuffle_images and not settings.shared_spans
    if (by_features or shuffles_features) and features is None and not source:
        key = "partners = similar-images" if by_features else "shuffle_images"
        raise InputError(f"{key} needs images. Add --model {takers('images')} and --features.")
    if source:
        check_sizes(source.settings, settings)


def prepare(
    text: Text,
    settings: Settings,
    *,
    vectors: str | Path | None,
    features: str | Path | None,
    lessons: Lessons,
    revision: str | None,
    seed: int,
    source: Inheritance | None,
    earlier: Manifest | None,
    device: torch.device,
) -> Prepared:
    """``source`` is a model to start from, whose vocabulary grows by the new words. ``earlier`` is
    a run to go on with."""
    vocabulary = Vocabulary.from_sentences(text.everything, settings.vocabulary_size)
    if source:
        vocabulary = Vocabulary(tuple(dict.fromkeys(source.manifest.vocabulary + vocabulary.words)))
        if source.manifest.vectors:
            vectors = check_vectors(source.manifest.vectors, vectors)
    before = source.manifest if source else earlier
    encoder = None
    if settings.encoder is not None:
        known = before.encoder if before and before.settings.encoder == settings.encoder else None
        name, revision = (known.name, known.revision) if known else (settings.encoder, revision)
        encoder = TextEncoder(name, settings.encoder_layer, revision, str(device))
    train, dev = encode(
        text, vocabulary, settings, features, seed=seed, taught=lessons.spans, encoder=encoder
    )
    paired = train.images[train.images >= 0]
    by_image = settings.shared_spans and settings.partners == "same-image"
    if by_image and not source and len(paired.unique()) == len(paired):
        raise InputError(
            f"No two sentences of {text.name} describe one image, which shared_spans needs. "
            "Give captions with image ids, or add --set shared_spans=0."
        )
    feature_size = encoder.width if encoder else _feature_size(train, features, source)
    words: int | PretrainedLexicon = len(vocabulary)
    record = None
    if vectors is not None:
        kept = before.vectors if before else None
        encoding = kept.encoding if kept else text.reading.encoding
        words, record = _pretrained(vocabulary, vectors, kept.numbers if kept else True, encoding)

    def new_model(seed: int) -> Model:
        model = seeded_model(settings, copy.deepcopy(words), feature_size, seed)
        if source:
            inherit(model, source.model)
        return model.to(device)

    marked = bool(encoder or settings.training_punctuation_penalty)
    manifest = Manifest(
        settings=settings,
        seed=seed,
        data=DataRecord(
            corpus=text.name,
            fingerprint=digest(
                vocabulary.words, *(each.fingerprint(marked) for each in (train, dev))
            ),
            sentences=len(train.words),
            mean_length=float(np.mean(train.lengths)),
            feature_size=feature_size,
        ),
        vectors=record,
        adapted_from=checksum(source.model.state_dict()) if source else None,
        encoder=EncoderRecord(name=encoder.name, revision=encoder.revision, layer=encoder.layer)
        if encoder
        else None,
        teachers=lessons.names,
        supervised=any_supervised(
            lessons.supervised, source.manifest.supervised if source else False
        ),
        vocabulary=vocabulary.words,
        language=text.language,
    )
    return Prepared(manifest, new_model, train, dev)


def _feature_size(train: Examples, features: object, source: Inheritance | None) -> int:
    size = 0 if train.features is None else train.features.shape[-1]
    if source and size not in (0, expected := source.manifest.data.feature_size):
        raise InputError(
            f"{features} has {size} numbers an image, and the model to adapt takes "
            f"{expected}. Make the features with the same vision model."
        )
    return source.manifest.data.feature_size if source else size


def _pretrained(
    vocabulary: Vocabulary, vectors: str | Path, numbers: bool, encoding: str | None
) -> tuple[PretrainedLexicon, VectorRecord]:
    path, content = record_vectors(vectors)
    found = corpora.read_vectors(
        path, vocabulary.words, numbers=numbers, reading=corpora.Reading(encoding)
    )
    if not found.rows.keys() - {vocabulary.words[0]}:
        raise InputError(f"{path} has a vector for none of the training words. Give another file.")
    logger.info("%s of %s words have a vector", f"{len(found.rows):,}", f"{len(vocabulary):,}")
    missing = np.zeros(found.width, np.float32)
    table = np.stack([found.rows.get(word, missing) for word in vocabulary.words])
    pretrained = torch.tensor([word in found.rows for word in vocabulary.words])
    record = VectorRecord(
        path=path, digest=content, width=found.width, numbers=numbers, encoding=encoding
    )
    return PretrainedLexicon(torch.from_numpy(table), pretrained), record
