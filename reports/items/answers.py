"""The items that answer a reader's questions: is it real, why is it so, and what fails."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reports import plots
from reports.items.item import Part, Results, grid, reasons, select, some
from reports.names import HEADINGS, MEANINGS, error_rate, link, perm_name, system_name
from reports.tables import Block, Cell, Tabular, from_frame

_MOST_WATERFALLS = 4
_UNSCORED = "No system was scored on a domain with gold trees."
_TEST = ["difference", "low", "high", "p_value", "seed_p_value", "p_holm"]


def _links(rows: pd.DataFrame, **columns: str) -> list[str]:
    """For each row, its target's sentences, filtered by its values in these columns."""
    return [
        link(domain=row["target"], **{key: row[column] for key, column in columns.items()})
        for row in rows.to_dict("records")
    ]


def _with_meanings(rows: pd.DataFrame, down: str, column: str) -> Tabular:
    """A column of values for each target, and a last one that says what each row is."""
    table = grid(rows, down, "target", column, turns=False)
    lines = zip(table.blocks[0].rows, rows[down].unique(), strict=True)
    block = Block([[*line, Cell(MEANINGS.get(key, ""))] for line, key in lines])
    return Tabular([*table.header, "What it is"], [*table.numeric, False], [block])


def tests_of(results: Results) -> pd.DataFrame:
    reason = "No two systems were tested against each other; a study needs paired_tests."
    return results.rows("compare", reason, metric=results.score)


def paired_tests(results: Results) -> Iterator[Part]:
    """Each rival against one system: in full for one target, and else a cell for each."""
    rows = tests_of(results)
    first, name = system_name(rows["first"].iloc[0]), HEADINGS[results.score]
    shown = rows.assign(against=rows["second"].map(system_name), domain=rows["target"])
    method = "p is from a paired permutation test over sentences"
    if rows["seed_p_value"].notna().any():
        method += ", and from Welch's test over seeds"
    caption = f"By how many points of {name} {first} is ahead of each other system."
    columns = ["against", *(c for c in _TEST if c in rows and rows[c].notna().any())]
    in_full = f"{caption} The interval is a 95% bootstrap over sentences; {method}."
    if rows["target"].nunique() == 1:
        yield Part(from_frame(shown, columns, in_words=True), rows, in_full)
        return
    opens = _links(rows.assign(by="gap"), system="first", rival="second", sort="by")
    leads = shown.assign(lead="over " + shown["against"], difference_link=opens)
    if "p_holm" in rows:
        leads["difference_marked"] = rows["p_holm"] < 0.05
        caption += f" † marks p < 0.05 after Holm's correction for {len(rows)} tests; {method}."
    yield Part(grid(leads, "lead", "domain", "difference"), rows, caption)
    table = from_frame(shown, ["domain", *columns], in_words=True)
    yield Part(table, rows, in_full, name="in full", folded=True)


def against_perm(results: Results) -> Iterator[Part]:
    """Each system above its own trees on other sentences."""
    rows, score = results.scores(genre="all", perm=[False, True]), results.score
    rows = some(rows[rows["role"] != "baseline"], "No system but baselines has a score.")
    names = rows["system"].mask(rows["perm"], rows["system"].map(perm_name))
    shown = rows[["domain", score]].assign(system=names)
    shown[f"{score}_marked"] = rows["perm"] & (rows["p_value"] < 0.05)
    caption = (
        f"{HEADINGS[score]}. PERM deals a system's trees out to other sentences of their length, "
        "so the gap is what it gains by reading the words. † marks a lower S-F1 with p < 0.05."
    )
    table = grid(shown, "system", "domain", score)
    yield Part(table, rows[["system", "target", "perm", score, "p_value"]], caption)


def explanation_of(results: Results) -> pd.DataFrame:
    reason = "No change is explained, which needs two domains with gold trees, and a first one."
    return results.rows("explain", reason)


def headline_change(results: Results) -> pd.DataFrame:
    """The total and the parts of the focus's largest fall, or else of its largest rise."""
    own = some(select(explanation_of(results), system=results.focus), "The focus is not explained.")
    totals = select(own, factor="total").set_index("target")["points"]
    return select(own, target=totals.idxmin() if totals.min() < 0 else totals.idxmax())


def explanations(results: Results) -> Iterator[Part]:
    """The focus's largest changes as waterfalls, and each system's parts in a table."""
    rows = explanation_of(results)
    views = rows[["system", "target", "factor"]].to_dict("records")
    shown = rows.assign(points_link=["" if v["factor"] == "total" else link(**v) for v in views])
    totals = select(rows, system=results.focus, factor="total")
    largest = totals["target"][totals["points"].abs().nlargest(_MOST_WATERFALLS).index]
    drawn = select(shown, system=results.focus, target=list(largest))
    change = f"The change in {HEADINGS[results.score]} from {rows['base'].iloc[0]}"
    caption = (
        f"{change} for {results.focus}, in parts that are associations, and need not be causes."
    )
    if len(largest) < len(totals):
        caption += f" These are the {len(largest)} largest changes."
    figure = plots.plot_explanation(drawn.assign(system=""))
    yield Part(figure, rows.loc[drawn.index], caption)

    for system, parts in shown.groupby("system", sort=False):
        name, totals = system_name(system), select(parts, factor="total")
        caption = f"{change} for {name}, in points. † marks a 95% interval without 0."
        holds_zero = (parts["low"] <= 0) & (parts["high"] >= 0)
        table = _with_meanings(parts.assign(points_marked=~holds_zero), "factor", "points")
        notes = reasons(totals, totals["target"])
        yield Part(table, rows.loc[parts.index], caption, notes, name, system != results.focus)


def constructions(results: Results) -> Iterator[Part]:
    reason = "No domain is bracketed otherwise than a source with labelled trees."
    rows = results.rows("constructions", reason, system=results.focus)
    rows = rows.groupby("target", sort=False).head(3)
    shown = rows.assign(domain=rows["target"]).astype(object).fillna({"source_form": "otherwise"})
    shown["target_form_link"] = _links(rows, system="system", construction="target_form")
    columns = ["domain", "target_form", "source_form", "brackets", "cost"]
    table = from_frame(shown, columns, decimals=2, in_words=True)
    caption = (
        f"The constructions of each domain that {results.focus} most often brackets as the source "
        f"does, and the points of {HEADINGS[results.score]} that this costs. A conflict between "
        "treebanks may be a guideline, an annotator's slip, or a gap in the source."
    )
    yield Part(table, rows, caption)


def types_of(results: Results) -> pd.DataFrame:
    """The focus's errors by type."""
    return results.rows("errors", _UNSCORED, kind="type", system=results.focus)


def error_types(results: Results) -> Iterator[Part]:
    """Types by domains for the focus: what each costs, and how common it is."""
    rows = types_of(results)
    rate, per = error_rate(rows)
    captions = {
        "gain": f"The points of {HEADINGS[results.score]} that {results.focus} would gain if one "
        "type of error were fixed. The types follow Kummerfeld, Hall, Curran and Klein (2012).",
        rate: f"The errors of {results.focus} {per}. One misplaced phrase is one error, however "
        "many brackets it costs.",
    }
    opens = np.where(rows["count"] == 0, "", _links(rows, system="system", type="item"))
    for place, column in enumerate(each for each in captions if each in rows):
        shown = rows.assign(**{"type": rows["item"], f"{column}_link": opens})
        part = Part(_with_meanings(shown, "type", column), rows, captions[column])
        yield replace(part, name="rates", folded=True) if place else part


def errors_by_system(results: Results) -> Iterator[Part]:
    target = results.hardest
    rows = results.rows("errors", _UNSCORED, target=target)
    caption = (
        f"On {target}: each system's errors by type, and its scores by label, length and width."
    )
    yield Part(plots.plot_errors(rows), rows, caption, name=target)
