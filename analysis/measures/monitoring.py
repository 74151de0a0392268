"""Scoring a parser again and again while it trains."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from analysis.measures.scores import score_rows
from analysis.result import records
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.experiment import Domain
from analysis.scoring.grid import CorpusLike
from analysis.scoring.texts import Scoring, Text
from corpora import Reading


def monitor(
    gold: CorpusLike, *, convention: ConventionLike = "paper", reading: Reading | None = None
) -> Callable[[Any], dict[str, float]]:
    """A function from a parser to its F1 scores and label recalls, for ``parser.train``.

    ``convention`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The corpus to score on. Name its dev split, if the curve is to guide your choices.
    """
    text = Text(gold, Scoring(convention, reading=reading))
    score_rows(Domain(text, baselines=["right"]))  # refuses before training starts

    def scores(model: Any) -> dict[str, float]:
        trees = model.parse(text.corpus, vocabulary=text.vocabulary[0])
        (row,) = records(score_rows(Domain(replace(text, given=text.corpus), {"model": [trees]})))
        return {key: row[key] for key in ("sentence_f1", "corpus_f1", *text.corpus.language.labels)}

    return scores
