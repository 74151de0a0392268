"""Laying one predicted tree over one gold sentence's words."""

from collections.abc import Callable, Sequence
from itertools import accumulate, compress, count

from corpora.predictions.spelling import is_extra, is_stray, is_unknown, matches, same_but_for_case
from corpora.trees.cleaning import EMPTY, keep_words, token_kinds, with_punctuation
from corpora.trees.corpus import Sentence
from corpora.trees.language import Language
from corpora.trees.tree import Tree, phrase

#: For each gold word, where it stands among the predicted tokens; None for a mark that they lack.
Places = Sequence[int | None]


def find_words(tree: Tree, sentence: Sentence, language: Language) -> Places | None:
    """Where a sentence's words are in a tree; None if the tree is another sentence's."""
    tokens, words = tree.words, sentence.words
    if len(tokens) == len(words) and (
        same_but_for_case(tokens, words) or all(map(matches, tokens, words))
    ):
        return range(len(words))
    visible = visible_tokens(tree, language)
    return (
        _with_all_punctuation(tokens, visible, sentence, matches)
        or _word_by_word(tokens, visible, sentence, unknown_marks=True)
        or _word_by_word(tokens, visible, sentence, unknown_marks=False)
    )


def find_places(tree: Tree, sentence: Sentence, language: Language) -> Places | None:
    """As ``find_words``, but by the number of tokens alone."""
    visible = visible_tokens(tree, language)
    worded = [at for at in visible if not is_stray(tree.words[at])]
    if len(visible) == len(sentence.words):
        return visible
    complete = _with_all_punctuation(tree.words, visible, sentence, lambda *_: True)
    return complete or (worded if len(worded) == len(sentence.words) else None)


def visible_tokens(tree: Tree, language: Language) -> list[int]:
    """The positions of the tokens that the gold's language does not call empty."""
    return [*compress(count(), map(EMPTY.__ne__, token_kinds(tree, language)))]


def _with_all_punctuation(
    tokens: Sequence[str], visible: list[int], sentence: Sentence, same: Callable[[str, str], bool]
) -> Places | None:
    """With all its punctuation a token's place is known, even if it is spelt <unk>."""
    if len(visible) != len(sentence.words) + len(sentence.punctuation):
        return None
    gold, places = with_punctuation(sentence)
    tokens = [*map(tokens.__getitem__, visible)]
    if not same_but_for_case(tokens, gold):
        differing = {n for n, alike in enumerate(map(same, tokens, gold)) if not alike}
        if not differing.isdisjoint(places) or not all(is_extra(tokens[n]) for n in differing):
            return None
    return [*map(visible.__getitem__, places)]


def _word_by_word(
    tokens: Sequence[str], visible: list[int], sentence: Sentence, *, unknown_marks: bool
) -> Places | None:
    """Take each word at its first chance. ``unknown_marks`` lets <unk> be a mark that is a word."""
    words, marks = sentence.words, sentence.punctuation
    places: list[int | None] = []
    parts: list[str] = []  # the rest of a word with spaces, which the parser took for several
    for at in visible:
        token = tokens[at]
        if parts:
            if not matches(token, parts.pop(0)):
                return None
            continue
        here = len(places)
        if not is_stray(token):
            while here < len(words) and is_stray(words[here]):
                if matches(token, words[here]) and (unknown_marks or not is_unknown(token)):
                    break
                here += 1
        word = words[here] if here < len(words) else None
        if word and not matches(token, word) and len(word.split()) > 1:
            first, *rest = word.split()
            word, parts = (first, rest) if matches(token, first) else (word, [])
        if word and matches(token, word):
            places += [*[None] * (here - len(places)), at]
        elif not is_extra(token) and not any(
            len(places) <= gap <= here and matches(token, mark) for gap, mark in marks
        ):
            return None
    if (
        parts
        or not all(map(is_stray, words[len(places) :]))
        or not any(p is not None for p in places)
    ):
        return None
    return [*places, *[None] * (len(words) - len(places))]


def lay_over(tree: Tree, sentence: Sentence, places: Places) -> Tree:
    """The tree over the gold's words. A mark that it lacks joins the lowest phrase around it."""
    if places == range(len(tree.words)):
        return Tree(sentence.words, tree.tags, tree.phrases)
    taken = set(places)
    tree = keep_words(tree, [*map(taken.__contains__, range(len(tree.words)))])
    if None not in taken:
        return Tree(sentence.words, tree.tags, tree.phrases)
    found = [n for n, at in enumerate(places) if at is not None]
    before = accumulate((at is not None for at in places), initial=0)
    tags = tuple("" if at is None else tree.tags[n] for at, n in zip(places, before, strict=False))
    phrases = [
        phrase(label, 0, len(places))
        if end - start == len(found)
        else phrase(label, found[start], found[end - 1] + 1)
        for label, start, end in tree.phrases
    ]
    return Tree(sentence.words, tags, tuple(phrases or [phrase("", 0, len(places))]))
