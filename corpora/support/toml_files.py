"""Reading TOML, and finding the line of a key, since tomllib keeps no positions."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora.support.decoding import read_lines
from corpora.support.errors import located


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
