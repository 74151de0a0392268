"""A grid of domains, systems and seeds is whole, or refused."""

import json
import shutil
from pathlib import Path

import pytest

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
