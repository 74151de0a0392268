"""Restarts and the monitor: what chooses, and what must not."""

import json

import pytest

import analysis
import parser
from parser import checkpoint
from parser.training import epochs
from parser.training.stepping import Stepper

TEXT = "sample/captions:dev"


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def weights(folder):
    return checkpoint.checksum(checkpoint.read_tensors(folder / "model.safetensors")[0])


def test_the_start_with_the_lowest_dev_loss_goes_on(tmp_path, tiny, monkeypatch):
    seen, losses = [], [5, 3, 4, 9]

    def validate(model, _):
        seen.append(checkpoint.checksum(model.state_dict()))
        return {"dev_perplexity": losses[len(seen) - 1]}

    monkeypatch.setattr(epochs, "validate", validate)
    parser.train(TEXT, tmp_path, settings=tiny(epochs=2, restarts=3), device="cpu")
    assert len(set(seen)) == 4
    assert weights(tmp_path) == seen[1]
    assert [row["dev_perplexity"] for row in rows(tmp_path / "metrics.jsonl")] == [3, 9]
    assert checkpoint.read_manifest(tmp_path).starts == (5, 3, 4)
    assert not (tmp_path / "starts").exists()


@pytest.mark.parametrize("stop", [3, 9, 20])
def test_restarts_resume_to_the_same_weights(tmp_path, tiny, monkeypatch, stop):
    options = {"settings": tiny(epochs=2, restarts=3), "device": "cpu", "resume": True}
    parser.train(TEXT, tmp_path / "whole", **options)
    step, calls = Stepper.__call__, iter(range(1, 999))

    def failing(self, *arguments):
        if next(calls) == stop:
            raise MemoryError
        step(self, *arguments)

    monkeypatch.setattr(Stepper, "__call__", failing)
    with pytest.raises(MemoryError):
        parser.train(TEXT, tmp_path / "broken", **options)
    parser.train(TEXT, tmp_path / "broken", **options)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_the_monitor_records_scores_and_changes_no_weight(tmp_path, tiny):
    options = {"settings": tiny("c-pcfg", epochs=2, restarts=2), "device": "cpu"}
    parser.train(TEXT, tmp_path / "plain", **options)
    monitor = analysis.monitor("sample/news")
    model = parser.train(TEXT, tmp_path / "seen", monitor=monitor, monitor_every=5, **options)
    assert weights(tmp_path / "seen") == weights(tmp_path / "plain")

    curve, steps = (
        rows(tmp_path / "seen/monitor.jsonl"),
        rows(tmp_path / "seen/metrics.jsonl")[0]["steps"],
    )
    assert [row["updates"] for row in curve] == sorted({*range(0, 2 * steps, 5), steps, 2 * steps})
    assert curve[-1]["sentence_f1"] == monitor(model)["sentence_f1"] != curve[0]["sentence_f1"]
