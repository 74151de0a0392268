"""Training into a folder: starting, resuming or adapting, and refusing to mix two runs."""

import time
from collections.abc import Sequence
from pathlib import Path

from corpora.support.errors import InputError, located
from corpora.support.locks import locked
from parser import checkpoint
from parser.devices import resolve_device
from parser.inference.parsing import Parser, load
from parser.settings import Settings
from parser.training.epochs import Run
from parser.training.examples import Source, gather_text
from parser.training.interruption import deferred_signals
from parser.training.preparation import check_parts, prepare


def train(
    corpus: Source,
    out: str | Path,
    *,
    settings: Settings | None = None,
    vectors: str | Path | None = None,
    features: str | Path | None = None,
    unpaired: Sequence[Source] = (),
    dev: Source | None = None,
    init: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
    resume: bool = False,
) -> Parser:
    """Train a grammar into the folder ``out``, and return its best epoch by dev perplexity.

    Args:
        corpus: The text to learn from, by name or path, or loaded. It needs no trees.
        out: The folder for the model.
        settings: As ``resolve_settings`` gives them; by default those of ``init``, or the paper's.
        vectors: A file of word vectors. They stay frozen, and make the model transferable.
        features: A file of image features, for a ``vc-pcfg``.
        unpaired: More text, which has no images.
        dev: The text that chooses the epoch; by default the dev split, or a held-out share.
        init: The folder of a trained model to start from.
        seed: Decides the first weights and the order of the batches.
        device: ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``.
        resume: Start, continue or just load the run in ``out``, whichever is due.
    """
    started, folder, place = time.monotonic(), Path(out), resolve_device(device)
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed cannot be {seed}. Give a number from 0 up.")
    source = None if init is None else checkpoint.read_model(Path(init))
    settings = settings or (source[0].settings if source else Settings())
    check_parts(settings, vectors, features, source[0] if source else None)
    _earlier_run(folder, resume)
    extra = [unpaired] if isinstance(unpaired, str | Path) else unpaired
    text = gather_text(corpus, extra, dev, settings)
    prepared = prepare(text, settings, vectors, features, seed, source)
    manifest = prepared.manifest
    busy = f"{folder}: another process is training here. Wait for it, or give another --out."
    with locked(folder / ".lock", refusal=busy):
        if earlier := _earlier_run(folder, resume):
            _check_same_run(folder, earlier, manifest)
        if not (earlier and earlier.finished):
            checkpoint.write_manifest(folder, manifest)
            prepared.model.to(place)
            run = Run(prepared, folder, started)
            with deferred_signals() as interrupted:
                finished = run.finish(interrupted)
            if not finished:  # the signal's own handler chose to let the program go on
                raise KeyboardInterrupt
            checkpoint.write_manifest(folder, manifest.model_copy(update={"finished": True}))
        for leftover in (folder / checkpoint.RESUME, *folder.glob(".partial-*.safetensors")):
            leftover.unlink(missing_ok=True)
    return load(folder, device=device, vectors=manifest.vectors.path if manifest.vectors else None)


def _earlier_run(folder: Path, resume: bool) -> checkpoint.Manifest | None:
    """The run in a folder. One that failed before it saved anything does not count."""
    saved = any((folder / name).exists() for name in (checkpoint.WEIGHTS, checkpoint.RESUME))
    if (folder / checkpoint.MANIFEST).exists():
        manifest = checkpoint.read_manifest(folder)
        if not (saved or manifest.finished):
            return None
        if resume:
            return manifest
        remedy = "Add --resume to go on with it, or give another --out"
        raise located(folder, None, "it already holds a run", remedy)
    if saved:
        raise located(folder, None, "it already holds other weights", "Give another --out")
    return None


def _check_same_run(folder: Path, old: checkpoint.Manifest, new: checkpoint.Manifest) -> None:
    was, now = (each.settings.model_dump() | {"seed": each.seed} for each in (old, new))
    changes = [f"{key} was {was[key]!r}, not {now[key]!r}" for key in was if was[key] != now[key]]
    if old.data.fingerprint != new.data.fingerprint and not changes:
        changes.append("its text or image features were different")
    if (old.vectors and old.vectors.digest) != (new.vectors and new.vectors.digest):
        changes.append("its word vectors were different")
    if old.adapted_from != new.adapted_from:
        changes.append("it started from different weights")
    if changes:
        remedy = (
            "Repeat the first command, or give another --out (with --init to build on this one)"
        )
        raise located(folder, None, f"it holds another run: {'; '.join(changes[:4])}", remedy)
