"""How far each domain is from the source, and whether that predicts S-F1: Figures 3–5 and 11."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from reports.charts.bars import Panel, bar_chart
from reports.charts.points import scatter_chart
from reports.charts.style import NEUTRAL, Style
from reports.items.item import (
    Part,
    Results,
    Unsupported,
    grouped,
    pages,
    reasons,
    select,
    single_run_note,
    vocabulary_note,
)
from reports.names import FACTORS, UNDEFINED, predictor_name, system_name
from reports.plots import OVERLAP, overlap_chart
from reports.tables import Block, Cell, Tabular, cell

_RATES = ["source", "target", "genre", "factor", "type_rate", "instance_rate"]
_KEY = "Bars count instances, and circles count types."
_OWN_L10 = "in the target's L10"
_SCORE = ["system", "source", "target", "genre", "domain", "sentence_f1", "sentence_f1_sd"]


def overlap_by_factor(results: Results) -> Iterator[Part]:
    """Figure 3."""
    rows = results.rows("overlap", "The study has no source corpus.", source_role="source")
    wholes = select(rows, genre="all")
    rows = rows if wholes["target"].nunique() == 1 else wholes
    caption = f"The share of each domain's labels, rules and words that occur in the source. {_KEY}"
    yield Part(overlap_chart(rows), rows[_RATES], caption, _missing_factors(rows))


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
    data = rows[_RATES].assign(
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


def side_by_side(results: Results) -> Iterator[Part]:
    """Figure 5."""
    rows = _domains(results).sort_values("sentence_f1", ascending=False, kind="stable")
    overlap, notes = lexical_overlap(rows)
    measures = {
        overlap: f"{predictor_name(overlap)} (%)",
        "unknown_token_rate": "unknown tokens (%)",
        "mean_length": "mean length (words)",
    }
    style = results.palette[results.focus]
    panels = [Panel(f"S-F1 of {results.focus}", "sentence_f1", weight=2, style=style)]
    panels += [Panel(label, column, weight=2) for column, label in measures.items()]
    figure = bar_chart(rows.assign(row=rows["domain"], series=""), panels, {"": Style(NEUTRAL)})
    notes += vocabulary_note(rows)
    if rows["unknown_token_rate"].isna().any():
        notes.append("The unknown-token rate is n/a where the study has no vocabulary for it.")
    caption = (
        f"The S-F1 of {results.focus} on each domain, best first, beside the domain's lexical "
        f"overlap with {results.source}, its unknown tokens and its mean sentence length."
    )
    yield Part(figure, rows[[*_SCORE, *measures]], caption, notes + single_run_note(rows))


def scattered(results: Results) -> Iterator[Part]:
    """S-F1 against lexical overlap and against mean length."""
    rows = _domains(results)
    overlap, notes = lexical_overlap(rows)
    tests = select(results.table("correlations"), system=results.focus, source=results.source)
    tests = select(tests, factor=[overlap, "mean_length"])
    labels = {overlap: f"{predictor_name(overlap)} (%)", "mean_length": "mean length (words)"}
    against = [(key, label, _verdict(select(tests, factor=key))) for key, label in labels.items()]
    name, colour = f"S-F1 of {results.focus}", results.palette[results.focus].colour
    figure, unnamed = scatter_chart(rows, "sentence_f1", name, against, colour)
    undefined = tests[tests["rho"].isna()]
    notes += reasons(undefined, undefined["factor"].map(predictor_name)) + single_run_note(rows)
    if unnamed:
        notes.append(f"No room for these names, which the CSV has: {', '.join(unnamed)}.")
    caption = (
        f"The S-F1 of {results.focus} against each domain's lexical overlap with "
        f"{results.source}, and against its mean sentence length, with Spearman's ρ. "
        "Error bars are one standard deviation over seeds."
    )
    yield Part(figure, rows[[*_SCORE, overlap, "mean_length"]], caption, notes)


def lexical_overlap(domains: pd.DataFrame) -> tuple[str, list[str]]:
    """The paper's measure of lexical overlap, or with a note the one that needs no tags."""
    if domains["lexical_rule_instance_rate"].notna().any():
        return "lexical_rule_instance_rate", []
    reason = "Lexical rules need tags of one tag set on both sides, so word overlap stands in."
    return "word_instance_rate", [reason]


def _domains(results: Results) -> pd.DataFrame:
    system, source = results.focus, results.source
    reason = f"{system} has no score on any domain."
    rows = results.rows("domains", reason, system=system, source=source, correlated=True)
    if len(rows) < 2:
        raise Unsupported("There is one domain, and a trend across domains needs several.")
    return rows


def _verdict(test: pd.DataFrame) -> str:
    if test["rho"].isna().all():
        return "ρ is n/a"
    row = test.iloc[0]
    if pd.isna(row["partial_rho"]):
        return rho_text(row)
    return f"{rho_text(row)}\nlength partialled out: {rho_text(row, 'partial_')}"


def rho_text(test: Mapping[str, Any] | pd.Series, prefix: str = "") -> str:
    """A row of the correlations in words; the prefix ``partial_`` selects the partial one."""
    rho = f"{test[f'{prefix}rho']:z.2f}".replace("-", "−")
    return f"ρ = {rho} (p = {cell('p_value', test[f'{prefix}p_value'])})"


def domain_correlations(results: Results) -> Iterator[Part]:
    """What predicts S-F1, for the focus and for right-branching, which sees no words."""
    systems, source = [results.focus, "right"], results.source
    reason = f"{results.focus} has no score on any domain."
    rows = results.rows("correlations", reason, system=systems, source=source)
    blocks = [
        Block([*map(_correlation, tests.to_dict("records"))], system_name(system))
        for system in systems
        if len(tests := select(rows, system=system).dropna(subset="rho"))
    ]
    if not blocks:
        raise Unsupported(f"No predictor has a ρ. {' '.join(rows['note'].dropna().unique())}")
    test = ["95% interval", "p-value"]
    header = ["Predictor", "Domains", "ρ", *test, "Partial ρ", *test]
    caption = (
        f"Spearman's ρ across domains between S-F1 and each predictor, with {source} as the "
        "source. Partial ρ holds mean length fixed. P-values come from permutations, and are "
        "not corrected for the number of tests."
    )
    table = Tabular(header, [False] + [True] * 7, blocks)
    measured = rows[rows["points"] > 0]  # the study's own notes say why a factor has no rates
    names = measured["system"].map(system_name) + ": " + measured["factor"].map(predictor_name)
    domains = select(results.table("domains"), system=results.focus, correlated=True)
    yield Part(table, rows, caption, reasons(measured, names) + vocabulary_note(domains))


def _correlation(test: dict) -> list[Cell]:
    line = [Cell(predictor_name(test["factor"])), Cell(str(int(test["points"])))]
    for prefix in ("", "partial_"):
        low, high = test[f"{prefix}low"], test[f"{prefix}high"]
        interval = UNDEFINED if pd.isna(low) else f"[{low:z.2f}, {high:z.2f}]"
        line += [cell("rho", test[f"{prefix}rho"]), Cell(interval)]
        line.append(cell("p_value", test[f"{prefix}p_value"]))
    return line
