"""Raw text to sentences, and sentences to tokens."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex

from corpora.support.decoding import without_colours
from corpora.support.errors import InputError, located
from corpora.trees.brackets import split_words, unescape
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
_ELISION = regex.compile(r"(?<=^(?:[cdjlmnst]|\w*qu|[dn]?[ae]ll)')(?=\w)", regex.IGNORECASE)
_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_UNSPACED = regex.compile(rf"{_SCRIPTS}\p{{M}}*")
_UNSPACED_RUN = regex.compile(rf"{_SCRIPTS}{{5}}")
_STOPS = frozenset(",.?!，。？！、")
_FINAL = regex.compile(r"\p{Sentence_Terminal}")
_CLOSING = regex.compile(r"[\p{Pe}\p{Pf}']+")
_ABBREVIATION = regex.compile(r"(?:\p{Lu}\p{L}{1,3}|pp?) \.")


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


def _general(text: str) -> list[str]:
    """Split off punctuation, and words that an apostrophe shortens.

    >>> _general("L'homme qu'il voit, aujourd'hui.")
    ["L'", 'homme', "qu'", 'il', 'voit', ',', "aujourd'hui", '.']
    """
    return [part for token in _TOKEN.findall(text) for part in _ELISION.split(token, 1)]


def _characters(text: str) -> list[str]:
    """As ``_general``, with each character of a script that has no spaces as a token."""
    return _general(_UNSPACED.sub(r" \g<0> ", text))


TOKENISERS = {"english": _english, "general": _general, "characters": _characters, "spaces": None}


def tokenise(text: str, language: Language = PENN) -> Sequence[str]:
    """The tokens of raw text, punctuation among them."""
    split = TOKENISERS[language.tokeniser]
    return split(tidy(text)) if split else split_words(text)


def split_sentences(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    """The sentences in a paragraph's tokens. Closing quotes stay with their sentence.

    >>> [*map(" ".join, split_sentences(tokenise('Dr. Li left on Nov. 5. "Why?" he asked.')))]
    ['Dr. Li left on Nov . 5 .', '" Why ? " he asked .']
    """
    start, quoted, ended = 0, False, False
    for at, token in enumerate(tokens):
        closes = _CLOSING.fullmatch(token) or (token == '"' and quoted)
        if ended and not closes and not _FINAL.fullmatch(token):
            before = " ".join(tokens[max(at - 2, 0) : at])
            abbreviated = token[0].isdigit() and _ABBREVIATION.fullmatch(before)
            if not (token[0].islower() or token in ",;:" or abbreviated):
                yield tokens[start:at]
                start = at
            ended = False
        quoted ^= token == '"'
        ended = ended or bool(_FINAL.fullmatch(token))
    if tokens:
        yield tokens[start:]


def check_spaces(lines: Sequence[str], language: Language, path: str | Path) -> None:
    """Refuse Chinese, Japanese or Thai that has not been split into words."""
    filled = [stripped for line in lines if (stripped := line.strip())]
    runs = (_UNSPACED_RUN.search(line) and line.count(" ") < len(line) / 10 for line in filled)
    if language.tokeniser in ("english", "general") and sum(map(bool, runs)) > len(filled) / 2:
        remedy = (
            "Split it with a word segmenter such as jieba or MeCab; or add --tokeniser characters "
            "to take each character as a word, or --tokeniser spaces if it is split already"
        )
        raise located(path, None, "the text has no spaces between its words", remedy)


def untagged(tokens: Iterable[str]) -> Tree:
    """Tokens as a tree with no tags and no phrases, which is the form that cleaning takes."""
    words = tuple(unescape(stripped) for token in tokens if (stripped := token.strip()))
    return Tree(words, ("",) * len(words), ())


def is_punctuated(tokens: Iterable[str]) -> bool:
    """Whether tokens still have their punctuation. Cleaned ones may hold other marks."""
    return not _STOPS.isdisjoint(tokens)


def punctuated(id: str, tokens: Iterable[str]) -> Sentence:
    """A sentence from tokens, with its punctuation set aside."""
    tree, punctuation = clean(untagged(tokens))
    return Sentence(id, tree.words, punctuation=punctuation)


def as_sentences(
    items: Iterable[str | Sequence[str] | Sentence], language: Language = PENN
) -> list[Sentence]:
    """A sentence for each of ``items``: raw text, a list of tokens, or a ``Sentence``.

    Raw text is split by the tokeniser of ``language``, and its punctuation is set aside. Tokens are
    never split, and each is a word; only a list with a comma, a full stop, ``?`` or ``!`` has its
    punctuation set aside.
    """
    if isinstance(items, str):
        raise InputError("Give a list of sentences, not one string.")
    sentences = []
    for number, item in enumerate(items, 1):
        if isinstance(item, str):
            item = punctuated(str(number), tokenise(item, language))
        elif not isinstance(item, Sentence):
            words = untagged(item).words
            item = (
                punctuated(str(number), words)
                if is_punctuated(words)
                else Sentence(str(number), words)
            )
        sentences.append(item)
    return sentences


def sentences_from_lines(lines: Iterable[str], language: Language = PENN) -> list[Sentence]:
    """A sentence for each of ``lines``, tokenised as in ``language``; it may have no words."""
    return as_sentences(iter(lines), language)
