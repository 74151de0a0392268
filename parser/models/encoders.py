"""Encoders of a whole sentence, for the latent vector, and of its spans, for grounding."""

import math

import torch
from torch import Tensor, nn

from parser.models.recurrence import BiLSTM
from parser.settings import EncoderSettings


class LatentEncoder(nn.Module):
    """q(z | sentence): a max-pooled BiLSTM gives a mean and a log variance."""

    def __init__(self, settings: EncoderSettings, input_size: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(input_size, settings.encoder_size, settings.backend)
        self.output = nn.Linear(2 * settings.encoder_size, 2 * settings.latent_size)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        batch, n, _ = vectors.shape
        position = torch.arange(n, device=vectors.device)[:, None]
        # Each sentence is mirrored within its own length, so padding comes last both ways.
        mirror = ((lengths - 1 - position) % n)[..., None].expand(n, batch, vectors.shape[2])
        forwards = vectors.transpose(0, 1)
        both_ways = torch.stack([forwards, forwards.gather(0, mirror)]).flatten(1, 2)
        states = self.lstm.unroll(self.lstm.project(both_ways), [batch] * n)
        states = states.unflatten(1, (n, batch))  # [direction, n, batch, size]
        pooled = states.masked_fill((position >= lengths)[..., None], -math.inf).max(1).values
        return self.output(pooled.transpose(0, 1).flatten(1)).chunk(2, 1)


class SpanEncoder(nn.Module):
    """A mean-pooled BiLSTM over each span's words alone, with a projection per nonterminal."""

    def __init__(self, settings: EncoderSettings, input_size: int) -> None:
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
