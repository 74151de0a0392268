"""Training into a folder: starting, resuming or adapting, and refusing to mix two runs."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora import Corpus, Language
from corpora.catalogue.outputs import check_output
from corpora.counting import Seen
from corpora.support.atomic import locked
from corpora.support.errors import InputError, located
from corpora.support.home import user_path
from corpora.trees.reading import Reading, resolved
from parser import checkpoint
from parser.families import UnknownFamilyError
from parser.inference.parsing import Parser, load, resolve_device
from parser.settings import Settings
from parser.training.epochs import STARTS, Monitor, Training
from parser.training.preparation import Inputs, Prepared
from parser.training.stepping import try_out
from parser.training.teachers import Teacher
from parser.training.text import CorpusLike, gather_text


def train(
    corpus: CorpusLike,
    out: str | Path,
    *,
    settings: Settings | None = None,
    vectors: str | Path | None = None,
    features: str | Path | None = None,
    unpaired: Sequence[CorpusLike] = (),
    dev: CorpusLike | None = None,
    init: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
    resume: bool = False,
    teachers: Sequence[Teacher] = (),
    monitor: Monitor | None = None,
    monitor_every: int | None = None,
    encoder_revision: str | None = None,
    reading: Reading | None = None,
) -> Parser:
    """Train a parser into the folder ``out``, and return its best epoch by the dev loss.

    Args:
        corpus: The text to learn from, by name or path, loaded, or as a list of sentences or
            trees. It needs no trees.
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
        teachers: Whose spans to learn from. Each is a model or its folder, a file or list of trees
            for the training text, or ``"gold"`` for the corpus's own trees.
        monitor: Gets the parser as it is during training, and returns numbers for
            ``monitor.jsonl``; ``analysis.monitor`` makes one. It changes nothing.
        monitor_every: The updates between two such calls; by default a fifth of an epoch.
        encoder_revision: The commit of a span parser's encoder; by default the cached or newest.
        reading: The options for reading corpora, vectors and teachers' trees.
    """
    reading, started, folder = resolved(reading), time.monotonic(), user_path(out)
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed cannot be {seed}. Give a number from 0 up.")
    origin = checkpoint.read_model(checkpoint.locate(init)) if init else None
    settings = settings or (origin.manifest.settings if origin else Settings())
    place, unpaired, teachers = resolve_device(device), several(unpaired), several(teachers)
    inputs = Inputs(settings, vectors, features, teachers, origin, encoder_revision, seed, place)
    try_out(settings)
    check_output("--out", folder, [corpus, dev, *unpaired])
    earlier = _earlier_run(folder, resume)
    language = origin.manifest.language if origin else Language()
    text = gather_text(corpus, unpaired, dev, settings, reading, language)
    prepared = Prepared(text, inputs, earlier)
    manifest = prepared.manifest
    busy = f"{folder}: another process is training here. Wait for it, or give another --out."
    with locked(folder / ".lock", refusal=busy):
        if earlier := _earlier_run(folder, resume):
            _check_same_run(folder, earlier, manifest)
            manifest.starts = earlier.starts
        if not (earlier and earlier.finished):
            checkpoint.write_manifest(folder, manifest)
            inherited = [checkpoint.read_seen(checkpoint.locate(init))] if init else []
            checkpoint.write_seen(folder, Seen.union([prepared.seen, *inherited]))
            Training(prepared, started, monitor, monitor_every).run(folder)
        if settings.restarts > 1:
            shutil.rmtree(folder / STARTS, ignore_errors=True)
        for leftover in (folder / checkpoint.RESUME, *folder.glob(".partial-*.safetensors")):
            leftover.unlink(missing_ok=True)
    return load(folder, device=device, vectors=manifest.vectors.path if manifest.vectors else None)


def several(values: Any) -> Any:
    """A list of inputs, for which one may stand."""
    return [values] if isinstance(values, str | Path | Parser | Corpus) else values


def _earlier_run(folder: Path, resume: bool) -> checkpoint.Manifest | None:
    """The run in a folder. One that failed before it saved anything does not count."""
    states = (checkpoint.WEIGHTS, checkpoint.RESUME, f"{STARTS}/*/{checkpoint.RESUME}")
    saved = any(file for pattern in states for file in folder.glob(pattern))
    if (folder / checkpoint.MANIFEST).exists():
        try:
            manifest = checkpoint.read_manifest(folder)
        except UnknownFamilyError:
            if not saved:
                return None
            remedy = (
                f"Give another --out, or its code as --model {folder / checkpoint.SOURCE}:CLASS"
            )
            raise located(folder, None, "it holds a run of other code", remedy) from None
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
    changes = [f"{k} was {was[k]!r}, not {now[k]!r}" for k in was if was[k] != now.get(k, was[k])]
    if old.data.fingerprint != new.data.fingerprint and not changes:
        changes.append("its text or image features were different, or its teachers")
    if (old.vectors and old.vectors.digest) != (new.vectors and new.vectors.digest):
        changes.append("its word vectors were different")
    if old.adapted_from != new.adapted_from:
        changes.append("it started from different weights")
    if changes:
        remedy = "Repeat the first command, or give another --out (with --init to build on it)"
        raise located(folder, None, f"it holds another run: {'; '.join(changes[:4])}", remedy)
