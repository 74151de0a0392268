"""Wrong brackets grouped into errors of a linguistic type (Kummerfeld, Hall, Curran, Klein 2012).

A phrase that hangs in the wrong place shifts one end of several brackets by its own words. So the
run of gold siblings whose move mends the most brackets is taken as one error, then the next, and
the moved phrase gives the type. A bracket that no move mends is an error by itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.scoring.brackets import UNMATCHED, Brackets
from analysis.scoring.runs import EXTRA, FOUND, RIGHT, Run
from analysis.scoring.source import Source
from corpora import InputError, Language, Phrase, Tree
from corpora.support.garbage import paused_collector

PP, CLAUSE, MODIFIER = "PP attachment", "clause attachment", "modifier attachment"
NP, VP, COORDINATION, INTERNAL = "NP attachment", "VP attachment", "coordination", "NP-internal"
UNARY, ONE_WORD, LABEL, OTHER = "unary", "one-word phrase", "wrong label", "other"
FAILED, HARMLESS, ROOT_COPY = "failed parse", "harmless extra", "second root"
GUIDELINES = "guidelines"
#: These need the Penn Treebank's labels.
LINGUISTIC = (PP, CLAUSE, MODIFIER, NP, VP, COORDINATION, INTERNAL)
TYPES = (*LINGUISTIC, UNARY, ONE_WORD, LABEL, OTHER, FAILED, GUIDELINES, HARMLESS, ROOT_COPY)
MOST_WRONG_BRACKETS = 2_000

_MOVED = {
    label: kind
    for kind, labels in {
        PP: "PP WHPP",
        CLAUSE: "S SBAR SBARQ SINV SQ RRC",
        MODIFIER: "ADJP ADVP WHADJP WHADVP PRT JJ JJR JJS RB RBR RBS",
        NP: "NP WHNP NML NX NN NNS NNP NNPS PRP",
        VP: "VP",
    }.items()
    for label in labels.split()
}
#: What a bracket is to the search. A harmless or a right one shows where a wrong one came from.
_MISSING, _EXTRA, _HARMLESS, _RIGHT = range(1, 5)
_CONJUNCTIONS = {"CC", "CONJP"}
_NOMINAL = {"NP", "WHNP", "NML", "NX", "NAC", "QP"}


class Errors(NamedTuple):
    """``of_bracket`` has the error of each row of a run's table, or -1.

    ``errors`` has each one's ``type``, its sentence's place ``at``, and the ``start`` and ``end``
    of the moved words or of the wrong bracket. One of the guidelines names its ``construction``.
    """

    errors: pd.DataFrame
    of_bracket: np.ndarray


class _Move(NamedTuple):
    """Words that are to join, or to leave, brackets at their right end or else at their left."""

    start: int
    end: int
    at_right: bool


def has_penn_labels(labels: Sequence[str]) -> bool:
    return {*labels} == {*Language().labels}


def errors_of(run: Run, source: Source | None = None) -> Errors:
    """Every missed or wrong bracket of a run belongs to exactly one error."""
    if source not in run.memo:
        run.memo[source] = _errors(run, source)
    return run.memo[source]


@paused_collector()
def _errors(run: Run, source: Source | None) -> Errors:
    table, gold = run.table, run.gold
    at, is_gold = table["at"].to_numpy(), table["is_gold"].to_numpy()
    start, end = table["start"].to_numpy(), table["end"].to_numpy()
    is_wrong, is_binary = ~table["fate"].isin([FOUND, RIGHT]).to_numpy(), _is_binary(run)

    failed = np.flatnonzero(run.failed & run.scored)
    errors: list[tuple] = [(FAILED, each, 0, gold.trees.lengths[each]) for each in failed.tolist()]
    of_bracket = np.where(run.failed[at], np.searchsorted(failed, at), -1)
    constructions = {}
    if source:
        disputed = source.disputed(run)
        sites = disputed.drop_duplicates("site")
        of_bracket[disputed.index] = len(errors) + pd.factorize(disputed["site"])[0]
        constructions = dict(enumerate(sites["construction"], len(errors)))
        errors += [
            (GUIDELINES, *each) for each in sites[["at", "start", "end"]].to_numpy().tolist()
        ]
    is_copy = table["is_copy"].to_numpy() & (of_bracket < 0)
    is_harmless = (table["fate"] == EXTRA).to_numpy() & is_binary & (of_bracket < 0)
    for kind, are in ((ROOT_COPY, is_copy), (HARMLESS, is_harmless)):
        of_bracket[are] = len(errors) + np.arange(are.sum())
        errors += [(kind, *each) for each in np.column_stack([at, start, end])[are].tolist()]

    is_open = is_wrong & (of_bracket < 0)
    if (most := np.bincount(at[is_open], minlength=1)).max() > MOST_WRONG_BRACKETS:
        raise InputError(
            f"A sentence of {gold.trees.lengths[most.argmax()]:,} words has {most.max():,} wrong "
            f"brackets, and errors are typed up to {MOST_WRONG_BRACKETS:,}. Leave it out with "
            "--max-length."
        )
    chosen = [is_open & is_gold, is_open, is_harmless, is_gold & ~is_wrong]
    roles = np.select(chosen, [_MISSING, _EXTRA, _HARMLESS, _RIGHT], 0)
    # Only a bracket that shares an end with a wrong one can show a move.
    kinds = table["label"].cat.codes.to_numpy(int) if gold.convention.labelled else 0
    ends = [pd.Index(gold.brackets.point(at, each) * UNMATCHED + kinds) for each in (start, end)]
    roles[~ends[0].isin(ends[0][is_open]) & ~ends[1].isin(ends[1][is_open])] = 0
    is_penn = has_penn_labels(gold.labels)
    for place, search in _searches(run, roles, is_binary):
        for kind, rows, first, last in search.errors():
            of_bracket[rows] = len(errors)
            errors.append(
                (kind if is_penn or kind not in LINGUISTIC else OTHER, place, first, last)
            )
    frame = pd.DataFrame(errors, columns=["type", "at", "start", "end"])
    return Errors(frame.assign(construction=pd.Series(constructions, dtype=object)), of_bracket)


def _is_binary(run: Run) -> bool:
    """Whether unlabelled trees have nearly all the spans that they could have."""
    own = run.brackets
    wide = (own.copies == 0) & (own.end - own.start > 1) & ~own.is_whole_sentence()
    possible = (own.lengths - 2).clip(min=0)[~run.failed].sum()
    return not run.gold.convention.labelled and bool(wide.sum() >= 0.98 * possible)


def _searches(run: Run, roles: np.ndarray, is_binary: bool) -> Iterator[tuple[int, "_Search"]]:
    """One for each sentence that has a missing or an extra bracket."""
    gold, rows = run.gold, np.flatnonzero(roles)
    table = run.table.iloc[rows].assign(role=roles[rows]).sort_values("at", kind="stable")
    at, start, end = (table[name].to_numpy() for name in ("at", "start", "end"))
    spans = Brackets.unlabelled(gold.trees.lengths, at, start, end)
    sides = (replace(each, kind=0 * each.kind) for each in (run.brackets, gold.brackets))
    is_new = np.where(table["is_gold"], *(~spans.are_among(each) for each in sides))
    phrases = map(Phrase, table["label"].tolist(), start.tolist(), end.tolist())
    listed = list(zip(table.index.tolist(), table["role"].tolist(), phrases, strict=True))
    new, places = set(table.index[is_new].tolist()), np.unique(at)
    sentences = np.arange(len(gold.trees) + 1)
    cuts, points = np.searchsorted(at, sentences).tolist(), (gold.trees.bounds + sentences).tolist()
    around = gold.brackets.smallest_around, run.brackets.smallest_around
    lefts = np.maximum(around[0][0], around[1][0]).tolist()
    rights = np.minimum(around[0][1], around[1][1]).tolist()
    for place, tree in zip(places.tolist(), gold.trees.take(places).trees(), strict=True):
        part, own = slice(points[place], points[place + 1]), listed[cuts[place] : cuts[place + 1]]
        bounds = lefts[part], rights[part]
        yield place, _Search(tree, own, new, bounds, gold.convention.labelled, is_binary)


def _cross(one: Phrase, other: Phrase) -> bool:
    return one.start < other.start < one.end < other.end or (
        other.start < one.start < other.end < one.end
    )


class _Search:
    """The errors of one sentence. Brackets are known by their rows in the run's table.

    ``new`` has the rows whose span the other tree lacks.
    ``around`` has, for each point between words, the ends of the smallest span of either tree that
    has it inside. A ``binary`` parser must fill a flat gold phrase, so its crossing bracket belongs
    to the error of the gold phrase that it displaces.
    """

    def __init__(
        self,
        gold: Tree,
        rows: Sequence[tuple[int, int, Phrase]],
        new: set[int],
        around: tuple[list[int], list[int]],
        labelled: bool,
        binary: bool,
    ) -> None:
        self.gold, self.new, self.around = gold, new, around
        self.labelled, self.binary = labelled, binary
        self.wrong = {row: phrase for row, role, phrase in rows if role <= _EXTRA}
        self.missing = {row for row, role, _ in rows if role == _MISSING}
        self.harmless = [phrase for _, role, phrase in rows if role == _HARMLESS]
        self.right = [phrase for _, role, phrase in rows if role == _RIGHT]
        #: The wrong brackets that a move would mend together, and those that show no move alone.
        self.mends: dict[_Move, set[tuple[int, ...]]] = defaultdict(set)
        self.also_mends: dict[_Move, set[int]] = defaultdict(set)
        self.by_end: dict[tuple, list[int]] = defaultdict(list)

    def errors(self) -> Iterator[tuple[str, list[int], int, int]]:
        """Each error's type, its brackets, and the span to show."""
        if self.labelled:
            yield from self._wrong_labels()
        self._propose()
        while mended := self._mended():
            most = max(map(len, mended.values()))
            types = {move: self._type(move) for move, rows in mended.items() if len(rows) == most}
            move = min(types, key=lambda m: (types[m] == OTHER, not m.at_right, m.end - m.start, m))
            yield types[move], self._close(sorted(mended[move])), move.start, move.end
        while self.wrong:
            row, phrase = next(iter(self.wrong.items()))
            kind = self._alone(phrase, row in self.new)
            yield kind, self._close([row]), phrase.start, phrase.end

    def _wrong_labels(self) -> Iterator[tuple[str, list[int], int, int]]:
        extra = defaultdict(list)
        for row in sorted(self.wrong.keys() - self.missing):
            extra[self.wrong[row][1:]].append(row)
        for row in sorted(self.missing):
            if waiting := extra.get(self.wrong[row][1:]):
                self.right.append(wanted := self.wrong.pop(row))
                del self.wrong[given := waiting.pop(0)]
                yield LABEL, [row, given], wanted.start, wanted.end

    def _ends(self, phrase: Phrase) -> tuple[tuple, tuple]:
        label = phrase.label if self.labelled else ""
        return (label, phrase.start, None), (label, None, phrase.end)

    def _moves(self, phrase: Phrase) -> Iterator[tuple[_Move, int]]:
        """The wrong brackets that a run of siblings in both trees would make into this one."""
        for key, at_right in zip(self._ends(phrase), (True, False), strict=True):
            for row in self.by_end.get(key, ()):
                if other := self.wrong.get(row):
                    ends = (other.end, phrase.end) if at_right else (other.start, phrase.start)
                    start, end = sorted(ends)
                    if self.around[0][end] <= start < end <= self.around[1][start]:
                        yield _Move(start, end, at_right), row

    def _propose(self) -> None:
        for row, phrase in self.wrong.items():
            for key in self._ends(phrase):
                self.by_end[key].append(row)
        for wanted in self.missing & self.wrong.keys():
            for move, given in self._moves(self.wrong[wanted]):
                if given not in self.missing:
                    self.mends[move].add((wanted, given))
        for phrase in self.harmless:
            for move, row in self._moves(phrase):
                if row in self.missing and row in self.new:
                    self.mends[move].add((row,))
        # A binary parser needs no bracket for a word.
        edges = {at for _, start, end in self.wrong.values() for at in (start, end - 1)}
        words = [Phrase("", at, at + 1) for at in edges] if self.binary else []
        for phrase in self.right + words:
            self._propose_from(phrase)

    def _propose_from(self, right: Phrase) -> None:
        """Where a phrase is adjoined, one tree has a bracket more, around one that both have."""
        for move, row in self._moves(right):
            _, start, end = self.wrong[row]
            if start <= right.start and right.end <= end and row in self.new:
                self.mends[move].add((row,))
            else:
                self.also_mends[move].add(row)

    def _mended(self) -> dict[_Move, set[int]]:
        """The brackets that each move would mend now."""
        found, wrong = {}, self.wrong
        for move, groups in list(self.mends.items()):
            if rows := {row for g in groups if g[0] in wrong and g[-1] in wrong for row in g}:
                found[move] = rows | {row for row in self.also_mends.get(move, ()) if row in wrong}
            else:
                del self.mends[move]
        return found

    def _close(self, rows: list[int]) -> list[int]:
        """Take an error's brackets off the list, with those that had displaced its gold ones."""
        found = [self.wrong[row] for row in rows if row in self.missing]
        if self.binary:
            others = (each for each in self.wrong.items() if each[0] not in rows)
            rows = rows + [row for row, other in others if any(_cross(p, other) for p in found)]
        for row in rows:
            del self.wrong[row]
        for phrase in found:
            self._propose_from(phrase)
        return rows

    def _nodes(self, start: int, end: int, strictly_inside: bool = False) -> list[tuple[str, bool]]:
        """The highest gold nodes over some words, each with whether it is a phrase."""
        own = (start, end) if strictly_inside else None
        highest = {
            first: (label, last)
            for label, first, last in self.gold.phrases
            if start <= first and last <= end and (first, last) != own
        }
        nodes = []
        while start < end:
            label, after = highest.get(start) or (self.gold.tags[start], start + 1)
            nodes.append((label, start in highest))
            start = after
        return nodes

    def _parent(self, start: int, end: int) -> Phrase:
        for label, first, last in self.gold.phrases:
            if end <= last and first <= start and last - first > end - start:
                return Phrase(label, first, last)
        return Phrase("", start, end)

    def _type(self, move: _Move) -> str:
        nodes = self._nodes(move.start, move.end)
        if {nodes[0][0], nodes[-1][0]} & _CONJUNCTIONS:
            return COORDINATION
        are_words = not any(is_phrase and label not in ("NML", "QP") for label, is_phrase in nodes)
        if are_words and self._parent(move.start, move.end).label in _NOMINAL:
            return INTERNAL
        # Punctuation and particles go along with the phrase that they stand beside.
        kinds = Counter(
            _MOVED.get(label, OTHER) for label, is_phrase in nodes if is_phrase or are_words
        )
        return max(kinds, key=lambda kind: (kind != OTHER or len(kinds) == 1, kinds[kind]))

    def _alone(self, phrase: Phrase, is_new: bool) -> str:
        """The type of a bracket that is simply missing or extra."""
        label, start, end = phrase
        if end - start == 1:
            return ONE_WORD
        if not is_new or (start, end) == (0, len(self.gold.words)):
            return UNARY
        parent, children = self._parent(start, end), self._nodes(start, end, strictly_inside=True)
        if label == "UCP" or (end < parent.end and self.gold.tags[end] in _CONJUNCTIONS):
            return COORDINATION
        # A bracket that crosses nothing only decides where its later children hang.
        fits = self.around[0][end] <= start and end <= self.around[1][start]
        later = {_MOVED.get(name) for name, is_phrase in children[1:] if is_phrase and fits}
        is_flat = not any(is_phrase and name not in _NOMINAL for name, is_phrase in children)
        if later & {PP, CLAUSE}:
            return PP if PP in later else CLAUSE
        if is_flat and {label, parent.label} & _NOMINAL:
            return INTERNAL
        return MODIFIER if MODIFIER in later or (fits and label in ("ADJP", "ADVP")) else OTHER
