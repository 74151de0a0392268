"""Readers for captions with image ids: Flickr's token files, COCO's JSON and Karpathy's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpora.formats.entry import Entry
from corpora.support.decoding import filled_lines, read_json
from corpora.support.errors import excerpt, located
from corpora.trees.reading import DEFAULTS, Reading

TOKEN_LINE = re.compile(r"(\S[^\t#]*\.\w+)#(\d+)(?:\s+(.*))?")
# One key of Flickr8k ends in ".jpg.1", and the release has no such image.
_NO_IMAGE = re.compile(r".*\.jpg\.\d+")


def read_token_file(path: Path, reading: Reading) -> Iterator[Entry]:
    """Lines of ``image.jpg#0<TAB>caption``."""
    for number, line in filled_lines(path, reading.encoding):
        match = TOKEN_LINE.fullmatch(line)
        if not match:
            cause = f"{excerpt(line)} does not start with an image and a caption number"
            raise located(path, number, cause, "Write image.jpg#0, a tab and the caption")
        image, index, caption = match.groups("")
        if "\t" in caption:
            remedy = "Remove that column, or name all columns in a header"
            raise located(path, number, "a further column follows the caption", remedy)
        known = None if _NO_IMAGE.fullmatch(image) else image
        yield Entry(number, caption, image=known, id=f"{image}#{index}")


def _field(record: Any, key: str, kind: type | tuple[type, ...], path: Path, where: str) -> Any:
    value = record.get(key) if isinstance(record, dict) else None
    if not isinstance(value, kind):
        cause = f"{where} has no valid {key!r}"
        raise located(path, None, cause, "Give COCO's caption annotations or Karpathy's dataset")
    return value


def _slim(record: dict[str, Any]) -> dict[str, Any]:
    """Drop the tokens that go unused, which for COCO would take most of a gigabyte."""
    if "raw" in record:
        return {"raw": record["raw"]}
    # Some tools write every number with a decimal point.
    for key in ("id", "image_id"):
        if isinstance(record.get(key), float) and record[key].is_integer():
            record[key] = int(record[key])
    return record


def read_caption_json(path: Path, reading: Reading = DEFAULTS) -> Iterator[Entry]:
    """COCO's annotations or Karpathy's dataset, image by image."""
    content = read_json(path, _slim, reading.encoding)
    images = _field(content, "images", list, path, "the top level")
    if "annotations" in content:
        return _coco(images, _field(content, "annotations", list, path, "the top level"), path)
    return _karpathy(images, path)


def _coco(images: list[Any], annotations: list[Any], path: Path) -> Iterator[Entry]:
    names = {}
    for index, image in enumerate(images):
        id = _field(image, "id", (int, str), path, f"images[{index}]")
        names[str(id)] = _field(image, "file_name", str, path, f"images[{index}]")
    captions: dict[str, list[str]] = {id: [] for id in names}
    for index, annotation in enumerate(annotations):
        where = f"annotations[{index}]"
        id = str(_field(annotation, "image_id", (int, str), path, where))
        if id not in names:
            cause = f"{where} describes the image {excerpt(id)}, which 'images' does not list"
            raise located(path, None, cause, "List the image, or remove the caption")
        captions[id].append(_field(annotation, "caption", str, path, where))
    for id, name in names.items():
        for index, caption in enumerate(captions[id]):
            yield Entry(None, caption, image=name, id=f"{name}#{index}")


def _karpathy(images: list[Any], path: Path) -> Iterator[Entry]:
    for position, image in enumerate(images):
        where = f"images[{position}]"
        name = _field(image, "filename", str, path, where)
        split = _field(image, "split", str, path, where) if "split" in image else None
        for index, sentence in enumerate(_field(image, "sentences", list, path, where)):
            here = f"{where}.sentences[{index}]"
            if isinstance(sentence, dict) and "raw" not in sentence:
                caption = " ".join(map(str, _field(sentence, "tokens", list, path, here)))
            else:
                caption = _field(sentence, "raw", str, path, here)
            yield Entry(None, caption, image=name, id=f"{name}#{index}", split=split)
