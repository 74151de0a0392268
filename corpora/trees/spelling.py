"""How tokens are spelt: their brackets, spaces and letters, and which look like punctuation."""

import re
import unicodedata
from functools import lru_cache
from html import unescape as without_entities

#: Every kind of space and of line separator, but those that forbid a break.
SPACES = re.compile(r"[^\S\xa0\u2007\u202f]+")
_BRACKET_NAME = re.compile(r"[-*]?\b([LR][RSC]B)\b[-*]?", re.IGNORECASE)
_BRACKETS = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]", "LCB": "{", "RCB": "}"}
#: Unicode calls these punctuation, but they are read aloud, and treebanks tag them as words.
SPOKEN_MARKS = frozenset("%&‰％＆")


def escape(word: str) -> str:
    """Spell the brackets inside a token as the Penn Treebank does."""
    if word.endswith("\\"):  # NLTK would take the next bracket for a part of the word
        word = word[:-1] + "&#92;"
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def unescape(word: str) -> str:
    """The inverse of ``escape``, with accents composed."""
    word = word.replace("-LRB-", "(").replace("-RRB-", ")").replace("&#92;", "\\")
    return unicodedata.normalize("NFC", word)


def spell_brackets(word: str) -> str:
    """A token with the characters that names such as ``-lcb-`` and ``&amp;`` stand for."""
    word = _BRACKET_NAME.sub(lambda name: _BRACKETS[name[1].upper()], word)
    return without_entities(word) if ";" in word else word


def split_at_spaces(text: str) -> list[str]:
    """The tokens between spaces; a no-break space inside a token belongs to it."""
    return [token for each in SPACES.split(text) if (token := each.strip())]


def split_words(text: str) -> tuple[str, ...]:
    """The words between spaces, with their brackets unescaped."""
    return tuple(map(unescape, split_at_spaces(text)))


@lru_cache(maxsize=1 << 17)
def letters(word: str) -> str:
    """What tokenisers and their escapes leave of a word: its letters and digits, in lower case."""
    folded = unicodedata.normalize("NFKC", spell_brackets(word)).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] in "LMN")


@lru_cache(maxsize=1 << 16)
def is_mark(token: str) -> bool:
    """Whether a token is spelt like one that the Penn Treebank tags as punctuation.

    >>> [is_mark(token) for token in ("?!", "``", "$", "%", "&", "+")]
    [True, True, True, False, False, False]
    """
    categories = (unicodedata.category(char) for char in token.replace("`", "'"))
    return token not in SPOKEN_MARKS and all(each[0] == "P" or each == "Sc" for each in categories)


def is_untagged_mark(token: str) -> bool:
    """The same for a token with no tag, or with one attached as in the Korean Treebank's ./SFN."""
    return is_mark(re.sub(r"(?<=.)/[A-Z]+$", "", token) if "/" in token else token)
