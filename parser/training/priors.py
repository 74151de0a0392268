"""Span scores that steer training towards likely phrases. Parsing never uses them.

They come from the training text alone: from which words begin its sentences, and which end them.
"""

from dataclasses import dataclass

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import normalize, pad

from parser.models.batches import Batch
from parser.models.lexicon import Lexicon, PretrainedLexicon
from parser.settings import Settings
from parser.training.examples import Examples

# A word that begins or ends a sentence in this share of its uses counts fully as doing so.
_FULL_SHARE = 0.25
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class Prior:
    """For each word, how much it is one that opens phrases and one that closes them, in [0, 1]."""

    opens: Tensor
    closes: Tensor
    boundary_weight: float
    right_bias: float

    def scores(self, batch: Batch) -> Tensor:
        """``[batch, start, end]``: a score for the gap at the start plus one for the end's."""
        opens, closes = self.opens[batch.words], self.closes[batch.words]
        within = torch.arange(batch.words.shape[1]) < batch.lengths[:, None]
        opens, closes = opens * within, closes * within
        opens_before, opens_after = pad(opens, (1, 0)), pad(opens, (0, 1))
        closes_before, closes_after = pad(closes, (1, 0)), pad(closes, (0, 1))
        # A phrase starts at an opener, not just after one, and not at a closer.
        start = opens_after - 2.5 * opens_before - closes_after
        # It ends after a closer, above all after the last of several.
        end = self.boundary_weight * closes_before * (1.5 - closes_after)
        final = torch.arange(end.shape[1]) == batch.lengths[:, None]
        end = torch.where(final, end.clamp(min=self.right_bias), end)
        start = self.boundary_weight * start
        if self.right_bias < 0:
            start[:, 0].clamp_(min=-self.right_bias)
        return start[:, :, None] + end[:, None, :]


def fit_prior(
    examples: Examples, lexicon: Lexicon, counts: ArrayLike, settings: Settings
) -> Prior | None:
    """The prior that the settings ask for, given how often each word is used."""
    if not (settings.boundary_prior or settings.right_bias):
        return None
    uses = torch.tensor(counts).double()
    shares = []
    for position in (0, -1):
        hits = torch.tensor([words[position] for words in examples.words])
        hits = hits.bincount(minlength=len(uses)).double()
        if isinstance(lexicon, PretrainedLexicon):
            share = _regress(lexicon.frozen.cpu().double(), hits, uses)
        else:
            share = (hits + hits.sum() / uses.sum()) / (uses + 1)
        shares.append((share / _FULL_SHARE).clamp(max=1).float())
    return Prior(shares[0], shares[1], settings.boundary_prior, settings.right_bias)


def _regress(vectors: Tensor, hits: Tensor, uses: Tensor) -> Tensor:
    """hits / uses by ridge logistic regression, so that a rare word behaves like its neighbours."""
    inputs = pad(normalize(vectors, dim=1), (0, 1), value=1.0)
    weights = inputs.new_zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        share = (inputs @ weights).sigmoid()
        curvature = (inputs.T * (uses * share * (1 - share))) @ inputs + torch.eye(len(weights))
        weights += torch.linalg.solve(curvature, inputs.T @ (hits - uses * share) - weights)
    return (inputs @ weights).sigmoid()
