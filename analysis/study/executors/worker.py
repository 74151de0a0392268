"""A process that runs jobs for the study on this machine; start it with ``python -m``."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from analysis.logs import logging_to_stderr

#: The line that tells the study that a job has ended.
ENDED = "\x1ejob ended"


def thread_limits(threads: int) -> dict[str, str]:
    """Variables that fix every library's thread count, on which the order of sums depends."""
    libraries = ("OMP", "MKL", "OPENBLAS", "NUMBA")
    return {f"{library}_NUM_THREADS": str(threads) for library in libraries}


def _receive(requests: SimpleQueue) -> None:
    """Queue the study's requests. When the study is gone, stop as a scheduler would ask us to."""
    # A stream of our own: a thread that waits on sys.stdin would break the interpreter's exit.
    with suppress(EOFError), os.fdopen(sys.stdin.fileno(), "rb") as stream:
        while True:
            requests.put(pickle.load(stream))
    os.kill(os.getpid(), signal.SIGTERM)


def _serve() -> None:
    requests: SimpleQueue = SimpleQueue()
    threading.Thread(target=_receive, args=(requests,), daemon=True).start()
    with logging_to_stderr():
        while True:
            job, device = pickle.loads(requests.get())
            job.execute(device)
            print(f"\n{ENDED}", flush=True)


if __name__ == "__main__":
    _serve()
