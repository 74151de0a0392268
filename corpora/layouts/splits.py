"""Splits that come from file names, from lists of images, or at random.

Random ones are dealt once, 70/15/15, and stored, so that a growing corpus keeps them.
"""

import json
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from corpora.formats.captions import read_caption_json
from corpora.formats.entry import Entry, join_key
from corpora.layouts.layout import SPLITS, Document, Layout, is_blank, read_document
from corpora.support.atomic import write_text
from corpora.support.decoding import filled_lines, read_head, read_json
from corpora.support.digests import digest, file_digest
from corpora.support.errors import check_version, located
from corpora.support.home import data_folder

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(train(?:ing)?|trn)|(dev(?:elopment)?|val(?:id(?:ation)?)?)|(test(?:ing)?|tst))"
    r"(?:images|set)?(?![a-z])"
)
FORMAT_VERSION = 1
_FEWEST_DOCUMENTS = 3
_TWENTY = ["train"] * 14 + ["dev"] * 3 + ["test"] * 3


def split_in(name: str) -> str | None:
    """The split that a name mentions, if it mentions exactly one.

    >>> [split_in(name) for name in ("captions_val2017", "Flickr_8k.testImages.txt", "contest")]
    ['dev', 'test', None]
    """
    name = unicodedata.normalize("NFKC", name)
    found = {SPLITS[(match.lastindex or 1) - 1] for match in _SPLIT_WORD.finditer(name.lower())}
    return found.pop() if len(found) == 1 else None


def without_split(name: str) -> str:
    """A name in lower case without the split that it mentions."""
    return _SPLIT_WORD.sub("", name.lower()).strip("._- ")


def splits_of(layout: Layout) -> list[str]:
    """The splits that a layout provides for, in their usual order."""
    if layout.seed is not None or any(each.own_splits for each in layout.documents):
        return list(SPLITS)
    found = {each.split for each in layout.documents} | splits_listed(layout.split_lists)
    return [split for split in SPLITS if split in found]


def splits_listed(lists: Iterable[Path]) -> set[str]:
    """The splits that lists of images, or Karpathy's JSON, speak for."""
    return {split for path in lists for split in _splits_in_list(path)}


def _splits_in_list(path: Path) -> tuple[str, ...]:
    """The one split that a list's name says, or all of them for Karpathy's JSON."""
    if read_head(path).lstrip().startswith("{"):
        return SPLITS
    if split := split_in(path.name):
        return (split,)
    cause = "this is neither Karpathy's JSON nor a list whose name says its split"
    raise located(path, None, cause, "Put train, dev, val or test in the name of each list")


def read_split_lists(lists: Iterable[Path]) -> dict[str, str | None]:
    """Each listed image's split, by ``join_key``. Karpathy's ``restval`` is in none."""
    splits: dict[str, str | None] = {}
    for path in lists:
        listed: Iterable[tuple[int | None, str, str | None]]
        if (named := _splits_in_list(path)) == SPLITS:
            entries = read_caption_json(path)
            listed = ((None, each.image or "", split_in(each.split or "")) for each in entries)
        else:
            listed = ((number, image, named[0]) for number, image in filled_lines(path))
        for number, image, split in listed:
            first = splits.setdefault(join_key(image), split)
            if first != split:
                cause = f"the image {image!r} is listed for both {first} and {split}"
                raise located(path, number, cause, "Keep each image in one split")
    return splits


def deal_path(name: str) -> Path:
    """Where a registered corpus keeps its random splits."""
    return data_folder() / "splits" / f"{name}.json"


def with_random_splits(layout: Layout, seed: int, name: str, *, store: bool = True) -> Layout:
    """The layout with the splits that were dealt for a name. They are dealt now if none were."""
    if (deal := stored_deal(layout, seed, name)) is None:
        deal = _deal(layout, seed)
        if store:
            with suppress(OSError):  # in a read-only home the same files are dealt alike again
                write_text(deal_path(name), json.dumps(deal))
    dealt = deal["documents"]
    # A document that came later stays whole if the earlier ones of its genre did.
    whole = {each.genre for each in layout.documents if dealt.get(layout.name_of(each))}
    documents = []
    for each in layout.documents:
        later = _by_chance(seed, layout.name_of(each)) if each.genre in whole else None
        documents.append(replace(each, split=dealt.get(layout.name_of(each), later)))
    notes = [f"The splits are random, 70/15/15, with seed {seed}."]
    if not all(each.split for each in documents):
        notes.append(
            f"Genres of fewer than {_FEWEST_DOCUMENTS} files are split by image or by sentence, "
            "so one document may lie in several splits."
        )
    layout = replace(layout, documents=tuple(documents), seed=seed, notes=(*layout.notes, *notes))
    grown = deal["content"] if deal["content"] != _content(layout) else None
    return replace(layout, dealt=deal["sentences"], dealt_from=grown)


def _unit_of(entry: Entry) -> str:
    """What is dealt within a document: an image, or a sentence by its words."""
    content = entry.image or entry.content
    return digest(content.strip() if isinstance(content, str) else content.words)[:16]


def split_within(layout: Layout, document: Document, entry: Entry, seen: Counter[str]) -> str:
    """An entry's split. ``seen`` counts the document's earlier copies of each sentence.

    One that came after the deal goes with an earlier copy of itself, or else by chance.
    """
    unit = _unit_of(entry)
    own = layout.dealt.get(layout.name_of(document), {}).get(unit)
    splits = own or next((each[unit] for each in layout.dealt.values() if unit in each), None)
    seen[unit] += 1
    return splits[min(seen[unit], len(splits)) - 1] if splits else _by_chance(layout.seed, unit)


def _by_chance(seed: int | None, name: str) -> str:
    return _TWENTY[int(digest(seed, name), 16) % len(_TWENTY)]


def stored_deal(layout: Layout, seed: int, name: str) -> dict[str, Any] | None:
    """The splits that are stored for a name, if they are of this seed and of these documents."""
    if not (path := deal_path(name)).exists():
        return None
    deal = read_json(path)
    if not isinstance(deal, dict) or "format_version" not in deal:
        raise located(path, None, "the stored splits are damaged", "Delete it to deal them again")
    check_version(path, deal["format_version"], FORMAT_VERSION)
    shared = deal["documents"].keys() & map(layout.name_of, layout.documents)
    return deal if deal["seed"] == seed and shared else None


def _content(layout: Layout) -> str:
    return digest([[*map(file_digest, each.files)] for each in layout.documents if not each.split])


def _deal(layout: Layout, seed: int) -> dict[str, Any]:
    """Split each genre by document, or within its documents if it has too few."""
    genres: dict[str | None, list[Document]] = defaultdict(list)
    for document in layout.documents:
        genres[document.genre].append(document)
    chosen: dict[Document, str] = {}
    sentences: dict[str, dict[str, list[str]]] = {}
    for genre, documents in genres.items():
        if len(documents) >= _FEWEST_DOCUMENTS and not any(each.images for each in documents):
            random.Random(f"{seed} {genre}").shuffle(documents)
            held_out = max(1, round(0.15 * len(documents)))
            splits = ["test"] * held_out + ["dev"] * held_out + ["train"] * len(documents)
            chosen.update(zip(documents, splits, strict=False))
            continue
        draws = _draws(seed, genre)
        images: dict[str | None, str] = defaultdict(draws.__next__)
        for document in documents:
            units = sentences[layout.name_of(document)] = defaultdict(list)
            for entry in read_document(document, layout.reading):
                if entry.image:
                    units[_unit_of(entry)] = [images[entry.image]]
                elif not is_blank(entry):
                    units[_unit_of(entry)].append(next(draws))
    placed = tuple(replace(each, split=chosen.get(each)) for each in layout.documents)
    return {
        "format_version": FORMAT_VERSION,
        "seed": seed,
        "content": _content(replace(layout, documents=placed)),
        "documents": {layout.name_of(each): each.split for each in placed},
        "sentences": sentences,
    }


def _draws(seed: int, genre: str | None) -> Iterator[str]:
    """An endless run of splits in which every twenty hold exactly 70, 15 and 15 percent."""
    for block in count():
        yield from random.Random(f"{seed} {genre} {block}").sample(_TWENTY, len(_TWENTY))
