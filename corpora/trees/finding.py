"""Finding whole trees in a text, which may be a log, XML or a language model's answer.

A tree is an outermost bracket that has its line or column to itself, or that opens as ``(S (``
does. Everything else is other text.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from corpora.support.errors import InputError, located

MAX_DEPTH = 10_000
_LONGEST_TREE = 1 << 23
OPENING = re.compile(r"\((?!\t)(?:[A-Z][^\s()]*+)?\s*+\(")
_OWN_LINE = re.compile(r"\((?!\t)(?:[^\n(]*+\(|[^\n()]*+\)\s*?(?:$|\t|</)|\S*+\s*?$)", re.MULTILINE)
_BRACKET = re.compile(r"[()]")
GOLD_NAME = re.compile(r"(?i).*(gold|true|reference).*")
_HEADING = re.compile(r"\b([^\W\d]+)\W*[:=>]\W*$")
# The parsed Brown corpus opens each file with a banner of ``*x*`` lines, and Negra has ``%%``.
_COMMENT = re.compile(r"^(?:[ \t]*\*x\*|(?:#|%%|;;)(?!\s*\))).*", re.MULTILINE)
_COMMENT_START = re.compile(r"\n(?:[#%;]|[ \t]*+\*x)")  # far quicker to search for
_SQUARE_OPENING = re.compile(r"""^[^\n\[(]*+\[(?!\d)[^\s\[\]()"',]*+\s*+\[(?![\d"'])""", re.M)
_SQUARE_LINE = re.compile(r"^[^\n\[\]()]*+[\[\]].*", re.MULTILINE)
_ROUND = str.maketrans({"[": "(", "]": ")", "(": "-LRB-", ")": "-RRB-"})
# A score beside a tree, such as NLTK's (p=0.03).
_SCORE = re.compile(r"\((?:[A-Za-z][\w ]*+[=:] ?-?\d|0\.\d|-\d+\.|\d[\d.]*e-)[\d.e+-]*\)")
_ANNOTATION = re.compile(r"\((?:lemma|exp_seg|exp_abbrev)\s[^()]*+\)")


@dataclass
class Source:
    """Where a text of trees is from, and what reading it found beside them.

    ``place`` words a line's number for an error. With a ``key``, only the trees under that heading
    or in that column are read. If ``lenient``, a broken tree is passed over like other text.
    ``known`` gives the words to expect, in lower case, which tell if ``(a (red bus))`` has labels.
    """

    place: Callable[[int], str]
    key: str | None = None
    lenient: bool = False
    known: Callable[[], Container[str]] = tuple
    dropped: Counter[str] = field(default_factory=Counter)
    headings: set[str] = field(default_factory=set)

    def error(self, line: int, cause: str, remedy: str) -> InputError:
        return located(self.place(line), None, cause, remedy)


def without_comments(text: str) -> str:
    """The text with its comment lines blank, unless its only trees are in them."""
    if not _COMMENT_START.search("\n" + text):
        return text
    bare = _COMMENT.sub("", text)
    return text if OPENING.search(text) and not re.search(r"\([^\t\n]*\(|^\(", bare, re.M) else bare


def with_round_brackets(text: str) -> str:
    """The text, in which trees that were written in square brackets have round ones."""
    if "[" not in text or not _SQUARE_OPENING.search(text):
        return text

    def rounded(line: re.Match[str]) -> str:
        return line[0] if OPENING.search(line[0]) else line[0].translate(_ROUND)

    return _SQUARE_LINE.sub(rounded, text)


def tree_texts(blocks: Iterable[str], source: Source) -> Iterator[tuple[int, bytes]]:
    """Texts that hold whole trees and spaces alone, each with the number of its first line."""
    rest, line = "", 1
    for block in chain(blocks, [""]):
        text = rest + _escaped(with_round_brackets(without_comments(block)))
        if source.lenient:  # a tree goes on only in lines that are indented
            parts = re.split(r"(?m)^(?=[^\s)])", text)
            text = "".join(p if p.count("(") == p.count(")") else _blank(p) for p in parts)
        last = not block or len(rest) > _LONGEST_TREE
        trees, rest = _plain_trees(text, last, source, line) or _among_text(
            text, last, source, line
        )
        if trees.strip():
            yield line, trees
        line += trees.count(b"\n")


def _escaped(text: str) -> str:
    """The text, in which a bracket that is part of a word or a tag has a name."""
    # Penn has tokens that end in a backslash, but never one before an opening bracket.
    if "\\(" in text or "(lemma " in text:
        text = text.replace("\\(", "-LRB-").replace("\\)", "-RRB-")
        text = _ANNOTATION.sub(lambda found: _blank(found[0]), text)
    return text.replace("($( ", "($[ ")  # the German treebanks' tag for brackets and dashes


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


def _plain_trees(text: str, last: bool, source: Source, line: int) -> tuple[bytes, str] | None:
    """The whole trees and the unfinished rest, if the text holds nothing else."""
    data = text.encode(errors="surrogatepass")
    codes = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(codes | 1 == ord(")"))
    depth = np.cumsum(ord("(") * 2 + 1 - 2 * codes[places].astype(np.int32))
    if depth.max(initial=0) > MAX_DEPTH:
        line += data.count(b"\n", 0, places[np.argmax(depth > MAX_DEPTH)])
        cause = f"brackets nest more than {MAX_DEPTH:,} deep"
        raise source.error(line, cause, "Check that each '(' has its ')'")
    if source.key or depth.min(initial=0) < 0 or (last and depth[-1:].any()):
        return None
    ends = np.flatnonzero(depth == 0)
    starts = np.append(places, len(data))[np.append(0, ends + 1)].tolist()
    flat = np.flatnonzero(np.diff(ends, prepend=-1) == 2)  # the trees of a single bracket
    if any(_SCORE.match(data[starts[at] : starts[at + 1]].decode("latin-1")) for at in flat):
        return None
    gaps = zip([0, *(places[ends] + 1).tolist()], starts, strict=True)
    if any(gap.strip() or gap == b"\t" for gap in {data[start:end] for start, end in gaps}):
        return None
    return data[: starts[-1]], data[starts[-1] :].decode(errors="surrogatepass")


def _among_text(text: str, last: bool, source: Source, line: int) -> tuple[bytes, str]:
    """The same from any text, of which only the line ends stay."""
    found, stop = [], len(text)
    done = at = first = 0  # the end of the last tree, where to search on, and that line's start
    column, counted = 1, 0

    def other(end: int) -> str:
        if done and text[done:end].lstrip().startswith(")") and not source.lenient:
            stray = line + text.count("\n", 0, text.index(")", done))
            raise source.error(stray, "a stray ')' closes no bracket", "Remove it, or add its '('")
        source.dropped["lines of other text"] += len(re.findall(r"\S.*", text[done:end]))
        return _blank(text[done:end]) or " "

    while (start := text.find("(", at)) >= 0:
        if (line_end := text.rfind("\n", counted, start)) >= 0:
            first = counted = line_end + 1
            column = 1
        column += text.count("\t", counted, start)
        at, counted = start + 1, start
        lead = text[max(first, done, start - 200) : start]
        alone = not lead.rpartition("\t")[2].strip() and _OWN_LINE.match(text, start)
        if not (alone or OPENING.match(text, start)) or _SCORE.match(text, start):
            continue
        if end := _end_of_bracket(text, start):
            at, heading = end, "".join(_HEADING.findall(lead)[-1:]).lower()
            if not source.key or source.key.lower() in (heading, str(column)):
                found += [other(start), text[start:end]]
                done = end
                source.headings.add(heading or str(column))
        elif not last:
            stop = max(first, done)
            break
        elif not source.lenient:
            cause = "the tree that starts here is never closed"
            remedy = "Add the missing ')', and write a bracket in a word as -LRB- or -RRB-"
            raise source.error(line + text.count("\n", 0, start), cause, remedy)
    return "".join([*found, other(stop)]).encode(errors="surrogatepass"), text[stop:]


def _end_of_bracket(text: str, start: int) -> int | None:
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.end()
    return None
