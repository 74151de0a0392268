"""``explain`` on made-up parsers whose one weakness is known."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

import analysis
import corpora
from analysis.measures.explaining.swapping import swapped
from corpora import InputError, Phrase, Tree
from tests.analysis.trees import corpus_of, right_branching

TAGS = {"NN": "dog cat tree car", "VB": "runs sees", "DT": "a the", "IN": "in on", "JJ": "red old"}


def grown(rng, n, unknown=0.02, verbal=0.2, odd=0.02, flat=0.3, prefix="", lexicon=""):
    """A random tree. An ``odd`` phrase has a rule that ordinary ones never have."""
    words, tags, phrases = [], [], []

    def grow(size):
        start, is_odd = len(words), rng.random() < odd
        if size == 1:
            tags.append(tag := rng.choice(list(TAGS)))
            is_new = rng.random() < unknown
            words.append(
                lexicon + rng.choice(TAGS[tag].split()) + "".join(rng.choices("xyz", k=9 * is_new))
            )
            return
        parts = 3 if size > 2 and rng.random() < flat else 2
        parts = min(size, 6) if is_odd and size > 3 else parts
        cuts = [0, *sorted(rng.sample(range(1, size), parts - 1)), size]
        for width in np.diff(cuts):
            grow(width)
        label = "VP" if rng.random() < verbal else "NP"
        phrases.append(Phrase(prefix + label, start, len(words)))

    grow(n)
    return Tree(tuple(words), tuple(tags), tuple(phrases))


def domain(seed, size=600, longest=20, shortest=10, **changes):
    rng = random.Random(seed)
    trees = [grown(rng, rng.randint(shortest, longest), **changes) for _ in range(size)]
    return corpus_of(trees, name=f"domain{seed}")


SOURCE = domain(0, 2000, unknown=0, odd=0)
KNOWN = corpora.count_items(SOURCE)
WEAKNESSES = {
    "unknown_words": lambda t, p, rule: (
        not {t.words[p.start], t.words[p.end - 1]} <= set(KNOWN.words)
    ),
    "length": lambda t, p, rule: len(t.words) > 17,
    "labels": lambda t, p, rule: p.label == "VP",
    "rules": lambda t, p, rule: rule not in KNOWN.nonlexical_rules,
}
SHIFTS = {"unknown_words": {"unknown": 0.2}, "length": {"longest": 36}}
SHIFTS |= {"labels": {"verbal": 0.5}, "rules": {"odd": 0.6}}


def rules_of(tree):
    tops = {start: (tag, start + 1) for start, tag in enumerate(tree.tags)}
    for label, start, end in tree.phrases:
        children, at = [], start
        while at < end:
            child, at = tops[at]
            children.append(child)
        tops[start] = (label, end)
        yield label, tuple(children)


def parsed(corpus, weak=lambda *_: False, noise=0.1, seed=0, omits=False):
    """The gold trees, in which a missed phrase has a wrong label or is left out."""
    rng, trees = random.Random(seed), []
    for tree in (each.tree for each in corpus):
        phrases = []
        for phrase, rule in zip(tree.phrases[:-1], rules_of(tree), strict=False):
            if rng.random() >= (0.7 if weak(tree, phrase, rule) else noise):
                phrases.append(phrase)
            elif not omits:
                phrases.append(phrase._replace(label="ZZ"))
        trees.append(replace(tree, phrases=(*phrases, tree.phrases[-1])))
    return trees


def explained(first, second, runs, labelled=True, resamples=50, source=SOURCE, **options):
    golds, runs = {"a": first, "b": second}, {"p": dict(zip("ab", runs, strict=True))}
    rows = analysis.explain(
        source, runs, gold=golds, labelled=labelled, resamples=resamples, **options
    )
    return rows.set_index("factor")


@pytest.mark.parametrize("omits", [False, True])
@pytest.mark.parametrize("score", ["sentence_f1", "corpus_f1"])
@pytest.mark.parametrize("cause", WEAKNESSES)
def test_a_planted_cause_is_recovered(cause, score, omits):
    golds = domain(1), domain(2, **SHIFTS[cause])
    runs = [parsed(each, WEAKNESSES[cause], omits=omits) for each in golds]
    rows = explained(*golds, runs, score=score, show=cause)
    points, true = (
        rows["points"],
        [analysis.evaluate(*e, labelled=True)[score][0] for e in zip(golds, runs, strict=True)],
    )
    assert points["total"] == pytest.approx(true[1] - true[0])
    assert points["total"] == pytest.approx(points.drop("total").sum())
    assert points["total"] < -4
    assert 0.75 < points[cause] / points["total"] < 1.25
    assert {each["domain"] for each in rows.attrs["examples"]} == {"b"}


@pytest.mark.parametrize("score", ["sentence_f1", "corpus_f1"])
def test_the_oracle_loses_by_flatness_alone(score):
    golds = {"a": domain(1), "b": domain(2, flat=0.9)}
    rows = analysis.explain(
        SOURCE, gold=golds, baselines="oracle", score=score, resamples=9, show="flatness"
    )
    points = rows.set_index("factor")["points"]
    assert points["flatness"] == pytest.approx(points["total"])
    assert points["total"] < -5
    assert points.drop(["total", "flatness"]).abs().max() < 1e-6
    assert len(rows.attrs["examples"]) == 10


@pytest.mark.parametrize("omits", [False, True])
def test_what_no_factor_causes_is_unexplained(omits):
    golds = domain(1), domain(2, unknown=0.1, longest=24)
    runs = [parsed(g, noise=n, omits=omits) for g, n in zip(golds, (0.1, 0.35), strict=True)]
    rows = explained(*golds, runs)
    assert 0.9 < rows["points"]["unexplained"] / rows["points"]["total"] < 1.1
    assert rows["conclusion"]["total"].startswith("The C-F1 of p falls by")


def test_intervals_between_two_halves_hold_zero():
    whole = domain(3, 400, unknown=0.1, odd=0.2)
    trees, held = parsed(whole, WEAKNESSES["unknown_words"]), []
    for seed in range(20):
        halves = np.split(np.random.default_rng(seed).permutation(400), 2)
        golds = [corpus_of([whole[int(at)].tree for at in half]) for half in halves]
        rows = explained(*golds, [[trees[at] for at in half] for half in halves], resamples=200)
        held.append((rows["low"] <= 1e-6) & (rows["high"] >= -1e-6))
    assert 0.9 < np.mean(held) < 1


def test_seeds_that_disagree_widen_the_interval():
    golds = domain(1), domain(2)
    steady, unsteady = (
        explained(
            *golds,
            [
                [parsed(golds[0], seed=s) for s in range(3)],
                [parsed(golds[1], noise=n) for n in noises],
            ],
        ).loc["total"]
        for noises in ((0.2, 0.2, 0.2), (0.05, 0.2, 0.35))
    )
    assert steady["points"] == pytest.approx(unsteady["points"], abs=1)
    assert steady["high"] < 0 < unsteady["high"]
    with pytest.raises(InputError, match="b lacks the seed number 2"):
        explained(*golds, [[parsed(golds[0])] * 2, parsed(golds[1])])


@pytest.mark.parametrize(
    ("changes", "absent"),
    [
        ({"prefix": "X"}, {"labels", "rules"}),
        ({"lexicon": "q"}, {"unknown_words"}),
        ({"shortest": 30, "longest": 35}, {"length"}),
    ],
)
def test_a_factor_with_no_values_in_common_is_left_out(changes, absent):
    golds = domain(1, 200), domain(2, 200, **changes)
    rows = explained(*golds, map(parsed, golds))
    assert set(WEAKNESSES) - set(rows.index) == absent
    with_trees = {"context", "guidelines"} if "rules" in absent else set()
    reasons = rows["note"]["total"].count("is left out, since a and b have 0%")
    assert reasons == len(absent | with_trees)


def test_mapped_labels_are_no_distance():
    golds, names = (domain(1, 200), domain(2, 200, prefix="X")), "XNP=NP, XVP=VP"
    same = explained(golds[0], plain := domain(2, 200), map(parsed, (golds[0], plain)))
    mapped = explained(*golds, map(parsed, golds), map_labels=names)
    assert mapped["points"].tolist() == pytest.approx(same["points"].tolist())
    rates = [
        analysis.overlap(SOURCE, golds[1], map_labels=m).set_index("factor") for m in ((), names)
    ]
    assert [each["foreign_share"]["nonlexical_rule"] for each in rates] == [100, 0]
    assert (
        rates[1]["instance_rate"].tolist()
        == analysis.overlap(SOURCE, plain)["instance_rate"].tolist()
    )
    with pytest.raises(InputError, match="No corpus has the label or tag 'nml'"):
        analysis.overlap(SOURCE, plain, map_labels="nml=NP")


class Reader:
    """Gives the gold tree if it knows all the words, and else a right-branching one."""

    def parse(self, corpus, seed):
        return [
            s.tree if {*s.words} <= KNOWN.words.keys() else right_branching(s.words) for s in corpus
        ]


def test_swapping_keeps_the_trees_and_the_function_words():
    pair = {"a": domain(1, 30, unknown=0), "b": domain(2, 30, lexicon="q")}
    for old, new in zip(pair["a"], swapped(pair, 0)["a", "b"], strict=True):
        assert (new.tree.phrases, new.tags, new.tree.words) == (
            old.tree.phrases,
            old.tags,
            new.words,
        )
        for before, after, tag in zip(old.words, new.words, old.tags, strict=True):
            assert (
                after == before
                if tag in ("DT", "IN")
                else after[1:].startswith((*TAGS[tag].split(),))
            )


def test_the_experiment_tells_words_from_structure():
    def open_words_changed(tree):
        pairs = zip(tree.words, tree.tags, strict=True)
        return replace(tree, words=tuple(w if tag in ("DT", "IN") else f"q{w}" for w, tag in pairs))

    first = domain(1, 100, unknown=0)
    golds = {
        "a": first,
        "b": corpus_of([open_words_changed(s.tree) for s in domain(2, 100, unknown=0)]),
    }
    rows = analysis.explain(SOURCE, gold=golds, models={"m": Reader()}, resamples=20)
    effects = {each["effect"]: each["points"] for each in rows.attrs["swaps"]}
    assert effects["words"] == pytest.approx(effects["total"], rel=0.05)
    assert effects["total"] == pytest.approx(rows["points"][0])


def test_the_command_and_the_way_back_from_another_parser(run, predict, tmp_path):
    command = [
        "explain",
        "--source",
        "sample/captions",
        "--swaps",
        tmp_path / "swaps",
        "--resamples",
        20,
    ]
    for genre in ("captions", "news"):
        command += ["--pred", f"sample/{genre}={predict(f'sample/{genre}', 'right', genre)}"]
    first = run(*command, "--plot", tmp_path / "why.svg", "--show", "length")
    assert first.out.startswith("S-F1 rises by")
    assert "associations" in first.out
    assert "unknown words" in (tmp_path / "why.svg").read_text()
    for text in (tmp_path / "swaps").rglob("*.txt"):
        assert f"Parse {text} into" in first.err
        trees = (right_branching(s.words) for s in corpora.load(text.with_suffix(".gold")))
        text.with_suffix(".pred").write_text("\n".join(map(str, trees)))
    found = json.loads(run(*command, "--format", "json").out)
    effects = {each["effect"]: each["points"] for each in found["swaps"]}
    total = found["rows"][0]["points"]
    assert effects == pytest.approx({"total": total, "words": 0, "structure": total, "swapping": 0})
    assert "holds other sentences" in run(*command, "--seed", 1).err


def test_what_cannot_be_estimated_is_refused():
    few, many = domain(1, size=5), domain(2, size=40)
    with pytest.raises(InputError, match="a has 5 scored sentences"):
        explained(few, many, [parsed(few), parsed(many)])
    with pytest.raises(InputError, match="holds 40 sentences of a"):
        explained(many, domain(3), [parsed(many), parsed(domain(3))], source=many)


def test_the_domains_are_resampled_apart():
    gold = domain(1, size=100)
    total = explained(gold, gold, [parsed(gold)] * 2).loc["total"]
    assert total["low"] < -0.5 < total["points"] < 0.5 < total["high"]


def test_the_conclusion_names_the_largest_factors():
    def weak(tree, phrase, rule):
        return any(WEAKNESSES[each](tree, phrase, rule) for each in WEAKNESSES)

    golds = domain(1), domain(2, verbal=0.6, unknown=0.1, longest=30)
    rows = explained(*golds, [parsed(each, weak) for each in golds], labelled=True)
    parts = rows.drop(["total", "unexplained"]).query("high < -0.01 or low > 0.01")["points"]
    assert len(parts) > 2
    for points in parts[parts.abs().nlargest(2).index]:
        assert f"{abs(points):.1f} " in rows["conclusion"]["total"].partition("Of the")[2]
