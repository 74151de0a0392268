"""Splits that come from file names, or from lists of images."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from corpora.formats.captions import read_caption_json
from corpora.formats.image_ids import join_key
from corpora.layouts.layout import SPLITS
from corpora.support.decoding import filled_lines, read_head
from corpora.support.errors import located

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(train(?:ing)?|trn)|(dev(?:elopment)?|val(?:id(?:ation)?)?)|(test(?:ing)?|tst))"
    r"(?:images|set)?(?![a-z])"
)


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


def _is_karpathy(path: Path) -> bool:
    return read_head(path).lstrip().startswith("{")


def splits_listed(lists: Iterable[Path]) -> set[str]:
    """The splits that lists of images, or Karpathy's JSON, speak for."""
    found: set[str] = set()
    for path in lists:
        found.update(SPLITS if _is_karpathy(path) else [_split_of_list(path)])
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
        if _is_karpathy(path):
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
