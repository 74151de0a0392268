"""The file formats, in a table of readers, and how to tell them apart."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

from corpora.formats.captions import TOKEN_LINE, read_caption_json, read_token_file
from corpora.formats.entry import Entry
from corpora.formats.sentences import (
    read_plain,
    read_sample,
    read_sinica,
    read_tagged,
    read_tokens,
    read_trees,
)
from corpora.formats.spans import read_spans
from corpora.formats.structure import has_columns, most, other_brackets, structure_of
from corpora.formats.tables import find_columns, read_table
from corpora.support.decoding import read_head
from corpora.support.errors import InputError, located
from corpora.trees.notation import MARKUP, Notation, guess_notation, without_comments

READERS: dict[str, Callable[[Path], Iterator[Entry]]] = {
    **{each.value: partial(read_trees, notation=each) for each in Notation},
    "spans": read_spans,
    "sinica": read_sinica,
    "tagged": read_tagged,
    "tagged-brown": read_tagged,
    "text": read_plain,
    "tokens": read_tokens,
    "moses": partial(read_tokens, escaped=True),
    "flickr": read_token_file,
    "csv": read_table,
    "coco": read_caption_json,
    "karpathy": read_caption_json,
    "sample": read_sample,
}
CAPTION_FORMATS = frozenset({"flickr", "csv", "coco", "karpathy"})
TEXT_FORMATS = frozenset({"text", "tokens", "moses"})

_TREE_LINE = re.compile(
    r"^[()].*\)$|^[()]+$|^\([^\s()]*+$|^\(\s*+[^\s()]*+\s*+\(|\([^()]*+\)\s*+\)"
)
_AROUND_TREES = re.compile(rf"^{MARKUP.pattern}|</\w+>$")
_NESTED = re.compile(r"\([^()]*+\(")
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_ROW = re.compile(r'\s*\[\s*["\[{]')
_SQUARE_TREE = re.compile(r"\s*\[[\s\[]*+[^\"{\s]")
_TAGGED_TOKEN = re.compile(r"\S+/([^\s/\d]{1,20})")
_TABLE_ROW = re.compile(r"\S+\.(?:jpe?g|png)\W+\w", re.IGNORECASE)
_SINICA = re.compile(r"(?:#\S+\s+)?[^\s()]+\(\S*[Hh]ead:\S+")
_PREAMBLE = re.compile(r"\A(?:\s*(?:#|//|```).*)+")


class UnreadableFormatError(InputError):
    """A file has a structure that no reader takes. ``looks`` says which."""

    looks: str = ""


def detect_format(path: Path, head: str | None = None) -> str:
    """A file's format, from its first pages. Only prose is plain text."""
    head = read_head(path) if head is None else head
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    # JSON under a comment or a code fence is broken JSON, and must not pass for plain text.
    start = _PREAMBLE.sub("", head)
    if _JSON_OBJECT.match(start):
        if re.match(r"\s*\{.*\}\s*(?:\{|$)", start) and '"images"' not in head:
            keys = ", ".join(dict.fromkeys(re.findall(r'"(\w+)"\s*:', start[:2000])))
            raise _unreadable(path, f"JSON objects with other keys than those read here ({keys})")
        return "karpathy" if re.search(r'"(sentences|sentids)"\s*:', head) else "coco"
    if _JSON_ROW.match(start) and not (_SQUARE_TREE.match(start) and '"' not in start):
        return "spans"
    if suffix in ("json", "jsonl") and head.strip():
        return "spans"
    lines = [stripped for line in without_comments(head).split("\n") if (stripped := line.strip())]
    filled = [stripped for line in head.split("\n") if (stripped := line.strip())]
    if most(filled, _SINICA.match):
        return "sinica"
    if most(lines, TOKEN_LINE.fullmatch):
        return "flickr"
    if find_columns(head.split("\n")) or most(lines, _TABLE_ROW.match):
        return "csv"
    tokens = head.split()
    if most(tokens, _TAGGED_TOKEN.fullmatch, 0.8):
        lower = most([token.rpartition("/")[2] for token in tokens], str.islower, 0.2)
        return "tagged-brown" if lower else "tagged"
    if suffix in ("mrg", "tree") or _are_trees(lines):
        if looks := other_brackets(head):
            raise _unreadable(path, looks)
        return guess_notation(head).value
    lines = lines or filled
    if looks := structure_of(lines) or ("a table" if suffix in ("csv", "tsv") and lines else None):
        raise _unreadable(path, looks)
    return "moses" if ".tok." in path.name else "text"


def _are_trees(lines: list[str]) -> bool:
    """Whether lines are mostly in brackets. Among others, a transcript's "(laughs)" is no tree."""
    lines = [bare for line in lines if (bare := _AROUND_TREES.sub("", line).strip())]
    if not _NESTED.search("".join(lines)):
        return most(lines, _TREE_LINE.search, 1)
    depths = accumulate(line.count("(") - line.count(")") for line in lines)
    inside = lines[0].startswith("(") and sum(depth > 0 for depth in depths) >= len(lines) / 2
    return (inside or most(lines, _TREE_LINE.search)) and not has_columns(lines)


def _unreadable(path: Path, looks: str) -> UnreadableFormatError:
    remedy = (
        "Convert it to bracketed trees, or to a table with an image and a caption column. If it "
        "is a sentence a line, add --input-format text, or register it with --format text"
    )
    error = UnreadableFormatError(*located(path, None, f"this looks like {looks}", remedy).args)
    error.looks = looks
    return error
