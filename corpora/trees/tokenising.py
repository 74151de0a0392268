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
from corpora.trees.language import PENN, Language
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


def _english(text: str) -> list[str]:
    """Split off punctuation and clitics. Hyphenated words, numbers and abbreviations stay whole.

    >>> _english("Dr. Lee's well-fed dog (3.5 kg) doesn't run.")
    ['Dr.', 'Lee', "'s", 'well-fed', 'dog', '(', '3.5', 'kg', ')', 'does', "n't", 'run', '.']
    """
    tokens = []
    for token in _TOKEN.findall(_MISSING_SPACE.sub(". ", text)):
        if clitic := _CLITIC.search(token):
            tokens += [token[: clitic.start()], clitic[0]]
        else:
            tokens.append(token)
    return tokens


TOKENISERS = {"english": _english}


def tokenise(text: str, language: Language = PENN) -> list[str]:
    """The tokens of raw text, punctuation among them."""
    return TOKENISERS[language.tokeniser](tidy(text))


def untagged(tokens: Iterable[str]) -> Tree:
    """Tokens as a tree with no tags and no phrases, which is the form that cleaning takes."""
    words = tuple(unescape(stripped) for token in tokens if (stripped := token.strip()))
    return Tree(words, ("",) * len(words), ())


def as_sentences(
    items: Iterable[str | Sequence[str] | Sentence], language: Language = PENN
) -> list[Sentence]:
    """A sentence for each of ``items``: raw text, a list of tokens, or a ``Sentence``.

    Raw text is split by the tokeniser of ``language``. Punctuation is set aside.
    """
    if isinstance(items, str):
        raise InputError("Give a list of sentences, not one string.")
    sentences = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, Sentence):
            tokens = tokenise(item, language) if isinstance(item, str) else item
            tree, punctuation = clean(untagged(tokens), language)
            item = Sentence(str(number), tree.words, punctuation=punctuation)
        sentences.append(item)
    return sentences


def sentences_from_lines(lines: Iterable[str], language: Language = PENN) -> list[Sentence]:
    """A sentence for each of ``lines``, tokenised as in ``language``; it may have no words."""
    return as_sentences(iter(lines), language)
