"""Moving the phrases of paired trees from a parser's tokens onto the gold's words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from corpora.predictions.pairing import Pairing
from corpora.trees.cleaning import cut_label
from corpora.trees.forest import Forest, Mask, applied, ranges
from corpora.trees.tree import Phrase, Tree


@dataclass(frozen=True)
class Aligned:
    """A run as a ``forest`` over the gold's words, with a tree for each sentence.

    A phrase is ``inexact`` if an end lies inside a gold word or beyond its sentence. It is widened
    to whole words, and matches nothing. A sentence's parse has ``failed`` if the parser says so,
    and is ``missing`` if the run has no valid tree for it.
    """

    forest: Forest
    inexact: Mask
    failed: Mask
    missing: Mask
    trivial: Mask
    notes: list[str]

    def trees(self) -> list[Tree]:
        """The trees with their exact phrases. A trivial sentence that was left out gets a root."""
        trees = self.forest.with_phrases(~self.inexact).trees()
        for at in np.flatnonzero(self.missing & self.trivial & (self.forest.lengths > 0)).tolist():
            trees[at] = replace(trees[at], phrases=(Phrase("", 0, len(trees[at].words)),))
        return trees


def project(pairing: Pairing, wrappers: Iterable[str]) -> Aligned:
    """The paired trees without the tokens that are no gold words, and without their wrappers."""
    forest, gold, pairs = pairing.forest, pairing.gold.forest, list(pairing.pairs.values())
    bounds, alike = gold.bounds, pairing.alike
    table = np.array([(t.start, t.stop, s.start, s.stop) for t, s, _ in pairs], np.intp)
    table = np.append(table, np.c_[alike, alike + 1, alike, alike + 1])
    first, last, at, stop = table.reshape(-1, 4).T
    group = np.full(len(forest), -1)  # the pair that each tree is in
    group[ranges(first, last - first)] = np.repeat(np.arange(len(first)), last - first)
    kept = (group[forest.sentences] >= 0) & ~pairing.marks
    offsets = forest.bounds.tolist()
    kept[[offsets[p.trees.start] + place for p in pairs for place in p.alignment.dropped]] = False
    names = set(wrappers)
    forest = forest.with_tokens(kept).unwrapped(s for s in forest.symbols if cut_label(s) in names)

    # Where each token starts and ends among all the gold's words, in half words.
    shifts = (bounds[at] - forest.bounds[first])[group[forest.sentences]]
    lefts = 2 * (np.arange(len(forest.words)) + shifts)
    rights, lacking = lefts + 2, 0
    for trees, sentences, alignment in pairs:
        if alignment.places:
            part = slice(forest.bounds[trees.start], forest.bounds[trees.stop])
            start, end = 2 * bounds[sentences.start], 2 * bounds[sentences.stop]
            lefts[part], rights[part] = np.array(alignment.places).T + start
            lacking += (rights[part] - lefts[part]).sum() < end - start
    is_word = (lefts % 2 == 0) & (rights - lefts == 2)
    tags = np.zeros(bounds[-1], np.intp)
    tags[lefts[is_word] // 2] = forest.tags[is_word]

    # A leaf with spaces that covers several gold words is a phrase whose words have no tags.
    leaves = np.flatnonzero(rights - lefts > 2)
    leaves = leaves[applied(lambda word: " " in word, forest.spellings[forest.words[leaves]])]
    labels = np.append(forest.tags[leaves], forest.labels)
    starts = np.append(lefts[leaves], lefts[forest.starts])
    ends = np.append(rights[leaves], rights[forest.ends - 1])
    # A root also covers the marks at the ends of its sentence that the tree lacks.
    own, is_whole = (
        group[forest.owners],
        forest.ends - forest.starts == forest.lengths[forest.owners],
    )
    roots = np.flatnonzero(is_whole & (last - first == 1)[own])
    starts[len(leaves) + roots] = 2 * bounds[at[own[roots]]]
    ends[len(leaves) + roots] = 2 * bounds[stop[own[roots]]]

    inexact, starts, ends = (starts | ends) % 2 == 1, starts // 2, (ends + 1) // 2
    owners = gold.sentences[starts]
    is_phrase = ~inexact | (ends - starts > 1)  # what lies inside one gold word is none
    inexact, ends = inexact | (ends > bounds[owners + 1]), np.minimum(ends, bounds[owners + 1])
    order = np.argsort(ends * (bounds[-1] + 1) - starts, kind="stable")
    order = order[is_phrase[order]]
    columns = gold.words, tags, bounds, labels, starts, ends, owners
    moved = Forest(gold.spellings, forest.symbols, *columns).with_phrases(order)

    failed, missing = np.zeros(len(gold), bool), np.ones(len(gold), bool)
    failed[list(pairing.failed)] = True
    missing[ranges(at, stop - at)] = False
    # A Tree with no phrase and no tag is how a failure is held in memory.
    bare = (np.bincount(moved.owners, minlength=len(gold)) == 0) & (moved.lengths > 1)
    failed |= bare & ~missing & (moved.per_tree(tags > 0) == 0)
    cut_from, cut_to = lefts[~is_word] // 2, (rights[~is_word] + 1) // 2
    regrouped = last - first + stop - at > 2
    counts = {
        "failed parses, which score 0": failed.sum(),
        "sentences with masked or respelt words": sum(pair.alignment.respelt for pair in pairs),
        "sentences that lack a mark which the gold counts as a word": lacking,
        "gold words that the parser cut differently": len({*ranges(cut_from, cut_to - cut_from)}),
        "gold sentences that the parser broke differently": (stop - at)[regrouped].sum(),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if pairing.by == "length":
        notes.append("the trees are aligned by length alone, so their words are not checked.")
    if pairing.reordered:
        notes.append("the trees are in another order than the gold, and were matched by words.")
    notes = [f"{pairing.origin.place(0)}: {note}" for note in notes]
    return Aligned(moved, inexact[order], failed, missing & ~failed, pairing.trivial, notes)
