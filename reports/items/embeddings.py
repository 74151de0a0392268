"""Figures 7, 8 and 9: where a target's words get their vectors, and what that changes."""

from collections.abc import Iterator

import pandas as pd

from reports.charts.bars import Mark, Panel, bar_chart, share_chart
from reports.charts.style import Style, tints
from reports.items.item import Part, Results, select, single_run_note, some

_CONTRASTED = ["random", "direct"]
#: From dark to light, so that direct stands out from each strategy that it is contrasted with.
_SHADED = ["open", "random", "unknown", "standard", "direct"]
_ORIGINS = {
    "pretrained": "pretrained vector",
    "learned": "learned row",
    "random": "random row",
    "unknown": "<unk>",
}
_COLOURS = dict(zip(_ORIGINS.values(), ("#c5ced6", "#009e73", "#e69f00", "#2b3844"), strict=True))
_SCORE = ["system", "target", "embeddings", "perm", "sentence_f1", "sentence_f1_sd", "seeds"]
_RATES = (
    Mark("unknown_type_rate", "o", "unknown types", coloured=True),
    Mark("unknown_token_rate", "s", "unknown tokens", coloured=True),
)


def origins(results: Results) -> Iterator[Part]:
    """Figure 7."""
    system, rows = _coverage(results)
    rows = select(rows, embeddings=_contrasted(rows))
    counts = [
        (row["target"], f"{row['embeddings']}: {level}", name, row[f"{origin}_{level}"])
        for row in rows.to_dict("records")
        for level in ("types", "tokens")
        for origin, name in _ORIGINS.items()
    ]
    caption = (
        f"Where the words of each target get their vectors in {system}, under each embedding "
        "strategy: direct keeps the source's vocabulary, and random takes the target's."
    )
    # These words are usually too few to see.
    most = {origin: int(rows[f"{origin}_types"].max()) for origin in ("learned", "random")}
    few = (
        f"Word types in any one bar: at most {most['learned']:,} with a learned row, "
        f"and {most['random']:,} with a random one."
    )
    frame = pd.DataFrame(counts, columns=["row", "panel", "series", "count"])
    yield Part(share_chart(frame, _COLOURS), rows, caption, [few, *_strategy_notes(rows)])


def by_strategy(results: Results) -> Iterator[Part]:
    """Figure 8."""
    system, _ = _coverage(results)
    rows = _scores(results, system)
    reason = f"{system} parses each target under only one embedding strategy."
    rows = some(rows[rows["target"].duplicated(keep=False)], reason)
    frame = rows.assign(row=rows["domain"], series=rows["embeddings"])
    figure = bar_chart(frame, [Panel("S-F1", "sentence_f1")], _shades(results, system))
    caption = f"The S-F1 of {system} under each embedding strategy."
    yield Part(figure, rows[_SCORE], caption, _strategy_notes(rows) + single_run_note(rows))


def against_unknown_rates(results: Results) -> Iterator[Part]:
    """Figure 9."""
    system, coverage = _coverage(results)
    parsed = _scores(results, system)
    styles = _shades(results, system) | {"PERM": results.palette[system].outlined()}
    keys, rates = ["target", "embeddings"], [mark.column for mark in _RATES]
    parsed = select(parsed, embeddings=_contrasted(parsed)).drop(columns=rates, errors="ignore")
    parsed = parsed.merge(coverage[keys + rates], "left", on=keys)
    shuffled = results.scores(system=system, genre="all", perm=True)
    rows = pd.concat([parsed, shuffled[[*_SCORE, "domain"]]])
    frame = rows.assign(row=rows["domain"], series=rows["embeddings"].mask(rows["perm"], "PERM"))
    panels = [Panel("S-F1", "sentence_f1", weight=1.7), Panel("% unknown", marks=_RATES)]
    caption = (
        f"The S-F1 of {system} per embedding strategy and of its PERM baseline, with the shares "
        "of word types and tokens that lie outside each strategy's vocabulary."
    )
    notes = _strategy_notes(parsed) + single_run_note(parsed)
    yield Part(bar_chart(frame, panels, styles), rows[_SCORE + rates], caption, notes)


def _coverage(results: Results) -> tuple[str, pd.DataFrame]:
    """The focus, or else the first system with pretrained vectors, and its word counts."""
    rows = results.rows("coverage", "No system was parsed with a choice of word vectors.")
    system = min(rows["system"], key=lambda name: name != results.about.get("focus"))
    return system, select(rows, system=system)


def _scores(results: Results, system: str) -> pd.DataFrame:
    reason = f"{system} has no score on a target with gold trees."
    return results.rows("scores", reason, system=system, genre="all", perm=False)


def _shades(results: Results, system: str) -> dict[str, Style]:
    strategies = sorted(set(_scores(results, system)["embeddings"]), key=_SHADED.index)
    return tints(strategies, results.palette[system].colour)


def _contrasted(rows: pd.DataFrame) -> list[str]:
    """The two strategies that the paper contrasts, and any other that is a target's default."""
    present = [name for name in _CONTRASTED if name in set(rows["embeddings"])]
    return list(dict.fromkeys([*present, *select(rows, default=True)["embeddings"]]))


def _strategy_notes(rows: pd.DataFrame) -> list[str]:
    notes = []
    if "open" in set(rows["embeddings"]):
        notes.append(
            "The strategy open serves a target with no training split: it keeps the source's "
            "vocabulary, and scores any other word by its pretrained vector if it has one."
        )
    if len(rows) < rows["target"].nunique() * rows["embeddings"].nunique():
        notes.append(
            "A strategy is left out where it has no result: "
            "random, unknown and standard need a training split, and open is for the rest."
        )
    return notes
