"""Figures 6 and 12, and Table 6: recognised over missed spans, by length and unknown tokens."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reports.charts.points import FEW_SENTENCES, ratio_chart
from reports.items.item import Part, Results, grouped, pages, select, vocabulary_note
from reports.names import link
from reports.tables import Cell, cell

_BINNINGS = {"range": "length ranges", "length": "single lengths"}
_KEY = (
    "Each colour is a number of unknown tokens in the sentence. A dot's area is its number of "
    f"sentences, and lines pass over those with fewer than {FEW_SENTENCES}. Span counts are means "
    "over seeds. Below the dotted line, most gold spans are missed."
)


def on_farthest(results: Results) -> Iterator[Part]:
    """Figure 6."""
    rows = select(_buckets(results), binning="range")
    target = results.farthest(rows["target"].unique())
    rows = select(rows, target=target)
    caption = f"Gold spans of {target} that {results.focus} recognises, over those it misses."
    yield _part([(target, rows)], caption, "")


def on_every_target(results: Results) -> Iterator[Part]:
    """Figure 12."""
    rows = _buckets(results)
    caption = f"Gold spans that {results.focus} recognises, over those it misses."
    binnings = {each: _BINNINGS[each] for each in rows["binning"].unique()}
    if rows["target"].nunique() == 1 and "length" in binnings:  # Figure 6 then has the ranges
        del binnings["range"]
    for name, targets in pages(list(rows["target"].unique()), 8 // len(binnings)):
        panels = [
            (f"{target}: {title}", select(rows, target=target, binning=binning))
            for target in targets
            for binning, title in binnings.items()
        ]
        yield _part(panels, caption, name)


def _buckets(results: Results) -> pd.DataFrame:
    reason = f"{results.focus} has no predictions for a domain with gold trees."
    return results.rows("buckets", reason, system=results.focus)


def _part(panels: list[tuple[str, pd.DataFrame]], caption: str, name: str) -> Part:
    rows = pd.concat(frame for _, frame in panels)
    empty = (rows["sentences"] == 0).sum()
    flawless = rows["ratio"].isna().sum() - empty
    notes = []
    if empty or flawless:
        notes.append(
            f"A ratio that is n/a has no dot. Of {len(rows)} buckets, empty: {empty}; "
            f"with no missed span: {flawless}."
        )
    notes += vocabulary_note(rows)
    linked = [(title, each.assign(link=[*map(_link, each.itertuples())])) for title, each in panels]
    return Part(ratio_chart(linked), rows, f"{caption} {_KEY}", notes, name)


def _link(bucket: Any) -> str:
    unknown = {} if bucket.unknown == "all" else {"unknown": bucket.unknown}
    lengths = {"min": int(bucket.min_length), "max": int(bucket.max_length)}
    return link(domain=bucket.target, system=bucket.system, **lengths, **unknown)


def length_correlations(results: Results) -> Iterator[Part]:
    """Table 6."""
    reason = f"{results.focus} has no predictions for a target with gold trees."
    rows = results.rows("bucket_correlations", reason, system=results.focus)
    counts = [count for count in ("0", "1", "2", "all") if count in set(rows["unknown"])]
    rows = select(rows, unknown=counts)
    lines = []
    for target, tests in rows.groupby("target", sort=False):
        tests = tests.set_index("unknown").reindex(counts)
        for label, key in [("ρ", "rho"), ("p-value", "p_value")]:
            lines.append([Cell(target), Cell(label), *(cell(key, each) for each in tests[key])])
    names = ["all sentences" if count == "all" else f"{count} unknown" for count in counts]
    table = grouped(["Domain", ""], names, lines)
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
    if len(rows) < len(table.blocks) * len(counts):
        notes.append("Unknown tokens are n/a for a domain with no vocabulary to count them under.")
    yield Part(table, rows, caption, notes)
