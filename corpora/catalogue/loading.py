"""Loading a corpus by its name or path."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from corpora.catalogue.selection import Selection, check_corpora, known_name, select, select_all
from corpora.catalogue.stream import SentenceStream
from corpora.formats import TEXT_FORMATS
from corpora.layouts import find_layout, splits_of
from corpora.layouts.folders import trees_beside
from corpora.sample import sample_or_path
from corpora.support.decoding import STANDARD_INPUT
from corpora.support.digests import file_digest
from corpora.support.garbage import paused_collector
from corpora.trees.corpus import Corpus
from corpora.trees.lists import as_file, is_tree
from corpora.trees.tokenising import as_sentences


@paused_collector()
def load(
    spec: str | Path | Sequence[Any], *, default_split: str = "test", format: str | None = None
) -> Corpus:
    """The cleaned sentences that ``spec``, a ``NAME[/GENRE][:SPLIT]`` or a path, selects.

    ``default_split`` applies when the name has no split; ``format`` overrides detection.
    ``spec`` may also be a list of trees (ours, NLTK's or bracket strings), which are cleaned as a
    file's are, or of sentences as ``as_sentences`` takes them.
    """
    if not isinstance(spec, str | PathLike):
        return _from_list(list(spec), format)
    stream = SentenceStream(select(spec, default_split, format))
    return stream.corpus(tuple(stream))


def _from_list(items: list, format: str | None) -> Corpus:
    if not any(map(is_tree, items)):
        return Corpus(f"{len(items):,} sentences", tuple(as_sentences(items)))
    with as_file(items, "trees") as path:
        corpus = load(path, format=format)
    sentences = tuple(replace(each, id=each.id.rpartition("#")[2]) for each in corpus)
    notes = tuple(note.replace(str(path), "the given trees") for note in corpus.notes)
    return replace(corpus, name=f"{len(items):,} trees", sentences=sentences, notes=notes)


def split_of(spec: str | Path, split: str) -> Selection | None:
    """A whole split of the corpus that a spec names, if it has that split."""
    check_corpora([spec])
    named = known_name(spec)
    if named is None:
        return None
    everything = select_all(named.name)
    if split not in splits_of(everything.layout):
        return None
    return replace(everything, name=f"{named.name}:{split}", split=split)


@paused_collector()
def load_split(spec: str | Path, split: str) -> Corpus | None:
    """The ``split`` of the corpus that ``spec`` names, in every genre and at every length.

    None if the corpus has no such split; a path has none.
    """
    selection = split_of(spec, split)
    if selection is None:
        return None
    stream = SentenceStream(selection)
    sentences = tuple(each for part in selection.documents for each in stream.sentences(part))
    return stream.corpus(sentences) if sentences else None


def registered_name(spec: str | Path) -> str | None:
    """The name of the corpus that ``spec`` selects from; None if ``spec`` is a path."""
    named = known_name(spec)
    return named.name if named else None


def list_genres(spec: str | Path) -> tuple[str, ...]:
    """The genres that ``spec`` covers, without reading its sentences."""
    selection = select(spec, "all")
    return (selection.genre,) if selection.genre else selection.layout.genres


def fingerprint(spec: str | Path, *, default_split: str = "test") -> str:
    """A digest that changes when the data that ``spec`` selects does, but not when its files move.

    ``default_split`` is as in ``load``.
    """
    return select(spec, default_split).fingerprint()


def corpus_paths(spec: str | Path) -> tuple[Path, ...]:
    """Every file that ``spec`` may read, in any split, and the folder that it searches if any.

    Writing to one of these files, or anywhere in that folder, would change the corpus.
    """
    if str(spec) == STANDARD_INPUT:
        return ()
    check_corpora([spec])
    if (named := known_name(spec)) is None:
        path = Path(spec).expanduser().resolve()
        return (path, *trees_beside(path)) if path.is_file() else (path,)
    selection = select_all(named.name)
    layout = selection.layout
    files = (file for document in layout.documents for file in document.files)
    paths = (layout.root, *files, *layout.split_lists, selection.silver_trees)
    return tuple(dict.fromkeys(path.resolve() for path in paths if path))


def corpus_notes(spec: str | Path) -> tuple[str, ...]:
    """The notes that ``spec`` was registered with, and its layout's, without reading sentences."""
    return tuple(select(spec, "all").layout.notes)


def file_fingerprint(path: str | Path) -> str:
    """A digest of the vectors, features or predictions at ``path``, which may be ``sample``."""
    return file_digest(sample_or_path(path, ""))


def is_raw_text(spec: str | Path) -> bool:
    """Whether ``spec`` is a file of plain text with no trees beside it, a pipe, or ``-``."""
    if str(spec) == STANDARD_INPUT:
        return True
    check_corpora([spec])
    path = Path(spec).expanduser()
    if known_name(spec) or path.is_dir():
        return False
    if not path.is_file():
        return True
    (document,) = find_layout(path).documents
    return document.format in TEXT_FORMATS and document.trees is None
