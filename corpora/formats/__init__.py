"""The file formats, in a table of readers, and how to tell them apart."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

from corpora.formats import sentences
from corpora.formats.captions import TOKEN_LINE, read_caption_json, read_token_file
from corpora.formats.entry import Entry
from corpora.formats.json_trees import JSON_START
from corpora.formats.structure import has_columns, most, structure_of
from corpora.formats.tables import find_columns, has_caption_rows, read_caption_rows, read_table
from corpora.support.decoding import UTF8_OR_CP1252, read_blocks, read_head
from corpora.support.errors import InputError, located
from corpora.trees.bracket_reader import NOTATIONS
from corpora.trees.finding import with_round_brackets, without_comments
from corpora.trees.reading import Reading

READERS: dict[str, Callable[[Path, Reading], Iterator[Entry]]] = {
    **dict.fromkeys(NOTATIONS, sentences.read_trees),
    "spans": sentences.read_spans,
    "sinica": sentences.read_sinica,
    "tagged": sentences.read_tagged,
    "tagged-brown": sentences.read_tagged,
    "text": sentences.read_plain,
    "tokens": sentences.read_tokens,
    "moses": partial(sentences.read_tokens, escaped=True),
    "flickr": read_token_file,
    "csv": read_table,
    "caption-rows": read_caption_rows,
    "coco": read_caption_json,
    "karpathy": read_caption_json,
    "sample": sentences.read_sample,
}
CAPTION_FORMATS = frozenset({"flickr", "csv", "caption-rows", "coco", "karpathy"})
TEXT_FORMATS = frozenset({"text", "tokens", "moses"})

# Three labelled brackets in a row, which prose does not have.
_SURE_TREE = re.compile(r"\((?:[A-Z][^\s()]*+)?\s*+\([A-Z][^\s()]*+\s++(?:[^()\n]*+\)\s*+)?\(\S")
_TREE_LINE = re.compile(
    r"^[()].*\)$|^[()]+$|^\([^\s()]*+$|^\(\s*+[^\s()]*+\s*+\(|\([^()]*+\)\s*+\)"
)
_TAGGED_TOKEN = re.compile(r"\S+/([^\s/\d]{1,20})")
_TABLE_ROW = re.compile(r"\S+\.(?:jpe?g|png)\W+\w", re.IGNORECASE)
_SINICA = re.compile(r"(?:#\S+\s+)?[^\s()]+\(\S*[Hh]ead:\S+")


class UnreadableFormatError(InputError):
    """A file has a structure that no reader takes. ``looks`` says which."""

    looks: str = ""


def detect_format(path: Path, text: str | None = None) -> str:
    """A file's format. It is plain text only if it is prose, and holds no tree anywhere."""
    head = read_head(path) if text is None else text[:16384]
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if JSON_START.match(head) or (suffix in ("json", "jsonl") and head.strip()):
        if re.search(r'"(images|annotations)"\s*:', head):
            return "karpathy" if re.search(r'"(sentences|sentids)"\s*:', head) else "coco"
        if has_caption_rows(head):
            return "caption-rows"
        if re.search(r"\(.*\(|\[[^]]*\[|\[\s*\]", head) or head.lstrip()[0] == "[":
            return "spans"
        if head.lstrip()[0] not in "'\"":
            raise _unreadable(path, "JSON with neither trees nor captions")
    lines = [stripped for line in without_comments(head).split("\n") if (stripped := line.strip())]
    filled = [stripped for line in head.split("\n") if (stripped := line.strip())]
    if most(filled, _SINICA.match):
        return "sinica"
    if most(lines, TOKEN_LINE.fullmatch):
        return "flickr"
    if find_columns(head.split("\n")) or most(lines, _TABLE_ROW.match):
        return "csv"
    if suffix in ("mrg", "tree") or _SURE_TREE.search(with_round_brackets(head)):
        return "trees"
    if _are_trees(lines):
        return "trees"
    if most(tokens := head.split(), _TAGGED_TOKEN.fullmatch, 0.8):
        lower = most([token.rpartition("/")[2] for token in tokens], str.islower, 0.2)
        return "tagged-brown" if lower else "tagged"
    if any(map(_SURE_TREE.search, read_blocks(path, UTF8_OR_CP1252) if text is None else [text])):
        return "trees"
    lines = lines or filled
    if looks := structure_of(lines) or ("a table" if suffix in ("csv", "tsv") and lines else None):
        raise _unreadable(path, looks)
    return "moses" if ".tok." in path.name else "text"


def _are_trees(lines: list[str]) -> bool:
    """Whether lines are mostly in brackets. Among others, a transcript's "(laughs)" is no tree."""
    if not re.search(r"\([^()]*+\(", "".join(lines)):
        return most(lines, _TREE_LINE.search, 1)
    depths = accumulate(line.count("(") - line.count(")") for line in lines)
    inside = lines[0].startswith("(") and sum(depth > 0 for depth in depths) >= len(lines) / 2
    return (inside or most(lines, _TREE_LINE.search)) and not has_columns(lines)


def _unreadable(path: Path, looks: str) -> UnreadableFormatError:
    remedy = (
        "Convert it to bracketed trees, or to a table with an image and a caption column. If it "
        "is a sentence a line, add --input-format text"
    )
    error = UnreadableFormatError(*located(path, None, f"this looks like {looks}", remedy).args)
    error.looks = looks
    return error
