import json
import shutil
from dataclasses import replace

import pytest

import analysis
import corpora
import parser
from corpora.catalogue.silver_trees import (
    UNLABELLED,
    Annotator,
    append_trees,
    start_store,
    store_path,
)
from corpora.pretrained.annotation import batches, load_benepar
from tests.analysis.trees import right_branching

pytestmark = pytest.mark.filterwarnings("ignore:.*arg_constraints")

CAPTIONS = [
    "A dog runs near the man.",
    "word " * 600,
    "A girl sits near the horse.",
    "A boy (aged 5) doesn't\x07 sit.",
    "...",
    "A dog  runs near the man.",
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("benepar")
    from tests.corpora.pretrained.tiny_benepar import build

    folder = tmp_path_factory.mktemp("tiny_benepar")
    build(folder)
    return folder


@pytest.fixture
def flickr(write):
    lines = (f"{number}.jpg#0\t{caption}\n" for number, caption in enumerate(CAPTIONS))
    path = write("captions.token", "".join(lines))
    corpora.add_corpus("flickr", path)
    return path


def test_annotate_then_overlap(model, flickr, run, write):
    parse = load_benepar(str(model), "cpu")
    alone = {f"{number}.jpg": parse([CAPTIONS[number]])[0] for number in (0, 2)}
    assert alone["2.jpg"].words == ("A", "girl", "sits", "near", "the", "horse", ".")
    assert {"TOP", "NP"} <= {phrase.label for phrase in alone["2.jpg"].phrases}
    target = write("t.mrg", corpora.write_brackets(alone["0.jpg"]))
    overlap = ("overlap", "--source", "flickr", "--target", target, "--format", "json")
    assert [row["factor"] for row in json.loads(run(*overlap).out)["rows"]] == ["word"]

    result = run("annotate", "flickr", "--model", model, "--device", "cpu")
    assert result.status == 0
    assert "4 parsed, 0 parsed earlier, 1 failed" in result.out
    assert "No tree for 1.jpg#0" in result.err
    corpus = corpora.load("flickr")
    trees = {each.image: each.tree for each in corpus}
    assert trees["0.jpg"] == trees["5.jpg"] == corpora.load([alone["0.jpg"]])[0].tree
    assert trees["2.jpg"] == corpora.load([alone["2.jpg"]])[0].tree
    assert "1.jpg" not in trees
    assert corpus.dropped["sentences that the parser gave no tree"] == 1

    result = run(*overlap)
    assert [row["instance_rate"] for row in json.loads(result.out)["rows"]] == [100] * 5
    assert "model-labelled, by Benepar" in result.err
    corpora.remove_corpus("flickr")
    corpora.add_corpus("flickr", flickr)
    assert not any(each.tree for each in corpora.load("flickr"))


def test_real_flickr_captions(model, data, run):
    corpora.add_corpus("flickr", data / "formats" / "results_20130124.token")
    assert run("annotate", "flickr", "--model", model).status == 0
    assert sum(each.tree is not None for each in corpora.load("flickr")) == 10
    target = data / "mctb" / "review.txt"
    result = run("overlap", "--source", "flickr", "--target", target, "--format", "json")
    assert len(json.loads(result.out)["rows"]) == 5


@pytest.mark.usefixtures("flickr")
def test_an_interrupted_run_continues(model, monkeypatch):
    def stop_at_third(path, trees):
        if len(path.read_text().splitlines()) == 3:
            with path.open("a") as stream:
                stream.write('{"text": "cut sh')
            raise KeyboardInterrupt
        append_trees(path, trees)

    with monkeypatch.context() as patched:
        patched.setattr("corpora.pretrained.annotation.append_trees", stop_at_third)
        with pytest.raises(KeyboardInterrupt):
            corpora.annotate("flickr", model=model, batch_size=1)
    assert (
        "have no tree. To parse them: analysis annotate flickr" in corpora.load("flickr").notes[-1]
    )
    done = corpora.annotate("flickr", model=model)
    assert (done.parsed, done.earlier, done.failed) == (3, 1, 1)
    resumed = corpora.load("flickr")
    assert corpora.annotate("flickr", model=model, restart=True).earlier == 0
    assert corpora.load("flickr") == resumed


def test_refusals(model, flickr, run, tmp_path):
    broken = shutil.copytree(model, tmp_path / "broken")
    (broken / "benepar_model.bin").write_bytes(b"cut short")
    for arguments, message in [
        (["flickr", "--model", "benepar_xx"], "benepar.download('benepar_xx')"),
        (["flickr", "--model", broken], "cannot be loaded as a Benepar model"),
        (["flickr", "--model", model, "--device", "cuda:99"], "Use --device cpu"),
        ([flickr], "analysis corpus add NAME"),
        (["sample"], "has a tree of its own"),
    ]:
        result = run("annotate", *arguments)
        assert (result.status, message in result.err) == (2, True), result.err
    assert not store_path("flickr").exists()
    corpora.annotate("flickr", model=model)
    assert "--restart" in run("annotate", "flickr", "--model", broken).err


@pytest.mark.usefixtures("flickr")
def test_a_missing_extra_gets_its_command(run, monkeypatch, write):
    monkeypatch.setattr("corpora.support.errors.find_spec", lambda module: None)
    assert "pip install '.[benepar]'" in run("annotate", "flickr").err
    images = write("images/a.jpg", b"").parent
    assert "pip install '.[images]'" in run("features", images, "--out", images / "f.npz").err


def test_long_sentences_go_in_small_batches():
    short, long = ([f"{n} " + "w " * size for n in range(70)] for size in (9, 59))
    made = list(batches(short + long, 64))
    assert [len(batch) for batch in made] == [7] * 10 + [64, 6]
    assert [text for batch in made for text in batch] == long + short


def test_a_parser_without_labels_gives_spans(flickr, run, encoder, tmp_path):
    settings = parser.resolve_settings("span", overrides={"encoder": encoder, "epochs": 1})
    text = corpora.load("sample/captions:dev")
    bare = [
        replace(s.tree, phrases=tuple(p._replace(label="") for p in s.tree.phrases)) for s in text
    ]
    model = parser.train(text, tmp_path / "m", settings=settings, teachers=[bare])
    raw = {each.image: each for each in corpora.load("flickr")}
    result = run("annotate", "flickr", "--model", tmp_path / "m", "--device", "cpu")
    assert "1.jpg#0" in result.err
    assert "more than 300 words" in result.err
    corpus = corpora.load("flickr")
    assert [each.image for each in corpus] == ["0.jpg", "2.jpg", "3.jpg", "5.jpg"]
    for each in corpus:
        before = raw[each.image]
        assert (each.words, each.punctuation) == (before.words, before.punctuation)
        (parse,) = model.score([before])
        chances = zip(parse.tree.phrases, parse.confidences, strict=True)
        assert each.tree.phrases == tuple(("", i, j) for (_, i, j), p in chances if p > 0.5)
    assert corpus.notes[1] == "The trees are model-labelled, by the parser m, and have no labels."
    assert analysis.overlap("flickr", "sample/news")["factor"].tolist() == ["word"]
    assert "0 parsed, 4 parsed earlier" in run("annotate", "flickr", "--model", tmp_path / "m").out


def test_the_reference_gives_labelled_trees_and_names_its_weights(flickr, run):
    raw, model = corpora.load("flickr"), parser.load("reference")
    assert (
        "4 parsed, 0 parsed earlier, 1 failed"
        in run("annotate", "flickr", "--model", "reference").out
    )
    corpus = corpora.load("flickr")
    assert [each.tree for each in corpus[:2]] == model.parse([raw[0], raw[2]])
    assert str(corpus[0].tree).startswith("(S (NP (DT A) (NN dog)) (VP (VBZ runs) (PP (IN near)")
    assert f"by the parser reference (weights {model.fingerprint})." in corpus.notes[1]
    assert len(analysis.overlap("flickr", "sample/news")) == 5


@pytest.mark.parametrize(
    ("model", "weights"), [("reference" + UNLABELLED, None), ("reference", "0")]
)
def test_trees_from_other_weights_open_and_are_never_added_to(flickr, run, model, weights):
    tree = "( ( (_ A) (_ dog)) (_ runs) (_ near) (_ the) (_ man) (_ .))"
    start_store(store_path("flickr"), Annotator(model, weights))
    append_trees(store_path("flickr"), {CAPTIONS[0]: tree})
    before = store_path("flickr").read_bytes()
    result = run("annotate", "flickr", "--model", "reference")
    assert (result.status, "other weights of reference" in result.err) == (2, True)
    assert store_path("flickr").read_bytes() == before
    assert corpora.load("flickr")[0].tree.phrases[0][1:] == (0, 2)


def test_a_text_is_parsed_once_however_far_apart_its_copies_are(flickr, monkeypatch):
    monkeypatch.setattr("corpora.pretrained.annotation._SORTED_AT_ONCE", 2)
    done = corpora.annotate(
        "flickr", model="m", parse=lambda s: [right_branching(e.words) for e in s]
    )
    assert done.parsed + done.failed == len(store_path("flickr").read_text().splitlines()) - 1 == 5


def test_benepar_reads_plain_quotes_and_dashes_and_the_tree_keeps_the_users(model, monkeypatch):
    import benepar

    parse, read, parse_sents = load_benepar(str(model), "cpu"), [], benepar.Parser.parse_sents
    monkeypatch.setattr(
        benepar.Parser, "parse_sents", lambda self, s: parse_sents(self, read.extend(s) or read)
    )
    (tree,) = parse(["A “dog” — runs"])
    assert read[0].words == ["A", '"', "dog", '"', "--", "runs"]
    assert tree.words == ("A", "“", "dog", "”", "—", "runs")
