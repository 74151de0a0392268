"""Scatter plots whose points are named, with names that keep clear of each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import finish, new_figure, wrap
from reports.charts.style import COLUMN_WIDTH, PAGE_WIDTH, SMALL_FONT_SIZE

_FEW_POINTS = 10


def scatter_chart(
    frame: pd.DataFrame, y: str, name: str, against: Sequence[tuple[str, str, str]], colour: str
) -> tuple[Figure, list[str]]:
    """``y`` against each column, with its label and title; and the domains that got no name."""
    # Many names need the page's whole width, so their panels stand one above the other.
    crowded = len(frame) > _FEW_POINTS
    rows, columns, height = (len(against), 1, 2.9) if crowded else (1, len(against), 1.9)
    figure = new_figure(PAGE_WIDTH if crowded or columns > 1 else COLUMN_WIDTH, rows * height)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes in grid[:, 0]:
        axes.set_ylabel(wrap(name, height))
    low, high = (frame[y] + sign * frame[f"{y}_sd"] for sign in (-1, 1))
    for axes, (x, label, title) in zip(grid.flat, against, strict=True):
        axes.vlines(frame[x], low, high, color=colour, linewidth=0.7, alpha=0.6)
        axes.plot(frame[x], frame[y], "o", color=colour)
        axes.margins(0.09 if crowded else 0.14, 0.07)
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
        axes.set(xlabel=label, title=title)
    finish(figure, grid[:, 0], rows * height, {})
    unnamed = []
    for axes, (x, _, _) in zip(grid.flat, against, strict=True):
        if len(shown := frame.dropna(subset=[x, y])):
            points = shown[[x, y, f"{y}_sd"]].fillna(0).to_numpy(float).T
            unnamed += _name_points(axes, shown["domain"], points)
    return figure, list(dict.fromkeys(unnamed))


def _name_points(axes: Axes, names: pd.Series, points: np.ndarray) -> list[str]:
    """Name each point where no point, error bar or name is; return the names that had no room."""
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    x, y, reach = points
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
