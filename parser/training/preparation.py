"""From text and a run's other inputs to a model that is ready for its first step."""

import copy
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import corpora
from corpora import InputError, TextEncoder, Vocabulary
from corpora.support.digests import digest
from parser.checkpoint import (
    Checkpoint,
    DataRecord,
    EncoderRecord,
    Manifest,
    VectorRecord,
    check_vectors,
    checksum,
    record_vectors,
)
from parser.families import family_named, takers
from parser.models.lexicon import LearnedLexicon, PretrainedLexicon
from parser.models.model import Model, seeded_model
from parser.settings import SHAPE, Settings
from parser.training.examples import Examples, encode
from parser.training.teachers import Lessons, any_supervised
from parser.training.text import Text

logger = logging.getLogger(__name__)

_OPTIONS = {
    "vectors": ("word vectors", "--vectors"),
    "images": ("image features", "--features"),
    "teachers": ("teachers' trees", "--teacher"),
}
_RIDGE = 1e-3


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
        for key in reshaped(source.settings, settings):
            old = getattr(source.settings, key)
            raise InputError(
                f"The model to adapt has {key} = {old!r}. Leave that setting as it is."
            )


def prepare(
    text: Text,
    settings: Settings,
    *,
    vectors: str | Path | None,
    features: str | Path | None,
    lessons: Lessons,
    revision: str | None,
    seed: int,
    source: Checkpoint | None,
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


def _feature_size(train: Examples, features: object, source: Checkpoint | None) -> int:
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


def reshaped(old: Settings, new: Settings) -> list[str]:
    """The settings in which the old weights do not fit."""
    fields = type(old).model_fields
    keys = ("model", *(key for key in fields if SHAPE in fields[key].metadata))
    return [key for key in keys if getattr(old, key) != getattr(new, key, None)]


@torch.no_grad()
def inherit(model: Model, source: Model) -> None:
    """Copy the weights. Only tables by word are longer, and their new rows start as their first.

    That is the row of ``<unk>``, unless the vector file has one for it.
    """
    inherited = source.state_dict()
    if isinstance(source.lexicon, LearnedLexicon) and isinstance(model.lexicon, PretrainedLexicon):
        inherited = (
            model.state_dict()
            | inherited
            | _refitted(model, model.lexicon, source.lexicon, inherited)
        )
    for name, tensor in model.state_dict().items():
        old = inherited[name]
        tensor[: len(old)] = old
        if len(old) and name not in ("lexicon.frozen", "lexicon.slots"):
            tensor[len(old) :] = old[0]


def _refitted(
    model: Model, frozen: PretrainedLexicon, learned: LearnedLexicon, weights: dict[str, Tensor]
) -> dict[str, Tensor]:
    """The layers that meet words, for when each learned table is replaced by its best linear fit
    from the frozen vectors. Words count by Zipf's law, as a vocabulary is ordered by frequency."""
    known = (frozen.slots[: len(learned.output.weight)] < 0).nonzero()[:, 0]
    vectors, shares = frozen.frozen[known].double(), 1 / (known + 1.0)[:, None]
    # A constant for all words changes no softmax, and is fitted apart.
    vectors = torch.nn.functional.pad(vectors, (0, 1), value=1.0)
    moments = (vectors * shares).T @ vectors
    moments += _RIDGE * moments.diagonal().mean() * torch.eye(len(moments))

    def fit(table: Tensor) -> Tensor:
        return torch.linalg.solve(moments, (vectors * shares).T @ table[known].double()).float()

    if not model.word_layer:
        raise InputError("The model to adapt cannot change to frozen vectors. Leave out --vectors.")
    refitted = {
        f"{model.word_layer}.weight": fit(learned.output.weight)[:-1],
        f"{model.word_layer}.bias": fit(learned.bias[:, None])[:-1, 0],
    }
    for reader, table in learned.inputs.items():
        lstm = "encoder.lstm" if reader == "latent" else "grounding.encoder.lstm"
        mapped = weights[f"{lstm}.input"] @ fit(table.get_parameter("weight")).T
        refitted[f"{lstm}.input"] = mapped[..., :-1]
        refitted[f"{lstm}.bias"] = weights[f"{lstm}.bias"] + mapped[..., -1]
    return refitted
