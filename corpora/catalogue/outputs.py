"""Refusing an output that would destroy an input or a model, or become part of a corpus."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from corpora.catalogue.selection import look_up
from corpora.formats.vectors import read_rows
from corpora.support.atomic import corpus_that_reads, is_read_with
from corpora.support.errors import InputError
from corpora.support.home import data_folder, user_path

_MODEL_FILES = ("model.*", "*.safetensors", "metrics.jsonl", "monitor.jsonl")
_STORES = ("corpora.json", "splits", "trees", "downloads")


def check_output(option: str, path: str | Path, inputs: Iterable[object] = ()) -> None:
    """Raise ``InputError`` unless ``path`` is safe to write. ``inputs`` are corpora or files."""
    place = user_path(path).resolve()
    is_device = place.exists() and not (place.is_file() or place.is_dir())
    if not is_device and (harm := _harm(place, inputs)):
        raise InputError(f"{option} {path} {harm}. Write it somewhere else.")


def _harm(place: Path, inputs: Iterable[object]) -> str | None:
    in_model = (place.parent / "model.json").is_file() and any(map(place.match, _MODEL_FILES))
    if in_model or (place.is_file() and place.match("stages/inputs.json")):
        return "would overwrite part of a model"
    for folder in (place, *place.parents):  # a parser knows its encoder by all the folder's files
        if (folder / "config.json").is_file() and (folder / "tokenizer_config.json").is_file():
            return f"would change the text encoder in {folder}"
    if any(place.is_relative_to((data_folder() / each).resolve()) for each in _STORES):
        return "lies among the files of the registered corpora"
    if name := corpus_that_reads(place):
        return f"would be, or overwrite, part of the corpus {name!r}"
    for spec in (each for each in inputs if isinstance(each, str | Path)):
        found = look_up("/dev/stdin" if str(spec) == "-" else spec)
        source = found.path if found else None
        if source and not (source / "model.json").exists() and is_read_with(place, source):
            if source.is_dir():
                return f"lies in {source}, so it would be read as part of that corpus"
            return f"would overwrite the input {source}"
    with suppress(InputError, StopIteration):
        if place.is_file() and len(next(read_rows(place))[1]()) > 1:
            return "would overwrite word vectors, which a model may need"
    return None
