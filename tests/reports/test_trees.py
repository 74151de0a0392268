import pandas as pd

import reports
from reports.trees import marked_sentences, side_by_side
from tests.reports.inspection import HOSTILE, faults, texts, typeset

ROW = {"sentence": "s1", "system": "mine", "sentence_f1": 100 / 3}
ROW["gold"] = "(S (NP (D a) (J big) (N dog)) (VP (V runs) (ADVP (R very) (R fast))))"
ROW["predicted"] = "(X (X (X (T a) (X (T big) (T dog))) (T runs)) (X (T very) (T fast)))"


def test_the_text_marks_each_kind_of_span():
    assert reports.render_trees(pd.DataFrame([ROW])).splitlines()[6:13] == [
        "mine, F1 33.3",
        "  ┌────────────────────────┐",
        "  [xxxxxxxxxxxxxx]",
        "  [=========]",
        "      [-----]      [=======]",
        "  a   big dog runs very fast",
        "              (.....VP.....)",
    ]


def test_a_phrase_stands_above_and_between_its_children():
    ((gold, mine),) = side_by_side(marked_sentences([ROW])["s1"], 500)
    noun, adverb, verb, root = gold.spans
    a, big, dog, runs, very, fast = (word.x for word in gold.words)
    assert 0 < a < noun.x == big < dog < runs < verb.x < very < adverb.x < fast < gold.width
    assert 0 < root.y < verb.y < adverb.y == noun.y < gold.words[0].y == mine.words[0].y
    assert mine.words[0].y < mine.spans[-1].y < mine.height


def test_the_figure_is_fit_to_print():
    figure = reports.plot_trees(pd.DataFrame([ROW, ROW | {"system": "right"}] * 2))
    assert not faults(figure)
    assert figure.get_figwidth() <= 6.3
    assert {"gold", "right-branching, F1 33.3", "missed"} <= {t.get_text() for t in texts(figure)}


def test_the_latex_compiles_and_words_stay_text(tmp_path):
    tree = f"(S {' '.join(f'(T {word})' for word in HOSTILE)})"
    frame = pd.DataFrame([ROW, ROW | {"sentence": "s2", "gold": tree, "predicted": tree}])
    body = reports.render_trees(frame, "latex")
    (file := tmp_path / "trees.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{tikz}}\begin{{document}}{body}\end{{document}}"
    )
    text = typeset(file)
    assert all(shown in text for shown in ["mine, F1 33.3", "ADVP", r"\input{x}", "missed"])


def test_labelled_marks_count_each_bracket_of_a_unary_chain():
    gold = "(S (NP (NP (P She))) (VP (V came) (SBAR (S (VP (T to) (V carry))))))"
    predicted = "(S (NP (P She)) (VP (VP (V came) (S (PP (T to) (V carry))))))"
    row = {"sentence": 1, "system": "a", "sentence_f1": 0, "labelled": True, "every_span": True}
    ((_, tree),) = marked_sentences([row | {"gold": gold, "predicted": predicted}]).values()
    wrong = [(span.label, span.verdict) for span in tree.spans if span.verdict != "right"]
    assert wrong == [("PP", "mislabelled"), ("VP", "extra")]
    assert [(span.label, span.start) for span in tree.missed] == [("NP", 0), ("SBAR", 2)]
