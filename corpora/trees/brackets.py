"""Bracket notation. Trees are split by depth, never by line, and a backslash escapes nothing."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from corpora.support.errors import InputError, excerpt, located
from corpora.trees.tree import Phrase, Tree

MAX_DEPTH = 10_000
NO_TAG = "_"

# The parsed Brown corpus opens each file with a banner of ``*x*`` lines.
_COMMENT = re.compile(r"^(?:[ \t]*\*x\*|#(?!\s*\))).*", re.MULTILINE)
_SPACES = re.compile(r"[ \t\n\r\f\v]+")
_FIRST_TOKEN = re.compile(r"\((\s*)([^\s()]+)")
_INNERMOST = re.compile(r"\(([^()]*)\)")
_WORD_AFTER_BRACKET = re.compile(r"\)\s*[^\s()]")


class Piece(NamedTuple):
    """What stands between one opening bracket and the next.

    The bracket is a leaf if it has a ``word``. ``bare`` holds the untagged words that stand before
    the first closing bracket, and ``closings`` those that stand after each.
    """

    label: str
    word: str | None
    bare: tuple[str, ...]
    closings: tuple[tuple[str, ...], ...]


def escape(word: str) -> str:
    """Spell the brackets inside a token as the Penn Treebank does."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def unescape(word: str) -> str:
    """The inverse of ``escape``."""
    return word.replace("-LRB-", "(").replace("-RRB-", ")")


def split_words(text: str) -> tuple[str, ...]:
    """Split at ordinary spaces; a no-break space inside a token belongs to it."""
    stripped = (word.strip() for word in _SPACES.split(text))
    return tuple(sys.intern(unescape(word)) for word in stripped if word)


def without_comments(block: str) -> str:
    """Blank the banner and comment lines, so that line numbers stay right."""
    if "*x*" in block or "\n#" in block or block.startswith("#"):
        return _COMMENT.sub("", block)
    return block


def looks_labelled(text: str) -> bool:
    """Whether the first token in a bracket is a label, as opposed to a word.

    >>> looks_labelled("(NP (D a) (N dog))"), looks_labelled("( ( a dog ) runs )")
    (True, False)
    """
    text = without_comments(text[:16384])
    firsts = _FIRST_TOKEN.findall(text)
    if not firsts:
        return True
    odd = sum(len(inside.split()) != 2 for inside in _INNERMOST.findall(text))
    regular = odd + len(_WORD_AFTER_BRACKET.findall(text)) <= len(firsts) / 20
    capitals = sum(token == token.upper() for _, token in firsts) > 0.6 * len(firsts)
    padded = sum(bool(space) for space, _ in firsts) > len(firsts) / 2
    return (regular and capitals) if padded else (regular or capitals)


@lru_cache(maxsize=1 << 16)
def read_piece(text: str, labelled: bool = True) -> Piece:
    """Read the text that follows an opening bracket. Treebanks repeat these endlessly."""
    inside, *after = text.split(")")
    closings = tuple(map(_bare_words, after))
    if not labelled:
        return Piece("", None, _bare_words(inside), closings)
    label, rest, *_ = *inside.split(None, 1), "", ""
    if closings and (words := split_words(rest)):
        return Piece("" if label == NO_TAG else sys.intern(label), " ".join(words), (), closings)
    return Piece(sys.intern(label), None, _bare_words(rest), closings)


def _bare_words(text: str) -> tuple[str, ...]:
    return tuple(sys.intern(unescape(word)) for word in text.split())


def split_pieces(blocks: Iterable[str]) -> Iterator[list[str]]:
    """Split a text at its opening brackets. The very first piece is what stands before any."""
    unfinished = ""
    for block in blocks:
        *pieces, unfinished = (unfinished + without_comments(block)).split("(")
        if pieces:
            yield pieces
    yield [unfinished]


def parse_trees(
    blocks: Iterable[str], path: str | Path, *, labelled: bool | None = None, line: int = 1
) -> Iterator[tuple[int, Tree]]:
    """Each tree in a text, as it stands, with the line where it starts."""
    blocks = iter(blocks)
    first = next(blocks, "")
    if labelled is None:
        labelled = looks_labelled(first)
    pieces = chain.from_iterable(split_pieces(chain([first], blocks)))
    before = next(pieces)
    if before.strip():
        raise _outside(path, line, before)
    line += before.count("\n")

    words: list[str] = []
    tags: list[str] = []
    phrases: list[Phrase] = []
    opened: list[tuple[str | None, int]] = []  # a leaf has no label here
    first_line = line
    for text in pieces:
        label, word, bare, closings = read_piece(text, labelled)
        if not opened:
            first_line = line
        elif len(opened) >= MAX_DEPTH:
            cause = f"brackets nest more than {MAX_DEPTH:,} deep"
            raise located(path, first_line, cause, "Check that each '(' has its ')'")
        if word is not None:
            opened.append((None, 0))
            words.append(word)
            tags.append(label)
        else:
            opened.append((label, len(words)))
            if bare:
                words += bare
                tags += [""] * len(bare)
            elif closings:
                cause = f"the leaf {excerpt(f'({label})')} has no word"
                raise located(path, line, cause, "Write a leaf as (TAG word)")
        for closed, bare in enumerate(closings, 1):
            closing, start = opened.pop()
            if closing is not None:
                phrases.append(Phrase(closing, start, len(words)))
            if not opened:
                if bare or closed < len(closings):
                    rest = text.split(")", closed)[-1]
                    raise _outside(path, line + text.count("\n") - rest.count("\n"), rest)
                yield first_line, Tree(tuple(words), tuple(tags), tuple(phrases))
                words, tags, phrases = [], [], []
            elif bare:
                words += bare
                tags += [""] * len(bare)
        line += text.count("\n")
    if opened:
        cause = "the tree that starts here is never closed"
        raise located(path, first_line, cause, "Add the missing ')'")


def _outside(path: str | Path, line: int, text: str) -> InputError:
    stray = text.lstrip()
    line += text.count("\n") - stray.count("\n")
    if stray.startswith(")"):
        return located(path, line, "a stray ')' closes no bracket", "Remove it, or add its '('")
    cause = "the text " + excerpt(stray.partition("\n")[0]) + " stands outside any tree"
    return located(path, line, cause, "Remove it, or start its line with '#'")


def read_brackets(text: str, *, labelled: bool | None = None) -> list[Tree]:
    """The trees in ``text``, uncleaned. ``labelled`` overrides the guess if they have labels.

    >>> read_brackets("(NP (D a) (N dog))")[0].phrases
    (Phrase(label='NP', start=0, end=2),)
    """
    return [tree for _, tree in parse_trees([text], "<text>", labelled=labelled)]


def write_brackets(tree: Tree) -> str:
    """``tree`` on one line. With no label and no tag it is written as ``( ( a dog ) runs )``.

    >>> write_brackets(Tree(("a", "smile:)"), ("D", "N"), (Phrase("NP", 0, 2),)))
    '(NP (D a) (N smile:-RRB-))'
    """
    leaves = words = [escape(_SPACES.sub(" ", word)) for word in tree.words]
    spaced = any(len(word.split()) > 1 for word in words)
    labelled = spaced or any(tree.tags) or any(phrase.label for phrase in tree.phrases)
    if labelled:
        leaves = [
            f"({_symbol(tag) or NO_TAG} {word})" for tag, word in zip(tree.tags, words, strict=True)
        ]
    phrases = tree.phrases
    if not (labelled and len(words) == 1) and not tree.has_root:
        phrases = (*phrases, Phrase("", 0, len(words)))
    for label, start, end in phrases if words else ():
        leaves[start] = f"({_symbol(label)} {leaves[start]}"
        leaves[end - 1] += ")" if labelled else " )"
    return " ".join(leaves)


def _symbol(label: str) -> str:
    return "_".join(escape(label).split())
