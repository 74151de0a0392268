"""Adapting a parser to new text with no trees: a chain of models, each taught by earlier ones."""

import json
import logging
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from corpora.support.atomic import write_text
from corpora.support.decoding import read_json
from corpora.support.devices import fast_products
from corpora.support.digests import digest
from corpora.support.errors import check_version, located
from parser import checkpoint
from parser.inference.parsing import Parser, load
from parser.presets import resolve_settings
from parser.settings import Settings
from parser.training.runs import several, train
from parser.training.teachers import Labelling, label
from parser.training.text import Source, bare_corpus, gather_text

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
START = "start"
FOLDER = "stages"


class Stage(NamedTuple):
    name: str
    model: str
    teachers: tuple[str, ...]


STAGES = (
    Stage("grammar", "n-pcfg", (START,)),
    Stage("span", "span", ("grammar",)),
    Stage("self-taught", "span", ("span",)),
)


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
    folders = {stage.name: Path(out) / FOLDER / stage.name for stage in STAGES}
    folders |= {START: checkpoint.locate(model), STAGES[-1].name: Path(out)}
    origin, weights = checkpoint.read_model(folders[START])
    vectors = vectors or (origin.vectors.path if origin.vectors else None)
    recipes = _recipes(origin.settings, encoder, overrides or {})
    corpus = bare_corpus(several(text))
    inputs = {
        "model": checkpoint.checksum(weights.state_dict()),
        "text": digest([(each.words, each.punctuation) for each in corpus]),
        "settings": {
            name: each.model_dump(mode="json", exclude_defaults=True)
            for name, each in recipes.items()
        },
        "seed": seed,
    }
    parts = gather_text(corpus, (), None, recipes["span"])
    _claim(Path(out), inputs)

    @cache
    def labelling(name: str) -> Labelling:
        teacher = load(folders[name], device=device, vectors=vectors)
        with fast_products(recipes["span"].fast_products):
            return label(name, teacher, [parts.train, parts.dev])

    for number, (name, family, teachers) in enumerate(STAGES, 1):
        began, place = time.monotonic(), folders[name]
        title = f"Stage {number} of {len(STAGES)}, {name}, taught by {' and '.join(teachers)}"
        if (place / checkpoint.MANIFEST).exists() and checkpoint.read_manifest(place).finished:
            logger.info("%s: done earlier", title)
            continue
        train(
            corpus,
            place,
            settings=recipes[family],
            vectors=None if family == "span" else vectors,
            teachers=list(map(labelling, teachers)),
            seed=seed,
            device=device,
            resume=True,
        )
        logger.info("%s: done in %.0f s", title, time.monotonic() - began)
    return load(out, device=device)


def _recipes(
    origin: Settings, encoder: str | None, overrides: Mapping[str, Any]
) -> dict[str, Settings]:
    """The settings of each family's stages."""
    own = {key: value for key, value in overrides.items() if key != "encoder"}
    encoder = encoder or overrides.get("encoder")
    kept = origin.model_dump(include={"encoder", "encoder_layer"}, exclude_none=True)
    chosen = {"encoder": encoder} if encoder else kept
    return {
        "n-pcfg": resolve_settings("n-pcfg", "guided", overrides=own),
        "span": resolve_settings("span", overrides=chosen | own),
    }


def _claim(folder: Path, inputs: Mapping[str, Any]) -> None:
    """Record what the stages are made from, or check that it has not changed."""
    path = folder / FOLDER / "inputs.json"
    if not path.exists():
        if (folder / checkpoint.MANIFEST).exists():
            raise located(folder, None, "it already holds a model", "Give another --out")
        write_text(path, json.dumps({"format_version": FORMAT_VERSION, **inputs}, indent=1))
    earlier = read_json(path)
    check_version(path, earlier.get("format_version"), FORMAT_VERSION)
    if changed := [key for key in inputs if earlier.get(key) != inputs[key]]:
        cause = f"it holds an adaptation that differs in its {' and '.join(changed)}"
        raise located(folder, None, cause, "Repeat the first command, or give another --out")
