"""The bundled corpus ``sample``: generated captions with images, and sentences of six genres."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpora.sample.captions import describe
from corpora.sample.embeddings import image_features, word_vectors
from corpora.sample.scenes import Scene, draw_scene
from corpora.support.atomic import replacing, write_text
from corpora.support.digests import file_digest
from corpora.support.errors import InputError
from corpora.support.home import SAMPLE, VECTORS, cache_folder, download_folder, user_path
from corpora.support.locks import locked

NOTE = (
    "The sample corpus is synthetic and its trees are model-labelled: "
    "results on it are no evidence about real text."
)
_SOURCE = Path(__file__).parent
_SCENES = {"train": 500, "dev": 40, "test": 60}
_CAPTIONS_PER_SCENE = 5


def folder() -> Path:
    """The folder of ``sentences.jsonl``, ``vectors.txt`` and ``features.npz``, kept intact."""
    target = cache_folder() / f"sample-{file_digest(_SOURCE)[:12]}"  # so that none is stale
    record = target.with_suffix(".digest")

    def is_intact() -> bool:
        found = target.is_dir() and record.exists()
        return found and record.read_bytes() == file_digest(target).encode()

    if not is_intact():
        with locked(target.with_suffix(".lock")):
            if not is_intact():
                _write(target)
                write_text(record, file_digest(target))
    return target


def sample_or_path(path: str | Path, bundled: str) -> Path:
    """The path itself, a sample's file for the word ``sample``, or fetched vectors by name."""
    if (name := str(path)) == SAMPLE:
        return folder() / bundled
    if name not in VECTORS or Path(name).exists():
        return user_path(path)
    if not (file := download_folder(name) / VECTORS[name]).exists():
        raise InputError(
            f"The vectors {name!r} are not here yet. Run: analysis corpus fetch {name}"
        )
    return file


def _write(target: Path) -> None:
    rng = random.Random(0)
    scenes: dict[str, Scene] = {}
    records = []
    for split, count in _SCENES.items():
        for _ in range(count):
            image = f"scene-{len(scenes) + 1:03}"
            scenes[image] = draw_scene(rng)
            for number, tree in enumerate(describe(scenes[image], _CAPTIONS_PER_SCENE, rng)):
                records.append(_record(f"{image}#{number}", "captions", split, tree, image))
    records.extend(_written_records())

    topics = {image: scene.setting.name for image, scene in scenes.items()}
    vectors = word_vectors(
        (record["tree"], topics.get(record["image"], record["genre"])) for record in records
    )
    write_text(target / "sentences.jsonl", "".join(f"{json.dumps(each)}\n" for each in records))
    rows = (" ".join([word, *(f"{value:.3f}" for value in row)]) for word, row in vectors.items())
    write_text(target / "vectors.txt", "".join(f"{row}\n" for row in rows))
    features = np.stack([image_features(image, scene) for image, scene in scenes.items()])
    with replacing(target / "features.npz") as temporary:
        np.savez(temporary, ids=np.array(list(scenes)), features=features)


def _written_records() -> Iterator[dict]:
    """The other genres: a tree a line, of which two in five are for training."""
    for file in sorted(_SOURCE.glob("genres/*.mrg")):
        for number, tree in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
            split = "train" if number % 5 in (2, 4) else "test"
            yield _record(f"{file.stem}-{number:02}", file.stem, split, tree, None)


def _record(id: str, genre: str, split: str, tree: str, image: str | None) -> dict:
    return {"id": id, "genre": genre, "split": split, "image": image, "tree": tree}
