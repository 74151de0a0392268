"""The registry: one JSON file that says where each named corpus lies and how to read it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from corpora.catalogue.random_splits import with_random_splits
from corpora.layouts import find_layout
from corpora.layouts.layout import Layout
from corpora.support.atomic import write_text
from corpora.support.decoding import UTF8_OR_CP1252, read_json
from corpora.support.errors import check_version, located
from corpora.support.home import data_folder
from corpora.support.locks import locked
from corpora.trees.reading import DEFAULTS, Reading

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Registration:
    """The arguments that a corpus was registered with. Paths are absolute.

    ``copies_in_train`` is false for random splits of version 1, which hold out repeated sentences.
    """

    path: str
    format: str | None = None
    splits: str | None = None
    seed: int | None = None
    note: str | None = None
    encoding: str | None = None
    language: dict[str, Any] | None = None
    copies_in_train: bool | None = None
    gold_key: str | None = None
    span_ends: str | None = None

    def layout(self, name: str, reading: Reading = DEFAULTS, *, store: bool = True) -> Layout:
        """What the path holds now. Random splits that are dealt are kept if ``store``."""
        path = Path(self.path)
        if not path.exists():
            remedy = f"Register its new place: analysis corpus add {name} PATH --replace"
            raise located(path, None, f"the corpus {name!r} is no longer here", remedy)
        splits = Path(self.splits) if self.splits else None
        stored = Reading(self.encoding, self.format, self.language, gold_key=self.gold_key)
        reading = reading.over(replace(stored, span_ends=self.span_ends))
        layout = find_layout(path, reading, name, splits)
        if self.seed is not None:
            if layout.split_lists or any(
                d.split or d.format == "karpathy" for d in layout.documents
            ):
                raise located(path, None, "it has splits of its own", "Leave out --random-splits")
            layout = with_random_splits(layout, self.seed, name, store=store)
            layout = replace(layout, copies_in_train=bool(self.copies_in_train))
        return replace(layout, notes=(*layout.notes, self.note)) if self.note else layout


def _path() -> Path:
    return data_folder() / "corpora.json"


def read_registry() -> dict[str, Registration]:
    """Every registered corpus, by name."""
    path = _path()
    if not path.exists():
        return {}
    content = read_json(path)
    try:
        check_version(path, content["format_version"], FORMAT_VERSION)
        entries = content["corpora"]
        if content["format_version"] == 1:
            entries = {name: _migrated(fields) for name, fields in entries.items()}
        return {name: Registration(**fields) for name, fields in entries.items()}
    except (AttributeError, KeyError, TypeError) as error:
        remedy = "Delete it and register the corpora again"
        raise located(path, None, "the registry is damaged", remedy) from error


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """An entry of version 1, with the rules that it was read by."""
    dealt = {"copies_in_train": False} if fields.get("seed") is not None else {}
    return fields | dealt | {"encoding": fields.get("encoding") or UTF8_OR_CP1252}


@contextmanager
def changing_registry() -> Iterator[dict[str, Registration]]:
    """Yield the registry under a lock, and save it afterwards."""
    path = _path()
    with locked(path.with_suffix(".lock")):
        registry = read_registry()
        yield registry
        corpora = {name: asdict(registry[name]) for name in sorted(registry)}
        content = {"format_version": FORMAT_VERSION, "corpora": corpora}
        write_text(path, json.dumps(content, indent=2) + "\n")
