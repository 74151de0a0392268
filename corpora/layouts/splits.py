"""Splits that come from file names, from lists of images, or from a seed."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from corpora.formats import detect_format
from corpora.formats.captions import read_caption_json
from corpora.formats.image_ids import join_key
from corpora.layouts.layout import SPLITS, Document, Layout
from corpora.support.decoding import filled_lines
from corpora.support.errors import located

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(train(?:ing)?)|(dev(?:elopment)?|val(?:id(?:ation)?)?)|(test))"
    r"(?:images)?(?![a-z])"
)
_FEWEST_DOCUMENTS = 3
# 70, 15 and 15 in a hundred.
_TWENTY = ["train"] * 14 + ["dev"] * 3 + ["test"] * 3


def split_in(name: str) -> str | None:
    """The split that a name mentions, if it mentions exactly one.

    >>> [split_in(name) for name in ("captions_val2017", "Flickr_8k.testImages.txt", "contest")]
    ['dev', 'test', None]
    """
    found = {SPLITS[(match.lastindex or 1) - 1] for match in _SPLIT_WORD.finditer(name.lower())}
    return found.pop() if len(found) == 1 else None


def without_split(name: str) -> str:
    """A name in lower case without the split that it mentions."""
    return _SPLIT_WORD.sub("", name.lower()).strip("._- ")


def splits_listed(lists: Iterable[Path]) -> set[str]:
    """The splits that lists of images, or Karpathy's JSON, speak for."""
    found: set[str] = set()
    for path in lists:
        found.update(SPLITS if detect_format(path) == "karpathy" else [_split_of_list(path)])
    return found


def _split_of_list(path: Path) -> str:
    if split := split_in(path.name):
        return split
    cause = "this is neither Karpathy's JSON nor a list whose name says its split"
    raise located(path, None, cause, "Put train, dev, val or test in the name of each list")


def read_split_lists(lists: Iterable[Path]) -> dict[str, str | None]:
    """Each listed image's split, by ``join_key``. Karpathy's ``restval`` is in none."""
    splits: dict[str, str | None] = {}
    for path in lists:
        listed: Iterable[tuple[int | None, str, str | None]]
        if detect_format(path) == "karpathy":
            entries = read_caption_json(path)
            listed = ((None, each.image or "", split_in(each.split or "")) for each in entries)
        else:
            named = _split_of_list(path)
            listed = ((number, image, named) for number, image in filled_lines(path))
        for number, image, split in listed:
            first = splits.setdefault(join_key(image), split)
            if first != split:
                cause = f"the image {image!r} is listed for both {first} and {split}"
                raise located(path, number, cause, "Keep each image in one split")
    return splits


def with_seeded_splits(layout: Layout, seed: int) -> Layout:
    """Split each genre 70/15/15 by document, or within its documents if it has too few."""
    genres: dict[str | None, list[Document]] = defaultdict(list)
    for document in layout.documents:
        genres[document.genre].append(document)
    chosen: dict[Document, str] = {}
    for genre, documents in genres.items():
        if len(documents) >= _FEWEST_DOCUMENTS and not any(each.images for each in documents):
            random.Random(f"{seed} {genre}").shuffle(documents)
            held_out = max(1, round(0.15 * len(documents)))
            splits = ["test"] * held_out + ["dev"] * held_out + ["train"] * len(documents)
            chosen.update(zip(documents, splits, strict=False))
    notes = [f"The splits are random, 70/15/15, with seed {seed}."]
    if len(chosen) < len(layout.documents):
        notes.append(
            f"Genres of fewer than {_FEWEST_DOCUMENTS} files are split by image or by sentence, "
            "so one document may lie in several splits."
        )
    placed = tuple(replace(each, split=chosen.get(each)) for each in layout.documents)
    return replace(layout, documents=placed, seed=seed, notes=(*layout.notes, *notes))


def seeded_splits(seed: int, genre: str | None) -> Iterator[str]:
    """An endless run of splits in which every twenty hold exactly 70, 15 and 15 percent."""
    for block in count():
        yield from random.Random(f"{seed} {genre} {block}").sample(_TWENTY, len(_TWENTY))
