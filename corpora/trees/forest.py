"""Many trees as flat arrays, so that reading, cleaning and counting need no loop over tokens."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas import factorize

from corpora.trees.brackets import letters
from corpora.trees.corpus import Sentence
from corpora.trees.tree import Tree, phrase


@dataclass(frozen=True)
class Forest:
    """The tokens of all trees are numbered through, and tree k has ``bounds[k]:bounds[k + 1]``.

    ``words`` index ``spellings``; ``tags`` and ``labels`` index ``symbols``, whose first is empty.
    Phrases are in closing order, and ``owners`` has the tree of each.
    """

    spellings: NDArray[np.object_]
    symbols: NDArray[np.object_]
    words: NDArray[np.intp]
    tags: NDArray[np.intp]
    bounds: NDArray[np.intp]
    labels: NDArray[np.intp]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    owners: NDArray[np.intp]

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Forest":
        words, spellings = numbered(chain.from_iterable(tree.words for tree in trees))
        tags = chain.from_iterable(tree.tags or ("",) * len(tree.words) for tree in trees)
        which, names, spans = phrase_columns(trees)
        ids, symbols = numbered(chain([""], names, tags))
        bounds = np.cumsum([0, *(len(tree.words) for tree in trees)])
        owners = np.repeat(np.arange(len(trees)), [len(tree.phrases) for tree in trees])
        starts, ends = spans[which].T + bounds[owners]
        labels, tagged = ids[1:][which], ids[1 + len(names) :]
        return cls(spellings, symbols, words, tagged, bounds, labels, starts, ends, owners)

    @classmethod
    def of_sentences(cls, sentences: Iterable[Sentence]) -> "Forest":
        return cls.of([each.tree or Tree(each.words, each.tags or (), ()) for each in sentences])

    @classmethod
    def joined(cls, parts: Sequence["Forest"]) -> "Forest":
        if len(parts) < 2:
            return parts[0] if parts else cls.of(())

        def stacked(name: str, sizes: list[int]) -> NDArray:
            shifts = zip(parts, np.cumsum([0, *sizes]), strict=False)
            return np.concatenate([getattr(part, name) + shift for part, shift in shifts])

        spelt, spellings = numbered(chain.from_iterable(part.spellings for part in parts))
        named, symbols = numbered(chain.from_iterable(part.symbols for part in parts))
        words = spelt[stacked("words", [len(part.spellings) for part in parts])]
        tags, labels = (
            named[stacked(name, [len(part.symbols) for part in parts])]
            for name in ("tags", "labels")
        )
        bounds = np.cumsum(np.concatenate([[0], *(part.lengths for part in parts)]))
        starts, ends = (stacked(name, [len(p.words) for p in parts]) for name in ("starts", "ends"))
        owners = stacked("owners", [*map(len, parts)])
        return cls(spellings, symbols, words, tags, bounds, labels, starts, ends, owners)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        return np.diff(self.bounds)

    @cached_property
    def sentences(self) -> NDArray[np.intp]:
        """The tree of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def roots(self) -> NDArray[np.intp]:
        """The place of each tree's last phrase, among the trees that have one."""
        return np.flatnonzero(np.diff(self.owners, append=len(self)))

    def covered(self) -> NDArray[np.bool_]:
        """For each token, whether it lies in any phrase."""
        size = len(self.words) + 1
        changes = np.bincount(self.starts, minlength=size) - np.bincount(self.ends, minlength=size)
        return changes.cumsum()[:-1] > 0

    def is_among(self, symbols: Iterable[str]) -> NDArray[np.bool_]:
        """For each of ``self.symbols``, whether it is one of these."""
        return applied(frozenset(symbols).__contains__, self.symbols)

    def relabelled(self, rename: Callable[[str], str]) -> "Forest":
        ids, symbols = numbered(map(rename, self.symbols))
        return replace(self, symbols=symbols, tags=ids[self.tags], labels=ids[self.labels])

    def with_phrases(self, chosen: NDArray) -> "Forest":
        columns = ("labels", "starts", "ends", "owners")
        at = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return replace(self, **{name: getattr(self, name)[at] for name in columns})

    def with_tokens(self, kept: NDArray[np.bool_]) -> "Forest":
        """The trees over some of their tokens, without the phrases that are left empty."""
        before = np.concatenate([[0], np.cumsum(kept)])
        moved = {name: before[getattr(self, name)] for name in ("bounds", "starts", "ends")}
        forest = replace(self, words=self.words[kept], tags=self.tags[kept], **moved)
        return forest.with_phrases(forest.starts < forest.ends)

    def take(self, indices: NDArray[np.intp]) -> "Forest":
        """Some of the trees, given in rising order."""
        if len(indices) == len(self):
            return self
        kept = np.isin(np.arange(len(self)), indices)
        forest = self.with_tokens(kept[self.sentences])
        bounds = np.append(0, np.cumsum(self.lengths[indices]))
        return replace(forest, bounds=bounds, owners=np.searchsorted(indices, forest.owners))

    def tree(self, index: int) -> Tree:
        return self.take(np.array([index])).trees()[0]

    def unwrapped(self, wrappers: Iterable[str]) -> "Forest":
        """The trees without the wrappers that stand around a single child."""
        forest, is_wrapper = self, self.is_among(wrappers)
        while len(idle := forest.unary_roots(is_wrapper, over_words=True)):
            forest = forest.with_phrases(np.delete(np.arange(len(forest.labels)), idle))
        return forest

    def unary_roots(self, wanted: NDArray[np.bool_], over_words: bool = False) -> NDArray[np.intp]:
        """The roots that have a ``wanted`` symbol and a single phrase, or word, as their child."""
        at = self.roots[wanted[self.labels[self.roots]]]
        same = (
            (at > 0)
            & (self.starts[at - 1] == self.starts[at])
            & (self.ends[at - 1] == self.ends[at])
        )
        return at[same | (over_words & (self.lengths[self.owners[at]] == 1))]

    def word_tuples(self) -> list[tuple[str, ...]]:
        return cut(self.spellings[self.words].tolist(), self.bounds)

    def letters(self) -> list[str]:
        """Each sentence's letters and digits, which are the same however it was tokenised."""
        spelt = np.fromiter(map(letters, self.spellings), object)[self.words].tolist()
        return list(map("".join, cut(spelt, self.bounds)))

    def hashes(self) -> NDArray[np.uint64]:
        return hashes_of(self.letters())

    def trees(self) -> list[Tree]:
        """The trees, in which equal phrases are one object."""
        base, offsets = int(self.lengths.max(initial=0)) + 1, self.bounds[self.owners]
        keys = (self.labels * base + self.starts - offsets) * base + self.ends - offsets
        which, found = factorize(keys)
        spans = (found // base % base).tolist(), (found % base).tolist()
        phrases = np.fromiter(map(phrase, self.symbols[found // base**2], *spans), object)[which]
        by_tree = cut(phrases.tolist(), np.searchsorted(self.owners, np.arange(len(self) + 1)))
        tags = cut(self.symbols[self.tags].tolist(), self.bounds)
        return list(map(Tree, self.word_tuples(), tags, by_tree))


def hashes_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """A number for each sentence's letters. Models store them."""
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def numbered(texts: Iterable[str]) -> tuple[NDArray[np.intp], NDArray[np.object_]]:
    """A number for each text, and the distinct texts in the order of their first use."""
    listed = list(texts)
    numbers = {text: number for number, text in enumerate(dict.fromkeys(listed))}
    return np.fromiter(map(numbers.__getitem__, listed), np.intp), np.fromiter(numbers, object)


def applied(test: Callable[[str], Any], texts: Iterable[str]) -> NDArray[np.bool_]:
    return np.fromiter(map(bool, map(test, texts)), bool)


def cut(values: Iterable, bounds: NDArray) -> list[tuple]:
    """Values in runs between ``bounds``."""
    everything = tuple(values)
    return [everything[start:end] for start, end in pairwise(bounds.tolist())]


def phrase_columns(trees: Iterable[Tree]) -> tuple[NDArray, NDArray, NDArray]:
    """A number for each phrase, and for each number its label and its start and end."""
    objects = np.fromiter(chain.from_iterable(tree.phrases for tree in trees), object)
    # The bytes of an array of objects are their addresses, so no phrase is looked into twice.
    numbers, addresses = factorize(np.frombuffer(objects.tobytes(), np.uintp))
    places = np.empty(len(addresses), np.intp)
    places[numbers] = np.arange(len(numbers))
    table = np.array(objects[places].tolist(), object).reshape(-1, 3)
    return numbers, table[:, 0], table[:, 1:].astype(np.intp)
