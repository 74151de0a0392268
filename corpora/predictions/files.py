"""The trees in a file of predictions, and the ways to read it."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpora.formats import detect_format
from corpora.predictions.json_trees import JSON_START, json_readings
from corpora.predictions.pairing import Prediction
from corpora.support.decoding import read_blocks
from corpora.support.errors import InputError, located
from corpora.trees.bulk import BulkReader
from corpora.trees.notation import HEAD, Notation, guess_notation

# An unlabelled "( x a b )" is never read as untagged, which would lose a word unnoticed.
_READINGS = {
    Notation.TAGGED: (Notation.TAGGED, Notation.UNTAGGED, Notation.UNLABELLED),
    Notation.UNTAGGED: (Notation.UNTAGGED, Notation.TAGGED, Notation.UNLABELLED),
    Notation.UNLABELLED: (Notation.UNLABELLED, Notation.TAGGED),
}
_LONE_WORD = re.compile(r"^[^\s()]+$", re.MULTILINE)


def readings(path: Path) -> Iterator[list[Prediction]]:
    """The ways to read a file, the likeliest first.

    "(a (red bus))" has two readings, and only the gold words can tell which is meant.
    """
    text = "".join(blocks := list(read_blocks(path)))
    if not text.strip():
        raise located(path, None, "the file is empty", "Give one predicted tree for each sentence")
    if JSON_START.match(text):
        yield from json_readings(path)
        return
    if "(" not in text[:HEAD] or re.search(r"\(\S+ \d+=", text[:HEAD]):
        detect_format(path)  # which says what the file looks like
    likeliest, *others = _READINGS[guess_notation(text)]
    try:
        first = _read(blocks, likeliest, path)
    except InputError:
        if not (text := _tree_column(text)):
            raise
        for notation in _READINGS[guess_notation(_LONE_WORD.sub("", text))]:
            leaf = r"( \g<0> )" if notation is Notation.UNLABELLED else r"(_ \g<0>)"
            yield _read([_LONE_WORD.sub(leaf, text)], notation, path)
    else:
        yield first
        yield from (_read(blocks, notation, path) for notation in others)


def _read(blocks: list[str], notation: Notation, path: Path) -> list[Prediction]:
    trees = BulkReader(notation).read(lambda: blocks, path)
    return [Prediction(line, tree) for line, tree, _, _ in trees]


def _tree_column(text: str) -> str:
    """Each line's tree, without an id or a score beside it; empty unless lines hold one tree each.

    A lone word is the tree that a recursive writer gives for a sentence of one word.
    """
    lines = []
    for line in map(str.strip, text.split("\n")):
        cells = map(str.strip, line.split("\t"))
        trees = [c for c in cells if c[:1] + c[-1:] == "()" and c.count("(") == c.count(")")]
        if line.startswith("#") and not trees:
            line = ""
        if line and len(trees) != 1 and not _LONE_WORD.fullmatch(line):
            return ""
        lines.append(trees[0] if trees else line)
    return "\n".join(lines)
