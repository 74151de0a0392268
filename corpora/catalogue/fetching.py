"""Downloading what is free, unpacking it and registering it."""

import logging
import re
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import pooch
import requests

from corpora.catalogue.known import HOW_TO_GET, KNOWN
from corpora.catalogue.registering import add_corpus, check_free, check_name
from corpora.catalogue.registry import read_registry
from corpora.formats.captions import read_caption_json
from corpora.support.atomic import write_text
from corpora.support.errors import InputError, located
from corpora.support.home import cache_folder, data_folder

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60
_COCO_HELD_OUT_IMAGES = 1000
_COCO_NOTE = "COCO's dev and test are the first 1,000 images of Karpathy's."


def fetch(source: str, *, name: str | None = None, replace: bool = False) -> Path:
    """Download the free corpus ``source``, and register it as ``name``, by default its own.

    ``replace`` takes over a registered name. Returns the folder, or for ``glove`` the file of
    vectors. A finished download is not repeated.
    """
    source = source.lower()
    free = [each for each, known in KNOWN.items() if "downloads" in known]
    if source not in free:
        if source in HOW_TO_GET:
            raise InputError(f"{source} is not free, and cannot be fetched. {HOW_TO_GET[source]}")
        raise InputError(f"{source!r} cannot be fetched. Choose from {', '.join(free)}.")
    folder = (data_folder() / "downloads" / source).resolve()
    if source != "glove":
        name = check_name(name or source)
        check_free(name, folder, read_registry(), replace)
    logger.info("%(title)s\nTerms: %(terms)s.\nDownloading about %(megabytes)s MB.", KNOWN[source])
    files = [
        _download(download["url"].format(value), download, folder)
        for download in KNOWN[source]["downloads"]
        for value in download.get("each", [""])
    ]
    if source == "glove":
        return files[0]
    lists, note = (_write_coco_lists(folder), _COCO_NOTE) if source == "coco" else (None, None)
    add_corpus(str(name), folder, splits=lists, note=note, replace=replace)
    return folder


def _download(url: str, download: dict[str, str], folder: Path) -> Path:
    members = download.get("members")
    place = cache_folder() / "archives" if members else folder
    path = place / download.get("name", Path(url).name)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, download.get("checksum"), path.name, place, downloader=downloader)
    except requests.RequestException as error:
        remedy = f"Try again, or download it yourself and save it as {path}"
        raise located(url, None, f"the download failed ({error})", remedy) from error
    except ValueError as error:
        cause = "the download does not have the expected checksum, so it was deleted"
        remedy = "Try again; if its publisher changed it, download it and use analysis corpus add"
        raise located(url, None, cause, remedy) from error
    if members:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if re.fullmatch(members, member.filename):
                    member.filename = Path(member.filename).name
                    archive.extract(member, folder)
    return path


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
