import torch

from parser.models.layers import BiLSTM


def test_rounded_weights_give_nearly_the_exact_states_and_gradients(monkeypatch):
    torch.manual_seed(0)
    lstm, inputs, rows = BiLSTM(8, 16), torch.randn(2, 9, 64), [4, 3, 2]

    def states_and_gradient():
        states = lstm.unroll(inputs, rows)
        return torch.cat(
            [states.flatten(), *torch.autograd.grad(states.sum(), lstm.recurrent)[0].flatten(1)]
        )

    exact = states_and_gradient()
    monkeypatch.setattr("parser.models.layers.rounds_to_bfloat16", lambda device: True)
    rounded = states_and_gradient()
    assert not torch.equal(rounded, exact)
    torch.testing.assert_close(rounded, exact, atol=0.01, rtol=0.01)
