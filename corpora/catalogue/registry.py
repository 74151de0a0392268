"""The corpora that have names: those that are known, and those in the user's registry."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from corpora.layouts import find_layout
from corpora.layouts.layout import Layout
from corpora.layouts.splits import with_random_splits
from corpora.support.atomic import locked, write_text
from corpora.support.decoding import UTF8_OR_CP1252, read_json
from corpora.support.errors import InputError, check_version, located
from corpora.support.home import SAMPLE, VECTORS, registry_path
from corpora.trees.reading import DEFAULTS, Reading

KNOWN = tomllib.loads(Path(__file__).with_name("known.toml").read_text(encoding="utf-8"))
HOW_TO_GET = {
    name: each.get("advice", f"It is free:\n    analysis corpus fetch {name}")
    for name, each in KNOWN.items()
    if name not in VECTORS
}
NAME = r"\w[\w.+-]*"
SHORT_SUFFIX = "-l10"
SPEC = re.compile(rf"({NAME}?)({SHORT_SUFFIX})?(?:/([^/:]+))?(?::(\w+))?", re.IGNORECASE)
#: The registry is one JSON file that says where each corpus lies and how to read it.
FORMAT_VERSION = 2


class UnknownCorpusError(InputError):
    """Some corpora are neither registered nor paths. ``specs`` holds them as they were typed."""

    specs: tuple[str, ...] = ()


def unknown_corpora(names: Mapping[str, str]) -> UnknownCorpusError:
    """One error for several specs, given the corpus name in each, which is empty for a path."""
    known = sorted([SAMPLE, *read_registry()])
    advice = dict.fromkeys(_advise(spec, name, known) for spec, name in names.items())
    error = UnknownCorpusError("\n".join([*advice, f"Available now: {', '.join(known)}."]))
    error.specs = tuple(names)
    return error


def name_in(spec: object) -> str:
    """The corpus name in a spec that is not registered; empty if it looks like a path."""
    match = SPEC.fullmatch(spec) if isinstance(spec, str) and "." not in spec else None
    return match[1].lower() if match else ""


def _advise(spec: str, name: str, known: list[str]) -> str:
    if name in HOW_TO_GET:
        return f"The corpus {name!r} is not registered. {HOW_TO_GET[name]}"
    if not name:
        return f"{spec}: there is no such file or folder. Check the path."
    close = difflib.get_close_matches(name, [*known, *HOW_TO_GET], n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return (
        f"{spec!r} is neither a registered corpus nor a file or folder.{guess}\n"
        f"  To register a corpus: analysis corpus add {name} PATH"
    )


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
            is_split = any(each.split or each.format == "karpathy" for each in layout.documents)
            if is_split or layout.split_lists:
                raise located(path, None, "it has splits of its own", "Leave out --random-splits")
            layout = with_random_splits(layout, self.seed, name, store=store)
            layout = replace(layout, copies_in_train=bool(self.copies_in_train))
        return replace(layout, notes=(*layout.notes, self.note)) if self.note else layout


def read_registry() -> dict[str, Registration]:
    """Every registered corpus, by name."""
    path = registry_path()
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
    path = registry_path()
    with locked(path.with_suffix(".lock")):
        registry = read_registry()
        yield registry
        corpora = {name: asdict(registry[name]) for name in sorted(registry)}
        content = {"format_version": FORMAT_VERSION, "corpora": corpora}
        write_text(path, json.dumps(content, indent=2) + "\n")
