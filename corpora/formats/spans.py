"""The authors' JSON lines: ``[sentence, spans, labels, tags]``, with inclusive span ends."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from unicodedata import normalize
from warnings import catch_warnings

from corpora.formats.entry import Entry
from corpora.support.decoding import filled_lines, parse_json
from corpora.support.errors import InputError, located
from corpora.trees.brackets import escape, split_words, unescape
from corpora.trees.tree import Phrase, Tree


def tree_from_spans(sentence: Any, spans: Any, labels: Any = None, tags: Any = None) -> Tree:
    """Build a tree from JSON values. Raises ValueError with the cause if they make none."""
    words = split_words(sentence) if isinstance(sentence, str) else _strings(sentence, "words")
    if not isinstance(spans, list) or not all(map(_is_span, spans)):
        raise ValueError("the spans are not pairs of whole numbers")
    labels = ("",) * len(spans) if labels is None else _strings(labels, "labels")
    tags = ("",) * len(words) if tags is None else _strings(tags, "tags")
    if len(labels) != len(spans):
        raise ValueError(f"there are {len(spans)} spans but {len(labels)} labels")
    if len(tags) != len(words):
        raise ValueError(f"there are {len(words)} words but {len(tags)} tags")
    phrases = [
        Phrase(label, span[0], span[1] + 1) for label, span in zip(labels, spans, strict=True)
    ]
    phrases.sort(key=lambda phrase: (phrase.end, -phrase.start))
    _check_nesting(phrases, len(words))
    if len(words) > 1 and (not phrases or phrases[-1][1:] != (0, len(words))):
        phrases.append(Phrase("", 0, len(words)))
    return Tree(tuple(map(unescape, words)), tags, tuple(phrases))


def _strings(values: Any, what: str) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"the {what} are not a list of strings")
    return tuple(normalize("NFC", value.strip()) for value in values)


def _is_span(span: Any) -> bool:
    return isinstance(span, list) and len(span) >= 2 and type(span[0]) is type(span[1]) is int


def _check_nesting(phrases: list[Phrase], length: int) -> None:
    closed: list[Phrase] = []
    for phrase in phrases:
        span = [phrase.start, phrase.end - 1]
        if not 0 <= phrase.start < phrase.end <= length:
            raise ValueError(f"the span {span} does not fit a sentence of {length} words")
        while closed and closed[-1].start >= phrase.start:
            closed.pop()
        if closed and closed[-1].end > phrase.start:
            raise ValueError(f"the span {span} crosses {[closed[-1].start, closed[-1].end - 1]}")
        closed.append(phrase)


def json_rows(path: Path) -> Iterator[tuple[int, Any]]:
    """The values of JSON lines, each with its line; or those of one array, each with its number."""
    lines = ((n, line) for n, line in filled_lines(path) if not line.startswith(("#", "//", "```")))
    for number, line in lines:
        if line == "[" or line.startswith("[{"):
            text = "\n".join([line, *(each for _, each in lines)])
            yield from enumerate(parse_json(text, path, number), 1)
        else:
            yield number, _value(line, path, number)


def _value(text: str, path: Path, line: int) -> Any:
    """A line of JSON, or one that Python's ``print`` wrote."""
    try:
        return parse_json(text, path, line)
    except InputError:
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError),
            catch_warnings(action="ignore"),
        ):
            return json.loads(json.dumps(ast.literal_eval(text)))
        raise


def read_spans(path: Path) -> Iterator[Entry]:
    """A sentence a line, with its spans and perhaps their labels and its tags."""
    for number, row in json_rows(path):
        try:
            if not isinstance(row, list) or len(row) < 2:
                raise ValueError("this is not a list of a sentence and its spans")
            tree = tree_from_spans(*row[:4])
        except ValueError as error:
            remedy = "Write [sentence, spans, labels, tags], with inclusive span ends"
            raise located(path, number, str(error), remedy) from error
        yield Entry(number, tree, parsed=True)


def write_row(tree: Tree) -> str:
    """A tree as one line."""
    sentence = " ".join(escape(word).replace(" ", "\N{NO-BREAK SPACE}") for word in tree.words)
    spans = [[start, end - 1] for _, start, end in tree.phrases]
    labels = [phrase.label for phrase in tree.phrases]
    return json.dumps([sentence, spans, labels, tree.tags], ensure_ascii=False)
