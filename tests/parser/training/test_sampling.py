import numpy as np
import pytest
import torch

from parser.models.batches import pad
from parser.models.lexicon import PretrainedLexicon
from parser.models.model import seeded_model
from parser.training.feeding import WordSampler

WORDS = 60


@pytest.mark.parametrize("transferable", [False, True])
def test_the_sampled_normaliser_is_unbiased_and_no_probability_exceeds_one(tiny, transferable):
    vectors = torch.randn(WORDS, 7, generator=torch.Generator().manual_seed(0))
    words = PretrainedLexicon(vectors, torch.arange(WORDS) % 5 > 0) if transferable else WORDS
    model, batch = (
        seeded_model(tiny(), words, 0, 0).requires_grad_(False),
        pad([[3, 59, 3], [7, 1]]),
    )
    sampler, rng = WordSampler(1 / np.arange(1, WORDS + 1), 10), np.random.default_rng(0)
    samples = [sampler.add_to(batch, rng) for _ in range(500)]
    drawn = torch.stack([model(each, model.lexicon).terms for each in samples])
    ratios = (model(batch, model.lexicon).terms - drawn).exp()
    assert {len(each.sample) for each in samples} == {16}
    assert drawn.max() <= 0
    assert ratios.std(0).min() > 0.1
    assert ratios.mean().item() == pytest.approx(1, abs=0.05)
