"""Chosen sentences, each with its gold tree and several systems' trees."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

import corpora
from analysis.result import Analysis, Result
from analysis.scoring.experiment import WHOLE, Domain, Experiment
from analysis.scoring.runs import Run
from corpora import InputError

#: Trees of these lengths are worth looking at and still fit side by side.
_HANDY_LENGTHS = range(5, 13)
COLUMNS = ["system", "target", "genre", "sentence", "kind", "words", "gold", "predicted"]
COLUMNS += ["sentence_f1", "labelled", "every_span"]


def draw(
    experiment: Experiment,
    sentences: Annotated[
        list[str] | None,
        Option(
            "--sentence",
            metavar="ID",
            help="By its id, or its number in the gold from 1. By default the first system's best, "
            "typical and worst among those of 5 to 12 words.",
        ),
    ] = None,
) -> Result:
    rows = experiment.rows(lambda domain: _rows(domain, sentences or ()))
    return experiment.result(rows, seed=experiment.seed)


def _find(domain: Domain, name: str) -> int:
    """A sentence's place among those that are scored."""
    corpus, places = domain.text.matcher.corpus, domain.text.matcher.places.tolist()
    if name in corpus.ids:
        at = list(corpus.ids).index(name)
    elif name.isdecimal() and 0 < int(name) <= len(corpus):
        at = int(name) - 1
    else:
        raise InputError(
            f"{corpus.name} has no sentence {name!r}. Give an id, such as "
            f"{corpus.ids[0]!r}, or a number from 1 to {len(corpus):,}."
        )
    if at not in places:
        raise InputError(
            f"Sentence {name} is not scored: it has one word, or no tree. Choose another."
        )
    return places.index(at)


def _rows(domain: Domain, sentences: Sequence[str]) -> pd.DataFrame:
    firsts = {name: domain.systems[name][0] for name in (*domain.runs, *domain.systems)}
    chosen = {_find(domain, each): "chosen" for each in sentences}
    convention, corpus, rows = domain.gold.convention, domain.corpus, []
    for at, kind in (chosen or _telling(next(iter(firsts.values())))).items():
        for name, run in firsts.items():
            gold, f1 = run.gold.trees.tree(at), 100 * run.counts["f1"][at]
            about = [domain.name, corpus.genres[at] or WHOLE, corpus.ids[at], kind]
            trees = " ".join(gold.words), *map(corpora.write_brackets, (gold, run.tree(at)))
            rows.append([name, *about, *trees, f1, convention.labelled, convention.one_word])
    return pd.DataFrame(rows, columns=COLUMNS)


def _telling(run: Run) -> dict[int, str]:
    """The best, the median and the worst sentence among those of a handy length."""
    f1 = run.counts["f1"].to_numpy()
    handy = np.flatnonzero(np.isin(run.gold.trees.lengths, _HANDY_LENGTHS) & run.scored)
    candidates = handy if len(handy) else np.flatnonzero(run.scored)
    ranked = candidates[np.argsort(-f1[candidates], kind="stable")]
    kinds = {ranked[0]: "best", ranked[-1]: "worst", ranked[len(ranked) // 2]: "typical"}
    return {at: kinds[at] for at in ranked if at in kinds}


ANALYSIS = Analysis(draw, lambda result: (), "plot_trees", "render_trees", surveyed=False)
