"""Scoring a parser again and again while it trains."""

from collections.abc import Callable
from typing import Any

import corpora
from analysis.frames import records
from analysis.measures.evaluation import evaluate
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.inputs import CorpusLike, as_corpus
from corpora import Reading


def monitor(
    gold: CorpusLike, *, convention: ConventionLike = "paper", reading: Reading | None = None
) -> Callable[[Any], dict[str, float]]:
    """A function from a parser to its F1 scores and label recalls, for ``parser.train``.

    ``convention`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The corpus to score on. Name its dev split, if the curve is to guide your choices.
    """
    corpus = as_corpus(gold, reading)
    evaluate(corpus, baselines="right", convention=convention)  # refuses before training starts
    known = corpora.load_vocabulary(gold, reading=reading) if isinstance(gold, str) else None

    def scores(model: Any) -> dict[str, float]:
        trees = model.parse(corpus, vocabulary=known)
        (row,) = records(evaluate(corpus, trees, convention=convention))
        return {key: row[key] for key in ("sentence_f1", "corpus_f1", *corpus.language.labels)}

    return scores
