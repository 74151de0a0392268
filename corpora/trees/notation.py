"""The ways in which files write trees in brackets, and how to tell them apart."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum

from corpora.trees.language import PENN_LABELS

HEAD = 16384
# The parsed Brown corpus opens each file with a banner of ``*x*`` lines, and Negra has ``%%``.
_COMMENT = re.compile(r"^(?:[ \t]*\*x\*|(?:#|%%|;;)(?!\s*\))).*", re.MULTILINE)
_COMMENT_START = re.compile(r"\n(?:[#%;]|[ \t]*+\*x)")  # far quicker to search for
#: SGML or XML between trees, as in the Chinese Treebank.
MARKUP = re.compile(r"(?:\s|<[^<>]*+>(?:[^<>()\n]++</[^<>]*+>)?)*+")
_FIRST_TOKEN = re.compile(r"\((\s*)([^\s()]+)")
_INNERMOST = re.compile(r"\(([^()]*)\)")
_WORD_AFTER_BRACKET = re.compile(r"\)\s*(?!</?(?!unk>)\w)[^\s()]")
_WORD_BEFORE_BRACKET = re.compile(r"\([^\s()]++\s++[^\s()][^()]*+\(")
_PARENT = re.compile(r"\((\w++)[^()]*+(?=\()")
_LEMMA = re.compile(r"\([^\s()]++ [^()]++\(lemma ")
_ANNOTATIONS = re.compile(r"(\([^\s()]++\s++[^\s()][^()]*+)((?:\([^()]*+\)\s*+)++)")
_HOLLOW = re.compile(r"\([^\s()]++ ++\)")
_TAG_AND_BRACKETED_WORD = re.compile(r"(\([^\s()]++\s*+)\(([^()]++)\)(?=\s*+\))|\(([^()]++)\)")


class Notation(StrEnum):
    """What a bracket holds. Each value is also the name of a file format."""

    TAGGED = "trees"  # (NP (DT a) (NN dog))
    UNTAGGED = "untagged"  # (NP a dog)
    UNLABELLED = "unlabelled"  # ( a dog )


def without_comments(block: str) -> str:
    """Blank the banner and comment lines, so that line numbers stay right."""
    return _COMMENT.sub("", block) if _COMMENT_START.search("\n" + block) else block


def guess_notation(text: str) -> Notation:
    """The notation of a text, from its first pages.

    >>> [guess_notation(text).name for text in ("(NP (D a) (N dog))", "(NP a dog)", "( a b c )")]
    ['TAGGED', 'UNTAGGED', 'UNLABELLED']
    """
    text = without_comments(text[:HEAD])
    firsts = _FIRST_TOKEN.findall(text)
    if not firsts or _LEMMA.search(text) or _has_bracketed_words(text):
        return Notation.TAGGED
    leaves = [words for inside in _INNERMOST.findall(text) if (words := inside.split())]
    odd = sum(len(leaf) != 2 for leaf in leaves) + len(_WORD_AFTER_BRACKET.findall(text))
    regular = odd <= len(firsts) / 20
    capitals = sum(token == token.upper() for _, token in firsts) > 0.6 * len(firsts)
    padded = sum(bool(space) for space, _ in firsts) > len(firsts) / 2
    if not ((regular and capitals) if padded else (regular or capitals)):
        return Notation.UNLABELLED
    # Words have no tags if they stand loose, and the innermost brackets are named like phrases.
    loose = odd + len(_WORD_BEFORE_BRACKET.findall(text)) > len(firsts) / 20
    labels = {*PENN_LABELS, *_PARENT.findall(text)}
    phrases = sum(re.split("[-=]", leaf[0])[0] in labels for leaf in leaves if leaf[1:])
    return Notation.UNTAGGED if loose and phrases > len(leaves) / 2 else Notation.TAGGED


def regular_blocks(blocks: Iterable[str], notation: Notation) -> Iterator[str]:
    """A text without its comments, in which a tagged word is always ``(TAG word)``.

    Every line keeps its number.
    """
    annotated = bracketed = german = None
    unfinished = ""
    for block in map(without_comments, blocks):
        if notation is not Notation.TAGGED:
            yield block
            continue
        if annotated is None:
            annotated = "(lemma " in block and bool(_LEMMA.search(block))
            german = "($( " in block or "($. " in block
            bracketed = _has_bracketed_words(block[:HEAD])
        if german:  # the tag for brackets and dashes, and traces with no tag
            block = re.sub(r"\((\*T\d+\*)\)", r"(-NONE- \1)", block.replace("($( ", "($[ "))
        # Penn has tokens that end in a backslash, but never one before an opening bracket.
        if annotated or "\\(" in block:
            block = block.replace("\\(", "-LRB-").replace("\\)", "-RRB-")
        if annotated or bracketed:
            # A word's brackets may run over lines, so the last tree waits for the next block.
            block, start, rest = (unfinished + block).rpartition("\n(")
            block, unfinished = (block + "\n", "(" + rest) if start else ("", rest)
            block = _with_plain_leaves(block, annotated)
        if block or not unfinished:
            yield block
    if unfinished:
        yield _with_plain_leaves(unfinished, bool(annotated))


def _has_bracketed_words(text: str) -> bool:
    """Whether words stand as in ``(NN (word))``."""
    lone = len(re.findall(r"\([A-Z][^\s()]*+\s*+\([^\s()]++\)\s*+\)", text))
    return lone > 1 and lone > len(_INNERMOST.findall(text)) / 3


def _with_plain_leaves(text: str, annotated: bool) -> str:
    if annotated:  # (no hús (lemma hús)); such files also hold nodes with nothing in them
        text = _ANNOTATIONS.sub(lambda leaf: leaf[1] + "\n" * leaf[2].count("\n"), text)
        return _HOLLOW.sub("", text)
    return _TAG_AND_BRACKETED_WORD.sub(lambda m: f"{m[1]} {m[2]}" if m[1] else f"(_ {m[3]})", text)
