"""A training step on each back end."""

import pytest
import torch
from torch.testing import assert_close

from benchmarks.launches import SMALL, random_batch, stepper_for
from parser.training.stepping import losses


def test_losses_and_gradients_are_those_of_the_default_on_the_cpu(backend, device):
    found = []
    for name, place in (("auto", "cpu"), (backend, device)):
        stepper = stepper_for("vc-pcfg", torch.device(place), **SMALL, backend=name)
        batch = random_batch(stepper, 2, 5)._replace(lengths=torch.tensor([5, 3]))
        terms = losses(stepper.model, batch.to(stepper.model.device))
        total = sum(terms.values()).sum()
        found.append((terms, torch.autograd.grad(total, [*stepper.model.parameters()])))
    assert_close(*found, rtol=1e-3, atol=1e-4, check_device=False)


def test_a_sentence_that_underflows_is_left_out_and_counted(backend, device, monkeypatch, caplog):
    monkeypatch.setattr("parser.models.dense._repairs", lambda _: False)  # as on a GPU
    stepper = stepper_for("vc-pcfg", torch.device(device), **SMALL, backend=backend)
    before = stepper.model.grammar.binary.embeddings.clone()
    scores = torch.zeros(3, 5, 5)
    scores[1, 0, 4] = -torch.inf
    stepper(random_batch(stepper, 3, 4)._replace(span_scores=scores))
    assert stepper.totals[1:].tolist() == [2, 0]
    assert not stepper.model.grammar.binary.embeddings.equal(before)
    assert all(weights.isfinite().all() for weights in stepper.model.parameters())
    assert 0 < stepper.take_means()["train_loss"] < 100
    assert "Left out 1 sentences" in caplog.text


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device here")
@pytest.mark.parametrize("model", ["n-pcfg", "vc-pcfg"])
def test_triton_steps_never_wait_and_graphs_change_nothing(model):
    steppers = [
        stepper_for(model, torch.device("cuda"), **SMALL, backend="triton", cuda_graphs=on)
        for on in (False, True)
    ]
    for stepper in steppers:
        for n in [7, 4] * 3:
            stepper(random_batch(stepper, 3, n))
        torch.cuda.set_sync_debug_mode("error")
        try:
            stepper(random_batch(stepper, 3, 7))
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert_close(steppers[0].totals, steppers[1].totals, rtol=1e-3, atol=0)
