"""The items that answer a reader's questions: which is best, is that real, why, and what fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from reports import plots
from reports.items.item import Part, Results, Unsupported, reasons, select, some
from reports.names import HEADINGS, PARTS, error_rate, system_name
from reports.tables.cells import Block, Cell, Table, cell, from_frame

_MOST_COLUMNS, _MOST_WATERFALLS = 7, 4
_TEST = ["difference", "low", "high", "p_value", "seed_p_value", "p_holm"]


def _grid(
    rows: pd.DataFrame, down: str, across: str, write: Callable[[dict], Cell], turns: bool = True
) -> Table:
    """A cell for each row, by two of its keys. A table that is too wide ``turns`` on its side."""
    if turns and rows[across].nunique() > max(rows[down].nunique(), _MOST_COLUMNS):
        down, across = across, down
    cells = {(row[down], row[across]): write(row) for row in rows.to_dict("records")}
    columns = list(rows[across].unique())
    lines = [
        [Cell(name), *(cells.get((name, each), Cell("")) for each in columns)]
        for name in rows[down].unique()
    ]
    return Table([down.capitalize(), *columns], [False] + [True] * len(columns), [Block(lines)])


def ranked(results: Results) -> pd.DataFrame:
    """Each system's score on each target, the systems with the most targets and best mean first."""
    rows = results.scores(genre="all").dropna(subset=results.score)
    groups = some(rows, "No system has a score.").groupby("system")[results.score]
    rows = rows.assign(mean=groups.transform("mean"), targets=groups.transform("size"))
    return rows.sort_values(["targets", "mean"], ascending=False, kind="stable")


def systems_by_domains(results: Results) -> Iterator[Part]:
    rows, score = ranked(results), results.score
    targets = list(select(results.scores(), genre="all")["target"].unique())
    rows = rows[["system", "target", score, f"{score}_sd", "seeds", "mean", "targets"]]
    shown = rows.assign(domain=rows["target"], system=rows["system"].map(system_name))
    if len(targets) > 1:
        means = select(shown, targets=len(targets)).drop_duplicates("system")
        mean = {"domain": f"Mean of {len(targets)}", score: means["mean"], f"{score}_sd": None}
        shown = pd.concat([shown, means.assign(**mean)])
    rivals = shown[shown["system"] != "oracle"].groupby("domain", sort=False)[score]
    best = {name: cell(score, each.max()).text for name, each in rivals if len(each) > 1}

    def write(row: dict) -> Cell:
        found = cell(score, row[score], row[f"{score}_sd"])
        return replace(
            found, bold=row["system"] != "oracle" and found.text == best.get(row["domain"])
        )

    caption = f"{'Labelled' if results.about.get('labelled') else 'Unlabelled'} {HEADINGS[score]}."
    sizes = results.scores(genre="all")["sentences"].agg(["min", "max"]).unique()
    caption += f" A domain has {' to '.join(f'{size:,.0f}' for size in sizes)} sentences."
    caption += " The best system on each domain is in bold." * bool(best)
    caption += " A ± is the standard deviation over seeds." * bool(
        rows[f"{score}_sd"].notna().any()
    )
    yield Part(_grid(shown, "system", "domain", write), rows.drop(columns="targets"), caption)
    failures = results.scores(genre="all").reindex(columns=["system", "domain", "invalid"])
    if failures["invalid"].gt(0).any():
        shown = failures.assign(system=failures["system"].map(system_name))
        table = _grid(shown, "system", "domain", lambda row: cell("invalid", row["invalid"]))
        caption = "The percentage of sentences with a failed parse, or with no valid tree."
        yield Part(table, failures, caption, name="failed parses")


def tests_of(results: Results) -> pd.DataFrame:
    reason = "No two systems were tested against each other; a study needs paired_tests."
    rows = results.tables.get("compare", pd.DataFrame(columns=["metric"]))
    return some(select(rows, metric=results.score), reason)


def paired_tests(results: Results) -> Iterator[Part]:
    """Each rival against one system: in full for one target, and else a cell for each."""
    rows = tests_of(results)
    first, name = system_name(rows["first"].iloc[0]), HEADINGS[results.score]
    shown = rows.assign(against=rows["second"].map(system_name), domain=rows["target"])
    method = "p is from a paired permutation test over sentences"
    method += ", and from Welch's test over seeds" * bool(rows["seed_p_value"].notna().any())
    caption = f"By how many points of {name} {first} is ahead of each other system."
    if several := rows["target"].nunique() > 1:

        def write(row: dict) -> Cell:
            return replace(
                cell("difference", row["difference"]), mark="†" * (row.get("p_holm", 1) < 0.05)
            )

        key = f" † marks p < 0.05 after Holm's correction for {len(rows)} tests; {method}."
        grid = _grid(shown.assign(lead="over " + shown["against"]), "lead", "domain", write)
        yield Part(grid, rows, caption + key * ("p_holm" in rows))
    columns = ["domain"] * several + [
        "against",
        *(c for c in _TEST if c in rows and rows[c].notna().any()),
    ]
    caption += f" The interval is a 95% bootstrap over sentences; {method}."
    table = from_frame(shown[columns], in_words=True)
    yield Part(table, rows, caption, name="in full" * several, folded=several)


def explanation_of(results: Results) -> pd.DataFrame:
    reason = "No change is explained, which needs a source and two targets with gold trees."
    return some(results.tables.get("explain", pd.DataFrame()), reason)


def explanations(results: Results) -> Iterator[Part]:
    """The focus's largest changes as waterfalls, and each system's parts in a table."""
    rows = explanation_of(results)
    own = select(rows, system=results.focus)
    totals, base = select(own, factor="total"), rows["base"].iloc[0]
    largest = totals["target"][totals["points"].abs().nlargest(_MOST_WATERFALLS).index]
    drawn = select(own, target=list(largest))
    caption = (
        f"The change in the {HEADINGS[results.score]} of {results.focus} from {base}, in parts "
        "that sum to the total. Flatness is what a parser loses by having more brackets than the "
        f"gold. Words and rules are new or rare relative to {results.source}. The parts are "
        "associations, and need not be causes."
    )
    caption += f" These are the {len(largest)} largest changes." * (len(largest) < len(totals))
    yield Part(plots.plot_explanation(drawn.assign(system="system")), drawn, caption)

    def write(row: dict) -> Cell:
        return replace(
            cell("points", row["points"]), mark="†" * (not row["low"] <= 0 <= row["high"])
        )

    for system, parts in rows.groupby("system", sort=False):
        shown = parts.assign(domain=parts["target"], factor=parts["factor"].replace(PARTS))
        caption = (
            f"The change in the {HEADINGS[results.score]} of {system_name(system)} from {base}, "
            "in points. † marks a 95% interval without 0."
        )
        totals = select(parts, factor="total")
        notes = reasons(totals, totals["target"])
        table = _grid(shown, "domain", "factor", write, turns=False)
        yield Part(table, parts, caption, notes, system_name(system), folded=True)


def types_of(results: Results) -> pd.DataFrame:
    """The focus's errors by type."""
    rows = results.tables.get("errors", pd.DataFrame(columns=["kind", "system"]))
    rows = select(rows, kind="type", system=results.focus)
    return some(rows, "No target has errors with types, which need the Penn Treebank's labels.")


def error_types(results: Results) -> Iterator[Part]:
    """Types by domains for the focus, with an example of each."""
    rows = types_of(results)
    shown = rows.assign(type=rows["item"], domain=rows["target"])
    rate, per = error_rate(rows)
    table = _grid(shown, "type", "domain", lambda row: cell(rate, row[rate]))
    caption = (
        f"The errors of {results.focus} {per}, after Kummerfeld, Hall, Curran and "
        "Klein (2012). One misplaced phrase is one error, however many brackets it costs."
    )
    several = rows["target"].nunique() > 1
    if several:
        yield Part(table, rows, caption)
    rows = select(shown, target=(target := results.farthest(rows["target"].unique())))
    names = {rate: per.capitalize()}
    examples = rows.dropna(subset="example")[["type", rate, "brackets", "example", "sentence"]]
    if len(examples):
        caption = f"On {target}, with the brackets that each type costs." if several else caption
        caption += " An example marks the misplaced words, or the wrong bracket."
        table = from_frame(examples.rename(columns=names), in_words=True)
        yield Part(table, rows, caption, name="examples")


def errors_by_system(results: Results) -> Iterator[Part]:
    if "errors" not in results.tables:
        raise Unsupported("No parser was scored on a target with gold trees.")
    target = results.farthest(results.table("errors")["target"].unique())
    rows = select(results.table("errors"), target=target)
    caption = (
        f"On {target}: each system's errors by type, and its scores by label, length and width."
    )
    yield Part(plots.plot_errors(rows), rows, caption, name=target)
