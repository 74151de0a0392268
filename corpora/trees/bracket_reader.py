"""The reader of bracketed trees. It works on arrays, with an entry for each bracket."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pandas import factorize

from corpora.trees.brackets import NO_TAG, split_words, unescape
from corpora.trees.cleaning import cut_label
from corpora.trees.finding import Source, tree_texts
from corpora.trees.forest import Forest, applied
from corpora.trees.language import PENN_LABELS
from corpora.trees.tree import Tree

#: ``(NP (DT a) (NN dog))``, ``(NP a dog)`` and ``( a dog )``. Each is also the name of a format.
NOTATIONS = ("trees", "untagged", "unlabelled")

_SPACE, _OPEN, _CLOSE, _TEXT = range(4)
_CLASSES = bytes(
    _SPACE if code < 128 and chr(code).isspace() else {40: _OPEN, 41: _CLOSE}.get(code, _TEXT)
    for code in range(256)
)
_WIDE_SPACES = [char.encode() for char in map(chr, range(128, 0x3001)) if char.isspace()]
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_PHRASE_LABELS = PENN_LABELS - {"X"}  # parsers write X as a tag too


def read_forests(
    blocks: Iterable[str], source: Source, notation: str | None = None
) -> Iterator[tuple[NDArray[np.intp], Forest]]:
    """The trees of a text as they stand, some at a time, and the line where each starts.

    A failed parse, such as ``(())``, is a tree with no words.
    """
    labelled = None if notation is None else notation != "unlabelled"
    for line, data in tree_texts(blocks, source):
        text = _Text(data, line, source)
        labelled = bool(text.has_labels()) if labelled is None else labelled
        if notation is None:
            text.check_notation(labelled)
        yield text.forest(labelled, notation)


def read_each(
    texts: Sequence[str], source: Source, notation: str | None = None
) -> list[list[Tree]]:
    """The trees in each of several texts. ``source`` gets a text's number from 1 as its line."""
    for number, text in enumerate(texts, 1):
        if text.count("(") != text.count(")") and not source.lenient:
            list(tree_texts(["\n" * (number - 1) + " ".join(text.split())], source))
    found: list[list[Tree]] = [[] for _ in texts]
    lines = "".join(text.strip().replace("\n", " ") + "\n" for text in texts)
    for numbers, forest in read_forests([lines], source, notation):
        for number, tree in zip(numbers.tolist(), forest.trees(), strict=True):
            found[number - 1].append(tree)
    return found


def read_brackets(text: str, *, labelled: bool | None = None) -> list[Tree]:
    """The trees in ``text``, uncleaned. ``labelled`` says whether they have labels, if in doubt.

    >>> read_brackets("(NP (D a) (N dog))")[0].phrases
    (Phrase(label='NP', start=0, end=2),)
    """
    notation = {None: None, True: "labelled", False: "unlabelled"}[labelled]
    forests = read_forests([text], Source("<text>, line {}".format), notation)
    return [tree for _, forest in forests for tree in forest.trees()]


class _Text:
    """Whole trees. ``count`` texts follow each bracket, of which the first has the place ``first``.

    ``ids`` has each text's number in ``texts``. A bracket is ``inner`` if it holds no other.
    """

    def __init__(self, data: bytes, line: int, source: Source) -> None:
        self.data, self.line, self.source = data, line, source
        self.classes = classes = np.frombuffer(
            bytearray(b" %b " % data).translate(_CLASSES), np.uint8
        )
        if not data.isascii():
            at = np.flatnonzero(np.frombuffer(data, np.uint8) >= 0xC2)
            firsts = np.ndarray(len(data), "<u4", data + bytes(4), strides=1)[at]
            for space in _WIDE_SPACES:
                found = at[firsts & _MASKS[len(space)] == int.from_bytes(space, "little")]
                classes[found[:, None] + np.arange(len(space)) + 1] = _SPACE
        changes = classes[1:] != classes[:-1]
        starts = np.flatnonzero((classes[1:] > 0) & (changes | (classes[1:] != _TEXT)))
        kinds = classes[1:][starts]
        brackets = np.flatnonzero(kinds != _TEXT)
        self.starts, self.places = starts[kinds == _TEXT], starts[brackets]
        self.stops = np.flatnonzero(changes & (classes[:-1] == _TEXT))
        self.ids, self.texts = _numbered(data, self.starts, self.stops)
        self.first = brackets - np.arange(len(brackets))
        self.count = np.diff(self.first, append=len(self.starts))
        self.opens = kinds[brackets] == _OPEN
        self.inner = self.opens & ~np.roll(self.opens, -1)
        self.depth = np.cumsum(2 * self.opens.view(np.int8) - 1, dtype=np.int16)
        self.is_root = np.roll(self.depth == 0, 1)
        self.tree = np.cumsum(self.is_root) - 1
        self.heads = np.append(self.ids, 0)[self.first] * (self.opens & (self.count > 0))
        self.broken = np.zeros(self.tree[-1] + 1, bool)

    def per_tree(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, np.flatnonzero(self.is_root), dtype=np.intp)

    def of_heads(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        """For each bracket, whether the text that it opens with passes a test."""
        passed, used = np.zeros(len(self.texts), bool), np.flatnonzero(np.bincount(self.heads))
        passed[used] = applied(test, self.texts[used])
        return passed[self.heads]

    @cached_property
    def capitals(self) -> NDArray[np.bool_]:
        return self.of_heads(str.isupper)

    @cached_property
    def lettered(self) -> NDArray[np.bool_]:
        return self.of_heads(lambda text: any(map(str.isalpha, text)))

    @cached_property
    def irregular(self) -> NDArray[np.bool_]:
        """Where words do not stand singly under a tag."""
        return np.where(self.inner, (self.count != 2) & (self.count > 0), self.count > self.opens)

    def has_labels(self) -> bool | np.bool_:
        """Labels are in capitals, or stand over tagged words. Parsers pad unlabelled brackets."""
        heads, parents = np.count_nonzero(self.heads), self.lettered & ~self.inner
        regular = np.count_nonzero(self.irregular) <= heads / 20
        capitals = np.count_nonzero(self.capitals) > 0.6 * np.count_nonzero(self.lettered)
        if np.count_nonzero(self.classes[self.places[self.heads > 0] + 2] == _SPACE) > heads / 2:
            return regular and capitals
        if capitals or np.count_nonzero(self.capitals & parents) > 0.6 * np.count_nonzero(parents):
            return True
        # Small-letter labels over leaves of several words, such as a word and its lemma.
        plain = np.where(self.inner, self.count > 1, (self.count == self.opens) | self.is_root)
        regular |= plain.all() and (self.opens & ~self.is_root & ~np.roll(self.opens, 1)).any()
        words = self.source.known()
        expected = self.lettered & self.of_heads(lambda text: text.lower() in words)
        return regular and np.count_nonzero(expected) <= np.count_nonzero(self.lettered) / 2

    def check_notation(self, labelled: bool) -> None:
        """Refuse a tree that is plainly not written as the others are."""
        lettered, capitals = self.per_tree(self.lettered), self.per_tree(self.capitals)
        if labelled:
            odd = (lettered > 1) & (capitals == 0) & (capitals.sum() > lettered.sum() / 2)
            if odd.any():
                odd &= ~self.are_fallbacks()
        else:
            odd = (capitals > 3) & (capitals == lettered) & (self.per_tree(self.irregular) == 0)
        cause = f"this tree has {'no ' * labelled}labels, unlike the others"
        self.refuse(self.is_root & odd[self.tree], cause, "Write all trees in one way")

    def are_fallbacks(self) -> NDArray[np.bool_]:
        """The trees whose small-letter heads are no words: all the same, or none expected."""
        words = self.source.known()
        if words:
            return self.per_tree(self.of_heads(lambda text: text.lower() in words)) == 0
        leaves = np.flatnonzero(self.inner)
        firsts = leaves[np.searchsorted(self.tree[leaves], self.tree)]
        others = self.per_tree(self.inner & (self.heads != self.heads[firsts]) | self.irregular)
        return (others == 0) & (self.per_tree(self.inner) > 1)

    def refuse(self, brackets: NDArray[np.bool_], cause: str, remedy: str) -> None:
        """``cause`` may have a place for the first bracket's head."""
        self.broken[self.tree[brackets]] = True
        if brackets.any() and not self.source.lenient:
            at = brackets.argmax()
            line = self.line + self.data.count(b"\n", 0, self.places[at])
            raise self.source.error(line, cause.format(self.texts[self.heads[at]]), remedy)

    def leaves(self, notation: str | None) -> tuple[NDArray, NDArray, NDArray]:
        """Which brackets are tagged words, which start with a label, and which are left out."""
        count, inner, tree = self.count, self.inner, self.tree
        named, leaves, skipped = self.heads > 0, inner & (count > 1), np.zeros_like(inner)
        if (bare := inner & (count == 1)).any():  # some trees are written as (NN (dog))
            only = inner & np.roll(self.opens & (count == 1), 1) & ~np.roll(self.opens, -2)
            spelt = self.per_tree(named & ~self.capitals) > 0
            nested = (spelt & (3 * self.per_tree(only & bare) > self.per_tree(inner)))[tree] & inner
            nested |= bare & self.of_heads(lambda text: text.startswith("*"))
            named, leaves = named & ~nested, leaves | nested
            skipped = np.roll(nested & only, -1)
            if nested.any():
                return leaves, named, skipped
        if notation == "trees":
            return leaves, named, skipped
        # A tree's words have no tags if most stand loose, or directly under a phrase's label.
        phrases = self.of_heads(lambda text: cut_label(text) in _PHRASE_LABELS)
        if (several := inner & (count > 2)).any():
            keys = tree * len(self.texts) + self.heads
            parents = keys[named & ~inner & (self.per_tree(several) > 0)[tree]]
            phrases[several] |= np.isin(keys[several], parents)
        tagged, loose = self.per_tree(leaves & ~phrases), (count - named) * (phrases | ~inner)
        unlike = (self.per_tree(self.irregular) > 0) | (tagged == 0)
        untagged = (unlike & (self.per_tree(loose) > tagged)) | (notation == "untagged")
        return leaves & (~untagged[tree] | self.of_heads(NO_TAG.__eq__)), named, skipped

    def forest(self, labelled: bool, notation: str | None) -> tuple[NDArray[np.intp], Forest]:
        nothing = np.zeros_like(self.opens)
        leaves, named, skipped = self.leaves(notation) if labelled else (nothing,) * 3
        symbol = self.heads * named
        # In (NN (dog)) the outer bracket gives the inner one its tag, and is no phrase.
        symbol[np.flatnonzero(skipped) + 1] = symbol[skipped]
        sizes = np.where(leaves, 1, self.count - named)
        empty = self.inner & (sizes == 0)
        failed = (self.per_tree(sizes) == 0) & (self.per_tree(self.lettered & ~self.capitals) == 0)
        blank = empty & named & (self.classes[np.roll(self.places, -1)] == _SPACE)
        noted = blank & ~failed[self.tree] & ~self.of_heads("COMMENT".__eq__)
        self.source.dropped["leaves with no word"] += int(noted.sum())
        remedy = "Write a leaf as (TAG word), and a bracket in a word as -LRB- or -RRB-"
        self.refuse(empty & ~blank & ~failed[self.tree], "the leaf '({})' has no word", remedy)

        before = np.cumsum(sizes) - sizes
        owners = np.repeat(np.arange(len(sizes)), sizes)
        at = (self.first + named - before)[owners] + np.arange(len(owners))
        words, spellings = self.ids[at], [*map(_word, self.texts)]
        for leaf in np.flatnonzero(leaves & (self.count - named > 1)).tolist():
            first, last = self.first[leaf] + named[leaf], self.first[leaf] + self.count[leaf] - 1
            spelt = self.data[self.starts[first] : self.stops[last]].decode(errors="surrogatepass")
            words[before[leaf]] = len(spellings)
            spellings.append(" ".join(split_words(spelt)))
        opened = np.flatnonzero(self.opens & ~leaves & ~skipped)
        closed = np.flatnonzero(~self.opens & ~np.roll(leaves, 1) & ~np.roll(skipped, 3))
        # At each depth, brackets close in the order in which they were opened.
        one, other = (np.argsort(self.depth[each], kind="stable") for each in (opened, closed))
        opened[other] = opened[one]
        used = np.bincount(symbol, minlength=1) > 0
        used[0], symbols = True, np.cumsum(np.append(True, used[1:]))[symbol] - 1
        tags = symbols * (leaves & ~self.of_heads(NO_TAG.__eq__))
        roots = np.flatnonzero(self.is_root)[~self.broken]
        bounds = np.append(0, np.cumsum(self.per_tree(sizes)[~self.broken]))
        number = np.cumsum(~self.broken) - 1
        forest = Forest(
            *(np.fromiter(spellings, object), self.texts[: len(used)][used], words, tags[owners]),
            *(
                bounds[:1],
                symbols[opened],
                before[opened],
                before[closed],
                number[self.tree[closed]],
            ),
        ).with_tokens(~self.broken[self.tree[owners]])
        line_ends = np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))
        lines = self.line + np.searchsorted(line_ends, self.places[roots])
        return lines, Forest(**vars(forest) | {"bounds": bounds})


def _numbered(data: bytes, starts: NDArray, stops: NDArray) -> tuple[NDArray, NDArray]:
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
    texts = b" ".join([b"", *spelt]).decode(errors="surrogatepass").split(" ")
    return numbers + 1, np.fromiter(texts, object)


def _word(text: str) -> str:
    return text if text.isascii() and "RB-" not in text else unescape(text)
