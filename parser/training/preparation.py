"""From text and a run's other inputs to a model that is ready for its first step."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import corpora
from corpora import InputError, Reading, TextEncoder, Vocabulary
from corpora.counting import Seen
from corpora.support.digests import digest
from corpora.support.home import SAMPLE, user_path
from corpora.trees.tree import have_labels
from parser import checkpoint
from parser.checkpoint import Checkpoint, DataRecord, EncoderRecord, Manifest, VectorRecord
from parser.families import family_named, takers
from parser.models.lexicon import LearnedLexicon, PretrainedLexicon
from parser.models.model import Model, seeded_model
from parser.settings import SHAPE, Settings
from parser.training.examples import make_examples
from parser.training.teachers import Teacher, teach_spans, teach_symbols, trees_of
from parser.training.text import Text

logger = logging.getLogger(__name__)

_OPTIONS = {
    "vectors": ("word vectors", "--vectors"),
    "images": ("image features", "--features"),
    "teachers": ("teachers' trees", "--teacher"),
}
_RIDGE = 1e-3


@dataclass(frozen=True)
class Inputs:
    """What a run is made from, beside its text. ``origin`` is a trained model to start from."""

    settings: Settings
    vectors: str | Path | None
    features: str | Path | None
    teachers: Sequence[Teacher]
    origin: Checkpoint | None
    encoder_revision: str | None
    seed: int
    device: torch.device

    def __post_init__(self) -> None:
        """Refuse, before anything is read, inputs that the model cannot use or do without."""
        settings, origin = self.settings, self.origin
        family, name = family_named(settings.model), settings.model
        given = {"vectors": self.vectors, "images": self.features, "teachers": self.teachers}
        for kind, (what, option) in _OPTIONS.items():
            if given[kind] and kind not in family.takes:
                remedy = f"Leave out {option}, or add --model {takers(kind)}"
                raise InputError(f"The model {name} uses no {what}. {remedy}.")
            # A grounded model may go on learning from text alone.
            if not given[kind] and kind in family.needs and not (origin and kind == "images"):
                raise InputError(f"The model {name} learns from {what}. Give {option}.")
        by_features = settings.shared_spans and settings.partners == "similar-images"
        shuffles_features = settings.shuffle_images and not settings.shared_spans
        if (by_features or shuffles_features) and not (self.features or origin):
            key = "partners = similar-images" if by_features else "shuffle_images"
            raise InputError(f"{key} needs images. Add --model {takers('images')} and --features.")
        if origin and (size := misfit(origin.manifest.settings, settings)):
            old = getattr(origin.manifest.settings, size)
            raise InputError(
                f"The model to adapt has {size} = {old!r}. Leave that setting as it is."
            )


class Prepared:
    """The ``train`` and ``dev`` examples, the text ``seen`` by teachers, and the ``manifest``.

    An origin's vocabulary grows by the new words. ``earlier`` is a run to go on with.
    """

    def __init__(self, text: Text, inputs: Inputs, earlier: Manifest | None) -> None:
        self._inputs, settings = inputs, inputs.settings
        origin = inputs.origin.manifest if inputs.origin else None
        device = str(inputs.device)
        teachers = [trees_of(t, text, settings, device, inputs.vectors) for t in inputs.teachers]
        self.seen = Seen.union([Seen.of(text.everything), *(each.seen for each in teachers)])
        vocabulary = Vocabulary.from_sentences(text.everything, settings.vocabulary_size)
        if origin:
            vocabulary = Vocabulary(tuple(dict.fromkeys(origin.vocabulary + vocabulary.words)))
        splits = make_examples(text, vocabulary, settings, inputs.features, inputs.seed)
        self.train, self.dev = splits
        if teachers:
            teach_spans(teachers, splits, settings)
        symbols = origin.symbols if origin else None
        labelling = next((each for each in teachers if have_labels(each.trees.values())), None)
        # A run that an earlier release began without labels goes on without them.
        takes = "labels" in family_named(settings.model).takes and (not earlier or earlier.symbols)
        if labelling and takes:
            symbols = teach_symbols(labelling, splits, symbols)
        paired = self.train.images[self.train.images >= 0]
        by_image = settings.shared_spans and settings.partners == "same-image"
        if by_image and not origin and len(paired.unique()) == len(paired):
            raise InputError(
                f"No two sentences of {text.name} describe one image, which shared_spans needs. "
                "Give captions with image ids, or add --set shared_spans=0."
            )
        encoder = self.train.encoder = self.dev.encoder = self._encoder(origin or earlier)
        self._words, vectors = self._lexicon(vocabulary, origin or earlier, text.reading.encoding)
        marked = bool(encoder or settings.training_punctuation_penalty)
        supervised = [each.supervised for each in (*teachers, origin) if each]
        weights = checkpoint.checksum(inputs.origin.model.state_dict()) if inputs.origin else None
        record = EncoderRecord.model_validate(encoder, from_attributes=True) if encoder else None
        self.manifest = Manifest(
            settings=settings,
            seed=inputs.seed,
            data=DataRecord(
                corpus=text.name,
                fingerprint=digest(vocabulary.words, *(s.fingerprint(marked) for s in splits)),
                sentences=len(self.train.words),
                mean_length=float(np.mean(self.train.lengths)),
                feature_size=encoder.width if encoder else self._image_width(origin),
            ),
            vectors=vectors,
            adapted_from=weights,
            encoder=record,
            teachers=tuple(each.name for each in teachers),
            supervised=any(supervised) or (None if None in supervised else False),
            symbols=symbols,
            vocabulary=vocabulary.words,
            language=text.language,
        )

    def new_model(self, seed: int) -> Model:
        """The model that a seed starts from, on its device."""
        inputs, width = self._inputs, self.manifest.data.feature_size
        words = copy.deepcopy(self._words)
        model = seeded_model(inputs.settings, words, width, seed, self.manifest.symbols)
        if inputs.origin:
            _inherit(model, inputs.origin.model)
        return model.to(inputs.device)

    def _encoder(self, before: Manifest | None) -> TextEncoder | None:
        settings, revision = self._inputs.settings, self._inputs.encoder_revision
        if (name := settings.encoder) is None:
            return None
        if before and before.encoder and before.settings.encoder == name:
            name, revision = before.encoder.name, before.encoder.revision
        device = str(self._inputs.device)
        return TextEncoder(name, settings.encoder_layer, revision, device, settings.lower_layer)

    def _image_width(self, origin: Manifest | None) -> int:
        width = 0 if self.train.features is None else self.train.features.shape[-1]
        if origin and width not in (0, origin.data.feature_size):
            raise InputError(
                f"{self._inputs.features} has {width} numbers an image, and the model to adapt "
                f"takes {origin.data.feature_size}. Make the features with the same vision model."
            )
        return origin.data.feature_size if origin else width

    def _lexicon(
        self, vocabulary: Vocabulary, before: Manifest | None, encoding: str | None
    ) -> tuple[int | PretrainedLexicon, VectorRecord | None]:
        """The frozen vectors and their record or, for learned words, only their number."""
        path, kept, numbers = self._inputs.vectors, before.vectors if before else None, True
        if kept:
            path = checkpoint.check_vectors(kept, path) if self._inputs.origin else path
            numbers, encoding = kept.numbers, kept.encoding
        if path is None:
            return len(vocabulary), None
        # The sample and spaCy pipelines go by a name that is no path.
        file = user_path(path)
        is_name = str(path) == SAMPLE or (len(file.parts) == 1 and not file.exists())
        path, words = str(path if is_name else file.resolve()), vocabulary.words
        content = corpora.file_fingerprint(path)
        found = corpora.read_vectors(path, words, numbers=numbers, reading=Reading(encoding))
        if not found.rows.keys() - {Vocabulary.UNKNOWN}:
            raise InputError(
                f"{path} has a vector for none of the training words. Give another file."
            )
        logger.info("%s of %s words have a vector", f"{len(found.rows):,}", f"{len(words):,}")
        missing = np.zeros(found.width, np.float32)
        table = torch.from_numpy(np.stack([found.rows.get(word, missing) for word in words]))
        record = VectorRecord(
            path=path, digest=content, width=found.width, numbers=numbers, encoding=encoding
        )
        return PretrainedLexicon(table, torch.tensor([w in found.rows for w in words])), record


def misfit(old: Settings, new: Settings) -> str | None:
    """A setting in which the old weights do not fit, if there is one."""
    fields = type(old).model_fields
    keys = ("model", *(key for key in fields if SHAPE in fields[key].metadata))
    return next((key for key in keys if getattr(old, key) != getattr(new, key, None)), None)


@torch.no_grad()
def _inherit(model: Model, origin: Model) -> None:
    """Copy the weights. Tables by word or symbol may be longer. A new word starts as the first.

    That is the row of ``<unk>``, unless the vector file has one for it.
    """
    inherited = origin.state_dict()
    if isinstance(origin.lexicon, LearnedLexicon) and isinstance(model.lexicon, PretrainedLexicon):
        inherited |= _refitted(model, model.lexicon, origin.lexicon, inherited)
    for name, tensor in model.state_dict().items():
        old = inherited.get(name, tensor)
        tensor[: len(old)] = old
        if len(old) and not name.startswith(("lexicon.frozen", "lexicon.slots", "labeller.")):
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
