"""Raw text to sentences, and sentences to tokens."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from corpora.support.decoding import COLOUR, without_colours
from corpora.support.errors import InputError, located
from corpora.trees.corpus import Sentence, with_punctuation
from corpora.trees.language import PENN, Language
from corpora.trees.spelling import is_untagged_mark, split_at_spaces
from corpora.trees.tree import untagged

MAX_CHARACTERS = 100_000

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_UNSEEN = re.compile(f"{COLOUR.pattern}|{_INVISIBLE.pattern}|{_CONTROL.pattern}")
_INNER_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)|(?<!\S)’(?=(?:s|m|d|re|ve|ll)\b)")
# Unlike in re, \w here takes in combining marks and joiners, which many scripts need in a word.
_TOKEN = r"""(?xi)
      (?:https?://|www\.)\S*[\w/]                      # an address
    | -[LR][RSC]B- | <unk>
    | (?:[^\W\d_]\.){2,}(?!\w)                         # U.S.
    | (?:mrs?|ms|dr|prof|st|mt|jr|sr|vs|inc|corp|ltd|etc)\.(?!\w)
    | (?-i:[A-Z])\.(?=\s+\w)                           # an initial
    | '(?:s|m|d|re|ve|ll|\d\ds?)\b                     # a clitic that is split off already
    | [\w\p{N}](?:[\w\p{N}]|(?:[-'&/@.]|\\/)\w|(?<=\d)[,:]\d)*+
    | \.{2,} | -{2,} | `` | ''
    | \S(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d\S)*+   # any other character, or a joined emoji
"""
_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll))$|(?<=^can)not$", re.IGNORECASE)
# "beach.Two" joins two sentences, unlike "3.5" or "example.org".
_MISSING_SPACE = re.compile(r"(?<=[a-z]{2})\.(?=[A-Z][a-z ])")
_ELISION = r"(?i)(?<=^(?:[cdjlmnst]|\w*qu|[dn]?[ae]ll)')(?=\w)"
_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_UNSPACED = rf"{_SCRIPTS}\p{{M}}*"
_UNSPACED_RUN = rf"{_SCRIPTS}{{5}}"
_STOPS = frozenset(",.?!，。？！、")
_BLANK_LINE = re.compile(r"\n\s*\n|\u2029")
# Greek's question mark is mostly typed as a semicolon.
_GREEK_QUESTION = r"\u037e|(?<=\p{Greek}{2});"


@cache
def _regex(pattern: str) -> Any:
    """The patterns above that ``re`` cannot take. Reading trees needs none of them."""
    import regex

    return regex.compile(pattern)


def tidy(text: str) -> str:
    """Composed characters and single spaces, with no control or invisible character."""
    text = _CONTROL.sub(" ", _INVISIBLE.sub("", without_colours(text)))
    return " ".join(_INNER_APOSTROPHE.sub("'", unicodedata.normalize("NFC", text)).split())


def _english(text: str) -> list[str]:
    """Split off punctuation and clitics. Hyphenated words, numbers and abbreviations stay whole.

    >>> _english("Dr. Lee's well-fed dog (3.5 kg) doesn't run.")
    ['Dr.', 'Lee', "'s", 'well-fed', 'dog', '(', '3.5', 'kg', ')', 'does', "n't", 'run', '.']
    """
    tokens = []
    for token in _regex(_TOKEN).findall(_MISSING_SPACE.sub(". ", text)):
        if clitic := _CLITIC.search(token):
            tokens += [token[: clitic.start()], clitic[0]]
        else:
            tokens.append(token)
    return tokens


def _general(text: str) -> list[str]:
    """Split off punctuation, and words that an apostrophe shortens.

    >>> _general("L'homme qu'il voit, aujourd'hui.")
    ["L'", 'homme', "qu'", 'il', 'voit', ',', "aujourd'hui", '.']
    """
    tokens = _regex(_TOKEN).findall(text)
    return [part for token in tokens for part in _regex(_ELISION).split(token, 1)]


def _characters(text: str) -> list[str]:
    """As ``_general``, with each character of a script that has no spaces as a token."""
    return _general(_regex(_UNSPACED).sub(r" \g<0> ", text))


TOKENISERS = {"english": _english, "general": _general, "characters": _characters, "spaces": None}


def tokenise(text: str, language: Language = PENN) -> Sequence[str]:
    """The tokens of raw text, punctuation among them."""
    split = TOKENISERS[language.tokeniser]
    return split(tidy(text)) if split else split_at_spaces(text)


def sentence_ranges(text: str, language: Language = PENN) -> Iterator[tuple[int, int]]:
    """Where each sentence of running text starts and ends. A blank line always ends one.

    >>> text = 'Dr. Li left on Nov. 5. "Why?" he\\nasked.'
    >>> [text[start:end] for start, end in sentence_ranges(text)]
    ['Dr. Li left on Nov. 5.', '"Why?" he\\nasked.']
    """
    import sentencex

    # sentencex knows abbreviations by language code, and takes English ones for any other name.
    code = language.name.partition("+")[0]
    plain = _regex(_GREEK_QUESTION).sub("?", re.sub(r"\s", " ", _CONTROL.sub(" ", text)))
    for first, last in pairwise([0, *(gap.end() for gap in _BLANK_LINE.finditer(text)), len(text)]):
        found = sentencex.get_sentence_boundaries(code, plain[first:last])
        cuts = [first + each["start_index"] for each in found[1:]]
        for start, end in pairwise([first, *cuts, last]):
            if inside := plain[start:end].strip():
                start = plain.index(inside, start)
                yield start, start + len(inside)


def token_ranges(text: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Where each of a text's tokens starts and ends in it.

    Tokens are composed, and lack spaces and invisible characters. So both sides are counted in
    the decomposed characters that remain.

    >>> token_ranges("Cafe\\u0301  it’s", ["Café", "it", "'s"])
    [(0, 5), (7, 9), (9, 11)]
    """
    places = _visible_places(text)
    ends = list(accumulate((len(_visible_places(token)) for token in tokens), initial=0))
    after = [0, *(place + 1 for place in places)]
    return [(places[i] if i < j else after[j], after[j]) for i, j in pairwise(ends)]


def _visible_places(text: str) -> list[int]:
    shown = _UNSEEN.sub(lambda unseen: " " * len(unseen[0]), text)
    parts = enumerate(unicodedata.normalize("NFD", char) for char in shown)
    return [place for place, chars in parts for char in chars if not char.isspace()]


def check_length(text: str, place: str | Path, line: int | None = None) -> None:
    """Refuse a sentence that is so long that it can only be something else."""
    if len(text) > MAX_CHARACTERS:
        cause = f"a sentence has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}"
        remedy = "Write a sentence a line; parse also takes running text, with --split-sentences"
        raise located(place, line, cause, remedy)


def check_spaces(lines: Sequence[str], language: Language, path: str | Path) -> None:
    """Refuse Chinese, Japanese or Thai that has not been split into words."""
    filled = [stripped for line in lines if (stripped := line.strip())]
    unspaced = (line for line in filled if line.count(" ") < len(line) / 10)
    runs = [line for line in unspaced if _regex(_UNSPACED_RUN).search(line)]
    if language.tokeniser in ("english", "general") and len(runs) > len(filled) / 2:
        remedy = (
            "Split it with a word segmenter such as jieba or MeCab; or add --tokeniser characters "
            "to take each character as a word, or --tokeniser spaces if it is split already"
        )
        raise located(path, None, "the text has no spaces between its words", remedy)


def is_punctuated(tokens: Iterable[str]) -> bool:
    """Whether tokens still have their punctuation. Cleaned ones may hold other marks."""
    return not _STOPS.isdisjoint(tokens)


def sentence_of(id: str, text: str, tokens: Sequence[str], *, raw: bool = True) -> Sentence:
    """A sentence that knows its place in the ``text`` of its tokens.

    Its punctuation is set aside, unless the tokens are not ``raw`` and seem to be cleaned already.
    """
    tokens = [token for token in tokens if token.strip()]
    spelt, ranges = untagged(tokens).words, token_ranges(text, tokens)
    marks = [at for at, token in enumerate(spelt) if is_untagged_mark(token)]
    marks = marks if raw or is_punctuated(spelt) else []
    places = sorted({*range(len(spelt))} - {*marks})
    words, offsets = (tuple(each[at] for at in places) for each in (spelt, ranges))
    punctuation = tuple((at - earlier, spelt[at]) for earlier, at in enumerate(marks))
    return Sentence(id, words, punctuation=punctuation, text=text, offsets=offsets)


def from_text(id: str, text: str, language: Language = PENN) -> Sentence:
    """The sentence in raw text."""
    check_length(text, f"Sentence {id}")
    return sentence_of(id, text, tokenise(text, language))


def with_text(sentence: Sentence) -> Sentence:
    """A sentence as it is or, if it came from tokens, with those between spaces as its text."""
    if sentence.text is not None:
        return sentence
    tokens, places = with_punctuation(sentence)
    starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
    offsets = tuple((starts[place], starts[place + 1] - 1) for place in places)
    return replace(sentence, text=" ".join(tokens), offsets=offsets)


def as_sentences(
    items: Iterable[str | Sequence[str] | Sentence], language: Language = PENN
) -> list[Sentence]:
    """A sentence for each of ``items``: raw text, a list of tokens, or a ``Sentence``.

    Raw text is split by the tokeniser of ``language``, and its punctuation is set aside. Tokens are
    never split, and each is a word; only a list with a comma, a full stop, ``?`` or ``!`` has its
    punctuation set aside. Several strings of one token each are refused, since they are more likely
    to be one sentence.
    """
    if isinstance(items, str):
        raise InputError("Give a list of sentences, not one string.")
    given, sentences = list(items), []
    for number, item in enumerate(given, 1):
        if isinstance(item, str):
            item = from_text(str(number), item, language)
        elif not isinstance(item, Sentence):
            item = sentence_of(str(number), " ".join(item), item, raw=False)
        sentences.append(item)
    bare = all(isinstance(each, str) and each.split() == [each] for each in given)
    if bare and len(given) > 1 and language.tokeniser != "characters":
        tokens = repr(given[:3])[:-1] + (", ...]" if len(given) > 3 else "]")
        raise InputError(
            f"{tokens} would be {len(given):,} sentences of one token. For the tokens of one "
            f"sentence, write [{tokens}]; for such sentences, put each in a list of its own."
        )
    return sentences
