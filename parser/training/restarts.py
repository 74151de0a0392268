"""Trying several starts briefly, and going on with the one whose dev loss is lowest."""

import logging
import shutil
from pathlib import Path

import numpy as np

from corpora.support.atomic import replacing
from parser import checkpoint
from parser.training.epochs import Run, Training
from parser.training.validation import dev_loss

logger = logging.getLogger(__name__)

STARTS = "starts"
# The state to resume from comes last, since it shows that the others are there.
_FILES = (checkpoint.WEIGHTS, checkpoint.METRICS, checkpoint.MONITOR, checkpoint.RESUME)


def best_start(training: Training, folder: Path) -> int:
    """The seed to go on with. Its state is left in the folder, and the losses in the manifest."""
    manifest = training.prepared.manifest
    settings = manifest.settings
    seeds = [
        manifest.seed,
        *np.random.SeedSequence(manifest.seed).generate_state(settings.restarts - 1).tolist(),
    ]
    if len(seeds) > 1 and not (folder / checkpoint.RESUME).exists():
        losses: list[float] = []
        for number, seed in enumerate(seeds, 1):
            place = folder / STARTS / str(number)
            if losses and training.out_of_time and not place.exists():
                break
            logger.info("Start %d of %d", number, len(seeds))
            run = Run(training, place, seed)
            run.train(min(settings.restart_epochs, settings.epochs))
            losses.append(dev_loss(run.position.best))
        manifest.starts = tuple(losses)
        checkpoint.write_manifest(folder, manifest)
        number = int(np.argmin(losses)) + 1
        logger.info("Going on with start %d", number)
        for file in (folder / STARTS / str(number) / name for name in _FILES):
            if file.exists():
                with replacing(folder / file.name) as temporary:
                    shutil.copyfile(file, temporary)
    return seeds[int(np.argmin(manifest.starts or 0))]
