"""Moving the phrases of paired trees from a parser's tokens onto the gold's words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from corpora.predictions.pairing import Pairing, is_trivial
from corpora.trees.cleaning import cut_label
from corpora.trees.forest import Forest
from corpora.trees.tree import Phrase, Tree


@dataclass(frozen=True)
class Aligned:
    """A run as a ``forest`` over the gold's words, with a tree for each sentence.

    A phrase is ``inexact`` if an end lies inside a gold word or beyond its sentence. It is widened
    to whole words, and matches nothing. A sentence's parse has ``failed`` if the parser says so,
    and is ``missing`` if the run has no valid tree for it.
    """

    forest: Forest
    inexact: NDArray[np.bool_]
    failed: NDArray[np.bool_]
    missing: NDArray[np.bool_]
    trivial: NDArray[np.bool_]
    notes: list[str]

    def trees(self) -> list[Tree]:
        """The trees with their exact phrases. A trivial sentence that was left out gets a root."""
        trees = self.forest.with_phrases(~self.inexact).trees()
        for at in np.flatnonzero(self.missing & self.trivial).tolist():
            size = len(trees[at].words)
            trees[at] = replace(trees[at], phrases=(Phrase("", 0, size),) * bool(size))
        return trees


def project(pairing: Pairing, wrappers: Iterable[str]) -> Aligned:
    """The paired trees without the tokens that are no gold words, and without their wrappers."""
    forest, sentences, pairs = pairing.forest, pairing.sentences, list(pairing.pairs.values())
    bounds = np.cumsum([0, *(len(each.words) for each in sentences)])
    table = [(t.start, t.stop, s.start, s.stop) for t, s, _ in pairs]
    first, last, at, stop = np.array(table, np.intp).reshape(-1, 4).T
    group = np.full(len(forest), -1)  # the pair that each tree is in
    group[first] = np.arange(len(pairs))
    for number in np.flatnonzero(last - first > 1):
        group[first[number] : last[number]] = number
    kept, dropped = group[forest.sentences] >= 0, [pair.alignment.dropped for pair in pairs]
    places = np.fromiter(chain.from_iterable(dropped), np.intp)
    kept[places + np.repeat(forest.bounds[first], [*map(len, dropped)])] = False
    names = set(wrappers)
    forest = forest.with_tokens(kept).unwrapped(s for s in forest.symbols if cut_label(s) in names)

    # Where each token starts and ends among all the gold's words, in half words.
    shifts = (bounds[at] - forest.bounds[first])[group[forest.sentences]]
    lefts = 2 * (np.arange(len(forest.words)) + shifts)
    rights, lacking = lefts + 2, 0
    for pair in (pair for pair in pairs if pair.alignment.places):
        part = slice(forest.bounds[pair.trees.start], forest.bounds[pair.trees.stop])
        lefts[part], rights[part] = (
            np.array(pair.alignment.places).T + 2 * bounds[pair.sentences.start]
        )
        size = bounds[pair.sentences.stop] - bounds[pair.sentences.start]
        lacking += (rights[part] - lefts[part]).sum() < 2 * size
    is_word = (lefts % 2 == 0) & (rights - lefts == 2)
    tags = np.zeros(bounds[-1], np.intp)
    tags[lefts[is_word] // 2] = forest.tags[is_word]

    # A leaf with spaces that covers several gold words is a phrase whose words have no tags.
    spaced = [
        t for t in np.flatnonzero(rights - lefts > 2) if " " in forest.spellings[forest.words[t]]
    ]
    leaves = np.array(spaced, np.intp)
    labels = np.append(forest.tags[leaves], forest.labels)
    starts = np.append(lefts[leaves], lefts[forest.starts])
    ends = np.append(rights[leaves], rights[forest.ends - 1])
    # A root also covers the marks at the ends of its sentence that the tree lacks.
    own = group[forest.owners]
    roots = np.flatnonzero(
        (forest.ends - forest.starts == forest.lengths[forest.owners]) & (last - first == 1)[own]
    )
    starts[len(leaves) + roots], ends[len(leaves) + roots] = (
        2 * bounds[[at[own[roots]], stop[own[roots]]]]
    )

    inexact, starts, ends = (starts | ends) % 2 == 1, starts // 2, (ends + 1) // 2
    owners = np.repeat(np.arange(len(sentences)), np.diff(bounds))[starts]
    is_phrase = ~inexact | (ends - starts > 1)  # what lies inside one gold word is none
    inexact, ends = inexact | (ends > bounds[owners + 1]), np.minimum(ends, bounds[owners + 1])
    order = np.argsort(ends * (bounds[-1] + 1) - starts, kind="stable")
    order = order[is_phrase[order]]
    words = np.fromiter(chain.from_iterable(each.words for each in sentences), object)
    columns = np.arange(len(words)), tags, bounds, labels, starts, ends, owners
    moved = Forest(words, forest.symbols, *columns).with_phrases(order)

    failed, missing = np.zeros(len(sentences), bool), np.ones(len(sentences), bool)
    failed[list(pairing.failed)] = True
    missing[[each for pair in pairs for each in pair.sentences]] = False
    # A Tree with no phrase and no tag is how a failure is held in memory.
    bare = (np.bincount(moved.owners, minlength=len(sentences)) == 0) & (moved.lengths > 1)
    failed |= bare & ~missing & (np.bincount(moved.sentences, tags, len(sentences)) == 0)
    missing &= ~failed
    trivial = missing.copy()
    trivial[missing] = [is_trivial(sentences[each]) for each in np.flatnonzero(missing)]
    recut = np.zeros(len(words) + 1, int)
    np.add.at(recut, lefts[~is_word] // 2, 1)
    np.add.at(recut, (rights[~is_word] + 1) // 2, -1)
    counts = {
        "failed parses, which score 0": failed.sum(),
        "sentences with masked or respelt words": sum(pair.alignment.respelt for pair in pairs),
        "sentences that lack a mark which the gold counts as a word": lacking,
        "gold words that the parser cut differently": np.count_nonzero(np.cumsum(recut)),
        "gold sentences that the parser broke differently": (stop - at)[
            last - first + stop - at > 2
        ].sum(),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    notes += ["the trees are aligned by length alone, so their words are not checked."] * (
        pairing.by == "length"
    )
    notes += [
        "the trees are in another order than the gold, and were matched by words."
    ] * pairing.reordered
    notes = [f"{pairing.source.place(0)}: {note}" for note in notes]
    return Aligned(moved, inexact[order], failed, missing, trivial, notes)
