"""Running jobs on this machine, a worker process for each GPU or group of cores."""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from queue import SimpleQueue

from analysis.study.executors.worker import ENDED, thread_limits
from analysis.study.job import Job
from corpora import InputError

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
    groups = 1 if device == "mps" else _cores() // threads
    places = worker_places(_gpus(device), groups, workers)[: len(chains)]
    notes: set[str] = set()
    crew = [_Worker({**os.environ, **thread_limits(threads), **place}, notes) for place in places]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in crew:
        idle.put(worker)

    def run_chain(chain: Sequence[Job]) -> None:
        worker = idle.get()
        try:
            for job in chain:
                if job.status == "pending":
                    worker.run(job, device)
                if not worker.dismissed:
                    announce(job)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(len(crew)) as pool:
        try:
            list(pool.map(run_chain, chains))
        finally:
            for worker in crew:
                worker.dismiss()
    for worker in crew:
        worker.wait()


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

    count = torch.cuda.device_count()
    if device == "cuda" and not count:
        raise InputError("PyTorch finds no GPU here. Use --device cpu, or --slurm.")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    """A worker process, started when needed, so that a job which kills it fails alone."""

    def __init__(self, environment: Mapping[str, str], notes_shown: set[str]) -> None:
        self.dismissed = False
        self._notes_shown = notes_shown
        self._environment = {**environment, "PYTHONIOENCODING": "utf-8"}
        self._process: subprocess.Popen[bytes] | None = None
        self._sending = threading.Lock()

    def run(self, job: Job, device: str) -> None:
        """Have the job executed, and pass on what it prints."""
        with self._sending:
            if self.dismissed:
                return
            process = self._process = self._process or self._start()
            assert process.stdin
            assert process.stdout
            with suppress(BrokenPipeError):
                # Wrapped twice, so that the worker's main thread does the imports.
                pickle.dump(pickle.dumps((job, device)), process.stdin)
                process.stdin.flush()
        for raw in process.stdout:
            line = raw.decode(errors="replace").rstrip("\r\n")
            if line == ENDED:
                return
            if line and line not in self._notes_shown:
                logger.info("    %s: %s", job.label, line)
            if line.startswith("note: "):
                self._notes_shown.add(line)
        self.wait()
        if not self.dismissed and job.status == "pending":
            job.fail(f"its process ended with status {process.returncode}, perhaps out of memory")

    def dismiss(self) -> None:
        """Ask the process to save its training and end."""
        with self._sending, suppress(BrokenPipeError):
            self.dismissed = True
            if self._process and self._process.stdin:
                self._process.stdin.close()

    def wait(self) -> None:
        """Wait for the process to end, and close its pipes."""
        with self._sending:
            process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, the process misses Ctrl-C and stops once, by dismissal.
        # -P keeps a folder such as ./parser in the working directory from being imported.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "analysis.study.executors.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self._environment,
            start_new_session=True,
        )
