"""A change in score as steps from one domain's score to another's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import finish, panel_grid, wrap
from reports.charts.style import INK, NEUTRAL, SMALL_FONT_SIZE
from reports.names import PARTS

_LOWERS, _RAISES, _UNEXPLAINED = "#d55e00", "#0072b2", "#b5b5b5"
_ROW = 0.16


def waterfall_chart(panels: Sequence[tuple[str, pd.DataFrame]], score: str) -> Figure:
    """A titled panel for each frame of one total and its parts, all on one scale."""
    height = _ROW * (max(len(frame) for _, frame in panels) + 1)
    figure, grid = panel_grid(len(panels), 2, height + 0.4, gridspec_kw={"wspace": 0.08})
    ends: list[float] = []
    for axes, (title, frame) in zip(grid.flat, panels, strict=False):
        ends.extend(_draw(axes, frame))
        axes.set(title=wrap(title, 2), xlabel=score)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
    margin = max(np.ptp(ends), 1) / 25
    for axes in grid.flat:
        axes.set_xlim(min(ends) - margin, max(ends) + margin)
    legend = {
        "lowers the score": Patch(color=_LOWERS),
        "raises it": Patch(color=_RAISES),
        "95% interval": Line2D([], [], color=INK, lw=0.7),
    }
    finish(figure, grid[:, 0], len(grid) * height, legend)
    return figure


def _draw(axes: Axes, frame: pd.DataFrame) -> np.ndarray:
    """Draw one waterfall, and return how far its marks reach."""
    (total,) = frame[frame["factor"] == "total"].itertuples()
    parts = frame[frame["factor"] != "total"]
    points, places = parts["points"].to_numpy(float), np.arange(len(parts) + 2)
    levels = total.base_f1 + np.append(0, points.cumsum())
    colours = np.where(points > 0, _RAISES, _LOWERS)
    colours[parts["factor"] == "unexplained"] = _UNEXPLAINED
    bars = axes.barh(places[1:-1], points, 0.7, levels[:-1], color=colours)
    bounds = levels[:-1] + parts[["low", "high"]].to_numpy(float).T
    axes.hlines(places[1:-1], *bounds, color=INK, linewidth=0.7)
    axes.vlines(levels, places[:-1], places[1:], color=NEUTRAL, linewidth=0.4)
    axes.plot(levels[[0, -1]], places[[0, -1]], "o", color=NEUTRAL)
    names = [wrap(total.base, 1), *parts["factor"].replace(PARTS), wrap(total.target, 1)]
    texts = [f"{levels[0]:.1f}", *(f"{each:+z.1f}" for each in points), f"{levels[-1]:.1f}"]
    axes.set_yticks(places, names)
    # A bar may be too short to click, so its name opens too.
    links = parts.get("points_link", ())
    for bar, name, url in zip(bars, axes.get_yticklabels()[1:], links, strict=False):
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
