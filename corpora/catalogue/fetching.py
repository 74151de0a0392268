"""Downloading what is free, unpacking it and registering it."""

import hashlib
import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpora.catalogue.registering import add_corpus, check_free, check_name
from corpora.catalogue.registry import HOW_TO_GET, KNOWN, read_registry
from corpora.catalogue.selection import SHORT_SUFFIX, known_name, path_and_split
from corpora.formats import detect_format
from corpora.formats.captions import read_caption_json
from corpora.support.atomic import write_text
from corpora.support.decoding import read_lines
from corpora.support.downloads import download
from corpora.support.errors import InputError, located
from corpora.support.home import VECTORS, cache_folder, download_folder

logger = logging.getLogger(__name__)

_COCO_HELD_OUT_IMAGES = 1000
_COCO_NOTE = "COCO's dev and test are the first 1,000 images of Karpathy's."


def fetch(source: str, *, name: str | None = None, replace: bool = False) -> Path:
    """Download the free corpus ``source``, and register it as ``name``, by default its own.

    ``replace`` takes over a registered name. Returns the folder, or for ``glove`` and ``glove-100``
    the file of vectors. A finished download is not repeated, and a broken one is resumed.
    """
    source = source.lower()
    free = [each for each, known in KNOWN.items() if "downloads" in known]
    if source not in free:
        if source in HOW_TO_GET:
            raise InputError(f"{source} is not free, and cannot be fetched. {HOW_TO_GET[source]}")
        raise InputError(f"{source!r} cannot be fetched. Choose from {', '.join(free)}.")
    known, folder = KNOWN[source], download_folder(source)
    if source not in VECTORS:
        name = check_name(name or source)
        check_free(name, folder, read_registry(), replace)
    size = f"about {known['megabytes']:,} MB" if "megabytes" in known else "its whole repository"
    logger.info("%s\nTerms: %s.\nDownloading %s.", known["title"], known["terms"], size)
    place = cache_folder() / "parts" / source if "joined" in known else folder
    wanted = [(each, value) for each in known["downloads"] for value in _values(each)]
    saved = [_saved(each, value, place) for each, value in wanted]
    if source in VECTORS:
        return saved[0]
    files: list[Path] = []
    try:
        for (each, _), path in zip(wanted, saved, strict=True):
            files += _unpack(path, each["members"], place) if "members" in each else [path]
        if "joined" in known:
            write_text(folder / known["joined"], "".join(_lines_of(sorted(files, key=str))))
        lists, note = (_write_coco_lists(folder), _COCO_NOTE) if source == "coco" else (None, None)
        add_corpus(str(name), folder, splits=lists, note=note, replace=replace)
    except InputError as error:
        unchecked = [] if all("checksum" in each for each, _ in wanted) else saved
        for path in unchecked:
            path.unlink()
        raise InputError(f"{error} The download was deleted." if unchecked else error) from None
    return folder


def free_edition(spec: str) -> str | None:
    """The corpus to fetch for a spec that is neither registered nor a path, if there is one."""
    name = re.split("[/:]", spec.lower())[0].removesuffix(SHORT_SUFFIX)
    is_free = "downloads" in KNOWN.get(name, {}) and name not in VECTORS and "." not in spec
    return name if is_free and not (known_name(spec) or path_and_split(spec)) else None


def _values(listed: dict[str, Any]) -> Sequence[object]:
    if "up_to" in listed:
        return [n for n in range(1, listed["up_to"] + 1) if n not in listed["without"]]
    return listed.get("each", [""])


def _saved(listed: dict[str, Any], value: object, folder: Path) -> Path:
    """The file at one address, which is downloaded unless a good copy is here."""
    url = listed["url"].format(value)
    place = cache_folder() / "archives" if "members" in listed else folder
    path = place / listed.get("name", Path(url).name).format(value)
    if not path.exists() or _fault(path, listed):
        arrived = download(url, path)
        if fault := _fault(arrived, listed):
            arrived.unlink()
            remedy = "Try again; if it has changed, download it and use analysis corpus add"
            raise located(url, None, f"the download {fault}, so it was deleted", remedy)
        arrived.replace(path)
    return path


def _fault(path: Path, listed: dict[str, Any]) -> str | None:
    """Why a file is not the listed one. A proxy may answer any address with a page of its own."""
    if "checksum" in listed:
        algorithm, _, expected = listed["checksum"].partition(":")
        with path.open("rb") as file:
            found = hashlib.file_digest(file, algorithm).hexdigest()
        return None if found == expected else "does not have the expected checksum"
    if "members" in listed:
        return None if zipfile.is_zipfile(path) else "is no zip archive"
    with suppress(InputError):
        if path.stat().st_size and detect_format(path) == listed["format"]:
            return None
    return f"does not read as {listed['format']}"


def _unpack(path: Path, members: str, folder: Path) -> list[Path]:
    files = []
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        wanted = [each for each in archive.infolist() if re.fullmatch(members, each.filename)]
        for member in wanted:
            member.filename = Path(member.filename).name
        files = [Path(archive.extract(member, folder)) for member in wanted]
    if not files:
        cause = "it is damaged, or lacks the expected files"
        raise located(path, None, cause, "Try again")
    return files


def _lines_of(files: list[Path]) -> Iterator[str]:
    return (line + "\n" for file in files for line in read_lines(file))


def _write_coco_lists(folder: Path) -> Path:
    """The paper holds out 1,000 images for each of dev and test, where Karpathy has 5,000."""
    images: dict[str | None, dict[str, None]] = defaultdict(dict)
    for entry in read_caption_json(folder / "dataset_coco.json"):
        images[entry.split][str(entry.image)] = None
    lists = folder.with_name(f"{folder.name}-splits")
    for split in ("train", "val", "test"):
        chosen = list(images[split])[: None if split == "train" else _COCO_HELD_OUT_IMAGES]
        write_text(lists / f"{split}_ids.txt", "".join(f"{image}\n" for image in chosen))
    return lists
