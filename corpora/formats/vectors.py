"""GloVe, word2vec, fastText and spaCy vectors, streamed so that only some words are kept."""

import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.support.decoding import decode_blocks, open_bytes, split_lines
from corpora.support.digests import archive_of, cached, file_digest, package_folder
from corpora.support.errors import excerpt, located
from corpora.support.home import sample_or_path
from corpora.trees.reading import Reading, resolved
from corpora.trees.vocabulary import normalise

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]
# A key, and a function that gives its vector: most rows are never needed.
Rows = Iterator[tuple[str, Callable[[], Vector]]]

_HEADER = re.compile(rb"(\d+) +(\d+) *\r?\n")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)", re.IGNORECASE)
_SPACES = re.compile(r"[ \t]+")
_NO_VECTORS = re.compile(r"/$|^__MACOSX/|(^|/)(\.|readme|licen[cs]e)", re.IGNORECASE)
_LOOKAHEAD = 20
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


def read_rows(path: Path, encoding: str | None = None) -> Rows:
    """Every key in order, whatever the format and compression."""
    if path.is_dir() or package_folder(path):
        yield from _spacy_rows(path)
        return
    with _open(path) as stream:
        start = stream.peek(4096)
        header = _HEADER.match(start)
        if header and _is_binary(start[header.end() :], int(header[2])):
            stream.readline()
            yield from _binary_rows(stream, path, int(header[1]), int(header[2]))
        else:
            blocks = decode_blocks(stream, path, encoding)
            yield from _text_rows(chain.from_iterable(map(split_lines, blocks)), path)


def _is_binary(rows: bytes, width: int) -> bool:
    first = rows.lstrip().partition(b"\n")[0].decode(errors="replace").split()
    spelt_out = len(first) > 1 and all(map(_NUMBER.fullmatch, first[1:][-width:-1] or first[1:2]))
    return not spelt_out and (bool(_NOT_TEXT.search(rows)) or not rows.isascii())


@contextmanager
def _open(path: Path) -> Iterator[io.BufferedReader]:
    archive = archive_of(path)
    if archive is None:
        with open_bytes(path) as stream:
            yield stream
        return
    try:
        with zipfile.ZipFile(archive) as files:
            names = [name for name in files.namelist() if not _NO_VECTORS.search(name)]
            chosen = names if archive == path else [path.relative_to(archive).as_posix()]
            if len(chosen) != 1 or chosen[0] not in names:
                choices = ", ".join(f"{archive}/{name}" for name in names) or "a file of vectors"
                cause = f"the archive holds {len(names)} files"
                raise located(archive, None, cause, f"Name one of them: {choices}")
            with files.open(chosen[0]) as member:
                yield io.BufferedReader(member)  # type: ignore[arg-type]
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError, OSError) as error:
        cause = f"the archive cannot be read ({error})"
        raise located(archive, None, cause, "Download it again, or unpack it") from error


def _text_rows(lines: Iterator[str], path: Path) -> Rows:
    stripped = (line.rstrip(" \t") for line in lines)
    numbered = ((number, line) for number, line in enumerate(stripped, 1) if line.strip())
    first = list(islice(numbered, _LOOKAHEAD))
    if not first:
        return
    promised = None
    widths = [_trailing_numbers(line.lstrip()) for _, line in first]
    header = re.fullmatch(r"\s*(\d+)\s+(\d+)", first[0][1])
    if header and (int(header[2]) == 1 or max(widths) > 1):
        promised, width = int(header[1]), int(header[2])
        del first[0]
    else:
        width = max(widths, key=lambda width: (widths.count(width), width))
    if not width:
        cause = f"{excerpt(first[0][1] if first else '')} is not a word followed by numbers"
        raise located(path, 1, cause, "Give GloVe's, word2vec's or fastText's format")
    count = 0
    for number, line in chain(first, numbered):
        key, _, values = line.partition(" ")
        if values.count(" ") != width - 1 or not (key and values) or "\t" in line:
            key, values = _split_odd_row(_SPACES.sub(" ", line), width, path, number)
        count += 1
        yield key, partial(_vector, values, path, number)
    if promised is not None and count < promised:
        cause = f"it ends after {count:,} of the {promised:,} vectors that its header promises"
        raise located(path, None, cause, "Download it again, or correct the header")


def _trailing_numbers(line: str) -> int:
    fields = _SPACES.split(line)[:0:-1]
    return next((at for at, each in enumerate(fields) if not _NUMBER.fullmatch(each)), len(fields))


def _split_odd_row(line: str, width: int, path: Path, number: int) -> tuple[str, str]:
    """A key may hold spaces (``. . .``) or be one, so the vector is the last fields."""
    fields, found = line.lstrip(" ").split(" "), _trailing_numbers(line.lstrip(" "))
    has_no_key = _NUMBER.fullmatch(fields[0]) and (line[0] == " " or "." in fields[0])
    if len(fields) == width and has_no_key:
        return " ", " ".join(fields)
    if found < width or (found > width and "." in fields[-width - 1]):
        key = excerpt(fields[0])
        cause = f"the row for {key} has {found} numbers where the others have {width}"
        raise located(path, number, cause, "Download the file again, or remove the row")
    return " ".join(fields[:-width]), " ".join(fields[-width:])


def _vector(values: str | bytes, path: Path, line: int | None = None) -> Vector:
    try:
        numbers = values.split(" ") if isinstance(values, str) else np.frombuffer(values, "<f4")
        with np.errstate(over="ignore"):
            vector = np.array(numbers, dtype=np.float32)
    except ValueError as error:
        remedy = "Write numbers like -0.25, with a decimal point"
        raise located(path, line, f"a value is not a number ({error})", remedy) from error
    if not np.isfinite(vector).all():
        raise located(path, line, "a vector is not finite", "Remove it, or train the vectors again")
    return vector


def _binary_rows(stream: io.BufferedReader, path: Path, count: int, width: int) -> Rows:
    buffer, at = b"", 0
    for row in range(count):
        while (space := buffer.find(b" ", at)) < 0 or len(buffer) <= space + 4 * width:
            more = stream.read(1 << 20)
            if not more:
                cause = f"it ends after {row:,} of the {count:,} vectors that its header promises"
                raise located(path, None, cause, "Download it again")
            buffer, at = buffer[at:] + more, 0
        key = buffer[at:space].lstrip(b"\n").decode(errors="replace")
        at = space + 1 + 4 * width
        yield key, partial(_vector, buffer[space + 1 : at], path)


def _spacy_rows(path: Path) -> Rows:
    try:
        import spacy
    except ImportError as error:
        cause = "a folder or package of vectors is read with spaCy, which is not installed"
        raise located(path, None, cause, "Install it with: pip install spacy") from error
    try:
        vocabulary = spacy.load(path if path.is_dir() else str(path), enable=[]).vocab
    except (OSError, ValueError, AttributeError) as error:
        remedy = "Give a file of vectors, or a pipeline such as en_core_web_lg"
        raise located(path, None, "this is no spaCy pipeline", remedy) from error
    table = np.asarray(vocabulary.vectors.data, dtype=np.float32)
    for key, row in vocabulary.vectors.key2row.items():
        if key in vocabulary.strings:
            yield vocabulary.strings[key], table[row].copy
