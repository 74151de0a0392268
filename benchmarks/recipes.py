"""A training step under several recipes and in the first release, each in a process of its own."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.processes import run_python

ROOT = Path(__file__).parent.parent
RELEASE = "29667e7"
_ROUNDS = 2
_RELEASED = """
from parser.batches import Batch
from parser.model import seeded_model
from parser.stepping import Stepper
prepare = lambda batch: batch
"""
_PRESENT = """
from corpora.support.devices import fast_products
from parser.models.batches import Batch
from parser.models.model import seeded_model
from parser.training.sampling import WordSampler
from parser.training.stepping import Stepper
(products := fast_products(settings.fast_products)).__enter__()
sampler = WordSampler(zipf, settings.sampled_words or len(zipf))
prepare = lambda batch: sampler.add_to(batch, numpy.random.default_rng(0))
"""
_STEPS = """
import json, statistics, sys, time
tree, model, preset, size, n, steps = json.loads(sys.argv[1])
sys.path.insert(0, tree)
import numpy, torch, parser
settings, zipf = parser.resolve_settings(model, preset), 1 / torch.arange(1, 10_001)
{imports}
stepper, times = Stepper(seeded_model(settings, len(zipf), 2048, seed=0)), []
for _ in range(1 + steps):
    batch = Batch(zipf.multinomial(size * n, True).view(size, n), torch.full((size,), n))
    batch = batch._replace(noise=torch.randn(size, settings.latent_size))
    if model == "vc-pcfg":
        batch = batch._replace(images=torch.arange(size), features=torch.randn(size, 2048))
    started = time.perf_counter()
    stepper(prepare(batch))
    times.append(time.perf_counter() - started)
assert stepper.totals[2] == 0, "a step was skipped"
print(statistics.median(times[1:]))
"""


def _step(tree: Path, *job: object) -> tuple[float, float]:
    """The median seconds of a step, and the peak memory of the process."""
    program = _STEPS.format(imports=_PRESENT if tree == ROOT else _RELEASED)
    run = run_python(tree, program, json.dumps([str(tree), *job]))
    return float(run.output), run.megabytes


def against_release() -> Iterator[dict[str, Any]]:
    """The presets ``paper`` and ``paper-fast``, against ``paper`` as it was first released."""
    with tempfile.TemporaryDirectory() as name:
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE, check=True
        )
        subprocess.run(["tar", "-x", "-C", name], input=archive.stdout, check=True)
        contenders = [(Path(name), "paper"), (ROOT, "paper"), (ROOT, "paper-fast")]
        for model in ("c-pcfg", "vc-pcfg"):
            rounds = [
                [_step(t, model, p, 4, 20, 8)[0] for t, p in contenders] for _ in range(_ROUNDS)
            ]
            released, *ours = map(min, zip(*rounds, strict=True))
            for (_, preset), seconds in zip(contenders[1:], ours, strict=True):
                yield {
                    "work": f"{model.upper()} step, 4 × 20, {preset}",
                    "peer": "first release",
                    "ours_seconds": seconds,
                    "peer_seconds": released,
                    "target": 2 if preset == "paper-fast" else None,
                    "note": "",
                }


def large_grammars() -> Iterator[dict[str, Any]]:
    """Simple PCFG at the length of news, and at the size of its paper."""
    for symbols, preset, size, n, steps in ((512, "guided", 32, 21, 8), (4096, "paper", 16, 40, 1)):
        seconds, megabytes = _step(ROOT, "simple-pcfg", preset, size, n, steps)
        yield {
            "nonterminals": symbols,
            "batch": f"{size} × {n}",
            "seconds a step": seconds,
            "sentences a second": size / seconds,
            "peak GB": megabytes / 1024,
        }
