"""A job: one piece of work, named by a hash of everything that its result depends on."""

import hashlib
import json
import logging
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal

from analysis.result import VERSION
from corpora import InputError
from corpora.support.atomic import locked, write_text

logger = logging.getLogger(__name__)

Status = Literal["done", "failed", "blocked", "missing", "pending"]


@dataclass(frozen=True, eq=False)
class Job:
    """``work`` gets the job's folder and a device, and returns what JSON can hold.

    ``inputs`` are the settings, digests and jobs that decide the result; ``missing`` says which
    corpora or files are not there. ``abridged`` stands for some inputs in the job's id. All state
    lives in the folder, so any process can tell it.
    """

    kind: str
    label: str
    work: Callable[[Path, str], Mapping[str, Any]]
    inputs: Mapping[str, Any]
    root: Path
    needs: tuple["Job", ...] = ()
    missing: tuple[str, ...] = ()
    abridged: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        """The same for any two jobs that would give the same result."""
        inputs = json.dumps({**self.inputs, **self.abridged}, sort_keys=True)
        digest = hashlib.sha256(inputs.encode()).hexdigest()
        return f"{self.kind}-{digest[:16]}"

    @property
    def folder(self) -> Path:
        """Where the job keeps its files."""
        return self.root / self.id

    @property
    def status(self) -> Status:
        """``blocked`` means that a job which this one needs has failed."""
        needs = {job.status for job in self.needs}
        if self.missing or "missing" in needs:
            return "missing"
        if self.record() and not self._cut_short():
            return "done"
        if (self.folder / "failure.txt").exists():
            return "failed"
        return "blocked" if needs & {"failed", "blocked"} else "pending"

    @property
    def failure(self) -> str:
        """Why the job failed, or an empty string."""
        failed = self.status == "failed"
        return (self.folder / "failure.txt").read_text(encoding="utf-8") if failed else ""

    def record(self) -> dict[str, Any]:
        """What the job returned (``result``), when and by which version; empty if unreadable."""
        try:
            return json.loads((self.folder / "result.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    @property
    def result(self) -> dict[str, Any]:
        """What the job returned, or nothing if it is not done."""
        return self.record()["result"] if self.status == "done" else {}

    def _sizes(self) -> dict[str, int]:
        """Those of the files that other jobs read."""
        found = (*self.folder.glob("trees.txt"), *self.folder.glob("model/model.*"))
        return {path.relative_to(self.folder).as_posix(): path.stat().st_size for path in found}

    def _cut_short(self) -> list[str]:
        """The job's files that are shorter now than it wrote them."""
        written = self.record().get("sizes", {})
        return [name for name, size in self._sizes().items() if size < written.get(name, 0)]

    def execute(self, device: str) -> None:
        """Do the work unless it is done, and record the result or the failure."""
        # A worker or a Slurm job of an earlier, killed run may still be at it.
        with locked(self.folder / "lock"):
            if self.status != "pending":
                return
            if damaged := self._cut_short():
                logger.warning("%s is cut short, so it is made again.", self.folder / damaged[0])
            # A model with one damaged file cannot be resumed, so its whole folder goes aside.
            for name in {file.partition("/")[0] for file in damaged}:
                (self.folder / name).rename(self.folder / f"{name}.damaged-{time.time_ns()}")
            (self.folder / "result.json").unlink(missing_ok=True)
            started = time.monotonic()
            try:
                result = self.work(self.folder, device)
            except (InputError, OSError) as error:
                self.fail(str(error))
            except Exception as error:
                trace = self.folder / "traceback.txt"
                write_text(trace, traceback.format_exc())
                self.fail(f"{type(error).__name__}: {error} (see {trace})")
            else:
                record = {
                    "label": self.label,
                    "inputs": self.inputs,
                    "version": VERSION,
                    "finished": datetime.now(UTC).isoformat(timespec="seconds"),
                    "seconds": time.monotonic() - started,
                    "result": result,
                    "sizes": self._sizes(),
                }
                write_text(self.folder / "result.json", json.dumps(record))

    def fail(self, reason: str) -> None:
        """Record a failure."""
        write_text(self.folder / "failure.txt", reason)

    def forget_failure(self) -> None:
        """Let the job be tried again."""
        (self.folder / "failure.txt").unlink(missing_ok=True)


def thread_limits(threads: int) -> dict[str, str]:
    """Variables that fix every library's thread count, on which the order of sums depends."""
    libraries = ("OMP", "MKL", "OPENBLAS", "NUMBA")
    return {f"{library}_NUM_THREADS": str(threads) for library in libraries}


def announcer(jobs: list[Job]) -> Callable[[Job], None]:
    """A function that logs how a job has ended, with a count of the jobs so far."""
    ended = count(1)

    def announce(job: Job) -> None:
        place = f"[{next(ended)}/{len(jobs)}]"
        if job.status == "done":
            logger.info("%s %s: done in %.0f s", place, job.label, job.record()["seconds"])
        else:
            reason = job.failure or "skipped, since an earlier job failed"
            logger.warning("%s %s: %s", place, job.label, reason)

    return announce
