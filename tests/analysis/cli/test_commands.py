import json
import subprocess
import sys

import pytest
import typer

import analysis
from analysis.cli import app
from analysis.result import VERSION

NEWS = ["--gold", "sample/news"]
SCORE_KEYS = {"system", "genre", "NP", "VP", "PP", "SBAR", "ADJP", "ADVP", "corpus_f1"}
SCORE_KEYS |= {"sentence_f1", "sentences"}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, predict):
    monkeypatch.chdir(tmp_path)
    predict("sample/news", "left", "a.txt")
    predict("sample/news", "right", "b.txt")
    predict("sample/news", "right", "lr=1/a.txt")
    (tmp_path / "domains.csv").write_text("sentence_f1,mean_length\n50,9\n40,12\n45,13\n30,20\n")


def rows_of(result):
    assert result.status == 0, result.err
    return json.loads(result.out)["rows"]


@pytest.mark.parametrize(
    ("command", "keys", "further"),
    [
        (["evaluate", *NEWS, "--pred", "a.txt", "--bootstrap", 9], SCORE_KEYS, []),
        (["perm", *NEWS, "--pred", "a.txt", "--shuffles", 5], SCORE_KEYS | {"alone"}, []),
        (["compare", *NEWS, "--pred", "a.txt", "--pred", "b.txt"], {"p_value"}, ["differences"]),
        (["buckets", *NEWS, "--pred", "a.txt", "--edges", "9,12"], {"ratio"}, ["correlations"]),
        (
            ["overlap", "--source", "sample/email", "--target", "sample/news", "--uncovered", 2],
            {"source", "target", "genre", "factor", "type_rate", "instance_rate"},
            ["uncovered", "guidelines"],
        ),
        (["correlate", "--source", "sample", "--pred", "sample/news=a.txt"], {"rho"}, ["domains"]),
        (["correlate", "domains.csv"], {"partial_rho"}, []),
        (["errors", *NEWS, "--pred", "a.txt"], {"kind", "example"}, []),
        (["draw", *NEWS, "--pred", "a.txt"], {"gold", "predicted"}, []),
        (["agreement", "--pred", "a.txt", "--pred", "b.txt"], {"agreement"}, []),
    ],
)
def test_json_a_table_and_a_plot(run, tmp_path, command, keys, further):
    result = run(*command, "--format", "json", "--plot", "figure.svg")
    assert keys <= rows_of(result)[0].keys()
    document = json.loads(result.out)
    assert list(document) == ["rows", *further, "signature"]
    assert document["signature"].endswith(f"version:{VERSION}")
    assert "<svg" in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert "──" in run(*command).out


@pytest.mark.parametrize(
    ("format", "mark", "tables"),
    [("csv", "sentence_f1_sd", 1), ("markdown", ":|\n", 2), ("latex", "toprule", 2)],
)
def test_the_other_formats(run, format, mark, tables):
    result = run("perm", *NEWS, "--pred", "a.txt", "--shuffles", 5, "--format", format)
    assert result.out.count(mark) == tables
    assert "signature: " in result.err


def test_json_is_unrounded_and_null_where_undefined(run):
    (row,) = rows_of(run("evaluate", *NEWS, "--baseline", "left", "--format", "json"))
    assert row["corpus_f1"] == analysis.evaluate("sample/news", baselines="left")["corpus_f1"][0]
    assert row["sentence_f1_sd"] is None


@pytest.mark.parametrize(
    ("values", "systems"),
    [
        (["a.txt", "b.txt"], [("a", 1), ("b", 1)]),
        (["ours=a.txt", "b.txt", "ours=lr=1/a.txt"], [("ours", 2), ("b", 1)]),
        (["ours=?.txt", "lr=1/*.txt"], [("ours", 2), ("a", 1)]),
        (["lr=1/a.txt", "α=2=b.txt"], [("a", 1), ("α=2", 1)]),
    ],
)
def test_naming_predictions(run, values, systems):
    options = [part for value in values for part in ("--pred", value)]
    rows = rows_of(run("evaluate", *NEWS, *options, "--format", "json"))
    assert [(row["system"], row["seeds"]) for row in rows] == systems


def test_with_nothing_registered_overlap_says_what_to_do_and_its_example_works(run):
    result = run("overlap", "--source", "coco", "--target", "enweb")
    assert (result.status, result.out) == (2, "")
    assert "analysis corpus add coco" in result.err
    assert "analysis corpus add enweb" in result.err
    _, *example = result.err.splitlines()[-1].split()
    assert "lexical_rule" in run(*example).out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["evaluate", *NEWS], "nothing to score"),
        (["evaluate", *NEWS, "--pred", "none.txt"], "none.txt"),
        (["evaluate", *NEWS, "--pred", "a.txt", "--pred", "lr=1/a.txt"], "called 'a'"),
        (["evaluate", *NEWS, "--pred", "x=a.txt", "--pred", "x=a.txt"], "given twice"),
        (["evaluate", *NEWS, "--pred", "left=a.txt", "--baseline", "left"], "both a baseline"),
        (["evaluate", *NEWS, "--baseline", "left", "--plot", "figure.doc"], "figure.doc"),
        (["evaluate", *NEWS, "--baseline", "left", "--plot", "a.txt/figure.png"], "a.txt"),
        (["evaluate", "--gold", "sample/email", "--pred", "a.txt"], "words differ"),
        (["perm", *NEWS, "--pred", "a.txt", "--shuffles", 0], "at least 2"),
        (["perm", *NEWS, "--pred", "PERM=a.txt"], "Rename it"),
        (["compare", *NEWS, "--pred", "a.txt"], "two systems"),
        (["buckets", *NEWS, "--pred", "a.txt", "--edges", "five"], "5,10,20"),
        (["overlap", "--source", "sample", "--target", "a.txt", "--target", "a.txt"], "once"),
        (["correlate"], "either a CSV"),
        (["correlate", "domains.csv", "--factor", "size"], "no column 'size'"),
        (["correlate", "--source", "sample", "--pred", "a.txt"], "GOLD=FILE"),
        (["study", "none.toml", "--out", "out"], "none.toml"),
    ],
)
def test_bad_input_is_a_short_message_and_status_2(run, command, message):
    result = run(*command)
    assert result.status == 2
    assert message in result.err.partition("error: ")[2]


def test_every_command_has_help(run):
    def paths(command, path):
        yield path
        for name, child in getattr(command, "commands", {}).items():
            yield from paths(child, [*path, name])

    for path in paths(typer.main.get_command(app), []):
        assert "Usage" in run(*path, "--help").out
    assert "NAME[/GENRE][:SPLIT]" in run("evaluate", "--help").out


def test_version(run):
    assert run("--version").out == f"pcfg-transfer {VERSION}\n"


LIGHT = [
    ["evaluate", *NEWS, "--pred", "a.txt"],
    ["perm", *NEWS, "--pred", "a.txt", "--shuffles", "2"],
    ["compare", *NEWS, "--pred", "a.txt", "--baseline", "right"],
    ["overlap", "--source", "sample/email", "--target", "sample/news"],
]


@pytest.mark.parametrize(
    ("commands", "unused"), [([["--help"]], {"numpy", "pandas", "pydantic"}), (LIGHT, set())]
)
def test_heavy_libraries_are_imported_only_when_used(commands, unused):
    program = f"""
import sys
from analysis.cli import app
for command in {commands}:
    assert not app(command, standalone_mode=False)
print(*sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    modules = set(output.splitlines()[-1].split())
    assert "typer" in modules
    assert not modules & {"torch", "matplotlib", "scipy", "nltk", "numba", *unused}


def test_an_analysis_writes_the_format_that_out_ends_in(run, tmp_path):
    command = ["perm", "--gold", "sample/news", "--baseline", "right", "--shuffles", 2]
    assert run(*command, "--out", tmp_path / "a.csv").out == ""
    assert (tmp_path / "a.csv").read_text() == run(*command, "--format", "csv").out
    rows = json.loads(run(*command, "--format", "json").out)["rows"]
    assert rows[0]["sentence_f1"] == pytest.approx(rows[1]["sentence_f1"])


@pytest.mark.parametrize("command", ["", "corpus", "corpus add", "evaluate", "study"])
def test_help_shows_no_type_for_a_switch(run, command):
    shown = run(*command.split(), "--help").out
    assert "--help" in shown
    assert "bool" not in shown
