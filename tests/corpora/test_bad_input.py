import gzip

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import corpora
from corpora import InputError
from corpora.layouts import FORMATS

GOOD = "(S (NN a) (VB b))\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "(S (NN a) (VB b)\n" + GOOD, ", line 2: the tree that starts here is never closed"),
        (GOOD + "(S (NN a)\n (VB b)))\n", ", line 3: a stray ')' closes no bracket"),
        (GOOD + GOOD + "(S (NN) (VB b))", ", line 3: the leaf '(NN)' has no word"),
        (GOOD + "\n(S (NN a) ())\n", ", line 3: the leaf '()' has no word"),
        ("(" * 1_000_000, ", line 1: brackets nest more than 10,000 deep"),
        ("(S " * 1_000_000 + "a" + ")" * 1_000_000, ", line 1: brackets nest more than"),
        ("[[]," + "[" * 1_000_000, ", line 1: the JSON nests too deeply"),
        ("A dog.\n" + "a" * 5_000_000, ", line 2: a sentence has 5,000,000 characters"),
        ("1.jpg#0\t" + "a-" * 2_500_000, ", line 1: a sentence has 5,000,000 characters"),
        ("(S " + "(NN a) " * 700_000, ", line 1: the tree that starts here is never closed"),
        ("", ": it is empty"),
        ("\n ... \n", ": it is empty, or holds nothing but punctuation"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ": this is binary data"),
        (gzip.compress(GOOD.encode() * 50, mtime=0)[:-12], ": the compressed file is damaged"),
        ('{"images": [],\n "annotations": [}', ", line 2: this is not valid JSON"),
        ('```json\n{"images": []}\n```', ", line 1: this is not valid JSON"),
        ('{"images": [{"id": 1}], "annotations": []}', ": images[0] has no valid 'file_name'"),
        ('["a b", [[0, 1]]]\n["a b", [[0, 2]]]', ", line 2: the span over words[0:3] does not fit"),
        ('["a b c", [[0, 1], [1, 2]]]', ", line 1: words[1:3] cross words[0:2]"),
        ("1.jpg#0\ta\n1.jpg#1\tb\nc\n", ", line 3: 'c' does not start with an image"),
        ('image,caption\n1.jpg,"a\n2.jpg,b\n', ", line 2: the row's quotes do not match"),
        ("image,caption\n1.jpg,a\n2.jpg\n", ", line 3: the row '2.jpg' has 1 field"),
        ("image;caption\n1.jpg;['a', 'b\n", ", line 2: the list of captions"),
        ("a/at b/nn c/nn d/nn\ne/nn f\n", ", line 2: the token 'f' lacks a word or a tag"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_message_and_status(run, write, content, message):
    path, out = write("bad.txt", content), write("out.txt", "earlier")
    for command in (["add", "bad", path], ["export", path, "--format", "text", "--out", out]):
        result = run("corpus", *command)
        assert (result.status, result.out) == (2, "")
        assert f"{path}{message}" in result.err
    assert out.read_text() == "earlier"
    assert run("corpus", "remove", "bad").status == 2
    with pytest.raises(InputError) as caught:
        corpora.count_items(path)
    assert f"{path}{message}" in str(caught.value)


@pytest.mark.parametrize(
    ("trees", "message"),
    [
        ("(S (NN one))\n", "fewer lines than a.txt has sentences"),
        ("(S (NN one))\n(S (NN two))\n(S (NN three))\n", "line 3: it has more trees"),
        ("(S (NN two))\n(S (NN one))\n", "line 1: the tree is over 'two', not 'one'"),
    ],
)
def test_misaligned_trees(write, trees, message):
    write("a.trees.txt", trees)
    with pytest.raises(InputError, match=message):
        corpora.load(write("a.txt", "one\ntwo\n"))


def test_captions_that_do_not_divide_among_their_images(write):
    with pytest.raises(InputError, match="4 sentences do not divide among images of 5"):
        corpora.load(write("train_caps.txt", "a dog\n" * 4))


@pytest.mark.parametrize(
    ("vectors", "features", "message"),
    [
        (
            "a 1 2\ndog 1\n",
            {"1": 1, "2": 1},
            "vectors.txt, line 2: the row for 'dog' has 1 numbers",
        ),
        ("a 1 2\n", {"1": 1}, "features.npz: features are missing for 1 of 2 images"),
        ("a 1 2\n", {"1": 1, "2": np.inf}, "features.npz: the features of '2.jpg' are not finite"),
    ],
)
def test_bad_vectors_and_features_stop_training(run, write, tmp_path, vectors, features, message):
    np.savez(tmp_path / "features.npz", ids=[*features], features=np.c_[[*features.values()]])
    result = run(
        *("train", "--model", "vc-pcfg", "--preset", "demo", "--out", tmp_path / "model"),
        *("--corpus", write("captions.txt", "1.jpg#0\ta dog\n2.jpg#0\ta cat\n")),
        *("--vectors", write("vectors.txt", vectors), "--features", tmp_path / "features.npz"),
    )
    assert (result.status, message in result.err) == (2, True), result.err


FRAGMENTS = [
    *(b"(", b")", b"(S ", b"(NN a)", b" ", b"\n", b"\t", b'"', b",", b"|", b"[", b"]", b"{", b"}"),
    *(b"0", b"1.5", b"1.jpg", b"#0", b"a/b", b"image,caption\n", b'["a b", [[0, 1]]', b"2 1\n"),
    *(b'{"images": [', b'"\\ud800"', b"\xff\xfe", b"\x1f\x8b", b"\xe9", b"\0", b"\x1c", b"PK\3\4"),
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.one_of(st.binary(), st.lists(st.sampled_from(FRAGMENTS), max_size=14).map(b"".join)),
    st.one_of(st.none(), st.sampled_from(FORMATS)),
)
def test_any_bytes_are_read_or_give_an_error_that_names_the_file(write, content, format):
    path, gold = write("any", content), corpora.load(write("gold.txt", "a b"))
    for read in (
        lambda: corpora.load(path, format=format),
        lambda: corpora.read_predictions(path, gold),
        lambda: corpora.read_vectors(path, ["a", "0"]),
    ):
        message = str(path)
        try:
            read()
        except InputError as error:
            message = str(error)
        assert message.startswith(str(path))


@given(st.lists(st.sampled_from(["a", "b", "c", "."]), min_size=1, max_size=4))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_a_prediction_is_accepted_exactly_if_it_has_the_gold_words(write, words):
    gold = corpora.load(write("gold.txt", "a b"))
    try:
        accepted = bool(corpora.read_predictions(write("p.txt", f"( {' '.join(words)} )"), gold))
    except InputError:
        accepted = False
    assert accepted == ([word for word in words if word != "."] == ["a", "b"])
