"""A page straight from files: what it says, and that it holds no path."""

import os
import re

import pandas as pd
import pytest

import analysis
import corpora
from analysis.scoring.experiment import Experiment
from analysis.study.survey import survey_files
from reports import plot_overlap, write_report
from reports.anonymity import without_paths
from reports.items.item import Results
from reports.page.summary import findings
from tests.analysis.trees import left_branching, right_branching
from tests.conftest import ROOT
from tests.reports.inspection import Page, tables_of

GENRES = ("captions", "news", "fiction")
OWNER = "Ada Lovelace"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The worst parser comes first, and the best has two seeds that differ."""
    folder = tmp_path_factory.mktemp("files") / OWNER
    folder.mkdir()
    for genre in GENRES:
        gold = corpora.load(f"sample/{genre}:all")[:40]
        left, right = (
            [build(s.words) for s in gold] for build in (left_branching, right_branching)
        )
        true = [each.tree for each in gold]
        runs = {
            "gold": true,
            "bad": left,
            "good1": true[:20] + right[20:],
            "good2": true[:9] + right[9:],
        }
        for name, trees in runs.items():
            (folder / f"{genre}.{name}.txt").write_text("".join(f"{tree}\n" for tree in trees))
    (folder / "source.txt").write_text(
        "\n".join(corpora.export_lines(corpora.load("sample/email:all")))
    )
    golds = [str(folder / f"{genre}.gold.txt") for genre in GENRES]
    return golds, [f"bad={folder}/*.bad.txt", f"good={folder}/*.good?.txt"]


@pytest.fixture(scope="module")
def report(files, tmp_path_factory):
    results = survey_files(
        Experiment.of(*files, source=files[0][0].replace("captions.gold", "source"))
    )
    return write_report(results.tables, results.about, tmp_path_factory.mktemp("page"))


def test_each_printed_cell_is_its_frame_s(files, report):
    tables, rows = tables_of(report.read_text("utf-8")), analysis.evaluate(*files)
    rows = rows.set_index(["system", "domain"])

    def printed(system, domain, column):
        value, deviation = rows.loc[(system, domain), [column, f"{column}_sd"]]
        text = "n/a" if pd.isna(value) else f"{value:.1f}"
        return text if pd.isna(deviation) else f"{text} ± {deviation:.1f}"

    assert [*tables["scores"].index] == ["good", "bad"]
    for system in ("good", "bad"):
        assert (
            tables["scores"]["Mean of 3"][system]
            == printed(system, "mean", "sentence_f1").split()[0]
        )
        for genre in GENRES:
            assert tables["scores"][genre][system] == printed(system, genre, "sentence_f1")
            keys = ["NP", "VP", "PP", "SBAR", "ADJP", "ADVP", "corpus_f1", "sentence_f1"]
            shown = tables[f"details-{genre}"].loc[system].tolist()
            assert shown == [printed(system, genre, key) for key in keys]
    for genre in GENRES:
        gap = rows["sentence_f1"]["good", genre] - rows["sentence_f1"]["bad", genre]
        assert tables["compare"][genre]["over bad"].rstrip("†") == f"{gap:.1f}"
    why = analysis.explain("sample/email:all", files[1], gold=files[0]).query("system == 'good'")
    for row in why.itertuples():
        shown = tables["explain-good"][row.target][row.factor.replace("_", " ")]
        assert shown == f"{row.points:z.1f}" + "†" * (row.low > 0 or row.high < 0)
    for row in (
        analysis.errors(*files, source="sample/email:all")
        .query("system == 'good' and kind == 'type'")
        .itertuples()
    ):
        assert tables["error-types"][row.target][row.item] == f"{row.gain:z.1f}"
        assert tables["error-types-rates"][row.target][row.item] == f"{row.per_1000_words:.1f}"
    for row in analysis.perm(*files).query("permuted == 'good'").itertuples():
        assert tables["perm"][row.target]["PERM of good"].rstrip("†") == f"{row.sentence_f1:.1f}"


def test_it_answers_in_order_and_only_what_applies(report):
    page = Page(html := report.read_text("utf-8"))
    titles = ["What was found", "Scores", "Is it real?", "Why it changes", "What goes wrong"]
    assert re.findall("<h2>(.*)</h2>", html) == [*titles, "Sentences"]
    assert any(text.startswith("Of 2 systems, good has the highest S-F1") for text in page.texts)
    assert not re.search(r"Figure \d|Tables? \d|Not available|Zhao", " ".join(page.texts))
    links = [value for _, tag in page.tags for key, value in tag.items() if key in ("href", "src")]
    assert all(link.startswith(("#", "data:")) for link in links)


def test_no_file_holds_a_path(files, report, tmp_path):
    rates = analysis.overlap(files[0][0], files[0][1:])
    rates.attrs["notes"].append(f"{files[0][0]}: a note.")
    plot_overlap(rates, tmp_path / "plot.svg")
    for file in [tmp_path / "plot.svg", *filter(os.path.isfile, report.parent.rglob("*"))]:
        content = file.read_bytes().replace(b"\0", b"")  # a PDF's metadata may be UTF-16
        assert not re.search(rb"Lovelace|pytest-of|gold\.txt(?!\\?#)", content), file


def test_paths_that_end_alike_stay_apart():
    rows = pd.DataFrame({"target": ["/a/test.txt.gz", "/b/test.txt.gz", "brown/cf"], "n": 1})
    about = {"notes": ["/b/test.txt.gz and/or ~/x/run.txt: 3/4 of brown/cf."]}
    tables, about = without_paths({"rows": rows}, about)
    assert tables["rows"]["target"].tolist() == ["test", "test (2)", "brown/cf"]
    assert about["notes"] == ["test (2) and/or run.txt: 3/4 of brown/cf."]


def test_one_system_on_one_domain(files, run, tmp_path):
    gold = files[0][0]
    assert (
        run(
            "report", "--gold", gold, "--pred", gold.replace("gold", "bad"), "--out", tmp_path / "p"
        ).status
        == 0
    )
    html = (tmp_path / "p/index.html").read_text("utf-8")
    assert "PERM of captions.bad" in html
    assert "put --pred before each file" in run("report", "--gold", gold, "--pred", gold, gold).err


def test_a_failed_parse_costs_and_its_share_is_shown(tmp_path, run):
    folder = ROOT / "tests/analysis/inputs/failed"
    options = ["--gold", folder / "gold.mrg", "--pred", folder / "pred.txt", "--invalid", "fail"]
    assert run("report", *options, "--convention", "collins", "--out", tmp_path).status == 0
    page = (tmp_path / "index.html").read_text("utf-8")
    assert tables_of(page)["scores-failed-parses"]["gold"]["pred"] == "50.0"
    assert "with no failed parse errors" in page


def test_the_summary_counts_tests_after_holms_correction(files):
    results = survey_files(Experiment.of(*files))
    tests = results.tables["compare"].assign(p_value=0.01, p_holm=0.06)
    said = findings(Results({**results.tables, "compare": tests}, results.about))
    assert said["Is the difference real?"].startswith("No difference that was tested")


def test_every_figure_of_the_summary_stands_in_a_table(report):
    html = report.read_text("utf-8")
    summary = html[html.index('class="verdict"') : html.index("</dl>")].replace(" 0.05", "")
    cells = " ".join(str(table.to_numpy().tolist()) for table in tables_of(html).values())
    figures = set(re.findall(r"\d+\.\d+", summary))
    assert len(figures) > 10
    assert figures <= set(re.findall(r"\d+\.\d+", cells))
