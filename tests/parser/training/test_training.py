import json
import math
import random
import signal
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from filelock import FileLock

import analysis
import corpora
import parser
from corpora import Corpus, InputError, Sentence
from parser import checkpoint
from parser.models.batches import pad
from parser.models.model import seeded_model
from parser.training import epochs
from parser.training.epochs import retrieval
from parser.training.examples import Examples, make_examples
from parser.training.feeding import Feeder, Prior
from parser.training.stepping import Stepper
from parser.training.text import gather_text

KNOWN_GRAMMAR = {
    "S": [(1.0, ("NP", "VP"))],
    "NP": [(0.75, ("D", "N")), (0.25, ("NP", "PP"))],
    "VP": [(1.0, ("V", "NP"))],
    "PP": [(1.0, ("P", "SIMPLE"))],
    "SIMPLE": [(1.0, ("D", "N"))],
}
KNOWN_WORDS = {"D": ["a", "the"], "N": ["cat", "dog", "fox"], "V": ["sees", "bites"], "P": ["by"]}


def draw(symbol, rng):
    """A bracketed tree and its log probability. The grammar is unambiguous."""
    if symbol in KNOWN_WORDS:
        return f"({symbol} {rng.choice(KNOWN_WORDS[symbol])})", -math.log(len(KNOWN_WORDS[symbol]))
    options = KNOWN_GRAMMAR[symbol]
    ((share, children),) = rng.choices(options, [share for share, _ in options])
    (left, first), (right, second) = (draw(child, rng) for child in children)
    return f"({symbol} {left} {right})", math.log(share) + first + second


def known_corpus(size, seed):
    rng = random.Random(seed)
    drawn = [draw("S", rng) for _ in range(size)]
    trees = [corpora.read_brackets(text)[0] for text, _ in drawn]
    sentences = tuple(Sentence(str(i), t.words, t.tags, t) for i, t in enumerate(trees))
    tokens = sum(len(tree.words) + 1 for tree in trees)
    return Corpus("known", sentences), math.exp(-sum(score for _, score in drawn) / tokens)


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def weights(folder):
    return checkpoint.checksum(checkpoint.read_tensors(folder / "model.safetensors")[0])


@pytest.fixture(scope="module")
def text():
    return known_corpus(120, seed=0)[0]


def test_learns_a_known_grammar_with_no_prior(tmp_path, tiny):
    (train, _), (dev, perplexity) = known_corpus(1000, 1), known_corpus(200, 2)
    sizes = {"nonterminals": 16, "preterminals": 16, "symbol_size": 32, "batch_size": 16}
    # Some starts merge V with P, a local optimum whose perplexity is 9% higher. Restarts avoid it.
    schedule = {
        "epochs": 6,
        "restarts": 4,
        "restart_epochs": 4,
        "learning_rate": 3e-3,
        "average_decay": 0.9,
    }
    settings = tiny(right_bias=0, boundary_prior=0, **sizes, **schedule)
    model = parser.train(train, tmp_path, settings=settings, dev=dev)
    assert 0.99 < min(row["dev_perplexity"] for row in metrics(tmp_path)) / perplexity < 1.03
    table = analysis.evaluate(dev, {"ours": model.parse(dev)}, baselines=["left", "right"])
    scores = table.set_index("system")["sentence_f1"]
    assert scores["ours"] > max(scores["left"], scores["right"])


def scripted_dev_losses(monkeypatch, losses):
    """Returns a list that gains the checksum of each epoch's weights."""
    seen = []

    def validate(model, _):
        seen.append(checkpoint.checksum(model.state_dict()))
        return {"dev_perplexity": losses[len(seen) - 1]}

    monkeypatch.setattr(epochs, "validate", validate)
    return seen


def test_dev_losses_of_5_3_4_keep_the_second_epoch(tmp_path, tiny, text, monkeypatch):
    seen = scripted_dev_losses(monkeypatch, [5, 3, 4])
    parser.train(text, tmp_path, settings=tiny(epochs=3), device="cpu")
    assert len(set(seen)) == 3
    assert weights(tmp_path) == seen[1]


def test_patience_stops_early(tmp_path, tiny, text, monkeypatch):
    scripted_dev_losses(monkeypatch, [5, 3, 4, 3.5, 1])
    parser.train(text, tmp_path, settings=tiny(epochs=9, patience=2), device="cpu")
    assert len(metrics(tmp_path)) == 4


def test_a_non_finite_loss_is_reported_and_not_saved(tmp_path, tiny, text, monkeypatch):
    seen = scripted_dev_losses(monkeypatch, [5, math.nan])
    with pytest.raises(InputError, match=r"not finite in epoch 2\. Epoch 1 is kept"):
        parser.train(text, tmp_path, settings=tiny(epochs=3), device="cpu")
    assert weights(tmp_path) == seen[0]


def test_real_divergence_saves_nothing(tmp_path, tiny, text):
    with pytest.raises(InputError, match="not finite in epoch 1"):
        parser.train(text, tmp_path, settings=tiny(learning_rate=1e20))
    assert [each.name for each in tmp_path.glob("*.safetensors")] == ["model.seen.safetensors"]
    assert parser.train(text, tmp_path, settings=tiny()).settings == tiny()


def test_a_spent_time_budget_still_gives_a_model_and_says_so(tmp_path, tiny, text, caplog):
    caplog.set_level("INFO")
    model = parser.train(text, tmp_path, settings=tiny(epochs=50, minutes=1e-9, restarts=3))
    assert "Epoch 1 (partial: 1 of 4 steps)" in caplog.text
    assert [(row["steps"], row["partial"]) for row in metrics(tmp_path)] == [(1, True)]
    assert len(model.parse(["a dog sees the cat"])[0].phrases) == 4


@pytest.mark.parametrize(
    ("changes", "steps"),
    [({"batch_size": 1, "first_max_length": 3}, [3, 6, 9, 9]), ({"batch_tokens": 10}, [4] * 4)],
)
def test_curriculum_and_token_budget(tmp_path, tiny, changes, steps):
    text = Corpus("x", tuple(Sentence(str(n), ("a",) * n) for n in (1, 3, 4, 5, 6) * 3))
    parser.train(text, tmp_path, settings=tiny(epochs=4, max_length=5, **changes), dev=text)
    assert [row["steps"] for row in metrics(tmp_path)] == steps


def test_trees_and_tags_have_no_effect(tmp_path, tiny, text):
    bare = Corpus(text.name, tuple(Sentence(each.id, each.words) for each in text))
    for name, corpus, seed in (("a", text, 0), ("b", bare, 0), ("c", bare, 1)):
        parser.train(corpus, tmp_path / name, settings=tiny(), seed=seed, device="cpu")
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def test_held_out_captions_share_no_image_with_training(tiny):
    text = gather_text(corpora.load("sample/captions:train"), [], None, tiny())
    assert len(text.dev) == 0.05 * len(text.everything)
    assert not {each.image for each in text.dev} & {each.image for each in text.train}


def test_unpaired_text_has_no_images_but_joins_the_vocabulary(tiny, text):
    gathered = gather_text("sample/captions", [text], None, tiny())
    vocabulary = corpora.Vocabulary.from_sentences(gathered.everything)
    train, dev = make_examples(gathered, vocabulary, tiny(), "sample")
    assert (train.images < 0).sum() == len(text)
    assert (dev.images >= 0).all()
    assert "bites" in vocabulary.index


@pytest.mark.parametrize("with_dev", [False, True])
def test_an_array_with_no_ids_keeps_its_rows_when_captions_are_left_out(tmp_path, tiny, with_dev):
    """Image i has i + 2 words and the feature i. The first is too short, the last too long."""
    lines = [f"{i}.jpg#0\t{'a ' * (i + 2 if i else 1)}\n" for i in range(12)]
    (tmp_path / "train.token").write_text("".join(lines[:9] if with_dev else lines))
    (tmp_path / "dev.token").write_text("".join(lines[9:]))
    np.save(tmp_path / "rows.npy", np.arange(12.0)[:, None])
    dev = tmp_path / "dev.token" if with_dev else None
    text = gather_text(tmp_path / "train.token", [], dev, tiny(max_length=9, holdout=0.3))
    vocabulary = corpora.Vocabulary.from_sentences(text.everything)
    for examples in make_examples(text, vocabulary, tiny(), tmp_path / "rows.npy"):
        assert (examples.features[examples.images, 0] + 2).tolist() == examples.lengths


def test_retrieval_rises_only_with_the_true_images(tmp_path, tiny):
    recall = {}
    for shuffled in (False, True):
        settings = tiny("vc-pcfg", shuffle_images=shuffled, epochs=2)
        out = tmp_path / str(shuffled)
        parser.train("sample/captions", out, settings=settings, vectors="sample", features="sample")
        recall[shuffled] = metrics(out)[-1]["recall_at_10"] / metrics(out)[-1]["chance_at_10"]
    assert recall[False] > 2.5
    assert recall[True] < 1.5


def test_retrieval_gives_no_credit_for_ties():
    found = retrieval(torch.ones(3, 2), torch.ones(20, 2), torch.arange(3))
    assert found == {"recall_at_1": 0, "recall_at_10": 0, "chance_at_10": 50}


def test_the_prior_prefers_opener_to_closer_and_has_a_switch_for_the_right_bias(tiny):
    sentence = [1, 2, 3, 1, 2]  # the dog sees the dog
    models = (seeded_model(tiny(right_bias=bias), 4, 0, 0) for bias in (0, 5))
    plain, biased = (
        Prior([sentence] * 50, model, [0, 100, 100, 50]).scores(pad([sentence])) for model in models
    )
    assert plain[0, 0, 2] > max(plain[0, 1, 3], plain[0, 2, 4], plain[0, 0, 3])
    assert plain[0, 0, 2].item() == pytest.approx(plain[0, 3, 5].item(), abs=0.2)
    assert (biased - plain)[0, 0].tolist() == pytest.approx([0, 0, 0, 0, 0, 2])
    examples = Examples([], [sentence], torch.tensor([-1]))
    without = seeded_model(tiny(right_bias=0, boundary_prior=0), 4, 0, 0)
    assert Feeder(examples, without, 4).prior is None


def test_each_term_of_the_loss_is_logged(tmp_path, tiny):
    settings = tiny("vc-pcfg", latent_size=3, alpha=0.5)
    parser.train("sample/captions:dev", tmp_path, settings=settings, features="sample")
    (row,) = metrics(tmp_path)
    total = row["language_loss"] + row["kl_loss"] + 0.5 * row["matching_loss"]
    assert row["train_loss"] == pytest.approx(total, rel=1e-5)


@pytest.mark.parametrize("vectors", [None, "sample"])
def test_adapting_keeps_what_was_learned_and_fits_the_new_text(tmp_path, tiny, text, vectors):
    source = parser.train(
        "sample/captions:dev",
        tmp_path / "source",
        settings=tiny("vc-pcfg"),
        vectors=vectors,
        features="sample",
    )
    few = replace(text, sentences=text.sentences[:12])
    for name, rate, count in (("still", 1e-12, 1), ("adapted", 1e-2, 20)):
        changes = {"learning_rate": rate, "epochs": count}
        settings = parser.resolve_settings(base=source.settings, overrides=changes)
        adapted = parser.train(few, tmp_path / name, settings=settings, init=tmp_path / "source")
    assert adapted.vocabulary.words[: len(source.vocabulary)] == source.vocabulary.words
    assert "fox" in adapted.vocabulary.index.keys() - source.vocabulary.index.keys()
    before, still = (checkpoint.read_model(tmp_path / name)[1] for name in ("source", "still"))
    torch.testing.assert_close(still.grammar.state_dict(), before.grammar.state_dict())
    start, end = (metrics(tmp_path / name)[-1]["dev_perplexity"] for name in ("still", "adapted"))
    assert end < start / 2
    with pytest.raises(InputError, match="has nonterminals = 4"):
        parser.train(
            few, tmp_path / "x", settings=tiny("vc-pcfg", nonterminals=5), init=tmp_path / "source"
        )


@pytest.mark.parametrize("name", ["vc-pcfg", "simple-pcfg"])
def test_a_transferable_model_starts_where_one_with_learned_words_ended(tmp_path, tiny, name):
    """With vectors that are wider than the vocabulary, the fit of the learned tables is exact."""
    text = corpora.load("sample/captions:dev")
    latent = {"latent_size": 3} if name == "vc-pcfg" else {}
    given = {"dev": text, "features": "sample" if latent else None}
    source = parser.train(
        text, tmp_path / "learned", settings=tiny(name, epochs=8, **latent), **given
    )
    rows = np.eye(len(source.vocabulary), dtype=int) * 9
    lines = [
        f"{w} {' '.join(map(str, row))}\n"
        for w, row in zip(source.vocabulary.words, rows, strict=True)
    ]
    (tmp_path / "vectors.txt").write_text("".join(lines))
    given |= {
        "settings": tiny(name, learning_rate=1e-12, **latent),
        "vectors": tmp_path / "vectors.txt",
    }
    assert parser.train(text, tmp_path / "from", init=tmp_path / "learned", **given).transferable
    parser.train(text, tmp_path / "new", **given)
    old, inherited, new = (
        min(row["dev_perplexity"] for row in metrics(tmp_path / n))
        for n in ("learned", "from", "new")
    )
    assert inherited == pytest.approx(old, rel=0.02)
    assert new > 2 * old


def test_a_number_has_a_numbers_vector_except_in_a_model_of_version_1(tmp_path, tiny):
    (tmp_path / "v.txt").write_text("N 1 0\nNs 1 1\nn 2 0\n10 0 3\n2 0 4\n1990s 0 5\ndogs 6 6\n")
    text = Corpus("x", tuple(corpora.as_sentences(["7 dogs n", "3 dogs"])))
    model = parser.train(text, tmp_path / "m", settings=tiny(), vectors=tmp_path / "v.txt")
    assert model.module.lexicon.frozen[model.vocabulary.encode(["7", "n"])].tolist() == [
        [0, 3],
        [2, 0],
    ]

    def vector_of_a_decade():
        target = parser.load(tmp_path / "m")._transfer({"Ns": 1}, "open", None, 0)
        return target.lexicon.frozen[target.scored.index["Ns"]].tolist()

    assert vector_of_a_decade() == [0, 5]
    card = json.loads((tmp_path / "m/model.json").read_text())
    del card["vectors"]["numbers"]
    (tmp_path / "m/model.json").write_text(json.dumps(card | {"format_version": 1}))
    assert vector_of_a_decade() == [1, 1]


def test_random_batches_mix_lengths(tiny, text):
    spreads = []
    for mixed in (False, True):
        settings, vocabulary = (
            tiny(random_batches=mixed, batch_size=4),
            corpora.Vocabulary.from_sentences(text),
        )
        train, _ = make_examples(gather_text(text, [], text, settings), vocabulary, settings)
        groups = Feeder(
            train, seeded_model(settings, len(vocabulary), 0, 0), len(vocabulary)
        ).groups(0, 1)
        assert sorted(index for group in groups for index in group) == [*range(len(text))]
        spreads.append(np.mean([np.ptp([train.lengths[i] for i in group]) for group in groups]))
    assert spreads[0] < 1 < 3 < spreads[1]


def test_a_slow_save_is_repeated_seldom(tmp_path, tiny, text, monkeypatch):
    """On this clock a step takes 10 s and a save 3 s, so saving each minute would take 5%."""
    clock, saves, step = SimpleNamespace(now=0.0), [], Stepper.__call__

    def timed(work, seconds):
        def call(*arguments):
            clock.now += seconds
            return work(*arguments)

        return call

    monkeypatch.setattr(epochs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Stepper, "__call__", timed(step, 10))
    monkeypatch.setattr(Stepper, "state", timed(lambda _: saves.append(1) or {}, 3))
    parser.train(text, tmp_path, settings=tiny(batch_size=1))
    assert 0.005 < 3 * len(saves) / clock.now < 0.02


def test_another_script(tmp_path, tiny):
    lines = [
        "Кошка видит собаку.",
        "Большая собака видит кошку!",
        "猫 が 犬 を 見る 。",
        "बिल्ली सो रही है ।",
    ]
    (tmp_path / "text.txt").write_text("\n".join(lines * 5), encoding="utf-8")
    model = parser.train(tmp_path / "text.txt", tmp_path / "model", settings=tiny())
    assert {"кошка", "猫", "बिल्ली"} <= set(model.vocabulary.words)
    assert [len(tree.phrases) for tree in model.parse(lines)] == [2, 3, 4, 3]


def test_a_folder_takes_one_run(tmp_path, tiny, text):
    parser.train(text, tmp_path, settings=tiny())
    stamp = (tmp_path / "model.safetensors").stat().st_mtime_ns
    other = replace(text, sentences=text.sentences[1:])
    for change, message in [
        ({"resume": False}, "already holds a run"),
        ({"seed": 1}, "seed was 0, not 1"),
        ({"settings": tiny(epochs=2)}, "epochs was 1, not 2"),
        ({"corpus": other}, "text or image features were different"),
        ({"vectors": "sample"}, "word vectors were different"),
    ]:
        with pytest.raises(InputError, match=message):
            parser.train(
                **{"corpus": text, "out": tmp_path, "settings": tiny(), "resume": True} | change
            )
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another process"):
        parser.train(text, tmp_path, settings=tiny(), resume=True)
    parser.train(text, tmp_path, settings=tiny(), resume=True)
    assert (tmp_path / "model.safetensors").stat().st_mtime_ns == stamp


SIGNALLED_RUN = """
import os, signal, sys
from analysis.cli import main
from parser.training import epochs
from parser.training import stepping

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
number, when = int(sys.argv.pop()), int(sys.argv.pop())
step = stepping.Stepper.__call__

def step_then_signal(self, *arguments):
    step(self, *arguments)
    if self.steps == when:
        os.kill(os.getpid(), number)

stepping.Stepper.__call__ = step_then_signal
epochs.SECONDS_BETWEEN_SAVES = epochs._TRAINING_PER_SAVING = 0
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_and_resumed_run_ends_with_the_same_weights(tmp_path, run):
    command = ["train", "--corpus", "sample/captions:dev", "--model", "vc-pcfg", "--preset", "demo"]
    command += ["--vectors", "sample", "--features", "sample", "--epochs", "3", "--device", "cpu"]
    command += ["--set", "latent_size=4", "--set", "average_decay=0.9", "--resume", "--out"]
    for number, when in ((signal.SIGINT, 2), (signal.SIGTERM, 6), (signal.SIGKILL, 15)):
        arguments = [*command, str(tmp_path / "broken"), str(when), str(int(number))]
        child = subprocess.run(
            [sys.executable, "-c", SIGNALLED_RUN, *arguments], capture_output=True
        )
        assert child.returncode in (-number, 128 + number), child.stderr
        assert b"Traceback" not in child.stderr
    assert "Resuming epoch 3" in run(*command, tmp_path / "broken").err
    assert run(*command, tmp_path / "whole").status == 0
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    broken, whole = (
        [row["train_loss"] for row in metrics(tmp_path / n)] for n in ("broken", "whole")
    )
    assert broken == whole
    assert not (tmp_path / "broken" / "resume.safetensors").exists()
