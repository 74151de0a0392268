"""Cleaning as the paper does it: no function tags, traces, punctuation or wrapper."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, compress

from corpora.trees.corpus import Sentence
from corpora.trees.language import PENN, Language
from corpora.trees.tree import Phrase, Tree

_SUFFIX = re.compile(r"(?<=.)[-=].*")
_PUNCTUATION_TAGS = {
    **dict.fromkeys("([{", "-LRB-"),
    **dict.fromkeys(")]}", "-RRB-"),
    **dict.fromkeys(".?!", "."),
    **dict.fromkeys(("``", "`", "“", "‘"), "``"),
    **dict.fromkeys(("''", "'", '"', "”", "’"), "''"),
    **{mark: mark for mark in ",$#"},
}


@lru_cache(maxsize=4096)
def cut_label(label: str) -> str:
    """A label or tag without its function tags and indices.

    >>> [cut_label(label) for label in ("NP-SBJ-1", "PP=2", "-NONE-")]
    ['NP', 'PP', '-NONE-']
    """
    return label if label.startswith("-") else _SUFFIX.sub("", label)


@lru_cache(maxsize=1 << 16)
def is_punctuation(token: str) -> bool:
    """Whether Unicode calls every character punctuation. A backtick is a quote in treebanks."""
    return all(unicodedata.category(char)[0] == "P" or char == "`" for char in token)


def is_dropped(word: str, tag: str, language: Language) -> bool:
    """Whether cleaning drops a token: by its cut tag, or by its characters if it has none."""
    return tag in language.punctuation or tag in language.empty if tag else is_punctuation(word)


def keep_words(tree: Tree, keep: Sequence[bool], language: Language) -> Tree:
    """The tree over some of its words, without empty phrases or a wrapper around one child."""
    phrases = list(tree.phrases)
    if not all(keep):
        before = list(accumulate(keep, initial=0))
        phrases = [
            phrase if before[end] == end else Phrase(phrase.label, before[start], before[end])
            for phrase in phrases
            if before[start := phrase.start] < before[end := phrase.end]
        ]
    words = tuple(compress(tree.words, keep))
    while phrases and phrases[-1].label in language.wrappers:
        if len(words) > 1 and (len(phrases) == 1 or phrases[-2][1:] != phrases[-1][1:]):
            break
        phrases.pop()
    return Tree(words, tuple(compress(tree.tags, keep)), tuple(phrases))


def clean(tree: Tree, language: Language = PENN) -> tuple[Tree, tuple[tuple[int, str], ...]]:
    """The cleaned tree, which may have no words, and the visible tokens that it lost."""
    tags = tuple(map(cut_label, tree.tags))
    keep = [not is_dropped(word, tag, language) for word, tag in zip(tree.words, tags, strict=True)]
    dropped = [at for at, kept in enumerate(keep) if not kept]
    punctuation = tuple(
        (at - earlier, tree.words[at])
        for earlier, at in enumerate(dropped)
        if tags[at] not in language.empty
    )
    phrases = tuple(
        phrase if (cut := cut_label(phrase.label)) == phrase.label else phrase._replace(label=cut)
        for phrase in tree.phrases
    )
    return keep_words(Tree(tree.words, tags, phrases), keep, language), punctuation


def with_punctuation(sentence: Sentence) -> tuple[list[str], list[int]]:
    """A sentence's visible tokens, and the position of each cleaned word among them."""
    slots = [(position, 0, mark) for position, mark in sentence.punctuation]
    slots += [(position, 1, word) for position, word in enumerate(sentence.words)]
    slots.sort(key=lambda slot: slot[:2])
    return [token for *_, token in slots], [at for at, slot in enumerate(slots) if slot[1]]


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
