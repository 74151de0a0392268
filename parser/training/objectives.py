"""The terms of the loss, each logged under its name, and the dev metrics that choose an epoch."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from parser.models.batches import Batch, group_by_length, inference_capacity
from parser.models.grounding import Spans
from parser.models.model import Distribution, Model
from parser.settings import Settings
from parser.training.examples import Examples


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
    return None if batch.taught is None or model.generative else trees.cross_entropy(batch.taught)


def _language(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    return -trees.log_partition if model.generative else None


def _divergence(model: Model, batch: Batch, trees: Distribution) -> Tensor | None:
    cap = model.settings.kl_cap or math.inf
    return None if trees.divergence is None else trees.divergence.clamp(max=cap)


# Terms that need marginals come first, since the partition comes with those.
OBJECTIVES = {
    "matching": _matching,
    "sharing": _sharing,
    "teacher": _teacher,
    "kl": _divergence,
    "language": _language,
}


def weight_of(name: str, settings: Settings) -> float:
    return {"matching": settings.alpha, "sharing": settings.shared_spans}.get(name, 1.0)


def losses(model: Model, batch: Batch) -> dict[str, Tensor]:
    """The unweighted terms that apply to a batch."""
    trees = model(batch, model.lexicon)
    found = {name: loss(model, batch, trees) for name, loss in OBJECTIVES.items()}
    return {name: loss for name, loss in found.items() if loss is not None}


@torch.no_grad()
def validate(model: Model, dev: Examples) -> dict[str, float]:
    """Perplexity over length + 1 tokens, with no prior; with a latent vector it is a bound.

    Where that is not what training lowers, ``dev_loss`` is the loss of a sentence. It leaves out
    the matching loss, which depends on the other sentences of the batch.
    """
    settings, lengths, rng = model.settings, dev.lengths, np.random.default_rng(0)
    bound, rest, captions, images = 0.0, 0.0, [], []
    for group in group_by_length(range(len(lengths)), lengths, inference_capacity(model.device)):
        batch = dev.batch(group, settings.latent_size, rng).to(model.device)
        trees = model(batch, model.lexicon)
        spans = embedded_spans(model, batch, trees)
        for name in ("sharing", "teacher"):
            if (loss := OBJECTIVES[name](model, batch, trees)) is not None:
                rest += weight_of(name, settings) * float(loss.sum())
        bound += float(trees.lower_bound.sum()) if model.generative else 0
        if spans is not None and batch.images is not None:
            paired = batch.images >= 0
            captions.append((spans.vectors * spans.marginals[..., None]).sum(0)[paired])
            images.append(batch.images[paired])
    metrics = {}
    if model.generative:
        per_token = -bound / (sum(lengths) + len(lengths))
        metrics["dev_perplexity"] = math.exp(per_token) if per_token < 700 else math.inf
    if settings.shared_spans or not model.generative:
        metrics["dev_loss"] = (rest - bound) / len(lengths)
    if captions and model.grounding is not None and dev.features is not None:
        gallery = model.grounding.embed_images(dev.features.to(model.device))
        metrics |= retrieval(torch.cat(captions), gallery, torch.cat(images))
    return metrics


def dev_loss(metrics: Mapping[str, float]) -> float:
    """The one number by which epochs and restarts are chosen."""
    return metrics["dev_loss" if "dev_loss" in metrics else "dev_perplexity"]


def retrieval(captions: Tensor, gallery: Tensor, images: Tensor) -> dict[str, float]:
    """The percentage of captions whose own image ranks first, or in the first ten. Ties lose."""
    ranks = []
    for some, own in zip(captions.split(1024), images.split(1024), strict=True):
        scores = some @ gallery.T
        ranks.append((scores >= scores.gather(1, own[:, None])).sum(1))
    rank = torch.cat(ranks)
    recalls = {f"recall_at_{k}": 100 * float((rank <= k).float().mean()) for k in (1, 10)}
    return recalls | {"chance_at_10": 100 * min(10 / len(gallery), 1)}
