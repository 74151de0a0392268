"""Pairing predicted trees with gold sentences in any order, by their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from corpora.predictions.fitting import find_words, lay_over
from corpora.predictions.pairing import (
    Misfit,
    Pairs,
    Prediction,
    count_tokens,
    may_be_omitted,
    mismatch,
)
from corpora.predictions.spelling import plain
from corpora.support.errors import located
from corpora.trees.cleaning import with_punctuation
from corpora.trees.corpus import Corpus
from corpora.trees.tree import Tree

Tokens = tuple[str, ...]
_AFTER_NUMBERS = ("", "s", "st", "d", "rd", "th", "um", "unk")


class _Index:
    """Finds the gold sentences that some tokens could be."""

    def __init__(self, gold: Corpus) -> None:
        self.gold = gold
        self.holding: dict[str, list[int]] = defaultdict(list)
        for at, sentence in enumerate(gold):
            for word in set(map(plain, sentence.words)):
                self.holding[word].append(at)

    def sentences_for(self, tree: Tree) -> list[int]:
        """Those that a tree fits, the ones that are spelt most like it first."""
        # An "n" may be a masked number, and a dropped token such as "US$" is in no sentence.
        words = (
            w for w in map(plain, tree.words) if w.isalpha() and w.strip("n") not in _AFTER_NUMBERS
        )
        rarest = min((self.holding[w] for w in words if w in self.holding), key=len, default=[])
        found = self._fitting(tree, rarest) or self._fitting(tree, range(len(self.gold)))
        return sorted(found, key=lambda at: self.distance(tree.words, at))

    def _fitting(self, tree: Tree, among: Iterable[int]) -> list[int]:
        sentences, language = self.gold.sentences, self.gold.language
        near = (at for at in among if len(sentences[at].words) <= 2 * len(tree.words))
        return [at for at in near if find_words(tree, sentences[at], language)]

    def distance(self, tokens: Tokens, at: int) -> int:
        """0 if tokens are a sentence's own, 1 if they are but for case, and otherwise 2."""
        sentence = self.gold.sentences[at]
        own = (sentence.words, tuple(with_punctuation(sentence)[0]))
        folded = ([*map(plain, each)] for each in own)
        return 0 if tokens in own else 1 if [*map(plain, tokens)] in folded else 2


def pair_by_words(
    predictions: Sequence[Prediction], gold: Corpus, path: Path, misfit: Misfit
) -> Pairs:
    """Pair trees with sentences, beginning with the trees that leave least choice.

    ``misfit`` is where the file left the gold's order.
    """
    index = _Index(gold)
    copies: dict[Tokens, list[Prediction]] = defaultdict(list)
    choices: dict[Tokens, list[int]] = {}
    for prediction in predictions:
        if count_tokens(tree := prediction.tree, gold.language):
            copies[tree.words].append(prediction)
            if tree.words not in choices:
                choices[tree.words] = index.sentences_for(tree)
            if not choices[tree.words]:
                raise mismatch(path, gold, _nearest(prediction, gold, misfit))
    pairs: Pairs = {}
    for tokens in sorted(copies, key=lambda t: (index.distance(t, choices[t][0]), len(choices[t]))):
        free = (at for at in choices[tokens] if at not in pairs)
        for prediction in copies[tokens]:
            if (at := next(free, None)) is None:
                if misfit.sentence == len(gold):
                    raise mismatch(path, gold, misfit)
                cause = f"this is one tree too many for {' '.join(tokens)!r}"
                raise located(path, prediction.line, cause, "Give one tree for each gold sentence")
            if not (places := find_words(prediction.tree, gold.sentences[at], gold.language)):
                raise mismatch(path, gold, Misfit(prediction, at))
            pairs[at] = prediction, places
    missing = [at for at, each in enumerate(gold) if at not in pairs and not may_be_omitted(each)]
    if len(missing) > sum(not each.tree.words for each in predictions):
        raise mismatch(path, gold, Misfit(None, missing[0]), len(pairs))
    _check_doubt(path, index, pairs, choices)
    return pairs


def _check_doubt(path: Path, index: _Index, pairs: Pairs, choices: dict[Tokens, list[int]]) -> None:
    """Refuse two trees that have moved and could as well change places, if that changes a score."""
    sentences = index.gold.sentences
    in_file = sorted(pairs, key=lambda at: pairs[at][0].line)
    moved = {at for at, expected in zip(in_file, sorted(pairs), strict=True) if at != expected}
    # Sentences that agree in all of these are as good as one.
    cases = {}
    for at in sorted(moved):
        (_, tree), places = pairs[at]
        if len(choices[tree.words]) > 1:
            predicted, own = lay_over(tree, sentences[at], places), sentences[at].tree
            cases[
                tree.words, sentences[at].words, _spans(predicted), _spans(own) if own else at
            ] = at
    case_of = {at: case for case, at in cases.items()}
    for (tokens, _, ours, gold), at in cases.items():
        for other in choices[tokens]:
            if other not in case_of or at not in choices[case_of[other][0]]:
                continue
            rival, _, theirs, other_gold = case_of[other]
            now = index.distance(tokens, at) + index.distance(rival, other)
            swapped = index.distance(tokens, other) + index.distance(rival, at)
            if ours != theirs and gold != other_gold and swapped <= now:
                both = (
                    f"{' '.join(sentences[n].words)!r} ({sentences[n].id})" for n in (at, other)
                )
                cause = f"the order is not the gold's, and this tree may be for {' or '.join(both)}"
                raise located(path, pairs[at][0].line, cause, "Write the trees in the gold's order")


def _spans(tree: Tree) -> frozenset[tuple[int, int]]:
    return frozenset(
        each[1:] for each in tree.phrases if 1 < each.end - each.start < len(tree.words)
    )


def _nearest(prediction: Prediction, gold: Corpus, misfit: Misfit) -> Misfit:
    """The sentence that a tree was meant for: the most like it, or else the one in its place."""
    words = Counter(map(plain, prediction.tree.words))

    def likeness(at: int) -> tuple[float, bool]:
        theirs = Counter(map(plain, gold.sentences[at].words))
        return (words & theirs).total() / (words | theirs).total(), at == misfit.sentence

    best = max(range(len(gold)), key=likeness)
    in_place = prediction == misfit.prediction and likeness(best)[0] < 0.5
    return misfit if in_place else Misfit(prediction, best)
