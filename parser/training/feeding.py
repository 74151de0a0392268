"""Each epoch's batches, with the span scores that steer training."""

import numpy as np

from parser.inference.punctuation import straddling
from parser.models.batches import Batch, group_by_length
from parser.models.model import Model
from parser.training.examples import Examples
from parser.training.priors import fit_prior
from parser.training.sampling import WordSampler


class Feeder:
    """Every random choice is a function of the seed, the epoch and the step, so none is saved."""

    def __init__(self, examples: Examples, model: Model, words: int) -> None:
        self.examples, self.lengths = examples, examples.lengths
        self.settings = settings = model.settings
        captions = any(each.image for each in examples.sentences)
        self.batch_size = settings.caption_batch_size if captions else settings.batch_size
        self.noise_size, self.generative = model.noise_size, model.generative
        counts = np.bincount([word for each in examples.words for word in each], minlength=words)
        self.prior = fit_prior(examples, model.lexicon, counts, settings)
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
