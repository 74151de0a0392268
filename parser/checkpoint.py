"""A model's folder: what it holds, and reading and writing each of its files."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import BaseModel, SerializeAsAny, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from corpora import Language, file_fingerprint
from corpora.counting import UNKNOWN, Seen
from corpora.support.atomic import replacing, write_text
from corpora.support.decoding import UTF8_OR_CP1252
from corpora.support.errors import InputError, check_version, located
from corpora.support.home import user_path
from parser.families import CODE, UnknownFamilyError
from parser.models.lexicon import PretrainedLexicon
from parser.models.model import Model, Symbols, seeded_model
from parser.settings import Settings

FORMAT_VERSION = 4
MANIFEST = "model.json"
WEIGHTS = "model.safetensors"
SEEN = "model.seen.safetensors"
SOURCE = "model.code.py"
RESUME = "resume.safetensors"
METRICS = "metrics.jsonl"
MONITOR = "monitor.jsonl"
BUNDLED = Path(__file__).parent / "bundled"
_RESTORE = "Restore it from a copy, or train again into a new folder"


class DataRecord(BaseModel):
    corpus: str
    fingerprint: str
    sentences: int
    mean_length: float
    feature_size: int


class VectorRecord(BaseModel):
    path: str
    digest: str
    width: int
    numbers: bool = False  # whether N has a number's vector; in version 1 it has the letter's
    encoding: str | None = UTF8_OR_CP1252  # versions 1 and 2 did not need one to be named


class EncoderRecord(BaseModel):
    name: str
    revision: str
    layer: int


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    finished: bool = False
    settings: SerializeAsAny[Settings]
    seed: int
    data: DataRecord
    vectors: VectorRecord | None
    adapted_from: str | None
    encoder: EncoderRecord | None = None
    teachers: tuple[str, ...] = ()
    supervised: bool | None = False  # None if a teacher's trees are of unknown origin
    starts: tuple[float, ...] = ()  # with restarts, the dev loss that each was judged by
    symbols: Symbols | None = None
    vocabulary: tuple[str, ...]
    language: Language = Language()


class Checkpoint(NamedTuple):
    manifest: Manifest
    model: Model


def locate(model: str | Path, base: Path = Path()) -> Path:
    """A model's folder. A bundled parser's name means it, unless a model in ``base`` has that."""
    path = user_path(model)
    is_bundled = path.parts == (path.name,) and (BUNDLED / path / MANIFEST).is_file()
    return BUNDLED / path if is_bundled and not (base / path / MANIFEST).exists() else path


def fingerprint(folder: Path) -> str:
    """What a calibration, or a corpus's stored trees, know a model's weights by."""
    return file_fingerprint(folder / WEIGHTS)[:12]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    if code := CODE.get(manifest.settings.model):
        with replacing(folder / SOURCE) as temporary:
            temporary.write_bytes(code.source)
    write_text(folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        remedy = "Give the folder that 'analysis train --out' made"
        raise located(folder, None, f"there is no {MANIFEST} here", remedy)
    try:
        stored = json.loads(path.read_bytes())
        check_version(path, stored["format_version"], FORMAT_VERSION)
        if stored["format_version"] < 3:
            _migrate_to_3(stored)
        settings = Settings(**stored["settings"])
        return Manifest(**stored | {"format_version": FORMAT_VERSION, "settings": settings})
    except UnknownFamilyError:
        raise UnknownFamilyError(
            f"{folder}: its model {stored['settings']['model']!r} needs code that runs only if you "
            "name it. Add --code FILE, or call parser.run_code(FILE), with the unchanged file that "
            f"it was trained with. A copy should be in {folder / SOURCE}; read that first."
        ) from None
    except InputError:
        raise
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise located(path, None, f"it is damaged at {place!r}", _RESTORE) from None
    except (ValueError, KeyError, TypeError) as error:
        raise located(path, getattr(error, "lineno", None), "it is damaged", _RESTORE) from None


def _migrate_to_3(stored: dict[str, Any]) -> None:
    if (stored.get("teachers") or stored["adapted_from"]) and not stored.get("supervised"):
        stored["supervised"] = None  # it said False where that was not known
    if stored["settings"]["model"] == "simple-pcfg":
        stored["settings"].setdefault("networks", "c-pcfg")


def checksum(tensors: dict[str, Tensor]) -> str:
    """A digest of CPU tensors; safetensors itself notices only a damaged header."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].contiguous().numpy().data)
    return digest.hexdigest()


def write_tensors(path: Path, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
    """Tensors from any device, and JSON facts about them, in one file that changes at once."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    about = {"format_version": FORMAT_VERSION, "sha256": checksum(tensors), "facts": facts}
    with replacing(path) as temporary:
        temporary.write_bytes(save(tensors, {"about": json.dumps(about)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["about"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        version, expected, facts = about["format_version"], about["sha256"], about["facts"]
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise located(path, None, f"it is damaged ({error})", _RESTORE) from None
    check_version(path, version, FORMAT_VERSION)
    if checksum(tensors) != expected:
        raise located(path, None, "it is damaged (its checksum is wrong)", _RESTORE)
    return tensors, facts


def write_seen(folder: Path, seen: Seen) -> None:
    hashes = torch.tensor(seen.hashes.view("<i8"))
    write_tensors(folder / SEEN, {"hashes": hashes}, {"complete": seen.complete})


def read_seen(folder: Path) -> Seen:
    """The sentences that went into a model. Versions 1 and 2 did not record them."""
    if not (folder / SEEN).exists():
        return UNKNOWN
    tensors, facts = read_tensors(folder / SEEN)
    return Seen(tensors["hashes"].numpy().view("<u8"), facts["complete"])


def read_model(folder: Path) -> Checkpoint:
    """The best model so far, on the CPU."""
    manifest, path = read_manifest(folder), folder / WEIGHTS
    if not path.is_file():
        if manifest.finished:
            raise located(path, None, "it is missing", _RESTORE)
        raise located(
            folder, None, "no epoch has ended yet", "Go on with 'analysis train --resume'"
        )
    tensors, _ = read_tensors(path)
    size = len(manifest.vocabulary)
    try:
        words: int | PretrainedLexicon = size
        if manifest.vectors:
            frozen = torch.empty(size, manifest.vectors.width)
            words = PretrainedLexicon(frozen, tensors["lexicon.slots"] < 0)
        width = manifest.data.feature_size
        model = seeded_model(manifest.settings, words, width, 0, manifest.symbols)
        model.load_state_dict(tensors)
    except (RuntimeError, KeyError):
        raise located(path, None, f"its weights do not fit {MANIFEST}", _RESTORE) from None
    return Checkpoint(manifest, model)


def check_vectors(record: VectorRecord, moved_to: str | Path | None) -> str:
    """The path of the model's vector file, if it is still there and still the same."""
    path = record.path if moved_to is None else str(moved_to)
    remedy = "Give the file that the model was trained with as --vectors"
    try:
        found = file_fingerprint(path)
    except InputError:
        if moved_to is not None:
            raise
        raise located(path, None, "the model's word vectors are no longer here", remedy) from None
    if found != record.digest:
        cause = f"these are not the {record.width}-d vectors that the model was trained with"
        raise located(path, None, cause if moved_to else f"the file has changed: {cause}", remedy)
    return path
