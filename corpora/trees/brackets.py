"""Bracket notation. Trees are split by depth, never by line."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from html import unescape as without_entities
from itertools import chain
from pathlib import Path

from corpora.support.errors import InputError, excerpt, located
from corpora.trees.notation import MARKUP, Notation, guess_notation, regular_blocks
from corpora.trees.tree import Phrase, Tree, phrase

MAX_DEPTH = 10_000
NO_TAG = "_"

# Every kind of space and of line separator, but those that forbid a break.
_SPACES = re.compile(r"[^\S\xa0\u2007\u202f]+")
_ORDINARY_PIECE = re.compile(r"([^\s)]*+)(?: ++([^\s)]++) *+(\)[ )]*+))?(\s*+)")
_WORD_OR_CLOSING = re.compile(r"(\)|[^\s)]++)(\s*+)")
_BRACKET_NAME = re.compile(r"[-*]?\b([LR][RSC]B)\b[-*]?", re.IGNORECASE)
_BRACKETS = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]", "LCB": "{", "RCB": "}"}

# A step through the text: a label to open, or a tag with its word, or neither; how many phrases
# then close and how many lines end; and, for what has no bracket of its own, the text around it.
Step = tuple[str | None, str | None, int, int, str | None]


def escape(word: str) -> str:
    """Spell the brackets inside a token as the Penn Treebank does."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def unescape(word: str) -> str:
    """The inverse of ``escape``, with accents composed."""
    word = word.replace("-LRB-", "(").replace("-RRB-", ")")
    return sys.intern(word if word.isascii() else unicodedata.normalize("NFC", word))


def spell_brackets(word: str) -> str:
    """A token with the characters that names such as ``-lcb-`` and ``&amp;`` stand for."""
    word = _BRACKET_NAME.sub(lambda name: _BRACKETS[name[1].upper()], word)
    return without_entities(word) if ";" in word else word


def split_at_spaces(text: str) -> list[str]:
    """The tokens between spaces; a no-break space inside a token belongs to it."""
    return [token for each in _SPACES.split(text) if (token := each.strip())]


def split_words(text: str) -> tuple[str, ...]:
    """The words between spaces, with their brackets unescaped."""
    return tuple(map(unescape, split_at_spaces(text)))


def read_piece(notation: Notation, text: str) -> tuple[Step, ...]:
    """The steps in the text between one opening bracket and the next."""
    if notation is Notation.TAGGED and (ordinary := _ORDINARY_PIECE.fullmatch(text)):
        label, word, closings, spaces = ordinary.groups()
        if word is None:
            return ((label, None, 0, spaces.count("\n"), None),)
        if label not in ("", NO_TAG):
            return ((label, unescape(word), closings.count(")") - 1, spaces.count("\n"), None),)
    inside, closed, after = text.partition(")")
    label, rest, *_ = (
        ("", inside) if notation is Notation.UNLABELLED else (*inside.split(None, 1), "", "")
    )
    if closed and (notation is Notation.TAGGED or label == NO_TAG) and (words := split_words(rest)):
        tag = "" if label == NO_TAG else label
        return (tag, " ".join(words), 0, inside.count("\n"), None), *_loose(after)
    opening = (label, None, 0, inside.count("\n") - rest.count("\n"), None)
    return opening, *_loose(rest + closed + after)


def _loose(text: str) -> Iterator[Step]:
    """The steps of closing brackets, and of words that have no bracket of their own."""
    if lines := text.count("\n") - text.lstrip().count("\n"):
        yield None, None, 0, lines, ""
    last = text.rfind(")")
    tail = text[last + 1 :]
    for match in _WORD_OR_CLOSING.finditer(text):
        token, lines = match[1], match[2].count("\n")
        if token == ")":
            yield None, None, 1, lines, token
        else:
            yield "", unescape(token), 0, lines, tail if match.start() > last else token


# Treebanks repeat their pieces endlessly.
_READERS = {each: lru_cache(1 << 17)(partial(read_piece, each)) for each in Notation}


def split_pieces(blocks: Iterable[str]) -> Iterator[list[str]]:
    """Split a text at its opening brackets. The very first piece is what stands before any."""
    unfinished = ""
    for block in blocks:
        *pieces, unfinished = (unfinished + block).split("(")
        if pieces:
            yield pieces
    yield [unfinished]


def parse_trees(
    blocks: Iterable[str], path: str | Path, notation: Notation = Notation.TAGGED, line: int = 1
) -> Iterator[tuple[int, Tree]]:
    """Each tree in a text, as it stands, with the line where it starts.

    A failed parse, such as ``(())``, is a tree with no words.
    """
    pieces = chain.from_iterable(split_pieces(regular_blocks(blocks, notation)))
    steps = chain(_loose(next(pieces)), chain.from_iterable(map(_READERS[notation], pieces)))
    words: list[str] = []
    tags: list = []
    phrases: list[Phrase] = []
    opened: list[tuple[str, int]] = []
    first_line, length, hollow = line, 0, None
    for label, word, closings, lines, loose in steps:
        if not opened:
            if loose is not None:
                if not MARKUP.fullmatch(loose):
                    raise _outside(path, line, loose)
                line += lines
                continue
            first_line = line
        if word is not None:
            words.append(word)
            tags.append(label)
            length += 1
        elif label is not None:
            opened.append((label, length))
            if len(opened) >= MAX_DEPTH:
                cause = f"brackets nest more than {MAX_DEPTH:,} deep"
                raise located(path, first_line, cause, "Check that each '(' has its ')'")
        while closings:
            if not opened:
                raise _outside(path, line, ")")
            label, start = opened.pop()
            phrases.append(phrase(label, start, length))
            closings -= 1
            if start == length:
                hollow = hollow or (line, f"the leaf {excerpt(f'({label})')} has no word")
        line += lines
        if not opened:
            if hollow and (words or any(each.label != each.label.upper() for each in phrases)):
                raise located(path, *hollow, "Write a leaf as (TAG word)")
            yield first_line, Tree(tuple(words), tuple(tags), () if hollow else tuple(phrases))
            words, tags, phrases, length, hollow = [], [], [], 0, None
    if opened:
        cause = "the tree that starts here is never closed"
        raise located(path, first_line, cause, "Add the missing ')'")


def _outside(path: str | Path, line: int, text: str) -> InputError:
    if text == ")":
        return located(path, line, "a stray ')' closes no bracket", "Remove it, or add its '('")
    cause = "the text " + excerpt(text.strip().partition("\n")[0]) + " stands outside any tree"
    return located(path, line, cause, "Remove it, or start its line with '#'")


def read_brackets(text: str, *, labelled: bool | None = None) -> list[Tree]:
    """The trees in ``text``, uncleaned. ``labelled`` overrides the guess if they have labels.

    >>> read_brackets("(NP (D a) (N dog))")[0].phrases
    (Phrase(label='NP', start=0, end=2),)
    """
    notation = guess_notation(text) if labelled is not False else Notation.UNLABELLED
    if labelled and notation is Notation.UNLABELLED:
        notation = Notation.TAGGED
    return [tree for _, tree in parse_trees([text], "<text>", notation)]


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
