"""Reading and cleaning a whole block of trees at once, with arrays.

It gives exactly what ``parse_trees`` and ``clean`` give. On anything unusual it hands over to
them, so that they alone decide what is an error and how to word it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pandas import factorize

from corpora.trees.brackets import MAX_DEPTH, NO_TAG, parse_trees, unescape
from corpora.trees.cleaning import EMPTY, PUNCTUATION, WORD, clean, cut_label, kind_of, unwrap
from corpora.trees.language import Language
from corpora.trees.notation import Notation, regular_blocks
from corpora.trees.tree import Tree, phrase

#: A tree's first line, the tree, the punctuation set aside, and the number of empty elements.
Read = tuple[int, Tree, tuple[tuple[int, str], ...], int]

_SPACE, _OPEN, _CLOSE, _TEXT = range(4)
_CLASSES = bytes(
    _SPACE if byte in b" \t\n" else {40: _OPEN, 41: _CLOSE}.get(byte, _TEXT) for byte in range(256)
)
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_LONGEST_TREE = 1 << 23


class _UnusualError(Exception):
    pass


class BulkReader:
    """Reads texts in one notation. With a ``language`` the trees are cleaned."""

    def __init__(self, notation: Notation, language: Language | None = None) -> None:
        self.notation, self.language = notation, language
        self._texts = cache(_decoded)
        self._kind = cache(partial(kind_of, language)) if language else None

    def read(self, blocks: Callable[[], Iterable[str]], path: str | Path) -> Iterator[Read]:
        """The trees of a text. ``blocks`` gives it from its start, and may be called twice."""
        done, line, rest = 0, 1, b""
        try:
            for block in regular_blocks(blocks(), self.notation):
                data = rest + block.encode(errors="surrogatepass")
                trees, rest = self._block(data, line)
                yield from trees
                done, line = done + len(trees), line + data.count(b"\n") - rest.count(b"\n")
                if len(rest) > _LONGEST_TREE:
                    raise _UnusualError
            if rest.strip(b" \t\n"):
                raise _UnusualError
        except _UnusualError:
            for line, raw in islice(parse_trees(blocks(), path, self.notation), done, None):
                tree, marks = clean(raw, self.language) if self.language else (raw, ())
                yield line, tree, marks, len(raw.words) - len(tree.words) - len(marks)

    def _block(self, data: bytes, line: int) -> tuple[list[Read], bytes]:
        """The whole trees in some bytes, and the bytes that follow them."""
        classes = np.frombuffer(b"\0" + data.translate(_CLASSES) + b"\0", np.uint8)
        changes = classes[1:] != classes[:-1]
        starts = np.flatnonzero((classes[1:] > 0) & (changes | (classes[1:] != _TEXT)))
        kinds = classes[1:][starts]
        depth = np.cumsum((kinds == _OPEN).view(np.int8) - (kinds == _CLOSE), dtype=np.int32)
        ends = np.flatnonzero(depth == 0)
        if (kinds[ends] != _CLOSE).any() or ((depth < 0) | (depth >= MAX_DEPTH)).any():
            raise _UnusualError
        if not len(ends):
            return [], data
        whole = slice(ends[-1] + 1)
        starts, kinds, depth = starts[whole], kinds[whole], depth[whole]
        at = np.flatnonzero(kinds == _TEXT)
        stops = np.flatnonzero(changes & (classes[:-1] == _TEXT))[: len(at)]
        numbers = np.zeros(len(kinds), np.intp)
        numbers[at], texts = self._numbered(data, starts[at], stops)
        line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        lines = line + np.searchsorted(line_ends, starts[np.r_[0, ends[:-1] + 1]])
        trees = self._trees(kinds, depth, numbers, texts, ends)
        return list(zip(lines.tolist(), *trees, strict=True)), data[starts[-1] + 1 :]

    def _numbered(self, data: bytes, starts: NDArray, stops: NDArray) -> tuple[NDArray, list[str]]:
        """A number for each run of bytes, and the text of each number. The first text is empty."""
        # Up to eight bytes are their own key. None is zero, so other keys begin with a zero byte.
        eights = np.ndarray(len(data), "<u8", data + bytes(8), strides=1)
        keys = eights[starts] & _MASKS[np.minimum(stops - starts, 8)]
        long = np.flatnonzero(stops - starts > 8)
        runs = [data[i:j] for i, j in zip(starts[long].tolist(), stops[long].tolist(), strict=True)]
        others = {run: number << 8 for number, run in enumerate(dict.fromkeys(runs))}
        keys[long] = [*map(others.__getitem__, runs)]
        numbers, distinct = factorize(keys)
        spelt, longer = distinct.astype("<u8").view("S8").tolist(), list(others)
        for number in np.flatnonzero(distinct & 255 == 0).tolist():
            spelt[number] = longer[int(distinct[number]) >> 8]
        return numbers + 1, ["", *map(self._texts, spelt)]

    def _trees(
        self, kinds: NDArray, depth: NDArray, numbers: NDArray, texts: list[str], ends: NDArray
    ) -> tuple[Iterable, Iterable, Iterable]:
        """From brackets and texts in order: trees, their punctuation and their empty elements."""
        opens, closes, is_token = kinds == _OPEN, kinds == _CLOSE, kinds == _TEXT
        symbols = np.zeros_like(numbers)
        if self.notation is not Notation.UNLABELLED:
            is_token[1:] &= ~opens[:-1]
            symbols[:-1] = numbers[1:] * opens[:-1]
        tokens = np.flatnonzero(is_token)
        if self.notation is Notation.TAGGED:
            if not (opens[tokens - 2] & (symbols[tokens - 2] > 0) & closes[tokens + 1]).all():
                raise _UnusualError
            opens[tokens - 2] = closes[tokens + 1] = False
            symbols[tokens] = symbols[tokens - 2]
        opened, closed = _pairs(np.flatnonzero(opens), np.flatnonzero(closes), depth)
        so_far = np.cumsum(is_token, dtype=np.int32)
        first, last, token_ends = so_far[opened], so_far[closed], so_far[ends]
        if (first == last).any() or (NO_TAG in texts and texts.index(NO_TAG) in symbols):
            raise _UnusualError
        labels, tags = symbols[opened], symbols[tokens]
        names, words = np.array(texts, object), np.array([*map(_word, texts)], object)
        kind = np.full(len(tokens), WORD)
        if self.language and self._kind:
            which, leaves = factorize(tags * len(texts) + numbers[tokens])
            found = map(self._kind, names[leaves // len(texts)], words[leaves % len(texts)])
            kind = np.fromiter(found, np.int8)[which]
            for used in np.flatnonzero(np.bincount(symbols)).tolist():
                names[used] = cut_label(texts[used], self.language.separators)
                if names[used] in self.language.metadata:
                    for at in np.flatnonzero(labels == used):
                        kind[first[at] : last[at]] = EMPTY
        is_word, marks = kind == WORD, np.flatnonzero(kind == PUNCTUATION)
        before = np.r_[0, np.cumsum(is_word)]
        word_ends = before[token_ends]
        offsets = np.r_[0, word_ends[:-1]]
        kept = before[first] < before[last]
        phrase_ends = np.searchsorted(closed[kept], ends, "right")
        offset = np.repeat(offsets, np.diff(phrase_ends, prepend=0))
        spans = before[first[kept]] - offset, before[last[kept]] - offset
        phrases = _cut(_phrases(names, labels[kept], *spans), phrase_ends)
        words = words[numbers[tokens]]
        spellings = _cut(words[is_word].tolist(), word_ends)
        if self.language:
            wrappers = self.language.wrappers
            phrases = [unwrap(p, len(w), wrappers) for p, w in zip(phrases, spellings, strict=True)]
        gaps = before[marks] - offsets[np.searchsorted(token_ends, marks, "right")]
        return (
            map(Tree, spellings, _cut(names[tags[is_word]].tolist(), word_ends), phrases),
            _cut(zip(gaps.tolist(), words[marks], strict=True), np.searchsorted(marks, token_ends)),
            np.diff(np.cumsum(kind == EMPTY)[token_ends - 1], prepend=0).tolist(),
        )


def _decoded(run: bytes) -> str:
    text = run.decode(errors="surrogatepass")
    if text.split() != [text]:  # a no-break space, say
        raise _UnusualError
    return text


def _word(text: str) -> str:
    return text if text.isascii() and "RB-" not in text else unescape(text)


def _pairs(opened: NDArray, closed: NDArray, depth: NDArray) -> tuple[NDArray, NDArray]:
    """Where each phrase opens and closes, in closing order.

    At each depth, brackets close in the order in which they were opened.
    """
    one, other = (np.argsort(depth[at].astype(np.int16), kind="stable") for at in (opened, closed))
    partner = np.empty_like(closed)
    partner[other] = opened[one]
    return partner, closed


def _phrases(names: NDArray, labels: NDArray, starts: NDArray, ends: NDArray) -> list:
    """Phrases from their fields, each distinct one being made once."""
    base = int(ends.max(initial=0)) + 1
    which, distinct = factorize((labels * base + starts) * base + ends)
    spans = (distinct // base % base).tolist(), (distinct % base).tolist()
    return np.fromiter(map(phrase, names[distinct // base**2], *spans), object)[which].tolist()


def _cut(values: Iterable, ends: NDArray) -> list[tuple]:
    """Values in runs that stop at ``ends``."""
    everything = tuple(values)
    return [everything[start:end] for start, end in pairwise([0, *ends.tolist()])]
