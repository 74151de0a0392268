"""A training step under several recipes, each in a process of its own."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.processes import run_python

ROOT = Path(__file__).parent.parent
_ROUNDS = 2
_STEPS = """
import json, statistics, sys, time
import numpy, torch, parser
from corpora.support.devices import fast_products
from parser.models.batches import Batch
from parser.models.model import seeded_model
from parser.training.feeding import WordSampler
from parser.training.stepping import Stepper
model, preset, size, n, steps = json.loads(sys.argv[1])
settings, zipf = parser.resolve_settings(model, preset), 1 / torch.arange(1, 10_001)
(products := fast_products(settings.fast_products)).__enter__()
sampler = WordSampler(zipf, settings.sampled_words or len(zipf))
stepper, times = Stepper(seeded_model(settings, len(zipf), 2048, seed=0)), []
for _ in range(1 + steps):
    batch = Batch(zipf.multinomial(size * n, True).view(size, n), torch.full((size,), n))
    batch = batch._replace(noise=torch.randn(size, settings.latent_size))
    if stepper.model.sees:
        batch = batch._replace(images=torch.arange(size), features=torch.randn(size, 2048))
    started = time.perf_counter()
    stepper(sampler.add_to(batch, numpy.random.default_rng(0)))
    times.append(time.perf_counter() - started)
assert stepper.totals[2] == 0, "a step was skipped"
print(statistics.median(times[1:]))
"""


def _step(*job: object) -> tuple[float, float]:
    """The median seconds of a step, and the peak memory of the process."""
    run = run_python(ROOT, _STEPS, json.dumps(job))
    return float(run.output), run.megabytes


def fast_recipe() -> Iterator[dict[str, Any]]:
    """The preset ``paper-fast`` against ``paper``."""
    for model in ("c-pcfg", "vc-pcfg"):
        rounds = [
            [_step(model, p, 4, 20, 8)[0] for p in ("paper-fast", "paper")] for _ in range(_ROUNDS)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        work = f"{model.upper()} step, 4 × 20, paper-fast"
        yield {
            "work": work,
            "peer": "paper",
            "ours_seconds": ours,
            "peer_seconds": theirs,
            "note": "",
        }


def large_grammars() -> Iterator[dict[str, Any]]:
    """Simple PCFG at the length of news, and at the size of its paper."""
    for symbols, preset, size, n, steps in ((512, "guided", 32, 21, 8), (4096, "paper", 16, 40, 1)):
        seconds, megabytes = _step("simple-pcfg", preset, size, n, steps)
        yield {
            "nonterminals": symbols,
            "batch": f"{size} × {n}",
            "seconds a step": seconds,
            "sentences a second": size / seconds,
            "peak GB": megabytes / 1024,
        }
