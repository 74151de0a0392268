"""What is particular to the Triton back end. `test_invariants` checks its numbers."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from typing import get_args

import numpy as np
import pytest
import torch

import parser.chart
from benchmarks import launches
from parser.chart import backends, pytorch

pytest.importorskip("triton")
SHARED_MEMORY = {80: 163 * 1024, 90: 227 * 1024}  # the most that a program may have


def test_kernels_compile_for_gpus_within_their_memory_and_without_tf32():
    cases = ["80,30,float32", "90,30,float32", "80,64,float64"]
    command = [sys.executable, "-m", "tests.parser.chart.compile_kernels", *cases]
    found = subprocess.check_output(command, env=os.environ | {"TRITON_INTERPRET": "0"})
    for case, kernels in zip(cases, json.loads(found), strict=True):
        names = sorted(kernel["name"] for kernel in kernels)
        assert names == ["inside", "inside", "lstm_backward", "lstm_forward", "outside", "outside"]
        for kernel in kernels:
            assert kernel["shared"] <= SHARED_MEMORY[int(case[:2])]
            assert not kernel["tf32"]
            assert kernel["spilled"] <= 64  # bytes; a tile out of its registers would take more


def test_no_program_touches_what_another_writes_in_the_same_launch(interpreter, monkeypatch):
    """The interpreter runs programs in turn, so it would not show such a race by itself."""
    from triton.runtime.interpreter import InterpreterBuilder, interpreter_builder

    touched, written, launch = defaultdict(set), set(), []

    def watch(name, addresses, writes):
        original = getattr(InterpreterBuilder, name)

        def call(builder, *arguments):
            pointers, mask = (each.data for each in addresses(*arguments))
            for address in pointers[np.broadcast_to(mask, pointers.shape) != 0].tolist():
                touched[len(launch), address].add(builder.grid_idx)
                written.update([(len(launch), address)] * writes)
            return original(builder, *arguments)

        monkeypatch.setattr(InterpreterBuilder, name, call)

    watch("create_masked_load", lambda pointers, mask, *_: (pointers, mask), False)
    watch("create_masked_store", lambda pointers, _, mask, *__: (pointers, mask), True)
    watch("create_atomic_rmw", lambda _, pointers, __, mask, *___: (pointers, mask), True)
    begin = interpreter_builder.set_grid_dim
    monkeypatch.setattr(interpreter_builder, "set_grid_dim", lambda *x: launch.append(begin(*x)))
    stepper = launches.stepper_for(
        "vc-pcfg", torch.device("cpu"), **launches.SMALL, backend="triton"
    )
    stepper(launches.random_batch(stepper, 2, 6))
    assert {number for number, _ in written} == set(range(1, len(launch) + 1))
    assert max(len(touched[place]) for place in written) == 1


@pytest.mark.parametrize("model", ["c-pcfg", "vc-pcfg"])
def test_a_step_needs_five_times_fewer_launches(model):
    plain, fused = (launches.count(model, backend).total() for backend in ("torch", "triton"))
    assert 5 * fused <= plain


def test_it_is_used_only_by_name_and_says_what_it_cannot_do(monkeypatch, caplog):
    assert backends.choose("auto", torch.empty(1, device="meta")) is pytorch
    setting = parser.Settings.model_fields["backend"].annotation
    assert get_args(setting) == ("auto", *backends.BACKENDS)
    parts = torch.zeros(1, 2, 1), torch.zeros(1, 65, 66, 66), torch.zeros(1, 65)
    for interpret, message in (("1", "at most 64 nonterminals, not 65"), ("0", "a CUDA device")):
        monkeypatch.setenv("TRITON_INTERPRET", interpret)
        with pytest.raises(ValueError, match=message):
            parser.chart.log_partition(*parts, backend="triton")
    backends._warn_once.cache_clear()
    assert [backends.usable("triton", parts[0]) for _ in range(2)] == ["auto", "auto"]
    assert caplog.text.count("needs a CUDA device") == 1


def test_an_old_triton_or_a_missing_compiler_or_header_is_a_refusal(monkeypatch, tmp_path):
    from types import SimpleNamespace

    from parser.chart import triton as backend
    from parser.chart.backends import usable

    on_gpu = SimpleNamespace(is_cuda=True, device="cuda")
    monkeypatch.setattr(backend, "_can_build", backend._can_build.__wrapped__)
    monkeypatch.setattr("sysconfig.get_path", lambda *_: tmp_path)
    monkeypatch.setenv("CC", "cc")
    assert "Python.h" in backend.refusal(on_gpu, 1)
    assert usable("triton", on_gpu) == "auto"
    (tmp_path / "Python.h").touch()
    assert usable("triton", on_gpu) == "triton"
    monkeypatch.delenv("CC")
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert "needs a C compiler" in backend.refusal(on_gpu, 1)
    monkeypatch.setattr(backend, "_is_installed", backend._is_installed.__wrapped__)
    monkeypatch.setattr("triton.__version__", "3.2.0")
    monkeypatch.delattr("triton.knobs")
    assert usable("triton", torch.zeros(1)) == "auto"
