"""When a predicted token is a gold word, however a parser respelled it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from corpora.trees.brackets import spell_brackets
from corpora.trees.cleaning import SPOKEN_MARKS, TRACE, is_mark

_UNKNOWN = re.compile(r"[<\[_@*-]+(?i:unk|unknown|oov)[\w-]*[>\]_@*-]*|UNK(?:[-_]\w+)*|unk")
_BOUNDARY = re.compile(r"(?i)</?(?:s|[bes]os|pad)>|\[(?:cls|sep|pad)\]")
# Escapes, what joins the parts of a token, separators of thousands, and an abbreviation's stop.
_SILENT = re.compile(r"(?<=\S)[\s_]+(?=\S)|\\(?=.)|(?<=\d),(?=\d)|(?<=\w)\.$")
_QUOTES = str.maketrans("‘’`“”", "'''\"\"")
_NUMBER = re.compile(r"\d[\d,.]*")
_MASK = r"(?:n|#|0|<num>|num)"


@lru_cache(maxsize=1 << 17)
def plain(token: str) -> str:
    """A token without what parsers' preprocessing changes freely.

    >>> [plain(token) for token in ("12,000", "-LCB-", "New_York", "3\\\\/4", "Corp.")]
    ['12000', '{', 'newyork', '3/4', 'corp']
    """
    token = unicodedata.normalize("NFKC", spell_brackets(token)).casefold().translate(_QUOTES)
    return _SILENT.sub("", token).replace("''", '"')


def same_but_for_case(tokens: Sequence[str], words: Sequence[str]) -> bool:
    """Whether two sentences are spelt alike, which is quicker to tell than ``matches``."""
    return tokens == words or "\n".join(tokens).lower() == "\n".join(words).lower()


def is_unknown(token: str) -> bool:
    """Whether a token stands for any word that the parser did not know."""
    return bool(_UNKNOWN.fullmatch(token))


@lru_cache(maxsize=1 << 17)
def matches(token: str, word: str) -> bool:
    """Whether a predicted token can be a gold word. A number may be masked, but not changed.

    >>> [matches(token, "1.5") for token in ("N", "N.N", "0.0", "<unk>", "15", "2.5")]
    [True, True, True, True, False, False]
    """
    token, spelt = (token, None) if is_unknown(token) else (plain(token), plain(word))
    if spelt is None or token == spelt:
        return True
    if len(parts := _NUMBER.split(spelt)) == 1:
        return False
    masked = rf"{_MASK}(?:[,.]?{_MASK})*[,.]?".join(map(re.escape, parts))
    return token == re.sub(r"\d", "0", spelt) or bool(re.fullmatch(f"n|<num>|{masked}", token))


@lru_cache(maxsize=1 << 16)
def is_stray(token: str) -> bool:
    """Whether a token is a mark, which one pipeline keeps and another drops."""
    return is_mark(plain(token))


def is_extra(token: str) -> bool:
    """Whether a predicted token is spelt like one that cleaning may drop, or marks an end."""
    special = TRACE.fullmatch(token) or _BOUNDARY.fullmatch(token)
    return is_stray(token) or token in SPOKEN_MARKS or bool(special)
