"""Small corpora for the tests, and the scores of ``docs/definitions.md`` written as plain loops."""

from collections import Counter
from itertools import pairwise

from hypothesis import strategies as st

from corpora import Corpus, Phrase, Sentence, Tree, read_brackets

LABELS = ["NP", "VP", "PP", "SBAR", "ADJP", "ADVP"]
SCORES = [*LABELS, "corpus_f1", "sentence_f1"]
CONVENTIONS = ["paper", "no-root", "with-root", "evalb"]


def corpus_of(trees, genres=None, name="gold"):
    """A corpus of trees, or of a string of brackets."""
    trees = read_brackets(trees) if isinstance(trees, str) else trees
    genres = genres or [None] * len(trees)
    sentences = [
        Sentence(str(number), tree.words, tree.tags, tree, genre)
        for number, (tree, genre) in enumerate(zip(trees, genres, strict=True))
    ]
    return Corpus(name, tuple(sentences))


def tree_of(words, spans):
    """An unlabelled tree from spans in closing order."""
    return Tree(tuple(words), ("T",) * len(words), tuple(Phrase("X", *span) for span in spans))


def right_branching(words):
    starts = range(max(len(words) - 1, 1))
    return tree_of(words, [(start, len(words)) for start in reversed(starts)])


def left_branching(words):
    return tree_of(words, [(0, end) for end in range(min(2, len(words)), len(words) + 1)])


@st.composite
def trees(draw, length):
    """Any tree: flat phrases, unary chains and one-word phrases all occur."""
    labels = st.lists(st.sampled_from([*LABELS, "S"]), min_size=1, max_size=2)

    def phrases(start, end):
        below = []
        if end - start > 1:
            cuts = draw(st.sets(st.integers(start + 1, end - 1), min_size=1, max_size=3))
            points = [start, *sorted(cuts), end]
            for left, right in pairwise(points):
                if right - left > 1 or draw(st.booleans()):
                    below += phrases(left, right)
        return below + [Phrase(label, start, end) for label in draw(labels)]

    return Tree(("w",) * length, ("T",) * length, tuple(phrases(0, length)))


def gold_and_predicted(longest=7, most=6):
    """Two lists of trees over the same sentences, of which at least one has several words."""
    pair = st.integers(1, longest).flatmap(lambda n: st.tuples(trees(n), trees(n)))
    pairs = st.lists(pair, min_size=1, max_size=most)
    pairs = pairs.filter(lambda drawn: any(len(gold.words) > 1 for gold, _ in drawn))
    return pairs.map(lambda drawn: [list(side) for side in zip(*drawn, strict=True)])


def plain_scores(golds, predictions, convention="paper"):
    """Every score, a sentence at a time."""
    totals = Counter()
    for gold_tree, predicted_tree in zip(golds, predictions, strict=True):
        whole = (0, len(gold_tree.words))
        gold, predicted = list(gold_tree.phrases), list(predicted_tree.phrases)
        if convention != "evalb":
            if len(gold_tree.words) == 1:
                continue
            gold = gold[:-1] if convention == "paper" else gold
            gold, predicted = ([p for p in s if p.end - p.start > 1] for s in (gold, predicted))
        if convention in ("paper", "no-root"):
            predicted = [phrase for phrase in predicted if phrase[1:] != whole]
        if convention == "no-root":
            gold = [phrase for phrase in gold if phrase[1:] != whole]
        collect = list if convention == "evalb" else set
        ours, theirs = (Counter(collect(p[1:] for p in side)) for side in (predicted, gold))
        matched, size = (ours & theirs).total(), ours.total() + theirs.total()
        totals.update(sentences=1, matched=matched, predicted=ours.total(), gold=theirs.total())
        totals["f1"] += 2 * matched / size if size else 1
        totals["crossing"] += sum(
            any(a < start < b < end or start < a < end < b for _, a, b in gold_tree.phrases)
            for start, end in ours.elements()
        )
        for label, *span in gold:
            totals[label, "gold"] += 1
            totals[label, "found"] += tuple(span) in ours

    def percent(part, whole):
        return 100 * part / whole if whole else float("nan")

    return {
        **{label: percent(totals[label, "found"], totals[label, "gold"]) for label in LABELS},
        "corpus_f1": percent(2 * totals["matched"], totals["predicted"] + totals["gold"]),
        "sentence_f1": percent(totals["f1"], totals["sentences"]),
        "precision": percent(totals["matched"], totals["predicted"]),
        "recall": percent(totals["matched"], totals["gold"]),
        "crossing": totals["crossing"] / totals["sentences"],
        "sentences": totals["sentences"],
    }
