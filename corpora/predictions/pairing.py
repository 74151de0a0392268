"""Pairing predicted trees with gold sentences: in their order, or else by their words."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from corpora.predictions.tokens import Alignment, align, is_spelt_as_mark, may_be_dropped, plain
from corpora.support.errors import InputError, visible
from corpora.trees.corpus import Corpus, with_punctuation
from corpora.trees.finding import Origin
from corpora.trees.forest import Forest, Mask, applied, numbered
from corpora.trees.outcome import other_notation
from corpora.trees.tree import Tree

# How many sentences a tree may pass over: any kind, or only those that need no tree.
_LOOK_AHEAD, _LOOK_AHEAD_IF_STRICT = 50, 5000
_INVALID = (
    "to score such a sentence as a failure add --invalid fail, or to leave it out --invalid skip"
)


class Pair(NamedTuple):
    """Trees and the sentences that they cover: one of each, unless the breaks differ."""

    trees: range
    sentences: range
    alignment: Alignment


def are_trivial(gold: Forest) -> Mask:
    """Parsers skip sentences of one word, and may not count a mark as a word."""
    of_two = np.flatnonzero(gold.lengths[gold.sentences] == 2)
    marks = of_two[applied(is_spelt_as_mark, gold.spellings[gold.words[of_two]])]
    return (gold.lengths < 2) | (gold.per_tree(marks) > 0)


@dataclass
class Pairing:
    """The trees of a ``forest``, which start on ``lines``. Only ``needed`` sentences must have one.

    ``pair`` finds the trees that are spelt ``alike`` to the sentence in their place, and the
    ``marks`` among their tokens. It puts the others in ``pairs``, by their first tree, and finds
    the sentences whose parse ``failed``. Tokens that are spelt as in ``empty`` may be extra.
    """

    forest: Forest
    lines: Sequence[int]
    gold: Corpus
    needed: Mask
    origin: Origin
    by: str
    empty: Container[str]
    pairs: dict[int, Pair] = field(default_factory=dict)
    failed: set[int] = field(default_factory=set)
    reordered: bool = False

    def __post_init__(self) -> None:
        self.alike, self.marks = np.arange(0), np.zeros(len(self.forest.words), bool)
        self.trivial = are_trivial(self.gold.forest)

    def pair(self) -> None:
        if len(self.forest) == len(self.gold) and self._in_place():
            return
        self.tokens, self.sentences = self.forest.word_tuples(), tuple(self.gold)
        self._spelt, self._gold_spelt = self.forest.letters(), self.gold.table.tokens.letters()
        trees, sentences = range(len(self.tokens)), range(len(self.sentences))
        stop = self._in_order(trees, sentences, strict=True)
        if stop is not None and (self.by != "length" or self.origin.lenient):
            if not (self._by_lines() or self._between_anchors()):
                self.pairs, self.failed, self.reordered = {}, set(), True
                self._by_words()
            stop = None
        self._check(stop)

    def _in_place(self) -> bool:
        """Pair each tree with the sentence in its place, if all fit. Most are spelt alike."""
        forest, shown = self.forest, self.gold.table.tokens
        with_marks = _are_alike(forest, shown)
        alike = with_marks | _are_alike(forest, self.gold.forest)
        others, pairs, failed = np.flatnonzero(~alike), {}, set()
        tokens = forest.take(others).word_tuples()
        for at, own, sentence in zip(others.tolist(), tokens, self.gold.take(others), strict=True):
            if not own:
                failed.add(at)
            elif found := align(own, [sentence], self.by, self.empty):
                pairs[at] = Pair(range(at, at + 1), range(at, at + 1), found)
            else:
                return False
        self.alike, self.pairs, self.failed = np.flatnonzero(alike), pairs, failed
        self.marks[with_marks[forest.sentences]] = shown.tags[with_marks[shown.sentences]] > 0
        return True

    def _fit(self, tree: int, at: int) -> Pair | None:
        found = align(self.tokens[tree], self.sentences[at : at + 1], self.by, self.empty)
        return found and Pair(range(tree, tree + 1), range(at, at + 1), found)

    def _has_words(self, tree: int) -> bool:
        return not all(may_be_dropped(each) or each in self.empty for each in self.tokens[tree])

    def _in_order(self, trees: range, sentences: range, strict: bool) -> tuple[int, int] | None:
        """Pair trees and sentences in turn. If ``strict``, return where that first goes wrong."""
        tree, at, complete = trees.start, sentences.start, len(trees) == len(sentences)
        reach = _LOOK_AHEAD_IF_STRICT if strict else _LOOK_AHEAD
        while tree < trees.stop:
            ahead, pair = at, None
            while not pair and ahead < min(sentences.stop, at + reach):
                if self.tokens[tree]:
                    pair = self._fit(tree, ahead) or self._regrouped(tree, ahead, trees, sentences)
                elif complete or self.needed[ahead]:
                    self.failed.add(ahead)
                    at = ahead + 1
                    break
                if not pair and strict and self.needed[ahead]:
                    break
                ahead += 1
            if pair:
                self.pairs[tree] = pair
                tree, at = pair.trees.stop, pair.sentences.stop
            elif strict and self._has_words(tree):
                return tree, ahead
            else:
                tree += 1
        return (tree, at) if strict and any(self.needed[at : sentences.stop]) else None

    def _regrouped(self, tree: int, at: int, trees: range, sentences: range) -> Pair | None:
        """The fewest trees and sentences from these on that have the same letters."""
        if self.by != "characters":
            return None
        ours, theirs, end, stop = self._spelt[tree], self._gold_spelt[at], tree + 1, at + 1
        while ours != theirs:
            if ours and theirs.startswith(ours) and end < trees.stop:
                ours, end = ours + self._spelt[end], end + 1
            elif theirs and ours.startswith(theirs) and stop < sentences.stop:
                theirs, stop = theirs + self._gold_spelt[stop], stop + 1
            else:
                return None
        tokens = [token for each in self.tokens[tree:end] for token in each]
        found = align(tokens, self.sentences[at:stop], self.by, self.empty)
        return found and Pair(range(tree, end), range(at, stop), found)

    def _by_lines(self) -> bool:
        """Pair a file that has a line for each sentence, on some of which is no valid tree."""
        places = [(t, n - 1) for t, n in enumerate(self.lines) if n <= len(self.sentences)]
        if not self.origin.lenient or len({*self.lines}) < len(self.lines):
            return False
        self.failed = {at for tree, at in places if not self.tokens[tree]}
        self.pairs = {t: pair for t, at in places if self.tokens[t] and (pair := self._fit(t, at))}
        return not any(self._candidates(*self._left()).values())

    def _between_anchors(self) -> bool:
        """Pair a file that is in order but has gaps, around the sentences that it has in full."""
        ours = _grouped(range(len(self.tokens)), self._spelt.__getitem__)
        theirs = _grouped(range(len(self.sentences)), self._gold_spelt.__getitem__)
        whole = (text for text in ours if text and len(ours[text]) == len(theirs.get(text, ())))
        copies = (zip(ours[text], theirs[text], strict=True) for text in whole)
        anchors = sorted(chain.from_iterable(copies))
        if any(one[1] > other[1] for one, other in pairwise(anchors)):
            return False
        self.pairs, self.failed = {}, set()
        for one, other in pairwise([(0, 0), *anchors, (len(self.tokens), len(self.sentences))]):
            self._in_order(range(one[0], other[0]), range(one[1], other[1]), strict=False)
        return not any(self._candidates(*self._left()).values())

    def _left(self) -> tuple[list[int], list[int]]:
        """The trees with words, and the sentences, that are not paired."""
        trees = {tree for pair in self.pairs.values() for tree in pair.trees}
        taken = {at for pair in self.pairs.values() for at in pair.sentences} | self.failed
        left = [t for t in range(len(self.tokens)) if t not in trees and self._has_words(t)]
        return left, [at for at in range(len(self.sentences)) if at not in taken]

    def _by_words(self) -> None:
        """Pair what is spelt the same, and search only for the rest, the surest first."""
        trees, sentences = self._left()
        for ours, theirs in (
            (self.tokens, lambda at: tuple(with_punctuation(self.sentences[at])[0])),
            (self.tokens, lambda at: self.sentences[at].words),
            (self._spelt, self._gold_spelt.__getitem__),
        ):
            copies = _grouped(sentences, theirs)
            for key, group in _grouped(trees, ours.__getitem__).items():
                if len(group) == len(copies.get(key, ())):
                    self._pair_copies(group, copies[key])
            trees, sentences = self._left()
        candidates = self._candidates(trees, sentences)
        while candidates := {tree: among for tree, among in candidates.items() if among}:
            groups = _grouped(candidates, candidates.__getitem__)
            among, group = min(groups.items(), key=lambda each: len(each[0]) - len(each[1]))
            taken = self._pair_copies(group[: len(among)], among)
            rest = ((t, each) for t, each in candidates.items() if t not in group)
            candidates = {t: tuple(at for at in each if at not in taken) for t, each in rest}

    def _candidates(self, trees: list[int], sentences: list[int]) -> dict[int, tuple[int, ...]]:
        """The sentences that each tree fits, among those that have its rarest word."""
        holding = defaultdict(list)
        for at in sentences if trees else ():
            for word in set(map(plain, with_punctuation(self.sentences[at])[0])):
                holding[word].append(at)
        found = {}
        for tree in trees:
            # A mask such as N or UNK may also be a word of another sentence.
            words = set(map(plain, self.tokens[tree])) - {"n", "unk", "num"}
            lists = (holding[word] for word in words if word.isalpha() and word in holding)
            rarest = min(lists, key=len, default=sentences)
            found[tree] = tuple(at for at in rarest if self._fit(tree, at))
        return found

    def _pair_copies(self, trees: Sequence[int], among: Sequence[int]) -> Sequence[int]:
        """Pair trees with sentences that they all fit, unless the choice could change a score."""
        first = self.sentences[among[0]]
        same = first.tree and all(self.sentences[at].tree == first.tree for at in among[1:])
        if among[1:] and not same and not self.trivial[list(among)].all():
            ours = {t: _shape(self.forest.tree(t), self._fit(t, among[0])) for t in trees}
            theirs = {at: _shape(self.sentences[at].tree) or ((), at) for at in among}
            trees = sorted(ours, key=ours.__getitem__)
            among = sorted(theirs, key=theirs.__getitem__)
            one_parse = len({*ours.values()}) == 1 and len(trees) == len(among)
            # A treebank may give two copies of one sentence two trees, and is its own best parse.
            copies = len({self.sentences[at].words for at in among}) == 1
            exact = copies and [ours[t][0] for t in trees] == [theirs[at][0] for at in among]
            if not (one_parse or exact or len({*theirs.values()}) == 1):
                both = " or ".join(self._shown(at) for at in (among[0], among[-1]))
                cause = f"the order is not the gold's, and this tree may be for {both}"
                remedy = "Write them in the gold's order"
                raise self.origin.error(self.lines[trees[0]], cause, remedy)
        pairs = {tree: self._fit(tree, at) for tree, at in zip(trees, among, strict=False)}
        self.pairs |= {tree: pair for tree, pair in pairs.items() if pair}
        return among[: len(trees)]

    def _shown(self, at: int) -> str:
        return f"{' '.join(self.sentences[at].words)!r} ({self.sentences[at].id})"

    def _check(self, stop: tuple[int, int] | None) -> None:
        """Refuse a tree that fits no sentence, and a sentence with no tree, unless lenient."""
        if len(self.pairs) == len(self.tokens) == len(self.sentences):
            return
        trees, sentences = self._left()
        missing = [at for at in sentences if self.needed[at]]
        failures = sum(not tokens for tokens in self.tokens) - len(self.failed)
        if missing and failures >= len(missing):
            self.failed, missing = self.failed | set(missing), []
        paired = {self._spelt[tree]: tree for tree in self.pairs} if trees else {}
        for tree in trees:
            if stop or self._spelt[tree] not in paired:
                continue
            if not self.origin.lenient:
                cause = f"this is one tree too many for {' '.join(self.tokens[tree])!r}"
                remedy = "Keep one for each sentence, not an n-best list; or choose with --pred-key"
                raise self.origin.error(self.lines[tree], cause, remedy)
            if self.forest.tree(tree) != self.forest.tree(twin := paired[self._spelt[tree]]):
                self.pairs.pop(twin, None)  # either could be meant
        if self.origin.lenient:
            return
        if trees:
            raise self._mismatch(trees[0], [stop[1]] if stop else sentences)
        if missing:
            raise InputError(
                f"{self.origin.place(0)}: it has trees for {len(self.pairs):,} of the "
                f"{len(self.gold):,} sentences of {self.gold.name}, and no tree for "
                f"{self._shown(missing[0])}. Parse the whole corpus; or, {_INVALID}."
            )

    def _mismatch(self, tree: int, sentences: list[int]) -> InputError:
        """The error for a tree, with the sentence that is most like it."""
        words, line = set(map(plain, self.tokens[tree])), self.lines[tree]
        if found := other_notation(self.forest):
            return self.origin.error(self.lines[found[0]], *found[1:])
        if not (sentences := [at for at in sentences if at < len(self.gold)]):
            cause = f"this tree is beyond the {len(self.gold):,} sentences of {self.gold.name}"
            return self.origin.error(line, cause, "Check that the gold is what was parsed")
        shared = {at: len(words & {*map(plain, self.sentences[at].words)}) for at in sentences}
        at = max(sentences, key=lambda at: (shared[at], self.needed[at], -abs(at - tree)))
        others = {
            "words": "If the parser cuts words in its own way, add --align characters; if it only "
            "respells them, --align length",
            "characters": "If the parser respells words, use --align length",
            "length": "If the parser cuts words in its own way, use --align characters",
        }
        return InputError(
            f"{self.origin.place(line)}: the words differ from sentence {at + 1:,} of "
            f"{self.gold.name} ({self.sentences[at].id}).\n"
            f"  gold:      {visible(' '.join(self.sentences[at].words))}\n"
            f"  predicted: {visible(' '.join(self.tokens[tree]))}\n"
            f"Parse the gold's own tokens. {others[self.by]}. Or, {_INVALID}."
        )


def _are_alike(one: Forest, other: Forest) -> Mask:
    """For each tree, whether it has words, and but for their case the same ones in both."""
    numbers, _ = numbered(map(str.lower, chain(one.spellings, other.spellings)))
    alike = (one.lengths == other.lengths) & (one.lengths > 0)
    ours, theirs = alike[one.sentences], alike[other.sentences]
    differs = numbers[one.words[ours]] != numbers[len(one.spellings) :][other.words[theirs]]
    alike[one.sentences[ours][differs]] = False
    return alike


def _grouped(items: Iterable[int], key: Callable[[int], Hashable]) -> dict:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _shape(tree: Tree | None, pair: Pair | None = None) -> tuple:
    """A tree's inner spans over the words, and then those with their labels."""
    if tree is None:
        return ()
    dropped = pair.alignment.dropped if pair else ()
    before = [at - sum(each < at for each in dropped) for at in range(len(tree.words) + 1)]
    phrases = sorted((before[start], before[end], label) for label, start, end in tree.phrases)
    inner = {each[:2] for each in phrases if 1 < each[1] - each[0] < before[-1]}
    return tuple(sorted(inner)), tuple(each for each in phrases if each[0] < each[1])
