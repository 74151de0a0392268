"""Counting a file of ordinary Penn trees without building them.

It gives exactly what reading, cleaning and ``Tally.add`` give. On anything unusual it gives up,
so that the ordinary reader alone decides what is an error and how to word it.
"""

import sys
from collections import Counter
from collections.abc import Iterable

from corpora.counting.tally import TELLING_LENGTH, Tally, sentence_hash
from corpora.trees.brackets import MAX_DEPTH, read_piece, split_pieces
from corpora.trees.cleaning import WORD, cut_label, kind_of
from corpora.trees.language import PENN
from corpora.trees.notation import Notation, regular_blocks
from corpora.trees.vocabulary import normalise

_MOST_STEPS = 1 << 20


class _UnusualError(Exception):
    pass


class _Leaf:
    """A normalised word under its tag, and how often it has been seen."""

    __slots__ = ("count", "tag", "word")

    def __init__(self, tag: str, word: str) -> None:
        self.tag, self.word, self.count = tag, word, 0


# A piece's symbol after a space; its leaf, unless it has none or cleaning drops it; and how many
# phrases close after it, or None if it opens one.
Step = tuple[str, _Leaf | None, int | None]


class _Steps(dict[str, Step]):
    """What each distinct piece of text does, worked out once."""

    def __missing__(self, text: str) -> Step:
        inside, closed, after = text.partition(")")
        if after.replace(")", "").strip():
            raise _UnusualError
        if after:  # a leaf recurs before many runs of brackets and spaces
            symbol, leaf, _ = self[inside + ")"]
            step: Step = symbol, leaf, after.count(")")
            self[text] = step
            return step
        label, _, word = inside.partition(" ")
        if not (closed and label.isalpha() and word.isalpha() and word.isascii()):
            (found, token, _, _, _), *more = read_piece(Notation.TAGGED, text)
            label, word = found or "", token or ""
            if any(step[1] for step in more) or (closed and not (word and label)):
                raise _UnusualError
        tag = cut_label(label)
        leaf = _Leaf(tag, normalise(word)) if closed and kind_of(PENN, tag, word) == WORD else None
        step = self[text] = sys.intern(f" {tag}"), leaf, 0 if closed else None
        return step

    def empty_into(self, tally: Tally) -> None:
        for _, leaf, _ in self.values():
            if leaf and leaf.count:
                tally.leaves[leaf.tag, leaf.word] += leaf.count
                leaf.count = 0
        self.clear()


def tally_trees(blocks: Iterable[str]) -> Tally | None:
    """Count labelled trees in which every word has a tag; None for any other text."""
    try:
        return _tally(blocks)
    except (_UnusualError, IndexError):  # a stray ")" pops an empty stack
        return None


def _tally(blocks: Iterable[str]) -> Tally:
    """A rule grows as a string, such as ``" NP DT NN"``, which is quick to extend and to hash."""
    tally, steps = Tally(), _Steps()
    counts: Counter[str] = Counter()
    rule = ""
    parents: list[str] = []
    words: list[str] = []
    rules: list[str] = []
    for number, pieces in enumerate(split_pieces(regular_blocks(blocks, Notation.TAGGED))):
        if number == 0 and pieces.pop(0).strip():
            raise _UnusualError
        finished: list[str] = []
        for symbol, leaf, closings in map(steps.__getitem__, pieces):
            if closings is None:
                parents.append(rule + symbol)
                rule = symbol
                continue
            if leaf:
                leaf.count += 1
                words.append(leaf.word)
                rule += symbol
            while closings:
                closings -= 1
                if leaf or rule.rfind(" "):
                    rules.append(rule)
                    rule = parents.pop()
                elif len(parents) < MAX_DEPTH:  # cleaning left the phrase empty
                    rule = parents.pop().rpartition(" ")[0]
                else:
                    raise _UnusualError
            if not parents and words:
                if len(rules) >= MAX_DEPTH:  # a tree is no deeper than it has phrases
                    raise _UnusualError
                finished += _unwrapped(rules)
                tally.sentences += 1
                if len(words) >= TELLING_LENGTH:
                    tally.hashes.frombytes(sentence_hash(words))
                rule, words, rules = "", [], []
        counts.update(finished)
        if len(parents) >= MAX_DEPTH:
            raise _UnusualError
        if len(steps) > _MOST_STEPS:
            steps.empty_into(tally)
    if parents:
        raise _UnusualError
    steps.empty_into(tally)
    for rule, count in counts.items():
        _, label, *children = rule.split(" ")
        tally.rules[label, tuple(children)] = count
    return tally


def _unwrapped(rules: list[str]) -> list[str]:
    """A tree's rules without those of the wrappers at its root."""
    while rules and rules[-1].split(" ", 2)[1] in PENN.wrappers:
        if rules.pop().count(" ") > 2:
            break
    return rules
