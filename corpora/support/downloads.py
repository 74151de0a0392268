"""Downloading a file, with retries, and from where an earlier attempt stopped."""

from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from corpora.support.errors import located
from corpora.support.progress import progress

_TIMEOUT_SECONDS = 60
#: It waits as long as a server's Retry-After asks, and otherwise longer each time.
RETRY = Retry(total=5, connect=2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))


def download(url: str, path: Path) -> Path:
    """Fetch what is to be saved as ``path``. Returns a temporary name, for the caller to check."""
    partial = path.with_name(f".{path.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=RETRY))
        attempts, most = RETRY, 0
        try:
            while broken := _append(session, url, partial):
                # A connection that brought more of the file does not count as a failed attempt.
                size = partial.stat().st_size
                attempts = RETRY if size > most else attempts.increment("GET", url, error=broken)
                most = max(most, size)
                attempts.sleep()
        except (requests.RequestException, HTTPError) as error:
            remedy = f"Try again to resume it, or download it yourself and save it as {path}"
            raise located(url, None, f"the download failed ({error})", remedy) from error
    return partial


def _append(session: requests.Session, url: str, partial: Path) -> HTTPError | None:
    """Ask for the rest of a file. Returns the error if the connection broke on the way."""
    start = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as answer:
        if start and answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return None
        answer.raise_for_status()
        mode = "ab" if answer.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        size = int(answer.headers.get("Content-Length", 0))
        with partial.open(mode) as file, progress("Downloading", size >> 10, "kB") as advance:
            try:
                for block in answer.raw.stream(1 << 16, decode_content=True):
                    advance(file.write(block) >> 10)
            except HTTPError as error:
                return error
    return None
