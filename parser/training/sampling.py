"""A sample of the vocabulary, from which a step estimates the normaliser of word probabilities."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from parser.models.batches import Batch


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
        weights = np.log(np.maximum(threshold / importance[sample], 1)).astype(np.float32)
        return batch._replace(
            sample=torch.from_numpy(sample), sample_weights=torch.from_numpy(weights)
        )
