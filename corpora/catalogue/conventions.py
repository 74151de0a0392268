"""The language record of a corpus: the same for all its genres and splits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from corpora.formats import READERS
from corpora.layouts.layout import Layout
from corpora.support.cache import cached
from corpora.support.decoding import ENCODING, encoded_as
from corpora.support.digests import digest, file_digest
from corpora.support.errors import InputError
from corpora.trees.language import PENN, TAGGED_BROWN, Language
from corpora.trees.notation import Notation
from corpora.trees.overrides import overridden
from corpora.trees.recognition import recognise
from corpora.trees.tree import Tree

_CACHE_VERSION = 1
_ANNOTATED = {*Notation, "spans", "sinica", "tagged"}
# A few trees tell Penn English. Any other treebank is read further, for its rarer tags.
_FEW_TREES, _MANY_TREES, _FEW_FILES = 200, 20_000, 20


def language_of(layout: Layout) -> Language:
    """The conventions that a layout's files show, with the user's changes."""
    with encoded_as(layout.encoding):
        language = _recognised(layout)
    if codes := sorted({each.language for each in layout.documents if each.language} - {"en"}):
        language = replace(language, name="-".join(codes), tokeniser="general")
    return overridden(language, layout.overrides)


def _recognised(layout: Layout) -> Language:
    if any(each.format == "tagged-brown" for each in layout.documents):
        return TAGGED_BROWN
    sources = [
        (each.genre, (each.trees, "trees") if each.trees else (each.path, each.format))
        for each in layout.documents
        if each.trees or each.format in _ANNOTATED
    ]
    files = [file for _, file in sources]
    of_genres = list(dict(reversed(sources)).values())[:_FEW_FILES]
    if recognise(list(_trees({*of_genres, *files[-2:]}, _FEW_TREES))) == PENN:
        return PENN
    key = (_CACHE_VERSION, ENCODING.get(), [(file_digest(path), format) for path, format in files])
    name = f"languages/{digest(str(layout.root))}"
    return cached(name, key, lambda: recognise(list(_trees(files, _MANY_TREES))))


def _trees(files: Sequence[tuple[Path, str]] | set[tuple[Path, str]], count: int) -> Iterator[Tree]:
    for path, format in sorted(files):
        with suppress(InputError):  # a fault is reported when its part of the corpus is read
            entries = islice(READERS[format](path), max(count // len(files), 20))
            yield from (each.content for each in entries if isinstance(each.content, Tree))
