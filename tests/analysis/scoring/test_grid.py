"""A grid of domains, systems and seeds is whole, or refused."""

import json
import shutil
from pathlib import Path

import pytest

from analysis.scoring import matching

INPUTS = Path(__file__).parent.parent / "inputs"
GOLDS = ("--gold", "gold/*.txt")


@pytest.fixture
def seeds(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(INPUTS / "missing-seed", tmp_path / "law"))


def rows_of(result):
    assert result.status == 0, result.err
    return {(row["system"], row["domain"]): row for row in json.loads(result.out)["rows"]}


@pytest.mark.parametrize("command", ["evaluate", "errors"])
def test_a_missing_seed_is_refused(seeds, run, command):
    result = run(command, *GOLDS, "--pred", "b=p/*")
    assert (result.status, "law lacks the seed s3" in result.err) == (2, True)
    Path("p/wsj.s1.txt").unlink()
    assert "wsj lacks the seed s1" in run(command, *GOLDS, "--pred", "b=p/*").err
    assert "s1 has no predictions for wsj" in run(command, *GOLDS, "--pred", "p/*").err


def test_a_patterns_seeds_are_paired_by_name_and_listed_ones_by_order(seeds, run):
    Path("p/wsj.s3.txt").unlink()
    Path("p/wsj.s1.txt").rename("p/s1.wsj.txt")  # which sorts before law, and s2 after it
    Path("p/law.s1.txt").rename("p/s1.law.txt")
    options = [*GOLDS, "--change-from", "wsj", "--format", "json"]
    change = rows_of(run("evaluate", *options, "--pred", "b=p/*"))["b", "change"]
    assert (change["sentence_f1"], change["sentence_f1_sd"]) == (0, 0)
    crossed = ["s1.law", "law.s2", "wsj.s2", "s1.wsj"]
    listed = rows_of(run("evaluate", *options, *(f"--pred=b=p/{each}.txt" for each in crossed)))
    assert listed["b", "change"]["sentence_f1_sd"] > 100


def test_a_path_that_names_two_domains_is_refused(run, monkeypatch):
    monkeypatch.chdir(INPUTS / "domain-folder")
    result = run("evaluate", *GOLDS, "--pred", "p/*/*")
    assert (result.status, "names two domains" in result.err) == (2, True)


def test_a_change_starts_where_the_user_or_the_source_says(seeds, run):
    def base(*options):
        result = run("evaluate", *options, "--pred", "p/*.s1.txt", "--format", "json")
        stated = dict(each.split(":") for each in json.loads(result.out)["signature"].split("|"))
        return stated.get("change_from"), ("s1", "change") in rows_of(result), result.err

    assert base(*GOLDS)[:2] == (None, False)
    assert "--change-from" in run("evaluate", *GOLDS, "--pred", "p/*.s1.txt").out
    assert base("--gold", "gold/wsj.txt", *GOLDS)[:2] == ("wsj", True)
    Path("source.txt").write_text("the dog saw a cat\n")
    found = base(*GOLDS, "--source", "source.txt")
    assert (found[0], "from wsj, which is the nearest" in found[2]) == ("wsj", True)


def test_several_golds_show_their_tests(seeds, run):
    out = run("evaluate", *GOLDS, "--pred", "p/*.s[12].txt", "--against", "s1").out
    assert [line.split()[:3] for line in out.splitlines()[-2:]] == [
        ["s2", "law", "-100.00"],
        ["s2", "wsj", "-100.00"],
    ]
    assert "p_holm" in out


@pytest.fixture
def two_domains(tmp_path, monkeypatch, run, predict):
    monkeypatch.chdir(tmp_path)
    for genre, file in {"news": "x.txt", "fiction": "y.txt"}.items():
        run("corpus", "export", f"sample/{genre}", "--out", f"{genre}.mrg")
        shutil.copy(predict(f"sample/{genre}", "left", file), f"system.{genre}.txt")
    return ["--gold", "news.mrg", "--gold", "fiction.mrg"]


@pytest.mark.parametrize(
    "command",
    [
        "evaluate",
        "errors",
        "draw",
        "buckets",
        "perm --shuffles 5",
        "compare --baseline right --resamples 9",
        "explain --source sample/email --resamples 9",
        "correlate --source sample/email",
    ],
)
def test_every_analysis_takes_files_in_the_same_ways(two_domains, run, command):
    spellings = [
        [*two_domains, "--pred", "system.*.txt"],
        [*two_domains, "--pred", "fiction=y.txt", "--pred", "news.mrg=x.txt"],
        [*two_domains, "--pred", "system=news=x.txt", "--pred", "system=fiction=y.txt"],
        ["--pred", "news.mrg=x.txt", "--pred", "system=fiction.mrg=y.txt"],
    ]
    results = [run(*command.split(), *each, "--format", "json") for each in spellings]
    assert [each.status for each in results] == [0] * 4, [each.err for each in results]
    assert len({each.out for each in results}) == 1
    assert "news" in results[0].out


def test_a_system_may_be_called_after_a_domain(two_domains, run):
    rows = rows_of(run("evaluate", *two_domains, "--pred", "news=system.*", "--format", "json"))
    assert {("news", "news"), ("news", "fiction")} <= rows.keys()


@pytest.mark.parametrize("command", ["compare --baseline right --resamples 9", "errors", "draw"])
def test_predictions_are_read_once(two_domains, run, monkeypatch, command):
    align, read = matching.align_run, []
    monkeypatch.setattr(matching, "align_run", lambda *a: read.append(str(a[0])) or align(*a))
    assert run(*command.split(), *two_domains, "--pred", "system.*.txt").status == 0
    assert read == ["system.news.txt", "system.fiction.txt"]
