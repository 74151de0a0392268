import csv
import json
from importlib import resources

import pandas as pd
import pytest
from scipy import stats

import analysis
import corpora
import reports
from analysis.study.results import study_columns
from corpora import InputError
from tests.analysis.trees import LABELS, SCORES
from tests.conftest import genres_in

READY = """
shuffles = 10
sources = "sample/captions"

[[targets]]
name = "=1+1"
corpus = "sample"

[[targets]]
name = "<script>50%_&$x$"
corpus = "sample/news"

[[targets]]
corpus = "raw.txt"

[[systems]]
name = "theirs"
predictions = { "=1+1" = ["leftwards.txt", "rightwards.txt"], "<script>50%_&$x$" = "news.txt" }
"""
TRAINED = """
seeds = [0, 1]
shuffles = 10

[[targets]]
name = "news"
corpus = "sample/news"

[[systems]]
name = "ours"
preset = "demo"
corpus = "sample/email"
vectors = "sample"
settings = { epochs = 1 }
"""
REPARSED = {"parse": 2, "measure": 1}


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="study.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


@pytest.fixture
def ready(write, predict):
    (
        predict("sample", "left"),
        predict("sample", "right"),
        predict("sample/news", "left", "news.txt"),
    )
    write("Dogs bark at the moon.\nCats do not.\n", "raw.txt")
    return write(READY)


def test_ready_made_predictions_give_what_the_analyses_give(ready, tmp_path, run):
    out = tmp_path / "out"
    result = run("study", ready, "--out", out)
    assert result.status == 0
    assert "raw.txt has no trees" in result.err
    tables = analysis.load_results(out).tables
    assert study_columns(LABELS).items() <= {k: list(frame) for k, frame in tables.items()}.items()

    files = {"theirs": [tmp_path / "leftwards.txt", tmp_path / "rightwards.txt"]}
    columns = ["genre", *SCORES, "sentence_f1_sd"]
    scores = tables["scores"].query("system == 'theirs' and target == '=1+1'")
    expected = analysis.evaluate("sample", files, by_genre=True)
    pd.testing.assert_frame_equal(
        scores.query("not perm")[columns].reset_index(drop=True), expected[columns]
    )
    shuffled = analysis.perm("sample", files, shuffles=10).iloc[1]
    assert scores.query("perm")["sentence_f1"].item() == shuffled["sentence_f1"]
    ranges = tables["buckets"].query("target == '=1+1' and binning == 'range'")
    assert ranges["missed"].tolist() == analysis.buckets("sample", files)["missed"].tolist()
    both = tables["agreement"].query("target == '=1+1' and first == second == 'theirs'")
    assert both["agreement"].item() == analysis.agreement(files)["agreement"].item()
    labels = tables["errors"].query("target == '=1+1' and item == 'NP'")
    assert labels["recall"].item() == pytest.approx(expected["NP"][0])
    assert tables["overlap"].query("target == 'raw.txt'")["factor"].tolist() == ["word"]

    points = tables["domains"].query("system == 'theirs' and correlated")
    assert points["domain"].tolist() == [*genres_in("sample"), "<script>50%_&$x$"]
    row = tables["correlations"].query("system == 'theirs' and factor == 'word_type_rate'").iloc[0]
    assert row["rho"] == pytest.approx(
        stats.spearmanr(points["word_type_rate"], points["sentence_f1"])[0]
    )

    control = tables["domains"].query("system == 'right' and correlated and target != 'raw.txt'")
    assert control["unknown_token_rate"].tolist() == points["unknown_token_rate"].tolist()
    for frame in tables.values():
        assert set(frame.get("job", ())) - {""} <= set(tables["provenance"]["job"])

    assert "=1+1" in set(tables["targets"]["target"])
    with (out / "results/targets.csv").open(encoding="utf-8") as stream:
        assert not any(cell.startswith("=") for line in csv.reader(stream) for cell in line)


def test_a_studys_own_tables_can_be_plotted(ready, tmp_path):
    tables = analysis.run_study(ready, tmp_path / "out").tables
    for axes in reports.plot_buckets(tables["buckets"]).axes:
        assert all(sorted(line.get_xdata()) == [*line.get_xdata()] for line in axes.lines)
    assert len(reports.plot_correlations(tables["correlations"]).axes) > 1


def test_a_failed_job_is_named_and_only_it_is_done_again(ready, tmp_path, run, predict):
    out = tmp_path / "out"
    predict("sample/email", "left", "news.txt")
    result = run("study", ready, "--out", out)
    assert result.status == 1
    assert "failed: score theirs on <script>50%_&$x$: " in result.err
    before = analysis.load_results(out)
    assert "words differ" in before.about["failures"][0]["error"]
    assert set(before.tables["runs"]["target"]) == {"=1+1"}

    predict("sample/news", "left", "news.txt")
    result = run("study", ready, "--out", out)
    assert result.status == 0
    assert "[1/2] measure on <script>" in result.err


def test_missing_inputs_are_all_named_and_can_be_skipped(write, tmp_path, run):
    study = write(TRAINED.replace('"sample"', '"glove.txt"') + '[[targets]]\ncorpus = "wsj"\n')
    out = tmp_path / "out"
    refused, listed = (run("study", study, "--out", out, *flag) for flag in ([], ["--dry-run"]))
    assert (refused.status, listed.status, out.exists()) == (2, 0, False)
    for result in (refused, listed):
        assert "glove.txt" in result.err
        assert "analysis corpus add wsj PATH" in result.err
    assert "missing  train ours on sample/email, seed 1" in listed.out
    assert "missing  measure on news" in listed.out

    results = analysis.run_study(study, out, skip_missing=True)
    assert set(results.tables["scores"]["system"]) == {"left", "right", "random"}
    assert any("glove.txt" in gap for gap in results.about["gaps"])


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ('"ours"', '"renamed"', {"measure": 1}),
        ("shuffles = 10", "shuffles = 20", {"measure": 1}),
        ("shuffles = 10", 'shuffles = 10\ntitle = "Other"', {}),
        ("[0, 1]", "[0, 1, 2]", REPARSED | {"train": 1, "parse": 1}),
        ("epochs = 1", "epochs = 2", REPARSED | {"train": 2}),
        ("epochs = 1", 'epochs = 1, decode = "viterbi"', REPARSED),
        ("epochs = 1", "epochs = 1, punctuation_penalty = 2", REPARSED),
        ("preset", 'embeddings = ["random", "direct"]\npreset', REPARSED),
        (
            "[[systems]]",
            '[[targets]]\ncorpus = "sample/fiction"\n[[systems]]',
            REPARSED | {"measure": 2},
        ),
        (
            "epochs = 1 }",
            'epochs = 1 }\n[[systems]]\nname = "pooled"\ncorpus = "@news"',
            REPARSED | {"train": 2},
        ),
    ],
)
def test_a_change_redoes_only_what_it_affects(write, tmp_path, old, new, redone):
    before = analysis.list_jobs(write(TRAINED), tmp_path)
    after = analysis.list_jobs(write(TRAINED.replace(old, new)), tmp_path)
    assert after[~after["job"].isin(before["job"])]["kind"].value_counts().to_dict() == redone


def test_a_models_identity_is_its_texts_content_and_not_its_place(write, tmp_path):
    def models(name, text):
        write(text, name)
        jobs = analysis.list_jobs(write(TRAINED.replace("sample/email", name)), tmp_path)
        return jobs.query("kind == 'train'")["job"].tolist()

    assert (
        models("a.txt", "a dog runs") == models("b.txt", "a dog runs") != models("b.txt", "a cat")
    )


def test_pooled_and_unpaired_text_and_a_target_with_no_training_split(write, tmp_path):
    trees = [corpora.write_brackets(each.tree) for each in corpora.load("sample/science")]
    write("\n".join(trees), "science.mrg")
    study = TRAINED.replace("[0, 1]", "0").replace(
        "preset", 'embeddings = ["random", "direct"]\npreset'
    )
    study += """
        [[targets]]
        name = "science"
        corpus = "science.mrg"

        [[systems]]
        name = "pooled"
        preset = "demo"
        corpus = ["@news", "@science"]
        unpaired = "sample/recipes"
    """
    results = analysis.run_study(write(study), tmp_path / "out", device="cpu", workers=1)
    assert not results.about["failures"]
    assert results.tables["systems"]["role"].tolist()[3:] == ["transferred", "transductive"]
    coverage = results.tables["coverage"]
    assert coverage["embeddings"].tolist() == ["random", "direct", "open", "direct"]
    assert "science has no training split" in results.about["gaps"][0]

    job = results.tables["provenance"].query("label.str.startswith('train pooled')").iloc[0]
    assert json.loads(job["inputs"])["settings"]["preset"] == "demo"
    card = json.loads((tmp_path / "out/jobs" / job["job"] / "model/model.json").read_text())
    texts = ["sample/news", "sample/science", "sample/recipes:train"]
    seen = corpora.Vocabulary.from_sentences(each for text in texts for each in corpora.load(text))
    assert tuple(card["vocabulary"]) == seen.words


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", r"line 2: unknown key 'seed' \(did you mean 'seeds'\?\)"),
        ("vectors", "vector", "line 13: systems #1: unknown key 'vector'"),
        ("[0, 1]", "[0, 0]", "line 2: seeds: 0 is listed twice"),
        ("shuffles = 10", "shuffles = true", "line 3: shuffles: .*integer"),
        ("shuffles = 10", "shuffles = ", "not valid TOML.*line 3"),
        ("shuffles = 10", "format_version = 2", "format version is 2.*Upgrade"),
        ("shuffles = 10", 'focus = "mine"', "no system 'mine', only ours"),
        ('corpus = "sample/news"', "", "line 5: targets #1 corpus: Field required"),
        ('corpus = "sample/email"', "", "either a 'corpus' to train on or 'predictions'"),
        ('"sample/email"', '"@nowhere"', "no target 'nowhere'"),
        ('"sample/news"', '"sample"\ngenres = "poems"', "no genre 'poems'"),
        ('"ours"', '"right"', "belongs to a baseline"),
        ("preset", 'model = "vc-pcfg"\npreset', "needs 'features'"),
        ("epochs", "epoch", "system 'ours': There is no setting 'epoch'"),
    ],
)
def test_a_bad_study_file(write, tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        analysis.run_study(write(TRAINED.replace(old, new)), tmp_path / "out")


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no study has saved"), ("[]", "no results"), ('{"format_version": 2}', "version")],
)
def test_a_report_needs_readable_results(write, tmp_path, run, content, message):
    if content:
        write(content, "results.json")
    result = run("report", tmp_path)
    assert result.status == 2
    assert message in result.err


def test_the_demo_needs_nothing_but_the_sample(tmp_path):
    jobs = analysis.list_jobs(resources.files("analysis.study") / "demo.toml", tmp_path)
    assert set(jobs["status"]) == {"pending"}


@pytest.mark.parametrize(
    ("target", "corpus"),
    [
        ("raw.txt", "{target}"),
        ("raw.txt", "raw.txt"),
        ("sample/news:all", "{target}-l10"),
        ("sample/news", "sample:all"),
    ],
)
def test_training_on_the_test_sentences_must_be_asked_for(write, tmp_path, target, corpus):
    write("Dogs bark at the moon.\n", "raw.txt")
    study = TRAINED.replace("sample/news", target)
    with pytest.raises(InputError, match="would train on the sentences that news is tested on"):
        analysis.list_jobs(write(study.replace("sample/email", corpus)), tmp_path)
    assert len(analysis.list_jobs(write(study.replace("sample/email", "@news")), tmp_path))


SMALL = """
shuffles = 2
sources = "mine"
baselines = "right"
targets = [{ corpus = "mine" }, { corpus = "other.mrg" }]
systems = [{ name = "theirs", predictions = { mine = "mine.mrg" } }]
"""


@pytest.fixture
def small(write):
    write("(S (NP (D a) (N dog)) (VP (V runs) (R fast)))", "other.mrg")
    corpora.add_corpus("mine", write("(S (N we) (VP (V go) (R home)))", "mine.mrg"), note="Old.")
    return write(SMALL)


def test_a_corpus_s_new_note_replaces_its_old_one(small, tmp_path):
    assert "Old." in analysis.run_study(small, tmp_path / "out").about["notes"]
    corpora.add_corpus("mine", tmp_path / "mine.mrg", note="New.", replace=True)
    notes = analysis.run_study(small, tmp_path / "out").about["notes"]
    assert ("Old." in notes, "New." in notes) == (False, True)


def test_right_branching_is_correlated_over_the_domains_of_the_focus(small, tmp_path):
    results = analysis.run_study(small, tmp_path / "out")
    lengths = results.tables["correlations"].query("factor == 'mean_length'")
    assert lengths[["system", "points"]].to_numpy().tolist() == [["right", 1], ["theirs", 1]]
    assert f"|gold:{corpora.load('mine').fingerprint}," in results.about["signature"]


def test_one_file_is_not_two_seeds(small, write, tmp_path):
    study = write(SMALL.replace('"mine.mrg"', '["mine.mrg", "./mine.mrg"]'))
    with pytest.raises(InputError, match="given twice"):
        analysis.list_jobs(study, tmp_path / "out")


def test_a_study_explains_the_change_between_its_own_scores(write, tmp_path):
    text = TRAINED.replace("[[systems]]", '[[targets]]\ncorpus = "sample/fiction"\n[[systems]]')
    tables = analysis.run_study(write(text), tmp_path / "out", workers=1).tables
    scores = tables["scores"].query("system == 'ours' and genre == 'all' and not perm")
    first, second = scores["sentence_f1"]
    parts = tables["explain"].set_index("factor")["points"]
    assert parts["total"] == pytest.approx(second - first)
    assert parts.drop("total").sum() == pytest.approx(second - first)
