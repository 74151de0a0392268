"""A change in score as steps from one domain's score to another's."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import finish, new_figure, wrap
from reports.charts.style import COLUMN_WIDTH, INK, NEUTRAL, PAGE_WIDTH, SMALL_FONT_SIZE
from reports.names import PARTS

_COLOURS = {"lowers the score": "#d55e00", "raises it": "#0072b2", "unexplained": "#b5b5b5"}
_ROW = 0.16


def waterfall_chart(panels: Sequence[tuple[str, pd.DataFrame]], score: str) -> Figure:
    """A titled panel for each frame of one total and its parts, all on one scale."""
    columns = min(len(panels), 2)
    rows, height = math.ceil(len(panels) / columns), _ROW * (max(len(f) for _, f in panels) + 1)
    figure = new_figure(COLUMN_WIDTH if columns == 1 else PAGE_WIDTH, rows * (height + 0.4))
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw={"wspace": 0.08})
    ends = np.concatenate(
        [_draw(a, frame) for a, (_, frame) in zip(grid.flat, panels, strict=False)]
    )
    margin = max(np.ptp(ends), 1) / 25
    for axes, (title, _) in zip(grid.flat, panels, strict=False):
        axes.set(
            xlim=(ends.min() - margin, ends.max() + margin), title=wrap(title, 2), xlabel=score
        )
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    legend = {name: Patch(color=colour) for name, colour in list(_COLOURS.items())[:2]}
    finish(
        figure,
        grid[:, 0],
        rows * height,
        {**legend, "95% interval": Line2D([], [], color=INK, lw=0.7)},
    )
    return figure


def _draw(axes: Axes, frame: pd.DataFrame) -> np.ndarray:
    """Draw one waterfall, and return how far its marks reach."""
    (total,) = frame[frame["factor"] == "total"].itertuples()
    parts = frame[frame["factor"] != "total"]
    points, places = parts["points"].to_numpy(float), np.arange(len(parts) + 2)
    levels = total.base_f1 + np.append(0, points.cumsum())
    kinds = np.where(parts["factor"] == "unexplained", 2, points > 0)
    colours = np.take([*_COLOURS.values()], kinds)
    bars = axes.barh(places[1:-1], points, 0.7, levels[:-1], color=colours)
    bounds = levels[:-1] + parts[["low", "high"]].to_numpy(float).T
    axes.hlines(places[1:-1], *bounds, color=INK, linewidth=0.7)
    axes.vlines(levels, places[:-1], places[1:], color=NEUTRAL, linewidth=0.4)
    axes.plot(levels[[0, -1]], places[[0, -1]], "o", color=NEUTRAL)
    names = [wrap(total.base, 1), *parts["factor"].replace(PARTS), wrap(total.target, 1)]
    texts = [f"{levels[0]:.1f}", *(f"{each:+z.1f}" for each in points), f"{levels[-1]:.1f}"]
    axes.set_yticks(places, names)
    if "link" in parts:  # a bar may be too short to click, so its name opens too
        for bar, name, url in zip(bars, axes.get_yticklabels()[1:], parts["link"], strict=False):
            bar.set_url(url)
            name.set_url(url)
    values = axes.secondary_yaxis("right")
    values.set_yticks(places, [text.replace("-", "−") for text in texts], size=SMALL_FONT_SIZE)
    values.spines["right"].set_visible(False)
    for side in (axes, values):
        side.tick_params(axis="y", length=0)
        for label in side.get_yticklabels()[:: len(places) - 1]:
            label.set_fontweight("bold")
    axes.set_ylim(len(places) - 0.5, -0.5)
    axes.grid(axis="x")
    return np.append(levels, bounds)
