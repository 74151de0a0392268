import gzip
import json

import pytest

import corpora

TEXT = "(S\n  (NNP José)\n  (VBZ naps))\n"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        *(TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        gzip.compress(TEXT.encode("utf-16"), mtime=0),
        f"\x1b[32m{TEXT}\x1b[0m".encode(),
    ],
)
def test_encodings(write, content):
    assert corpora.load(write("a.txt", content)).sentences[0].words == ("José", "naps")


def test_the_first_line_that_is_not_unicode_is_named(write):
    path = write("a.txt", b"a dog\n" * 2000 + "un café".encode("latin-1"))
    with pytest.raises(corpora.InputError, match=r"line 2001: .*--encoding"):
        corpora.load(path)


def test_a_release_and_a_corpus_of_an_earlier_registry_need_no_encoding(
    write, texts, analysis_home
):
    assert texts(write("wsj/23/wsj_2301.mrg", TEXT.encode("latin-1")).parent) == ["José naps"]
    entry = {"path": str(write("a.txt", "naïve 中文 ".encode() + b"caf\xe9"))}
    stored = {"format_version": 1, "corpora": {"old": entry}}
    (analysis_home / "corpora.json").write_text(json.dumps(stored))
    corpora.add_corpus("other", write("b.txt", "a b"))
    assert texts("old") == ["naïve 中文 café"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("我 喜欢", "gb2312"),
        ("友情 巷子", "big5"),
        ("ねこが ねる", "euc-jp"),
        ("кот спит", "cp1251"),
        ("Łukasz śpi", "cp1250"),
        ("Łukasz śpi", "iso-8859-2"),
        ("Größe été", "cp1252"),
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
    assert list(corpora.count_items("mine").words) == words.lower().split()
    assert run("corpus", "export", path).status == 2


def test_a_wrong_encoding(write, run):
    path = write("a.txt", b"a \xff\xff")
    assert "no encoding 'gb'" in run("corpus", "stats", path, "--encoding", "gb").err
    assert "this is not gb2312" in run("corpus", "stats", path, "--encoding", "gb2312").err
