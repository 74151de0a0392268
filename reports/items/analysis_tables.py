"""Tables 6, 7 and 8, the correlations across domains, and what the source lacks."""

from collections.abc import Iterator

import pandas as pd

from reports.items.item import Part, Results, Unsupported, reasons, select, vocabulary_note
from reports.names import FACTORS, UNDEFINED, predictor_name, system_name
from reports.tables.cells import Block, Cell, Table, cell

_SPLITS = {"train": "Train", "dev": "Dev", "test": "Test", "none": "In no split"}


def length_correlations(results: Results) -> Iterator[Part]:
    """Table 6."""
    reason = f"{results.focus} has no predictions for a target with gold trees."
    rows = results.rows("bucket_correlations", reason, system=results.focus)
    counts = [count for count in ("0", "1", "2", "all") if count in set(rows["unknown"])]
    rows = select(rows, unknown=counts)
    blocks = []
    for target, tests in rows.groupby("target", sort=False):
        tests = tests.set_index("unknown").reindex(counts)
        lines = [
            [Cell(name), Cell(label), *(cell(column, value) for value in tests[column])]
            for name, label, column in [(target, "ρ", "rho"), ("", "p-value", "p_value")]
        ]
        blocks.append(Block(lines))
    names = ["all sentences" if count == "all" else f"{count} unknown" for count in counts]
    table = Table(["Domain", "", *names], [False, False] + [True] * len(counts), blocks)
    caption = (
        f"Spearman's ρ between sentence length and the ratio of recognised to missed spans of "
        f"{results.focus}, for each number of unknown tokens, with its permutation p-value. "
        "The CSV also has the p-value from Student's t, which the paper reports."
    )
    undefined = rows[rows["rho"].isna()]
    notes = [
        f"{target}, {', '.join(group['unknown'])} unknown: {note}"
        for (target, note), group in undefined.groupby(["target", "note"], sort=False)
    ]
    if len(rows) < len(blocks) * len(counts):
        notes.append("Unknown tokens are n/a for a domain with no vocabulary to count them under.")
    yield Part(table, rows, caption, notes)


def corpus_sizes(results: Results) -> Iterator[Part]:
    """Tables 7 and 8, with genres down the page so that any number of them fits."""
    rows = results.rows("corpus_stats", "The study has no corpus statistics.")
    splits = {split: name for split, name in _SPLITS.items() if split in set(rows["split"])}
    blocks = []
    for target, stats in rows.groupby("target", sort=False):
        lines: list[list[Cell]] = []
        # The total of one genre would only repeat it.
        stats = stats if stats["genre"].nunique() != 2 else stats[stats["genre"] != "all"]
        for genre, counts in stats.groupby("genre", sort=False):
            sentences = dict(zip(counts["split"], counts["sentences"], strict=True))
            total = counts["sentences"].sum()
            line = [Cell("" if lines else target), Cell(genre)]
            line += [Cell(f"{sentences[each]:,}" if each in sentences else "") for each in splits]
            length = cell("mean_length", counts["tokens"].sum() / total)
            lines.append([*line, Cell(f"{total:,}"), length])
        blocks.append(Block(lines))
    header = ["Target", "Genre", *splits.values(), "Total", "Mean length"]
    table = Table(header, [False, False] + [True] * (len(header) - 2), blocks)
    yield Part(table, rows, "Sentences in each genre and split, those of one word included.")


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
    table = Table(header, [False] + [True] * 7, blocks)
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


def uncovered(results: Results) -> Iterator[Part]:
    """The most frequent words and rules of each target that the source lacks."""
    source = results.source
    rows = results.rows("uncovered", f"No target has a word or rule that {source} lacks.")
    blocks = []
    for target, items in rows.groupby("target", sort=False):
        lines: list[list[Cell]] = []
        for factor, ranked in items.groupby("factor", sort=False):
            top = ranked.head(8 if factor == "word" else 3)
            listed = "; ".join(f"{row['item']} ({row['count']})" for row in top.to_dict("records"))
            lines.append([Cell("" if lines else target), Cell(FACTORS[factor]), Cell(listed)])
        blocks.append(Block(lines))
    table = Table(["Domain", "Kind", "Items (count)"], [False] * 3, blocks)
    yield Part(table, rows, f"The most frequent words and rules that never occur in {source}.")
