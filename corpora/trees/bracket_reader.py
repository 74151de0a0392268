"""The reader of bracketed trees. It works on arrays, with an entry for each opening bracket."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.trees.cleaning import cut_label
from corpora.trees.finding import Origin, Pieces, whole_trees, with_round_brackets
from corpora.trees.forest import Forest, Mask, Numbers, applied, bounds_of, numbered, ranges
from corpora.trees.language import PENN_LABELS
from corpora.trees.spelling import split_words, unescape
from corpora.trees.tree import NO_TAG, Tree, from_nltk

#: ``(NP (DT a) (NN dog))``, ``(NP a dog)`` and ``( a dog )``. Each is also the name of a format.
NOTATIONS = ("trees", "untagged", "unlabelled")
_PHRASE_LABELS = PENN_LABELS - {"X"}  # parsers write X as a tag too


def read_forests(
    blocks: Iterable[str], origin: Origin, notation: str | None = None
) -> Iterator[tuple[Numbers, Forest]]:
    """The trees of a text as they stand, some at a time, and the line where each starts.

    A failed parse, such as ``(())``, is a tree with no words.
    """
    labelled = None if notation is None else notation != "unlabelled"
    for pieces in whole_trees(blocks, origin):
        brackets = _Brackets(pieces, origin)
        if labelled is None:
            labelled = brackets.have_labels()
        if notation is None:
            brackets.check_notation(labelled)
        yield brackets.forest(labelled, notation)


def read_forest(
    blocks: Iterable[str], origin: Origin, notation: str | None = None
) -> tuple[list[int], Forest]:
    """The same all at once."""
    parts = list(read_forests(blocks, origin, notation))
    lines = [line for some, _ in parts for line in some.tolist()]
    return lines, Forest.joined([forest for _, forest in parts])


def read_brackets(text: str, *, labelled: bool | None = None) -> list[Tree]:
    """The trees in ``text``, uncleaned. ``labelled`` says whether they have labels, if in doubt.

    >>> read_brackets("(NP (D a) (N dog))")[0].phrases
    (Phrase(label='NP', start=0, end=2),)
    """
    notation = {None: None, True: "labelled", False: "unlabelled"}[labelled]
    return read_forest([text], Origin("<text>, line {}".format), notation)[1].trees()


def is_tree(item: Any) -> bool:
    """Whether ``item`` is one tree in any of these forms, and not a file, a sentence or a run.

    >>> [is_tree(each) for each in ("(a (b c))", "(a) or (b).txt", [(0, 2)], [[(0, 2)]], ["a"])]
    [True, False, True, False, False]
    """
    if isinstance(item, str):
        text = with_round_brackets(item).strip()
        return text.startswith("(") and text.endswith(")")
    if isinstance(item, Tree) or hasattr(item, "pformat"):
        return True
    first = next(iter(item), None) if isinstance(item, Iterable) else None
    return isinstance(first, Iterable) and any(isinstance(each, Integral) for each in first)


def read_items(
    items: Sequence[Any], origin: Origin, notation: str | None = None
) -> tuple[list[int], Forest]:
    """The trees in a list, which are ours, NLTK's or bracket strings, with their items' numbers."""
    texts, objects = [], {}
    for number, item in enumerate(items, 1):
        texts.append(item.strip().replace("\n", " ") if isinstance(item, str) else "")
        if texts[-1].count("(") != texts[-1].count(")") and not origin.lenient:
            list(whole_trees(["\n" * (number - 1) + texts[-1]], origin))  # to say what is wrong
        if isinstance(item, Tree):
            objects[number] = item
        elif hasattr(item, "pformat"):
            tree = from_nltk(item)
            objects[number] = replace(tree, words=tuple(map(unescape, tree.words)))
    numbers, forest = read_forest(["\n".join(texts) + "\n"], origin, notation)
    numbers, forest = [*numbers, *objects], Forest.joined([forest, Forest.of([*objects.values()])])
    return sorted(numbers), forest.take(np.argsort(numbers, kind="stable"))


class _Brackets:
    """The opening brackets of whole trees. A bracket is ``inner`` if it holds no other.

    ``count`` texts follow a bracket directly, of which the first is its head. More may stand
    ``loose`` after the brackets that close before the next one opens.
    """

    def __init__(self, pieces: Pieces, origin: Origin) -> None:
        self.pieces, self.origin, which = pieces, origin, pieces.numbers
        # A run is the texts between two brackets. Those of all distinct pieces lie end to end.
        parted = " ( ".join([*pieces.distinct, ""]).replace(")", " ( ").split()
        ids, self.texts = numbered(["", "(", *parted])
        between = np.flatnonzero(ids[1:] == 1)
        ids, self.run_starts = ids[ids != 1], between - np.arange(len(between))
        self.ids = ids[1:]
        first_runs = bounds_of(pieces.closes + 1)
        starts, counts = self.run_starts[first_runs], np.diff(self.run_starts)[first_runs[:-1]]
        heads = ids[np.where(counts > 0, starts[:-1] + 1, 0)]
        columns = [first_runs[:-1], starts[1:], counts, np.diff(starts) - counts]
        self.run, self.end, self.count, self.loose = np.array(columns, np.int32).take(which, axis=1)
        self.heads = heads[which]
        self.used_heads = np.flatnonzero(np.bincount(self.heads))
        self.closes = pieces.closes[which]
        self.inner, self.depth = self.closes > 0, pieces.depths + self.closes
        self.roots = np.flatnonzero(self.depth == 1)
        self.tree = np.repeat(np.arange(len(self.roots)), np.diff(self.roots, append=len(which)))
        self.broken = np.zeros(len(self.roots), bool)

        self.capitals = self.of_heads(str.isupper)
        self.lettered = self.of_heads(lambda text: any(map(str.isalpha, text)))
        # Where words do not stand singly under a tag.
        self.irregular = (self.count > 2) | (self.loose > 0)
        self.irregular |= np.where(self.inner, self.count == 1, self.count == 2)

    def per_tree(self, values: NDArray) -> Numbers:
        return np.add.reduceat(values, self.roots, dtype=np.intp)

    def of_heads(self, test: Callable[[str], object]) -> Mask:
        """For each bracket, whether the text that it opens with passes a test."""
        passed = np.zeros(len(self.texts), bool)
        passed[self.used_heads] = applied(test, self.texts[self.used_heads])
        return passed[self.heads]

    def of_pieces(self, pattern: str) -> Mask:
        """For each bracket, whether what follows it starts with a pattern."""
        return applied(re.compile(pattern).match, self.pieces.distinct)[self.pieces.numbers]

    def expected(self) -> Mask:
        """The brackets whose head is a word that the text is known to have."""
        words = self.origin.known()
        return self.of_heads(lambda text: text.lower() in words)

    def have_labels(self) -> bool:
        """Labels are in capitals, or stand over tagged words. Parsers pad unlabelled brackets."""
        headed, parents = self.heads > 0, self.lettered & ~self.inner
        regular = self.irregular.sum() <= headed.sum() / 20
        capitals = self.capitals.sum() > 0.6 * self.lettered.sum()
        if not (regular and capitals) and self.of_pieces(r"\s+[^\s)]").sum() > headed.sum() / 2:
            return False
        if capitals or (self.capitals & parents).sum() > 0.6 * parents.sum():
            return True
        # Small-letter labels over leaves of several words, such as a word and its lemma.
        plain = np.where(self.inner, self.count > 1, (self.count == 1) | (self.depth == 1))
        regular |= plain.all() and not self.loose.any() and self.inner.sum() > len(self.roots)
        return bool(regular and (self.lettered & self.expected()).sum() <= self.lettered.sum() / 2)

    def check_notation(self, labelled: bool) -> None:
        """Refuse a tree that is plainly not written as the others are."""
        lettered, capitals = self.per_tree(self.lettered), self.per_tree(self.capitals)
        if labelled:
            cause = "this tree has no labels, unlike the others"
            odd = (lettered > 1) & (capitals == 0) & (capitals.sum() > lettered.sum() / 2)
            if odd.any():
                odd &= ~self.are_fallbacks()
        else:
            cause = "this tree has labels, unlike the others"
            odd = (capitals > 3) & (capitals == lettered) & (self.per_tree(self.irregular) == 0)
        self.refuse(self.roots[odd], cause, "Write all trees in one way")

    def are_fallbacks(self) -> Mask:
        """The trees whose small-letter heads are no words: all the same, or none expected."""
        if self.origin.known():
            return self.per_tree(self.expected()) == 0
        leaves = np.flatnonzero(self.inner)
        firsts = leaves[np.searchsorted(self.tree[leaves], self.tree)]
        others = self.per_tree(self.inner & (self.heads != self.heads[firsts]) | self.irregular)
        return (others == 0) & (self.per_tree(self.inner) > 1)

    def refuse(self, brackets: Numbers, cause: str, remedy: str) -> None:
        """``cause`` may have a place for the first bracket's head."""
        self.broken[self.tree[brackets]] = True
        if len(brackets) and not self.origin.lenient:
            line, head = self.pieces.lines()[brackets[0]], self.texts[self.heads[brackets[0]]]
            raise self.origin.error(line, cause.format(head), remedy)

    def nested_words(self) -> tuple[Mask, Mask]:
        """The words in brackets of their own, as in ``(NN (dog))``, and the tags over them."""
        bare = self.inner & (self.count == 1)
        if not bare.any():
            return bare, bare
        only_child = (self.closes > 1) & np.roll(~self.inner & (self.count == 1), 1)
        has_words = self.per_tree((self.heads > 0) & ~self.capitals) > 0
        is_usual = 3 * self.per_tree(only_child & bare) > self.per_tree(self.inner)
        nested = (has_words & is_usual)[self.tree] & self.inner & (self.count > 0)
        nested |= bare & self.of_heads(lambda text: text.startswith("*"))
        return nested, np.roll(nested & only_child, -1)

    def untagged_trees(self, leaves: Mask) -> Mask:
        """A tree's words have no tags if most stand loose, or directly under a phrase's label."""
        named = self.heads > 0
        phrases = self.of_heads(lambda text: cut_label(text) in _PHRASE_LABELS)
        if (several := self.inner & (self.count > 2)).any():
            keys = self.tree * len(self.texts) + self.heads
            parents = keys[named & ~self.inner & (self.per_tree(several) > 0)[self.tree]]
            phrases[several] |= np.isin(keys[several], parents)
        tagged = self.per_tree(leaves & ~phrases)
        bare = self.per_tree(np.where(phrases | ~self.inner, self.count - named, 0) + self.loose)
        return ((self.per_tree(self.irregular) > 0) | (tagged == 0)) & (bare > tagged)

    def roles(self, notation: str | None) -> tuple[Mask, Mask, Mask]:
        """Which brackets are one word, which start with a symbol, and which only give a tag."""
        leaves, (nested, tagging) = self.inner & (self.count > 1), self.nested_words()
        if notation != "trees":
            untagged = self.untagged_trees(leaves) | (notation == "untagged")
            untagged[self.tree[nested]] = False
            leaves &= ~untagged[self.tree] | self.of_heads(NO_TAG.__eq__)
        return leaves | nested, (self.heads > 0) & ~nested, tagging

    def check_empty(self, empty: Mask, named: Mask, lengths: Numbers) -> None:
        """Refuse a bracket with nothing in it, unless it is a blank leaf or in a failed parse."""
        failed = (lengths == 0) & (self.per_tree(self.lettered & ~self.capitals) == 0)
        empty, blank = empty & ~failed[self.tree], named & self.of_pieces(r"[^)]*\s\)")
        noted = empty & blank & ~self.of_heads("COMMENT".__eq__)
        self.origin.dropped["leaves with no word"] += int(noted.sum())
        remedy = "Write a leaf as (TAG word), and a bracket in a word as -LRB- or -RRB-"
        self.refuse(np.flatnonzero(empty & ~blank), "the leaf '({})' has no word", remedy)

    def forest(self, labelled: bool, notation: str | None) -> tuple[Numbers, Forest]:
        """The trees that are not broken, and the line of each."""
        nothing = np.zeros_like(self.inner)
        leaves, named, tagging = self.roles(notation) if labelled else (nothing, nothing, nothing)
        own = np.where(leaves, 1, self.count - named)
        sizes = own + self.loose
        before, lengths = bounds_of(sizes), self.per_tree(sizes)
        if (empty := self.inner & (own == 0)).any():
            self.check_empty(empty, named, lengths)

        words = self.ids[ranges(self.end - sizes, sizes)]
        spellings = unescape("\n".join(self.texts)).split("\n")
        for leaf in np.flatnonzero(leaves & (self.count - named > 1)).tolist():
            text = self.pieces.distinct[self.pieces.numbers[leaf]].partition(")")[0]
            words[before[leaf]] = len(spellings)
            spellings.append(" ".join(split_words(text.split(None, 1)[1] if named[leaf] else text)))

        heads = np.where(named, self.heads, 0)
        heads[np.flatnonzero(tagging) + 1] = heads[tagging]
        used = np.append(True, np.bincount(heads)[1:] > 0)
        symbols, tags = (np.cumsum(used) - 1)[heads], np.zeros(len(words), np.intp)
        tagged = np.flatnonzero(leaves & ~self.of_heads(NO_TAG.__eq__))
        tags[before[tagged]] = symbols[tagged]

        opened, ends = self.phrases(leaves, tagging, before)
        columns = symbols[opened], before[opened], ends, self.tree[opened]
        lists = np.fromiter(spellings, object), self.texts[np.flatnonzero(used)]
        forest = Forest(*lists, words, tags, bounds_of(lengths), *columns)
        if empty.any():
            forest = forest.with_phrases(forest.starts < forest.ends)
        whole = np.flatnonzero(~self.broken)
        return self.pieces.lines()[self.roots[whole]], forest.take(whole)

    def phrases(self, leaves: Mask, tagging: Mask, before: Numbers) -> tuple[Numbers, Numbers]:
        """For each phrase in closing order, the bracket that opens it, and its end."""
        passed = leaves.astype(np.int32) + np.roll(tagging, 1)  # these ")" close no phrase
        at = np.flatnonzero(self.closes > passed)
        times = (self.closes - passed)[at]
        closing, nth = np.repeat(at, times), ranges(passed[at], times)
        texts_after = self.end[closing] - self.run_starts[self.run[closing] + nth + 1]
        # At each depth, brackets close in the order in which they were opened.
        opened, partners = np.flatnonzero(~leaves & ~tagging), np.empty_like(closing)
        by_opening = np.argsort(self.depth[opened].astype(np.int16), kind="stable")
        by_closing = np.argsort((self.depth[closing] - nth).astype(np.int16), kind="stable")
        partners[by_closing] = opened[by_opening]
        return partners, before[closing + 1] - texts_after
