"""The loop over epochs: trying starts, choosing an epoch by dev metrics, and saving to go on."""

import json
import logging
import math
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corpora.support.atomic import replacing, write_text
from corpora.support.devices import fast_products
from corpora.support.errors import InputError
from corpora.support.progress import progress
from parser import checkpoint
from parser.inference.parsing import Parser
from parser.models.batches import group_by_length, inference_capacity
from parser.models.model import Model
from parser.training.examples import Examples
from parser.training.feeding import Feeder
from parser.training.preparation import Prepared
from parser.training.stepping import Stepper, weight_of

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 60
# A large model is saved less often, so that saving takes a hundredth of the time.
_TRAINING_PER_SAVING = 100
_MEASUREMENTS_AN_EPOCH = 5

Monitor = Callable[[Parser], Mapping[str, float]]
STARTS = "starts"
# The state to resume from comes last, since it shows that the others are there.
_FILES = (checkpoint.WEIGHTS, checkpoint.METRICS, checkpoint.MONITOR, checkpoint.RESUME)


class Training:
    """What the starts of one training share. ``started`` moves so that the clock counts earlier
    processes' time, and not the monitor's."""

    def __init__(
        self, prepared: Prepared, started: float, monitor: Monitor | None, every: int | None
    ) -> None:
        self.prepared, self.manifest, self.started = prepared, prepared.manifest, started
        self.monitor, self.monitor_every = monitor, every
        model = prepared.new_model(self.manifest.seed)
        self.feeder = Feeder(prepared.train, model, len(self.manifest.vocabulary))
        self.signals: list[int] = []

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def out_of_time(self) -> bool:
        minutes = self.manifest.settings.minutes
        return minutes is not None and self.seconds >= 60 * minutes

    def run(self, folder: Path) -> None:
        """Train to the end, from the best of the starts or from what the folder has saved."""
        manifest, settings = self.manifest, self.manifest.settings
        others = np.random.SeedSequence(manifest.seed).generate_state(settings.restarts - 1)
        seeds = [manifest.seed, *others.tolist()]
        with _deferring(self.signals), fast_products(settings.fast_products):
            if len(seeds) > 1 and not (folder / checkpoint.RESUME).exists():
                self._try_starts(seeds, folder)
            run = Run(self, folder, seeds[np.argmin(manifest.starts or 0)])
            reason = run.train(settings.epochs)
        logger.info("%s; keeping epoch %d", reason, run.position.best["epoch"])
        checkpoint.write_manifest(folder, manifest.model_copy(update={"finished": True}))

    def _try_starts(self, seeds: list[int], folder: Path) -> None:
        """Leave the best one's state in the folder, and their dev losses in the manifest."""
        settings, losses = self.manifest.settings, list[float]()
        for number, seed in enumerate(seeds, 1):
            place = folder / STARTS / str(number)
            if losses and self.out_of_time and not place.exists():
                break
            logger.info("Start %d of %d", number, len(seeds))
            run = Run(self, place, seed)
            run.train(min(settings.restart_epochs, settings.epochs))
            losses.append(dev_loss(run.position.best))
        self.manifest.starts = tuple(losses)
        checkpoint.write_manifest(folder, self.manifest)
        best = int(np.argmin(losses)) + 1
        logger.info("Going on with start %d", best)
        for file in (folder / STARTS / str(best) / name for name in _FILES):
            if file.exists():
                with replacing(folder / file.name) as temporary:
                    shutil.copyfile(file, temporary)


@dataclass
class Position:
    """How far a run has come: its finished epochs' metrics, and the steps since."""

    history: list[dict[str, float]] = field(default_factory=list)
    step: int = 0
    seconds: float = 0.0
    monitored: list[dict[str, float]] = field(default_factory=list)

    @property
    def best(self) -> dict[str, float]:
        return min(self.history, key=dev_loss)

    @property
    def updates(self) -> int:
        return int(sum(row["steps"] for row in self.history)) + self.step


class Run:
    """Training from one seed, in one folder."""

    def __init__(self, training: Training, folder: Path, seed: int) -> None:
        self.training, self.folder, self.seed = training, folder, seed
        manifest = training.manifest
        self.settings, self.position = manifest.settings, Position()
        self.stepper = Stepper(training.prepared.new_model(seed))
        self.parser = Parser(manifest, self.stepper.averaged, None, training.prepared.train.encoder)
        if (folder / checkpoint.RESUME).exists():
            tensors, facts = checkpoint.read_tensors(folder / checkpoint.RESUME)
            self.stepper.restore(tensors)
            self.position = Position(**facts)
            training.started = min(training.started, time.monotonic() - self.position.seconds)
        self.next_save = time.monotonic() + SECONDS_BETWEEN_SAVES

    @property
    def epoch(self) -> int:
        return len(self.position.history) + 1

    def train(self, epochs: int) -> str:
        """Train until at most so many epochs are done, and say why it ended.

        When interrupted, save and raise KeyboardInterrupt.
        """
        if self.position.updates and not self._reason_to_stop(epochs):
            logger.info("Resuming epoch %d at step %d", self.epoch, self.position.step)
        while not (reason := self._reason_to_stop(epochs)):
            groups = self.training.feeder.groups(self.seed, self.epoch)
            self._train_epoch(groups)
            if self.training.signals:
                self._save()
                logger.warning(
                    "Interrupted and saved. To go on, repeat the command; train needs --resume"
                )
                raise KeyboardInterrupt
            self._end_epoch(len(groups))
        return reason

    def _reason_to_stop(self, epochs: int) -> str | None:
        history, patience = self.position.history, self.settings.patience
        if history and history[-1].get("partial"):
            return f"The time ran out within epoch {len(history)}"
        if len(history) >= epochs:
            return "Training is complete"
        if history and not self.position.step and self.training.out_of_time:
            return "The time is up"
        if history and patience and len(history) - self.position.best["epoch"] >= patience:
            return "The dev loss has stopped improving"
        return None

    def _train_epoch(self, groups: list[list[int]]) -> None:
        training, position = self.training, self.position
        every = training.monitor_every or math.ceil(len(groups) / _MEASUREMENTS_AN_EPOCH)
        remaining = groups[position.step :]
        title = f"Epoch {self.epoch} of {self.settings.epochs}"
        with progress(title, sum(map(len, remaining)), "sentences") as advance:
            for group in remaining:
                if position.updates % every == 0:
                    self._measure()
                rng = np.random.default_rng([self.seed, self.epoch, position.step + 1])
                done = (self.epoch - 1 + position.step / len(groups)) / self.settings.epochs
                batch = training.feeder.batch(group, rng, done)
                with torch.random.fork_rng(devices=[]):  # for a family that draws numbers itself
                    torch.default_generator.manual_seed(int(rng.integers(2**32)))
                    self.stepper(batch, done)
                position.step += 1
                advance(len(group))
                if training.signals or training.out_of_time:
                    return
                if time.monotonic() > self.next_save:
                    self._check_finite()
                    self._save()

    def _measure(self) -> None:
        """Ask the monitor about the present weights, once. Nothing depends on its answer."""
        rows, updates, began = self.position.monitored, self.position.updates, time.monotonic()
        if self.training.monitor and not (rows and rows[-1]["updates"] == updates):
            rows.append({"updates": updates, **self.training.monitor(self.parser)})
            _write_rows(self.folder / checkpoint.MONITOR, rows)
            self.training.started += time.monotonic() - began

    def _check_finite(self, loss: float = 1.0) -> None:
        """Steps with a non-finite loss change no weight; a run that has mostly those is lost."""
        position = self.position
        if self.stepper.totals[2] > position.step / 2 or not math.isfinite(loss):
            kept = f"Epoch {position.best['epoch']} is" if position.history else "Nothing is"
            raise InputError(
                f"The loss is not finite in epoch {self.epoch}. {kept} kept in {self.folder}. "
                "Lower learning_rate, and check the scale of the word vectors."
            )

    def _end_epoch(self, steps: int) -> None:
        self._check_finite()
        metrics = validate(self.stepper.averaged, self.training.prepared.dev)
        self._check_finite(sum(metrics.values()))
        self._measure()
        epoch, position, means = self.epoch, self.position, self.stepper.take_means()
        if skipped := means["skipped_steps"]:
            logger.warning("Epoch %d skipped %d steps whose loss was not finite", epoch, skipped)
        row = {
            "epoch": epoch,
            "seconds": round(self.training.seconds, 3),
            "steps": position.step,
            "partial": position.step < steps,
            **means,
            **metrics,
        }
        position.history.append(row)
        position.step = 0
        if position.best is row:
            weights = self.stepper.averaged.state_dict()
            checkpoint.write_tensors(self.folder / checkpoint.WEIGHTS, weights, {"epoch": epoch})
        _write_rows(self.folder / checkpoint.METRICS, position.history)
        self._save()
        partial = f" (partial: {row['steps']:,} of {steps:,} steps)" if row["partial"] else ""
        logger.info("Epoch %d%s: %s", epoch, partial, _describe(row))

    def _save(self) -> None:
        began, self.position.seconds = time.monotonic(), self.training.seconds
        path = self.folder / checkpoint.RESUME
        checkpoint.write_tensors(path, self.stepper.state(), asdict(self.position))
        pause = _TRAINING_PER_SAVING * (time.monotonic() - began)
        self.next_save = time.monotonic() + max(pause, SECONDS_BETWEEN_SAVES)


@torch.no_grad()
def validate(model: Model, dev: Examples) -> dict[str, float]:
    """Perplexity over length + 1 tokens, with no prior; with a latent vector it is a bound.

    Where that is not what training lowers, ``dev_loss`` is the loss of a sentence. It leaves out
    the matching loss, which depends on the other sentences of the batch.
    """
    settings, lengths, rng = model.settings, dev.lengths, np.random.default_rng(0)
    bound, rest, captions, images = 0.0, [], [], []
    for group in group_by_length(range(len(lengths)), lengths, inference_capacity(model.device)):
        batch = dev.batch(group, settings.latent_size, rng).to(model.device)
        trees = model(batch, model.lexicon)
        spans = model.embedded_spans(batch, trees)
        for name, loss in model.losses(batch._replace(images=None), trees).items():
            if name not in ("language", "kl"):
                rest.append(weight_of(name, settings) * float(loss.expand(len(group)).sum()))
        bound += float(trees.lower_bound.sum()) if model.generative else 0
        if spans is not None and batch.images is not None:
            paired = batch.images >= 0
            captions.append((spans.vectors * spans.marginals[..., None]).sum(0)[paired])
            images.append(batch.images[paired])
    metrics = {}
    if model.generative:
        per_token = -bound / (sum(lengths) + len(lengths))
        metrics["dev_perplexity"] = math.exp(per_token) if per_token < 700 else math.inf
    if settings.shared_spans or rest:
        metrics["dev_loss"] = (sum(rest) - bound) / len(lengths)
    if captions and model.grounding is not None and dev.features is not None:
        gallery = model.grounding.embed_images(dev.features.to(model.device))
        metrics |= retrieval(torch.cat(captions), gallery, torch.cat(images))
    return metrics


def dev_loss(metrics: Mapping[str, float]) -> float:
    """The one number by which epochs and restarts are chosen."""
    return metrics["dev_loss" if "dev_loss" in metrics else "dev_perplexity"]


def retrieval(captions: Tensor, gallery: Tensor, images: Tensor) -> dict[str, float]:
    """The percentage of captions whose own image ranks first, or in the first ten. Ties lose."""
    ranks = []
    for some, own in zip(captions.split(1024), images.split(1024), strict=True):
        scores = some @ gallery.T
        ranks.append((scores >= scores.gather(1, own[:, None])).sum(1))
    rank = torch.cat(ranks)
    recalls = {f"recall_at_{k}": 100 * float((rank <= k).float().mean()) for k in (1, 10)}
    return recalls | {"chance_at_10": 100 * min(10 / len(gallery), 1)}


def _write_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    write_text(path, "".join(f"{json.dumps(row)}\n" for row in rows))


def _describe(row: dict[str, float]) -> str:
    parts = {
        "train_loss": "loss {train_loss:.2f}",
        "dev_perplexity": "dev perplexity {dev_perplexity:.2f}",
        "dev_loss": "dev loss {dev_loss:.2f}",
        "recall_at_10": "image recall@10 {recall_at_10:.1f}% (chance {chance_at_10:.1f}%)",
        "seconds": "{seconds:.0f} s in all",
    }
    return ", ".join(text for key, text in parts.items() if key in row).format_map(row)


@contextmanager
def _deferring(received: list[int]) -> Iterator[None]:
    """Put off Ctrl-C or SIGTERM until training has saved. A second one is delivered at once."""
    restoring = ExitStack()

    def note(number: int, _: object) -> None:
        received.append(number)
        restoring.close()

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                restoring.callback(signal.signal, number, signal.signal(number, note))
    try:
        yield
    finally:
        restoring.close()
        if received:
            signal.raise_signal(received[0])
