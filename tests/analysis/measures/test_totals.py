"""Every analysis agrees with ``evaluate``, whatever the convention and however a parser fails."""

import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import corpora
from corpora import Reading

INPUTS = Path(__file__).parent.parent / "inputs"
LEAVES = ["(NN cat)", "(VB go)", "(IN on)", "(CC and)", "(DT a)", "($ $)", "(, ,)", "(-NONE- *)"]
LABELS = ["NP", "VP", "PP", "S", "ADVP", "PRT"]
SCORING = [(name, False) for name in ("paper", "no-root", "with-root", "evalb")]
SCORING += [(name, True) for name in ("paper", "no-root", "with-root", "evalb", "collins")]


def grown(draw, leaves):
    if len(leaves) == 1 and draw.random() < 0.7:
        return leaves[0]
    cuts = [0, *sorted(draw.sample(range(1, len(leaves)), min(draw.randrange(3), len(leaves) - 1)))]
    parts = [leaves[i:j] for i, j in zip(cuts, [*cuts[1:], None], strict=True)]
    return f"({draw.choice(LABELS)} {' '.join(grown(draw, part) for part in parts)})"


def write_domain(draw, folder, name, size=48):
    """The gold, a sound run, and two that fail on some sentences in two ways."""
    sentences = [
        [f"(NN {name}{'x' * at})", *draw.choices(LEAVES, k=draw.randrange(1, 8)), "(VB go)"]
        for at in range(size)
    ]
    for file, share in {"gold": 0, "sound": 0, "frail1": 0.1, "frail2": 0.1}.items():
        lines = [
            draw.choice(["(())", "Sorry."])
            if draw.random() < share
            else f"({draw.choice(['TOP', 'ROOT', ''])} (S {grown(draw, leaves)}))"
            for leaves in sentences
        ]
        (folder / f"{name}.{file}").write_text("\n".join(lines) + "\n")
    frail = [folder / f"{name}.frail{seed}" for seed in (1, 2)]
    return folder / f"{name}.gold", {"sound": folder / f"{name}.sound", "frail": frail}


@pytest.mark.parametrize(("convention", "labelled"), SCORING)
@pytest.mark.parametrize("invalid", ["fail", "skip"])
@settings(max_examples=1)
@given(seed=st.integers(0, 999))
def test_every_analysis_has_evaluates_totals(tmp_path_factory, convention, labelled, invalid, seed):
    draw, folder = random.Random(f"{convention}{invalid}{seed}"), tmp_path_factory.mktemp("totals")
    (gold, runs), (other, others) = (write_domain(draw, folder, name) for name in ("aa", "bb"))
    options = {"convention": convention, "labelled": labelled, "reading": Reading(invalid=invalid)}
    table = analysis.evaluate(gold, runs, **options)
    scores, by_label = table.set_index("system"), table.attrs["by_label"]
    counts = analysis.sentence_scores(gold, runs, **options)
    errors = analysis.errors(gold, runs, top=9999, **options)
    buckets = analysis.buckets(gold, runs, **options)
    perm = analysis.perm(gold, runs, shuffles=2, **options).set_index("system")
    both = {name: {"aa": runs[name], "bb": others[name]} for name in runs}
    golds = {"aa": gold, "bb": other}
    across = analysis.evaluate(golds, both, **options).set_index(["system", "domain"])
    explained = analysis.explain("sample/news", both, gold=golds, resamples=2, **options)
    assert scores["invalid"]["frail"] > 0

    for system, row in scores.iterrows():
        own = counts[counts["system"] == system]
        sums = own.groupby("run")[["matched", "predicted", "gold"]].sum()
        f1 = 200 * sums["matched"] / (sums["predicted"] + sums["gold"])
        assert f1.mean() == pytest.approx(row["corpus_f1"])
        assert own.groupby("run")["sentence_f1"].mean().mean() == pytest.approx(row["sentence_f1"])
        matched, predicted, listed = sums.mean()

        kinds = errors[errors["system"] == system]
        types = kinds[kinds["kind"] == "type"].set_index("item")
        assert types["brackets"].sum() == pytest.approx(predicted + listed - 2 * matched)
        failed = row["invalid"] * 48 / 100 if invalid == "fail" else 0
        assert types["count"].get("failed parse", 0) == pytest.approx(failed)
        wrong = kinds[kinds["kind"].isin(["crossing", "extra", "mislabelled"])]
        assert wrong["count"].sum() == pytest.approx(predicted - matched)
        widths = kinds[kinds["kind"] == "width"][["matched", "predicted"]].sum()
        assert widths.tolist() == pytest.approx([matched, predicted])

        found = buckets[buckets["system"] == system][["recognised", "missed"]].sum()
        missed = kinds[kinds["kind"] == "missed"]["count"].sum()
        assert found.tolist() == pytest.approx([matched, missed])
        assert convention == "paper" or missed == pytest.approx(listed - matched)

        keys = ["corpus_f1", "sentence_f1", "sentences"]
        assert perm.loc[system, keys].tolist() == pytest.approx(row[keys].tolist())
        assert across.loc[(system, "aa"), keys].tolist() == pytest.approx(row[keys].tolist())
        parts = explained[explained["system"] == system].set_index("factor")["points"]
        change = across.loc[(system, "change"), "corpus_f1" if labelled else "sentence_f1"]
        assert [parts["total"], parts.drop("total").sum()] == pytest.approx([change, change])
        if labelled:
            rows = [each for each in by_label if each["system"] == system]
            totals = [sum(each[key] for each in rows) for key in ("matched", "predicted", "gold")]
            assert totals == pytest.approx([matched, predicted, listed])

    if invalid == "fail":
        compared = analysis.compare(gold, runs, resamples=2, **options).set_index("metric")
        for score in ("corpus_f1", "sentence_f1"):
            assert compared["second_score"][score] == pytest.approx(scores[score]["frail"])
    domains = analysis.domain_table("sample/news", [(gold, runs["frail"])], **options)
    assert domains["sentence_f1"][0] == pytest.approx(scores["sentence_f1"]["frail"])


def test_a_failed_parse_is_an_error_that_costs_its_brackets():
    files = INPUTS / "failed/gold.mrg", INPUTS / "failed/pred.txt"
    rows = analysis.errors(*files, convention="collins", reading=Reading(invalid="fail"))
    found = rows.query("kind == 'type' and count > 0")
    assert found[["item", "count", "brackets"]].to_numpy().tolist() == [["failed parse", 1, 4]]
    assert found[["rate", "per_1000_words"]].to_numpy().tolist() == [[50, 100]]


def test_marks_that_collins_scores_are_no_unknown_words():
    file = INPUTS / "dollars.mrg"
    rows = analysis.buckets(file, file, vocabulary=file, convention="collins")
    assert rows.groupby("unknown")["sentences"].sum()["0"] == 2
    rows = analysis.domain_table(file, [(file, file)], convention="collins")
    assert rows["unknown_token_rate"][0] == 0
    rows = analysis.domain_table([["it", "cost", "5", "the", "dog", "ran"]], [(file, file)])
    assert rows["unknown_token_rate"][0] == pytest.approx(100 / 7)


def test_agreement_does_not_depend_on_the_order_of_its_files():
    one = ["(S (NP (PRP I)) (VP (. like) (NP (PRP x))) (. .))"]
    other = ["(S (NP (PRP I) (VBP like)) (NP (PRP \x10\x10)) (. .))"]
    for runs in ({"a": one, "b": other}, {"b": other, "a": one}):
        rows = analysis.agreement(runs).set_index(["first", "second"])
        assert rows["agreement"]["a", "b"] == 0


def test_correlate_shows_what_a_baseline_has_in_common_with_the_parser(predict, run):
    file = predict("sample", "right")
    table = analysis.domain_table("sample/captions", [("sample", file)], by_genre=True)
    rows = analysis.correlate(table).dropna(subset="rho")
    assert rows["baseline_rho"].tolist() == pytest.approx(rows["rho"].tolist())
    command = ["correlate", "--source", "sample/captions", "--pred", f"sample={file}", "--by-genre"]
    left = run(*command, "--factor", "mean_length", "--baseline", "left")
    scores = analysis.evaluate("sample", baselines="left", by_genre=True)[1:]
    rho = scores["sentence_f1"].corr(scores["mean_length"], "spearman")
    assert (
        dict(zip(*map(str.split, left.out.splitlines()[:3:2]), strict=True))["baseline_rho"]
        == f"{rho:.3f}"
    )


def test_a_long_sentence_is_typed_and_a_huge_one_refused():
    def chains(size):
        words = [f"w{at}" for at in range(size)]
        gold = "".join(f"(VP (VB {w}) " for w in words[:-1]) + f"(VB w) {')' * (size - 1)}"
        return corpora.load([gold.replace("(VB w)", f"(VB {words[-1]})")])

    rows = analysis.errors(chains(500), None, baselines="left").query("kind == 'type'")
    assert rows["brackets"].sum() == 2 * 498
    with pytest.raises(corpora.InputError, match="--max-length"):
        analysis.errors(chains(1100), None, baselines="left")
