import gzip

import pytest

import corpora

TEXT = "(S\n  (NNP José)\n  (VBZ naps))\n"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        *(TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1")),
        gzip.compress(TEXT.encode("utf-16"), mtime=0),
        f"\x1b[32m{TEXT}\x1b[0m".encode(),
    ],
)
def test_encodings(write, content):
    assert corpora.load(write("a.txt", content)).sentences[0].words == ("José", "naps")


def test_latin_1_late_in_a_file_is_read_and_reported(write, caplog):
    path = write("a.txt", b"a dog\n" * 2000 + "un café".encode("latin-1"))
    assert corpora.load(path).sentences[-1].words == ("un", "café")
    assert "line 2001: not UTF-8" in caplog.text


@pytest.mark.parametrize("text", ["það þýðir", "été à Nîmes", "Größe", "½ €", "25 °C ± 3"])
def test_short_latin_1_texts(write, texts, text):
    assert texts(write("a.txt", text.encode("cp1252"))) == texts(write("b.txt", text))


def test_utf_8_with_a_stray_latin_1_byte(write, texts):
    assert texts(write("a.txt", "naïve 中文 ".encode() + b"caf\xe9")) == ["naïve 中文 café"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("我 喜欢", "gb2312"),
        ("友情 巷子", "big5"),
        ("ねこが ねる", "euc-jp"),
        ("кот спит", "cp1251"),
    ],
)
def test_other_encodings_are_refused_until_named(write, run, words, encoding):
    tree = "(S (N {}) (V {}))\n".format(*words.split())
    path = write("a.mrg", tree.encode(encoding))
    refused = run("corpus", "export", path)
    assert (refused.status, "--encoding" in refused.err) == (2, True)
    for file in (path, write("unicode.mrg", tree)):
        assert run("corpus", "export", file, "--encoding", encoding).out == tree
    assert run("corpus", "add", "mine", path, "--encoding", encoding).status == 0
    assert run("corpus", "export", "mine").out == tree
    assert list(corpora.count_items("mine").words) == words.split()
    assert run("corpus", "export", path).status == 2


def test_a_wrong_encoding(write, run):
    path = write("a.txt", b"a \xff\xff")
    assert "no encoding 'gb'" in run("corpus", "stats", path, "--encoding", "gb").err
    assert "it is not gb2312" in run("corpus", "stats", path, "--encoding", "gb2312").err
