"""C-PCFG and VC-PCFG written plainly, on torch's own layers and torch-struct's chart.

This is the oracle for the model's tests and the peer for its benchmark. It starts from a copy of
a model's weights, and takes batches whose sentences have one length and differing images.
"""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch_struct import SentCFG

from parser.models.batches import Batch
from parser.models.dense import DensePCFG
from parser.models.layers import BiLSTM, SymbolLayer


class _Concatenated(nn.Module):
    """A linear layer over ``[symbol; z]``."""

    def __init__(self, layer: SymbolLayer) -> None:
        super().__init__()
        assert layer.latent is not None
        self.embeddings = copy.deepcopy(layer.embeddings)
        self.weight = nn.Parameter(torch.cat([layer.symbol.weight, layer.latent.weight], 1))
        self.bias = copy.deepcopy(layer.symbol.bias)

    def forward(self, z: Tensor) -> Tensor:
        symbols = self.embeddings.expand(len(z), -1, -1)
        joined = torch.cat([symbols, z[:, None].expand(-1, symbols.shape[1], -1)], 2)
        return nn.functional.linear(joined, self.weight, self.bias)


def _torch_lstm(ours: BiLSTM) -> nn.LSTM:
    size = ours.recurrent.shape[2]
    lstm = nn.LSTM(ours.input.shape[2], size, batch_first=True, bidirectional=True)
    sources = {"weight_ih": ours.input, "weight_hh": ours.recurrent, "bias_ih": ours.bias}
    for direction, suffix in enumerate(("_l0", "_l0_reverse")):
        for name, source in sources.items():
            # Torch orders the gates as input, forget, candidate, output.
            gates = source[direction].detach().unflatten(0, (4, size))[[0, 1, 3, 2]]
            getattr(lstm, name + suffix).data = gates.flatten(0, 1)
        getattr(lstm, "bias_hh" + suffix).requires_grad_(False).zero_()
    return lstm


class PlainModel(nn.Module):
    """With ``per_token``, word scores and span projections are computed at every position."""

    def __init__(self, model: DensePCFG, per_token: bool = False) -> None:
        super().__init__()
        model = copy.deepcopy(model).cpu()
        assert model.encoder is not None
        self.settings, self.per_token = model.settings, per_token
        self.lexicon, self.grammar, self.encoder = model.lexicon, model.grammar, model.encoder
        self.grounding = model.grounding
        self.encoder.lstm = _torch_lstm(self.encoder.lstm)
        self.grammar.binary = _Concatenated(self.grammar.binary)
        for network in (self.grammar.roots, self.grammar.preterminals):
            network[0] = _Concatenated(network[0])
        if self.grounding:
            self.grounding.encoder.lstm = _torch_lstm(self.grounding.encoder.lstm)

    def loss(self, batch: Batch) -> Tensor:
        words, (size, n) = batch.words, batch.words.shape
        states, _ = self.encoder.lstm(self.lexicon.inputs["latent"](words))
        mean, log_variance = self.encoder.output(states.max(1).values).chunk(2, 1)
        z = mean + (log_variance / 2).exp() * batch.noise
        divergence = -0.5 * (log_variance - mean**2 - log_variance.exp() + 1).sum(1)

        roots = self.grammar.roots(z)[:, 0].log_softmax(1)
        rules = self.grammar.binary(z).log_softmax(2).unflatten(2, (self.grammar.symbols, -1))
        if self.per_token:
            emissions = self.lexicon.output(self.grammar.preterminals(z.repeat_interleave(n, 0)))
            index = words.view(-1, 1, 1).expand(-1, emissions.shape[1], 1)
            terms = emissions.log_softmax(2).gather(2, index).view(size, n, -1)
        else:
            emissions = self.lexicon.output(self.grammar.preterminals(z)).log_softmax(2)
            terms = emissions.gather(2, words[:, None].expand(-1, emissions.shape[1], n))
            terms = terms.mT.contiguous()

        trees = SentCFG((terms, rules, roots), batch.lengths)
        if not self.grounding:
            return (divergence - trees.partition).mean()
        # One inside pass gives both the likelihood and, by its gradient, the marginals.
        log_z, (*_, cells) = trees._struct().logpartition((terms, rules, roots), batch.lengths)
        marginals = torch.autograd.grad(log_z.sum(), cells, create_graph=True)
        matching = self._matching(batch, marginals)
        return (divergence - log_z[0] + self.settings.alpha * matching).mean()

    def _matching(self, batch: Batch, marginals: tuple[Tensor, ...]) -> Tensor:
        size, n = batch.words.shape
        vectors = self.lexicon.inputs["spans"](batch.words)
        images = normalize(self.grounding.image(normalize(batch.features)))
        others = 1 - torch.eye(size, device=images.device)
        left = math.ceil(n * (n - 1) / 4)
        total = torch.zeros(size, device=images.device)
        for width in range(2, n + 1):
            count = min(n - width + 1, left)
            if not count:
                break
            left -= count
            windows = torch.cat([vectors[:, start : start + width] for start in range(count)])
            states, project = self.grounding.encoder.lstm(windows)[0], self.grounding.encoder.output
            pooled = project(states).mean(1) if self.per_token else project(states.mean(1))
            labelled = marginals[width - 2][0, :, :count].transpose(0, 1)  # [span, batch, NT]
            by_label = pooled.view(*labelled.shape, -1)
            posterior = labelled / labelled.sum(2, keepdim=True)
            scores = normalize((by_label * posterior[..., None]).sum(2), dim=2) @ images.T
            own = scores.diagonal(0, 1, 2)[..., None]
            hinge = sum((self.settings.margin + s - own).relu() for s in (scores, scores.mT))
            total = total + (labelled.sum(2) * (hinge * others).sum(2) / (size - 1)).sum(0)
        return total
