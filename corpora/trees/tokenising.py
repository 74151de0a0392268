"""Raw text to sentences, split into tokens roughly as the Penn Treebank splits them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import regex

from corpora.support.decoding import without_colours
from corpora.support.errors import InputError
from corpora.trees.brackets import unescape
from corpora.trees.cleaning import clean
from corpora.trees.corpus import Sentence
from corpora.trees.tree import Tree

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_INNER_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)|(?<!\S)’(?=(?:s|m|d|re|ve|ll)\b)")
# Unlike in re, \w here takes in combining marks and joiners, which many scripts need in a word.
_TOKEN = regex.compile(
    r"""
      (?:https?://|www\.)\S*[\w/]                      # an address
    | -[LR][RSC]B- | <unk>
    | (?:[^\W\d_]\.){2,}(?!\w)                         # U.S.
    | (?:mrs?|ms|dr|prof|st|mt|jr|sr|vs|inc|corp|ltd|etc)\.(?!\w)
    | (?-i:[A-Z])\.(?=\s+\w)                           # an initial
    | '(?:s|m|d|re|ve|ll|\d\ds?)\b                     # a clitic that is split off already
    | [\w\p{N}](?:[\w\p{N}]|(?:[-'&/@.]|\\/)\w|(?<=\d)[,:]\d)*+
    | \.{2,} | -{2,} | `` | ''
    | \S(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d\S)*+   # any other character, or a joined emoji
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll))$|(?<=^can)not$", re.IGNORECASE)
# "beach.Two" joins two sentences, unlike "3.5" or "example.org".
_MISSING_SPACE = re.compile(r"(?<=[a-z]{2})\.(?=[A-Z][a-z ])")


def tidy(text: str) -> str:
    """Composed characters and single spaces, with no control or invisible character."""
    text = unicodedata.normalize(
        "NFC", _CONTROL.sub(" ", _INVISIBLE.sub("", without_colours(text)))
    )
    return " ".join(_INNER_APOSTROPHE.sub("'", text).split())


def tokenise(text: str) -> list[str]:
    """Split off punctuation and clitics. Hyphenated words, numbers and abbreviations stay whole.

    >>> tokenise("Dr. Lee's well-fed dog (3.5 kg) doesn't run.")
    ['Dr.', 'Lee', "'s", 'well-fed', 'dog', '(', '3.5', 'kg', ')', 'does', "n't", 'run', '.']
    """
    tokens = []
    for token in _TOKEN.findall(_MISSING_SPACE.sub(". ", tidy(text))):
        if clitic := _CLITIC.search(token):
            tokens += [token[: clitic.start()], clitic[0]]
        else:
            tokens.append(token)
    return tokens


def untagged(tokens: Iterable[str]) -> Tree:
    """Tokens as a tree with no tags and no phrases, which is the form that cleaning takes."""
    words = tuple(unescape(stripped) for token in tokens if (stripped := token.strip()))
    return Tree(words, ("",) * len(words), ())


def sentence_from_tokens(id: str, tokens: Iterable[str]) -> Sentence:
    """A sentence from ready tokens, with its punctuation set aside."""
    tree, punctuation = clean(untagged(tokens))
    return Sentence(id, tree.words, punctuation=punctuation)


def sentences_from_lines(lines: Iterable[str]) -> list[Sentence]:
    """One sentence for each line; a blank or punctuation-only line gives one with no words."""
    return [sentence_from_tokens(str(n), tokenise(line)) for n, line in enumerate(lines, 1)]


def as_sentences(items: Iterable[str | Sequence[str] | Sentence]) -> list[Sentence]:
    """A sentence for each of ``items``: raw text, a list of tokens, or a ``Sentence``."""
    if isinstance(items, str):
        raise InputError("Give a list of sentences, not one string.")
    return [
        each
        if isinstance(each, Sentence)
        else sentence_from_tokens(str(number), tokenise(each) if isinstance(each, str) else each)
        for number, each in enumerate(items, 1)
    ]
