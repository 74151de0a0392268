"""Fetching, from a server on loopback that stands in for the publishers."""

import gzip
import hashlib
import json
import re
import signal
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import corpora
from corpora.catalogue.registry import KNOWN
from corpora.catalogue.silver_trees import (
    Annotator,
    append_trees,
    start_store,
    store_path,
    stored_trees,
)
from tests.conftest import genres_in


def checksum(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Publisher(SimpleHTTPRequestHandler):
    """Serves ranges, after the server's ``faults``: a status, or how many bytes get through."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = int(self.headers.get("Range", "=0-").split("=")[1][:-1])
        self.server.ranges.append(start)
        if not (path := Path(self.translate_path(self.path))).exists():
            return self.send_error(404)
        content = b"" if isinstance(fault, str) else path.read_bytes()[start:]
        self.send_response(int(fault) if isinstance(fault, str) else 206 if start else 200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "1" if fault == "429" else "0")
        self.end_headers()
        return self.wfile.write(content[:fault] if isinstance(fault, int) else content)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Point every source at loopback; the result serves one source's files there."""
    site = tmp_path / "site"
    site.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(Publisher, directory=site))
    server.faults, server.ranges = [], []
    monkeypatch.setattr("urllib3.util.Retry.get_backoff_time", lambda _: 0)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    address = f"http://127.0.0.1:{server.server_port}"

    def serve(name, members, right_checksum=True):
        (download,) = KNOWN[name]["downloads"]
        path = site / Path(download["url"]).name
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        if right_checksum:
            monkeypatch.setitem(download, "checksum", checksum(path.read_bytes()))

    for known in KNOWN.values():
        for download in known.get("downloads", ()):
            monkeypatch.setitem(download, "url", f"{address}/{Path(download['url']).name}")
    serve.site, serve.server = site, server
    yield serve
    server.shutdown()
    server.server_close()


def test_brown_shows_its_terms_and_is_downloaded_once(publish, run, texts):
    publish("brown", {"brown/cf01": "a/at dog/nn", "brown/cf30": "a/at cat/nn", "brown/README": ""})
    first, second = run("corpus", "fetch", "brown"), run("corpus", "fetch", "brown")
    assert (first.status, second.status) == (0, 0)
    assert "Terms: for non-commercial use only" in first.err
    assert ("GET /" in first.err, "GET /" in second.err) == (True, False)
    assert (texts("brown"), texts("brown:train")) == (["a cat"], ["a dog"])


def test_unpacking_stays_in_its_folder(publish, analysis_home, texts):
    publish("wsj-sample", {"../../wsj_0001.mrg": "(S (NN a))", "treebank/raw/wsj_0001": "a"})
    folder = corpora.fetch("wsj-sample", name="mine")
    assert list(analysis_home.resolve().rglob("wsj_0001*")) == [folder / "wsj_0001.mrg"]
    assert texts("mine") == ["a"]


def test_coco_holds_out_a_thousand_images(publish):
    splits = ["train"] * 3 + ["restval"] + ["val", "test"] * 1001
    images = [
        {"filename": f"{id}.jpg", "split": split, "sentences": [{"raw": "A dog."}]}
        for id, split in enumerate(splits)
    ]
    publish("coco", {"dataset_coco.json": json.dumps({"images": images})})
    corpora.fetch("coco")
    assert corpora.corpus_stats("coco")["sentences"].tolist() == [3, 1000, 1000, 3]


def test_flickr(publish):
    for image, name in enumerate(("train_images.txt", "val.txt", "test_2016_flickr.txt")):
        (publish.site / name).write_text(f"{image}.jpg\n")
    for split in ("train", "val", "test_2016"):
        for number in range(1, 6):
            (publish.site / f"{split}.{number}.en.gz").write_bytes(gzip.compress(b"A dog.\n"))
    corpora.fetch("flickr")
    assert corpora.corpus_stats("flickr")["sentences"].tolist() == [5, 5, 5]
    assert all(sentence.image for sentence in corpora.load("flickr:all"))


def test_glove_is_read_from_its_archive(publish, run):
    publish("glove", {"glove.840B.300d.txt": "dog 1 2\n"})
    path = run("corpus", "fetch", "glove").out.strip()
    assert corpora.read_vectors(path, ["dog"]).rows["dog"].tolist() == [1, 2]


def test_vectors_go_by_their_name_once_fetched(publish, run, monkeypatch):
    with pytest.raises(corpora.InputError, match="analysis corpus fetch glove-100"):
        corpora.read_vectors("glove-100", ["dog"])
    packed = gzip.compress(b"1 2\ndog 1 2\n")
    (publish.site / "glove-wiki-gigaword-100.gz").write_bytes(packed)
    (download,) = KNOWN["glove-100"]["downloads"]
    monkeypatch.setitem(download, "checksum", checksum(packed))
    path = run("corpus", "fetch", "glove-100").out.strip()
    assert corpora.read_vectors("glove-100", ["dog"]).rows["dog"].tolist() == [1, 2]
    assert corpora.file_fingerprint("glove-100") == corpora.file_fingerprint(path)


def test_every_address_has_a_checksum_or_names_a_commit():
    for known in KNOWN.values():
        for each in known.get("downloads", ()):
            assert "checksum" in each or re.search(r"/[0-9a-f]{40}[/.]", each["url"])


def test_mctb_has_its_domains_as_genres(publish, run):
    assert "analysis corpus fetch mctb" in run("corpus", "stats", "mctb").err
    domains = ("dialogue", "forum", "law", "literature", "review")
    for domain in domains:
        (publish.site / f"{domain}.cleaned.txt").write_text("(TOP (S (NN a) (VB b)))\n")
    corpora.fetch("mctb")
    assert genres_in("mctb") == domains


def test_greynirs_development_files_become_one_corpus(publish, texts):
    for number in range(1, 501):
        tree = f"( (META (ID-LOCAL x)) (S0 (no {number} (lemma a)) (so b (lemma b)) (grm .)))"
        (publish.site / f"greynir_corpus_{number:05}.gld").write_text(tree)
    corpora.fetch("icelandic")
    found = texts("icelandic")
    assert (len(found), found[:2], found[-1]) == (450, ["1 b", "3 b"], "500 b")
    assert genres_in("icelandic") == ()


def test_only_keyakis_open_texts_are_kept(publish, texts):
    names = ["wikipedia_a", "aozora_b", "textbook_TANAKA", "textbook_other", "../closed/diet_c"]
    tree = "( (IP-MAT (N {}) (PU 。)) (ID 1;JP))"
    publish("japanese", {f"K-0750/treebank/{name}.psd": tree.format(name) for name in names})
    corpora.fetch("japanese")
    assert texts("japanese") == ["aozora_b", "textbook_TANAKA", "wikipedia_a"]


def test_indonesian_and_chinese(publish, texts):
    (publish.site / "Indonesian_Treebank.bracket").write_text(
        "(S (NN (Kera)) (VB (makan)) (Z (.)))"
    )
    line = "#1:1.[0] S(agent:NP(property:Nab:小|Head:Nab:貓)|Head:VA4:走)#。(PERIODCATEGORY)\r\n"
    publish("chinese", {"sinica_treebank/parsed": line, "sinica_treebank/raw": "小貓走"})
    for name in ("indonesian", "chinese"):
        corpora.fetch(name)
    assert texts("indonesian") == ["Kera makan"]
    (sentence,) = corpora.load("chinese")
    assert corpora.write_brackets(sentence.tree) == "(S (NP (Nab 小) (Nab 貓)) (VA4 走))"


def test_a_download_is_retried_and_resumed(publish, run, texts, monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    publish("brown", {"brown/cf01": "a/at dog/nn\n" * 20_000})
    publish.server.faults[:] = ["429", 1 << 16, "503", 1 << 16, "404"]
    failed = run("corpus", "fetch", "brown")
    assert (failed.status, "Try again to resume it" in failed.err, waits) == (2, True, [1])
    assert run("corpus", "fetch", "brown").status == 0
    assert publish.server.ranges == [0, 0, 1 << 16, 1 << 16, 1 << 17, 1 << 17]
    assert len(texts("brown:train")) == 20_000


@pytest.mark.parametrize("page", ["<!DOCTYPE html>\n<p>Sign in</p>", "Slow down", "(S (N a)"])
def test_what_does_not_read_as_the_corpus_is_not_kept(publish, run, texts, page):
    for domain in ("dialogue", "forum", "law", "literature", "review"):
        (publish.site / f"{domain}.cleaned.txt").write_text("(TOP (S (NN a) (VB b)))\n")
    (publish.site / "law.cleaned.txt").write_text(page)
    failed = run("corpus", "fetch", "mctb")
    assert (failed.status, "deleted" in failed.err) == (2, True)
    (publish.site / "law.cleaned.txt").write_text("(TOP (S (NN c) (VB d)))\n")
    corpora.fetch("mctb")
    assert texts("mctb/law") == ["c d"]


def test_failures_register_nothing(publish, run, write):
    publish("brown", {"brown/cf01": "a/at"}, right_checksum=False)
    corpora.add_corpus("flickr", write("mine.txt", "a dog"))
    (publish.site / Path(KNOWN["japanese"]["downloads"][0]["url"]).name).write_text("<html>")
    for source, message in [
        ("japanese", "is no zip archive"),
        ("brown", "expected checksum"),
        ("coco", "the download failed (404"),
        ("flickr", "--replace"),
        ("wsj", "LDC99T42"),
        ("enweb", "LDC2012T13"),
        ("other", "Choose from coco"),
    ]:
        result = run("corpus", "fetch", source)
        assert (result.status, message in result.err) == (2, True), result.err
    assert corpora.list_corpora()["name"].tolist() == ["sample", "flickr"]


def test_the_real_demo_runs_on_what_it_can_fetch(publish, run, tmp_path):
    nothing = run("demo", "--real", "--out", tmp_path / "demo")
    assert (nothing.status, "No treebank could be fetched" in nothing.err) == (2, True)

    tree = "(S (NP (DT The) (NN dog)) (VP (VBD chased) (NP (DT a) (NN cat))) (. .))\n"
    publish("wsj-sample", {"treebank/wsj_0001.mrg": tree})
    some = run("demo", "--real", "--out", tmp_path / "demo")
    assert some.status == 0, some.err
    assert "Going on without mctb" in some.err
    assert re.search(r"WSJ sample +english +100.00 +100.00", some.out)
    assert (tmp_path / "demo" / "report" / "index.html").is_file()


CARD = ["overlap", "--source", "coco", "--target", "brown"]
FACTORS = ["label", "rule", "lexical_rule", "nonlexical_rule", "word"]
KILLED_HALFWAY = """
import json, os, signal, sys
from analysis.cli import main
from corpora.catalogue.registry import KNOWN
from corpora.pretrained import annotation

def append_and_die(*arguments, append=annotation.append_trees):
    append(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)

KNOWN.update(json.loads(sys.argv.pop()))
annotation.append_trees = append_and_die
main()
"""


@pytest.fixture
def card(publish):
    """The two sources: 128 captions to train on, and a Brown whose test part has a clitic."""
    train = [f"A dog doesn't chase {number} cats." for number in range(2, 130)]
    parts = {"train": train, "val": ["A hen sits."], "test": ["A cow eats."]}
    images = [
        {"filename": f"{split}.jpg", "split": split, "sentences": [{"raw": c} for c in captions]}
        for split, captions in parts.items()
    ]
    publish("coco", {"dataset_coco.json": json.dumps({"images": images})})
    test = "A/at dog/nn doesn't/doz* chase/vb hens/nns ./.\n--/-- ./."
    publish("brown", {"brown/cf01": "It/pps didn't/dod* rain/vb ./.", "brown/cf30": test})
    return publish


def test_one_command_gives_five_rows_and_goes_on_after_it_is_killed(card, run, texts):
    refusal = run(*CARD)
    assert (refusal.status, refusal.err.count("analysis ")) == (2, 1)
    _, *command = refusal.err.splitlines()[-1].split()
    assert command == [*CARD, "--fetch"]

    known = json.dumps({name: KNOWN[name] for name in ("coco", "brown")})
    arguments = [sys.executable, "-c", KILLED_HALFWAY, *command, known]
    killed = subprocess.run(arguments, capture_output=True, text=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert killed.stderr.count("Terms: ") == 2
    assert len(list(stored_trees(store_path("coco")))) == 64

    done = run(*command, "--format", "json")
    rows = json.loads(done.out)["rows"]
    assert [row["factor"] for row in rows] == FACTORS
    assert (rows[4]["instances"], rows[4]["instance_rate"]) == (6, pytest.approx(500 / 6))
    assert rows[2]["instances"] == 6
    assert len(card.server.ranges) == 2
    assert len(list(stored_trees(store_path("coco")))) == 128
    assert texts("brown:all") == ["It did n't rain", "A dog does n't chase hens"]
    again = run(*CARD, "--format", "json")
    assert again.out == done.out
    for said in ("model-labelled, by the parser reference", "not the paper's treebank"):
        assert said in done.err
        assert said in again.err


def test_nothing_is_fetched_if_the_command_could_not_finish(card, run, monkeypatch):
    assert "LDC2012T13" in run(*CARD, "--target", "enweb", "--fetch").err
    monkeypatch.setattr("corpora.support.errors.find_spec", lambda module: None)
    assert "pcfg-transfer[encoders]" in run(*CARD, "--fetch").err
    assert card.server.ranges == []


def test_trees_that_are_there_are_used_and_never_replaced(card, run, write, monkeypatch):
    monkeypatch.setattr("corpora.support.errors.find_spec", lambda module: None)
    tree = "(S (NP (DT A) (NN dog)) (VP (VBZ runs)) (. .))"
    corpora.add_corpus("brown", write("ldc/cf/cf30.mrg", tree).parents[1])
    corpora.add_corpus("coco", write("captions.txt", "A dog runs."))
    start_store(store_path("coco"), Annotator("benepar_en3"))
    append_trees(store_path("coco"), {"A dog runs.": tree})
    done = run(*CARD, "--fetch", "--format", "json")
    assert [row["instance_rate"] for row in json.loads(done.out)["rows"]] == [100] * 5
    assert "Benepar" in done.err

    write("captions.txt", "A dog runs.\nA cat naps.")
    assert "annotate coco --model reference --restart" in run(*CARD, "--fetch").err
    assert len(list(stored_trees(store_path("coco")))) == 1
    assert card.server.ranges == []
