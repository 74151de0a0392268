"""When a predicted token is a gold word, however a parser respelled it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from corpora.trees.cleaning import TRACE
from corpora.trees.spelling import SPOKEN_MARKS, is_mark, spell_brackets

_UNKNOWN = re.compile(r"[<\[_@*-]+(?i:unk|unknown|oov)[\w-]*[>\]_@*-]*|UNK(?:[-_]\w+)*|unk")
_BOUNDARY = re.compile(r"(?i)</?(?:s|[bes]os|pad)>|\[(?:cls|sep|pad)\]")
_SPACING = re.compile(r"(?<=\S)[\s_\xad\u200b-\u200f\u2060]+(?=\S)|\\(?=.)")
# Separators of thousands, and an abbreviation's stop.
_SILENT = re.compile(r"(?<=\d),(?=\d)|(?<=\w)\.$")
_QUOTES = str.maketrans("‘’`“”", "'''\"\"")
_NUMBER = re.compile(r"\d[\d,.]*")
_MASK = r"(?:n|#|0|<num>|num)"


@lru_cache(maxsize=1 << 17)
def plain(token: str) -> str:
    """A token without what parsers' preprocessing changes freely.

    >>> [plain(token) for token in ("12,000", "-LCB-", "New_York", "3\\\\/4", "Corp.")]
    ['12000', '{', 'newyork', '3/4', 'corp']
    """
    return _SILENT.sub("", characters(token))


@lru_cache(maxsize=1 << 17)
def characters(token: str) -> str:
    """A token's characters in one spelling, without spaces."""
    token = unicodedata.normalize("NFKC", spell_brackets(token)).casefold().translate(_QUOTES)
    return _SPACING.sub("", token).replace("''", '"')


def same_but_for_case(tokens: Sequence[str], words: Sequence[str]) -> bool:
    """Whether two sentences are spelt alike, which is quicker to tell than ``matches``."""
    return tokens == words or "\n".join(tokens).lower() == "\n".join(words).lower()


@lru_cache(maxsize=1 << 17)
def matches(token: str, word: str) -> bool:
    """Whether a predicted token can be a gold word. A number may be masked, but not changed.

    >>> [matches(token, "1.5") for token in ("N", "N.N", "0.0", "<unk>", "15", "2.5")]
    [True, True, True, True, False, False]
    """
    # A word of control characters alone has no spelling that a parser could keep.
    if _UNKNOWN.fullmatch(token) or not all(any(map(str.isprintable, t)) for t in (token, word)):
        return True
    if (token := plain(token)) == (spelt := plain(word)):
        return True
    if len(parts := _NUMBER.split(spelt)) == 1:
        return False
    masked = rf"{_MASK}(?:[,.]?{_MASK})*[,.]?".join(map(re.escape, parts))
    return token == re.sub(r"\d", "0", spelt) or bool(re.fullmatch(f"n|<num>|{masked}", token))


def masks(tokens: Sequence[str], text: str) -> bool:
    """Whether tokens, of which some are masks, can be what a tokeniser made of a text."""
    forms = [
        ".+" if _UNKNOWN.fullmatch(each) else r".*\d.*" if each == "N" else "" for each in tokens
    ]
    parts = (form or re.escape(plain(each)) for form, each in zip(forms, tokens, strict=True))
    return any(forms) and bool(re.fullmatch("".join(parts), plain(text)))


@lru_cache(maxsize=1 << 16)
def is_spelt_as_mark(token: str) -> bool:
    """Whether a token is a mark, which one pipeline keeps and another drops."""
    return is_mark(plain(token))


@lru_cache(maxsize=1 << 16)
def may_be_dropped(token: str) -> bool:
    """Whether a predicted token is spelt like one that cleaning may drop, or marks an end."""
    special = TRACE.fullmatch(token) or _BOUNDARY.fullmatch(token)
    return is_spelt_as_mark(token) or token in SPOKEN_MARKS or bool(special)
