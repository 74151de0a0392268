"""Scatter plots whose points are named, with names that keep clear of each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import finish, new_figure, wrap
from reports.charts.style import COLUMN_WIDTH, PAGE_WIDTH, SMALL_FONT_SIZE, Style

_FEW_POINTS = 10


@dataclass(frozen=True)
class Axis:
    """A column to plot against, with the axis label and the panel's title."""

    column: str
    label: str
    title: str = ""


def scatter_chart(
    frame: pd.DataFrame, y: Axis, against: Sequence[Axis], style: Style
) -> tuple[Figure, list[str]]:
    """A panel for each axis in ``against``, and the domains that had no room for their name."""
    # Many names need the page's whole width, so their panels stand one above the other.
    crowded = len(frame) > _FEW_POINTS
    rows, columns, height = (len(against), 1, 2.9) if crowded else (1, len(against), 1.9)
    figure = new_figure(PAGE_WIDTH if crowded or columns > 1 else COLUMN_WIDTH, rows * height)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    panels = grid.flatten()
    for axes in grid[:, 0]:
        axes.set_ylabel(wrap(y.label, height))
    for axes, x in zip(panels, against, strict=True):
        low, high = (frame[y.column] + sign * frame[f"{y.column}_sd"] for sign in (-1, 1))
        axes.vlines(frame[x.column], low, high, color=style.colour, linewidth=0.7, alpha=0.6)
        axes.plot(frame[x.column], frame[y.column], "o", color=style.colour)
        axes.margins(0.09 if crowded else 0.14, 0.07)
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
        axes.set(xlabel=x.label, title=x.title)
    finish(figure, grid[:, 0], rows * height, {})
    unnamed = []
    for axes, x in zip(panels, against, strict=True):
        shown = frame.dropna(subset=[x.column, y.column])
        points = shown[[x.column, y.column]].to_numpy(float)
        reach = np.nan_to_num(shown[f"{y.column}_sd"].to_numpy(float))
        unnamed += _name_points(axes, points, reach, shown["domain"])
    return figure, list(dict.fromkeys(unnamed))


def _name_points(axes: Axes, points: np.ndarray, reach: np.ndarray, names: pd.Series) -> list[str]:
    """Name each point where no point, error bar or name is; return the names that had no room."""
    if not len(points):
        return []
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    x, y = points.T
    places, *_ = textalloc.allocate(
        axes,
        x,
        y,
        [wrap(name, 1.1) for name in names],
        x_scatter=x,
        y_scatter=y,
        x_lines=np.transpose([x, x]).tolist(),
        y_lines=np.transpose([y - reach, y + reach]).tolist(),
        textsize=SMALL_FONT_SIZE,
        margin=0.006,
        min_distance=0.01,
        max_distance=0.3,
        linecolor="#666666",
        linewidth=0.4,
        draw_all=False,
        avoid_label_lines_overlap=True,
    )
    return [name for name, place in zip(names, places, strict=True) if place is None]
