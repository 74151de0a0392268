"""Each epoch's batches, with the priors that steer training and a sample of the vocabulary."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import normalize, pad

from parser.models.batches import Batch, group_by_length, straddling
from parser.models.lexicon import PretrainedLexicon
from parser.models.model import Model
from parser.training.examples import Examples

# A word that begins or ends a sentence in this share of its uses counts fully as doing so.
_FULL_SHARE = 0.25
_NEWTON_STEPS = 12


class Feeder:
    """Every random choice is a function of the seed, the epoch and the step, so none is saved."""

    def __init__(self, examples: Examples, model: Model, words: int) -> None:
        self.examples, self.lengths = examples, examples.lengths
        self.settings = settings = model.settings
        captions = any(each.image for each in examples.sentences)
        self.batch_size = settings.caption_batch_size if captions else settings.batch_size
        self.noise_size, self.generative = model.noise_size, model.generative
        counts = np.bincount([word for each in examples.words for word in each], minlength=words)
        has_prior = settings.boundary_prior or settings.right_bias
        self.prior = Prior(examples.words, model, counts) if has_prior else None
        self.sampler = WordSampler(counts + 1, settings.sampled_words or words)

    def groups(self, seed: int, epoch: int) -> list[list[int]]:
        """The sentences of each step. They are of like length, unless batches are to be random."""
        settings, lengths, rng = self.settings, self.lengths, np.random.default_rng([seed, epoch])
        limit = max(settings.length_limit(epoch), min(lengths))
        order = [i for i in rng.permutation(len(lengths)).tolist() if lengths[i] <= limit]
        tokens, size = settings.batch_tokens, self.batch_size
        if settings.random_batches:
            return [order[start : start + size] for start in range(0, len(order), size)]
        groups = group_by_length(order, lengths, lambda n: tokens // n if tokens else size)
        return [groups[index] for index in rng.permutation(len(groups))]

    def batch(self, group: list[int], rng: np.random.Generator, done: float) -> Batch:
        """The batch of a step at which this share of training is ``done``."""
        settings = self.settings
        batch = self.sampler.add_to(self.examples.batch(group, self.noise_size, rng), rng)
        scores = [self.prior.scores(batch)] if self.prior else []
        if batch.taught is not None and self.generative:
            left = max(1 - done / settings.teacher_fade, 0) if settings.teacher_fade else 1
            scores.append(settings.teacher_weight * left * batch.taught)
        if penalty := settings.training_punctuation_penalty:
            scores.append(-penalty * straddling([self.examples.sentences[i] for i in group]))
        return batch._replace(span_scores=sum(scores[1:], scores[0])) if scores else batch


class Prior:
    """Span scores towards likely phrases, from which words begin sentences and which end them.

    ``opens`` and ``closes`` say for each word how much it is such a one, in [0, 1].
    """

    def __init__(self, sentences: list[list[int]], model: Model, counts: ArrayLike) -> None:
        self.settings, uses, shares = model.settings, torch.tensor(counts).double(), []
        for position in (0, -1):
            hits = torch.tensor([words[position] for words in sentences])
            hits = hits.bincount(minlength=len(uses)).double()
            if isinstance(model.lexicon, PretrainedLexicon):
                share = _regress(model.lexicon.frozen.cpu().double(), hits, uses)
            else:
                share = (hits + hits.sum() / uses.sum()) / (uses + 1)
            shares.append((share / _FULL_SHARE).clamp(max=1).float())
        self.opens, self.closes = shares

    def scores(self, batch: Batch) -> Tensor:
        """``[batch, start, end]``: a score for the gap at the start plus one for the end's."""
        weight, right_bias = self.settings.boundary_prior, self.settings.right_bias
        opens, closes = self.opens[batch.words], self.closes[batch.words]
        within = torch.arange(batch.words.shape[1]) < batch.lengths[:, None]
        opens, closes = opens * within, closes * within
        opens_before, opens_after = pad(opens, (1, 0)), pad(opens, (0, 1))
        closes_before, closes_after = pad(closes, (1, 0)), pad(closes, (0, 1))
        # A phrase starts at an opener, not just after one, and not at a closer.
        start = weight * (opens_after - 2.5 * opens_before - closes_after)
        # It ends after a closer, above all after the last of several.
        end = weight * closes_before * (1.5 - closes_after)
        final = torch.arange(end.shape[1]) == batch.lengths[:, None]
        end = torch.where(final, end.clamp(min=right_bias), end)
        if right_bias < 0:
            start[:, 0].clamp_(min=-right_bias)
        return start[:, :, None] + end[:, None, :]


def _regress(vectors: Tensor, hits: Tensor, uses: Tensor) -> Tensor:
    """hits / uses by ridge logistic regression, so that a rare word behaves like its neighbours."""
    inputs = pad(normalize(vectors, dim=1), (0, 1), value=1.0)
    weights = inputs.new_zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        share = (inputs @ weights).sigmoid()
        curvature = (inputs.T * (uses * share * (1 - share))) @ inputs + torch.eye(len(weights))
        weights += torch.linalg.solve(curvature, inputs.T @ (hits - uses * share) - weights)
    return (inputs @ weights).sigmoid()


class WordSampler:
    """Priority sampling (Duffield, Lund and Thorup 2007): weighted sums over it are unbiased.

    Frequent words are almost always in it, and the batch's own words always are.
    """

    def __init__(self, counts: ArrayLike, size: int) -> None:
        self.importance, self.size = np.asarray(counts, float) ** 0.75, size

    def add_to(self, batch: Batch, rng: np.random.Generator) -> Batch:
        # Room for the batch's words, so that the sample's shape follows from the batch's.
        size = self.size + batch.words.numel()
        if size >= len(self.importance):
            return batch
        importance = self.importance.copy()
        importance[batch.words.numpy()] = np.inf
        priority = importance / (1 - rng.random(len(importance)))
        order = np.argpartition(-priority, size)
        sample, threshold = order[:size], priority[order[size]]
        weights = torch.from_numpy(np.log(np.maximum(threshold / importance[sample], 1))).float()
        return batch._replace(sample=torch.from_numpy(sample), sample_weights=weights)
