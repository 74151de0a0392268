import pytest
import torch

from corpora import InputError
from corpora.support.devices import choose_device


def test_a_card_that_torch_counts_but_cannot_use(monkeypatch, caplog):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", init)
    assert choose_device("cpu").type == "cpu"
    assert not caplog.text
    assert choose_device("auto").type == "cpu"
    assert "is too old. Using the CPU." in caplog.text
    with pytest.raises(InputError, match=r"is too old\. Use --device cpu"):
        choose_device("cuda:0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_device("auto").type == "cuda"
