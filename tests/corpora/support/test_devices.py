import pytest
import torch

import parser
from corpora import InputError
from corpora.support.devices import choose_device, fast_products, rounds_to_bfloat16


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


def test_fast_products_round_on_the_cpu_and_leave_cudas_switch_alone(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    cpu, cuda = torch.backends.mkldnn.matmul, torch.backends.cuda.matmul

    def state():
        return cpu.fp32_precision, cuda.fp32_precision, rounds_to_bfloat16(torch.device("cpu"))

    with fast_products(True), fast_products(False):
        assert state() == ("bf16", "none", True)
    assert state() == ("none", "none", False)


@pytest.fixture
def tf32():
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    yield
    torch.backends.cuda.matmul.fp32_precision = "none"


@pytest.mark.parametrize("fast", [False, True])
def test_training_and_parsing_after_the_user_has_allowed_tf32(tf32, tmp_path, fast):
    settings = parser.resolve_settings(
        "c-pcfg", "demo", overrides={"epochs": 1, "fast_products": fast}
    )
    model = parser.train("sample/news:all", tmp_path / "model", settings=settings)
    assert len(model.parse(["a dog runs"])[0].phrases) == 2
    assert torch.backends.cuda.matmul.fp32_precision == "tf32"
