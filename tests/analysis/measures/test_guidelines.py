"""A treebank is rewritten by a known guideline, while the parser keeps to the old one."""

import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import analysis
import corpora
from analysis.scoring.contexts import Contexts
from corpora import Phrase
from corpora.trees.forest import Forest
from tests.analysis.trees import corpus_of


def added(tree):
    """A bracket around what follows a noun phrase's determiner, where that is all words."""
    starts = [each.start for each in tree.phrases]
    for phrase in tree.phrases:
        label, start, end = phrase
        is_flat = not any(start < each < end for each in starts)
        if label == "NP" and tree.tags[start] == "DT" and end - start > 1 and is_flat:
            yield Phrase("NP", start + 1, end)
        yield phrase


def dropped(tree):
    """No noun phrase of its own after a preposition."""
    objects = {Phrase("NP", start + 1, end) for label, start, end in tree.phrases if label == "PP"}
    return (each for each in tree.phrases if each not in objects)


def relabelled(tree):
    return (each._replace(label="PX") if each.label == "PP" else each for each in tree.phrases)


def noisy(trees, seed, rate=0.08):
    rng = random.Random(seed)
    spoilt = (lambda p: p._replace(label="ZZ") if rng.random() < rate else p,)
    return [replace(tree, phrases=tuple(map(*spoilt, tree.phrases))) for tree in trees]


@pytest.fixture(scope="module", params=["sample", "ptb-sample"])
def parts(request):
    """A source and two domains, dealt at random from one treebank."""
    is_real = request.param != "sample"
    name = request.getfixturevalue("data") / request.param if is_real else "sample:all"
    trees = list({each.words: each.tree for each in corpora.load(name)}.values())
    random.Random(0).shuffle(trees)
    return corpus_of(trees[800:]), trees[:400], trees[400:800]


def arguments(parts, rewrite=None):
    source, first, second = parts
    new = [replace(tree, phrases=tuple(rewrite(tree))) for tree in second] if rewrite else second
    golds = {"a": corpus_of(first), "b": corpus_of(new)}
    runs = {"p": {"a": noisy(first, 1), "b": noisy(second, 2)}}
    options = {"convention": "evalb", "labelled": True}
    return {"gold": golds, "predictions": runs, "source": source, **options}


@pytest.mark.parametrize("score", ["corpus_f1", "sentence_f1"])
@pytest.mark.parametrize("rewrite", [added, dropped, relabelled])
def test_a_guideline_is_recovered(parts, rewrite, score):
    rows = analysis.explain(**arguments(parts, rewrite), score=score, resamples=9)
    points = rows.set_index("factor")["points"]
    assert points["total"] < -3
    assert points["total"] == pytest.approx(points.drop("total").sum())
    assert 0.75 < points["guidelines"] / points["total"] < 1.25


def test_two_halves_of_one_treebank_hardly_conflict(parts):
    rows = analysis.explain(**arguments(parts), resamples=9).set_index("factor")
    assert abs(rows["points"]["guidelines"]) < 0.2
    assert "near the source" not in rows["conclusion"]["total"]
    listed = analysis.overlap(parts[0], corpus_of(parts[1]), guidelines=1).attrs["guidelines"]
    assert listed[0]["share"] < 2


def test_a_domains_size_is_no_guideline(parts):
    given = arguments(parts, added)
    gold, run = list(given["gold"]["b"])[:60], given["predictions"]["p"]["b"][:60]
    trees = [each.tree for each in gold]
    given["gold"] = {"a": corpus_of(trees), "b": corpus_of(trees * 6)}
    given["predictions"] = {"p": {"a": run, "b": run * 6}}
    assert analysis.explain(**given, resamples=9)["points"].abs().max() < 1e-6


def test_a_gold_without_labels_has_no_guidelines(parts):
    source, first, _ = parts
    bare = [replace(t, phrases=tuple(p._replace(label="X") for p in t.phrases)) for t in first]
    rows = analysis.errors(corpus_of(bare), {"p": first}, baselines="right", source=source)
    assert "guidelines" not in {*rows["item"]}


def test_errors_and_brackets_keep_the_guideline_apart(parts):
    given = arguments(parts, added)
    types = analysis.errors(**given).query("kind == 'type' and target == 'b'").set_index("item")
    table = analysis.brackets(**given).query("target == 'b'")
    wrong = table[~table["fate"].isin(["found", "right"])]
    assert wrong["type"].value_counts().to_dict() == types["brackets"][types["count"] > 0].to_dict()
    planted = sum(len([*added(tree)]) - len(tree.phrases) for tree in parts[2])
    assert types["brackets"]["guidelines"] == pytest.approx(planted, rel=0.15)
    shown = analysis.explain(**given, show="guidelines", resamples=9).attrs["constructions"]
    top = next(row for row in shown if row["target"] == "b")
    assert (top["target_form"], top["source_form"]) == ("(NP DT (NP NN))", "(NP DT NN)")
    assert top["brackets"] == (wrong["construction"] == top["target_form"]).sum()


def test_overlap_lists_both_forms_with_their_counts(run, tmp_path):
    plain, nested = "(S (NP (N we)) (PP (P of) (NP (N it))))\n", "(PP (PP (P of)) (NP (N us)))\n"
    (tmp_path / "source.mrg").write_text(plain * 12)
    (tmp_path / "target.mrg").write_text(nested * 3 + plain.replace("we", "you"))
    command = ["overlap", "--source", tmp_path / "source.mrg", "--target", tmp_path / "target.mrg"]
    total, row = json.loads(run(*command, "--format", "json").out)["guidelines"]
    assert total["share"] == row["share"] == pytest.approx(100 * 3 / 13)
    assert [*row.values()][:7] == ["(PP (PP P) NP)", 3, "(PP P NP)", 0, 1, 12, "target.mrg#1"]
    assert row["example"] == "[of] us"
    assert "an annotator's slip" in run(*command).err


@pytest.mark.parametrize("score", ["corpus_f1", "sentence_f1"])
def test_the_fixed_score_is_that_of_the_mended_trees(score):
    gold = corpora.load("sample/news")
    mended = [replace(each.tree, phrases=tuple(added(each.tree))) for each in gold]
    options = {"convention": "evalb", "labelled": True}
    spoilt = [
        replace(
            t, phrases=tuple(p._replace(label="Z") if p.label == "VP" else p for p in t.phrases)
        )
        for t in mended
    ]
    rows = analysis.errors(gold, spoilt, score=score, **options).set_index("item")
    expected = analysis.evaluate(gold, mended, **options)[score][0]
    assert rows["fixed_f1"]["wrong label"] == pytest.approx(expected)


def test_where_all_systems_agree_against_the_gold():
    gold = ["(S (NP (D a) (N b)) (VP (V c) (NP (D d) (N e))))"]
    runs = {"x": ["((a b) ((c d) e))"], "y": ["(a (b ((c d) e)))"]}
    table = analysis.brackets(gold, runs).query("shared")
    assert {*zip(table["side"], table["start"], strict=True)} == {("gold", 3), ("predicted", 2)}
    rows = analysis.errors(gold, runs)
    assert rows.query("kind == 'type'").groupby("system")["shared"].sum().tolist() == [2, 2]


def test_a_context_has_the_chance_that_counting_gives():
    texts = ["(S (D a) (NP (J b) (N c)) (V d))"] * 300 + ["(S (D a) (J b) (N c) (V d))"] * 100
    trees = Forest.of([each.tree for each in corpus_of(corpora.read_brackets("".join(texts)))])
    assert Contexts(trees).chances(trees).both[:2] == pytest.approx([0.75, 1], abs=0.01)


def test_without_a_source_or_far_from_it(run, predict):
    files = [f"--pred=sample/{g}={predict(f'sample/{g}', 'left', g)}" for g in ("news", "fiction")]
    rows = pd.DataFrame(json.loads(run("explain", *files, "--format", "json").out)["rows"])
    assert [*rows["factor"]] == ["total", "flatness", "length", "labels", "unexplained"]
    assert np.isclose(rows["points"][0], rows["points"][1:].sum())
    assert "Neither domain is near" in run("explain", *files, "--source", "sample/captions").out


def test_a_mapped_label_is_no_error_of_the_parser(parts):
    given = arguments(parts, relabelled)
    points = analysis.explain(**given, map_labels="PX=PP", resamples=9).set_index("factor")[
        "points"
    ]
    assert 0.75 < points["guidelines"] / points["total"] < 1.25


def test_a_tiny_source_is_near_nothing_and_bare_words_have_no_context(parts):
    given = arguments(parts)
    rows = analysis.explain(**given | {"source": given["source"][:12]}, resamples=9)
    assert "Neither domain is near" in rows["conclusion"][0]
    bare = {
        name: corpus_of([replace(each.tree, tags=("",) * len(each.words)) for each in gold])
        for name, gold in given["gold"].items()
    }
    rows = analysis.explain(**given | {"gold": bare}, resamples=9)
    assert not {"rules", "context", "guidelines"} & set(rows["factor"])
