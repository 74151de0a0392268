"""No route leads the test sentences into training unawares."""

import gzip
import textwrap
from pathlib import Path

import pytest

import analysis
import corpora
import parser
from corpora import InputError

TINY = {"epochs": 1, "nonterminals": 2, "preterminals": 2}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test, other = corpora.load("sample/news"), corpora.load("sample/email")
    trees, others = (list(corpora.export_lines(each)) for each in (test, other))
    Path("folder").mkdir()
    for name, lines in {
        "gold.txt": trees,
        "other.txt": others,
        "reordered.txt": trees[::-1],
        "wrapped.txt": [f"(ROOT {tree})" for tree in trees],
        "larger.txt": others + trees,
        "half.txt": others + trees[::2],
        "folder/a.txt": trees,
        "folder/b.txt": others,
        "plain.txt": corpora.export_lines(test, "text", punctuation=True),
        "stock.txt": others + trees[:2],
        "flat.txt": [f"( {line} )" for line in corpora.export_lines(other, "text")],
    }.items():
        Path(name).write_text("\n".join(lines))
    Path("gold.gz").write_bytes(gzip.compress(Path("gold.txt").read_bytes()))


def notes(system):
    Path("s.toml").write_text(
        f'shuffles = 2\n[[targets]]\ncorpus = "gold.txt"\n[[systems]]\nname = "s"\n{system}\n'
    )
    return " ".join(analysis.list_jobs("s.toml", "out").attrs["notes"])


def train(corpus, out, **options):
    settings = parser.resolve_settings("n-pcfg", "demo", overrides=TINY | options.pop("more", {}))
    return parser.train(corpus, out, settings=settings, **options)


@pytest.mark.parametrize(
    "name",
    ["gold.gz", "reordered.txt", "wrapped.txt", "larger.txt", "half.txt", "./folder", "plain.txt"],
)
@pytest.mark.parametrize("keys", ['corpus = "{}"', 'corpus = "other.txt"\nunpaired = "{}"'])
def test_the_test_sentences_in_any_form(name, keys):
    with pytest.raises(InputError, match=r"would train on the sentences that gold\.txt is tested"):
        notes(keys.format(name))


def test_the_test_sentences_with_other_line_breaks():
    lines = Path("plain.txt").read_text().split("\n")
    for text in (
        "\n".join(" ".join(lines[at : at + 2]) for at in range(0, len(lines), 2)),
        "\n".join(" ".join(lines[at::7]) for at in range(7)),
        "\n".join(f"He wrote this. {line} Then he left." for line in lines),
        textwrap.fill(" ".join(lines), 30),
        " ".join(reversed(lines)),
    ):
        Path("joined.txt").write_text(text)
        with pytest.raises(InputError, match="would train on the sentences"):
            notes('corpus = "joined.txt"')


def test_a_model_that_saw_them_several_to_a_line():
    lines = Path("plain.txt").read_text().split("\n")
    Path("joined.txt").write_text("\n".join(" ".join(lines[at : at + 3]) for at in range(0, 31, 3)))
    train("joined.txt", "model")
    with pytest.raises(InputError, match="31 of the 31 sentences"):
        notes('trained = "model"')


@pytest.mark.parametrize(("length", "most"), [(15, 4), (6, 20), (3, 150)])
def test_the_share_that_may_be_seen_falls_with_the_length(length, most):
    trees = [f"(S {'(DT a) ' * (length - 1)}(CD {number}))" for number in range(1000, 1200)]
    Path("gold.txt").write_text("\n".join(trees))
    Path("some.txt").write_text("\n".join(trees[:most]))
    assert f"s has seen {most} of the 200 sentences" in notes('corpus = "some.txt"')
    Path("some.txt").write_text("\n".join(trees[: most + 1]))
    with pytest.raises(InputError, match=f"{most + 1} of the 200 sentences"):
        notes('corpus = "some.txt"')


def test_stock_sentences_are_allowed_and_counted():
    assert "s has seen 2 of the 31 sentences" in notes('corpus = "stock.txt"')


def test_a_corpus_whose_own_splits_share_many_long_sentences():
    trees = [f"(S {'(DT a) ' * length}(NN dog))" for length in range(15, 35)]
    Path("own").mkdir()
    Path("own/train.txt").write_text("\n".join(trees[::2]))
    Path("own/test.txt").write_text("\n".join(trees))
    study = '[[targets]]\ncorpus = "./own"\n[[systems]]\nname = "s"\ncorpus = "./own"\n'
    Path("s.toml").write_text(study)
    with pytest.raises(InputError, match="10 of the 20 sentences are in what it learns from"):
        analysis.list_jobs("s.toml", "out")


def test_gold_trees_as_a_teacher_are_refused_even_for_a_transductive_system():
    with pytest.raises(InputError, match="would learn the gold trees"):
        notes(
            'corpus = "plain.txt"\nteachers = "wrapped.txt"\nmodel = "span"\nrole = "transductive"'
        )


def test_a_model_remembers_what_it_and_its_teachers_saw():
    train("plain.txt", "first")
    train("other.txt", "second", init="first")
    for keys in (
        'trained = "{}"',
        'corpus = "other.txt"\nadapt = "{}"',
        'corpus = "other.txt"\nteachers = "{}"',
    ):
        for model in ("first", "second"):
            with pytest.raises(InputError, match="31 of the 31 sentences"):
                notes(keys.format(model))


def test_what_cannot_be_known_is_said():
    taught = train("other.txt", "taught", teachers=["flat.txt"], more={"teacher_weight": 1.0})
    assert taught.supervised is None
    assert "cannot be known which text went into taught" in notes('trained = "taught"')
    results = analysis.run_study("s.toml", "out", workers=1)
    assert "cannot be known whether gold trees" in " ".join(results.about["notes"])
    assert results.tables["systems"].set_index("system")["supervised"].isna()["s"]
