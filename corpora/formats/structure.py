"""Telling prose from files with a structure that no reader takes, and naming that structure."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_TAG = re.compile(r"[A-Z$][A-Z$\d-]*")
_ELEMENT = re.compile(r"<(?!unk>)[A-Za-z/?!].*>")
# Prose has brackets only around its words, and hardly any of these other characters.
_SYNTAX = re.compile(r"[^\W_][_|=^*{}\[\]()<>\\]++[^\W_]|[\[\]{}]|[(*][(*)]|\w/[A-Z]{2}")
_INNOCENT = re.compile(
    r"\W*\[\w+\]\W*|\W*(?:https?:|www\.|[@#])\S+|\w+\(s\)\W*|[^\W_]+(?:_\w*[a-z\d])+\W*"
)


def most(items: Sequence[str], test: Callable[[str], object], share: float = 0.5) -> bool:
    """Whether at least a share of some items pass a test."""
    return bool(items) and sum(bool(test(item)) for item in items) >= share * len(items)


def has_columns(lines: Sequence[str]) -> bool:
    """Whether lines are rows of fields: with tabs, or in equal numbers and one of them a tag."""
    if most(lines, lambda line: line[0] in "()"):
        return False
    if most(lines, re.compile(r"\t").search, 0.8):
        return True
    width = Counter(len(line.split()) for line in lines).most_common(1)[0][0] if lines else 0
    rows = [fields for line in lines if len(fields := line.split()) == width]
    if len(rows) < max(3, 0.7 * len(lines)):
        return False
    first, *others = zip(*rows, strict=True)
    tags = [most(column, _TAG.fullmatch, 0.6) for column in others]
    numbered = bool(others) and first[:3] == ("1", "2", "3")
    return numbered or (any(tags) and not (all(tags) and most(first, str.isupper)))


def structure_of(lines: Sequence[str]) -> str | None:
    """What some filled lines look like, unless it is prose.

    >>> [structure_of([line]) for line in ("A dog (mine) runs [sic].", "[NP a dog] [VP runs]")]
    [None, 'chunks, tags or brackets of another style']
    """
    if has_columns(lines):
        return "columns, as in CoNLL's files"
    if most(lines, _ELEMENT.match):
        return "XML or other markup"
    tokens = " ".join(lines).split()
    if most(tokens, lambda token: _SYNTAX.search(token) and not _INNOCENT.fullmatch(token), 0.25):
        return "chunks, tags or brackets of another style"
    return None
