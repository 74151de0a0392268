"""From a batch's grammars to trees."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from corpora import Phrase, Tree
from parser import chart
from parser.models.dense import Scores

NO_LABEL = "X"


def viterbi_labels(scores: Scores, lengths: Tensor, span_scores: Tensor | None = None) -> Tensor:
    """The likeliest derivation, in the form of ``chart.Derivation.labels``."""
    return chart.viterbi(*scores[:3], lengths, span_scores=span_scores).labels


def mbr_labels(scores: Scores, lengths: Tensor, span_scores: Tensor | None = None) -> Tensor:
    """The tree with the most correct spans in expectation, each with its likeliest symbol."""
    with torch.enable_grad():
        terms = scores.terms.detach().requires_grad_()
        log_z, spans = chart.posterior(terms, *scores[1:3], lengths, span_scores=span_scores)
        (tags,) = torch.autograd.grad(log_z.sum(), terms)
    spans = spans.detach()
    labels = torch.where(chart.best_bracketing(spans.sum(3), lengths), spans.argmax(3), -1)
    labels.diagonal(1, 1, 2).copy_(tags.argmax(2))
    return labels


def to_tree(words: Sequence[str], labels: NDArray[np.int64]) -> Tree:
    tags = tuple(f"T-{tag}" for tag in labels.diagonal(1)[: len(words)].tolist())
    spans = np.argwhere(labels >= 0).tolist()
    phrases = [Phrase(f"NT-{labels[i, j]}", i, j) for i, j in spans if j - i > 1]
    return Tree(tuple(words), tags, in_closing_order(phrases))


def in_closing_order(phrases: list[Phrase]) -> tuple[Phrase, ...]:
    return tuple(sorted(phrases, key=lambda phrase: (phrase.end, -phrase.start)))


def flat_tree(words: Sequence[str]) -> Tree:
    """For what the grammar cannot parse: no word, one word, or too many."""
    root = (Phrase(NO_LABEL, 0, len(words)),) if words else ()
    return Tree(tuple(words), (NO_LABEL,) * len(words), root)
