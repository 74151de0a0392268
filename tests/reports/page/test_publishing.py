"""A report replaces the files of an earlier report, and no others."""

from pathlib import Path

import pytest

import corpora
from reports import write_report
from tests.reports.made_up import made_up

#: What versions 0.1 and 0.2 wrote, cut down to the parts that say so.
OLD_REPORT = {
    "index.html": '<a href="tables/table-7-8.csv">csv</a> <a href="figures/gone.svg">svg</a>\n'
    "<footer>\n  <p>Made by pcfg-transfer 0.1.0. Signature: <code>n/a</code></p>\n</footer>\n",
    "tables/table-7-8.csv": "old",
    "tables/all.tex": "old",
    "figures/gone.svg": "old",
    ".report-files": "tables/table-7-8.csv\nfigures/gone.svg\ntables/all.tex\n",
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report():
    write_report({"corpus_stats": made_up({"wsj": []}).tables["corpus_stats"]}, {}, "site")


def put(name, text):
    path = Path("site", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("name", ["index.html", "tables/all.tex", "tables/table-7-8.md"])
@pytest.mark.parametrize("over_a_report", [False, True])
def test_a_users_file_is_refused_and_nothing_is_written(name, over_a_report):
    if over_a_report:
        report()
    put(name, "Made by pcfg-transfer and me")
    before = contents()
    with pytest.raises(corpora.InputError, match=f"{name}: the report would replace it"):
        report()
    assert contents() == before


@pytest.mark.parametrize("lost", [None, ".report-files", "index.html"])
def test_a_report_of_an_earlier_version_is_replaced(lost):
    for name in OLD_REPORT.keys() - {lost}:
        put(name, OLD_REPORT[name])
    put("tables/all.pdf", "mine")
    report()
    report()
    assert "wsj" in Path("site/tables/table-7-8.csv").read_text()
    assert not Path("site/figures/gone.svg").exists()
    assert Path("site/tables/all.pdf").read_text() == "mine"


def test_a_users_page_over_an_earlier_versions_report_is_refused():
    for name, text in (OLD_REPORT | {"index.html": "mine"}).items():
        put(name, text)
    with pytest.raises(corpora.InputError, match="no earlier report wrote it"):
        report()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("report --gold absent --pred absent.txt --out site", "tables/all.tex"),
        ("report site", "report/index.html"),
        ("demo --out site", "report/index.html"),
        ("demo --out site", "results.json"),
        ("demo --out site", "results/scores.csv"),
    ],
)
def test_a_command_refuses_before_it_works(run, command, name):
    put(name, "{}")
    before = contents()
    result = run(*command.split())
    assert (result.status, contents()) == (2, before)
    assert "or give another --out" in result.err
