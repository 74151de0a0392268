"""Many trees as flat arrays, so that reading, cleaning and counting need no loop over tokens."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpora.trees.spelling import letters
from corpora.trees.tree import Phrase, Tree

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]
_PHRASE_COLUMNS = ("labels", "starts", "ends", "owners")
_PREFIXES = np.array([b"\xff" * size for size in range(17)], "S16").view("V16")
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Fibonacci hashing


@dataclass(frozen=True)
class Forest:
    """The tokens of all trees are numbered through, and tree k has ``bounds[k]:bounds[k + 1]``.

    ``words`` index ``spellings``; ``tags`` and ``labels`` index ``symbols``, whose first is empty.
    Either list may hold more than is used. Phrases are in closing order, and ``owners`` has the
    tree of each.
    """

    spellings: NDArray[np.object_]
    symbols: NDArray[np.object_]
    words: Numbers
    tags: Numbers
    bounds: Numbers
    labels: Numbers
    starts: Numbers
    ends: Numbers
    owners: Numbers

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Forest":
        words, spellings = numbered(chain.from_iterable(tree.words for tree in trees))
        tags = chain.from_iterable(tree.tags or ("",) * len(tree.words) for tree in trees)
        which, phrases = numbered(chain.from_iterable(tree.phrases for tree in trees))
        ids, symbols = numbered(chain([""], (each.label for each in phrases), tags))
        bounds = bounds_of([len(tree.words) for tree in trees])
        owners = np.repeat(np.arange(len(trees)), [len(tree.phrases) for tree in trees])
        spans = np.array([each[1:] for each in phrases], np.intp).reshape(-1, 2)
        starts, ends = spans[which].T + bounds[owners]
        labels, tagged = ids[1:][which], ids[1 + len(phrases) :]
        return cls(spellings, symbols, words, tagged, bounds, labels, starts, ends, owners)

    @classmethod
    def joined(cls, parts: Sequence["Forest"]) -> "Forest":
        if len(parts) < 2:
            return parts[0] if parts else cls.of(())

        def stacked(column: str, counted: str) -> Numbers:
            """A column of numbers, each part's raised by what the earlier parts have counted."""
            shifts = bounds_of([len(getattr(part, counted)) for part in parts])
            return np.concatenate([getattr(p, column) + shifts[k] for k, p in enumerate(parts)])

        spelt, spellings = numbered(chain.from_iterable(part.spellings for part in parts))
        named, symbols = numbered(chain.from_iterable(part.symbols for part in parts))
        return cls(
            spellings=spellings,
            symbols=symbols,
            words=spelt[stacked("words", "spellings")],
            tags=named[stacked("tags", "symbols")],
            bounds=bounds_of(np.concatenate([part.lengths for part in parts])),
            labels=named[stacked("labels", "symbols")],
            starts=stacked("starts", "words"),
            ends=stacked("ends", "words"),
            owners=stacked("owners", "lengths"),
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def lengths(self) -> Numbers:
        return np.diff(self.bounds)

    @cached_property
    def sentences(self) -> Numbers:
        """The tree of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def roots(self) -> Numbers:
        """The place of each tree's last phrase, among the trees that have one."""
        return np.flatnonzero(np.diff(self.owners, append=len(self)))

    def per_tree(self, tokens: Mask | Numbers) -> Numbers:
        """How many of some tokens each tree has."""
        return np.bincount(self.sentences[tokens], minlength=len(self))

    def covered(self, phrases: Mask) -> Mask:
        """For each token, whether it lies in one of some phrases."""
        size = len(self.words) + 1
        opened = np.bincount(self.starts[phrases], minlength=size)
        return np.cumsum(opened - np.bincount(self.ends[phrases], minlength=size))[:-1] > 0

    def is_among(self, symbols: Iterable[str]) -> Mask:
        """For each of ``self.symbols``, whether it is one of these."""
        return applied(frozenset(symbols).__contains__, self.symbols)

    def relabelled(self, rename: Callable[[str], str]) -> "Forest":
        ids, symbols = numbered(map(rename, self.symbols))
        return replace(self, symbols=symbols, tags=ids[self.tags], labels=ids[self.labels])

    def respelt(self, spellings: Mapping[str, str]) -> "Forest":
        changed = (spellings.get(each, each) for each in self.spellings)
        return replace(self, spellings=np.fromiter(changed, object))

    def with_phrases(self, chosen: NDArray) -> "Forest":
        at = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return replace(self, **{name: getattr(self, name)[at] for name in _PHRASE_COLUMNS})

    def with_tokens(self, kept: Mask) -> "Forest":
        """The trees over some of their tokens, without the phrases that are left empty."""
        if kept.all():
            return self
        before = bounds_of(kept)
        moved = {name: before[getattr(self, name)] for name in ("bounds", "starts", "ends")}
        forest = replace(self, words=self.words[kept], tags=self.tags[kept], **moved)
        return forest.with_phrases(forest.starts < forest.ends)

    def take(self, indices: Numbers) -> "Forest":
        """Some of the trees, in any order."""
        if len(indices) == len(self) and (indices == np.arange(len(self))).all():
            return self
        first, last = np.searchsorted(self.owners, [indices, indices + 1])
        tokens = ranges(self.bounds[indices], self.lengths[indices])
        bounds = bounds_of(self.lengths[indices])
        some = self.with_phrases(ranges(first, last - first))
        owners = np.repeat(np.arange(len(indices)), last - first)
        shifts = bounds[owners] - self.bounds[some.owners]
        some = replace(some, starts=some.starts + shifts, ends=some.ends + shifts, owners=owners)
        return replace(some, words=self.words[tokens], tags=self.tags[tokens], bounds=bounds)

    def unwrapped(self, wrappers: Iterable[str]) -> "Forest":
        """The trees without the wrappers that stand around a single child."""
        forest, is_wrapper = self, self.is_among(wrappers)
        while len(idle := forest.unary_roots(is_wrapper, over_words=True)):
            forest = forest.with_phrases(np.delete(np.arange(len(forest.labels)), idle))
        return forest

    def unary_roots(self, wanted: Mask, over_words: bool = False) -> Numbers:
        """The roots that have a ``wanted`` symbol and a single phrase, or word, as their child."""
        at = self.roots[wanted[self.labels[self.roots]]]
        same = (self.starts[at - 1] == self.starts[at]) & (self.ends[at - 1] == self.ends[at])
        return at[(same & (at > 0)) | (over_words & (self.lengths[self.owners[at]] == 1))]

    def word_tuples(self) -> list[tuple[str, ...]]:
        return in_runs(self.spellings[self.words].tolist(), self.bounds)

    def letters(self) -> list[str]:
        """Each sentence's letters and digits, which are the same however it was tokenised."""
        spelt = np.array([*map(letters, self.spellings), "\n"], object)
        return "".join(spelt[np.insert(self.words, self.bounds[1:], -1)].tolist()).split("\n")[:-1]

    def hashes(self) -> NDArray[np.uint64]:
        return hashes_of(self.letters())

    def tree(self, index: int) -> Tree:
        return self.take(np.array([index])).trees()[0]

    def trees(self) -> list[Tree]:
        """The trees, in which equal phrases are one object, since that takes far less memory."""
        base, offsets = int(self.lengths.max(initial=0)) + 1, self.bounds[self.owners]
        keys = (self.labels * base + self.starts - offsets) * base + self.ends - offsets
        found, which = np.unique(keys, return_inverse=True)
        spans = (found // base % base).tolist(), (found % base).tolist()
        phrases = np.fromiter(map(Phrase, self.symbols[found // base**2], *spans), object)[which]
        by_tree = in_runs(phrases.tolist(), np.searchsorted(self.owners, np.arange(len(self) + 1)))
        tags = in_runs(self.symbols[self.tags].tolist(), self.bounds)
        return list(map(Tree, self.word_tuples(), tags, by_tree))


def hashes_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """A number for each sentence's letters. Models store them."""
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def numbered(items: Iterable[Hashable]) -> tuple[Numbers, NDArray[np.object_]]:
    """A number for each item, and the distinct items in the order of their first use."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, items), np.intp), np.fromiter(numbers, object)


def numbered_parts(text: str, separator: str) -> tuple[Numbers, NDArray[np.object_]]:
    """As ``numbered(text.split(separator))``, in another order, and quicker if short parts repeat.

    A part of under 16 bytes finds an equal one in a hash table, so most never become strings.
    """
    data = (text + separator).encode(errors="surrogatepass")
    bounds = np.flatnonzero(np.append(True, np.frombuffer(data, np.uint8) == ord(separator)))
    starts, sizes, places = bounds[:-1], np.diff(bounds), np.arange(len(bounds) - 1, dtype=np.int32)
    keys = np.ndarray(len(data), "V16", data + bytes(16), strides=1)[starts].view(np.uint64)
    keys &= _PREFIXES.take(sizes, mode="clip").view(np.uint64)
    first, second = keys[::2], keys[1::2]
    slots = ((first * _SCATTER + second) * _SCATTER >> 46).view(np.intp)
    table = np.empty(1 << 18, np.int32)
    table[slots] = places
    twins = table[slots]
    odd = np.flatnonzero((first[twins] != first) | (second[twins] != second) | (sizes > 16))
    twins[odd] = odd
    kept, numbers = np.flatnonzero(twins == places), np.empty(len(places), np.intp)
    parts = np.frombuffer(data, np.uint8)[ranges(starts[kept], sizes[kept])].tobytes()
    numbers[kept], distinct = numbered(parts.decode(errors="surrogatepass").split(separator)[:-1])
    return numbers[twins], distinct


def applied(test: Callable[[str], Any], texts: Iterable[str]) -> Mask:
    return np.fromiter(map(bool, map(test, texts)), bool)


def bounds_of(sizes: ArrayLike) -> Numbers:
    """Where runs of these sizes start if they are laid end to end, and where the last ends."""
    return np.append(0, np.cumsum(sizes, dtype=np.intp))


def ranges(starts: NDArray[np.integer], sizes: NDArray[np.integer]) -> Numbers:
    """So many numbers from each start on.

    >>> ranges(np.array([7, 0]), np.array([2, 3])).tolist()
    [7, 8, 0, 1, 2]
    """
    bounds = bounds_of(sizes)
    return np.repeat(starts - bounds[:-1], sizes) + np.arange(bounds[-1])


def in_runs(values: Iterable, bounds: Numbers) -> list[tuple]:
    """Values in the runs between ``bounds``."""
    everything = tuple(values)
    return [everything[start:end] for start, end in pairwise(bounds.tolist())]
