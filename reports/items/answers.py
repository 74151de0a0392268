"""The items that answer a reader's questions: which is best, is that real, why, and what fails."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from reports import plots
from reports.items.item import Part, Results, reasons, select, some
from reports.names import HEADINGS, MEANINGS, PARTS, error_rate, link, perm_name, system_name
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


def _with_meanings(table: Table, keys: Iterable[str]) -> Table:
    """A table with a last column that says what each of its rows is."""
    rows = zip(table.blocks[0].rows, dict.fromkeys(keys), strict=True)
    block = Block([[*row, Cell(MEANINGS.get(key, ""))] for row, key in rows])
    return Table([*table.header, "What it is"], [*table.numeric, False], [block])


def ranked(results: Results) -> pd.DataFrame:
    """Each system's score on each target, the systems with the most targets and best mean first."""
    rows = results.scores(genre="all").dropna(subset=results.score)
    groups = some(rows, "No system has a score.").groupby("system")[results.score]
    rows = rows.assign(mean=groups.transform("mean"), targets=groups.transform("size"))
    return rows.sort_values(["targets", "mean"], ascending=False, kind="stable")


def systems_by_domains(results: Results) -> Iterator[Part]:
    rows, score = ranked(results), results.score
    targets = list(select(results.scores(), genre="all")["target"].unique())
    rows = rows[["system", "target", score, f"{score}_sd", "seeds", "mean", "targets", "role"]]
    shown = rows.assign(
        domain=rows["target"], key=rows["system"], system=rows["system"].map(system_name)
    )
    if len(targets) > 1:
        means = select(shown, targets=len(targets)).drop_duplicates("system")
        mean = {"domain": f"Mean of {len(targets)}", score: means["mean"], f"{score}_sd": None}
        # The mean comes first, where a narrow screen shows it.
        shown = pd.concat([means.assign(**mean, target=""), shown])
    rivals = shown[shown["system"] != "oracle"].groupby("domain", sort=False)[score]
    best = {name: cell(score, each.max()).text for name, each in rivals if len(each) > 1}

    def write(row: dict) -> Cell:
        found = cell(score, row[score], row[f"{score}_sd"])
        is_best = row["system"] != "oracle" and found.text == best.get(row["domain"])
        opens = "" if row["role"] == "baseline" else link(domain=row["target"], system=row["key"])
        return replace(found, bold=is_best, link=opens)

    kind = "Labelled" if results.about.get("labelled") else "Unlabelled"
    sizes = results.scores(genre="all")["sentences"].agg(["min", "max"]).unique()
    caption = f"{kind} {HEADINGS[score]}: {MEANINGS[score]}."
    caption += f" A domain has {' to '.join(f'{size:,.0f}' for size in sizes)} sentences."
    if best:
        caption += " The best system on each domain is in bold."
    if rows[f"{score}_sd"].notna().any():
        caption += " A ± is the standard deviation over seeds."
    yield Part(
        _grid(shown, "system", "domain", write), rows.drop(columns=["targets", "role"]), caption
    )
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
    if rows["seed_p_value"].notna().any():
        method += ", and from Welch's test over seeds"
    caption = f"By how many points of {name} {first} is ahead of each other system."
    columns = ["against", *(c for c in _TEST if c in rows and rows[c].notna().any())]
    in_full = f"{caption} The interval is a 95% bootstrap over sentences; {method}."
    if rows["target"].nunique() == 1:
        yield Part(from_frame(shown, columns, in_words=True), rows, in_full)
        return

    def write(row: dict) -> Cell:
        view = {"domain": row["target"], "system": row["first"], "rival": row["second"]}
        mark = "†" if row.get("p_holm", 1) < 0.05 else ""
        return replace(
            cell("difference", row["difference"]), mark=mark, link=link(**view, sort="gap")
        )

    if "p_holm" in rows:
        caption += f" † marks p < 0.05 after Holm's correction for {len(rows)} tests; {method}."
    yield Part(
        _grid(shown.assign(lead="over " + shown["against"]), "lead", "domain", write), rows, caption
    )
    table = from_frame(shown, ["domain", *columns], in_words=True)
    yield Part(table, rows, in_full, name="in full", folded=True)


def against_perm(results: Results) -> Iterator[Part]:
    """Each system above its own trees on other sentences."""
    rows, score = results.scores(genre="all", perm=[False, True]), results.score
    rows = some(rows[rows["role"] != "baseline"], "No system but baselines has a score.")
    names = rows["system"].mask(rows["perm"], rows["system"].map(perm_name))

    def write(row: dict) -> Cell:
        return replace(
            cell(score, row[score]), mark="†" if row["perm"] and row["p_value"] < 0.05 else ""
        )

    caption = (
        f"{HEADINGS[score]}. PERM deals a system's trees out to other sentences of their length, "
        "so the gap is what it gains by reading the words. † marks a lower S-F1 with p < 0.05."
    )
    table = _grid(rows.assign(system=names), "system", "domain", write)
    yield Part(table, rows[["system", "target", "perm", score, "p_value"]], caption)


def explanation_of(results: Results) -> pd.DataFrame:
    reason = "No change is explained, which needs two domains with gold trees, and a first one."
    return some(results.tables.get("explain", pd.DataFrame()), reason)


def headline_change(results: Results) -> pd.DataFrame:
    """The total and the parts of the focus's largest fall, or else of its largest rise."""
    own = some(select(explanation_of(results), system=results.focus), "The focus is not explained.")
    totals = select(own, factor="total").set_index("target")["points"]
    return select(own, target=totals.idxmin() if totals.min() < 0 else totals.idxmax())


def explanations(results: Results) -> Iterator[Part]:
    """The focus's largest changes as waterfalls, and each system's parts in a table."""
    rows = explanation_of(results)
    views = rows[["system", "target", "factor"]].to_dict("records")
    shown = rows.assign(link=[link(**each) for each in views])
    shown["link"] = shown["link"].where(rows["factor"] != "total", "")
    totals = select(rows, system=results.focus, factor="total")
    largest = totals["target"][totals["points"].abs().nlargest(_MOST_WATERFALLS).index]
    drawn = select(shown, system=results.focus, target=list(largest))
    change = f"The change in {HEADINGS[results.score]} from {rows['base'].iloc[0]}"
    caption = (
        f"{change} for {results.focus}, in parts that are associations, and need not be causes."
    )
    if len(largest) < len(totals):
        caption += f" These are the {len(largest)} largest changes."
    yield Part(
        plots.plot_explanation(drawn.assign(system="system")), drawn.drop(columns="link"), caption
    )

    def write(row: dict) -> Cell:
        mark = "" if row["low"] <= 0 <= row["high"] else "†"
        return replace(cell("points", row["points"]), mark=mark, link=row["link"])

    for system, parts in shown.groupby("system", sort=False):
        name, totals = system_name(system), select(parts, factor="total")
        caption = f"{change} for {name}, in points. † marks a 95% interval without 0."
        named = parts.assign(factor=parts["factor"].replace(PARTS))
        table = _with_meanings(
            _grid(named, "factor", "target", write, turns=False), parts["factor"]
        )
        notes = reasons(totals, totals["target"])
        yield Part(table, parts.drop(columns="link"), caption, notes, name, system != results.focus)


def constructions(results: Results) -> Iterator[Part]:
    reason = "No domain is bracketed otherwise than a source with labelled trees."
    rows = some(results.tables.get("constructions", pd.DataFrame()), reason)
    rows = some(select(rows, system=results.focus), reason).groupby("target", sort=False).head(3)
    shown = rows.assign(domain=rows["target"]).astype(object).fillna({"source_form": "otherwise"})
    table = from_frame(
        shown,
        ["domain", "target_form", "source_form", "brackets", "cost"],
        decimals=2,
        in_words=True,
    )
    lines = [
        [
            line[0],
            replace(
                line[1],
                link=link(domain=row.target, system=row.system, construction=row.target_form),
            ),
            *line[2:],
        ]
        for line, row in zip(table.blocks[0].rows, rows.itertuples(), strict=True)
    ]
    caption = (
        f"The constructions of each domain that {results.focus} most often brackets as the source "
        f"does, and the points of {HEADINGS[results.score]} that this costs. A conflict between "
        "treebanks may be a guideline or an annotator's slip."
    )
    yield Part(replace(table, blocks=[Block(lines)]), rows, caption)


def types_of(results: Results) -> pd.DataFrame:
    """The focus's errors by type."""
    rows = results.tables.get("errors", pd.DataFrame(columns=["kind", "system"]))
    rows = select(rows, kind="type", system=results.focus)
    return some(rows, "No system was scored on a domain with gold trees.")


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

    def write(column: str, row: dict) -> Cell:
        opens = link(domain=row["target"], system=row["system"], type=row["item"])
        return replace(cell(column, row[column]), link=opens if row["count"] else "")

    for place, column in enumerate(each for each in captions if each in rows):
        table = _grid(
            rows.assign(type=rows["item"]), "type", "target", partial(write, column), False
        )
        name = "rates" if place else ""
        yield Part(
            _with_meanings(table, rows["item"]), rows, captions[column], (), name, bool(place)
        )


def errors_by_system(results: Results) -> Iterator[Part]:
    target = results.hardest
    rows = results.rows(
        "errors", "No system was scored on a domain with gold trees.", target=target
    )
    caption = (
        f"On {target}: each system's errors by type, and its scores by label, length and width."
    )
    yield Part(plots.plot_errors(rows), rows, caption, name=target)
