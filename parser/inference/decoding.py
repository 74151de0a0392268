"""From span scores to a tree: a model's, or the votes of several parsers."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from corpora import InputError, Phrase, Tree
from parser import chart
from parser.settings import MAX_WORDS

NO_LABEL = "X"
_WIDEST_RATIO = 10_000


def to_tree(words: Sequence[str], labels: NDArray[np.int64]) -> Tree:
    tags = tuple(
        f"T-{tag}" if tag >= 0 else NO_LABEL for tag in labels.diagonal(1)[: len(words)].tolist()
    )
    spans = np.argwhere(labels >= 0).tolist()
    has_symbols = NO_LABEL not in tags
    phrases = [
        Phrase(f"NT-{labels[i, j]}" if has_symbols else NO_LABEL, i, j)
        for i, j in spans
        if j - i > 1
    ]
    return Tree(tuple(words), tags, in_closing_order(phrases))


def in_closing_order(phrases: list[Phrase]) -> tuple[Phrase, ...]:
    return tuple(sorted(phrases, key=lambda phrase: (phrase.end, -phrase.start)))


def unparsed(words: Sequence[str]) -> Tree:
    """The only tree over one word or none; for more, a failed parse, which has no phrase."""
    if len(words) == 1:
        return Tree(tuple(words), (NO_LABEL,), (Phrase(NO_LABEL, 0, 1),))
    return Tree(tuple(words), ("",) * len(words), ())


def vote(
    systems: Sequence[Sequence[Tree]], *, weights: Sequence[float] | None = None
) -> list[Tree]:
    """For each sentence, the binary tree whose spans have the most votes in all.

    Among tied trees, each phrase from the root down takes its leftmost split. A span has the label
    of the first system that voted for it, or ``X``; tags are the first system's. A failed parse has
    no vote; if all failed, or the sentence has over 300 words, the result is a failed parse too.

    Args:
        systems: For each system, a tree for each sentence.
        weights: For each system, the votes that it gives each of its spans; by default one.
    """
    if len({len(trees) for trees in systems}) != 1:
        counts = ", ".join(str(len(trees)) for trees in systems) or "no"
        raise InputError(f"The systems have {counts} trees. Give each one tree per sentence.")
    weights = [1.0] * len(systems) if weights is None else weights
    if (
        len(weights) != len(systems)
        or not all(0 <= w < math.inf for w in weights)
        or not any(weights)
    ):
        raise InputError(
            f"Give each system a weight, none negative and not all 0, unlike {weights}."
        )
    if 0 < min(w for w in weights if w) < max(weights) / _WIDEST_RATIO:
        raise InputError(
            f"The weights {weights} differ more than {_WIDEST_RATIO:,} times, so the small ones "
            "would be lost in rounding. Bring them closer, or make them 0."
        )
    # Only their ratios matter. A power of two scales them with no rounding.
    weights = [math.ldexp(weight, -math.frexp(max(weights))[1]) for weight in weights]
    return [_elect(trees, weights) for trees in zip(*systems, strict=True)]


def _elect(trees: tuple[Tree, ...], weights: Sequence[float]) -> Tree:
    words = trees[0].words
    for tree in trees:
        if tree.words != words:
            raise InputError(
                f"The systems disagree on the words: {' '.join(words)!r} and "
                f"{' '.join(tree.words)!r}. Align them with corpora.read_predictions."
            )
    voters = [(tree, w) for tree, w in zip(trees, weights, strict=True) if w and not tree.failed]
    if not (voters and 2 <= len(words) <= MAX_WORDS):
        return unparsed(words)
    trees, weights = zip(*voters, strict=True)
    tags = trees[0].tags
    ballots = [{(start, end): label for label, start, end in tree.phrases} for tree in trees]
    votes = torch.zeros(1, len(words) + 1, len(words) + 1)
    counts: dict[tuple[int, int], float] = defaultdict(float)
    for ballot, weight in zip(ballots, weights, strict=True):
        for span in ballot:
            counts[span] += weight
    for (start, end), count in counts.items():
        votes[0, start, end] = count
    labels = {span: label for ballot in reversed(ballots) for span, label in ballot.items()}
    chosen = chart.best_bracketing(votes)[0].nonzero().tolist()
    phrases = [Phrase(labels.get((i, j)) or NO_LABEL, i, j) for i, j in chosen]
    return Tree(words, tuple(tag or NO_LABEL for tag in tags), in_closing_order(phrases))
