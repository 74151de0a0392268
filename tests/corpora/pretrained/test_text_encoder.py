"""Token states, against transformers called in the plain way."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

import corpora
from corpora import InputError, Sentence, TextEncoder
from corpora.pretrained import text_encoder

SMALLEST = "sentence-transformers/all-MiniLM-L6-v2"


def plain_states(name, tokens, layer):
    pieces = AutoTokenizer.from_pretrained(name)(
        tokens, is_split_into_words=True, return_tensors="pt"
    )
    with torch.no_grad():
        states = AutoModel.from_pretrained(name)(**pieces, output_hidden_states=True).hidden_states
    spans = map(pieces.word_to_tokens, range(len(tokens)))
    return np.stack([(states[layer][0, s.start] + states[layer][0, s.end - 1]) / 2 for s in spans])


@pytest.mark.parametrize("from_hub", [False, True])
def test_a_token_is_the_mean_of_its_outer_pieces_at_the_middle_layer(encoder, from_hub):
    try:
        ours = TextEncoder(SMALLEST if from_hub else encoder, device="cpu")
    except InputError:
        pytest.skip("the Hugging Face hub cannot be reached")
    found, _ = ours.encode(
        corpora.as_sentences(["Well, an okapi grazes.", "a b c d e f g h i j k"])
    )
    expected = plain_states(ours.name, ["Well", ",", "an", "okapi", "grazes", "."], ours.layer)
    assert (ours.layer, found.places) == (3 if from_hub else 1, [0, 2, 3, 4])
    np.testing.assert_allclose(found.states, expected, atol=5e-3, rtol=2e-3)
    assert len(ours.revision) >= 32


def test_a_lower_layer_and_a_flag_for_capitals_are_joined_on(encoder):
    tokens = ["Well", ",", "an", "Okapi"]
    (found,) = TextEncoder(encoder, 2, device="cpu", lower=1).encode(corpora.as_sentences([tokens]))
    expected = np.c_[
        plain_states(encoder, tokens, 2), plain_states(encoder, tokens, 1), [1, 0, 0, 1]
    ]
    np.testing.assert_allclose(found.states, expected, atol=5e-3, rtol=2e-3)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=60), st.integers(20, 40))
def test_windows_answer_for_each_token_once_and_give_it_context(sizes, room):
    numbers = iter(range(sum(sizes)))
    tokens = [[next(numbers) for _ in range(size)] for size in sizes]
    found = []
    for window in text_encoder._windows(tokens, room, 7):
        assert len(window.pieces) == min(room, sum(sizes))
        assert window.row == 7 + len(found)
        for first, last in zip(window.firsts, window.lasts, strict=True):
            found.append(window.pieces[first : last + 1])
            assert first >= min(found[-1][0], room // 4)
            assert len(window.pieces) - 1 - last >= min(sum(sizes) - 1 - found[-1][-1], room // 4)
    assert found == tokens


def test_long_sentences_and_tokens_with_no_pieces_or_very_many(encoder):
    ours = TextEncoder(encoder, device="cpu")
    words = ("cat", "\u200b", "x" * 90, "[SEP]", *"abcdefghij" * 20)
    (found,) = ours.encode([Sentence("1", words)])
    assert found.states.shape == (len(words), 32)
    assert np.isfinite(found.states).all()
    (odd, unknown) = ours.encode([Sentence("1", ("a", word, "b")) for word in ("\u200b", "猫")])
    assert (odd.states == unknown.states).all()


def test_states_are_computed_once_and_the_cache_is_bounded(encoder, monkeypatch, analysis_home):
    monkeypatch.setattr(text_encoder, "SENTENCES_AT_ONCE", 100)
    sentences = corpora.load("sample/captions:dev").sentences
    first = TextEncoder(encoder).encode(sentences)
    with monkeypatch.context() as patched:
        patched.delattr(TextEncoder, "_compute")
        again = TextEncoder(encoder).encode(sentences)
    assert all((a.states == b.states).all() for a, b in zip(first, again, strict=True))
    assert isinstance(again[0].states, np.memmap)

    expected = np.array(first[0].states), np.array(first[-1].states)
    del first, again
    for file in (files := list(analysis_home.glob("cache/states/*"))):
        file.write_bytes(file.read_bytes()[:999])
    monkeypatch.setattr(text_encoder, "_CACHE_BYTES", 100_000)
    mended = TextEncoder(encoder).encode(sentences)
    assert (mended[0].states == expected[0]).all()
    assert (mended[-1].states == expected[1]).all()
    assert (len(files), sum(file.exists() for file in files)) == (2, 1)


def test_what_is_not_cached_is_refused_after_one_request(offline):
    done = offline("import corpora; corpora.TextEncoder('some/model', revision='abc')")
    assert "With no network, run 'hf download some/model --revision abc'" in done.err
    assert sum(b"some/model" in request for request in done.requests) == 1


def test_other_architectures_work_or_are_refused(encoder, tmp_path):
    def saved(config):
        folder = shutil.copytree(encoder, tmp_path / config.model_type)
        AutoModel.from_config(config).save_pretrained(folder)
        return str(folder)

    long = [Sentence("1", tuple("abc" * 200))]
    xlnet = transformers.XLNetConfig(vocab_size=99, d_model=8, d_inner=8, n_layer=2, n_head=2)
    assert TextEncoder(saved(xlnet)).encode(long)[0].states.shape == (600, 8)
    t5 = transformers.T5Config(vocab_size=99, d_model=8, d_ff=8, num_layers=2, num_heads=2)
    with pytest.raises(InputError, match="an encoder with a decoder"):
        TextEncoder(saved(t5))
    vit = transformers.ViTConfig(hidden_size=12, intermediate_size=8, num_hidden_layers=2)
    with pytest.raises(InputError, match="gives no state for each piece"):
        TextEncoder(saved(vit)).encode(long)


def test_errors_say_what_to_do(encoder, tmp_path):
    with pytest.raises(InputError, match="has 2 layers"):
        TextEncoder(encoder, 3)
    revision, copy = TextEncoder(encoder).revision, shutil.copytree(encoder, tmp_path / "copy")
    assert TextEncoder(str(copy), revision=revision).revision == revision
    (copy / "notes.txt").write_text("changed")
    with pytest.raises(InputError, match="has changed"):
        TextEncoder(str(copy), revision=revision)
