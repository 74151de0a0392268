"""Figures 1, 2 and 10: S-F1 per domain and system."""

from collections.abc import Iterator

import pandas as pd

from reports.charts.bars import Mark, Panel, bar_chart
from reports.items.item import Part, Results, select, single_run_note, some
from reports.names import HEADINGS, PUBLISHED, system_name
from reports.plots import SEEDS, named_on_the_axis

_TEST_LENGTH = Mark("mean_length", "s", "mean test length", per_row=True)
_TRAINING_LENGTH = Mark("train_mean_length", "o", "mean training length", coloured=True)
_PUBLISHED = Mark("published_sentence_f1", "D", "published S-F1")


def by_target(results: Results) -> Iterator[Part]:
    """Figure 1."""
    scores = _beside_right_branching(results.scores(genre="all"))
    shown = some(scores[scores["role"] != "l10"], "The study has only L10 systems.")
    yield _chart(
        results, shown, f"{HEADINGS[results.score]} on each domain, and its mean sentence length."
    )


def by_training_length(results: Results) -> Iterator[Part]:
    """Figure 2."""
    scores = results.scores(genre="all")
    short = some(select(scores, role="l10"), "The study has no system with the role l10.")
    compared = scores["role"].isin(["in-domain", "l10"]) | (scores["system"] == results.focus)
    caption = (
        f"{results.focus} against parsers trained on the target itself, with the mean lengths "
        "of the training and test sentences. L10 training sentences have at most 10 words."
    )
    shown = select(scores[compared], target=list(short["target"]))
    yield _chart(results, shown, caption, _TRAINING_LENGTH)


def by_genre(results: Results) -> Iterator[Part]:
    """Figure 10."""
    scores = _beside_right_branching(results.scores())
    genres = some(scores[scores["genre"] != "all"], "No target has several genres.")
    finest = scores[(scores["genre"] != "all") | ~scores["target"].isin(genres["target"])]
    yield _chart(
        results, finest, f"{HEADINGS[results.score]} on each domain, and its mean sentence length."
    )


def _beside_right_branching(scores: pd.DataFrame) -> pd.DataFrame:
    """Only the strongest baseline, unless baselines are all there is."""
    parsers = scores["role"] != "baseline"
    return scores[parsers | (scores["system"] == "right")] if parsers.any() else scores


def _chart(results: Results, rows: pd.DataFrame, caption: str, *lengths: Mark) -> Part:
    score = results.score
    marks = [SEEDS, _PUBLISHED] if score == "sentence_f1" else [SEEDS]
    panels = [
        Panel(HEADINGS[score], score, marks, weight=2.4, zoom=True),
        Panel("words", None, [_TEST_LENGTH, *lengths], weight=0.7),
    ]
    styles = {system_name(name): results.palette[name] for name in results.in_order(rows["system"])}
    frame = rows.assign(row=rows["domain"], series=rows["system"].map(system_name))
    keys = ["system", "target", "genre"]
    runs = select(results.table("runs"), default=True).groupby(keys)[score].agg(list)
    frame = (
        frame.join(runs[runs.map(len) > 1].rename("runs"), on=keys)
        if len(runs)
        else frame.assign(runs=None)
    )
    notes = single_run_note(rows) if (rows["seeds"] > 1).any() else []
    if len(rows) < rows["domain"].nunique() * len(styles):
        notes.append("A system is left out of a domain on which it has no result.")
    if rows[_PUBLISHED.column].notna().any():
        notes.append(PUBLISHED)
    columns = ["system", "target", "genre", score, f"{score}_sd", "seeds"]
    columns += [mark.column for panel in panels for mark in panel.marks if mark is not SEEDS]
    if rows["domain"].nunique() == 1 and not lengths:
        palette = named_on_the_axis(results.palette)
        styles = {system_name(name): palette[name] for name in results.in_order(rows["system"])}
        frame, panels = frame.assign(row=frame["series"]), panels[:1]
        name, length = rows[["domain", "mean_length"]].iloc[0]
        caption = f"{HEADINGS[score]} on {name}, whose mean sentence has {length:.1f} words."
    return Part(bar_chart(frame, panels, styles), rows[columns], caption, notes)
