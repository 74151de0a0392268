"""Figures 3, 4 and 11: how much of a target the training data covers, and what it lacks."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from reports.charts.bars import bar_chart
from reports.charts.style import NEUTRAL, Style
from reports.items.item import Part, Results, grouped, pages, select
from reports.names import FACTORS
from reports.plots import OVERLAP, overlap_chart
from reports.tables.cells import Cell

_COLUMNS = ["source", "target", "genre", "factor", "type_rate", "instance_rate"]
_KEY = "Bars count instances, and circles count types."
_OWN_L10 = "in the target's L10"


def by_factor(results: Results) -> Iterator[Part]:
    """Figure 3."""
    rows = results.rows("overlap", "The study has no source corpus.", source_role="source")
    wholes = select(rows, genre="all")
    rows = rows if wholes["target"].nunique() == 1 else wholes
    caption = f"The share of each domain's labels, rules and words that occur in the source. {_KEY}"
    yield Part(overlap_chart(rows), rows[_COLUMNS], caption, _missing_factors(rows))


def against_l10_on_farthest(results: Results) -> Iterator[Part]:
    """Figure 4."""
    yield _against_l10(results, [results.farthest(_l10_targets(results))], "")


def against_l10(results: Results) -> Iterator[Part]:
    """Figure 11."""
    for name, targets in pages(_l10_targets(results), 3):
        yield _against_l10(results, targets, name)


def _l10_targets(results: Results) -> list[str]:
    reason = "No target has an L10 training set to compare the source with."
    return list(results.rows("overlap", reason, source_role="l10")["target"].unique())


def _against_l10(results: Results, targets: list[str], name: str) -> Part:
    rows = select(results.table("overlap"), target=targets, genre="all")
    rows = rows[(rows["source_role"] == "l10") | (rows["source"] == results.source)]
    in_source = f"in {results.source}"
    series = rows["source_role"].map({"source": in_source, "l10": _OWN_L10})

    # Each source takes the colour of the parser that it trained, whose S-F1 is its line.
    scores = results.scores(target=targets, genre="all")
    parsers = {
        in_source: select(scores, system=results.about.get("focus"), role="transferred"),
        _OWN_L10: select(scores, role="l10"),
    }
    styles = {in_source: Style(NEUTRAL), _OWN_L10: Style(NEUTRAL).outlined()}
    lines: dict[str, dict[str, float]] = {target: {} for target in targets}
    systems = {}
    for source, scored in parsers.items():
        if len(scored):
            systems[source] = scored["system"].iloc[0]
            styles[source] = results.palette[systems[source]]
            for row in select(scored, system=systems[source]).itertuples():
                lines[row.target][source] = row.sentence_f1

    order = list(FACTORS)
    frame = rows.assign(row=rows["factor"].map(FACTORS), series=series, panel=rows["target"])
    frame = frame.sort_values("factor", key=lambda column: column.map(order.index), kind="stable")
    panels = [replace(OVERLAP, title=target, lines=lines[target]) for target in targets]
    figure = bar_chart(frame, panels, styles, lines="S-F1 of the parser trained on it")
    data = rows[_COLUMNS].assign(
        system=series.map(systems),
        sentence_f1=[lines[t].get(s) for t, s in zip(rows["target"], series, strict=True)],
    )
    caption = (
        f"How much of {', '.join(targets)} occurs in {results.source}, and in the target's own "
        f"training sentences of at most 10 words (L10). {_KEY}"
    )
    if systems:
        caption += f" Lines are the S-F1 of {' and '.join(systems.values())}."
    return Part(figure, data, caption, _missing_factors(rows), name)


def _missing_factors(rows: pd.DataFrame) -> list[str]:
    factors = rows.groupby(["source", "target"])["factor"].nunique()
    if (factors == len(FACTORS)).all():
        return []
    return ["Labels and rules are n/a unless both corpora have trees with the same tag set."]


def uncovered(results: Results) -> Iterator[Part]:
    """The most frequent words and rules of each target that the source lacks."""
    source = results.source
    rows = results.rows("uncovered", f"No target has a word or rule that {source} lacks.")
    lines = []
    for (target, factor), ranked in rows.groupby(["target", "factor"], sort=False):
        top = ranked.head(8 if factor == "word" else 3)
        listed = "; ".join(f"{row['item']} ({row['count']})" for row in top.to_dict("records"))
        lines.append([Cell(target), Cell(FACTORS[factor]), Cell(listed)])
    table = grouped(["Domain", "Kind", "Items (count)"], [], lines)
    yield Part(table, rows, f"The most frequent words and rules that never occur in {source}.")
