"""Reading and cleaning a whole block of trees at once, with arrays.

It gives exactly what ``parse_trees`` and ``clean`` give. On anything unusual it hands over to
them, so that they alone decide what is an error and how to word it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.trees.brackets import MAX_DEPTH, parse_trees, read_piece, split_pieces
from corpora.trees.cleaning import EMPTY, PUNCTUATION, WORD, clean, cut_label, kind_of, unwrap
from corpora.trees.language import Language
from corpora.trees.notation import Notation, regular_blocks
from corpora.trees.tree import Tree, phrase

#: A tree's first line, the tree, the punctuation set aside, and the number of empty elements.
Read = tuple[int, Tree, tuple[tuple[int, str], ...], int]

_OPENING, _METADATA, _CLOSING = range(EMPTY + 1, EMPTY + 4)  # kinds of steps, besides tokens
# A step's word, kind and symbol; its closings and line ends; whether it has no bracket of its own;
# and how many steps its piece has.
Row = tuple[str | None, int, int, int, int, bool, int]


class _UnusualError(Exception):
    pass


class BulkReader(dict[str, int]):
    """Maps each distinct piece of text to the first of its steps, which are rows of a table.

    With a ``language`` the trees are cleaned.
    """

    def __init__(self, notation: Notation, language: Language | None = None) -> None:
        self.notation, self.language = notation, language
        self._rows: list[Row] = []
        self._words, self._table = np.zeros(0, object), np.zeros((6, 0), np.int32)
        self._symbols: list[str] = []
        self._kinds: dict[str | None, tuple[int, int]] = {None: (_CLOSING, 0)}

    def __missing__(self, text: str) -> int:
        inside, _, after = text.partition(")")
        # A leaf recurs before many runs of brackets and spaces.
        leaf = self._rows[self[inside + ")"]] if after and not after.strip(") \n") else None
        first = self[text] = len(self._rows)
        if leaf and leaf[-1] == 1:
            word, kind, symbol, _, lines, _, _ = leaf
            lines += after.count("\n")
            self._rows.append((word, kind, symbol, after.count(")"), lines, False, 1))
            return first
        steps = read_piece(self.notation, text)
        for label, word, closings, lines, loose in steps:
            kind, symbol = self._kinds.get(label) or self._learn(label or "")
            if word is not None:
                kind = kind_of(self.language, label or "", word) if self.language else WORD
            self._rows.append((word, kind, symbol, closings, lines, loose is not None, len(steps)))
        return first

    def _steps(self, pieces: list[str]) -> NDArray:
        """The rows that some pieces stand for. The table's columns grow to hold them."""
        first = np.fromiter(map(self.__getitem__, pieces), np.intp, len(pieces))
        if new := self._rows[len(self._words) :]:
            words, *numbers = zip(*new, strict=True)
            self._words = np.append(self._words, np.array(words, object))
            self._table = np.append(self._table, np.array(numbers, np.int32), axis=1)
        sizes = self._table[-1][first]
        if sizes.sum() == len(first):
            return first
        return np.repeat(first - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())

    def _learn(self, label: str) -> tuple[int, int]:
        symbol = cut_label(label, self.language.separators) if self.language else label
        if symbol not in self._symbols:
            self._symbols.append(symbol)
        kind = _METADATA if self.language and symbol in self.language.metadata else _OPENING
        return self._kinds.setdefault(label, (kind, self._symbols.index(symbol)))

    def read(self, blocks: Callable[[], Iterable[str]], path: str | Path) -> Iterator[Read]:
        """The trees of a text. ``blocks`` gives it from its start, and may be called twice."""
        done = 0
        try:
            for trees in self._read(blocks()):
                yield from trees
                done += len(trees)
        except _UnusualError:
            for line, raw in islice(parse_trees(blocks(), path, self.notation), done, None):
                tree, marks = clean(raw, self.language) if self.language else (raw, ())
                yield line, tree, marks, len(raw.words) - len(tree.words) - len(marks)

    def _read(self, blocks: Iterable[str]) -> Iterator[list[Read]]:
        line, steps = 1, np.zeros(0, np.int64)
        for number, pieces in enumerate(split_pieces(regular_blocks(blocks, self.notation))):
            if number == 0:
                if (before := pieces.pop(0)).strip():
                    raise _UnusualError
                line += before.count("\n")
            steps = np.concatenate([steps, self._steps(pieces)])
            kind, symbol, closings, lines, loose = self._table[:-1].take(steps, axis=1)
            opens = (kind == _OPENING) | (kind == _METADATA)
            depth = np.cumsum(opens - closings)
            outside = depth + closings == 0
            if len(steps) and (depth.min() < 0 or depth.max() >= MAX_DEPTH):
                raise _UnusualError
            if (outside & (loose == 1) & (kind != _CLOSING)).any():
                raise _UnusualError
            if len(ends := np.flatnonzero((depth == 0) & ~(outside & (kind == _CLOSING)))):
                starts = np.flatnonzero((depth + closings == opens) & (kind != _CLOSING))
                first_lines = line + (np.cumsum(lines) - lines)[starts[: len(ends)]]
                whole = slice(ends[-1] + 1)
                nesting = _nesting(opens[whole], closings[whole], depth[whole])
                yield self._trees(steps, kind[whole], symbol, *nesting, ends, first_lines.tolist())
                line, steps = line + int(lines[whole].sum()), steps[ends[-1] + 1 :]
            if len(steps) > 100 * MAX_DEPTH:
                raise _UnusualError
        if (self._table[0, steps] != _CLOSING).any():
            raise _UnusualError

    def _trees(
        self,
        steps: NDArray,
        kind: NDArray,
        symbol: NDArray,
        opened: NDArray,
        closed: NDArray,
        ends: NDArray,
        lines: list[int],
    ) -> list[Read]:
        """Each phrase is ``opened`` and ``closed`` at some step, and each tree ``ends`` at one."""
        tokens = np.cumsum(kind <= EMPTY)
        if (tokens[opened] == tokens[closed]).any():
            raise _UnusualError
        if (metadata := kind[opened] == _METADATA).any():
            edges = np.bincount(opened[metadata], minlength=len(kind) + 1)
            edges -= np.bincount(closed[metadata] + 1, minlength=len(kind) + 1)
            kind = np.where((np.cumsum(edges)[:-1] > 0) & (kind <= EMPTY), EMPTY, kind)
        words, marks = np.flatnonzero(kind == WORD), np.flatnonzero(kind == PUNCTUATION)
        before = np.cumsum(kind == WORD)
        word_edges = np.r_[0, before[ends]]
        position = before - np.repeat(word_edges[:-1], np.diff(ends, prepend=-1))
        kept = before[opened] < before[closed]
        opened, closed = opened[kept], closed[kept]
        base = int(position.max()) + 1
        keys = (symbol[opened] * np.int64(base) + position[opened]) * base + position[closed]
        distinct, which = np.unique(keys, return_inverse=True)
        labels = map(self._symbols.__getitem__, (distinct // base**2).tolist())
        made = map(phrase, labels, (distinct // base % base).tolist(), (distinct % base).tolist())
        columns = (
            (self._words[steps[words]].tolist(), word_edges[1:]),
            (np.array(self._symbols, object)[symbol[words]].tolist(), word_edges[1:]),
            (np.fromiter(made, object)[which].tolist(), np.searchsorted(closed, ends, "right")),
            (
                zip(position[marks].tolist(), self._words[steps[marks]], strict=True),
                np.searchsorted(marks, ends, "right"),
            ),
        )
        spellings, tags, phrases, punctuation = (_cut(*column) for column in columns)
        if self.language:
            wrappers = self.language.wrappers
            phrases = [unwrap(p, len(w), wrappers) for p, w in zip(phrases, spellings, strict=True)]
        empty = np.diff(np.cumsum(kind == EMPTY)[ends], prepend=0).tolist()
        return list(
            zip(lines, map(Tree, spellings, tags, phrases), punctuation, empty, strict=True)
        )


def _nesting(opens: NDArray, closings: NDArray, depth: NDArray) -> tuple[NDArray, NDArray]:
    """The steps at which the phrases open and close, in closing order.

    At each depth, brackets close in the order in which they were opened.
    """
    opened, closed = np.flatnonzero(opens), np.repeat(np.arange(len(closings)), closings)
    closed_depth = (depth + np.cumsum(closings))[closed] - np.arange(len(closed))
    opened_depth = (depth + closings)[opened]
    partner = np.empty_like(closed)
    by_depth = np.argsort(opened_depth.astype(np.int16), kind="stable")
    partner[np.argsort(closed_depth.astype(np.int16), kind="stable")] = opened[by_depth]
    return partner, closed


def _cut(values: Iterable, ends: NDArray) -> list[tuple]:
    """Values in runs that stop at ``ends``."""
    everything = tuple(values)
    return [everything[start:end] for start, end in pairwise([0, *ends.tolist()])]
