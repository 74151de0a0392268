"""A matrix of agreements, and the three panels of an error analysis."""

from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import finish, new_figure, wrap
from reports.charts.style import COLUMN_WIDTH, PAGE_WIDTH, SMALL_FONT_SIZE, Style

_CELL_HEIGHT, _MOST_LABELS = 0.24, 10


def matrix_chart(matrix: pd.DataFrame, label: str) -> Figure:
    """Percentages in shaded cells. An undefined one is left blank."""
    names = [wrap(name, 1.0) for name in matrix.index]
    height = len(names) * _CELL_HEIGHT
    figure = new_figure(COLUMN_WIDTH if len(names) <= 6 else PAGE_WIDTH, height)
    axes = figure.subplots()
    numbers = {"annot": True, "fmt": ".1f", "annot_kws": {"size": SMALL_FONT_SIZE}}
    shades = {"cmap": "Blues", "vmin": 0, "vmax": 100, "cbar": False, "linewidths": 0.5}
    sns.heatmap(matrix, ax=axes, xticklabels=names, yticklabels=names, **numbers, **shades)
    axes.set(xlabel="", ylabel="", title=label)
    axes.tick_params(length=0)
    axes.tick_params(axis="x", rotation=90)
    axes.tick_params(axis="y", rotation=0)
    finish(figure, [axes], height, {})
    return figure


def error_chart(frame: pd.DataFrame, styles: Mapping[str, Style]) -> Figure:
    """Recall of the commonest labels, S-F1 by length and F1 by width, for each ``system``."""
    figure = new_figure(PAGE_WIDTH, 1.5)
    bars, *lines = figure.subplots(1, 3, width_ratios=[1.2, 1, 1])
    look = {"hue": "system", "palette": {name: each.colour for name, each in styles.items()}}
    markers = {name: each.marker for name, each in styles.items()}
    labels = frame[frame["kind"] == "label"].groupby("system").head(_MOST_LABELS)
    labels = labels.assign(
        item=[f"{wrap(row.item, 0.8)} ({row.gold:,.0f})" for row in labels.itertuples()]
    )
    if len(labels):
        sns.barplot(labels, x="recall", y="item", ax=bars, legend=False, saturation=1, **look)
    bars.set(xlabel="recall", ylabel="label (gold phrases)", xlim=(0, 100))
    bars.tick_params(axis="y", length=0)
    bars.grid(axis="x")
    panels = [
        ("length", "sentence_f1", "sentence length", "S-F1"),
        ("width", "f1", "span width", "F1"),
    ]
    for axes, (kind, score, across, up) in zip(lines, panels, strict=True):
        if len(rows := frame[frame["kind"] == kind]):
            marks = {"style": "system", "markers": markers, "dashes": False, "clip_on": False}
            sns.lineplot(
                rows, x="mean_words", y=score, ax=axes, legend=False, mew=0, **look, **marks
            )
        axes.set(xlabel=f"{across} (words)", ylabel=up, ylim=(0, 100))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True))
        axes.grid(axis="y")
    key = {
        name: Line2D([], [], color=each.colour, marker=each.marker) for name, each in styles.items()
    }
    finish(figure, [bars], 1.5, key)
    return figure
