"""Running jobs on Slurm through submitit, one Slurm job for each chain."""

import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import submitit

from analysis.logs import logging_to_stderr
from analysis.study.description import Slurm
from analysis.study.job import Job, thread_limits
from corpora import InputError
from corpora.support.atomic import write_text

logger = logging.getLogger(__name__)

#: After these states, the work goes on from its checkpoint in a new Slurm job.
_INTERRUPTED = {"PREEMPTED", "TIMEOUT", "NODE_FAIL", "BOOT_FAIL", "FORGOTTEN"}
_ENDED = _INTERRUPTED | {"COMPLETED", "FAILED", "CANCELLED", "OUT_OF_MEMORY", "DEADLINE"}
_LONGEST_PAUSE_SECONDS = 30
_LOOKS_FOR_A_NEW_JOB = 5
# These options change only what sbatch prints, which is read here.
_IGNORED_OPTIONS = {"parsable", "quiet"}
# With these, a submission is not one job that can be watched under its own name.
_REFUSED_OPTIONS = {"array", "job-name", "test-only", "wait", "wrap"}
_IGNORED_VARIABLES = ("SQUEUE_", "SCANCEL_", "SBATCH_ARRAY", "SBATCH_JOB_NAME", "SBATCH_WAIT")
# Inside an allocation these describe it, and a new job's srun would take them as its options.
_ALLOCATION_VARIABLES = ("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_")
# These tell Slurm's commands which cluster to ask, and as whom.
_KEPT_VARIABLES = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}


@dataclass
class _Submission:
    """A chain, the jobs of it that are not announced yet, and its present Slurm job.

    ``unseen`` counts the listings that lacked a new job, and is None once one had it.
    """

    name: str
    waiting: list[Job]
    slurm_id: str | None
    times: int = 0
    unseen: int | None = None


class _Queue:
    """The user's jobs on the clusters that are submitted to, whatever filters the shell sets."""

    def __init__(self, resources: Slurm) -> None:
        named = [resources.options.get(key) for key in ("clusters", "cluster")]
        clusters = next(filter(None, [*named, os.environ.get("SBATCH_CLUSTERS")]), None)
        self._where = [f"--clusters={clusters}"] if clusters else []

    def states(self) -> dict[tuple[str | None, str], str] | None:
        """Each job's state by its id and name, or ``None`` if Slurm does not answer."""
        command = ["squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%j"]
        answer = subprocess.run(
            command + self._where, capture_output=True, text=True, errors="replace"
        )
        if answer.returncode:
            logger.warning("squeue failed: %s", answer.stderr.strip())
            return None
        rows = (line.split("|", 2) for line in answer.stdout.splitlines())
        return {(row[0], row[2]): row[1] for row in rows if len(row) == 3}

    def cancel(self, each: _Submission) -> None:
        """The name keeps this from a later job that has got the same id."""
        if each.slurm_id:
            command = ["scancel", "--quiet", *self._where, f"--name={each.name}", each.slurm_id]
            subprocess.run(command, capture_output=True)


@patch.dict(os.environ)
def run_on_slurm(
    chains: Sequence[Sequence[Job]],
    announce: Callable[[Job], None],
    *,
    folder: Path,
    resources: Slurm,
    device: str,
    threads: int,
) -> None:
    """Submit the chains, or adopt those that an earlier run submitted, and wait for them.

    The states come from ``squeue``, since submitit's come from accounting, which may be off.
    """
    if not shutil.which("sbatch") or not shutil.which("srun"):
        raise InputError("There is no sbatch here. Run this on a login node, or without --slurm.")
    for name in os.environ.keys() - _KEPT_VARIABLES:
        if name.startswith(_IGNORED_VARIABLES + _ALLOCATION_VARIABLES):
            del os.environ[name]
    queue = _Queue(resources)
    if (states := queue.states()) is None:
        raise InputError("Slurm does not answer. Try 'squeue', or run without --slurm.")
    executor = _executor(folder, resources, threads)
    active = []
    for chain in chains:
        name = (chain[0].needs or chain)[0].id
        file = folder / f"{name}.id"
        active.append(_Submission(name, list(chain), file.read_text() if file.exists() else None))

    def submit(each: _Submission) -> None:
        if (each.slurm_id, each.name) not in (states or {}):
            queue.cancel(each)  # if it is only hidden, it must not run beside the new one
        executor.update_parameters(job_name=each.name)
        try:
            each.slurm_id = executor.submit(_run_chain, each.waiting, device).job_id
        except submitit.core.utils.FailedJobError as error:
            remedy = "Check [slurm] in the study file"
            raise InputError(f"Slurm refused a job: {str(error).strip()}. {remedy}.") from None
        each.times, each.unseen = each.times + 1, 0
        write_text(folder / f"{each.name}.id", each.slurm_id)
        logger.info("%s: Slurm job %s", each.waiting[0].label, each.slurm_id)

    def react(each: _Submission, state: str) -> None:
        # A job completes with work left if it was asked to stop, or was adopted by a larger study.
        if state in {*_INTERRUPTED, "COMPLETED"} and each.times <= resources.resubmissions:
            logger.info("Slurm job %s ended as %s, so it is resumed", each.slurm_id, state)
            submit(each)
        elif state in _ENDED:
            reason = f"Slurm job {each.slurm_id} ended as {state}. Its logs are in {folder}."
            for job in each.waiting:
                if job.status == "pending":
                    job.fail(reason)

    try:
        for each in active:
            if states.get((each.slurm_id, each.name), "FORGOTTEN") not in _ENDED:
                logger.info("%s: adopted Slurm job %s", each.waiting[0].label, each.slurm_id)
            else:
                submit(each)
        started = time.monotonic()
        while active := [each for each in active if each.waiting]:
            time.sleep(min(1 + (time.monotonic() - started) / 30, _LONGEST_PAUSE_SECONDS))
            # Asked before the folders are read, so that a job that has just ended is not misjudged.
            states = queue.states()
            for each in active:
                while each.waiting and each.waiting[0].status != "pending":
                    announce(each.waiting.pop(0))
                if each.waiting and states is not None:
                    react(each, _state_of(each, states.get((each.slurm_id, each.name))))
    except BaseException:  # nothing would watch the jobs, and they keep their checkpoints
        for each in active:
            queue.cancel(each)
        raise


def _state_of(each: _Submission, listed: str | None) -> str:
    """A job that is not listed has been forgotten, but only if it was listed before."""
    if listed or each.unseen is None:
        each.unseen = None
        return listed or "FORGOTTEN"
    each.unseen += 1
    if each.unseen >= _LOOKS_FOR_A_NEW_JOB:
        raise InputError(
            f"squeue does not list the new job {each.slurm_id}, so the study's jobs are cancelled. "
            "If they go to another cluster, name it as 'clusters' in the options under [slurm]."
        )
    return "PENDING"


def _executor(folder: Path, resources: Slurm, threads: int) -> submitit.SlurmExecutor:
    if "%" in str(folder):
        raise InputError(f"Slurm reads the '%' in {folder} as a pattern. Choose another folder.")
    executor = submitit.SlurmExecutor(folder, python=f"{shlex.quote(sys.executable)} -P")
    limits = [f"export {name}={value}" for name, value in thread_limits(threads).items()]
    given = {key.replace("_", "-"): value for key, value in resources.options.items()}
    if refused := sorted(key for key in given.keys() & _REFUSED_OPTIONS if given[key]):
        raise InputError(
            f"With the sbatch option {refused[0]!r}, a study cannot watch its jobs. "
            "Remove it from [slurm] in the study file."
        )
    # On submitit's own early signal it would exit without saving, so ask for a harmless one.
    options = {"requeue": True, "signal": "CONT@0", **given}
    options |= dict.fromkeys(_IGNORED_OPTIONS, False)
    # A flag that is false is left out; only requeueing may be on without its flag.
    options["no-requeue"] = options["requeue"] is False or options.get("no-requeue", False)
    options["requeue"] = not options["no-requeue"]
    executor.update_parameters(
        partition=resources.partition,
        gres=f"gpu:{resources.gpus}" if resources.gpus else None,
        time=resources.minutes,
        mem=f"{resources.memory_gb}G" if resources.memory_gb else None,
        ntasks_per_node=1,
        cpus_per_task=threads,
        srun_args=[f"--cpus-per-task={threads}"],
        setup=[*limits, *resources.setup],
        # Some clusters refuse the key that submitit would charge the job to.
        wckey=None,
        additional_parameters={key: value for key, value in options.items() if value is not False},
    )
    return executor


def _run_chain(chain: Sequence[Job], device: str) -> None:
    """What runs on the node. Asked to stop, it ends as a success, which leaves it to be resumed."""
    # Slurm sends SIGTERM at pre-emption and at the time limit, often twice. Training saves on the
    # first and raises KeyboardInterrupt; with no handler here, the second would cut that short.
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with logging_to_stderr(), suppress(KeyboardInterrupt):
        for job in chain:
            if not stopping.is_set():
                job.execute(device)
