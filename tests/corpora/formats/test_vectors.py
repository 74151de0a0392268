import gzip
import io
import zipfile

import numpy as np
import pytest

import corpora
from corpora import InputError
from corpora.support.digests import file_digest

ROWS = [
    ("the", [0.5, -1.0, 2.0]),
    (". . .", [1.0, 1.0, 1.0]),
    ("Dog", [9.0, 9.0, 9.0]),
    ("dog", [0.25, 0.0, 4.0]),
    ("dog", [7.0, 7.0, 7.0]),
    ("Café", [3.0, 2.0, 1.0]),
    ("7", [8.0, 8.0, 8.0]),
]
FOUND = {"N": [8.0] * 3, "the": [0.5, -1.0, 2.0], "dog": [0.25, 0.0, 4.0], "café": [3.0, 2.0, 1.0]}
GLOVE = "".join(f"{key} {' '.join(map(str, values))}\n" for key, values in ROWS).encode()


def binary(end):
    rows = [(key, values) for key, values in ROWS if " " not in key]
    body = (f"{key} ".encode() + np.array(values, "<f4").tobytes() + end for key, values in rows)
    return b"6 3\n" + b"".join(body)


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def look_up(path):
    found = corpora.read_vectors(path, ["the", "dog", "café", ".", "N", "<unk>"])
    assert found.width == 3
    assert all(row.dtype == np.float32 for row in found.rows.values())
    return {word: row.tolist() for word, row in found.rows.items()}


FILES = {
    "glove": GLOVE,
    "word2vec": b"7 3\n" + GLOVE.replace(b"\n", b" \r\n"),
    "tabs": GLOVE.replace(b" ", b"\t"),
    "utf-16": GLOVE.decode().encode("utf-16"),
    "gzip": gzip.compress(GLOVE),
    "zip": zipped(vectors=GLOVE, README=b"About"),
    "binary": binary(b"\n"),
    "binary-unbroken": binary(b""),
    "binary-gzip": gzip.compress(binary(b"\n")),
}


@pytest.mark.parametrize("name", FILES)
def test_formats(write, name):
    assert look_up(write("vectors", FILES[name])) == FOUND


def test_a_key_may_hold_spaces(write):
    assert corpora.read_vectors(write("v", GLOVE), [". . ."]).rows[". . ."].tolist() == [1, 1, 1]


def test_one_file_of_an_archive(write):
    archive = write("glove.zip", zipped(a=b"the 1 2\n", b=GLOVE))
    with pytest.raises(InputError, match=r"Name one of them: .*glove\.zip/a, .*glove\.zip/b"):
        look_up(archive)
    assert look_up(archive / "b") == FOUND
    assert file_digest(archive / "a") != file_digest(archive / "b")


def test_a_spacy_pipeline(tmp_path):
    pipeline = pytest.importorskip("spacy").blank("en")
    for key, values in dict(ROWS[::-1]).items():
        pipeline.vocab.set_vector(key, np.array(values, dtype=np.float32))
    pipeline.to_disk(tmp_path / "pipeline")
    assert look_up(tmp_path / "pipeline") == FOUND


def test_look_ups_in_large_files_are_cached_until_the_file_changes(write, monkeypatch):
    monkeypatch.setattr("corpora.formats.vectors._CACHED_FROM_BYTES", 0)
    path = write("v", GLOVE)
    assert look_up(path) == FOUND
    with monkeypatch.context() as patched:
        patched.delattr("corpora.formats.vectors.read_rows")
        assert look_up(path) == FOUND
    write("v", GLOVE.replace(b"0.5", b"1.5"))
    assert look_up(path)["the"][0] == 1.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GLOVE + b"cat 1 2\n", "line 8: the row for 'cat' has 2 numbers where the others have 3"),
        (b"cat 1 2\n" + GLOVE, "line 1: the row for 'cat' has 2 numbers"),
        (GLOVE + b"cat 1.0 2.0 3.0 4.0\n", "line 8: the row for 'cat' has 4 numbers"),
        (b"the nan 1 2\n", "line 1: a vector is not finite"),
        (b"the 0,5 1,5 2,5\n", "line 1: a value is not a number"),
        (b"9 3\n" + GLOVE, "it ends after 7 of the 9 vectors"),
        (binary(b"\n")[:-9], "it ends after 5 of the 6 vectors"),
        (b"a dog runs\n", "is not a word followed by numbers"),
        (b"", "it holds no vectors"),
    ],
)
def test_bad_vectors(write, content, message):
    with pytest.raises(InputError, match=message):
        look_up(write("vectors", content))


def test_real_vectors(data):
    path = data / "vectors" / "glove.6B.50d.top2k.txt"
    rows = {key: rest for key, *rest in map(str.split, path.read_text("utf-8").splitlines())}
    found = corpora.read_vectors(path, rows)
    assert (found.width, len(found.rows)) == (50, 2000)
    assert all(np.array_equal(found.rows[key], np.float32(rows[key])) for key in rows)
    assert corpora.read_vectors(data / "vectors" / "spacy-lg.300d.txt.gz", ["dog"]).width == 300
