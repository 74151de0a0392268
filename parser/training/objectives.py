"""The weights of a model's objectives, and the dev metrics that choose an epoch."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from corpora import InputError
from parser.families import CODE, family_named
from parser.models.batches import Batch, group_by_length, inference_capacity, pad
from parser.models.model import Model, seeded_model
from parser.settings import Settings
from parser.training.examples import Examples


def weight_of(name: str, settings: Settings) -> float:
    return {"matching": settings.alpha, "sharing": settings.shared_spans}.get(name, 1.0)


def losses(model: Model, batch: Batch) -> dict[str, Tensor]:
    """The unweighted terms that apply to a batch. One number stands for each sentence's."""
    found = model.losses(batch, model(batch, model.lexicon))
    for name, loss in found.items():
        if loss.shape not in ((), (1,), batch.lengths.shape):
            shape = list(loss.shape)
            raise InputError(
                f"The loss {name!r} must have a number for each sentence, not {shape}."
            )
    return {name: loss.expand(len(batch.lengths)) for name, loss in found.items()}


def try_out(settings: Settings) -> None:
    """Show a mistake in a file's family on made-up text, if it can learn from text alone."""
    if not family_named(settings.model).needs:
        with CODE[settings.model].blamed():
            model = seeded_model(settings, settings.vocabulary_size + 1, 0, 0)
            batch = pad([[1, 0, 1, 1, 0], [0, 1]])._replace(noise=torch.ones(2, model.noise_size))
            torch.cat([*losses(model, batch).values()]).sum().backward()


@torch.no_grad()
def validate(model: Model, dev: Examples) -> dict[str, float]:
    """Perplexity over length + 1 tokens, with no prior; with a latent vector it is a bound.

    Where that is not what training lowers, ``dev_loss`` is the loss of a sentence. It leaves out
    the matching loss, which depends on the other sentences of the batch.
    """
    settings, lengths, rng = model.settings, dev.lengths, np.random.default_rng(0)
    bound, rest, captions, images = 0.0, [], [], []
    for group in group_by_length(range(len(lengths)), lengths, inference_capacity(model.device)):
        batch = dev.batch(group, settings.latent_size, rng).to(model.device)
        trees = model(batch, model.lexicon)
        spans = model.embedded_spans(batch, trees)
        for name, loss in model.losses(batch._replace(images=None), trees).items():
            if name not in ("language", "kl"):
                rest.append(weight_of(name, settings) * float(loss.expand(len(group)).sum()))
        bound += float(trees.lower_bound.sum()) if model.generative else 0
        if spans is not None and batch.images is not None:
            paired = batch.images >= 0
            captions.append((spans.vectors * spans.marginals[..., None]).sum(0)[paired])
            images.append(batch.images[paired])
    metrics = {}
    if model.generative:
        per_token = -bound / (sum(lengths) + len(lengths))
        metrics["dev_perplexity"] = math.exp(per_token) if per_token < 700 else math.inf
    if settings.shared_spans or rest:
        metrics["dev_loss"] = (sum(rest) - bound) / len(lengths)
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
