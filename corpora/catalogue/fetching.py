"""Downloading what is free, unpacking it and registering it."""

import logging
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import pooch
import requests

from corpora.catalogue.known import HOW_TO_GET, KNOWN
from corpora.catalogue.registering import add_corpus, check_free, check_name
from corpora.catalogue.registry import read_registry
from corpora.formats.captions import read_caption_json
from corpora.support.atomic import write_text
from corpora.support.decoding import read_lines
from corpora.support.errors import InputError, located
from corpora.support.home import VECTORS, cache_folder, download_folder
from corpora.support.progress import progress

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60
_COCO_HELD_OUT_IMAGES = 1000
_COCO_NOTE = "COCO's dev and test are the first 1,000 images of Karpathy's."


def fetch(source: str, *, name: str | None = None, replace: bool = False) -> Path:
    """Download the free corpus ``source``, and register it as ``name``, by default its own.

    ``replace`` takes over a registered name. Returns the folder, or for ``glove`` and ``glove-100``
    the file of vectors. A finished download is not repeated.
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
    files = []
    several = len(wanted) > 1  # a single download has a bar of its own
    with progress("Downloading", len(wanted), "files") if several else nullcontext() as advance:
        for download, value in wanted:
            files += _download(download, value, place, alone=not several)
            if advance:
                advance(1)
    if source in VECTORS:
        return files[0]
    if "joined" in known:
        write_text(folder / known["joined"], "".join(_lines_of(sorted(files, key=str))))
    lists, note = (_write_coco_lists(folder), _COCO_NOTE) if source == "coco" else (None, None)
    add_corpus(str(name), folder, splits=lists, note=note, replace=replace)
    return folder


def _values(download: dict[str, Any]) -> Sequence[object]:
    if "up_to" in download:
        return [n for n in range(1, download["up_to"] + 1) if n not in download["without"]]
    return download.get("each", [""])


def _download(download: dict[str, Any], value: object, folder: Path, alone: bool) -> list[Path]:
    """The file at one address, or the wanted members of that archive, in ``folder``."""
    url, members = download["url"].format(value), download.get("members")
    place = cache_folder() / "archives" if members else folder
    path = place / download.get("name", Path(url).name).format(value)
    pooch.get_logger().setLevel(logging.WARNING)
    bar = alone and sys.stderr.isatty()
    downloader = pooch.HTTPDownloader(progressbar=bar, timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, download.get("checksum"), path.name, place, downloader=downloader)
    except requests.RequestException as error:
        remedy = f"Try again, or download it yourself and save it as {path}"
        raise located(url, None, f"the download failed ({error})", remedy) from error
    except ValueError as error:
        cause = "the download does not have the expected checksum, so it was deleted"
        remedy = "Try again; if its publisher changed it, download it and use analysis corpus add"
        raise located(url, None, cause, remedy) from error
    return _unpack(path, members, folder) if members else [path]


def _unpack(path: Path, members: str, folder: Path) -> list[Path]:
    files = []
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        wanted = [each for each in archive.infolist() if re.fullmatch(members, each.filename)]
        for member in wanted:
            member.filename = Path(member.filename).name
        files = [Path(archive.extract(member, folder)) for member in wanted]
    if not files:
        cause = "it is damaged, or lacks the expected files"
        raise located(path, None, cause, "Delete it and try again")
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
