"""What every reader yields, and the names under which releases know one photograph."""

import re
from functools import lru_cache
from typing import NamedTuple

from corpora.trees.tree import Tree

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff"})
_COCO = re.compile(r"(?:COCO_[a-z]+\d{4}_)?(\d{12})")
_FLICKR8K = re.compile(r"(\d+)_[0-9a-f]{10}")
_ROW = re.compile(r"(.+\.npy)#(\d+)")


class Entry(NamedTuple):
    """One sentence as its file has it: raw text, or tokens with whatever tags and phrases.

    If ``parsed``, it is a tree, which a string writes in brackets. Few formats know an ``id``, a
    genre or a split. ``failed`` marks a sentence that a parser was given and found no tree for.
    """

    line: int | None
    content: str | Tree
    parsed: bool = False
    image: str | None = None
    id: str | None = None
    genre: str | None = None
    split: str | None = None
    failed: bool = False


def is_image_name(name: str) -> bool:
    """Whether a name ends like an image file's."""
    return "." + name.rpartition(".")[2].lower() in IMAGE_SUFFIXES and "." in name


@lru_cache(maxsize=16)  # an image's captions come together
def image_key(image: str) -> str:
    """What is left of an id without folders, suffix and the release's decoration.

    >>> image_key("val2014/COCO_val2014_000000391895.jpg"), image_key("1000268201_693b08cb0e.jpg")
    ('000000391895', '1000268201')
    """
    name = image.replace("\\", "/").rpartition("/")[2]
    stem = name.rpartition(".")[0] if is_image_name(name) else name
    known = _COCO.fullmatch(stem) or _FLICKR8K.fullmatch(stem)
    return known[1] if known else stem


def join_key(image: str) -> str:
    """A key for joining files of one corpus, where COCO's ids may also be bare numbers."""
    key = image_key(image)
    return key.zfill(12) if key.isdecimal() else key


def row_id(array: str, row: int) -> str:
    """The id of an image that is known only as a row of a feature array."""
    return f"{array}#{row}"


def as_row(image: str) -> tuple[str, int] | None:
    """The inverse of ``row_id``; None for any other id."""
    match = _ROW.fullmatch(image)
    return (match[1], int(match[2])) if match else None
