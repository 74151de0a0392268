"""Why a score differs between domains: the change divided among factors, and an experiment."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Option

from analysis.measures.errors import constructions
from analysis.measures.explaining.explanation import COLUMNS, PARTS, Explanation
from analysis.measures.explaining.swapping import swap_words
from analysis.options import MapLabels, Resamples, Score
from analysis.result import (
    SCORED,
    Analysis,
    Result,
    Table,
    records,
    require_among,
    require_at_least,
)
from analysis.scoring.counts import F1_NAMES
from analysis.scoring.experiment import Experiment
from analysis.scoring.guidelines import CAUTION
from analysis.scoring.source import source_of
from corpora import InputError

_ASSOCIATIONS = "The parts are associations, and need not be causes."
_ROOT_COPIES = (
    "Flatness includes the gold's second brackets over whole sentences, which no parser can "
    "match. --convention no-root drops them."
)


def explain(
    experiment: Experiment,
    show: Annotated[
        str | None, Option(metavar="FACTOR", help="List the sentences behind this factor, or all.")
    ] = None,
    swaps: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A folder for sentences with swapped words. Put a parser's trees for each X.txt "
            "into X.pred, and repeat the command.",
        ),
    ] = None,
    score: Score = None,
    map_labels: MapLabels = None,
    resamples: Resamples = 1000,
    top: Annotated[int, Option(help="How many sentences or constructions to show.")] = 10,
) -> Result:
    require_at_least(1, resamples=resamples, top=top)
    require_among([*PARTS, "all"], factor=show)
    score, seed = experiment.score(score), experiment.seed
    if len(experiment.domains) < 2:
        raise InputError("explain compares domains. Give --pred GOLD=FILE for at least two golds.")
    (base, notes), source = experiment.base(), source_of(experiment, map_labels)
    if not base:
        raise InputError("Name the domain that changes are measured from, with --change-from.")
    targets = [each for each in experiment.domains if each is not base]
    found = Explanation(base, targets, source, score)
    rows = [row for system in base.systems for row in found.rows(system, resamples, seed)]
    more: dict[str, list] = {"swaps": [], "swap_scores": [], "examples": [], "constructions": []}
    if show not in (None, "all") and not any(row["factor"] == show for row in rows):
        raise InputError(f"The factor {show} is left out here. Run this without --show to see why.")
    for row in rows:
        if row["factor"] in PARTS and show in (row["factor"], "all"):
            more["examples"] += found.examples(row, top)
    if show == "guidelines" and source:
        listed = (each for d in (base, *targets) for each in constructions(d, source, score, top))
        more["constructions"] = records(pd.concat(listed))
        notes.append(CAUTION)
    if not source:
        notes.append("For the factors of words, rules, context and guidelines, add --source.")
    for target in targets:
        effects, cells, awaited = swap_words(base, target, swaps, score, resamples)
        more["swaps"] += effects
        more["swap_scores"] += cells
        notes += awaited
    if experiment.scoring.convention.root == "last":
        notes.append(_ROOT_COPIES)
    frames = {"rows": pd.DataFrame(rows, columns=COLUMNS)}
    frames |= {name: pd.DataFrame(listed) for name, listed in more.items() if listed}
    settings: dict[str, Any] = {"score": score, **(source.settings if source else {})}
    settings |= {"resamples": resamples, "seed": seed}
    return experiment.result(frames, [_ASSOCIATIONS, *notes], {"score": score, **more}, **settings)


def _tables(result: Result) -> Iterator[Table]:
    rows, frames = result.rows, result.frames
    system = ["system"] if rows["system"].nunique() > 1 else []
    totals = rows[rows["factor"] == "total"]
    lead = totals["conclusion"][totals["points"].abs().idxmax()]
    lead = lead.replace(". Of the", ".\nOf the").replace(". Neither", ".\nNeither")
    unit = f"Points of {F1_NAMES[result.about['score']]}, with 95% intervals. {_ASSOCIATIONS}"
    yield Table(rows, [*system, "target", "factor", "points", "low", "high"], f"{lead}\n\n{unit}")
    if "swaps" in frames:
        caption = "The experiment: each domain's trees, with open-class words swapped."
        yield Table(frames["swap_scores"], [*system, "target", "trees", "words", "f1"], caption)
        caption = "What the words cause, and what the structure does with its function words."
        columns = [*system, "target", "effect", "points", "low", "high"]
        yield Table(frames["swaps"], columns, caption)
    if "constructions" in frames:
        columns = [*system, "target", "target_form", "source_form", "count", "brackets", "cost"]
        caption = "Where the parser brackets as the source does, and the points that this costs."
        yield Table(frames["constructions"], columns, caption)
    if "examples" in frames:
        columns = [*system, "factor", "domain", "sentence", "sentence_f1", "detail", "example"]
        yield Table(frames["examples"], columns, "The sentences that the factor costs most.")


_INPUTS = ("source", *SCORED, "change_from", "model", "device", "code")
ANALYSIS = Analysis(explain, _tables, "plot_explanation", inputs=_INPUTS, surveyed=False)
