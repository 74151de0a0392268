"""Bytes to text: the one place that knows about compression, encodings and line ends."""

import gzip
import io
import json
import logging
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from corpora.support.errors import located

logger = logging.getLogger(__name__)

Hook = Callable[[dict[str, Any]], Any]

STANDARD_INPUT = "-"
_BLOCK = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"
# Bytes that are not UTF-8 arrive as lone surrogates. Windows-1252 extends Latin-1's letters.
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")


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


def decode_blocks(
    stream: io.BufferedReader, path: str | Path, size: int = _BLOCK, *, quiet: bool = False
) -> Iterator[str]:
    """The text of a stream, in blocks of whole lines that end in a plain line feed."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    line = 1
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        try:
            while block := text.read(size) + text.readline():
                if "\0" in block or (line == 1 and _mostly_control(block[:4096])):
                    line += block.count("\n", 0, max(block.find("\0"), 0))
                    remedy = "Give a text file; an archive other than gzip must be unpacked"
                    raise located(path, line, "this is binary data, not text", remedy)
                if (odd := _first_undecoded(block)) is not None:
                    if not quiet:
                        at = line + block.count("\n", 0, odd)
                        logger.warning("%s, line %d: not UTF-8, so read as Latin-1.", path, at)
                        quiet = True
                    block = block.translate(_WINDOWS_1252)
                # Joined files keep a byte-order mark in the middle.
                yield without_colours(block.replace("\ufeff", ""))
                line += block.count("\n")
        except UnicodeError as error:
            cause = f"this is binary data or damaged {encoding.upper()}"
            raise located(path, None, cause, "Give a text file, saved as UTF-8") from error


def _first_undecoded(text: str) -> int | None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


def without_colours(text: str) -> str:
    """Text without the colour codes that output saved from a terminal holds."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def _mostly_control(text: str) -> bool:
    return len(_CONTROL.findall(text)) > 2 + len(text) // 25


def read_blocks(path: str | Path) -> Iterator[str]:
    """A file's text in blocks of whole lines."""
    with open_bytes(path) as stream:
        yield from decode_blocks(stream, path)


def read_head(path: Path) -> str:
    """The first few pages of a file, enough to tell its format."""
    with open_bytes(path) as stream:
        return next(decode_blocks(stream, path, 8192, quiet=True), "")[:16384]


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
