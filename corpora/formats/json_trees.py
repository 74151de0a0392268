"""Trees in JSON, or in the lists that Python prints: as brackets, nested lists or spans."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from warnings import catch_warnings

from corpora.support.decoding import parse_json
from corpora.support.errors import InputError, located
from corpora.trees.bracket_reader import is_tree, read_items
from corpora.trees.finding import GOLD_NAME, OPENING, Origin
from corpora.trees.forest import Forest
from corpora.trees.reading import Reading
from corpora.trees.spelling import escape, split_words, unescape
from corpora.trees.tree import Phrase, Tree, tree_of_spans

JSON_START = re.compile(
    r"""(?:\s*(?:#|//|```).*)*\s*(?:\{\s*["'}]|\[[\s\[]*+["'\]{]|(["']).+\1\n)"""
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_WORD_KEYS = ("words", "word", "tokens", "sentence")
_NO_TREES = re.compile(r"(?i)(.*[._/])?(tok|pos|tag|word|lem|label|ner|dep)[^.]*(?<!tree)")
# Keys that say what they hold. DIORA writes the gold under "tree", beside its own "binary_tree".
_PREDICTED = re.compile(r"(?i)(.*\.)?(pred.*|binary_tree)")
_ANSWER = re.compile(r"(?i)(.*\.)?(pred(ict(ed|ions?))?|output|response|completion)(_tree|_parse)?")


class _Spans(NamedTuple):
    words: Any
    spans: list
    labels: Any = None
    tags: Any = None

    @property
    def tokens(self) -> Any:
        return self.words if isinstance(self.words, list) else list(split_words(str(self.words)))

    def tree(self, inclusive: bool) -> Tree:
        words = self.tokens
        labels, tags = self.labels or [""] * len(self.spans), self.tags or [""] * len(words)
        if not all(isinstance(each, list) and _are(each, str) for each in (words, labels, tags)):
            raise ValueError("the words, labels and tags are not lists of strings")
        if (len(labels), len(tags)) != (len(self.spans), len(words)):
            raise ValueError("there is not one label for each span, and one tag for each word")
        spans = zip(labels, self.spans, strict=True)
        phrases = [Phrase(label.strip(), each[0], each[1] + inclusive) for label, each in spans]
        words = [unescape(word.strip()) for word in words]
        return tree_of_spans(words, phrases, [tag.strip() for tag in tags])

    def fits(self, inclusive: bool) -> bool:
        with suppress(ValueError, TypeError):
            return bool(self.tree(inclusive))
        return False


def read_json_trees(
    text: str,
    path: Path,
    reading: Reading,
    expected: int | None = None,
    known: Callable[[], Container[str]] = tuple,
) -> tuple[list[int], Forest]:
    """The trees with their lines. If a number of them is ``expected``, they are predictions."""
    columns: dict[str, list[tuple[int, Any]]] = defaultdict(list)
    for line, row in json_rows(text, path, expected == 1):
        for key, value in _values(row, "", expected is not None):
            columns[key].append((line, value))
    lines, values = zip(*columns[_choose_key(columns, path, reading, expected)], strict=True)
    inclusive = _are_inclusive([each for each in values if isinstance(each, _Spans)], path, reading)
    values = _with_lists_as_brackets(values)
    lenient, items = expected is not None and bool(reading.invalid), []
    for line, value in zip(lines, values, strict=True):
        try:
            items.append(value.tree(inclusive) if isinstance(value, _Spans) else _nested(value))
        except (ValueError, TypeError) as error:
            if not lenient:
                raise located(path, line, str(error), "Mend it, or check --span-ends") from None
            items.append("")
    origin = Origin(lambda number: f"{path}, line {lines[number - 1]}", None, lenient, known)
    numbers, forest = read_items(items, origin)
    return [lines[number - 1] for number in numbers], forest


def json_rows(text: str, path: Path, single: bool = False) -> list[tuple[int, Any]]:
    """The value on each line; or the items of the one array that a file is, with their numbers."""
    text = re.sub(r"(?m)^\s*?(#|//|```).*", "", text)
    lines = [(n, line) for n, line in enumerate(map(str.strip, text.split("\n")), 1) if line]
    if lines and (lines[0][1][-1] in "[{," or len(lines) == 1):
        whole = _value(text, path, 1)
        is_row = not isinstance(whole, list) or _is_row(whole) or (single and not _are(whole, dict))
        is_row = is_row or (_opens_with_labels(whole) and not OPENING.search(whole[0]))
        return [(lines[0][0], whole)] if is_row else list(enumerate(whole, 1))
    return [(number, _value(line, path, number)) for number, line in lines]


def _value(text: str, path: Path, line: int) -> Any:
    try:
        return parse_json(text, path, line)
    except InputError:
        failures = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
        with suppress(*failures), catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
        raise


def _are(values: Any, kind: type) -> bool:
    return all(isinstance(each, kind) for each in values)


def _are_spans(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(span, list) and len(span) > 1 and _are(span[:2], int) for span in value
    )


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and _are_spans(value[1])


def _is_node(value: Any) -> bool:
    """Whether a list is ``[label, children]``, down to ``[tag, [word]]``."""
    while isinstance(value, list) and [*map(type, value)] == [str, list] and value[1]:
        if isinstance(value := value[1][0], str):
            return False
        if isinstance(value, list) and [*map(type, value)] == [str, list] and len(value[1]) == 1:
            return _are(value[1], str) or _is_node(value)
    return False


def _values(value: Any, key: str, predicted: bool) -> Iterator[tuple[str, Any]]:
    """Whatever in a row could be a tree, with its key."""
    if isinstance(value, dict):
        words = next((value[each] for each in _WORD_KEYS if each in value), None)
        for name, each in value.items():
            inner = _Spans(words, each) if words and each and _are_spans(each) else each
            yield from _values(inner, f"{key}.{name}".lstrip("."), predicted)
    elif not key and _is_row(value):
        # cpcfg's fifth field and vpcfg's fourth are the prediction; the second is then the gold.
        field = 3 if len(value) == 4 and value[3] and _are_spans(value[3]) else 4
        if predicted and len(value) > field and _are_spans(value[field]):
            yield key, _Spans(value[0], value[field])
        else:
            yield key, _Spans(*value[:field])
    elif isinstance(value, list) and not _is_node(value) and any(map(_is_whole, value)):
        for each in value:
            yield from _values(each, key, predicted)
    else:
        yield key, value


def _is_whole(value: Any) -> bool:
    is_written = isinstance(value, str) and value.count("(") > 1
    return is_written or isinstance(value, dict) or _is_node(value)


def _could_be_tree(value: Any) -> bool:
    if isinstance(value, _Spans):
        return value.fits(True) or value.fits(False)
    if isinstance(value, str):
        return bool(OPENING.search(value)) or is_tree(value)
    with suppress(ValueError):
        return isinstance(value, list) and len(_nested(value).phrases) > (not _is_node(value))
    return False


def _choose_key(
    columns: dict[str, list], path: Path, reading: Reading, expected: int | None
) -> str:
    """The one key that holds trees, or that the user or its own name singles out."""
    named = reading.pred_key if expected else reading.gold_key
    if named and "" not in columns:
        keys = [key for key in columns if f".{key}".endswith(f".{named}")]
    else:
        keys = [key for key in columns if not _NO_TREES.fullmatch(key)]
        keys = [k for k in keys if not k or any(_could_be_tree(each) for _, each in columns[k])]
        keys = [k for k in keys if not k or not _are_all_spans(columns[k])] or keys
        wanted, unwanted = (_PREDICTED, GOLD_NAME) if expected else (GOLD_NAME, _PREDICTED)
        keys = [*filter(wanted.fullmatch, keys)] or [k for k in keys if not unwanted.fullmatch(k)]
        # Beside answers that are no trees, the one key that has trees may well be the gold.
        if expected and not any(r.fullmatch(k) for r in (wanted, _ANSWER) for k in keys):
            keys += filter(_ANSWER.fullmatch, columns)
    if len(keys) != 1:
        option = "--pred-key" if expected else "--gold-key"
        cause = f"the keys {' and '.join(keys)} may both hold trees"
        cause = cause if keys else "no key holds its trees"
        raise located(path, None, cause, f"Name one of {', '.join(columns)} with {option}")
    return keys[0]


def _are_all_spans(column: list[tuple[int, Any]]) -> bool:
    """Whether most rows list spans that make no tree, as a parser's list of all spans does."""
    return sum(isinstance(v, _Spans) and not _could_be_tree(v) for _, v in column) > len(column) / 2


def _are_inclusive(rows: list[_Spans], path: Path, reading: Reading) -> bool:
    """Whether the spans of a file include their last word."""
    if reading.span_ends or not rows:
        return reading.span_ends != "exclusive"
    edges = [{(span[0], len(row.tokens) - span[1]) for span in row.spans} for row in rows]
    if 2 * sum(any(rest == 0 for _, rest in each) for each in edges) > len(rows):
        return False
    # Nearly every file has a root, or a phrase of two words, that only inclusive ends write so.
    has_pair = any(span[1] - span[0] < 2 for row in rows for span in row.spans)
    if not (has_pair or all((0, 1) in each for each in edges if each)):
        cause = "its spans may include their last word, or end before it"
        raise located(path, None, cause, "Add --span-ends inclusive or --span-ends exclusive")
    return True


def _opens_with_labels(value: Any) -> bool:
    """Whether a value is lists of strings and lists, each with a string first and more after it."""
    text = _STRING.sub("s", json.dumps(value)).replace(", ", "")
    return bool(re.fullmatch(r"(?:\[s(?!\])[s\]]*+)++", text))


def _with_lists_as_brackets(values: tuple) -> tuple:
    """Lists such as ``["NP", ["DT", "a"], ["NN", "dog"]]`` as brackets, if all are of that form."""
    lists = [each for each in values if isinstance(each, list) and each]
    if not all(map(_opens_with_labels, lists)):
        return values
    # Words alone have this form if they branch to the right, as in ["a", ["red", "bus"]].
    branches = any("], [" in _STRING.sub("s", json.dumps(each)) for each in lists)
    if not (branches or all(each[0].isupper() and each[0] not in ("A", "I") for each in lists)):
        return values
    return tuple(_in_brackets(each) if each and isinstance(each, list) else each for each in values)


def _in_brackets(value: list) -> str:
    marks = {"[": "(", "]": ")", ", ": " "}
    tokens = re.findall(rf"{_STRING.pattern}|[][]|, ", json.dumps(value))
    return "".join(marks.get(token) or escape(json.loads(token)) for token in tokens)


def _nested(value: Any) -> Any:
    """The tree in nested lists, with or without labels. A string stays as it is."""
    if isinstance(value, str):
        return value
    words: list[str] = []
    labelled, tags, phrases = _is_node(value), [], []
    pending: list[tuple[Any, Any]] = [(value or [], None)]
    while pending:
        node, start = pending.pop()
        if start is not None:
            phrases.append(Phrase(node, start, len(words)))
        elif not isinstance(node, str | list) or (labelled and [*map(type, node)] != [str, list]):
            raise ValueError(f"the tree holds {node!r}, which is neither a word nor a phrase")
        elif isinstance(node, str) or (labelled and _are(node[1], str)):
            words.append(unescape((" ".join(node[1]) if labelled else str(node)).strip()))
            tags.append(node[0] if labelled else "")
        else:
            label, children = node if labelled else ("", node)
            pending += [(label, len(words)), *((child, None) for child in reversed(children))]
    return Tree(tuple(words), tuple(tags), tuple(p for p in phrases if p.start < p.end))
