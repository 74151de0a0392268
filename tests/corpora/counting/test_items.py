import os
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corpora
from corpora import to_nltk
from corpora.support.digests import file_digest
from corpora.trees.forest import Forest
from corpora.trees.rules import count_rules
from tests.corpora.strategies import trees


def test_items(write):
    text = "(TOP (S (NP-SBJ (NNS Dogs)) (VP (VB run) (CD 3.5)) (. .)))\n( (NP (NNS dogs)) (UH oh))"
    counts = corpora.count_items(write("a.mrg", text))
    assert counts.labels == {"NP": 2, "VP": 1, "S": 1}
    assert counts.nonlexical_rules == {
        ("NP", ("NNS",)): 2,
        ("VP", ("VB", "CD")): 1,
        ("S", ("NP", "VP")): 1,
    }
    assert counts.lexical_rules == {
        ("NNS", "dogs"): 2,
        ("VB", "run"): 1,
        ("CD", "N"): 1,
        ("UH", "oh"): 1,
    }
    assert (counts.sentences, counts.words["dogs"]) == (2, 2)


@pytest.mark.parametrize(
    ("text", "available"),
    [
        ("a dog\n", []),
        ("( ( a dog ) runs )", []),
        ("a/at dog/nn\n", ["lexical_rules"]),
        ("(X (X a) (X dog))", []),
        ("(NT-3 (T-1 a) (T-7 dog))", []),
        ("(X (DT a) (NN dog))", ["lexical_rules"]),
    ],
)
def test_a_corpus_gives_the_items_it_can(write, text, available):
    counts = corpora.count_items(write("a.txt", text))
    kinds = ["labels", "nonlexical_rules", "lexical_rules"]
    assert [kind for kind in kinds if getattr(counts, kind) is not None] == available
    assert counts.words["dog"] == 1


@given(st.lists(trees(labels=["S", "NP", "VP"]), max_size=4))
def test_rules_are_nltks_productions(forest):
    productions = (p for tree in forest for p in to_nltk(tree).productions() if p.is_nonlexical())
    theirs = Counter((str(each.lhs()), tuple(map(str, each.rhs()))) for each in productions)
    assert count_rules(Forest.of(forest), ()) == theirs


def test_the_cache_is_used_notices_changes_and_may_be_damaged(write, monkeypatch, analysis_home):
    monkeypatch.setattr("corpora.counting._CACHED_BYTES", 0)
    path = write("a.txt", "(S (A a) (A b) (A c) (A d) (A e) (NN dog))")
    first, status = corpora.count_items(path), path.stat()
    with monkeypatch.context() as patched:
        patched.delattr("corpora.counting._count")
        assert corpora.count_items(path) == first
    assert corpora.count_items(corpora.load(path)) == first
    (cache,) = analysis_home.rglob("output.pkl")
    whole = cache.read_bytes()
    for damaged in (whole[:40] + bytes(4) + whole[44:], whole[:-20], b""):
        assert damaged != whole
        cache.write_bytes(damaged)
        assert corpora.count_items(path) == first
    path.write_text(path.read_text().replace("dog", "cat"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert corpora.count_items(path).words["cat"] == 1


def test_a_remembered_digest_notices_a_change_that_keeps_size_and_date(write, monkeypatch):
    monkeypatch.setattr("corpora.support.digests._REMEMBERED_FROM", 0)
    monkeypatch.setattr("corpora.support.digests._SETTLED_SECONDS", -1)
    path = write("a.txt", "dog")
    before, status = file_digest(path), path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("cat")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file_digest(path) == file_digest(write("b.txt", "cat")) != before


def test_shared_images_and_sentences_are_reported(write, caplog):
    source = write("8k.txt", "12_0123456789.jpg#0\tA well-fed dog runs on the grass .\n")
    target = write("30k.txt", "12.jpg#0\tA cat sleeps\n13.jpg#0\tA bus\n")
    assert "shares 1 of its 2 images" in corpora.warn_if_shared(source, target)
    copied = write("copied.txt", "a well-fed dog runs on the grass\n")
    assert "shares at least 1 of its 1 sentences" in corpora.warn_if_shared(source, copied)
    assert corpora.warn_if_shared(target, write("short.txt", "A bus\n")) is None
    assert len(caplog.records) == 2


def test_real_corpora_that_share_data_and_that_do_not(data):
    test = data / "coco" / "trees" / "test.txt"
    assert corpora.warn_if_shared(f"{data}/coco/annotations:dev", test)
    assert corpora.warn_if_shared(data / "coco" / "trees" / "train.txt", test) is None
