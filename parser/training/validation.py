"""What an epoch is judged by: dev perplexity and, for a grounded model, finding the image."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from parser.models.batches import group_by_length, inference_capacity
from parser.models.model import Model
from parser.training.examples import Examples
from parser.training.objectives import OBJECTIVES, embedded_spans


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
        for objective in (OBJECTIVES["sharing"], OBJECTIVES["teacher"]):
            if (loss := objective.loss(model, batch, trees)) is not None:
                rest += objective.weight(settings) * float(loss.sum())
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
