"""The loop over epochs: curriculum, model choice, stopping, and saving enough to go on."""

import json
import logging
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from corpora.support.atomic import write_text
from corpora.support.errors import InputError
from corpora.support.progress import progress
from parser import checkpoint
from parser.models.batches import group_by_length
from parser.training.preparation import Prepared
from parser.training.priors import fit_prior
from parser.training.stepping import Stepper
from parser.training.validation import validate

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 60


@dataclass
class Position:
    """How far a run has come: its finished epochs' metrics, and the steps since."""

    history: list[dict[str, float]] = field(default_factory=list)
    step: int = 0
    seconds: float = 0.0

    @property
    def best_epoch(self) -> int:
        return int(min(self.history, key=lambda row: row["dev_perplexity"])["epoch"])


class Run:
    """Every random choice is a function of the seed, the epoch and the step, so none is saved."""

    def __init__(self, prepared: Prepared, folder: Path, started: float) -> None:
        self.prepared, self.folder = prepared, folder
        self.settings, self.seed = prepared.manifest.settings, prepared.manifest.seed
        self.lengths = prepared.train.lengths
        self.prior = fit_prior(prepared.train, prepared.model.lexicon, self.settings)
        self.stepper = Stepper(prepared.model)
        self.position = Position()
        if (folder / checkpoint.RESUME).exists():
            tensors, facts = checkpoint.read_tensors(folder / checkpoint.RESUME)
            self.stepper.restore(tensors)
            self.position = Position(**facts)
            logger.info("Resuming epoch %d at step %d", self.epoch, self.position.step)
        self.started = started - self.position.seconds
        self.last_saved = time.monotonic()

    @property
    def epoch(self) -> int:
        return len(self.position.history) + 1

    def finish(self, interrupted: Callable[[], bool]) -> bool:
        """Train to the end and return True, or save and return False when interrupted."""
        while not (reason := self._reason_to_stop()):
            self._train_epoch(interrupted)
            if interrupted():
                self._save()
                logger.warning("Interrupted and saved. Go on with the same command and --resume")
                return False
            self._end_epoch()
        logger.info("%s; keeping epoch %d", reason, self.position.best_epoch)
        return True

    def _out_of_time(self, seconds: float) -> bool:
        return self.settings.minutes is not None and seconds >= 60 * self.settings.minutes

    def _reason_to_stop(self) -> str | None:
        history, patience = self.position.history, self.settings.patience
        if len(history) >= self.settings.epochs:
            return "Training is complete"
        if history and self._out_of_time(history[-1]["seconds"]):
            return "The time is up"
        if history and patience and len(history) - self.position.best_epoch >= patience:
            return "Dev perplexity has stopped improving"
        return None

    def _groups(self) -> list[list[int]]:
        rng = np.random.default_rng([self.seed, self.epoch])
        limit = max(self.settings.length_limit(self.epoch), min(self.lengths))
        order = [i for i in rng.permutation(len(self.lengths)).tolist() if self.lengths[i] <= limit]
        tokens, size = self.settings.batch_tokens, self.prepared.batch_size
        groups = group_by_length(order, self.lengths, lambda n: tokens // n if tokens else size)
        return [groups[index] for index in rng.permutation(len(groups))]

    def _train_epoch(self, interrupted: Callable[[], bool]) -> None:
        remaining = self._groups()[self.position.step :]
        title = f"Epoch {self.epoch} of {self.settings.epochs}"
        with progress(title, sum(map(len, remaining)), "sentences") as advance:
            for group in remaining:
                rng = np.random.default_rng([self.seed, self.epoch, self.position.step + 1])
                batch = self.prepared.train.batch(group, self.settings.latent_size, rng)
                if self.prior:
                    batch = batch._replace(span_scores=self.prior.scores(batch))
                self.stepper(batch)
                self.position.step += 1
                advance(len(group))
                if interrupted() or self._out_of_time(time.monotonic() - self.started):
                    return
                if time.monotonic() - self.last_saved > SECONDS_BETWEEN_SAVES:
                    self._check_finite()
                    self._save()

    def _check_finite(self, perplexity: float = 1.0) -> None:
        """Steps with a non-finite loss change no weight; a run that has mostly those is lost."""
        if self.stepper.totals[2] > self.position.step / 2 or not math.isfinite(perplexity):
            kept = f"Epoch {self.position.best_epoch} is" if self.position.history else "Nothing is"
            raise InputError(
                f"The loss is not finite in epoch {self.epoch}. {kept} kept in {self.folder}. "
                "Lower learning_rate, and check the scale of the word vectors."
            )

    def _end_epoch(self) -> None:
        self._check_finite()
        metrics = validate(self.stepper.averaged, self.prepared.dev)
        self._check_finite(metrics["dev_perplexity"])
        epoch, means = self.epoch, self.stepper.take_means()
        if skipped := means["skipped_steps"]:
            logger.warning("Epoch %d skipped %d steps whose loss was not finite", epoch, skipped)
        row = {
            "epoch": epoch,
            "seconds": round(time.monotonic() - self.started, 3),
            "steps": self.position.step,
            **means,
            **metrics,
        }
        history = [*self.position.history, row]
        self.position = Position(history)
        if self.position.best_epoch == epoch:
            weights = self.stepper.averaged.state_dict()
            checkpoint.write_tensors(self.folder / checkpoint.WEIGHTS, weights, {"epoch": epoch})
        write_text(self.folder / checkpoint.METRICS, "".join(f"{json.dumps(r)}\n" for r in history))
        self._save()
        logger.info("Epoch %d: %s", epoch, _describe(row))

    def _save(self) -> None:
        self.position.seconds = time.monotonic() - self.started
        path = self.folder / checkpoint.RESUME
        checkpoint.write_tensors(path, self.stepper.state(), asdict(self.position))
        self.last_saved = time.monotonic()


def _describe(row: dict[str, float]) -> str:
    text = "loss {train_loss:.2f}, dev perplexity {dev_perplexity:.2f}"
    if "recall_at_10" in row:
        text += ", image recall@10 {recall_at_10:.1f}% (chance {chance_at_10:.1f}%)"
    return (text + ", {seconds:.0f} s in all").format_map(row)
