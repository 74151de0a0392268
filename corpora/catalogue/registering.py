"""Adding corpora to the registry, listing them and removing them."""

import dataclasses
import logging
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpora.catalogue import registry
from corpora.catalogue.loading import tabulate
from corpora.catalogue.registry import KNOWN, NAME, SHORT_SUFFIX, Registration
from corpora.catalogue.selection import Selection, select_whole
from corpora.catalogue.silver_trees import store_path
from corpora.catalogue.stream import SentenceStream
from corpora.formats import CAPTION_FORMATS
from corpora.layouts.layout import SPLITS, Layout
from corpora.layouts.splits import deal_path, splits_of, stored_deal
from corpora.support.decoding import UTF8_OR_CP1252
from corpora.support.errors import InputError, located
from corpora.support.home import SAMPLE, user_path
from corpora.trees.language import Language
from corpora.trees.reading import DEFAULTS, Reading, resolved

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


def add_corpus(
    name: str,
    path: str | Path,
    *,
    format: str | None = None,
    splits: str | Path | None = None,
    split_seed: int | None = None,
    note: str | None = None,
    encoding: str | None = None,
    language: Language | Mapping[str, Any] | str | None = None,
    replace: bool = False,
    confirm: Callable[[str], None] | None = None,
    reading: Reading | None = None,
) -> "pd.DataFrame":
    """Read the file or folder at ``path``, register it as ``name``, and return its statistics.

    ``format`` overrides detection. ``splits`` is Karpathy's JSON, a list of images or a folder of
    lists. ``split_seed`` makes random 70/15/15 splits. A ``note`` is shown with every result.
    ``encoding``, ``language`` and the other options of ``reading`` are kept with the name.
    Nothing is copied.

    A name that is registered again keeps the options that are not given. ``replace`` drops them,
    and takes over a name that is registered for another path. Before stored splits give way to
    those of another seed or path, ``confirm`` is told what would be lost, and may raise.
    """
    name = check_name(name)
    root = user_path(path).resolve()
    lists = None if splits is None else str(user_path(splits).resolve())
    how = resolved(reading, input_format=format, encoding=encoding, language=language)
    registration = Registration(
        *(str(root), how.input_format, lists, split_seed, note, how.encoding, how.changes or None),
        gold_key=how.gold_key,
        span_ends=how.span_ends,
    )
    check_free(name, root, replace)
    if earlier := registry.read_registry().get(name):
        registration = _after(earlier, registration, replace)
    if registration.seed is not None and registration.copies_in_train is None:
        registration = dataclasses.replace(registration, copies_in_train=True)
    if not root.exists():
        raise located(root, None, "there is no such file or folder", "Check the path")
    layout = registration.layout(name, store=False)
    table = tabulate(SentenceStream(Selection(name, layout, registered=name)))
    if lists and not table["split"].isin(SPLITS).any():
        raise located(lists, None, f"it lists none of the images in {root}", "Check both paths")
    deals_anew = layout.seed is not None and not stored_deal(layout, layout.seed, name)
    if confirm and deals_anew and deal_path(name).exists():
        confirm(f"the random splits of {name}")
    with registry.changing_registry() as entries:
        check_free(name, root, replace)
        entries[name] = registration
    if registration.seed is not None:
        registration.layout(name)  # this stores the splits, now that the corpus is known to read
    _remark(name, layout, table)
    return table


def _after(earlier: Registration, given: Registration, replace: bool) -> Registration:
    """The options of a name that is registered again: the earlier ones stay unless replaced."""
    unset = (k for k, v in vars(given).items() if v is None and k != "copies_in_train")
    left_out = {key: vars(earlier)[key] for key in unset if vars(earlier)[key] is not None}
    if given.splits or given.seed is not None:  # either way of splitting replaces the other
        left_out = {k: v for k, v in left_out.items() if k not in ("splits", "seed")}
    kept = {k: v for k, v in left_out.items() if v != UTF8_OR_CP1252}
    shown = ", ".join(f"{key} {value!r}" for key, value in kept.items())
    if given.seed == earlier.seed or (given.seed is None and not replace):  # the same deal
        given = dataclasses.replace(given, copies_in_train=earlier.copies_in_train)
    if replace:
        if kept:
            logger.warning("These earlier options no longer hold: %s.", shown)
        return given
    if kept:
        logger.info("These earlier options are kept: %s. To drop them, add --replace.", shown)
    language = {**(earlier.language or {}), **(given.language or {})} or None
    return dataclasses.replace(dataclasses.replace(given, **left_out), language=language)


def check_name(name: str) -> str:
    """A name in lower case, if a corpus may have it."""
    name = name.lower()
    if name == SAMPLE:
        raise InputError("The name 'sample' belongs to the bundled corpus. Choose another.")
    if not re.fullmatch(NAME, name) or name.endswith(SHORT_SUFFIX) or len(name) > 100:
        raise InputError(
            f"{name!r} cannot name a corpus. Use letters, digits, '_', '-' and '.', and do not "
            f"end in {SHORT_SUFFIX}, which selects short sentences."
        )
    return name


def check_free(name: str, path: Path, replace: bool) -> None:
    """Refuse to take a name from another path, unless told to."""
    earlier = registry.read_registry().get(name)
    if earlier and earlier.path != str(path) and not replace:
        remedy = "Choose another, or add --replace."
        raise InputError(f"The name {name!r} is registered for {earlier.path}. {remedy}")


def _remark(name: str, layout: Layout, table: "pd.DataFrame") -> None:
    if not splits_of(layout):
        if layout.kind != "wsj":
            captions = any(each.format in CAPTION_FORMATS for each in layout.documents)
            option = "--splits PATH or --random-splits" if captions else "--random-splits"
            logger.info("%s has no splits, so it is read whole. To split it, add %s.", name, option)
        return
    found = table.set_index(["genre", "split"])["sentences"]
    differences = [
        f"{genre} {split} has {found.get((genre, split), 0):,}, not {published:,}"
        for genre, counts in KNOWN.get(layout.kind, {}).get("sentences", {}).items()
        for split, published in zip(SPLITS, counts, strict=True)
        if found.get((genre, split), 0) != published and layout.seed is None
    ]
    if differences:
        more = f"; and {len(differences) - 3} more" if len(differences) > 3 else ""
        shown = "; ".join(differences[:3])
        logger.warning("%s differs from the published sentence counts: %s%s.", name, shown, more)


def remove_corpus(name: str) -> None:
    """Forget the corpus ``name``, with its annotated trees and random splits. Its files stay."""
    name = name.lower()
    if name == SAMPLE:
        raise InputError("The sample is bundled and cannot be removed.")
    with registry.changing_registry() as entries:
        if not entries.pop(name, None):
            raise registry.unknown_corpora({name: name})
    store_path(name).unlink(missing_ok=True)
    deal_path(name).unlink(missing_ok=True)


def list_corpora() -> "pd.DataFrame":
    """A row for the sample and each registered corpus: its format, splits, genres and path."""
    import pandas as pd

    entries = registry.read_registry()
    paths = {SAMPLE: "bundled"} | {name: each.path for name, each in entries.items()}
    return pd.DataFrame([{"name": name, **_describe(name), "path": paths[name]} for name in paths])


def _describe(name: str) -> dict[str, str]:
    try:
        selection = select_whole(name, DEFAULTS)
        layout, splits = selection.layout, splits_of(selection.layout)
    except InputError as error:
        logger.warning("%s", error)
        return {"format": "unreadable", "splits": "", "genres": ""}
    formats = dict.fromkeys(each.format for each in layout.documents)
    format = ", ".join(formats) if layout.kind in ("file", "folder") else layout.kind
    with_trees = selection.silver_trees or any(each.trees for each in layout.documents)
    return {
        "format": f"{format} with trees" if with_trees else format,
        "splits": ", ".join(splits),
        "genres": ", ".join(layout.genres),
    }
