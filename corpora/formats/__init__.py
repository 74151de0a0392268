"""The file formats, in a table of readers, and how to tell them apart."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from corpora.formats import captions, sentences
from corpora.formats.entry import Entry
from corpora.formats.json_trees import JSON_START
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
    "flickr": captions.read_token_file,
    "csv": captions.read_table,
    "caption-rows": captions.read_caption_rows,
    "coco": captions.read_caption_json,
    "karpathy": captions.read_caption_json,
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
_TAG = re.compile(r"[A-Z$][A-Z$\d-]*")
_ELEMENT = re.compile(r"<(?!unk>)[A-Za-z/?!].*>")
# Prose has brackets only around its words, and hardly any of these other characters.
_SYNTAX = re.compile(r"[^\W_][_|=^*{}\[\]()<>\\]++[^\W_]|[\[\]{}]|[(*][(*)]|\w/[A-Z]{2}")
_INNOCENT = re.compile(
    r"\W*\[\w+\]\W*|\W*(?:https?:|www\.|[@#])\S+|\w+\(s\)\W*|[^\W_]+(?:_\w*[a-z\d])+\W*"
)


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
        if captions.has_caption_rows(head):
            return "caption-rows"
        if re.search(r"\(.*\(|\[[^]]*\[|\[\s*\]", head) or head.lstrip()[0] == "[":
            return "spans"
        if head.lstrip()[0] not in "'\"":
            raise _unreadable(path, "JSON with neither trees nor captions")
    lines = [stripped for line in without_comments(head).split("\n") if (stripped := line.strip())]
    filled = [stripped for line in head.split("\n") if (stripped := line.strip())]
    if _most(filled, _SINICA.match):
        return "sinica"
    if _most(lines, captions.TOKEN_LINE.fullmatch):
        return "flickr"
    if captions.find_columns(head.split("\n")) or _most(lines, _TABLE_ROW.match):
        return "csv"
    if suffix in ("mrg", "tree") or _SURE_TREE.search(with_round_brackets(head)):
        return "trees"
    if _are_trees(lines):
        return "trees"
    if _most(tokens := head.split(), _TAGGED_TOKEN.fullmatch, 0.8):
        lower = _most([token.rpartition("/")[2] for token in tokens], str.islower, 0.2)
        return "tagged-brown" if lower else "tagged"
    if any(map(_SURE_TREE.search, read_blocks(path, UTF8_OR_CP1252) if text is None else [text])):
        return "trees"
    lines = lines or filled
    if looks := _structure_of(lines) or ("a table" if suffix in ("csv", "tsv") and lines else None):
        raise _unreadable(path, looks)
    return "moses" if ".tok." in path.name else "text"


def _are_trees(lines: list[str]) -> bool:
    """Whether lines are mostly in brackets. Among others, a transcript's "(laughs)" is no tree."""
    if not re.search(r"\([^()]*+\(", "".join(lines)):
        return _most(lines, _TREE_LINE.search, 1)
    depths = accumulate(line.count("(") - line.count(")") for line in lines)
    inside = lines[0].startswith("(") and sum(depth > 0 for depth in depths) >= len(lines) / 2
    return (inside or _most(lines, _TREE_LINE.search)) and not _has_columns(lines)


def _unreadable(path: Path, looks: str) -> UnreadableFormatError:
    remedy = (
        "Convert it to bracketed trees, or to a table with an image and a caption column. If it "
        "is a sentence a line, add --input-format text"
    )
    error = UnreadableFormatError(*located(path, None, f"this looks like {looks}", remedy).args)
    error.looks = looks
    return error


def _most(items: Sequence[str], test: Callable[[str], object], share: float = 0.5) -> bool:
    """Whether at least a share of some items pass a test."""
    return bool(items) and sum(bool(test(item)) for item in items) >= share * len(items)


def _has_columns(lines: Sequence[str]) -> bool:
    """Whether lines are rows of fields: with tabs, or in equal numbers and one of them a tag."""
    if _most(lines, lambda line: line[0] in "()"):
        return False
    if _most(lines, re.compile(r"\t").search, 0.8):
        return True
    width = Counter(len(line.split()) for line in lines).most_common(1)[0][0] if lines else 0
    rows = [fields for line in lines if len(fields := line.split()) == width]
    if len(rows) < max(3, 0.7 * len(lines)):
        return False
    first, *others = zip(*rows, strict=True)
    tags = [_most(column, _TAG.fullmatch, 0.6) for column in others]
    numbered = bool(others) and first[:3] == ("1", "2", "3")
    return numbered or (any(tags) and not (all(tags) and _most(first, str.isupper)))


def _structure_of(lines: Sequence[str]) -> str | None:
    """What some filled lines look like, unless it is prose.

    >>> [_structure_of([line]) for line in ("A dog (mine) runs [sic].", "[NP a dog] [VP runs]")]
    [None, 'chunks, tags or brackets of another style']
    """
    if _has_columns(lines):
        return "columns, as in CoNLL's files"
    if _most(lines, _ELEMENT.match):
        return "XML or other markup"
    tokens = " ".join(lines).split()
    if _most(tokens, lambda token: _SYNTAX.search(token) and not _INNOCENT.fullmatch(token), 0.25):
        return "chunks, tags or brackets of another style"
    return None
