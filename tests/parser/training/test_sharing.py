"""Scores from an image's captions, against their definition."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import parser
from corpora import InputError
from parser.training.partners import same_image
from parser.training.sharing import shared_spans

captions = st.lists(
    st.tuples(st.lists(st.integers(0, 2), min_size=2, max_size=7), st.integers(-1, 1)),
    min_size=2,
    max_size=6,
)


def holds(words, run):
    return any(words[i : i + len(run)] == run for i in range(len(words)))


@given(captions)
def test_they_are_the_longest_matches_weighted_by_rarity(drawn):
    texts, images = zip(*drawn, strict=True)
    for index, (words, found) in enumerate(
        zip(texts, shared_spans(texts, same_image(images), 0), strict=True)
    ):
        others = [t for k, t in enumerate(texts) if k != index and images[k] == images[index] >= 0]
        expected = {}
        for i, j in ((a, b) for b in range(len(words) + 1) for a in range(b - 1)):
            wider = [words[a:b] for a, b in ((i - 1, j), (i, j + 1)) if a >= 0 and b <= len(words)]
            matches = sum(
                holds(t, words[i:j]) and not any(holds(t, w) for w in wider) for t in others
            )
            uses = sum(holds(t, words[i:j]) for t in texts)
            expected[i, j] = math.log(1 + matches) * math.log(len(texts) / uses, len(texts))
        assert dict.fromkeys(expected, 0) | found == pytest.approx(expected)


@given(captions)
def test_they_do_not_tell_left_from_right(drawn):
    texts, images = zip(*drawn, strict=True)
    mirrored = shared_spans([words[::-1] for words in texts], same_image(images), 1.5)
    for words, ours, theirs in zip(
        texts, shared_spans(texts, same_image(images), 1.5), mirrored, strict=True
    ):
        n = len(words)
        assert ours == pytest.approx({(n - j, n - i): score for (i, j), score in theirs.items()})


def test_what_a_shared_opening_leaves_is_scored():
    (first, *_) = shared_spans(
        [[1, 2, 3, 4, 5], [1, 2, 6], [7, 8], [9, 8]], [[1], [0], [3], [2]], 3.0
    )
    assert first == pytest.approx({(0, 2): math.log(2) / 2, (2, 5): 3 * math.log(2) / 2})


def test_training_raises_them_only_for_the_true_images(tmp_path, tiny):
    def reward(name, **changes):
        settings = tiny(right_bias=0, boundary_prior=0, epochs=6, **changes)
        parser.train("sample/captions:dev", tmp_path / name, settings=settings)
        row = json.loads((tmp_path / name / "metrics.jsonl").read_text().splitlines()[-1])
        return -row["sharing_loss"]

    taught = reward("strong", shared_spans=8)
    assert taught > 1.2 * reward("faint", shared_spans=1e-6)
    assert taught > 2 * reward("shuffled", shared_spans=8, shuffle_images=True)
    with pytest.raises(InputError, match="describe one image"):
        parser.train("sample/news", tmp_path / "x", settings=tiny(shared_spans=1))
