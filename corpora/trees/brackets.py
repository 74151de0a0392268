"""Writing a tree in brackets, and how a bracket inside a word is spelt."""

import re
import sys
import unicodedata
from functools import lru_cache
from html import unescape as without_entities

from corpora.trees.tree import Phrase, Tree

NO_TAG = "_"
FAILURE = "(())"

# Every kind of space and of line separator, but those that forbid a break.
_SPACES = re.compile(r"[^\S\xa0\u2007\u202f]+")
_BRACKET_NAME = re.compile(r"[-*]?\b([LR][RSC]B)\b[-*]?", re.IGNORECASE)
_BRACKETS = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]", "LCB": "{", "RCB": "}"}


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


@lru_cache(maxsize=1 << 17)
def letters(word: str) -> str:
    """What tokenisers and their escapes leave of a word: its letters and digits, in lower case."""
    folded = unicodedata.normalize("NFKC", spell_brackets(word)).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] in "LMN")


def write_brackets(tree: Tree) -> str:
    """``tree`` on one line. With no label and no tag it is written as ``( ( a dog ) runs )``.

    >>> write_brackets(Tree(("a", "smile:)"), ("D", "N"), (Phrase("NP", 0, 2),)))
    '(NP (D a) (N smile:-RRB-))'
    """
    if tree.failed:
        return FAILURE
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
