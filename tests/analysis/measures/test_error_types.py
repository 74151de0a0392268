"""Each type of error, on pairs of trees written for it."""

import pytest

import analysis
from corpora import Language, read_brackets
from tests.analysis.trees import corpus_of

I, SAW, MEN, DOGS = "(NP (PRP I))", "(VBD saw)", "(NP (DT the) (NNS men))", "(NP (NNS dogs))"  # noqa: E741
WITH = f"(PP (IN with) {DOGS})"
BECAUSE = f"(SBAR (IN because) (S {DOGS} (VP (VBD ran))))"


def said(verb_phrase):
    return f"(S {I} (VP {verb_phrase}))"


def deeper(moved):
    """The gold has the phrase under the first verb, and the parser under the last."""
    inner = "(VBD hoped) (S (VP (TO to) (VP (VB see) {} {})))"
    return said(f"{inner.format(MEN, '')} {moved}"), said(inner.format(MEN, moved))


PAIRS = {
    "low PP": ("PP attachment", 1, said(f"{SAW} {MEN} {WITH}"), said(f"{SAW} (NP {MEN} {WITH})")),
    "high PP": ("PP attachment", 1, said(f"{SAW} (NP {MEN} {WITH})"), said(f"{SAW} {MEN} {WITH}")),
    "deep PP": ("PP attachment", 6, *deeper(WITH)),
    "clause": ("clause attachment", 6, *deeper(BECAUSE)),
    "modifier": ("modifier attachment", 6, *deeper("(ADVP (RB very) (RB often))")),
    "NP": ("NP attachment", 6, *deeper("(NP (JJ last) (NN week))")),
    "coordination": (
        "coordination",
        4,
        said(f"{SAW} (NP (NP {MEN} {WITH}) (CC and) (NP (NNS cats)))"),
        said(f"{SAW} (NP {MEN} (PP (IN with) (NP {DOGS} (CC and) (NP (NNS cats)))))"),
    ),
    "inside": (
        "NP-internal",
        1,
        said(f"{SAW} (NP (DT the) (NN oil) (NN price) (NN rise))"),
        said(f"{SAW} (NP (DT the) (NP (NN oil) (NN price)) (NN rise))"),
    ),
    "unary": (
        "unary",
        1,
        said(f"(VBD began) (S (VP (VBG seeing) {MEN}))"),
        said(f"(VBD began) (VP (VBG seeing) {MEN})"),
    ),
    "one word": (
        "one-word phrase",
        1,
        said("(VBD ran) (ADVP (RB fast))"),
        said("(VBD ran) (RB fast)"),
    ),
    "label": ("wrong label", 2, said(f"{SAW} {MEN}"), said(f"{SAW} {MEN.replace('NP', 'ADJP')}")),
    "VP": ("VP attachment", 6, *deeper(f"(VP (VBG walking) {DOGS})")),
    "a conjunction inside": (
        "other",
        1,
        said(f"{SAW} {MEN} (CC and) (VBD ran)"),
        said(f"{SAW} (X {MEN} (CC and) (VBD ran))"),
    ),
    "a conjunct": (
        "coordination",
        1,
        said(f"(VP {SAW} {MEN}) (CC and) (VBD ran)"),
        said(f"{SAW} {MEN} (CC and) (VBD ran)"),
    ),
}


def types(gold, predicted, **options):
    rows = analysis.errors(corpus_of(gold), read_brackets(predicted), **options)
    rows = rows[(rows["kind"] == "type") & (rows["count"] > 0)]
    return {row.item: (row.rate, row.brackets) for row in rows.itertuples()}


@pytest.mark.parametrize(("kind", "cost", "gold", "predicted"), PAIRS.values(), ids=PAIRS)
def test_one_error_of_each_type(kind, cost, gold, predicted):
    assert types(gold, predicted, convention="evalb", labelled=True) == {kind: (100, cost)}


def test_a_binary_parser_s_harmless_brackets_stand_apart():
    gold = said(f"{SAW} (NP (NP (DT the) (JJ old) (NNS men)) {WITH})")
    high = "(X I (X (X saw (X the (X old men))) (X with dogs)))"
    low = "(X I (X saw (X (X the (X old men)) (X with dogs))))"
    assert types(gold, high) == {"PP attachment": (100, 2), "harmless extra": (100, 1)}
    assert types(gold, low) == {"harmless extra": (100, 1)}


def test_other_labels_give_the_rest():
    gold = corpus_of("(IP (N a) (VV (V b) (N c)))")
    gold = type(gold)(gold.name, gold.sentences, language=Language(labels=("IP", "VV")))
    rows = analysis.errors(gold, read_brackets("(X (X a b) c)"))
    assert rows.query("kind == 'type'")[["item", "brackets"]].values.tolist() == [["other", 2]]
    assert "missed" in set(rows["kind"])
    assert "count as other" in rows.attrs["notes"][-1]


def test_types_by_domain_with_examples_that_can_be_drawn(run, predict):
    files = [
        predict(f"sample/{genre}", "left", f"{genre}.left.txt") for genre in ("news", "captions")
    ]
    golds = ["--gold", "sample/news", "--gold", "sample/captions"]
    header = run("errors", *golds, "--pred", files[0], "--pred", files[1]).out.splitlines()[1]
    assert header.split()[:3] == ["type", "news", "captions"]
    row = analysis.errors("sample/news", files[0]).query("item == 'PP attachment'").iloc[0]
    drawn = analysis.draw("sample/news", files[0], sentences=[row["sentence"]])
    assert row["example"].replace("[", "").replace("]", "") in drawn["words"][0]
