"""Compile every Triton kernel for GPUs that are not here, and print what each needs, as JSON.

    python -m tests.parser.chart.compile_kernels 90,30,float32    capability, nonterminals, type

This is a process of its own, because Triton either interprets or compiles. The arguments come from
real calls, so the kernels are specialised as they would be on a GPU.
"""

import json
import re
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

from parser.chart.backends import Problem
from parser.chart.triton import tensors
from parser.models.fused_recurrence import FusedUnroll


def describe(kernel):
    with tempfile.NamedTemporaryFile() as binary:
        binary.write(kernel.asm["cubin"])
        binary.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", binary.name]
        usage = subprocess.check_output(command, text=True)
    return {
        "name": kernel.name,
        "shared": kernel.metadata.shared,
        "registers": int(re.search(r"REG:(\d+)", usage)[1]),
        "spilled": int(re.search(r"STACK:(\d+)", usage)[1]),
        "tf32": "tf32" in kernel.asm["ptx"],
    }


def compile_for(capability, nt, dtype):
    target, kernels = GPUTarget("cuda", capability, 32), set()
    driver = {"device": lambda: target, "stream": lambda _: 0, "target": lambda: target}
    triton.runtime.driver.set_active(
        SimpleNamespace(**{f"get_current_{name}": call for name, call in driver.items()})
    )

    def compile_only(kernel, grid):
        return lambda *given, **named: kernels.add(kernel.warmup(*given, grid=grid, **named))

    triton.JITFunction.__getitem__ = compile_only
    for n in (2, 17):  # neither a length nor a width may be compiled in
        shapes = (2, n, 60), (2, nt, nt + 60, nt + 60), (2, nt), (2, n + 1, n + 1)
        parts = [torch.zeros(shape, dtype=dtype, requires_grad=True) for shape in shapes]
        tensors.posterior(Problem(*parts, torch.tensor([n, n])), True)[1].sum().backward()
        gates = torch.zeros(2, 2 * n + 1, 4 * 512, dtype=dtype, requires_grad=True)
        FusedUnroll.apply(gates, gates.new_zeros(2, 4 * 512, 512), [n, n, 1]).sum().backward()
    return [describe(kernel) for kernel in kernels]


if __name__ == "__main__":
    cases = (case.split(",") for case in sys.argv[1:])
    print(json.dumps([compile_for(int(sm), int(nt), getattr(torch, x)) for sm, nt, x in cases]))
