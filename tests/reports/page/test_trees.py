from corpora import read_brackets
from reports.page.trees import lay_out

(GOLD,) = read_brackets("(S (NP (D a) (N dog)) (VP (V runs) (ADVP (R fast))))")
(RIGHT,) = read_brackets("(A (T a) (B (T dog) (C (T runs) (T fast))))")


def test_phrases_are_marked_by_whether_the_other_tree_has_their_span():
    verdicts = {node.label: node.verdict for node in lay_out(GOLD, RIGHT).nodes}
    assert verdicts == {"NP": "unshared", "ADVP": "trivial", "VP": "shared", "S": "trivial"}


def test_a_phrase_stands_above_and_between_its_children():
    drawing = lay_out(GOLD, RIGHT)
    noun, adverb, verb, root = drawing.nodes
    a, dog, runs, fast = (word.x for word in drawing.words)
    assert 0 < a < noun.x < dog < runs < verb.x < fast == adverb.x < drawing.width
    assert 0 < root.y < verb.y < adverb.y == noun.y < drawing.baseline
    assert noun.x < root.x < verb.x
