"""The registry, corpus names, and the commands around them."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import corpora
from corpora import InputError, UnknownCorpusError

LONG = " ".join("abcdefghijk")


@pytest.fixture
def mine(write, tmp_path):
    write("mine/law/train.txt", f"law train\n{LONG}\n{LONG[2:]} .\n")
    write("mine/law/test.txt", "law test\n")
    write("mine/news/train.txt", "news train 1990s\n")
    write("mine/news/test.txt", "hi\n\n...\n")
    corpora.add_corpus("mine", tmp_path / "mine")
    return tmp_path / "mine"


@pytest.mark.usefixtures("mine")
@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("mine", ["law test", "hi"]),
        ("MINE/Law", ["law test"]),
        ("mine/news:train", ["news train 1990s"]),
        ("mine/news:all", ["hi", "news train 1990s"]),
        ("mine-l10", ["law train", LONG[2:], "news train 1990s"]),
        ("mine-l10/law", ["law train", LONG[2:]]),
    ],
)
def test_names(texts, spec, expected):
    assert texts(spec) == expected


@pytest.mark.usefixtures("mine")
@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mine/sport", "no genre 'sport'. Its genres are law, news"),
        ("mine:dev", "no split 'dev'. Use mine:train or mine:test or mine:all"),
        ("mien", "Did you mean 'mine'"),
        ("wsj-l10", "LDC99T42"),
        ("enweb/email", "LDC2012T13"),
        ("no/such/file.txt", "no such file or folder"),
        ("", "no such file or folder"),
    ],
)
def test_wrong_names(run, spec, message):
    result = run("corpus", "stats", spec)
    assert (result.status, message in result.err) == (2, True), result.err


def test_several_unknown_corpora_are_reported_at_once():
    with pytest.raises(
        UnknownCorpusError, match=r"(?s)fetch coco.*corpus add brown PATH"
    ) as caught:
        corpora.check_corpora(["coco", "sample", "brown/cf:dev"])
    assert caught.value.specs == ("coco", "brown/cf:dev")


def test_a_name_wins_over_a_folder_but_not_over_a_file(mine, monkeypatch, write, texts):
    write("mine/extra.md", "an extra file\n")
    corpora.add_corpus("mine", mine / "law", replace=True)
    monkeypatch.chdir(mine.parent)
    assert (len(texts("mine")), len(texts("./mine"))) == (1, 2)
    assert texts("mine/extra.md") == ["an extra file"]


def test_genres_and_short_subsets_share_the_vocabulary(mine):
    vocabulary = corpora.load_vocabulary("mine-l10/law:test")
    assert {"a", "news", "Ns"} <= set(vocabulary.words)
    assert "test" not in vocabulary.words
    assert corpora.load_split("mine", "dev") is None
    assert corpora.load_vocabulary(mine) == vocabulary


def test_the_fingerprint_follows_only_the_selected_content(mine, write):
    before = corpora.fingerprint("mine")
    write("mine/law/train.txt", "changed\n")
    corpora.add_corpus("moved", shutil.copytree(mine, mine.with_name("moved")))
    assert corpora.fingerprint("mine") == corpora.fingerprint("moved") == before
    assert corpora.fingerprint("mine/law") != before
    write("mine/law/test.txt", "law tesT\n")
    assert corpora.fingerprint("mine") != before


@pytest.mark.usefixtures("mine")
def test_stats(run):
    result = run("corpus", "stats", "mine", "--format", "json")
    assert [tuple(row.values()) for row in json.loads(result.out)["rows"]] == [
        ("law", "train", 3, 23, 23 / 3),
        ("law", "test", 1, 2, 2.0),
        ("news", "train", 1, 3, 3.0),
        ("news", "test", 1, 1, 1.0),
        ("all", "train", 4, 26, 6.5),
        ("all", "test", 2, 3, 1.5),
    ]
    assert "blank lines: 1; punctuation tokens: 2; sentences with no words: 1" in result.err


def test_add_list_remove(mine, run, write):
    other = write("other.txt", "a dog\n")
    assert "--replace" in run("corpus", "add", "mine", other).err
    for name in ("sample", "a/b", "x-l10"):
        assert run("corpus", "add", name, other).status == 2
    assert run("corpus", "add", "other", other, "--note", "From a test.").status == 0
    assert corpora.load("other").notes == ("From a test.",)
    other.unlink()
    listed = json.loads(run("corpus", "list", "--format", "json").out)["rows"]
    assert [(row["name"], row["format"]) for row in listed[1:]] == [
        ("mine", "text"),
        ("other", "unreadable"),
    ]
    assert "no longer here" in run("corpus", "stats", "other").err
    assert [run("corpus", "remove", "mine").status for _ in range(2)] == [0, 2]
    assert (mine / "law" / "test.txt").exists()


def test_registering_at_once_loses_nothing(write):
    path, names = write("a.txt", "a dog\n"), [f"c{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: corpora.add_corpus(name, path), names))
    corpora.check_corpora(names)


@pytest.mark.parametrize(
    ("content", "message"), [('{"format_version": 3}', "Upgrade"), ("[]", "registry is damaged")]
)
def test_a_newer_or_damaged_registry(analysis_home, content, message):
    (analysis_home / "corpora.json").write_text(content)
    with pytest.raises(InputError, match=message):
        corpora.load("wsj")


RAW = "( (S (NP-SBJ (NNP New York) (NFP :--RRB-)) (, ,) (VP (VBZ wins) (NP (-NONE- *))) (. .)) )"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "(S (NP (NNP New York) (NFP :--RRB-)) (VP (VBZ wins)))"),
        ("--format text", "New\u00a0York :-) wins"),
        ("--format text --punctuation", "New\u00a0York :-) , wins ."),
        (
            "--format spans",
            '["New\u00a0York :--RRB- wins", [[0, 1], [2, 2], [0, 2]], ["NP", "VP", "S"], '
            '["NNP", "NFP", "VBZ"]]',
        ),
    ],
)
def test_export(run, write, options, expected):
    assert run("corpus", "export", write("a.mrg", RAW), *options.split()).out == expected + "\n"


@pytest.mark.parametrize("format", ["trees", "spans"])
def test_exported_trees_load_as_they_were(data, run, tmp_path, format):
    source, out = data / "masc" / "jokes", tmp_path / "out.txt"
    assert run("corpus", "export", source, "--format", format, "--out", out).status == 0
    assert [s.tree for s in corpora.load(out)] == [s.tree for s in corpora.load(source)]


def test_registering_again_keeps_the_options_that_are_not_given(write, run):
    path = write("a.txt", "".join(f"w{n} x\n" for n in range(20)))
    run("corpus", "add", "mine", path, "--random-splits", "--seed", "4", "--tokeniser", "spaces")
    first = corpora.load("mine")
    assert "options are kept: seed 4" in run("corpus", "add", "mine", path, "--note", "Mine.").err
    again = corpora.load("mine")
    assert (again.sentences, again.language) == (first.sentences, first.language)
    assert again.notes[-1] == "Mine."
    assert "no longer hold: seed 4, note" in run("corpus", "add", "mine", path, "--replace").err
    assert len(corpora.load("mine")) == 20


@pytest.mark.parametrize("name", ["a.txt/out.txt", "/proc/out.txt"])
def test_a_write_error_names_the_users_file(write, run, tmp_path, name):
    result = run("corpus", "export", "sample/news", "--out", write("a.txt", "").parent / name)
    assert result.status == 2
    assert f"{tmp_path / name}: it cannot be written" in result.err
