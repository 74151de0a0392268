"""Downloading what is free, unpacking it and registering it."""

import hashlib
import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError, ProtocolError
from urllib3.util import Retry

from corpora.catalogue.registering import add_corpus, check_free, check_name
from corpora.catalogue.registry import HOW_TO_GET, KNOWN, name_in
from corpora.catalogue.selection import look_up
from corpora.formats import detect_format
from corpora.formats.captions import read_caption_json
from corpora.support.atomic import write_text
from corpora.support.decoding import read_lines
from corpora.support.errors import InputError, located
from corpora.support.home import VECTORS, cache_folder, download_folder
from corpora.support.progress import progress

logger = logging.getLogger(__name__)

_COCO_HELD_OUT_IMAGES = 1000
_COCO_NOTE = "COCO's dev and test are the first 1,000 images of Karpathy's."
_TIMEOUT_SECONDS = 60
#: It waits as long as a server's Retry-After asks, and otherwise longer each time.
RETRY = Retry(total=5, connect=2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))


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
        check_free(name, folder, replace)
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
            lines = (line + "\n" for file in sorted(files, key=str) for line in read_lines(file))
            write_text(folder / known["joined"], "".join(lines))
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
    name = name_in(spec)
    is_free = "downloads" in KNOWN.get(name, {}) and name not in VECTORS
    return name if is_free and not look_up(spec) else None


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
        raise located(path, None, "it is damaged, or lacks the expected files", "Try again")
    return files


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


def download(url: str, path: Path) -> Path:
    """Fetch what is to be saved as ``path``. Returns a temporary name, for the caller to check."""
    partial, version = (path.with_name(f".{path.name}.{end}") for end in ("partial", "version"))
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    version.touch()
    with requests.Session() as session:
        for scheme in ("http://", "https://"):  # a redirect may lead to any address
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        attempts, most = RETRY, 0
        try:
            while broken := _append(session, url, partial, version):
                # A connection that brought more of the file does not count as a failed attempt.
                size = partial.stat().st_size
                attempts = RETRY if size > most else attempts.increment("GET", url, error=broken)
                most = max(most, size)
                attempts.sleep()
        except (requests.RequestException, HTTPError) as error:
            remedy = f"Try again to resume it, or download it yourself and save it as {path}"
            raise located(url, None, f"the download failed ({error})", remedy) from error
    version.unlink()
    return partial


def _append(session: requests.Session, url: str, partial: Path, version: Path) -> HTTPError | None:
    """Ask for the rest of the ``version`` that was begun. Returns why it is not whole, if so."""
    start, begun = partial.stat().st_size, version.read_text()
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers |= {"Range": f"bytes={start}-"} | ({"If-Range": begun} if begun else {})
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as answer:
        sent = answer.headers.get("Content-Range", "")
        if start and answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return None if sent == f"bytes */{start}" else _start_again(partial)
        answer.raise_for_status()
        is_part = answer.status_code == HTTPStatus.PARTIAL_CONTENT
        part = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", sent)
        is_other_version = start and begun and _version_of(answer) not in ("", begun)
        if is_part and (is_other_version or (part and int(part[1]) != start)):
            return _start_again(partial)
        size = int(answer.headers.get("Content-Length", 0))
        with (
            partial.open("ab" if is_part else "wb") as file,
            progress("Downloading", size >> 10, "kB") as advance,
        ):
            if not file.tell():
                version.write_text(_version_of(answer))
            try:
                for block in answer.raw.stream(1 << 16, decode_content=True):
                    advance(file.write(block) >> 10)
            except HTTPError as error:
                return error
            if part and part[2] != str(file.tell()):
                return ProtocolError(f"the server sent only {sent}")
    return None


def _version_of(answer: requests.Response) -> str:
    """What ``If-Range`` may name, which is no weak entity tag (RFC 9110, section 13.1.5)."""
    tag = answer.headers.get("ETag", "")
    return tag if tag.startswith('"') else answer.headers.get("Last-Modified", "")


def _start_again(partial: Path) -> HTTPError:
    partial.write_bytes(b"")
    return ProtocolError("what the server sent does not continue the file")
