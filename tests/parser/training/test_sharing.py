"""Scores from an image's captions, against their definition."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import parser
from corpora import InputError, Vocabulary
from parser.training import examples
from parser.training.sharing import same_image, shared_spans, similar_images, similar_text
from parser.training.text import gather_text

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


@given(captions, st.data())
def test_similar_partners_count_only_beyond_chance(drawn, data):
    texts = [words for words, _ in drawn]
    known = data.draw(st.integers(2, len(texts)))
    partners = [data.draw(st.lists(st.integers(0, known - 1), min_size=1)) for _ in texts]
    scores = shared_spans(texts, partners, 0, among=known)
    for words, others, found in zip(texts, partners, scores, strict=True):
        for (i, j), score in found.items():
            run = words[i:j]
            wider = [words[a:b] for a, b in ((i - 1, j), (i, j + 1)) if a >= 0 and b <= len(words)]
            match = [holds(t, run) and not any(holds(t, w) for w in wider) for t in texts[:known]]
            share, chance = np.mean([match[k] for k in others]), np.mean(match)
            rarity = 1 - math.log(sum(holds(t, run) for t in texts[:known]) or 1, known)
            # A caption that holds both longer runs apart is taken off twice.
            assert score >= max(share - chance, 0) * rarity - 1e-9
            if len(wider) < 2:
                assert score == pytest.approx(max(share - chance, 0) * rarity)


def test_similar_images_are_the_nearest_other_vectors(monkeypatch):
    monkeypatch.setattr("parser.training.sharing._SIMILARITIES", 50)
    features = np.random.default_rng(0).random((20, 6), "f")
    features[19] = features[3]
    images = [*np.repeat(np.arange(20), 2), -1]
    vectors = np.sqrt(features) - np.sqrt(features[:15]).mean(0)
    distances = cdist(vectors, vectors[:15], "cosine")
    for image, found in zip(images, similar_images(features, images, 30, 3), strict=True):
        other = [k for k in np.argsort(distances[image]) if (features[k] != features[image]).any()]
        assert found == [at for at in range(30) if images[at] in other[:3] and image >= 0]


def test_similar_text_shares_rare_words_and_is_no_copy():
    texts = [[0, 1, 2], [0, 3, 4], [2, 5, 6], [2, 1, 0], [0, 7, 8], [0, 4, 9]]
    assert similar_text(texts, 5, 1)[::5] == [[2], [1]]


@pytest.mark.parametrize("shuffled", [False, True])
def test_pixels_never_pairs_two_captions_of_one_image(monkeypatch, shuffled):
    pairs = []
    monkeypatch.setattr(
        examples, "shared_spans", lambda words, partners, *_, **__: pairs.extend(partners) or []
    )
    settings = parser.resolve_settings("vc-pcfg", "pixels", overrides={"shuffle_images": shuffled})
    text = gather_text("sample/captions", (), None, settings)
    train, dev = examples.make_examples(
        text, Vocabulary.from_sentences(text.train), settings, "sample"
    )
    images = train.images.tolist() + [-1] * len(dev.words)
    assert [len(each) for each in pairs] == [20] * len(images)
    assert all(images[k] != own for own, each in zip(images, pairs, strict=True) for k in each)
    assert max(map(max, pairs)) < len(train.words)
    true = [each.image for each in text.train]
    assert shuffled == (len({*zip(true, train.images.tolist(), strict=True)}) > len({*true}))
