"""What needs the parser: loading models, and the jobs that train one or parse a target with it."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import analysis
import corpora
import parser
from analysis.scoring.grid import Models, name_models
from analysis.study.data import Data, load_corpus, load_vocabulary
from analysis.study.job import Job
from corpora import Corpus, InputError
from corpora.support.atomic import write_text
from parser.families import Code

GOLD = "gold"
MODEL = "model"
TREES = "trees.txt"


def load_models(models: Models, device: str) -> dict[str, list[Any]]:
    """The parsers that an analysis is asked to run, by system."""
    return {
        name: [parser.load(m, device=device) if isinstance(m, str | Path) else m for m in seeds]
        for name, seeds in name_models(models).items()
    }


def with_code(files: Sequence[Code], work: Callable[..., Any], *arguments: Any) -> Any:
    """Work with the user's files as they were when the study began, whatever is edited since."""
    for code in files:
        code.run()
    return work(*arguments)


def train(
    folder: Path,
    device: str,
    *,
    texts: Sequence[Data],
    unpaired: Sequence[Data],
    dev: Data | None,
    settings: Mapping[str, Any],
    vectors: Data | None,
    features: Data | None,
    teachers: Sequence[Data | str] = (),
    monitor: Data | None = None,
    convention: str = "paper",
    **options: Any,
) -> dict[str, Any]:
    """Train, or go on from the checkpoint. The ``options`` are those of ``parser.train``."""
    training = _pooled(texts)
    held = _pooled([dev]).dev_for(training) if dev else None
    parser.train(
        training,
        folder / MODEL,
        settings=parser.Settings(**settings),
        vectors=vectors.spec if vectors else None,
        features=features.spec if features else None,
        unpaired=[_pooled([text]) for text in unpaired],
        dev=held or None,
        device=device,
        resume=True,
        teachers=[each.spec if isinstance(each, Data) else each for each in teachers],
        monitor=analysis.monitor(monitor.spec, convention=convention, reading=monitor.reading)
        if monitor
        else None,
        reading=texts[0].reading,
        **options,
    )
    return about_model(folder / MODEL)


def adapt(
    folder: Path,
    device: str,
    *,
    model: Job | Data,
    texts: Sequence[Data],
    settings: Mapping[str, Any],
    seed: int,
) -> dict[str, Any]:
    """Adapt a model to the texts, or go on with that."""
    origin = model.folder / MODEL if isinstance(model, Job) else model.spec
    parser.adapt(
        origin, _pooled(texts), folder / MODEL, overrides=settings, seed=seed, device=device
    )
    return about_model(folder / MODEL)


def take(folder: Path, device: str, *, model: Job | Data, stage: str = "") -> dict[str, Any]:
    """Copy a trained model, so that the study's folder holds all that its results rest on."""
    origin = model.folder / MODEL / "stages" / stage if isinstance(model, Job) else Path(model.spec)
    if stage and not origin.exists():
        raise InputError(
            f"This adaptation has no stage {stage}, since its first parser goes on from its own "
            'weights. Give stage = "self-taught", or leave that key out.'
        )
    parser.load(origin, device="cpu")
    (folder / MODEL).mkdir(exist_ok=True)
    for file in origin.glob("model.*"):
        shutil.copyfile(file, folder / MODEL / file.name)
    return about_model(folder / MODEL)


def about_model(folder: Path) -> dict[str, Any]:
    """A model's training text, what it had that a plain grammar has not, and its curves."""
    card = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    return {
        "training": _rows(folder / "metrics.jsonl"),
        "monitor": _rows(folder / "monitor.jsonl"),
        "mean_length": card["data"]["mean_length"],
        "corpus": card["data"]["corpus"],
        "model": card["settings"]["model"],
        "encoder": (card.get("encoder") or {}).get("name"),
        "transferable": card["vectors"] is not None,
    }


def _rows(file: Path) -> list[dict[str, Any]]:
    return [*map(json.loads, file.read_bytes().splitlines())] if file.exists() else []


def parse(
    folder: Path,
    device: str,
    *,
    model: Job,
    vectors: Data | None,
    target: Data,
    vocabulary: Data | None,
    embeddings: str | None,
    **options: Any,
) -> dict[str, Any]:
    """Write a tree for each sentence of the target; return how the model covers its words."""
    loaded = _load(model.folder / MODEL, device, vectors)
    sentences = load_corpus(target).sentences
    known = load_vocabulary(vocabulary) if vocabulary else None
    trees = loaded.parse(sentences, embeddings=embeddings, vocabulary=known, **options)
    write_text(folder / TREES, "".join(f"{corpora.write_brackets(tree)}\n" for tree in trees))
    coverage = loaded.coverage(sentences, embeddings=embeddings, vocabulary=known)
    return {
        "embeddings": coverage.strategy,
        "vocabulary": coverage.vocabulary.words,
        "coverage": {
            **{f"{kind}_types": count for kind, count in coverage.types.items()},
            **{f"{kind}_tokens": count for kind, count in coverage.tokens.items()},
            "unknown_type_rate": coverage.unknown_type_rate,
            "unknown_token_rate": coverage.unknown_token_rate,
        },
    }


def has_vectors(parse: Job) -> bool:
    """Whether a finished parse was made with pretrained word vectors."""
    model = parse.needs[0].record()["result"]
    return model.get("transferable", parse.inputs["vectors"] is not None)


@lru_cache(maxsize=1)
def _load(model: Path, device: str, vectors: Data | None) -> "parser.Parser":
    return parser.load(model, device=device, vectors=vectors.spec if vectors else None)


def _pooled(texts: Sequence[Data]) -> Corpus:
    """The texts as one corpus."""
    parts = [load_corpus(text) for text in texts]
    sentences = tuple(each for part in parts for each in part)
    name = " + ".join(part.name for part in parts)
    return replace(parts[0], name=name, sentences=sentences)
