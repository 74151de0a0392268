"""Why a score differs between domains: the change divided among factors, and an experiment."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Option

from analysis.measures.explaining.explanation import COLUMNS, PARTS, Explanation
from analysis.measures.explaining.swapping import swap_words
from analysis.options import MapLabels, Resamples, Score
from analysis.result import SCORED, Analysis, Result, Table, require_among, require_at_least
from analysis.scoring.counts import F1_NAMES
from analysis.scoring.experiment import Experiment
from analysis.scoring.rules import map_signature
from corpora import InputError

_EXAMPLES = 10
_ASSOCIATIONS = "The parts are associations, and need not be causes."
_ROOT_COPIES = (
    "Flatness includes the gold's second brackets over whole sentences, which no parser can "
    "match. --convention no-root drops them."
)


def explain(
    experiment: Experiment,
    show: Annotated[
        str | None, Option(metavar="FACTOR", help="List the sentences behind this factor.")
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
) -> Result:
    require_at_least(1, resamples=resamples)
    require_among(PARTS, factor=show)
    score, seed = experiment.score(score), experiment.seed
    if len(experiment.domains) < 2 or not experiment.sources:
        raise InputError("explain needs --source, and --pred GOLD=FILE for at least two golds.")
    base, notes = experiment.base()
    assert base
    targets = [each for each in experiment.domains if each is not base]
    source = experiment.sources[0].scored_counts
    found = Explanation(base, targets, source, score, map_labels or ())
    rows = [row for system in base.systems for row in found.rows(system, resamples, seed)]
    more: dict[str, list] = {"swaps": [], "swap_scores": [], "examples": []}
    for row in rows:
        if row["factor"] == show:
            more["examples"] += found.examples(row, _EXAMPLES)
    for target in targets:
        effects, cells, awaited = swap_words(base, target, swaps, score, resamples)
        more["swaps"] += effects
        more["swap_scores"] += cells
        notes += awaited
    if experiment.scoring.convention.root == "last":
        notes.append(_ROOT_COPIES)
    frames = {"rows": pd.DataFrame(rows, columns=COLUMNS)}
    frames |= {name: pd.DataFrame(listed) for name, listed in more.items() if listed}
    settings: dict[str, Any] = {"score": score, "map_labels": map_signature(found.names)}
    settings |= {"source": found.source_digest, "resamples": resamples, "seed": seed}
    return experiment.result(frames, [_ASSOCIATIONS, *notes], {"score": score, **more}, **settings)


def _tables(result: Result) -> Iterator[Table]:
    rows, frames = result.rows, result.frames
    system = ["system"] if rows["system"].nunique() > 1 else []
    totals = rows[rows["factor"] == "total"]
    lead = totals["conclusion"][totals["points"].abs().idxmax()]
    lead = lead.replace(". Of the", ".\nOf the").replace(". No factor", ".\nNo factor")
    unit = f"Points of {F1_NAMES[result.about['score']]}, with 95% intervals. {_ASSOCIATIONS}"
    yield Table(rows, [*system, "target", "factor", "points", "low", "high"], f"{lead}\n\n{unit}")
    if "swaps" in frames:
        caption = "The experiment: each domain's trees, with open-class words swapped."
        yield Table(frames["swap_scores"], [*system, "target", "trees", "words", "f1"], caption)
        caption = "What the words cause, and what the structure does with its function words."
        columns = [*system, "target", "effect", "points", "low", "high"]
        yield Table(frames["swaps"], columns, caption)
    if "examples" in frames:
        columns = [*system, "domain", "sentence", "sentence_f1", "detail", "example"]
        yield Table(frames["examples"], columns, "The sentences that the factor costs most.")


_INPUTS = ("source", *SCORED, "change_from", "model", "device", "code")
ANALYSIS = Analysis(explain, _tables, "plot_explanation", inputs=_INPUTS, surveyed=False)
