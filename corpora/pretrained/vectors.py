"""Pretrained word vectors, streamed so that only the words asked for are kept."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from corpora.formats.vectors import Vector, read_rows
from corpora.support.digests import archive_of, cached, file_digest
from corpora.support.errors import located
from corpora.support.home import sample_or_path
from corpora.trees.reading import Reading, resolved
from corpora.trees.vocabulary import normalise

logger = logging.getLogger(__name__)

_CACHED_FROM_BYTES = 1 << 26


@dataclass(frozen=True)
class WordVectors:
    """The vectors that were found, by normalised word, and their common width."""

    width: int
    rows: dict[str, Vector] = field(repr=False)


def read_vectors(
    path: str | Path, words: Iterable[str], *, numbers: bool = True, reading: Reading | None = None
) -> WordVectors:
    """The vectors of normalised ``words``, from the file or spaCy pipeline at ``path``.

    The first of duplicate keys wins. A word with no key of its own takes the first key that
    differs from it only in case. With ``numbers``, a word such as ``Ns`` takes the first key
    such as ``1990s``; without, N is the letter. Name one file of a zip archive as
    ``archive.zip/file.txt``. ``reading`` has the encoding of a file that is not Unicode.
    """
    source, wanted = sample_or_path(path, "vectors.txt"), set(words)
    file, options = archive_of(source) or source, (numbers, resolved(reading).encoding)
    if not file.is_file() or file.stat().st_size < _CACHED_FROM_BYTES:
        return _look_up(source, wanted, *options)
    # One pass over all of GloVe is slow, and a study asks for the same words for every seed.
    logger.info("Looking up %s words in %s.", f"{len(wanted):,}", source)
    key = "vectors", file_digest(source), sorted(wanted), options
    return cached(key, lambda: _look_up(source, wanted, *options))


def _look_up(source: Path, wanted: set[str], numbers: bool, encoding: str | None) -> WordVectors:
    exact: dict[str, Vector] = {}
    cased: dict[str, Vector] = {}
    width, fold = 0, normalise if numbers else str.lower
    for key, vector in read_rows(source, encoding):
        width = width or len(vector())
        if key in wanted and not (numbers and "N" in key):
            if key not in exact:
                exact[key] = vector()
        elif (like := fold(key)) in wanted and like not in exact and like not in cased:
            cased[like] = vector()
    if not width:
        raise located(source, None, "it holds no vectors", "Give a GloVe or word2vec file")
    return WordVectors(width, cased | exact)
