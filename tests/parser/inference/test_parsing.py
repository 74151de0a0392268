import io
import json
import math
import shutil

import numpy as np
import pytest
import torch

import corpora
import parser
from corpora import Corpus, InputError, Phrase, Tree, Vocabulary
from parser import checkpoint
from parser.models.batches import pad
from tests.parser.enumeration import bracketings

STRATEGIES = ["direct", "random", "unknown", "standard"]
# "blick" is trained on but has no vector, "fox" has one but is not trained on, "wug" has neither.
LINES = ["the dog sees a cat", "a blick sees the dog", "the cat sleeps", "a dog sleeps"]
WITH_VECTORS = ["the", "a", "dog", "cat", "sees", "sleeps", "fox", "owl"]
TARGET = Vocabulary(("<unk>", "the", "sees", "blick", "fox", "wug"))
TEXT = ["the blick sees the fox", "the wug sees the dog", "the owl sleeps"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    rows = [" ".join([word, *map(str, rng.normal(size=7).round(3))]) for word in WITH_VECTORS]
    (folder / "vectors.txt").write_text("\n".join(rows))
    (folder / "captions.token").write_text(
        "".join(f"{i}.jpg#0\t{line}\n" for i, line in enumerate(LINES * 10))
    )
    ids = [f"{i}.jpg" for i in range(40)]
    np.savez(folder / "features.npz", ids=ids, features=rng.normal(size=(40, 5)))
    return folder


@pytest.fixture
def trained(inputs, tiny, tmp_path):
    def train(model="n-pcfg", transferable=True, device="cpu", **changes):
        return parser.train(
            inputs / "captions.token",
            tmp_path / "model",
            settings=tiny(model, **changes),
            vectors=shutil.copy(inputs / "vectors.txt", tmp_path) if transferable else None,
            features=inputs / "features.npz" if model == "vc-pcfg" else None,
            device=device,
        )

    return train


@pytest.mark.parametrize("transferable", [False, True])
@pytest.mark.parametrize("name", ["n-pcfg", "c-pcfg", "vc-pcfg"])
def test_every_model_decoder_and_strategy(trained, tmp_path, name, transferable, device):
    model = trained(name, transferable, device, latent_size=0 if name == "n-pcfg" else 3)
    on_cpu = parser.load(tmp_path / "model", device="cpu")
    for decode in ("viterbi", "mbr"):
        for strategy in STRATEGIES:
            options = {"decode": decode, "embeddings": strategy, "vocabulary": TARGET}
            if strategy != "direct" and not transferable:
                with pytest.raises(InputError, match="trained with --vectors"):
                    model.parse(TEXT, **options)
                continue
            parses = model.score(TEXT, **options)
            assert [each.tree for each in parses] == model.parse(TEXT, **options)
            for line, ours, theirs in zip(TEXT, parses, on_cpu.score(TEXT, **options), strict=True):
                assert ours.tree.words == tuple(line.split())
                trees = [{(i, j) for i, _, j in t} for t in bracketings(0, len(ours.tree.words))]
                assert {(i, j) for _, i, j in ours.tree.phrases} in trees
                assert ours.log_probability == pytest.approx(theirs.log_probability, abs=1e-3)
                assert (ours.bound, ours.normalised) == (name != "n-pcfg", True)


@pytest.mark.parametrize(
    ("strategy", "pretrained", "learned", "random", "unknown"),
    [
        ("direct", "the sees dog sleeps", "blick", "", "fox wug owl"),
        ("random", "the sees fox", "", "blick wug", "dog owl sleeps"),
        ("unknown", "the sees fox", "", "", "blick wug dog owl sleeps"),
        ("standard", "the sees fox", "blick", "wug", "dog owl sleeps"),
    ],
)
def test_strategies(trained, inputs, strategy, pretrained, learned, random, unknown):
    model = trained()
    coverage = model.coverage(TEXT, embeddings=strategy, vocabulary=TARGET)
    kinds = {"pretrained": pretrained, "learned": learned, "random": random, "unknown": unknown}
    assert coverage.types == {kind: len(words.split()) for kind, words in kinds.items()}
    assert coverage.unknown_type_rate == pytest.approx(100 * len(unknown.split()) / 8)
    assert coverage.unknown_token_rate == pytest.approx(100 * len(unknown.split()) / 13)

    swap, own = model._transfer({}, strategy, TARGET, 0), model.module.lexicon
    every_word = torch.arange(len(swap.scored))
    terms = swap.lexicon.log_probabilities(torch.randn(1, 6, 7), pad([every_word]))
    torch.testing.assert_close(terms.exp().sum(1), torch.ones(1, 6))
    rows = dict(zip(swap.scored.words, swap.lexicon.vectors(every_word), strict=True))
    for word, vector in corpora.read_vectors(
        inputs / "vectors.txt", pretrained.split()
    ).rows.items():
        assert rows[word].tolist() == vector.tolist()
    for word in {"<unk>", "blick"} & rows.keys():
        trained_row = own.vectors(torch.tensor(model.vocabulary.index[word]))
        assert rows[word].equal(trained_row) == (word not in random.split())


@pytest.mark.parametrize("changes", [{}, {"sample_latent": True}])
def test_raw_text_is_scored_by_its_vectors_whatever_is_beside_it(trained, changes):
    model = trained("c-pcfg", **changes)
    together = model.score(TEXT)
    assert [each.normalised for each in together] == [False, True, False]
    for line, expected in zip(TEXT, together, strict=True):
        (alone,) = model.score([line])
        assert alone.tree == expected.tree
        assert alone.log_probability == pytest.approx(expected.log_probability, abs=1e-4)
    direct = model.score(TEXT, embeddings="direct")
    same = [
        a.log_probability == pytest.approx(b.log_probability)
        for a, b in zip(direct, together, strict=True)
    ]
    assert same == [False, True, False]
    assert model.score(TEXT, embeddings="open", vocabulary=TARGET) == together
    with pytest.raises(InputError, match="load_vocabulary"):
        model.parse(TEXT, vocabulary="sample")
    with pytest.raises(InputError, match="Give --vocabulary"):
        model.parse(TEXT, embeddings="random")


def test_the_exported_rules_give_the_probability_of_a_sentence(trained):
    model = trained()
    table = model.rules(top=1000)
    assert table.groupby("parent")["probability"].sum().to_numpy() == pytest.approx(1, abs=1e-5)
    p = table.set_index(["parent", "children"])["probability"].to_dict()
    expected = sum(
        p["ROOT", f"NT-{a}"] * p[f"NT-{a}", f"T-{b} T-{c}"] * p[f"T-{b}", "a"] * p[f"T-{c}", "dog"]
        for a, b, c in np.ndindex(4, 6, 6)
    )
    assert model.score([["A", "dog"]])[0].log_probability == pytest.approx(math.log(expected), 1e-5)


def test_a_moved_or_changed_vector_file_is_noticed(trained, tmp_path):
    expected, folder = trained().parse(TEXT), tmp_path / "model"
    moved = (tmp_path / "vectors.txt").rename(tmp_path / "moved.txt")
    assert len(parser.load(folder).parse(LINES)) == 4
    with pytest.raises(InputError, match=r"vectors\.txt: .*no longer here.*--vectors"):
        parser.load(folder).parse(TEXT)
    assert parser.load(folder, vectors=moved).parse(TEXT) == expected
    (tmp_path / "vectors.txt").write_text("the 1 2 3\n")
    with pytest.raises(InputError, match="has changed: these are not the 7-d vectors"):
        parser.load(folder).parse(TEXT)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-9], "damaged"),
        ("model.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        ("model.safetensors", lambda data: b"", "damaged"),
        ("model.json", lambda data: data[:50], "line 4: it is damaged"),
        ("model.json", lambda data: b"[]", "damaged"),
        ("model.json", lambda data: data.replace(b'"seed"', b'"sead"'), "damaged at 'seed'"),
        ("model.json", lambda data: data.replace(b'nals": 4', b'nals": 5'), "do not fit"),
        ("model.json", lambda data: data.replace(b'version": 4', b'version": 9'), "Upgrade"),
    ],
)
def test_a_damaged_checkpoint(trained, tmp_path, run, name, damage, message):
    trained()
    path = tmp_path / "model" / name
    path.write_bytes(damage(path.read_bytes()))
    result = run("grammar", "--model", tmp_path / "model")
    assert result.status == 2
    assert message in result.err
    assert name in result.err


def test_frozen_vectors_never_change(trained, inputs, tmp_path):
    words = trained("vc-pcfg", epochs=3, average_decay=0.5).vocabulary.words
    table = checkpoint.read_model(tmp_path / "model")[1].lexicon.vectors(torch.arange(len(words)))
    found = corpora.read_vectors(inputs / "vectors.txt", words).rows
    assert len(found) == 6
    assert all(table[words.index(word)].tolist() == row.tolist() for word, row in found.items())


def test_one_line_out_for_each_line_in(trained, tmp_path, run, monkeypatch):
    trained()
    lines = ["The dog, a cat.", "", "Hello", "?!", "a f(x) sleeps :)", "dog " * 301, "", "a cat"]
    text = "\n".join(lines) + "\n"
    (tmp_path / "in.txt").write_text(text)
    command = ["parse", "--model", tmp_path / "model"]
    result = run(*command, "--input", tmp_path / "in.txt", "--scores", tmp_path / "scores.jsonl")
    trees = [corpora.read_brackets(line) if line else [] for line in result.out.splitlines()]
    assert [sum(len(t.words) for t in line) for line in trees] == [4, 0, 1, 0, 4, 0, 0, 2]
    assert result.out.splitlines()[5] == "(())"
    assert "Sentence 6 has 301 words" in result.err
    rows = [json.loads(line) for line in (tmp_path / "scores.jsonl").read_text().splitlines()]
    assert [i for i, row in enumerate(rows) if row["log_probability"] is not None] == [0, 4, 7]
    assert rows[0]["spans"][-1]["confidence"] == pytest.approx(1)

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
    punctuated = run(*command, "--punctuation").out.splitlines()
    assert len(punctuated) == len(lines)
    assert corpora.read_brackets(punctuated[0])[0].words == ("The", "dog", ",", "a", "cat", ".")


@pytest.mark.parametrize("decode", ["viterbi", "mbr"])
def test_the_punctuation_penalty_cuts_at_marks_and_can_be_turned_off(trained, decode):
    model, words = trained(punctuation_penalty=60.0), ("the", "dog", "sees", "a", "cat", "sleeps")
    texts = [[*words[:gap], ",", *words[gap:], "."] for gap in (2, 3, 4)]
    for gap, tree in zip((2, 3, 4), model.parse(texts, decode=decode), strict=True):
        assert {(0, gap), (gap, 6)} < {(i, j) for _, i, j in tree.phrases}
    bare = model.parse([words], decode=decode)
    assert model.parse(texts, decode=decode, punctuation_penalty=0) == bare * 3
    assert (
        model.parse([[*words[:gap], "$", *words[gap:], "."] for gap in (2, 3)], decode=decode)
        == bare * 2
    )
    assert len({round(each.log_probability, 3) for each in model.score([words, *texts])}) == 1


@pytest.mark.parametrize("text", ["(The dog runs.)\n\n(A cat sleeps.)\n", "a\tb\tc\n"])
def test_text_that_looks_like_another_format(trained, tmp_path, run, text):
    trained()
    (tmp_path / "in.txt").write_text(text)
    command = ["parse", "--model", tmp_path / "model", "--input", tmp_path / "in.txt"]
    assert "--input-format text" in run(*command).err
    assert run(*command, "--input-format", "text").out.count("\n") == text.count("\n")


def test_trees_on_standard_input_are_refused(trained, tmp_path, run, monkeypatch):
    trained()
    tree = io.BytesIO(b"(S (NP (D a) (N dog)) (V sleeps))\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(tree)))
    assert "looks like the format 'trees'" in run("parse", "--model", tmp_path / "model").err


@pytest.mark.parametrize(
    "options", ["--scores -", "--out .", "--out in.txt", "--out x --scores ./x"]
)
def test_parsing_overwrites_none_of_its_own_files(tmp_path, run, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("a dog\n")
    result = run("parse", "--model", "model", "--input", "in.txt", *options.split())
    assert result.status == 2
    assert " ".join(options.replace("./", "").split()[-2:]) in result.err


def test_parse_and_correlate_mean_the_same_vocabulary(trained, tmp_path, run):
    trained()
    out, stated = tmp_path / "trees.txt", ["--vocabulary", "sample/captions"]
    parsing = ["parse", "--model", tmp_path / "model", "--input", "sample/news", "--out", out]
    printed = run(*parsing, *stated).err
    domains = ["--source", "sample/email", "--pred", f"sample/news={out}", "--format", "json"]
    (row,) = json.loads(run("correlate", *domains, *stated).out)["domains"]
    assert f"{row['unknown_token_rate']:.1f}% of tokens" in printed


def test_brackets_inside_a_token_survive(trained):
    (tree,) = trained().parse([["f(x)", "sleeps"]])
    assert corpora.read_brackets(corpora.write_brackets(tree)) == [tree]
    assert tree.words == ("f(x)", "sleeps")


def test_models_and_files_vote_alike(trained, tmp_path, run):
    trained()
    source = ["--input", "sample/captions:dev", "--embeddings", "direct"]
    for decode in ("viterbi", "mbr"):
        out = tmp_path / decode
        run("parse", "--model", tmp_path / "model", *source, "--decode", decode, "--out", out)
    votes = ["--pred", tmp_path / "viterbi", "--pred", tmp_path / "mbr"]
    with_model = run("parse", *source, *votes, "--model", tmp_path / "model").out
    assert with_model == (tmp_path / "mbr").read_text() != (tmp_path / "viterbi").read_text()
    assert run("parse", *source, *votes[:2], *votes).out == (tmp_path / "viterbi").read_text()


def test_a_vote_can_give_a_tree_that_no_system_gave():
    def tree(*spans):
        return [Tree(tuple("abcdef"), ("T",) * 6, tuple(Phrase("P", *s) for s in (*spans, (0, 6))))]

    (elected,) = parser.vote([tree((0, 2), (2, 4)), tree((2, 4), (4, 6)), tree((0, 2), (4, 6))])
    assert elected.phrases == (("P", 0, 2), ("P", 2, 4), ("P", 4, 6), ("X", 2, 6), ("P", 0, 6))
    with pytest.raises(InputError, match="1, 2 trees"):
        parser.vote([tree(), tree() * 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "vc-pcfg"], "Give --features"),
        (["--features", "sample"], "uses no image features"),
        (["--device", "cuda:99"], "no device 'cuda:99'"),
        (["--set", "alpha"], "KEY=VALUE"),
        (["--set", "label_mixing=mean"], "'posterior' or 'softmax'"),
        (["--init", "nowhere"], "no model.json"),
    ],
)
def test_training_refuses_up_front(tmp_path, run, options, message):
    result = run("train", "--corpus", "sample", "--out", tmp_path / "model", *options)
    assert result.status == 2
    assert message in result.err
    assert not (tmp_path / "model").exists()


def test_too_little_text(tmp_path, tiny):
    with pytest.raises(InputError, match="too few sentences"):
        parser.train(Corpus("one", tuple(corpora.as_sentences(["a b"]))), tmp_path)


def test_span_probabilities_hold_the_confidences_and_one_phrase_for_each_split(trained):
    model, texts = trained(), ["A dog sees the cat run.", "dog", "", "the cat"]
    tables = model.span_probabilities(texts)
    assert [table.sum() for table in tables] == pytest.approx([5, 0, 0, 1], abs=1e-4)
    (parse,) = model.score(texts[:1])
    assert [tables[0][i, j] for _, i, j in parse.tree.phrases] == pytest.approx(
        parse.confidences, abs=1e-5
    )


@pytest.mark.parametrize("backend", ["compiled", "torch"])
@pytest.mark.parametrize("decode", ["viterbi", "mbr"])
def test_inference_mode_changes_no_parse(trained, tmp_path, backend, decode):
    expected = trained(backend=backend).score(TEXT, decode=decode)
    with torch.inference_mode():
        assert parser.load(tmp_path / "model", device="cpu").score(TEXT, decode=decode) == expected
