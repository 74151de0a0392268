"""The expected loss of matching a caption's spans with its image (Zhao and Titov 2020)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from parser.models.layers import BiLSTM
from parser.settings import DenseSettings


class Spans(NamedTuple):
    """The narrow spans of a batch, ordered by width and then by start."""

    vectors: Tensor  # [span, batch, joint], of unit length
    marginals: Tensor  # [span, batch], zero where not counted
    counted: Tensor  # [span, batch]: among the narrowest of its own sentence
    per_width: list[int]


def widest_counted(n: int, fraction: float) -> int:
    """The greatest width among the narrowest ``fraction`` of a sentence's spans.

    >>> widest_counted(20, 0.5)
    7
    """
    wanted, width = math.ceil(fraction * n * (n - 1) / 2), 1
    while wanted > 0:
        width += 1
        wanted -= n - width + 1
    return width


class Grounding(nn.Module):
    def __init__(self, settings: DenseSettings, input_size: int, feature_size: int) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = SpanEncoder(settings, input_size)
        self.norm = nn.LayerNorm(feature_size) if settings.image_norm == "layer" else None
        self.image = nn.Linear(feature_size, settings.joint_size, bias=self.norm is None)

    def embed_images(self, features: Tensor) -> Tensor:
        return normalize(self.image((self.norm or normalize)(features)), dim=1)

    def embed_spans(self, vectors: Tensor, lengths: Tensor, posterior: Tensor) -> Spans:
        n, fraction = vectors.shape[1], self.settings.span_fraction
        widths = range(2, widest_counted(n, fraction) + 1)
        starts = [torch.arange(n - width + 1, device=vectors.device) for width in widths]
        start = torch.cat(starts)
        width = torch.cat([torch.full_like(s, w) for s, w in zip(starts, widths, strict=True)])
        labelled = posterior.flatten(1, 2).index_select(1, start * (n + 2) + width).transpose(0, 1)
        marginals = labelled.sum(2)
        if self.settings.label_mixing == "softmax":
            labels = labelled.softmax(2)
        else:
            labels = labelled / marginals[..., None].clamp(min=1e-12)

        start, width = start[:, None], width[:, None]
        rank = (width - 2) * (lengths - 1) - (width - 2) * (width - 3) // 2 + start
        budget = fraction * lengths * (lengths - 1) / 2
        if self.settings.span_budget == "batch":  # the same places in every sentence
            rank, budget = torch.arange(len(start), device=start.device)[:, None], budget.mean()
        counted = (start + width <= lengths) & (rank < budget)
        embedded = normalize(self.encoder(vectors, labels, widths[-1]), dim=2)
        return Spans(embedded, marginals * counted, counted, [len(each) for each in starts])

    def loss(self, spans: Spans, features: Tensor, images: Tensor) -> Tensor:
        """Σ over spans of marginal × hinge loss, for each sentence; 0 where its image is −1."""
        scores = spans.vectors @ self.embed_images(features).T  # [span, caption, image]
        own = scores.diagonal(0, 1, 2)[..., None]
        identity = torch.arange(len(images), device=images.device)
        identity = identity if self.settings.same_image_negatives else images
        rivals = (identity[:, None] != identity) & (images[:, None] >= 0) & (images >= 0)

        def hinge(others: Tensor, present: Tensor) -> Tensor:
            violations = (self.settings.margin + others - own).relu() * present
            return violations.sum(2) / present.sum(-1).clamp(min=1)

        # Against the other images, and against the span at the same place in the other captions.
        costs = hinge(scores, rivals) + hinge(scores.mT, rivals & spans.counted[:, None])
        if self.settings.centre_costs:
            costs = costs - _mean_by_width(costs.detach(), spans)
        return (spans.marginals * costs).sum(0)


def _mean_by_width(costs: Tensor, spans: Spans) -> Tensor:
    """Without this baseline, a grammar escapes the loss by avoiding the widths that count."""
    groups = zip(costs.split(spans.per_width), spans.counted.split(spans.per_width), strict=True)
    return torch.cat(
        [((cost * mask).sum(0) / mask.sum(0).clamp(min=1)).expand_as(cost) for cost, mask in groups]
    )


class SpanEncoder(nn.Module):
    """A mean-pooled BiLSTM over each span's words alone, with a projection per nonterminal."""

    def __init__(self, settings: DenseSettings, input_size: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(input_size, settings.span_encoder_size, settings.backend)
        rank, size = settings.span_rank, settings.joint_size
        outputs = settings.nonterminals * (rank or size)
        self.output = nn.Linear(2 * settings.span_encoder_size, outputs)
        self.widen = nn.Linear(rank, size, bias=False) if rank else nn.Identity()

    def forward(self, vectors: Tensor, labels: Tensor, widest: int) -> Tensor:
        """``[span, batch, joint]`` for the spans of 2 to ``widest`` words, by width and start.

        ``labels``, ``[span, batch, NT]``, mixes the projections. Spans that share a start share
        their forward states and spans that share an end their backward ones, so each direction
        runs once from every word.
        """
        batch, n, _ = vectors.shape
        forwards = vectors.transpose(0, 1)
        gates = self.lstm.project(torch.stack([forwards, forwards.flip(0)]).flatten(1, 2))
        inputs = torch.cat([gates[:, step * batch :] for step in range(widest)], 1)
        rows = [(n - step) * batch for step in range(widest)]
        total, *steps = self.lstm.unroll(inputs, rows).split(rows, 1)
        pooled = []
        for width, states in enumerate(steps, 2):
            total = total[:, :-batch] + states
            ahead, behind = (total / width).unflatten(1, (-1, batch))
            pooled.append(torch.cat([ahead, behind.flip(0)], 2))
        projected = self.output(torch.cat(pooled)).unflatten(2, (labels.shape[2], -1))
        return self.widen((labels[:, :, None] @ projected)[:, :, 0])
