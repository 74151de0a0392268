"""One tree from several parsers' trees."""

from collections import Counter
from collections.abc import Sequence

import torch

from corpora import InputError, Phrase, Tree
from parser import chart
from parser.inference.decoding import NO_LABEL, flat_tree, in_closing_order
from parser.settings import MAX_WORDS


def vote(systems: Sequence[Sequence[Tree]]) -> list[Tree]:
    """For each sentence, the binary tree whose spans have the most votes in all.

    A system gives each of its spans one vote. Among tied trees, each phrase from the root down
    takes its leftmost split. A span has the label of the first system that voted for it, or ``X``;
    tags are the first system's.
    """
    if len({len(trees) for trees in systems}) != 1:
        counts = ", ".join(str(len(trees)) for trees in systems) or "no"
        raise InputError(f"The systems have {counts} trees. Give each one tree per sentence.")
    return [_elect(trees) for trees in zip(*systems, strict=True)]


def _elect(trees: tuple[Tree, ...]) -> Tree:
    words, tags = trees[0].words, trees[0].tags
    for tree in trees:
        if tree.words != words:
            raise InputError(
                f"The systems disagree on the words: {' '.join(words)!r} and "
                f"{' '.join(tree.words)!r}. Align them with corpora.read_predictions."
            )
    if not 2 <= len(words) <= MAX_WORDS:
        return flat_tree(words)
    ballots = [{(start, end): label for label, start, end in tree.phrases} for tree in trees]
    votes = torch.zeros(1, len(words) + 1, len(words) + 1)
    for (start, end), count in Counter(span for ballot in ballots for span in ballot).items():
        votes[0, start, end] = count
    labels = {span: label for ballot in reversed(ballots) for span, label in ballot.items()}
    chosen = chart.best_bracketing(votes)[0].nonzero().tolist()
    phrases = [Phrase(labels.get((i, j)) or NO_LABEL, i, j) for i, j in chosen]
    return Tree(words, tuple(tag or NO_LABEL for tag in tags), in_closing_order(phrases))
