"""The table of brackets, with each row's fate, its type of error, and its factors."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.measures.explaining.factors import describe_phrases
from analysis.options import MapLabels
from analysis.result import SCORED, Analysis, Result, Table
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.misattachment import errors_of
from analysis.scoring.runs import Run, shared_rows
from analysis.scoring.source import Source, source_of

_SHOWN = 20
_COLUMNS = ["system", "run", "target", "sentence", "start", "end", "side", "label", "fate", "type"]
_COLUMNS += ["error", "shared", "construction", "width", "length", "unknown_words", "rule"]
_COLUMNS += ["rule_count", "context"]


def brackets(experiment: Experiment, map_labels: MapLabels = None) -> Result:
    source = source_of(experiment, map_labels)
    rows = experiment.rows(lambda domain: pd.concat(_rows(domain, source)))
    settings = source.settings if source else {}
    return experiment.result(rows, (), None, **settings, seed=experiment.seed_if_random)


def _rows(domain: Domain, source: Source | None) -> Iterator[pd.DataFrame]:
    shared, ids = shared_rows(domain.runs), np.array(domain.corpus.ids, object)
    for system, runs in domain.systems.items():
        for number, run in enumerate(runs):
            table = typed_table(run, source)
            phrases = describe_phrases(run.gold, source, ())
            about = phrases.about.filter(["rule", "rule_count", "context"])
            table["phrase"] = table["phrase"].where(table["is_gold"], -1)
            table = table.join(about.set_axis(phrases.brackets.phrase), on="phrase")
            if source:
                before = np.append(0, np.cumsum(source.lacks(run.gold.trees)))
                first = run.gold.trees.bounds[table["at"]]
                start, end = first + table["start"], first + table["end"]
                table["unknown_words"] = before[end] - before[start]
            yield table.assign(
                system=system,
                run=number,
                target=domain.name,
                sentence=ids[table["at"]],
                side=np.where(table["is_gold"], "gold", "predicted"),
                shared=shared.get(run),
                width=table["end"] - table["start"],
                length=run.gold.trees.lengths[table["at"]],
            ).reindex(columns=_COLUMNS)


def typed_table(run: Run, source: Source | None) -> pd.DataFrame:
    """A run's table, with each wrong row's ``error``, its ``type``, and any ``construction``."""
    errors, of_bracket = errors_of(run, source)
    table = run.table.assign(error=pd.Series(of_bracket, dtype="Int64").mask(of_bracket < 0))
    return table.join(errors[["type", "construction"]], on="error")


def _tables(result: Result) -> Iterator[Table]:
    rows = result.rows
    caption = f"The first of {len(rows):,} rows. For all of them, add --out FILE.csv."
    columns = ["system", "sentence", "start", "end", "side", "label", "fate", "type"]
    yield Table(rows.head(_SHOWN).fillna({"type": ""}), columns, caption)


ANALYSIS = Analysis(brackets, _tables, inputs=(*SCORED, "source"), surveyed=False)
