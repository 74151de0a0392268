"""Figures 6 and 12: recognised over missed spans, by length and unknown tokens."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reports.charts.lines import FEW_SENTENCES, ratio_chart
from reports.items.item import Part, Results, pages, select, vocabulary_note
from reports.names import link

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
    linked = [
        (title, frame.assign(link=[*map(_link, frame.itertuples())])) for title, frame in panels
    ]
    return Part(ratio_chart(linked), rows, f"{caption} {_KEY}", notes, name)


def _link(bucket: Any) -> str:
    unknown = {} if bucket.unknown == "all" else {"unknown": bucket.unknown}
    lengths = {"min": int(bucket.min_length), "max": int(bucket.max_length)}
    return link(domain=bucket.target, system=bucket.system, **lengths, **unknown)
