"""Loading a corpus by its name or path."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from corpora.catalogue.selection import (
    Selection,
    check_corpora,
    known_name,
    path_and_split,
    select,
    select_whole,
)
from corpora.catalogue.stream import NoSentencesError, SentenceStream
from corpora.formats import TEXT_FORMATS
from corpora.layouts import find_layout, splits_of
from corpora.layouts.layout import Layout
from corpora.support.decoding import STANDARD_INPUT
from corpora.support.digests import file_digest
from corpora.support.home import sample_or_path
from corpora.trees.bracket_reader import is_tree, read_items
from corpora.trees.corpus import Corpus
from corpora.trees.finding import Origin
from corpora.trees.language import PENN, overridden
from corpora.trees.reading import Reading, resolved
from corpora.trees.tokenising import as_sentences


def load(
    spec: str | Path | Sequence[Any],
    *,
    default_split: str = "test",
    format: str | None = None,
    reading: Reading | None = None,
) -> Corpus:
    """The cleaned sentences that ``spec``, a ``NAME[/GENRE][:SPLIT]`` or a path, selects.

    ``default_split`` applies when the name has no split. ``format`` overrides detection, and
    ``reading`` has the other options. ``spec`` may also be a list of trees (ours, NLTK's or bracket
    strings), which are cleaned as a file's are, or of sentences as ``as_sentences`` takes them.
    """
    reading = resolved(reading, input_format=format)
    if isinstance(spec, str | PathLike):
        corpus = SentenceStream(select(spec, default_split, reading)).corpus()
    elif any(map(is_tree, spec := list(spec))):
        trees = read_items(spec, Origin("trees, item {}".format), reading.input_format)
        layout = Layout("file", Path("the given trees"), (), reading=reading)
        corpus = SentenceStream(Selection(f"{len(spec):,} trees", layout)).corpus(trees)
    else:
        language = overridden(PENN, reading.changes)
        sentences = tuple(as_sentences(spec, language))
        return Corpus(f"{len(spec):,} sentences", sentences, language=language)
    return replace(corpus, reread=partial(_reread, spec, default_split, reading))


def _reread(spec: Any, default_split: str, earlier: Reading, reading: Reading) -> Corpus:
    return load(spec, default_split=default_split, reading=reading.over(earlier))


def split_of(spec: str | Path, split: str, reading: Reading) -> Selection | None:
    """A whole split of the corpus that a spec names, if it has that split."""
    whole = select_whole(spec, reading)
    has_it = split in splits_of(whole.layout)
    return replace(whole, name=f"{whole.name}:{split}", split=split) if has_it else None


def load_split(spec: str | Path, split: str, *, reading: Reading | None = None) -> Corpus | None:
    """The ``split`` of the corpus that ``spec`` names, in every genre and at every length.

    None if the corpus has no such split. ``reading`` is as for ``load``.
    """
    with suppress(NoSentencesError):
        if selection := split_of(spec, split, resolved(reading)):
            return SentenceStream(selection).corpus()
    return None


def registered_name(spec: str | Path) -> str | None:
    """The name of the corpus that ``spec`` selects from; None if ``spec`` is a path."""
    named = known_name(spec)
    return named.name if named else None


def fingerprint(
    spec: str | Path, *, default_split: str = "test", reading: Reading | None = None
) -> str:
    """A digest that changes when the data that ``spec`` selects does, but not when its files move.

    ``default_split`` and ``reading`` are as for ``load``.
    """
    return select(spec, default_split, resolved(reading)).fingerprint()


def file_fingerprint(path: str | Path) -> str:
    """A digest of the vectors, features or predictions at ``path``, which may be ``sample``."""
    return file_digest(sample_or_path(path, ""))


def is_raw_text(spec: str | Path, reading: Reading) -> bool:
    """Whether ``spec`` is a file of plain text with no trees beside it, a pipe, or ``-``."""
    if str(spec) == STANDARD_INPUT:
        return True
    check_corpora([spec])
    path, split = path_and_split(spec) or (Path(), None)
    if known_name(spec) or path.is_dir() or split:
        return False
    if not path.is_file():
        return True
    (document,) = find_layout(path, reading).documents
    return document.format in TEXT_FORMATS and document.trees is None
