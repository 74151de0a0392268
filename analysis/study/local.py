"""Running jobs on this machine, a worker process for each GPU or group of cores."""

import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from multiprocessing.connection import Connection, Pipe
from types import SimpleNamespace

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from analysis.logs import logging_to_stderr
from analysis.study.job import Job, thread_limits
from corpora.support.devices import choose_device

logger = logging.getLogger(__name__)


def run_locally(
    chains: Sequence[Sequence[Job]],
    announce: Callable[[Job], None],
    *,
    device: str,
    workers: int | None,
    threads: int,
) -> None:
    """Run each chain's jobs in order, and the chains side by side."""
    groups = 1 if device == "mps" else cpu_count() // threads
    places = worker_places(_gpus(device), groups, workers)[: len(chains)]
    # A worker sees only its own GPU, which is therefore its first.
    device = device.partition(":")[0]
    # Workers stop when this pipe closes, as it also does if the study is killed.
    watched, held = Pipe(duplex=False)
    notes: set[str] = set()
    unclaimed = iter(chains)

    def serve(place: dict[str, str]) -> None:
        worker = _Worker(thread_limits(threads) | place, watched, notes)
        for chain in unclaimed:
            for job in chain:
                is_due = job.status == "pending" and not held.closed
                death = worker.run(job, device) if is_due else ""
                if held.closed:
                    return
                if death and job.status == "pending":
                    job.fail(f"its process was ended by {death}, perhaps out of memory")
                announce(job)
        worker.pool.shutdown()

    with ThreadPoolExecutor(len(places)) as pool, held:
        list(pool.map(serve, places))


def worker_places(gpus: Sequence[str], groups: int, workers: int | None) -> list[dict[str, str]]:
    """The variables that tie each worker to a GPU, if there are any.

    >>> [place["CUDA_VISIBLE_DEVICES"] for place in worker_places(["2", "5"], 16, workers=3)]
    ['2', '5', '2']
    >>> worker_places([], 2, workers=None)
    [{}, {}]
    """
    places = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus] or [{}] * max(groups, 1)
    return list(islice(cycle(places), workers or len(places)))


def _gpus(device: str) -> list[str]:
    if device in ("cpu", "mps"):
        return []
    import torch

    chosen = choose_device(device)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count() if chosen.type == "cuda" else 0
    gpus = visible.split(",")[:count] if visible else [str(number) for number in range(count)]
    return gpus if chosen.index is None else [gpus[chosen.index]]


class _Worker:
    """A pool of one process, so that a job which kills it fails alone."""

    def __init__(self, variables: Mapping[str, str], study: Connection, notes: set[str]) -> None:
        self._notes_shown = notes
        self._output, output = Pipe(duplex=False)
        # A folder such as ./parser must not be imported, and a large model is no memory leak.
        environment = {**variables, "PYTHONSAFEPATH": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
        self._new_pool = partial(
            ProcessPoolExecutor, 1, initializer=_start, initargs=(study, output), env=environment
        )
        self.pool = self._new_pool()

    def run(self, job: Job, device: str) -> str:
        """Have the job executed, and pass on what it prints. If its process dies, say how."""
        try:
            future = self.pool.submit(_execute, job, device)
            while not future.done() or self._output.poll():
                line = self._output.recv().strip() if self._output.poll(0.02) else ""
                if line and line not in self._notes_shown:
                    logger.info("    %s: %s", job.label, line)
                if line.startswith("note: "):
                    self._notes_shown.add(line)
            future.result()
        except BrokenProcessPool as error:
            self.pool = self._new_pool()
            return next(iter(re.findall(r"{(.*)}", str(error))), "an error")
        return ""


def _start(study: Connection, output: Connection) -> None:
    """When the study ends, stop as a scheduler would ask us to, so that training saves itself."""

    def watch() -> None:
        study.poll(None)
        os.kill(os.getpid(), signal.SIGTERM)

    # In a session of its own, the process misses Ctrl-C, and so is asked to stop only once.
    with suppress(AttributeError):
        os.setsid()
    sys.stderr = SimpleNamespace(write=output.send, flush=lambda: None, fileno=lambda: 2)
    threading.Thread(target=watch, daemon=True).start()


def _execute(job: Job, device: str) -> None:
    with logging_to_stderr():
        job.execute(device)
