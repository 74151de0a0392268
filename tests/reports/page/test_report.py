import csv
import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

import analysis
import corpora
from reports import write_report
from reports.items import buckets, training
from reports.items.domains import domain_correlations
from reports.items.item import Results, select
from reports.items.scores import table_by_system
from reports.page.summary import findings, lead
from reports.tables import to_plain
from tests.conftest import ROOT
from tests.reports.inspection import Page, typeset
from tests.reports.made_up import NOTE, made_up

SCRIPT = "<script>alert('&')</script>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A report in which everything that a user can name is hostile."""
    results = made_up(
        {"50%_&$x$": ["=1+1", "<script>"], "../50%_&$X$": []},
        focus='@"><b>$\\frac',
        source="</title><script>",
        word="<script>&",
    )
    about = {**results.about, "failures": [{"job": SCRIPT, "error": SCRIPT}], "gaps": [SCRIPT]}
    return write_report(results.tables, about, tmp_path_factory.mktemp("report") / "out").parent


@pytest.fixture(scope="module")
def page(folder):
    return Page((folder / "index.html").read_text(encoding="utf-8"))


def test_every_figure_and_table_of_the_paper_is_written_with_its_data(folder):
    figures = [f"figure-{number}" for number in range(1, 13)] + ["predictors", "training"]
    assert {file.name for file in (folder / "figures").iterdir()} == {
        f"{stem}.{suffix}" for stem in figures for suffix in ("pdf", "svg", "png", "csv")
    }
    tables = ["table-1-5-50-x", "table-1-5-50-x-2", "table-6", "table-7-8", "table-9-10-50-x"]
    for stem in [*tables, "correlations", "uncovered"]:
        assert all((folder / f"tables/{stem}.{kind}").is_file() for kind in ("tex", "md", "csv"))
    assert all(len(pd.read_csv(file)) for file in folder.glob("*/*.csv"))
    assert list(folder.parent.iterdir()) == [folder]


def test_the_page_needs_no_other_file_and_its_links_lead_somewhere(folder, page):
    assert not [attributes for _, attributes in page.tags if "src" in attributes]
    assert [tag for tag, _ in page.tags].count("svg") == 14
    ids = {f"#{attributes.get('id')}" for _, attributes in page.tags}
    links = [attributes["href"] for _, attributes in page.tags if "href" in attributes]
    assert all(link.partition("?")[0] in ids or (folder / link).is_file() for link in links)


def test_names_stay_text_on_the_page(page):
    assert [tag for tag, _ in page.tags].count("script") == 2
    shown = {SCRIPT, "<script>", "<script>&", "=1+1", '@"><b>$\\frac', "On </title><script>"}
    assert shown <= set(page.texts)


def test_names_stay_text_in_csv_and_svg(folder):
    cells = set()
    for file in folder.glob("*/*.csv"):
        cells |= {cell for row in csv.reader(file.read_text("utf-8").splitlines()) for cell in row}
    assert {"'=1+1", "50%_&$x$"} <= cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    for file in folder.glob("figures/*.svg"):
        assert not any(node.tag.endswith("script") for node in ElementTree.parse(file).iter())


def test_all_the_tables_compile(folder):
    text = typeset(folder / "tables" / "all.tex")
    assert text.count(NOTE) == len(list(folder.glob("tables/*.md")))
    pages = text.split("\f")
    assert [each.count("Scores per") for each in pages] == [
        each.count("Recall per") for each in pages
    ]
    assert all(shown in text for shown in ["=1+1", "<script>", "&$x$", "Published S-F1"])


def test_the_studys_notes_stand_once_on_the_page_and_inside_the_figure_files(folder, page):
    assert page.texts.count(NOTE) == 1
    assert NOTE in (folder / "figures/figure-1.svg").read_text(encoding="utf-8")


def test_a_score_table_has_the_papers_order_and_bolds_only_the_best_rival():
    results = made_up({"brown": ["cf", "cg"]})
    scores = results.tables["scores"]
    scores["NP"] = scores["system"].map({"oracle": 100, "C-PCFG": 70}).fillna(10)
    scores["NP"] += 80 * (scores["perm"] | (scores["genre"] != "all"))
    (part,) = table_by_system(results)
    assert [[row[0].text for row in block.rows] for block in part.content.blocks] == [
        ["left-branching", "right-branching", "oracle"],
        ["C-PCFG", "L10C-PCFG"],
        ["τC-PCFG", "PERM"],
        ["τVC-PCFG", "PERM"],
        ["cf", "cg"],
    ]
    rows = [row for block in part.content.blocks for row in block.rows]
    assert [(row[0].text, row[1].text) for row in rows if row[1].bold] == [("C-PCFG", "70.0")]
    assert part.content.header[-1] == "Published S-F1"
    assert [(row[0].text, row[-1].text) for row in rows if row[-1].text] == [("τVC-PCFG", "35.3")]


def test_table_6_has_the_papers_precision():
    (part,) = buckets.length_correlations(made_up({"wsj": []}))
    assert re.search(r"wsj +ρ +-0\.917 .*\n +p-value +0\.00050 ", to_plain(part.content))


def test_unknown_rates_under_different_vocabularies_are_flagged():
    results = made_up({"brown": [], "wsj": []})
    domains = results.tables["domains"]
    domains["vocabulary"] = "target"
    (part,) = domain_correlations(results)
    assert part.notes == ["Vocabulary for unknown tokens: target."]
    domains.loc[domains["target"] == "wsj", "vocabulary"] = "training corpus"
    (part,) = domain_correlations(results)
    assert part.notes[0].endswith("compare poorly: target (brown); training corpus (wsj).")


def test_corpus_sizes_are_totalled_over_the_splits():
    (part,) = training.corpus_sizes(made_up({"wsj": []}))
    assert to_plain(part.content).split()[-6:] == ["wsj", "all", "1,400", "120", "1,520", "10.0"]


def test_the_summary_restates_the_results():
    results = made_up({"near": [], "far": []})
    scores = results.tables["scores"]
    scores["sentence_f1"] = 40.0
    own = select(scores, system="τVC-PCFG", perm=False, default=True).index
    scores.loc[own, ["sentence_f1", "sentence_f1_sd"]] = [[66.3, 2.1], [35.3, 1.3]]
    assert lead(results) == (
        "Of 4 systems, τVC-PCFG has the highest S-F1 (unlabelled F1 of each sentence, averaged): "
        "50.8 as a mean over 2 domains, against 40.0 for C-PCFG. "
        "The S-F1 of τVC-PCFG ranges from 66.3 ± 2.1 on near to 35.3 ± 1.3 on far. "
        "It beats right-branching trees on 1 of the 2 domains."
    )
    answer = findings(results)["What predicts its score?"]
    assert answer.count("for right-branching, which sees no words, ρ = −0.60") == 2
    assert "overlap has ρ = −0.60 (p = 0.020), or ρ = −0.25 (p = 0.40) with mean length" in answer
    tests = results.tables["correlations"]
    tests.loc[tests["system"] == "right", "points"] = 12
    assert "right-branching" not in findings(results)["What predicts its score?"]


def test_the_hardest_target_is_judged_under_the_main_embedding_strategy():
    results = made_up({"near": [], "far": []})
    scores = results.tables["scores"]
    scores["sentence_f1"] = scores["target"].map({"near": 60.0, "far": 40.0})
    scores.loc[select(scores, target="near", default=False).index, "sentence_f1"] = 10.0
    assert results.hardest == "far"


@pytest.mark.parametrize("emptied", list(made_up({}).tables))
def test_the_summary_survives_any_table_being_empty(emptied):
    results = made_up({"wsj": []})
    tables = {**results.tables, emptied: results.tables[emptied][:0]}
    assert lead(Results(tables, results.about)) or findings(Results(tables, results.about))


@pytest.mark.parametrize("tables", [{}, {n: t[:0] for n, t in made_up({}).tables.items()}])
def test_a_study_without_results_lists_every_item_with_a_reason(tmp_path, tables):
    page = Page(write_report(tables, {}, tmp_path).read_text(encoding="utf-8"))
    listed = page.texts[len(page.texts) - page.texts[::-1].index("Not available") : -4]
    assert len(listed) == 2 * 28
    assert all(re.fullmatch("(The|No) .*[.]", reason) for reason in listed[1::2])


def test_a_new_report_removes_its_own_stale_files_and_no_others(tmp_path):
    results = made_up({"wsj": []})
    write_report({"corpus_stats": results.tables["corpus_stats"]}, {}, tmp_path)
    (tmp_path / "tables" / "mine.tex").write_text("mine")
    assert (tmp_path / "tables" / "table-7-8.csv").exists()
    write_report({}, {}, tmp_path)
    assert [file.name for file in (tmp_path / "tables").iterdir()] == ["mine.tex"]


def test_newer_results_are_refused(tmp_path):
    with pytest.raises(corpora.InputError, match="format version is 2"):
        write_report({}, {"format_version": 2}, tmp_path)


@pytest.mark.parametrize(
    ("genres", "reason"),
    [(["only"], "There is one domain"), (["a", "b", "c", "d"], "constant")],
)
def test_a_real_study_with_nothing_to_measure_says_why(tmp_path, run, genres, reason):
    """One seed, no SBAR, no failure, empty buckets, and one domain or equal ones."""
    tree = "(S (NP (DT a) (NN dog)) (VP (VBZ runs) (RB fast)))\n"
    (tmp_path / "gold").mkdir()
    for genre in genres:
        (tmp_path / "gold" / f"{genre}.mrg").write_text(tree)
    (tmp_path / "mine.txt").write_text(tree * len(genres))
    gold, mine = (json.dumps(str(tmp_path / name)) for name in ("gold", "mine.txt"))
    (tmp_path / "study.toml").write_text(
        f'sources = {gold}\n[[targets]]\nname = "t"\ncorpus = {gold}\nvocabulary = {gold}\n'
        f'[[systems]]\nname = "mine"\npredictions = {{ t = {mine} }}\n'
    )
    analysis.run_study(tmp_path / "study.toml", tmp_path / "out")
    assert run("report", tmp_path / "out").status == 0
    (index,) = tmp_path.glob("out/**/index.html")
    text = "\n".join(Page(index.read_text(encoding="utf-8")).texts[:-1])
    for expected in [reason, "no gold PP, SBAR", "A ratio that is n/a has no dot"]:
        assert expected in text
    assert not re.search(r"\b(nan|None|inf)\b", text)
    table = (index.parent / "tables" / "table-1-5-t.md").read_text(encoding="utf-8")
    assert re.search(r"\| mine +\|( +\*\*100\.0\*\* \|){2}( +n/a \|){4}", table)


def test_a_further_analysis_without_rows_is_listed_as_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("reports.items.contents.SECTIONS", {})
    results = analysis.load_results(ROOT / "results" / "longer")
    page = write_report(results.tables, results.about, tmp_path)
    assert "The results have no rows of it." in page.read_text("utf-8")
