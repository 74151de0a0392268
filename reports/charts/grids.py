"""Matrices of shaded cells, and the panels of an error analysis."""

from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import finish, new_figure, text_width, wrap
from reports.charts.style import COLUMN_WIDTH, PAGE_WIDTH, SMALL_FONT_SIZE, Style
from reports.names import NO_FAULT, error_rate

_ROW_HEIGHT, _LINES_HEIGHT, _MOST_LABELS = 0.15, 1.3, 12


def heat_maps(matrices: Mapping[str, pd.DataFrame], row_height: float, decimals: int) -> Figure:
    """Titled matrices of percentages, one above the other. An undefined one is left blank."""
    heights = [len(each) * row_height for each in matrices.values()]
    is_narrow = all(each.shape[1] <= 6 for each in matrices.values())
    figure = new_figure(COLUMN_WIDTH if is_narrow else PAGE_WIDTH, sum(heights))
    grid = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, matrix) in zip(grid, matrices.items(), strict=True):
        _shade(axes, matrix, title, decimals, 100)
    finish(figure, grid, sum(heights), {})
    return figure


def _shade(axes: Axes, matrix: pd.DataFrame, title: str, decimals: int, top: float | None) -> None:
    numbers = {"annot": True, "fmt": f".{decimals}f", "annot_kws": {"size": SMALL_FONT_SIZE}}
    shades = {"cmap": "Blues", "vmin": 0, "vmax": top, "cbar": False, "linewidths": 0.5}
    rows = [wrap(str(each), 2.2) for each in matrix.index]
    room = axes.figure.bbox.width / axes.figure.dpi - max(map(text_width, rows)) - 0.1
    columns = [wrap(str(each), 1.0) for each in matrix.columns]
    stacked = [each.replace(" ", "\n") for each in columns]
    is_level = max(text_width(each, SMALL_FONT_SIZE) for each in stacked) <= room / len(columns)
    columns = stacked if is_level else columns
    sns.heatmap(matrix, ax=axes, xticklabels=columns, yticklabels=rows, **numbers, **shades)
    axes.set(xlabel="", ylabel="", title=title)
    axes.tick_params(length=0)
    axes.tick_params(axis="x", rotation=0 if is_level else 90, labelsize=SMALL_FONT_SIZE)
    axes.tick_params(axis="y", rotation=0)


def error_chart(frame: pd.DataFrame, styles: Mapping[str, Style]) -> Figure:
    """Errors by type and recall by label for each ``system``, and lines for those in ``styles``."""
    maps, (rate, per) = {}, error_rate(frame)
    for kind, values, title in (
        ("type", rate, f"errors {per}"),
        ("label", "recall", "recall of the commonest labels"),
    ):
        if len(rows := frame[(frame["kind"] == kind) & ~frame["item"].isin(NO_FAULT)]):
            matrix = rows.pivot(index="system", columns="item", values=values).astype(float)
            maps[title] = matrix.loc[rows["system"].unique(), rows["item"].unique()[:_MOST_LABELS]]
    heights = [len(each) * _ROW_HEIGHT for each in maps.values()]
    if styles:
        heights.append(_LINES_HEIGHT)
    figure = new_figure(PAGE_WIDTH, sum(heights))
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    column = [figure.add_subplot(grid[at, :]) for at in range(len(maps))]
    for axes, (title, matrix) in zip(column, maps.items(), strict=True):
        _shade(axes, matrix, title, 1, 100 if "recall" in title else None)
    look = {"hue": "system", "palette": {name: each.colour for name, each in styles.items()}}
    look |= {"style": "system", "markers": {name: each.marker for name, each in styles.items()}}
    panels = [
        ("length", "sentence_f1", "sentence length", "S-F1"),
        ("width", "f1", "span width", "F1"),
    ]
    for at, (kind, score, across, up) in enumerate(panels if styles else ()):
        axes = figure.add_subplot(grid[-1, at])
        if at == 0:
            column.append(axes)
        if len(rows := frame[frame["kind"] == kind]):
            marks = {"dashes": False, "clip_on": False, "legend": False, "mew": 0}
            sns.lineplot(rows, x="mean_words", y=score, ax=axes, **look, **marks)
        axes.set(xlabel=f"{across} (words)", ylabel=up)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True))
        axes.grid(axis="y")
    key = {name: Line2D([], [], color=s.colour, marker=s.marker) for name, s in styles.items()}
    finish(figure, column, sum(heights), key)
    return figure
