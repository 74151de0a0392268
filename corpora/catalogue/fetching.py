"""Downloading what is free, unpacking it and registering it."""

import logging
import re
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import pooch
import requests

from corpora.catalogue.advice import HOW_TO_GET
from corpora.catalogue.registering import add_corpus, check_free, check_name
from corpora.catalogue.registry import read_registry
from corpora.catalogue.sources import SOURCES, Download
from corpora.formats.captions import read_caption_json
from corpora.support.atomic import replacing, write_text
from corpora.support.errors import InputError, located
from corpora.support.home import cache_folder, data_folder
from corpora.support.progress import progress

logger = logging.getLogger(__name__)

_KILOBYTE = 1000
_TIMEOUT_SECONDS = 60
_COCO_HELD_OUT_IMAGES = 1000
_COCO_NOTE = "COCO's dev and test are the first 1,000 images of Karpathy's."


def fetch(source: str, *, name: str | None = None, replace: bool = False) -> Path:
    """Download a free corpus and register it as ``name``, by default the source's own.

    Returns its folder, or for ``glove`` the file of vectors. Whole downloads are not repeated.
    """
    source = source.lower()
    if source not in SOURCES:
        if source in HOW_TO_GET:
            raise InputError(f"{source} is not free, and cannot be fetched. {HOW_TO_GET[source]}")
        raise InputError(f"{source!r} cannot be fetched. Choose from {', '.join(SOURCES)}.")
    title, terms, megabytes, downloads = SOURCES[source]
    folder = (data_folder() / "downloads" / source).resolve()
    if source != "glove":
        name = check_name(name or source)
        check_free(name, folder, read_registry(), replace)
    logger.info("%s\nTerms: %s.\nDownloading about %s MB.", title, terms, f"{megabytes:,}")
    with progress("Downloading", megabytes * _KILOBYTE, "kB") as advance:
        files = [_download(download, folder, advance) for download in downloads]
    if source == "glove":
        return files[0]
    lists, note = (_write_coco_lists(folder), _COCO_NOTE) if source == "coco" else (None, None)
    add_corpus(str(name), folder, splits=lists, note=note, replace=replace)
    return folder


def _download(download: Download, folder: Path, advance: Callable[[int], None]) -> Path:
    def transfer(url: str, target: str, _: object) -> None:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with Path(target).open("wb") as stream:
                for chunk in response.iter_content(256 * _KILOBYTE):
                    advance(stream.write(chunk) // _KILOBYTE)

    place = cache_folder() / "archives" if download.members else folder
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        path = Path(
            pooch.retrieve(download.url, download.checksum, download.name, place, None, transfer)
        )
    except requests.RequestException as error:
        remedy = f"Try again, or download it yourself and save it as {place / download.name}"
        raise located(download.url, None, f"the download failed ({error})", remedy) from error
    except ValueError as error:
        cause = "the download does not have the expected checksum, so it was deleted"
        remedy = "Try again; if its publisher changed it, download it and use analysis corpus add"
        raise located(download.url, None, cause, remedy) from error
    if download.members:
        _unpack(path, download.members, folder)
    return path


def _unpack(archive: Path, members: str, folder: Path) -> None:
    """Write the matching members under their last names, so that none can leave the folder."""
    with zipfile.ZipFile(archive) as files:
        chosen = [name for name in files.namelist() if re.fullmatch(members, name)]
        if not chosen:
            raise located(archive, None, "it lacks the expected files", "Delete it and try again")
        for name in chosen:
            target = folder / PurePosixPath(name).name
            with files.open(name) as member, replacing(target) as new, new.open("wb") as stream:
                shutil.copyfileobj(member, stream)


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
