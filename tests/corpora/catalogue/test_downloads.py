"""Downloads, from a server on loopback that answers as each test scripts it."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from corpora import InputError
from corpora.catalogue.fetching import download

BLOCK = 1 << 16
OLD, NEW = (b"".join(bytes([first + n]) * BLOCK for n in range(3)) for first in (0, 10))
DATE = "Mon, 02 Jan 2023 10:00:00 GMT"


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/moved":
            status, headers, body = 302, {"Location": "/file"}, b""
        else:
            self.server.asked.append((self.headers["Range"], self.headers["If-Range"]))
            status, headers, body = self.server.answers.pop(0)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Download through a redirect. The server must be asked once for each of its answers."""

    def call(*answers):
        server.answers = list(answers)
        arrived = download(f"http://127.0.0.1:{server.server_port}/moved", tmp_path / "file")
        assert (server.answers, list(tmp_path.iterdir())) == ([], [arrived])
        return arrived.read_bytes()

    monkeypatch.setattr("urllib3.util.Retry.get_backoff_time", lambda _: 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        call.asked = server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield call
        server.shutdown()


def broken(**headers):
    return 200, {"Content-Length": len(OLD), **headers}, OLD[:BLOCK]


def part(first, last, content=OLD, of=3 * BLOCK, **headers):
    start, end = first * BLOCK, last * BLOCK
    return 206, {"Content-Range": f"bytes {start}-{end - 1}/{of}", **headers}, content[start:end]


def test_it_is_retried_after_a_redirect(fetch):
    assert fetch((503, {}, b""), (429, {}, b""), (200, {}, OLD)) == OLD


@pytest.mark.parametrize(
    ("headers", "named"),
    [({"ETag": '"a"'}, '"a"'), ({"ETag": 'W/"a"', "Last-Modified": DATE}, DATE), ({}, None)],
)
def test_a_later_run_asks_for_the_rest_of_the_same_version(fetch, headers, named):
    with pytest.raises(InputError, match="404"):
        fetch(broken(**headers), (404, {}, b""))
    assert fetch(part(1, 3, **headers)) == OLD
    assert fetch.asked == [(None, None), *[(f"bytes={BLOCK}-", named)] * 2]


def test_a_short_part_is_followed_by_the_rest(fetch):
    assert fetch(broken(), part(1, 2), part(2, 3)) == OLD


def test_parts_of_an_unknown_whole_end_where_the_server_has_no_more(fetch):
    end = 416, {"Content-Range": f"bytes */{len(OLD)}"}, b""
    assert fetch(broken(), part(1, 2, of="*"), part(2, 3, of="*"), end) == OLD


@pytest.mark.parametrize(
    "answers",
    [
        [],
        [part(1, 3, NEW, ETag='"b"')],
        [part(2, 3, ETag='"a"')],
        [(416, {"Content-Range": "bytes */10"}, b"")],
    ],
    ids=["changed", "changed, and If-Range ignored", "another range", "shrunk"],
)
def test_what_does_not_continue_the_file_is_not_appended(fetch, answers):
    assert fetch(broken(ETag='"a"'), *answers, (200, {"ETag": '"b"'}, NEW)) == NEW


def test_a_server_that_never_sends_more_is_given_up(fetch):
    with pytest.raises(InputError, match="Try again to resume it"):
        fetch(broken(), *[part(1, 1)] * 6)
