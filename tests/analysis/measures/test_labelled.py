"""Labelled scores, in every analysis and across domains."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import corpora
import reports
from corpora import InputError
from tests.analysis.trees import CONVENTIONS, gold_and_predicted
from tests.conftest import ROOT
from tests.corpora import plain_reader

GOLD = ["(S (NP (DT a) (NN dog)) (VP (VBZ runs) (RB fast)) (. .))"] * 2
PRED = [GOLD[0], "(S (VP-2 (DT a) (JJ dog)) (VP=1 (VBZ runs) (RB fast)) (. .))"]


def plain_counts(gold, predicted, convention):
    """Matched, predicted and gold brackets of a sentence, or None if it is not scored."""
    gold, predicted = (plain_reader.clean(each) for each in (gold, predicted))
    size, shortest = len(gold.words), 1 if convention == "evalb" else 2
    if size < shortest:
        return None
    sides = [predicted.phrases, gold.phrases[:-1] if convention == "paper" else gold.phrases]
    sides = [[p for p in side if p.end - p.start >= shortest] for side in sides]
    for at in {"paper": [0], "no-root": [0, 1]}.get(convention, ()):
        sides[at] = [p for p in sides[at] if p.end - p.start < size]
    ours, theirs = (Counter(side if convention == "evalb" else set(side)) for side in sides)
    return [(ours & theirs).total(), ours.total(), theirs.total()]


@pytest.mark.parametrize("convention", CONVENTIONS)
@settings(max_examples=30)
@given(gold_and_predicted(), st.lists(st.sampled_from(["NN", "NN", ",", "."]), min_size=7))
def test_counts_are_those_of_a_plain_implementation(convention, pair, tags):
    def marked(tree):
        own = tuple(tags[: len(tree.words)])
        return replace(tree, tags=own, words=tuple("w" if tag == "NN" else tag for tag in own))

    anchor = corpora.read_brackets("(S (NP (VP (PP (NN x) (NN y)))) (NN z))")
    gold, predicted = ([*anchor, *map(marked, side)] for side in pair)
    rows = analysis.sentence_scores(gold, predicted, convention=convention, labelled=True)
    expected = [plain_counts(*each, convention) for each in zip(gold, predicted, strict=True)]
    assert rows[["matched", "predicted", "gold"]].values.tolist() == [*filter(None, expected)]


def test_the_new_figures():
    rows = analysis.evaluate(GOLD, PRED, labelled=True)
    keys = ["sentence_f1", "exact_match", "tagging_accuracy", "NP", "VP"]
    assert rows[keys].values.tolist() == [[75, 50, 87.5, 50, 100]]
    by_label = {row["label"]: (row["precision"], row["recall"]) for row in rows.attrs["by_label"]}
    assert by_label == {"NP": (100, 50), "VP": (pytest.approx(200 / 3), 100)}
    assert "labelled:yes" in rows.attrs["signature"]
    unlabelled = analysis.evaluate(GOLD, PRED)
    assert unlabelled["sentence_f1"][0] == 100
    assert "--labelled" in unlabelled.attrs["notes"][0]
    assert not analysis.evaluate(GOLD, ["( ( a dog ) ( runs fast ) )"] * 2).attrs["notes"]


def test_every_analysis_counts_labels():
    both, options = {"a": GOLD, "b": PRED}, {"labelled": True}
    assert analysis.perm(GOLD, PRED, **options)["sentence_f1"].tolist() == [75, 75]
    assert analysis.buckets(GOLD, PRED, **options)["missed"].sum() == 1
    assert analysis.compare(GOLD, both, **options)["difference"].tolist() == [25, 25]
    assert analysis.agreement(both, **options)["agreement"][1] == 75
    assert analysis.domain_table(GOLD, [(GOLD, PRED)], **options)["sentence_f1"][0] == 75
    wrong = analysis.errors(GOLD, PRED, **options).query("kind in ('mislabelled', 'extra')")
    assert wrong["item"].tolist() == ["NP as VP"]
    drawn = analysis.draw(GOLD, PRED, sentences=2, **options)
    assert (drawn["sentence_f1"][0], "wrong label" in reports.render_trees(drawn, "table")) == (
        50,
        True,
    )


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        (GOLD, {"predictions": ["(X (X a dog) (X runs fast))"] * 2}, "no real labels"),
        (GOLD, {"predictions": ["(NT-1 (NT-2 a dog) (NT-3 runs fast))"] * 2}, "no real labels"),
        (GOLD, {"baselines": "right"}, "right has no labels"),
        (["( ( a dog ) ( runs fast ) )"] * 2, {"predictions": PRED}, "no phrase labels"),
    ],
)
def test_trees_with_no_real_labels_are_refused(gold, options, message):
    with pytest.raises(InputError, match=message):
        analysis.evaluate(gold, **options, labelled=True)


@pytest.fixture
def domains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(pattern):
        for domain, noun in {"law": "act", "law-web": "post", "news": "dog"}.items():
            runs = {"gold": GOLD, "good": GOLD, "poor": GOLD if domain == "law" else PRED}
            for system, trees in runs.items():
                path = tmp_path / pattern.format(domain=domain, system=system)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("\n".join(trees).replace("dog", noun))
        return ["--gold", pattern.format(domain="*", system="gold"), "--labelled"]

    return write


@pytest.mark.parametrize(
    "pattern",
    [
        "{domain}.{system}.txt",
        "{system}_{domain}.mrg",
        "{system}/{domain}.txt",
        "{domain}/{system}.txt",
    ],
)
def test_systems_by_domains(domains, run, pattern):
    command = ["evaluate", *domains(pattern), "--pred", "**/*", "--change-from", "law"]
    if pattern.startswith("{system}_"):
        command[1:3] = [f"--gold={name}=gold_{name}.mrg" for name in ("law", "law-web", "news")]
    result = run(*command, "--format", "json")
    assert result.status == 0, result.err
    found = {(r["system"], r["domain"]): r["corpus_f1"] for r in json.loads(result.out)["rows"]}
    poor = {"law": 100, "law-web": 75, "news": 75, "mean": 250 / 3, "change": -25}
    assert {domain: found["poor", domain] for domain in poor} == pytest.approx(poor)
    assert len(found) == 10


def test_a_gold_named_before_a_pattern_comes_first(domains, run):
    golds = ["--gold", "gold/news.txt", *domains("{system}/{domain}.txt")]
    rows = json.loads(run("evaluate", *golds, "--pred", "good/*", "--format", "json").out)["rows"]
    assert [row["domain"] for row in rows] == ["news", "law-web", "law", "mean", "change"]
    assert "write 'goo*/*'" in run("evaluate", *golds, "--pred", "goo*").err


def test_the_table_in_every_format_with_seeds_bold_and_tests(domains, run):
    command = ["evaluate", *domains("{system}/{domain}.txt"), "--change-from", "law"]
    command += ["--pred", "a=good/*", "--pred", "b=good/*", "--pred", "b=poor/*", "--against", "a"]
    head, _, a, b = run(*command, "--format", "markdown").out.splitlines()[2:6]
    assert {*head.split()} == {"|", "system", "law", "law-web", "news", "mean", "change"}
    assert (a.count("**100.0**"), b.count("87.5 ± 17.7"), "-12.5 ± 17.7" in b) == (4, 2, True)
    assert r"\textbf{100.0}" in run(*command, "--format", "latex").out
    assert len(run(*command, "--format", "csv").out.splitlines()) == 11
    assert run(*command, "--plot", "a.png").status == 0


@pytest.mark.parametrize(
    ("pred", "message"),
    [("other.txt", "names none of the domains"), ("law-news.txt", "two domains")],
)
def test_a_file_of_no_one_domain(domains, run, tmp_path, pred, message):
    (tmp_path / pred).write_text(GOLD[0])
    assert message in run("evaluate", *domains("{system}/{domain}.txt"), "--pred", pred).err


def test_correlate_takes_the_same_rule(domains, run):
    options = [*domains("{system}/{domain}.txt"), "--source", "gold/law.txt", "--format", "json"]
    rows = json.loads(run("correlate", *options, "--pred", "poor/*").out)["domains"]
    assert sorted(row["sentence_f1"] for row in rows) == [75, 75, 100]
    assert "several systems" in run("correlate", *options, "--pred", "[gp]oo*/*").err


@pytest.mark.parametrize("scoring", ["labelled = true", 'convention = "mine.prm"'])
def test_a_study_with_labels_and_reading_options(domains, tmp_path, run, scoring):
    domains("{system}/{domain}.txt")
    (tmp_path / "mine.prm").write_text("DELETE_LABEL S\nDELETE_LABEL .\n")
    (tmp_path / "cut.txt").write_text(f"{PRED[1]}\n(S (NP")
    (tmp_path / "s.toml").write_text(
        f'{scoring}\nshuffles = 2\n[[targets]]\nname = "news"\ncorpus = "gold/news.txt"\n'
        '[[systems]]\nname = "poor"\npredictions = { news = "poor/news.txt" }\n'
        '[[systems]]\nname = "cut"\npredictions = { news = "cut.txt" }\n'
        'reading = { invalid = "fail" }\n'
    )
    results = analysis.run_study("s.toml", "out")
    assert not results.about["failures"]
    assert results.tables["scores"].query("not perm")["sentence_f1"].tolist() == [75, 25]
    assert "labelled:yes" in results.about["signature"]
    assert "invalid:fail" in results.about["signature"]
    assert run("report", "out").status == 0


def test_the_guides_table_comes_from_one_command(data, run):
    files = "--gold", data / "mctb/*.txt", "--pred", data / "mctb-parses/en/*"
    result = run(
        "evaluate", *files, "--convention", "collins", "--change-from", "law", "--format", "json"
    )
    found = {(r["system"], r["domain"]): r["corpus_f1"] for r in json.loads(result.out)["rows"]}
    shown = json.loads((ROOT / "results/supervised.json").read_bytes())
    assert found == pytest.approx(
        {(row["system"], key): row[key] for row in shown for key in row if key != "system"}
    )
