"""Cleaning as the paper does it: no function tags, traces, punctuation or wrapper."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, compress

from corpora.trees.brackets import spell_brackets
from corpora.trees.corpus import Sentence
from corpora.trees.language import PENN, PENN_TAGS, Language
from corpora.trees.tree import Phrase, Tree, phrase

#: Unicode calls these punctuation, but they are read aloud, and treebanks tag them as words.
SPOKEN_MARKS = frozenset("%&‰％＆")
TRACE = re.compile(r"\*(?:[^\s*]+\*)?(?:[-=+]\w+)*")
_OWN_TAG = re.compile(r"(?<=.)/[A-Z]+$")  # as in the Korean Treebank's "./SFN"
WORD, PUNCTUATION, EMPTY = range(3)
_PUNCTUATION_TAGS = {
    **dict.fromkeys("([{", "-LRB-"),
    **dict.fromkeys(")]}", "-RRB-"),
    **dict.fromkeys(".?!", "."),
    **dict.fromkeys(("``", "`", "“", "‘"), "``"),
    **dict.fromkeys(("''", "'", '"', "”", "’"), "''"),
    **{mark: mark for mark in ",$#"},
}


@lru_cache(maxsize=1 << 14)
def cut_label(label: str, separators: str = PENN.separators) -> str:
    """A label or tag without its function tags, indices and features.

    >>> [cut_label(label) for label in ("NP-SBJ-1", "PP=2", "-NONE-")]
    ['NP', 'PP', '-NONE-']
    """
    ends = [end for separator in separators if (end := label.find(separator, 1)) > 0]
    return label[: min(ends)] if ends and not label.startswith("-") else label


@lru_cache(maxsize=1 << 16)
def is_mark(token: str) -> bool:
    """Whether a token is spelt like one that the Penn Treebank tags as punctuation.

    >>> [is_mark(token) for token in ("?!", "``", "$", "%", "&", "+")]
    [True, True, True, False, False, False]
    """
    categories = (unicodedata.category(char) for char in token.replace("`", "'"))
    return token not in SPOKEN_MARKS and all(each[0] == "P" or each == "Sc" for each in categories)


def kind_of(language: Language, tag: str, word: str) -> int:
    """Whether a token is a ``WORD``, ``PUNCTUATION`` or ``EMPTY``, by its uncut tag."""
    tag = cut_label(tag, language.separators)
    if (
        tag in language.empty
        or tag in language.metadata
        or (word == "0" and f"{tag} 0" in language.empty)
    ):
        return EMPTY
    if tag in language.punctuation:
        return PUNCTUATION
    if language.traces and tag not in PENN_TAGS and TRACE.fullmatch(word):
        return EMPTY
    if language.marks:
        return PUNCTUATION if is_mark(spell_brackets(word)) else WORD
    return PUNCTUATION if not tag and is_mark(_OWN_TAG.sub("", word)) else WORD


@lru_cache(maxsize=8)
def _rules(language: Language) -> tuple[Callable[[str], str], Callable[[str, str], int]]:
    """``cut_label`` and ``kind_of`` for one language, each with a memory."""
    cut = partial(cut_label, separators=language.separators)
    return lru_cache(1 << 14)(cut), lru_cache(1 << 17)(partial(kind_of, language))


def token_kinds(tree: Tree, language: Language) -> list[int]:
    """The kind of each token of an uncleaned tree."""
    cut, kind = _rules(language)
    kinds = list(map(kind, tree.tags, tree.words))
    for label, start, end in tree.phrases if language.metadata else ():
        if cut(label) in language.metadata:
            kinds[start:end] = [EMPTY] * (end - start)
    return kinds


def keep_words(tree: Tree, keep: Sequence[bool], cut: Callable[[str], str] = str) -> Tree:
    """The tree over some of its words, without empty phrases and with its labels ``cut``."""
    before = list(accumulate(keep, initial=0))
    phrases = [
        phrase(cut(label), before[start], before[end])
        for label, start, end in tree.phrases
        if before[start] < before[end]
    ]
    tags = tuple(map(cut, compress(tree.tags, keep)))
    return Tree(tuple(compress(tree.words, keep)), tags, tuple(phrases))


def unwrap(phrases: tuple[Phrase, ...], length: int, wrappers: Sequence[str]) -> tuple[Phrase, ...]:
    """The phrases over so many words, without the wrappers that stand around a single child."""
    while phrases and phrases[-1].label in wrappers:
        if length > 1 and (len(phrases) == 1 or phrases[-2][1:] != phrases[-1][1:]):
            break
        phrases = phrases[:-1]
    return phrases


def clean(tree: Tree, language: Language = PENN) -> tuple[Tree, tuple[tuple[int, str], ...]]:
    """The cleaned tree, which may have no words, and the visible tokens that it lost."""
    kinds = token_kinds(tree, language)
    dropped = enumerate(compress(range(len(kinds)), kinds))
    punctuation = [(at - n, tree.words[at]) for n, at in dropped if kinds[at] == PUNCTUATION]
    kept = keep_words(tree, [kind == WORD for kind in kinds], _rules(language)[0])
    phrases = unwrap(kept.phrases, len(kept.words), language.wrappers)
    return Tree(kept.words, kept.tags, phrases), tuple(punctuation)


def with_punctuation(sentence: Sentence) -> tuple[list[str], list[int]]:
    """A sentence's visible tokens, and the position of each cleaned word among them."""
    tokens = list(sentence.words)
    places = list(range(len(tokens) + len(sentence.punctuation)))
    for earlier, (position, mark) in enumerate(sentence.punctuation):
        tokens.insert(position + earlier, mark)
        del places[position]
    return tokens, places


def restore_punctuation(tree: Tree, sentence: Sentence) -> Tree:
    """``tree`` with the punctuation of ``sentence``, each mark in the lowest phrase around it.

    Marks at either end go under the root, and every mark gets a tag that cleaning drops.
    """
    if not sentence.punctuation:
        return tree
    tokens, places = with_punctuation(sentence)
    tags = [_PUNCTUATION_TAGS.get(token, ":") for token in tokens]
    for place, word, tag in zip(places, tree.words, tree.tags, strict=True):
        tokens[place], tags[place] = word, tag
    inner, root = (
        (tree.phrases[:-1], tree.phrases[-1].label) if tree.has_root else (tree.phrases, "")
    )
    phrases = [Phrase(label, places[start], places[end - 1] + 1) for label, start, end in inner]
    return Tree(tuple(tokens), tuple(tags), (*phrases, Phrase(root, 0, len(tokens))))
