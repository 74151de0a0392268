"""The corpora that are known by name, and what to tell a user who names one that is missing."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.home import VECTORS

KNOWN = tomllib.loads(Path(__file__).with_name("known.toml").read_text(encoding="utf-8"))
HOW_TO_GET = {
    name: each.get("advice", f"It is free:\n    analysis corpus fetch {name}")
    for name, each in KNOWN.items()
    if name not in VECTORS
}


class UnknownCorpusError(InputError):
    """Some corpora are neither registered nor paths. ``specs`` holds them as they were typed."""

    specs: tuple[str, ...] = ()


def unknown_corpora(names: Mapping[str, str | None], known: Iterable[str]) -> UnknownCorpusError:
    """One error for several specs, given the corpus name in each, or None for a path."""
    known = sorted(known)
    advice = dict.fromkeys(_advise(spec, name, known) for spec, name in names.items())
    error = UnknownCorpusError("\n".join([*advice, f"Available now: {', '.join(known)}."]))
    error.specs = tuple(names)
    return error


def _advise(spec: str, name: str | None, known: list[str]) -> str:
    if name in HOW_TO_GET:
        return f"The corpus {name!r} is not registered. {HOW_TO_GET[name]}"
    if name is None:
        return f"{spec}: there is no such file or folder. Check the path."
    close = difflib.get_close_matches(name, [*known, *HOW_TO_GET], n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return (
        f"{spec!r} is neither a registered corpus nor a file or folder.{guess}\n"
        f"  To register a corpus: analysis corpus add {name} PATH"
    )
