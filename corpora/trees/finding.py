"""Finding whole trees in a text, which may be a log, XML or a language model's answer.

A tree is an outermost bracket that has its line or column to itself, or that opens as ``(S (``
does. Everything else is other text.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat

import numpy as np

from corpora.support.errors import InputError, located
from corpora.trees.forest import Numbers, bounds_of, numbered_parts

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
_SQUARE_OPENING = re.compile(r"""\[(?!\d)[^\s\[\]()"',]*+\s*+\[(?![\d"'])""")
_FIRST_SQUARE = re.compile(rf"^[^\n\[(]*+{_SQUARE_OPENING.pattern}", re.MULTILINE)
_SQUARE_LINE = re.compile(r"^[^\n\[\]()]*+[\[\]].*", re.MULTILINE)
_ROUND = str.maketrans({"[": "(", "]": ")", "(": "-LRB-", ")": "-RRB-"})
# A score beside a tree, such as NLTK's (p=0.03).
_SCORE = re.compile(r"\((?:[A-Za-z][\w ]*+[=:] ?-?\d|0\.\d|-\d+\.|\d[\d.]*e-)[\d.e+-]*\)")
_GERMAN_BRACKET = re.compile(r"\$(?<=\(\$)\( ")  # the tag $( of brackets and dashes
_ANNOTATION = re.compile(r"\((?:lemma|exp_seg|exp_abbrev)\s[^()]*+\)")


@dataclass
class Origin:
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
    if not (_SQUARE_OPENING.search(text) and _FIRST_SQUARE.search(text)):  # the first is quick
        return text

    def rounded(line: re.Match[str]) -> str:
        return line[0] if OPENING.search(line[0]) else line[0].translate(_ROUND)

    return _SQUARE_LINE.sub(rounded, text)


class Pieces:
    """A text that is cut at each "(", into pieces such as ``NP `` and ``NN dog)) ``.

    A few thousand ``distinct`` ones make up most of a treebank, and each is looked into only once.
    ``numbers`` has the piece of each bracket, and ``depths`` how many are open at its end.
    """

    def __init__(self, text: str, line: int) -> None:
        numbers, self.distinct = numbered_parts(text, "(")
        self.lead, self.numbers, self.line = self.distinct[numbers[0]], numbers[1:], line
        self.closes = self.counts(")")
        self.depths = np.cumsum((1 - self.closes)[self.numbers], dtype=np.int32)

    def counts(self, character: str) -> Numbers:
        """How often each distinct piece holds a character."""
        return np.fromiter(map(str.count, self.distinct, repeat(character)), np.int32)

    def lines(self) -> Numbers:
        """The line of each bracket."""
        return self.line + self.lead.count("\n") + bounds_of(self.counts("\n")[self.numbers])[:-1]

    def are_only_trees(self) -> bool:
        """Whether nothing but spaces stands between the trees."""
        ends = np.flatnonzero(self.depths == 0)
        lasts = self.distinct[np.unique(self.numbers[ends])]
        gaps = {self.lead, *(piece.rpartition(")")[2] for piece in lasts)}
        if self.depths.min(initial=0) < 0 or any(gap.strip() or gap == "\t" for gap in gaps):
            return False
        flat = ends[np.diff(ends, prepend=-1) == 1]  # the trees of a single bracket
        return not any(_SCORE.match(f"({piece}") for piece in self.distinct[self.numbers[flat]])

    def cut_off_rest(self) -> str:
        """Remove the last tree if it is not closed, and return its text."""
        whole = np.flatnonzero(self.depths == 0).max(initial=-1) + 1
        rest = "(".join(["", *self.distinct[self.numbers[whole:]]])
        self.numbers, self.depths = self.numbers[:whole], self.depths[:whole]
        return rest


def whole_trees(blocks: Iterable[str], origin: Origin) -> Iterator[Pieces]:
    """The trees of a text, some at a time, with nothing but spaces between them."""
    rest, line = "", 1
    for block in chain(blocks, [""]):
        text = rest + _escaped(with_round_brackets(without_comments(block)))
        if origin.lenient:  # a tree goes on only in lines that are indented
            parts = re.split(r"(?m)^(?=[^\s)])", text)
            text = "".join(p if p.count("(") == p.count(")") else _blank(p) for p in parts)
        pieces, last = Pieces(text, line), not block or len(rest) > _LONGEST_TREE
        if (too_deep := pieces.depths + pieces.closes[pieces.numbers] > MAX_DEPTH).any():
            cause = f"brackets nest more than {MAX_DEPTH:,} deep"
            raise origin.error(
                pieces.lines()[too_deep][0], cause, "Check that each '(' has its ')'"
            )
        is_plain, rest = pieces.are_only_trees() and not origin.key, pieces.cut_off_rest()
        if not is_plain or (last and rest):
            trees, rest = _among_text(text, last, origin, line)
            pieces = Pieces(trees, line)
        if len(pieces.numbers):
            yield pieces
        line += text.count("\n") - rest.count("\n")


def _escaped(text: str) -> str:
    """The text, in which a bracket that is part of a word or a tag has a name."""
    # Penn has tokens that end in a backslash, but never one before an opening bracket.
    if re.search(r"\\\(", text) or "(lemma " in text:
        text = text.replace("\\(", "-LRB-").replace("\\)", "-RRB-")
        text = _ANNOTATION.sub(lambda found: _blank(found[0]), text)
    return _GERMAN_BRACKET.sub("$[ ", text)


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


def _among_text(text: str, last: bool, origin: Origin, line: int) -> tuple[str, str]:
    """The whole trees, with only the line ends of other text, and the unfinished rest."""
    found, stop = [], len(text)
    done = at = first = 0  # the end of the last tree, where to search on, and that line's start
    column, counted = 1, 0

    def other(end: int) -> str:
        if done and text[done:end].lstrip().startswith(")") and not origin.lenient:
            stray = line + text.count("\n", 0, text.index(")", done))
            raise origin.error(stray, "a stray ')' closes no bracket", "Remove it, or add its '('")
        origin.dropped["lines of other text"] += len(re.findall(r"\S.*", text[done:end]))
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
            if not origin.key or origin.key.lower() in (heading, str(column)):
                found += [other(start), text[start:end]]
                done = end
                origin.headings.add(heading or str(column))
        elif not last:
            stop = max(first, done)
            break
        elif not origin.lenient:
            cause = "the tree that starts here is never closed"
            remedy = "Add the missing ')', and write a bracket in a word as -LRB- or -RRB-"
            raise origin.error(line + text.count("\n", 0, start), cause, remedy)
    return "".join([*found, other(stop)]), text[stop:]


def _end_of_bracket(text: str, start: int) -> int | None:
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.end()
    return None
