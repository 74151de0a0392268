"""Predicted trees as JSON, or as the lists that Python prints."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpora.formats.spans import json_rows, tree_from_spans
from corpora.predictions.pairing import Prediction
from corpora.support.errors import located
from corpora.trees.brackets import read_brackets, split_words, unescape
from corpora.trees.tree import Phrase, Tree

JSON_START = re.compile(r"""(?:\s*(?:#|//|```).*)*\s*(?:\{|\[[\s\[]*+["'\]{]|(["']).+\1\n)""")
# In order of preference, since beside the first two "tree" is the gold. DIORA writes "tree" or
# "binary_tree", and PRPN's analysis "sent1_tree".
_TREE_KEYS = (
    r"(?i)pred(ict(ed|ion))?s?_?(tree|parse)?s?",
    r"(?i)pred(ict(ed|ion))?_?spans",
    "binary_tree",
    "tree|sent1_tree",
    "parse",
)
_WORD_KEYS = ("words", "word", "tokens", "sentence")
_MOST_FIELDS = 6


def json_readings(path: Path) -> Iterator[list[Prediction]]:
    """A tree for each row. A list on the file's only line is one tree, or all of them."""
    ways = [rows := list(json_rows(path))]
    if len(rows) == 1 and isinstance(only := rows[0][1], list):
        ways.insert(len(only) <= _MOST_FIELDS, list(enumerate(only, 1)))
    for way in ways:
        yield [Prediction(line, _from_row(row, path, line)) for line, row in way]


def _from_row(row: Any, path: Path, line: int) -> Tree:
    try:
        if isinstance(row, dict):
            return _from_object(row)
        if not isinstance(row, list) or len(row) < 2 or not _are_spans(row[1]):
            return _nested(row)
        # cpcfg's fifth field and vpcfg's fourth are the prediction; the second is then the gold.
        if len(row) > 4 or (len(row) == 4 and _are_spans(row[3])):
            return _from_spans(row[0], row[min(len(row) - 1, 4)])
        return _from_spans(*row)
    except ValueError as error:
        remedy = 'Write {"tree": [["a", "dog"], "runs"]}, or [sentence, spans] with inclusive ends'
        raise located(path, line, str(error).rstrip("."), remedy) from error


def _from_object(row: dict[str, Any]) -> Tree:
    keys = (key for form in _TREE_KEYS for key in row if re.fullmatch(form, str(key)))
    if (key := next(keys, None)) is None:
        raise ValueError(f"this JSON object has no key 'tree', only {', '.join(map(str, row))}")
    words = next((row[each] for each in _WORD_KEYS if each in row), None)
    if not words or not _are_spans(row[key]):
        return _nested(row[key])
    return _from_spans(words, row[key]) if row[key] else _nested([])


def _from_spans(sentence: Any, spans: Any, *labels_and_tags: Any) -> Tree:
    """Ends are inclusive, unless a span around the whole sentence shows that they are not."""
    words = split_words(sentence) if isinstance(sentence, str) else sentence
    with suppress(TypeError, ValueError):  # tree_from_spans says what is wrong
        if [0, len(words)] in (span[:2] for span in spans):
            spans = [[start, end - 1] for start, end, *_ in spans]
    return tree_from_spans(sentence, spans, *labels_and_tags)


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
