"""Systems that are adapted, taught, monitored or trained elsewhere."""

import pytest

import analysis
import corpora
import parser

STUDY = """
shuffles = 2
baselines = []
focus = "adapted"
paired_tests = true

[[targets]]
name = "news"
corpus = "sample/news"

[[systems]]
name = "captions"
model = "n-pcfg"
preset = "demo"
corpus = "sample/captions:dev"
settings = {{ epochs = 1 }}
monitor = "sample/news"
monitor_every = 2

[[systems]]
name = "adapted"
adapt = "captions"
corpus = "sample/email"
settings = {{ encoder = "{encoder}", epochs = 1, nonterminals = 4, preterminals = 4 }}

[[systems]]
name = "its grammar"
adapt = "captions"
stage = "grammar"
corpus = "sample/email"
settings = {{ encoder = "{encoder}", epochs = 1, nonterminals = 4, preterminals = 4 }}

[[systems]]
name = "taught"
model = "span"
corpus = "sample/email"
teachers = "gold"
settings = {{ encoder = "{encoder}", epochs = 1 }}

[[systems]]
name = "ready"
trained = "ready"
"""


def test_the_tables_say_what_each_system_had(tmp_path, encoder, run):
    settings = parser.resolve_settings("n-pcfg", "demo", overrides={"epochs": 1})
    ready = parser.train("sample/email", tmp_path / "ready", settings=settings, vectors="sample")
    (tmp_path / "study.toml").write_text(STUDY.format(encoder=encoder))
    results = analysis.run_study(tmp_path / "study.toml", tmp_path / "out", workers=1)
    assert not results.about["failures"]
    tables, notes = results.tables, " ".join(results.about["notes"])
    scores = tables["scores"].query("not perm").set_index("system")
    assert "adapted: It uses a pretrained encoder and punctuation." in notes
    assert "encoder" not in scores["note"]["its grammar"]
    assert "adapted on the text of sample/email" in scores["note"]["adapted"]
    assert [name for name, note in scores["note"].items() if "Supervised" in note] == ["taught"]

    news = corpora.load("sample/news")
    expected = analysis.evaluate(
        news, ready.parse(news, vocabulary=corpora.load_vocabulary("sample"))
    )["sentence_f1"].item()
    assert scores["sentence_f1"]["ready"] == expected
    curve = tables["monitor"]
    assert curve["updates"].tolist()[:3] == [0, 2, 4]
    assert curve["sentence_f1"].iloc[-1] == pytest.approx(scores["sentence_f1"]["captions"])
    tests = tables["compare"].query("metric == 'sentence_f1'").set_index("second")["difference"]
    gains = scores["sentence_f1"]["adapted"] - scores["sentence_f1"].drop("adapted")
    assert tests.to_dict() == pytest.approx(gains.to_dict())


def test_the_report_of_a_model_draws_its_monitor(tmp_path, run):
    options = ["--model", "n-pcfg", "--preset", "demo", "--epochs", 1, "--out", tmp_path]
    assert (
        run("train", "--corpus", "sample/email", "--monitor", "sample/news", *options).status == 0
    )
    assert run("report", tmp_path).status == 0
    assert [*tmp_path.glob("report/**/*monitor*.csv")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sample/captions:dev"', '"@news"', "'adapted' would train on the sentences"),
        ('"sample/email"\nteachers', '"@news"\nteachers', "the test trees"),
        ("epochs = 1, nonterminals", "epoks = 1, nonterminals", "no setting 'epoks'"),
        ('monitor = "sample/news"', "", "'monitor_every' needs 'monitor'"),
    ],
)
def test_a_leak_or_a_mistake_is_refused_before_any_training(tmp_path, old, new, message):
    (tmp_path / "study.toml").write_text(STUDY.replace(old, new).format(encoder="any"))
    with pytest.raises(corpora.InputError, match=message):
        analysis.list_jobs(tmp_path / "study.toml", tmp_path / "out")
