"""Bytes to text: the one place that knows about compression, encodings and line ends."""

import gzip
import io
import json
import logging
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError, located

logger = logging.getLogger(__name__)

Hook = Callable[[dict[str, Any]], Any]

STANDARD_INPUT = "-"
_BLOCK = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"
#: The encoding of files that are not Unicode, if the user has named it.
ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)
_UNDECODED = re.compile("[\udc80-\udcff]")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A corpus is read in part for its conventions before it is read through.
_warn_once = lru_cache(maxsize=64)(logger.warning)


@contextmanager
def open_bytes(path: str | Path) -> Iterator[io.BufferedReader]:
    """Open a file or standard input, gzipped or not. A failure to read is an input error."""
    try:
        with ExitStack() as stack:
            stream: Any
            if str(path) == STANDARD_INPUT:
                stream = io.BufferedReader(io.BytesIO(sys.stdin.buffer.read()))
            else:
                stream = stack.enter_context(Path(path).open("rb"))
            if stream.peek(2).startswith(_GZIP_MAGIC):
                stream = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=stream)))
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = f"the compressed file is damaged ({error})"
        raise located(path, None, cause, "Download or compress it again") from error
    except OSError as error:
        cause = f"it cannot be read ({error.strerror or error})"
        raise located(path, None, cause, "Check the path") from error


@contextmanager
def encoded_as(encoding: str | None) -> Iterator[None]:
    """Within this block, read files that are not Unicode in ``encoding``, such as ``gb2312``."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Give one such as gb2312.") from None
    earlier = ENCODING.get()
    ENCODING.set(encoding or earlier)
    try:
        yield
    finally:
        ENCODING.set(earlier)


def decode_blocks(stream: io.BufferedReader, path: str | Path) -> Iterator[str]:
    """The text of a stream, in blocks of whole lines that end in a plain line feed."""
    line = 1
    for block in _unicode_blocks(stream, path, _BLOCK):
        if not block.isascii() and (odd := _UNDECODED.search(block)):
            block = _from_legacy(block, path, line + block.count("\n", 0, odd.start()))
        yield block
        line += block.count("\n")


def _unicode_blocks(stream: io.BufferedReader, path: str | Path, size: int) -> Iterator[str]:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    with io.TextIOWrapper(stream, encoding, "surrogateescape") as text, suppress(UnicodeError):
        while "\0" not in (block := text.read(size) + text.readline()):
            if not block:
                return
            # Joined files keep a byte-order mark in the middle.
            yield without_colours(block.replace("\ufeff", ""))
    remedy = "Give a text file; an archive other than gzip must be unpacked"
    raise located(path, None, "this is binary data, not text", remedy)


def _from_legacy(block: str, path: str | Path, line: int) -> str:
    remedy = "Name its encoding, as in --encoding gb2312"
    if encoding := ENCODING.get():
        try:
            return block.encode(errors="surrogateescape").decode(encoding)
        except UnicodeError as error:
            raise located(path, None, f"it is not {encoding} ({error})", remedy) from None
    # Latin-1's letters stand singly among ASCII ones. The bytes of other scripts come in runs.
    runs = [*filter(_UNDECODED.search, re.findall(r"[^\0-\x7f]+", block))]
    if 2 * len("".join(runs).encode(errors="surrogateescape")) > 3 * len(runs) + 1:
        raise located(path, line, "this is neither Unicode nor Latin-1 text", remedy)
    _warn_once(f"{path}, line {line}: not UTF-8, so read as Latin-1; see --encoding.")
    return _UNDECODED.sub(lambda odd: bytes([ord(odd[0]) & 255]).decode("cp1252", "replace"), block)


def without_colours(text: str) -> str:
    """Text without the colour codes that output saved from a terminal holds."""
    return COLOUR.sub("", text) if "\x1b" in text else text


def read_blocks(path: str | Path) -> Iterator[str]:
    """A file's text in blocks of whole lines."""
    with open_bytes(path) as stream:
        yield from decode_blocks(stream, path)


def read_head(path: Path) -> str:
    """The first few pages of a file, enough to tell its format."""
    with open_bytes(path) as stream:
        return next(_unicode_blocks(stream, path, 8192), "")[:16384]


def split_lines(block: str) -> list[str]:
    """Lines end at line feeds only, unlike in ``str.splitlines``, so files stay aligned."""
    return block.removesuffix("\n").split("\n")


def read_lines(path: str | Path) -> Iterator[str]:
    """The lines of a file, or of standard input for ``-``, without their ends."""
    for block in read_blocks(path):
        yield from split_lines(block)


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(read_lines(path), 1):
        if stripped := line.strip():
            yield number, stripped


def parse_json(text: str, path: str | Path, line: int = 1, hook: Hook | None = None) -> Any:
    """The JSON value in a text that starts at ``line`` of a file."""
    try:
        return json.loads(text, strict=False, object_hook=hook)
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise located(path, line + error.lineno - 1, cause, "Repair the file") from error
    except (RecursionError, ValueError) as error:
        cause = "the JSON nests too deeply or holds a huge number"
        raise located(path, line, cause, "Repair the file") from error


def read_json(path: Path, hook: Hook | None = None) -> Any:
    """The JSON value in a file, with ``hook`` applied to each object as it is read."""
    return parse_json("".join(read_blocks(path)), path, hook=hook)
