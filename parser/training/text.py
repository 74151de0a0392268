"""The text that a model trains on and is judged by: words and image ids, with no tree or tag."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import corpora
from corpora import Corpus, InputError, Language, Reading, Sentence
from corpora.catalogue.loading import is_raw_text
from corpora.trees.language import PENN
from corpora.trees.reading import DEFAULTS
from parser.families import family_named
from parser.settings import MAX_WORDS, Settings

logger = logging.getLogger(__name__)

#: A corpus by name or path, loaded, or as a list of sentences or trees.
CorpusLike = str | Path | Corpus | Sequence[Any]
_MOST_HELD_OUT = 2_000


@dataclass(frozen=True)
class Text:
    """``everything`` is the whole training text, from which the vocabulary is counted.

    ``captions`` has the sentences with images before any is left or held out, because an array of
    features with no ids follows their order. ``parts`` are the corpora as they were loaded, the
    dev text last; only the teacher ``gold`` looks at their trees.
    """

    name: str
    everything: list[Sentence]
    train: list[Sentence]
    dev: list[Sentence]
    captions: Corpus
    language: Language
    parts: tuple[Corpus, ...]
    reading: Reading


def gather_text(
    corpus: CorpusLike,
    unpaired: Sequence[CorpusLike],
    dev: CorpusLike | None,
    settings: Settings,
    reading: Reading = DEFAULTS,
    language: Language = PENN,
) -> Text:
    """Training and dev sentences of usable length; some are held out if there is no dev split.

    Raw text is split by the tokeniser of ``language``, which is that of a model to start from.
    """
    _check_names([corpus, *unpaired, dev])
    main, *extras = (_loaded(each, "train", reading, language) for each in (corpus, *unpaired))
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
    # Teachers may have trees for the training text alone, so their pupil holds some of it out.
    needs_teachers = "teachers" in family_named(settings.model).needs
    given = Corpus("dev", ())
    if dev is not None:
        given = _loaded(dev, "dev", reading, language)
    elif isinstance(corpus, str | Path) and not needs_teachers:
        given = (corpora.load_split(corpus, "dev", reading=reading) or given).dev_for(main)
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
    captions, parts = _captions(main, given), (main, *extras, given)
    return Text(name, everything, train, held, captions, main.language, parts, reading)


def bare_corpus(texts: Sequence[CorpusLike], reading: Reading, language: Language) -> Corpus:
    """The training text of several corpora as one, with words and punctuation alone."""
    _check_names(texts)
    parts = [_loaded(each, "train", reading, language) for each in texts]
    sentences = tuple(replace(each, image=None) for part in parts for each in _bare(part))
    return Corpus(" + ".join(part.name for part in parts), sentences, language=parts[0].language)


def _captions(main: Corpus, dev: Corpus) -> Corpus:
    sentences, images = [], []
    for part in (main, dev):
        sentences += [each for each in _bare(part) if each.image]
        images += [*part.images, *(each.image for each in part if each.image)]
    return Corpus(main.name, tuple(sentences), images=tuple(dict.fromkeys(images)))


def _check_names(texts: Sequence[Any]) -> None:
    corpora.check_corpora([each for each in texts if isinstance(each, str | Path)])


def _loaded(text: CorpusLike, split: str, reading: Reading, language: Language) -> Corpus:
    if isinstance(text, Corpus):
        return text
    has_own_tokeniser = language.tokeniser != PENN.tokeniser
    if has_own_tokeniser and isinstance(text, str | Path) and is_raw_text(text, reading):
        return corpora.read_text(text, language, reading=reading)
    return corpora.load(text, default_split=split, reading=reading)


def _bare(sentences: Corpus) -> list[Sentence]:
    return [replace(each, tags=None, tree=None) for each in sentences]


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
