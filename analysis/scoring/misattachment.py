"""Wrong brackets grouped into errors of a linguistic type (Kummerfeld, Hall, Curran, Klein 2012).

A phrase that hangs in the wrong place shifts one end of several brackets by its own words. So the
run of gold siblings whose move mends the most brackets is taken as one error, then the next, and
the moved phrase gives the type. A bracket that no move mends is an error by itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from corpora import Phrase, Tree

PP, CLAUSE, MODIFIER, NP = (f"{each} attachment" for each in ("PP", "clause", "modifier", "NP"))
COORDINATION, INTERNAL, UNARY, ONE_WORD = "coordination", "NP-internal", "unary", "one-word phrase"
LABEL, OTHER, HARMLESS = "wrong label", "other", "harmless extra"
TYPES = (PP, CLAUSE, MODIFIER, NP, COORDINATION, INTERNAL, UNARY, ONE_WORD, LABEL, OTHER, HARMLESS)

_MOVED = {
    label: kind
    for kind, labels in {
        PP: "PP WHPP",
        CLAUSE: "S SBAR SBARQ SINV SQ RRC",
        MODIFIER: "ADJP ADVP WHADJP WHADVP PRT JJ JJR JJS RB RBR RBS",
        NP: "NP WHNP NML NX NN NNS NNP NNPS PRP",
    }.items()
    for label in labels.split()
}
_CONJUNCTIONS = {"CC", "CONJP"}
_NOMINAL = {"NP", "WHNP", "NML", "NX", "NAC", "QP"}


class Error(NamedTuple):
    """``start`` and ``end`` are those of the moved words, or of the one wrong bracket."""

    type: str
    brackets: int
    start: int
    end: int


class _Move(NamedTuple):
    """Words that are to join, or to leave, brackets at their right end or else at their left."""

    start: int
    end: int
    at_right: bool


def find_errors(
    gold: Tree,
    predicted: Sequence[Phrase],
    missing: Sequence[Phrase],
    extra: Sequence[Phrase],
    *,
    labelled: bool,
    binary: bool,
) -> Iterator[Error]:
    """One sentence's errors, from its ``missing`` gold brackets and its ``extra`` predicted ones.

    A ``binary`` parser must fill a flat gold phrase, so an extra bracket that crosses no gold one
    is harmless, and one that crosses belongs to the error of the gold phrase that it displaces.
    """
    search = _Search(gold, predicted, list(missing), list(extra), labelled, binary)
    if labelled:
        yield from search.wrong_labels()
    while error := search.best_move():
        yield error
    yield from search.leftovers()


def _crosses(start: int, end: int, phrases: Sequence[Phrase]) -> bool:
    return any(i < start < j < end or start < i < end < j for _, i, j in phrases)


class _Search:
    def __init__(
        self,
        gold: Tree,
        predicted: Sequence[Phrase],
        missing: list[Phrase],
        extra: list[Phrase],
        labelled: bool,
        binary: bool,
    ) -> None:
        self.gold, self.predicted, self.labelled, self.binary = gold, predicted, labelled, binary
        self.harmless = [each for each in extra if binary and not _crosses(*each[1:], gold.phrases)]
        self.missing, self.extra = missing, [each for each in extra if each not in self.harmless]
        self.gold_spans, self.own_spans = (
            {p[1:] for p in each} for each in (gold.phrases, predicted)
        )
        self.shared = [each for each in gold.phrases if each not in missing]
        self._are_units: dict[tuple[int, int], bool] = {}

    def wrong_labels(self) -> Iterator[Error]:
        for wanted in list(self.missing):
            if given := next((each for each in self.extra if each[1:] == wanted[1:]), None):
                self.missing.remove(wanted)
                self.extra.remove(given)
                self.shared.append(wanted)
                yield Error(LABEL, 2, wanted.start, wanted.end)

    def best_move(self) -> Error | None:
        mends: dict[_Move, dict[tuple[bool, int], Phrase]] = defaultdict(dict)
        for move, *brackets in self._candidates():
            if self._is_unit(move.start, move.end):
                mends[move].update(brackets)
        if not mends:
            return None
        # A move also mends a bracket that is a right one less its words, which alone shows none.
        for is_gold, wrong in ((True, self.missing), (False, self.extra)):
            for (at, phrase), other in product(enumerate(wrong), self.shared):
                if (move := self._between(phrase, other)) in mends and move:
                    mends[move][is_gold, at] = phrase
        most = max(map(len, mends.values()))
        types = {move: self._type(move) for move, mended in mends.items() if len(mended) == most}
        move = min(types, key=lambda m: (types[m] == OTHER, not m.at_right, m.end - m.start))
        missing, extra = len(self.missing), len(self.extra)
        found = [each for (is_gold, _), each in mends[move].items() if is_gold]
        self.shared += found
        self.missing = [p for at, p in enumerate(self.missing) if (True, at) not in mends[move]]
        self.extra = [p for at, p in enumerate(self.extra) if (False, at) not in mends[move]]
        self._drop_displacing(found)
        cost = missing + extra - len(self.missing) - len(self.extra)
        return Error(types[move], cost, move.start, move.end)

    def _candidates(self) -> Iterator[tuple]:
        """Each move with one or two brackets that it mends, as ((is gold, place), bracket)."""
        missing = [((True, at), each) for at, each in enumerate(self.missing)]
        extra = [((False, at), each) for at, each in enumerate(self.extra)]
        for wanted in missing:
            for given in extra:
                if move := self._between(wanted[1], given[1]):
                    yield move, wanted, given
        # Where a phrase is adjoined, one tree has a bracket more, around one that both have.
        for wrong in missing + extra:
            (is_gold, _), phrase = wrong
            if phrase[1:] in (self.own_spans if is_gold else self.gold_spans):
                continue
            for other in self._beside(phrase, is_gold):
                if move := self._between(phrase, other):
                    yield move, wrong

    def _beside(self, phrase: Phrase, is_gold: bool) -> list[Phrase]:
        """The brackets that a wrong one may come from. A binary parser needs none for a word."""
        label, start, end = phrase
        words = [Phrase(label, start, start + 1), Phrase(label, end - 1, end)] * self.binary
        inside = [each for each in self.shared + words if start <= each.start and each.end <= end]
        return inside + (self.harmless if is_gold else [])

    def _between(self, one: Phrase, other: Phrase) -> _Move | None:
        """The move that makes one bracket the other."""
        if (self.labelled and one.label != other.label) or one[1:] == other[1:]:
            return None
        if one.start == other.start:
            return _Move(min(one.end, other.end), max(one.end, other.end), True)
        if one.end == other.end:
            return _Move(min(one.start, other.start), max(one.start, other.start), False)
        return None

    def _is_unit(self, start: int, end: int) -> bool:
        if (start, end) not in self._are_units:
            crossed = _crosses(start, end, self.gold.phrases) or _crosses(
                start, end, self.predicted
            )
            self._are_units[start, end] = not crossed
        return self._are_units[start, end]

    def _nodes(self, start: int, end: int) -> list[tuple[str, bool]]:
        """The highest gold nodes over some words, each with whether it is a phrase."""
        nodes = []
        while start < end:
            fitting = [p for p in self.gold.phrases if p.start == start and p.end <= end]
            nodes.append((fitting[-1].label, True) if fitting else (self.gold.tags[start], False))
            start = fitting[-1].end if fitting else start + 1
        return nodes

    def _type(self, move: _Move) -> str:
        nodes = self._nodes(move.start, move.end)
        if {nodes[0][0], nodes[-1][0]} & _CONJUNCTIONS:
            return COORDINATION
        are_words = not any(is_phrase and label not in ("NML", "QP") for label, is_phrase in nodes)
        if are_words and self._parent(move.start, move.end) in _NOMINAL:
            return INTERNAL
        # Punctuation and particles go along with the phrase that they stand beside.
        kinds = Counter(
            _MOVED.get(label, OTHER) for label, is_phrase in nodes if is_phrase or are_words
        )
        return max(kinds, key=lambda kind: (kind != OTHER or len(kinds) == 1, kinds[kind]))

    def _parent(self, start: int, end: int) -> str:
        around = (p for p in self.gold.phrases if p.start <= start and end <= p.end)
        return next((p.label for p in around if p.end - p.start > end - start), "")

    def _drop_displacing(self, found: Sequence[Phrase]) -> None:
        if self.binary:
            self.extra = [each for each in self.extra if not _crosses(*each[1:], found)]

    def leftovers(self) -> Iterator[Error]:
        for phrase in self.missing:
            before = len(self.extra)
            self._drop_displacing([phrase])
            cost = 1 + before - len(self.extra)
            yield Error(self._alone(phrase, self.own_spans), cost, *phrase[1:])
        yield from (Error(self._alone(each, self.gold_spans), 1, *each[1:]) for each in self.extra)
        yield from (Error(HARMLESS, 1, *each[1:]) for each in self.harmless)

    def _alone(self, phrase: Phrase, others: set[tuple[int, int]]) -> str:
        """The type of a bracket that is simply missing or extra."""
        _, start, end = phrase
        if end - start == 1:
            return ONE_WORD
        if (start, end) in others or (start, end) == (0, len(self.gold.words)):
            return UNARY
        nodes = self._nodes(start, end - 1)[:-1] + self._nodes(start + 1, end)
        inner = {label for label, _ in nodes}
        if _CONJUNCTIONS & {
            *inner,
            *self.gold.tags[max(start - 1, 0) : start],
            *self.gold.tags[end : end + 1],
        }:
            return COORDINATION
        is_flat = not any(is_phrase and label not in _NOMINAL for label, is_phrase in nodes)
        is_nominal = (
            self._parent(start, end) in _NOMINAL or self._parent(start, start + 1) in _NOMINAL
        )
        return INTERNAL if is_flat and is_nominal else OTHER
