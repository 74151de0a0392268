"""Laying trees over a text that their parser split into other tokens.

A treebank's tokens are binding, but those of a text with no trees are only this program's guess.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

import numpy as np

import corpora
from analysis.scoring.inputs import as_corpus
from analysis.scoring.systems import Run
from corpora import Corpus, InputError, Phrase, Sentence, Tree

#: Two sentences are one if this share of their characters match, and two files on average.
_SENTENCE_LIKENESS, _FILE_LIKENESS = 0.5, 0.9
_MASKED = re.compile(r"(?i:^\W*(?:unk|oov|num)\b)|^N(?![A-Za-z]{2})")


def over_text(
    text: Corpus, systems: Mapping[str, list[Run]]
) -> tuple[Corpus, dict[str, list[Run]]]:
    """The text with any notes, and each system's runs in its tokens as far as they can be."""
    if any(each.tree for each in text):
        return text, dict(systems)
    notes = list(text.notes)
    fitted = {
        name: [_fitted(text, name, run, notes) for run in runs] for name, runs in systems.items()
    }
    return replace(text, notes=tuple(notes)), fitted


def _fitted(text: Corpus, name: str, run: Run, notes: list[str]) -> Run:
    """A run that does not fit either way is left to the usual reading, which says what is wrong."""
    with suppress(InputError):
        return corpora.read_predictions(run, text, notes=notes)
    with suppress(InputError):
        theirs = [each.tree for each in as_corpus(run) if each.tree]
        if paired := _paired(text, theirs):
            pairs = zip(paired, text, strict=True)
            changed = sum(_spelt(tree.words) != _spelt(each.words) for tree, each in pairs)
            notes.append(
                f"{name} has other tokens than {text.name}, so its trees were laid over the text "
                f"by their characters. Sentences whose words differ: {changed:,}."
            )
            return [laid_over(tree, each.words) for tree, each in zip(paired, text, strict=True)]
    return run


def _paired(text: Corpus, trees: list[Tree]) -> list[Tree]:
    """A tree for each sentence, or none at all. Either side may lack a sentence with no phrase."""
    paired, likeness, waiting = [], [], trees[::-1]
    for sentence in text:
        while waiting and len(waiting[-1].words) < 2 and len(sentence.words) > 2:
            waiting.pop()
        alike = _likeness(waiting[-1], sentence) if waiting else 0
        if alike >= (_SENTENCE_LIKENESS if len(sentence.words) > 1 else _FILE_LIKENESS):
            paired.append(waiting.pop())
            likeness.append(alike)
        elif len(sentence.words) <= 2:
            paired.append(Tree(sentence.words, (), (Phrase("", 0, len(sentence.words)),)))
        else:
            return []
    is_whole = likeness and all(len(tree.words) < 2 for tree in waiting)
    return paired if is_whole and np.mean(likeness) >= _FILE_LIKENESS else []


def _spelt(words: Sequence[str]) -> list[str]:
    return [word.casefold() for word in words]


def letters(words: Sequence[str]) -> str:
    """What tokenisers leave as it is."""
    return "".join(filter(str.isalnum, "".join(words).casefold()))


def _likeness(tree: Tree, sentence: Sentence) -> float:
    """The share of their letters that match. A tree that masks words answers only for the rest."""
    plain = [word for word in tree.words if not _MASKED.search(word)]
    ours, theirs = letters(sentence.words), letters(plain)
    if letters(tree.words) == ours:
        return 1
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    sizes = len(theirs), len(ours if len(plain) == len(tree.words) else theirs)
    return 2 * sum(size for _, _, size in blocks) / sum(sizes) if any(sizes) else 1


def laid_over(tree: Tree, words: Sequence[str]) -> Tree:
    """The tree over ``words``, each of which goes where its middle character is.

    >>> phrases = (Phrase("", 0, 3), Phrase("", 3, 5), Phrase("", 0, 5))
    >>> tree = Tree(("well", "-", "fed", "dogs", "cannot"), (), phrases)
    >>> [each[1:] for each in laid_over(tree, ["Well-fed", "dogs", "can", "not"]).phrases]
    [(0, 1), (1, 4), (0, 4)]
    """
    # Upper and lower case may differ in length, so the characters are counted after folding.
    ours, theirs = _spelt(words), _spelt(tree.words)
    one, other = "".join(ours), "".join(theirs)
    if one == other:
        anchors = [(0, 0), (len(one), len(one))]
    else:
        blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
        anchors = [(0, 0), *((a + n, b + n) for a, b, size in blocks for n in (0, size))]
    ends = np.array([*accumulate(map(len, ours))])
    here, there = np.array(anchors).T
    middles = np.interp(ends - np.diff(ends, prepend=0) / 2, here, there)
    bounds = np.searchsorted(middles, [0, *accumulate(map(len, theirs))]).tolist()
    bounds[-1] = len(words)
    phrases = (Phrase(label, bounds[start], bounds[end]) for label, start, end in tree.phrases)
    kept = tuple(each for each in phrases if each.start < each.end)
    return Tree(tuple(words), ("",) * len(words), kept)
