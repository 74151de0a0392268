import tracemalloc

import analysis
from tests.analysis.trees import corpus_of, left_branching, right_branching


def test_a_tree_9000_deep_takes_little_memory():
    words = ["w"] * 9001
    gold, trees = corpus_of([right_branching(words)]), [left_branching(words)]
    analysis.perm(corpus_of([right_branching("abc")]), [left_branching("abc")], shuffles=2)
    tracemalloc.start()
    scores = analysis.evaluate(gold, trees, baselines="oracle")
    shuffled = analysis.perm(gold, [gold.sentences[0].tree], shuffles=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores[["sentence_f1", "crossing"]].to_numpy().tolist() == [[100, 0], [0, 8999]]
    assert shuffled["sentence_f1"].tolist() == [100, 100]
    assert peak < 30e6
