"""The file formats, in a table of readers, and how to tell them apart."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from corpora.formats.captions import TOKEN_LINE, read_caption_json, read_token_file
from corpora.formats.entry import Entry
from corpora.formats.sentences import read_plain, read_sample, read_tagged, read_trees
from corpora.formats.spans import read_spans
from corpora.formats.tables import find_columns, read_table
from corpora.support.decoding import read_head
from corpora.trees.brackets import looks_labelled, without_comments

READERS: dict[str, Callable[[Path], Iterator[Entry]]] = {
    "trees": read_trees,
    "unlabelled": partial(read_trees, labelled=False),
    "spans": read_spans,
    "tagged": read_tagged,
    "tagged-brown": read_tagged,
    "text": read_plain,
    "flickr": read_token_file,
    "csv": read_table,
    "coco": read_caption_json,
    "karpathy": read_caption_json,
    "sample": read_sample,
}
CAPTION_FORMATS = frozenset({"flickr", "csv", "coco", "karpathy"})

_TREE_LINE = re.compile(
    r"^[()].*\)$|^[()]+$|^\([^\s()]*+$|^\(\s*+[^\s()]*+\s*+\(|\([^()]*+\)\s*+\)"
)
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_ROW = re.compile(r'\s*\[\s*["\[{]')
_TAGGED_TOKEN = re.compile(r"\S+/([^\s/\d]{1,20})")
_TABLE_ROW = re.compile(r"\S+\.(?:jpe?g|png)\W+\w|[^\s()]+\t[^\t]+\t", re.IGNORECASE)
_PREAMBLE = re.compile(r"\A(?:\s*(?:#|//|```).*)+")


def detect_format(path: Path) -> str:
    """A file's format, from its first pages. What is nothing else is plain text."""
    head = read_head(path)
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    # JSON under a comment or a code fence is broken JSON, and must not pass for plain text.
    start = _PREAMBLE.sub("", head)
    if _JSON_OBJECT.match(start):
        return "karpathy" if re.search(r'"(sentences|sentids)"\s*:', head) else "coco"
    if _JSON_ROW.match(start) or (suffix in ("json", "jsonl") and head.strip()):
        return "spans"
    lines = [stripped for line in without_comments(head).split("\n") if (stripped := line.strip())]
    if _most(lines, TOKEN_LINE.fullmatch):
        return "flickr"
    if find_columns(head.split("\n")) or _most(lines, _TABLE_ROW.match):
        return "csv"
    tokens = head.split()
    if _most(tokens, _TAGGED_TOKEN.fullmatch, 0.8):
        lower = _most([token.rpartition("/")[2] for token in tokens], str.islower, 0.2)
        return "tagged-brown" if lower else "tagged"
    if _most(lines, _TREE_LINE.search) or suffix in ("mrg", "tree"):
        return "trees" if looks_labelled(head) else "unlabelled"
    return "csv" if suffix in ("csv", "tsv") and lines else "text"


def _most(items: list[str], test: Callable[[str], object], share: float = 0.5) -> bool:
    return bool(items) and sum(bool(test(item)) for item in items) >= share * len(items)
