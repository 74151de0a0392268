"""Downloading a file, with retries, and from where an earlier attempt stopped."""

import re
from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError, ProtocolError
from urllib3.util import Retry

from corpora.support.errors import located
from corpora.support.progress import progress

_TIMEOUT_SECONDS = 60
#: It waits as long as a server's Retry-After asks, and otherwise longer each time.
RETRY = Retry(total=5, connect=2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))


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
