"""PERM: what a parser scores when its trees are dealt out to other sentences of their length."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

from analysis.measures.scores import mean_and_deviation, score_row
from analysis.options import ByGenre
from analysis.result import Analysis, Result, Table, require_at_least
from analysis.scoring.counts import F1S, scores
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.runs import Run
from analysis.stats.shuffling import shuffled_totals
from analysis.stats.significance import TIE_TOLERANCE
from corpora import InputError

PERM = "PERM"


def perm(
    experiment: Experiment,
    shuffles: Annotated[int, Option(help="How often the trees are shuffled.")] = 1000,
    by_genre: ByGenre = False,
) -> Result:
    require_at_least(2, shuffles=shuffles)
    rows = experiment.rows(lambda domain: pd.DataFrame(_rows(domain, shuffles, by_genre)))
    rows = rows.astype({"alone": "Int64", "shuffles": "Int64"})
    return experiment.result(rows, shuffles=shuffles, seed=experiment.seed)


def _rows(domain: Domain, shuffles: int, by_genre: bool) -> Iterator[dict[str, Any]]:
    if PERM in domain.given:
        raise InputError(f"{PERM!r} names the shuffled row. Rename it with --pred NAME=FILE.")
    for system, runs in domain.systems.items():
        for genre, mask in domain.genres(by_genre).items():
            own = mean_and_deviation([scores(run.counts[mask].sum()) for run in runs])
            shuffled = _shuffled(runs, mask, own["sentence_f1"], shuffles, domain.seed)
            yield score_row(domain, system, genre, mask, own, runs) | {"permuted": ""}
            yield score_row(domain, PERM, genre, mask, shuffled, runs) | {"permuted": system}


def _shuffled(
    runs: Sequence[Run], mask: np.ndarray, observed: float, shuffles: int, seed: int
) -> dict[str, Any]:
    # The seeds of a system agree with one another, so they must be shuffled together.
    totals = [shuffled_totals(run, mask & run.scored, shuffles, seed) for run in runs]
    drawn = [pd.DataFrame(scores(each)) for each, _ in totals]
    mean_of_runs = pd.DataFrame(np.mean(drawn, axis=0), columns=drawn[0].columns)
    expected = pd.DataFrame([scores(each) for _, each in totals])
    lengths = runs[0].gold.trees.lengths[mask & runs[0].scored]
    as_high = np.count_nonzero(mean_of_runs["sentence_f1"] >= observed - TIE_TOLERANCE)
    return {
        **mean_and_deviation([run.mean().to_dict() for run in drawn]),
        **mean_of_runs.std().add_suffix("_shuffle_sd"),
        **expected.mean().add_suffix("_expected"),
        "p_value": (as_high + 1) / (shuffles + 1),
        "alone": np.count_nonzero(np.bincount(lengths) == 1),
        "shuffles": shuffles,
    }


def _tables(result: Result) -> Iterator[Table]:
    rows = result.rows
    yield Table(rows, ["system", "genre", *result.about["labels"], *F1S, "sentences"])
    names = {
        "sentence_f1": "shuffled S-F1",
        "sentence_f1_shuffle_sd": "shuffled S-F1_sd",
        "sentence_f1_expected": "expected S-F1",
    }
    columns = ["permuted", "genre", "shuffled S-F1", "expected S-F1", "p_value", "alone"]
    yield Table(rows[rows["system"] == PERM].rename(columns=names), columns)


ANALYSIS = Analysis(perm, _tables, "plot_scores", surveyed=False)
