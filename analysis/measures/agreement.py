"""How alike parsers are: self-F1 between seeds, and F1 between systems."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd

from analysis.result import Analysis, Result, Table
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import CONVENTIONS
from analysis.scoring.counts import f1
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.runs import Run
from corpora import InputError

# The other conventions either are not symmetric or reward the root, which everyone has.
_CONVENTION = "no-root"


def agreement(experiment: Experiment) -> Result:
    domains = [each.rescored(name=_CONVENTION, needs_trees=False) for each in experiment.domains]
    experiment = replace(experiment, domains=domains)
    return experiment.result(experiment.rows(_rows), seed=experiment.seed_if_random)


def _rows(domain: Domain) -> pd.DataFrame:
    if "oracle" in domain.baselines:
        raise InputError("The oracle needs gold trees, which agreement does not use.")
    runs, found = domain.systems, {}
    if sum(map(len, runs.values())) < 2:
        raise InputError("Agreement needs two runs. Give a second --pred, or a --baseline.")
    for one, other in combinations_with_replacement(runs, 2):
        pairs = combinations(runs[one], 2) if one == other else product(runs[one], runs[other])
        found[one, other] = found[other, one] = agree(pairs)
    return pd.DataFrame(
        {"first": one, "second": other, "target": domain.name, **found[one, other]}
        | {"sentences": len(domain.lengths)}
        | {"note": "" if found[one, other]["pairs"] else "A system with one run has no self-F1."}
        for one, other in product(runs, runs)
    )


def spans_of(brackets: Brackets) -> Brackets:
    """The spans of a run that count for agreement."""
    return CONVENTIONS[_CONVENTION].counted(CONVENTIONS[_CONVENTION].predicted(brackets))


def agree(pairs: Iterable[tuple[Run, Run]]) -> dict[str, float]:
    """The mean agreement of some pairs of runs, and its deviation over them."""
    scores = []
    for first, second in pairs:
        one, other = spans_of(first.brackets), spans_of(second.brackets)
        sizes = one.per_sentence() + other.per_sentence() + (first.failed | second.failed)
        each = f1(one.per_sentence(one.are_matched(other)), sizes)[first.scored & second.scored]
        scores.append([100 * each.mean(), 100 * np.mean(each == 1)])
    frame = pd.DataFrame(scores, columns=["agreement", "identical"], dtype=float)
    return {**frame.mean(), "agreement_sd": frame["agreement"].std(), "pairs": len(frame)}


def _tables(result: Result) -> Iterator[Table]:
    rows = result.rows.rename(columns={"first": "system"}).drop(columns="agreement_sd")
    caption = "S-F1 between systems. The diagonal is self-F1, between the seeds of one."
    yield Table(rows, ["system", "agreement"], caption, across="second")


_INPUTS = ("input", "pred", "baseline", "min_length", "max_length", "seed", "labelled")
ANALYSIS = Analysis(agreement, _tables, "plot_agreement", inputs=_INPUTS, surveyed=False)
