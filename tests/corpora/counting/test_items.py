import os
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpora
from corpora import InputError, Sentence, read_brackets, to_nltk, write_brackets
from corpora.counting.fast_tally import tally_trees
from corpora.counting.tally import Tally, rules_of
from corpora.support.decoding import read_blocks
from corpora.support.digests import file_digest
from corpora.trees.brackets import MAX_DEPTH
from corpora.trees.cleaning import clean
from tests.corpora.strategies import trees


def ordinary(text):
    tally = Tally()
    cleaned = (clean(tree)[0] for tree in read_brackets(text, labelled=True))
    tally.add(Sentence("", tree.words, tree.tags, tree) for tree in cleaned if tree.words)
    return tally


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
    [("a dog\n", []), ("( ( a dog ) runs )", []), ("a/at dog/nn\n", ["lexical_rules"])],
)
def test_a_corpus_gives_the_items_it_can(write, text, available):
    counts = corpora.count_items(write("a.txt", text))
    kinds = ["labels", "nonlexical_rules", "lexical_rules"]
    assert [kind for kind in kinds if getattr(counts, kind) is not None] == available
    assert counts.words["dog"] == 1


@given(trees(labels=["S", "NP", "VP"]))
def test_rules_are_nltks_productions(tree):
    productions = (each for each in to_nltk(tree).productions() if each.is_nonlexical())
    theirs = Counter((str(each.lhs()), tuple(map(str, each.rhs()))) for each in productions)
    assert Counter(rules_of(tree)) == theirs


@settings(max_examples=60)
@given(st.lists(trees(), min_size=1, max_size=3), st.sampled_from(["(", " (", "\n\u00a0("]))
def test_the_fast_path_counts_what_the_reader_reads(forest, opening):
    text = "\n".join(map(write_brackets, forest)).replace(" (", opening)
    assert tally_trees(text.splitlines(keepends=True)) == ordinary(text)


PIECES = ["(", ")", "(S ", "(TOP ", "(NN a)", "(. .)", "(_ b)", "c", " ", "\n", "\n# (", "\x1c"]


@settings(max_examples=250)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_the_fast_path_gives_up_on_whatever_it_would_misread(text):
    fast = tally_trees([text])
    try:
        expected = ordinary(text)
    except InputError:
        expected = None
    assert fast is None or fast == expected


@pytest.mark.parametrize("leaves", ["(NN a)", "(. .)", "(X (. .)) (NN a)"])
def test_the_fast_path_leaves_deep_trees_to_the_reader(leaves):
    depth = MAX_DEPTH - leaves.count("X")
    assert tally_trees(["(S " * depth + leaves + ")" * depth]) is None


def test_the_fast_path_bounds_its_memory_without_losing_counts(monkeypatch):
    monkeypatch.setattr("corpora.counting.fast_tally._MOST_STEPS", 2)
    lines = [f"(S (NN w{chr(97 + number % 5)}) (NN x))\n" for number in range(20)]
    assert tally_trees(lines) == ordinary("".join(lines))


@pytest.mark.parametrize(
    "pattern", ["masc/twitter/*", "masc/email/*", "mctb/forum*", "ptb-sample/*_001*", "coco/*/dev*"]
)
def test_the_fast_path_on_real_trees(data, pattern):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths:
        assert tally_trees(read_blocks(path)) == ordinary("".join(read_blocks(path))), path


def test_the_cache_is_used_notices_changes_and_may_be_damaged(write, monkeypatch, analysis_home):
    path = write("a.txt", "(S (A a) (A b) (A c) (A d) (A e) (NN dog))")
    first, status = corpora.count_items(path), path.stat()
    with monkeypatch.context() as patched:
        patched.delattr("corpora.counting.items._count")
        assert corpora.count_items(path) == first == corpora.count_items(corpora.load(path))
    (cache,) = (analysis_home / "cache" / "counts").iterdir()
    whole = cache.read_bytes()
    for damaged in (whole.replace(b"dog", b"rat"), whole[:-20], b""):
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
    assert corpora.warn_if_shared(data / "coco" / "annotations", test)
    assert corpora.warn_if_shared(data / "coco" / "trees" / "train.txt", test) is None
