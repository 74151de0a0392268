"""Refusing an output that would destroy an input or a model, or become part of a corpus."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import corpora
from corpora import InputError

_MANIFEST = "model.json"
_MODEL_FILES = (_MANIFEST, "*.safetensors", "metrics.jsonl", "monitor.jsonl")


def check_output(option: str, path: Path, inputs: Iterable[str | Path]) -> None:
    """Raise ``InputError`` unless ``path`` is safe to write. ``inputs`` are corpora or files."""
    place = path.expanduser().resolve()
    if place.exists() and not (place.is_file() or place.is_dir()):
        return
    if (place.parent / _MANIFEST).is_file() and any(map(place.match, _MODEL_FILES)):
        raise InputError(f"{option} {path} would overwrite part of a model. Choose another name.")
    read = (each for spec in inputs for each in _read_for(spec))
    for each in (*read, *corpora.registered_folders()):
        if each.is_dir() and place.is_relative_to(each.resolve()):
            raise InputError(
                f"{option} {path} lies in {each}, so it would be read as part of that corpus. "
                "Write it somewhere else."
            )
        if place.exists() and each.exists() and place.samefile(each):
            raise InputError(f"{option} {path} would overwrite the input {each}. Rename it.")


def _read_for(spec: str | Path) -> Iterator[Path]:
    """What is read for a corpus, a file or a model. Whatever is wrong with it is found later."""
    with suppress(ValueError, KeyError, TypeError, OSError):
        if (manifest := Path(spec).expanduser() / _MANIFEST).is_file():
            yield Path(json.loads(manifest.read_bytes())["vectors"]["path"])
        else:
            yield from [Path("/dev/stdin")] if str(spec) == "-" else corpora.corpus_paths(spec)
