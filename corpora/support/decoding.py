"""Bytes to text, JSON and TOML: the one place that knows of compression and encodings."""

import codecs
import gzip
import io
import json
import re
import sys
import tomllib
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from corpora.support.errors import located
from corpora.support.home import user_path

Hook = Callable[[dict[str, Any]], Any]

STANDARD_INPUT = "-"
#: How the corpora and vectors in stored formats before an encoding was required are read.
UTF8_OR_CP1252 = "utf-8 or cp1252"
COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BLOCK = 1 << 23
_GZIP_MAGIC = b"\x1f\x8b"


def _as_cp1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(UTF8_OR_CP1252, _as_cp1252)


@contextmanager
def open_bytes(path: str | Path) -> Iterator[io.BufferedReader]:
    """Open a file or standard input, gzipped or not. A failure to read is an input error."""
    try:
        with ExitStack() as stack:
            piped = str(path) == STANDARD_INPUT
            stream: Any
            stream = sys.stdin.buffer if piped else stack.enter_context(user_path(path).open("rb"))
            if piped or not stream.seekable():
                stream = io.BufferedReader(io.BytesIO(stream.read()))
            if stream.peek(2).startswith(_GZIP_MAGIC):
                stream = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=stream)))
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = f"the compressed file is damaged ({error})"
        raise located(path, None, cause, "Download or compress it again") from error
    except OSError as error:
        cause = f"it cannot be read ({error.strerror or error})"
        raise located(path, None, cause, "Check the path") from error


def decode_blocks(
    stream: io.BufferedReader, path: str | Path, encoding: str | None = None, size: int = _BLOCK
) -> Iterator[str]:
    """The text of a stream, in blocks of whole lines that end in a plain line feed.

    It is Unicode, as its first bytes show. ``encoding`` is for a file that is not.
    """
    name, errors = str(json.detect_encoding(stream.peek(4)[:4])), "surrogateescape"
    if encoding == UTF8_OR_CP1252:
        errors = encoding
    elif encoding and name == "utf-8" and not _is_utf8(stream):
        name = encoding
    with io.TextIOWrapper(stream, name, errors) as text, suppress(UnicodeError):
        line = 1
        while "\0" not in (block := text.read(size) + text.readline()):
            if not block:
                return
            try:
                block.encode()
            except UnicodeEncodeError as odd:  # what could not be decoded has become surrogates
                remedy = "Save it as UTF-8, or name its encoding, as in --encoding cp1252"
                line += block.count("\n", 0, odd.start)
                cause = f"this is not {name.removesuffix('-sig')} text"
                raise located(path, line, cause, remedy) from None
            # Joined files keep a byte-order mark in the middle.
            yield without_colours(block.replace("\ufeff", ""))
            line += block.count("\n")
    remedy = "Give a text file; an archive other than gzip must be unpacked"
    raise located(path, None, "this is binary data, not text", remedy)


def _is_utf8(stream: io.BufferedReader) -> bool:
    try:
        for _ in codecs.iterdecode(stream, "utf-8"):
            pass
        return True
    except UnicodeError:
        return False
    finally:
        stream.seek(0)


def without_colours(text: str) -> str:
    """Text without the colour codes that output saved from a terminal holds."""
    return COLOUR.sub("", text) if "\x1b" in text else text


def read_blocks(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """A file's text in blocks of whole lines."""
    with open_bytes(path) as stream:
        yield from decode_blocks(stream, path, encoding)


def read_head(path: Path) -> str:
    """The first few pages of a file, enough to tell its format in any encoding."""
    with open_bytes(path) as stream:
        return next(decode_blocks(stream, path, UTF8_OR_CP1252, 8192), "")[:16384]


def split_lines(block: str) -> list[str]:
    """Lines end at line feeds only, unlike in ``str.splitlines``, so files stay aligned."""
    return block.removesuffix("\n").split("\n")


def read_lines(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, or of standard input for ``-``, without their ends."""
    for block in read_blocks(path, encoding):
        yield from split_lines(block)


def filled_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(read_lines(path, encoding), 1):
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


def read_json(path: Path, hook: Hook | None = None, encoding: str | None = None) -> Any:
    """The JSON value in a file, with ``hook`` applied to each object as it is read."""
    return parse_json("".join(read_blocks(path, encoding)), path, hook=hook)


def read_toml(path: Path) -> dict[str, Any]:
    """The table in a file."""
    try:
        return tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        remedy = "Write one 'key = value' a line, with text in quotes"
        raise located(path, None, f"this is not valid TOML: {error}", remedy) from None


def line_of(path: Path, place: Sequence[int | str]) -> int | None:
    """The line of a place such as ``("systems", 2, "seeds")``: its key's, or else its table's."""
    lines = list(read_lines(path))
    start, keys = None, [part for part in place if isinstance(part, str)]
    if keys:
        headers = [n for n, line in enumerate(lines) if line.strip("[] \t") == keys[0]]
        number = place[1] if len(place) > 1 and isinstance(place[1], int) else 0
        if number < len(headers):
            start, keys = headers[number], keys[1:]
    for number, line in enumerate(lines[start:], start or 0):
        if keys and line.partition("=")[0].strip("[]\"' \t") == keys[0]:
            return number + 1
        if start is not None and number > start and line.lstrip().startswith("["):
            break
    return None if start is None else start + 1
