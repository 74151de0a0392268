"""Two systems on the same sentences: a paired test, their agreement, and where they differ."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

import corpora
from analysis.measures.agreement import agree
from analysis.measures.scores import paired_counts, paired_test
from analysis.options import Resamples
from analysis.result import Analysis, Result, Table, require_among, require_at_least
from analysis.scoring.counts import mean_counts
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.runs import Run
from analysis.stats.significance import bootstrap_f1, interval
from corpora import InputError

_DIRECTIONS: dict[str, np.ufunc] = {"first": np.positive, "second": np.negative, "both": np.abs}


def compare(
    experiment: Experiment,
    resamples: Resamples = 9999,
    top: Annotated[int, Option(help="Show this many sentences where they differ most.")] = 5,
    direction: Annotated[
        str, Option(metavar="NAME", help="Show where the first gains spans, the second, or both.")
    ] = "both",
) -> Result:
    listed = differences(experiment, top, direction).rows
    result = paired_tests(experiment, resamples)
    settings = {**result.settings, "top": top, "direction": direction}
    return replace(result, frames={"rows": result.rows, "differences": listed}, settings=settings)


def paired_tests(experiment: Experiment, resamples: int = 9999) -> Result:
    """For each domain, a row for S-F1 and one for C-F1."""
    require_at_least(1, resamples=resamples)
    rows = experiment.rows(lambda domain: pd.DataFrame(_tests(domain, resamples)))
    notes = [
        f"{domain.name}: sentences that any run skips are not compared ({skipped:,})."
        for domain, compared in zip(experiment.domains, rows["sentences"][::2], strict=True)
        if (skipped := len(domain.lengths) - compared)
    ]
    return experiment.result(rows, notes, resamples=resamples, seed=experiment.seed)


def _two_systems(domain: Domain) -> dict[str, list[Run]]:
    names = [*domain.given, *domain.baselines]
    if len(names) != 2 or not domain.given:
        raise InputError(
            f"A comparison takes two systems, or one and a baseline, but got {len(names)} "
            f"({', '.join(names)}). Files that share a name are the seeds of one system."
        )
    return {name: domain.systems[name] for name in names}


def _tests(domain: Domain, resamples: int) -> Iterator[dict[str, Any]]:
    (first, ours), (second, theirs) = _two_systems(domain).items()
    sides, alike = paired_counts(ours, theirs), agree(product(ours, theirs))
    tests = paired_test(sides, resamples, domain.seed)
    resampled = bootstrap_f1([mean_counts(side) for side in sides], resamples, domain.seed)
    for metric in ("sentence_f1", "corpus_f1"):
        test, note = tests[metric], ""
        if np.isnan(test["difference"]):
            note = "No span counts in these sentences."
        elif len(ours) == len(theirs) == 1:
            note = "A test over seeds needs at least two seeds of a system."
        elif np.isnan(test["seed_p_value"]):
            note = "No test over seeds: neither system's score varies."
        low, high = interval(resampled[0][metric] - resampled[1][metric])
        row = {"metric": metric, "first": first, "second": second, **test, "low": low, "high": high}
        row |= {key: alike[key] for key in ("agreement", "identical")}
        yield row | {"sentences": len(sides[0][0]), "note": note}


def differences(experiment: Experiment, top: int, direction: str) -> Result:
    """The sentences where one system gains most gold spans; among equals, most F1."""
    require_at_least(0, top=top)
    require_among(_DIRECTIONS, direction=direction)
    rows = experiment.rows(lambda domain: _differences(domain, top, _DIRECTIONS[direction]))
    baseline = next(iter(experiment.domains[0].baselines), None)
    settings = {"baseline": baseline, "top": top, "direction": direction, "seed": experiment.seed}
    return experiment.result(rows, (), None, **settings)


def _differences(domain: Domain, top: int, directed: np.ufunc) -> pd.DataFrame:
    one, other = _two_systems(domain).values()
    sides = paired_counts(one, other)
    first, second = map(mean_counts, sides)
    ours, theirs = 100 * first["f1"].to_numpy(), 100 * second["f1"].to_numpy()
    gained = (first["matched"] - second["matched"]).to_numpy()
    spans, points = directed(gained).round(9), directed(ours - theirs).round(9)
    places = sides[0][0].index.to_numpy()
    ranked = np.lexsort((-domain.lengths[places], -points, -spans))[:top]
    chosen = [index for index in ranked if (spans[index], points[index]) > (0, 0)]
    trees = [domain.gold.trees.tree(at) for at in places[chosen]]
    columns = {
        "sentence": [domain.corpus.ids[at] for at in places[chosen]],
        "first_f1": ours[chosen],
        "second_f1": theirs[chosen],
        "difference": (ours - theirs)[chosen],
        "spans_gained": gained[chosen],
        "words": [" ".join(tree.words) for tree in trees],
        "gold_tree": [corpora.write_brackets(tree) for tree in trees],
    }
    for column, runs in zip(("first_tree", "second_tree"), domain.runs.values(), strict=False):
        columns[column] = [corpora.write_brackets(runs[0].tree(at)) for at in places[chosen]]
    return pd.DataFrame(columns)


def _tables(result: Result) -> Iterator[Table]:
    rows, test = result.rows, ["difference", "low", "high", "p_value", "seed_p_value"]
    yield Table(rows, ["metric", "first_score", "second_score", *test])
    yield Table(rows[::2], ["first", "second", "agreement", "identical", "sentences"])
    columns = ["sentence", "spans_gained", "first_f1", "second_f1", "words"]
    yield Table(result.frames["differences"], columns)


ANALYSIS = Analysis(compare, _tables, "plot_comparison", surveyed=False)
