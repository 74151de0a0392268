"""The terms of the training loss. Each is logged under its name."""

import math
from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from parser.models.batches import Batch
from parser.models.distribution import Distribution
from parser.models.grounding import Spans
from parser.models.model import Model
from parser.settings import Settings


class Objective(NamedTuple):
    """``loss`` gives a number for each sentence, or None where the term does not apply."""

    loss: Callable[[Model, Batch, Distribution], Tensor | None]
    weight: Callable[[Settings], float] = lambda _: 1.0


def embedded_spans(model: Model, batch: Batch, trees: Distribution) -> Spans | None:
    """The spans in the space of the images, if the batch has images and the model can see."""
    if model.grounding is None or batch.images is None or not model.settings.alpha:
        return None
    marginals = trees.labelled_marginals
    vectors = model.lexicon.vectors(batch.words, "spans")
    return model.grounding.embed_spans(vectors, batch.lengths, marginals)


def _matching(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    spans = embedded_spans(model, batch, trees)
    if spans is None or model.grounding is None or batch.features is None or batch.images is None:
        return None
    return model.grounding.loss(spans, batch.features, batch.images)


def _sharing(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    """Minus the expected score of the spans that other captions of the image have too."""
    return None if batch.shared is None else -(trees.span_marginals * batch.shared).sum((1, 2))


def _teacher(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    """A grammar meets its teachers in the span scores instead, which weight its derivations."""
    if batch.taught is None or model.generative:
        return None
    return trees.cross_entropy(batch.taught)


def _language(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    return -trees.log_partition if model.generative else None


def _divergence(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    cap = model.settings.kl_cap or math.inf
    return None if trees.divergence is None else trees.divergence.clamp(max=cap)


# Terms that need marginals come first, since the partition comes with those.
OBJECTIVES = {
    "matching": Objective(_matching, lambda settings: settings.alpha),
    "sharing": Objective(_sharing, lambda settings: settings.shared_spans),
    "teacher": Objective(_teacher),
    "kl": Objective(_divergence),
    "language": Objective(_language),
}


def losses(model: Model, batch: Batch) -> dict[str, Tensor]:
    """The unweighted terms that apply to a batch."""
    trees = model(batch, model.lexicon)
    found = {name: each.loss(model, batch, trees) for name, each in OBJECTIVES.items()}
    return {name: loss for name, loss in found.items() if loss is not None}
