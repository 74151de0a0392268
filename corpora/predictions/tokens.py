"""Aligning a parser's tokens with the gold's words, however it respelt them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from corpora.trees.cleaning import TRACE
from corpora.trees.corpus import Sentence, with_punctuation
from corpora.trees.language import PENN
from corpora.trees.spelling import SPOKEN_MARKS, is_mark, letters, spell_brackets

_UNKNOWN = re.compile(r"[<\[_@*-]+(?i:unk|unknown|oov)[\w-]*[>\]_@*-]*|UNK(?:[-_]\w+)*|unk")
_BOUNDARY = re.compile(r"(?i)</?(?:s|[bes]os|pad)>|\[(?:cls|sep|pad)\]")
_SPACING = re.compile(r"(?<=\S)[\s_\xad\u200b-\u200f\u2060]+(?=\S)|\\(?=.)")
# Separators of thousands, and an abbreviation's stop.
_SILENT = re.compile(r"(?<=\d),(?=\d)|(?<=\w)\.$")
_QUOTES = str.maketrans("‘’`“”", "'''\"\"")
_NUMBER = re.compile(r"\d[\d,.]*")
_MASK = r"(?:n|#|0|<num>|num)"
# The search gives up after so many steps for each token, which keeps it linear.
_STEPS_A_TOKEN = 50
# So many predicted tokens, of which some are masks, may stand for so many of the gold's.
_MASKED_RUNS = [(1, 2), (1, 3), (2, 1), (3, 1)]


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
    forms = {each: ".+" for each in tokens if _UNKNOWN.fullmatch(each)} | {"N": r".*\d.*"}
    pattern = "".join(forms.get(each) or re.escape(plain(each)) for each in tokens)
    return not forms.keys().isdisjoint(tokens) and bool(re.fullmatch(pattern, plain(text)))


@lru_cache(maxsize=1 << 16)
def is_spelt_as_mark(token: str) -> bool:
    """Whether a token is a mark, which one pipeline keeps and another drops."""
    return is_mark(plain(token))


@lru_cache(maxsize=1 << 16)
def may_be_dropped(token: str) -> bool:
    """Whether a predicted token is spelt like one that cleaning may drop, or marks an end."""
    special = TRACE.fullmatch(token) or _BOUNDARY.fullmatch(token)
    return is_spelt_as_mark(token) or token in SPOKEN_MARKS or bool(special)


class Alignment(NamedTuple):
    """The predicted tokens that are no gold word, and where each of the others starts and ends.

    The places count half words, so an odd one lies inside a word. They are None if the tokens are
    the words, one for one.
    """

    dropped: Sequence[int] = ()
    places: list[tuple[int, int]] | None = None
    respelt: bool = False


def align(
    tokens: Sequence[str], sentences: Sequence[Sentence], by: str, empty: Container[str] = ()
) -> Alignment | None:
    """How tokens lie over some sentences, if they can. Those spelt as in ``empty`` may be extra."""
    if len(sentences) == 1:
        words, marks, rest = sentences[0].words, sentences[0].punctuation, list(tokens)
        if len(tokens) != len(words) + len(marks):
            marks = ()
        are_marks = all(rest.pop(gap) == mark or by == "length" for gap, mark in marks)
        if are_marks and len(rest) == len(words):
            dropped = [gap + earlier for earlier, (gap, _) in enumerate(marks)]
            if by == "length" or "\n".join(rest).lower() == "\n".join(words).lower():
                return Alignment(dropped)
            if all(map(matches, rest, words)):
                return Alignment(dropped, respelt=True)
    if by != "length":
        return _search(tokens, sentences, by == "characters", empty)
    dropped = [at for at, token in enumerate(tokens) if is_spelt_as_mark(token) or token in empty]
    return Alignment(dropped) if len(tokens) - len(dropped) == len(sentences[0].words) else None


def _search(
    tokens: Sequence[str], sentences: Sequence[Sentence], recut: bool, empty: Container[str]
) -> Alignment | None:
    """The cheapest way through both rows of tokens, by Dijkstra's method."""
    gold: list[str] = []
    tags: dict[int, str] = {}  # of the gold's tokens that are words
    for sentence in sentences:
        marked, places = with_punctuation(sentence)
        tagged = zip(places, sentence.tags or ("",) * len(places), strict=True)
        tags |= {len(gold) + place: tag for place, tag in tagged}
        gold += marked

    def steps(i: int, j: int) -> Iterator[tuple[int, int, int, Callable[[str], str] | None]]:
        """Each move's cost and end, and for a run of several tokens what they have in common."""
        token, word = "".join(tokens[i : i + 1]), "".join(gold[j : j + 1])
        if token and word and matches(token, word):
            cost = 0 if characters(token) == characters(word) else 1 if j in tags else 2
            yield cost, i + 1, j + 1, None
        if token and word and (recut or len(f"{token}.{word}".split()) > 1):
            for cost, form in [(2, characters), (3, letters)] if recut else [(2, characters)]:
                if (ends := _same_run(tokens, gold, i, j, form)) and ends != (i + 1, j + 1):
                    yield cost, *ends, form
        if recut and j in tags:
            for ours, theirs in _MASKED_RUNS:
                fits = i + ours <= len(tokens) and j + theirs <= len(gold)
                if fits and masks(tokens[i : i + ours], "".join(gold[j : j + theirs])):
                    yield 3 + ours + theirs, i + ours, j + theirs, None
        if token and (may_be_dropped(token) or token in empty or (recut and not letters(token))):
            yield 3, i + 1, j, None
        if word and j not in tags:
            yield 1, i, j + 1, None
        elif word:
            is_mark = is_spelt_as_mark(word) or tags[j] in PENN.punctuation + PENN.empty
            if is_mark or (recut and not letters(word)):
                yield 4, i, j + 1, None

    queue: list[tuple] = [(0, 0, 0, 0, None)]
    came: dict[tuple[int, int], tuple | None] = {}
    while queue and len(came) < _STEPS_A_TOKEN * (len(tokens) + len(gold)):
        cost, _, i, j, step = heappop(queue)
        if (i, j) not in came:
            came[i, j] = step
            if (i, j) == (len(tokens), len(gold)):
                return _alignment(tokens, gold, tags, came)
            for order, (more, *to, form) in enumerate(steps(i, j)):
                heappush(queue, (cost + more, -8 * len(came) + order, *to, (i, j, form)))
    return None


def _same_run(
    tokens: Sequence[str], gold: Sequence[str], i: int, j: int, form: Callable[[str], str]
) -> tuple[int, int] | None:
    """The ends of the shortest runs from two places that spell the same."""
    ours, theirs, i, j = form(tokens[i]), form(gold[j]), i + 1, j + 1
    if not (ours and theirs):
        return None
    while ours != theirs:
        if theirs.startswith(ours) and i < len(tokens):
            ours, theirs, i = form(tokens[i]), theirs[len(ours) :], i + 1
        elif ours.startswith(theirs) and j < len(gold):
            ours, theirs, j = ours[len(theirs) :], form(gold[j]), j + 1
        else:
            return None
    return i, j


def _alignment(
    tokens: Sequence[str], gold: list[str], words: Container[int], came: dict
) -> Alignment | None:
    halves = [2 * n for n in accumulate((at in words for at in range(len(gold))), initial=0)]
    places: dict[int, tuple[int, int]] = {}
    end, gold_end, respelt = len(tokens), len(gold), False
    while step := came[end, gold_end]:
        i, j, form = step
        if form:
            theirs = list(accumulate((len(form(each)) for each in gold[j:gold_end]), initial=0))
            ours = list(accumulate((len(form(each)) for each in tokens[i:end]), initial=0))
            before = [j + bisect_right(theirs, cut) - 1 for cut in ours]
            cuts = [
                halves[at] + (theirs[at - j] < cut and at in words)
                for at, cut in zip(before, ours, strict=True)
            ]
            places |= {at: (cuts[at - i], cuts[at - i + 1]) for at in range(i, end)}
        elif i < end and j < gold_end:
            for at in range(i, end):
                places[at] = halves[j] + (at > i), halves[gold_end] - (at < end - 1)
            respelt |= j in words and tokens[i].lower() != gold[j].lower()
        end, gold_end = i, j
    kept = {at: (a, b) for at, (a, b) in sorted(places.items()) if a < b or a % 2}
    dropped = [at for at in range(len(tokens)) if at not in kept]
    return Alignment(dropped, list(kept.values()), respelt) if kept else None
