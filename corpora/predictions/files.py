"""The trees in a file of predictions, as brackets or as JSON lines."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpora.formats import detect_format
from corpora.formats.spans import json_rows, tree_from_spans
from corpora.predictions.pairing import Prediction
from corpora.support.decoding import read_blocks
from corpora.support.errors import located
from corpora.trees.brackets import read_brackets, unescape
from corpora.trees.bulk import BulkReader
from corpora.trees.notation import HEAD, Notation, guess_notation
from corpora.trees.tree import Phrase, Tree

# DIORA writes "tree", and PRPN's analysis "sent1_tree".
_TREE_KEYS = ("pred_tree", "predicted_tree", "prediction", "pred", "tree", "sent1_tree", "parse")
_JSON = re.compile(r'(?:\s*(?:#|//|```).*)*\s*(?:\{|\[[\s\[]*+["\]{])')
# An unlabelled "( x a b )" is never read as untagged, which would lose a word unnoticed.
_READINGS = {
    Notation.TAGGED: (Notation.TAGGED, Notation.UNTAGGED, Notation.UNLABELLED),
    Notation.UNTAGGED: (Notation.UNTAGGED, Notation.TAGGED, Notation.UNLABELLED),
    Notation.UNLABELLED: (Notation.UNLABELLED, Notation.TAGGED),
}


def readings(path: Path) -> Iterator[list[Prediction]]:
    """The ways to read a file, the likeliest first.

    "(a (red bus))" has two readings, and only the gold words can tell which is meant.
    """
    text = "".join(blocks := list(read_blocks(path)))
    if not text.strip():
        raise located(path, None, "the file is empty", "Give one predicted tree for each sentence")
    if _JSON.match(text):
        yield [Prediction(line, _from_json(row, path, line)) for line, row in json_rows(path)]
        return
    if "(" not in text[:HEAD] or re.search(r"\(\S+ \d+=", text[:HEAD]):
        detect_format(path)  # which says what the file looks like
    for notation in _READINGS[guess_notation(text)]:
        trees = BulkReader(notation).read(lambda: blocks, path)
        yield [Prediction(line, tree) for line, tree, _, _ in trees]


def _from_json(row: Any, path: Path, line: int) -> Tree:
    try:
        if isinstance(row, dict):
            if (key := next((key for key in _TREE_KEYS if key in row), None)) is None:
                raise ValueError(f"this JSON object has no key 'tree', only {', '.join(row)}")
            return _nested(row[key])
        if not isinstance(row, list) or len(row) < 2 or not _are_spans(row[1]):
            return _nested(row)
        # cpcfg's fifth field and vpcfg's fourth are the prediction; the second is then the gold.
        if len(row) > 4 or (len(row) == 4 and _are_spans(row[3])):
            return tree_from_spans(row[0], row[min(len(row) - 1, 4)])
        return tree_from_spans(*row)
    except ValueError as error:
        remedy = 'Write {"tree": [["a", "dog"], "runs"]}, or [sentence, spans] with inclusive ends'
        raise located(path, line, str(error).rstrip("."), remedy) from error


def _are_spans(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(span, list) and span and not isinstance(span[0], str | list) for span in value
    )


def _nested(value: Any) -> Tree:
    """The tree in nested lists of words, or in a string of brackets."""
    if isinstance(value, str) and value.startswith("(") and value.rstrip().endswith(")"):
        first, *others = read_brackets(value)
        if others:
            raise ValueError("the row holds several trees")
        return first
    words: list[str] = []
    phrases = []
    pending: list[tuple[Any, int | None]] = [(value or [], None)]
    while pending:
        node, start = pending.pop()
        if start is not None:
            phrases.append(Phrase("", start, len(words)))
        elif isinstance(node, str):
            words.append(unescape(node.strip()))
        elif isinstance(node, list):
            pending += [(None, len(words)), *((child, None) for child in reversed(node))]
        else:
            raise ValueError(f"the tree holds {node!r}, which is neither a word nor a list")
    return Tree(tuple(words), ("",) * len(words), tuple(p for p in phrases if p.start < p.end))
