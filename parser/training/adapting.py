"""Adapting a parser to new text with no trees: a chain of models, each taught by earlier ones."""

import json
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpora import Corpus
from corpora.support.atomic import write_text
from corpora.support.decoding import read_json
from corpora.support.digests import digest
from corpora.support.errors import check_version, located
from parser import checkpoint
from parser.inference.parsing import Parser, load
from parser.presets import resolve_settings
from parser.settings import Settings
from parser.training.runs import several, train
from parser.training.text import Source, bare_corpus

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FOLDER = "stages"


#: Each stage's name and family. Each is taught by the one before it.
STAGES = {"grammar": "n-pcfg", "span": "span", "self-taught": "span", "final": "span"}
# A head that is trained briefly keeps what its teacher does regularly, and misses its errors.
_BRIEFLY = {"learning_rate": 1e-3, "dropout": 0.5, "boundary_size": 48}
# A stage repeats a short text to see so many sentences, and a head takes a sample of a long one.
_SENTENCES, _MOST_EPOCHS = 30_000, 20
_LEAN = 0.4


def adapt(
    model: str | Path,
    text: Source | Sequence[Source],
    out: str | Path,
    *,
    encoder: str | None = None,
    vectors: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Parser:
    """Make a parser for new text from a trained one. Call it again to go on after a stop.

    Args:
        model: The folder of the parser to start from, or ``english`` or ``multilingual``.
        text: One corpus or several, by name or path, or loaded. Trees and tags are not read.
        out: The folder for the new parser. The earlier stages' models are in its ``stages``.
        encoder: The text encoder's name on the hub, or its folder; by default that of ``model``,
            or else a small English one.
        vectors: Word vectors for the grammars of the chain; by default those of ``model``, if any.
        overrides: Settings to change in every stage.
        seed: Decides each stage's first weights and the order of its batches.
        device: ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``.
    """
    start, folder = checkpoint.locate(model), Path(out)
    origin, weights = checkpoint.read_model(start)
    vectors = vectors or (origin.vectors.path if origin.vectors else None)
    changes = {**(overrides or {}), **({"encoder": encoder} if encoder else {})}
    lean = changes.pop("teacher_lean", None)
    corpus = bare_corpus(several(text))
    epochs = min(max(round(_SENTENCES / (len(corpus) or 1)), 1), _MOST_EPOCHS)
    recipes = _recipes(origin.settings, {"epochs": epochs, **changes})
    inputs = {
        "model": checkpoint.checksum(weights.state_dict()),
        "text": digest([(each.words, each.punctuation) for each in corpus]),
        "settings": digest(sorted(changes.items()), lean),
        "seed": seed,
    }
    _claim(folder, inputs)

    places = [start, *(folder / FOLDER / name for name in list(STAGES)[:-1]), folder]
    for number, (name, family) in enumerate(STAGES.items(), 1):
        began, place, settings = time.monotonic(), places[number], recipes[family]
        title = f"Stage {number} of {len(STAGES)}, {name}"
        if (place / checkpoint.MANIFEST).exists() and checkpoint.read_manifest(place).finished:
            logger.info("%s: done earlier", title)
            continue
        teacher = load(places[number - 1], device=device, vectors=vectors)
        if name == "span":
            leaning = {"teacher_lean": _lean_of(teacher, corpus) if lean is None else lean}
            settings = resolve_settings(base=settings, overrides=leaning)
        part, words = (_sample(corpus, _SENTENCES), None) if settings.encoder else (corpus, vectors)
        train(
            part,
            place,
            settings=settings,
            vectors=words,
            teachers=[teacher],
            seed=seed,
            device=device,
            resume=True,
        )
        logger.info("%s: done in %.0f s", title, time.monotonic() - began)
    return load(folder, device=device)


def _recipes(origin: Settings, changes: Mapping[str, Any]) -> dict[str, Settings]:
    """The settings of each family's stages."""
    kept = origin.model_dump(include={"encoder", "encoder_layer"}, exclude_none=True)
    kept = {} if "encoder" in changes else kept
    return {
        "n-pcfg": resolve_settings("n-pcfg", "guided", overrides={**changes, "encoder": None}),
        "span": resolve_settings("span", overrides={**_BRIEFLY, **kept, **changes}),
    }


def _sample(corpus: Corpus, size: int) -> Corpus:
    """Evenly spaced sentences, so that all stages and seeds share their encoder states."""
    size = min(size, len(corpus))
    return replace(corpus, sentences=tuple(corpus[k * len(corpus) // size] for k in range(size)))


def _lean_of(grammar: Parser, corpus: Corpus) -> float:
    """To the right if more of the grammar's phrases end their sentence than start it."""
    tables = grammar.span_probabilities(_sample(corpus, 500))
    rightwards = sum(table[:, -1].sum() - table[0].sum() for table in tables) >= 0
    logger.info("The grammar branches to the %s", "right" if rightwards else "left")
    return _LEAN if rightwards else -_LEAN


def _claim(folder: Path, inputs: Mapping[str, Any]) -> None:
    """Record what the stages are made from, or check that it has not changed."""
    path = folder / FOLDER / "inputs.json"
    if not (path.exists() and any(folder.rglob("*.safetensors"))):
        if (folder / checkpoint.MANIFEST).exists():
            raise located(folder, None, "it already holds a model", "Give another --out")
        write_text(path, json.dumps({"format_version": FORMAT_VERSION, **inputs}, indent=1))
    earlier = read_json(path)
    check_version(path, earlier.get("format_version"), FORMAT_VERSION)
    if changed := [key for key in inputs if earlier.get(key) != inputs[key]]:
        cause = f"it holds an adaptation that differs in its {' and '.join(changed)}"
        raise located(folder, None, cause, "Repeat the first command, or give another --out")
