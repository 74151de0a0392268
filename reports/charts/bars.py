"""Horizontal bars: panels that share named rows, stacked shares, and waterfalls.

Rows run down the page, so names stay level and never collide, however many there are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from reports.charts.canvas import LINE_HEIGHT, finish, new_figure, panel_grid, text_width, wrap
from reports.charts.style import COLUMN_WIDTH, INK, NEUTRAL, PAGE_WIDTH, SMALL_FONT_SIZE, Style
from reports.names import PARTS, UNDEFINED

# Inches. Where bars would make a figure taller than _TALL, each becomes a dot.
_BAR, _DOT, _GAP, _TALL = 0.125, 0.03, 0.07, 5.0
_NAME_WIDTH, _PANEL_WIDTH, _VALUE_WIDTH = 1.15, 0.62, 0.32
_DASHES = (0, (3, 1))
_CROWDED = 0.7
OVER_SEEDS = "± 1 s.d. over seeds"
_LOWERS, _RAISES, _UNEXPLAINED = "#d55e00", "#0072b2", "#b5b5b5"
_STEP = 0.16


@dataclass(frozen=True)
class Mark:
    """A column as markers, if it is there: white or in each series' colour. Cells may be lists.

    ``on_bars`` leaves the markers out where the bars themselves have become dots.
    """

    column: str
    marker: str
    label: str = ""
    coloured: bool = False
    per_row: bool = False
    size: float = 13
    on_bars: bool = False


@dataclass(frozen=True)
class Panel:
    """One axis. ``X_sd``, or else ``X_low`` and ``X_high``, give column ``X`` error bars.

    ``weight`` is the panel's least width, in units of the narrowest that holds an axis.
    ``lines`` maps series to a value drawn across all rows. ``style`` overrides the series' own.
    ``values`` is a column to write out in a panel without bars. With ``zoom``, bars that are all
    nearly as long become dots, on an axis that need not start at zero.
    """

    label: str
    bars: str | None = None
    marks: Sequence[Mark] = ()
    title: str = ""
    limits: tuple[float, float] | None = None
    weight: float = 1
    lines: Mapping[str, float] = field(default_factory=dict)
    style: Style | None = None
    values: str | None = None
    zoom: bool = False


def bar_chart(
    frame: pd.DataFrame,
    panels: Sequence[Panel],
    styles: Mapping[str, Style],
    *,
    errors: str = OVER_SEEDS,
    lines: str = "",
) -> Figure:
    """Draw a frame with the columns ``row`` and ``series``, which ``styles`` orders.

    If it has the column ``panel``, each panel shows the rows with its title. ``errors`` and
    ``lines`` say what error bars and lines stand for.
    """
    frame = frame[frame["series"].isin(styles)]
    names = {row: wrap(row, _NAME_WIDTH) for row in frame["row"].unique()}
    keys = ["row", "series"]
    slots = frame[keys].drop_duplicates(ignore_index=True)
    dense = len(slots) > len(names) and len(slots) * _BAR + len(names) * _GAP > _TALL
    scores = [frame[each.bars].dropna() for each in panels if each.zoom]
    dots = dense or any(len(each) > 2 and each.min() > _CROWDED * each.max() for each in scores)
    step = min(_DOT, 0.2 / len(styles)) if dense else _BAR
    slots, centres, height = _placed(slots, names, list(styles), step)
    name_width, weights = max(map(text_width, names.values())), [each.weight for each in panels]
    is_narrow = name_width + _PANEL_WIDTH * sum(weights) <= COLUMN_WIDTH - 0.2 and not dense
    figure = new_figure(COLUMN_WIDTH if is_narrow else PAGE_WIDTH, height)
    unit = (figure.get_figwidth() - name_width - 0.12 * len(panels)) / sum(weights)
    (grid,) = figure.subplots(1, len(panels), width_ratios=weights, sharey=True, squeeze=False)

    # A series needs no entry if its name stands on the axis.
    named = set(slots["series"][slots["series"] != slots["row"]]) - {""}
    legend: dict[str, Artist] = {
        name: _key(style.marker, style.fill) if dots else Patch(**style.paint)
        for name, style in styles.items()
        if name in named
    }
    for axes, panel in zip(grid, panels, strict=True):
        own = frame[frame["panel"] == panel.title] if "panel" in frame else frame
        cells = slots.merge(own.drop_duplicates(keys), "left", on=keys)
        looks = dict.fromkeys(styles, panel.style) if panel.style else styles
        legend |= _draw(axes, cells, panel, looks, dots, errors)
        for name, value in panel.lines.items():
            axes.axvline(value, color=looks[name].colour, linestyle=_DASHES, zorder=0.9)
            legend[lines] = Line2D([], [], color=INK, linestyle=_DASHES)
        _scale(axes, cells, panel, unit * panel.weight, not dense, dots and panel.zoom)
        axes.set_yticks(centres, names.values())
        axes.set(ylim=(height, 0), ylabel="")
        axes.tick_params(axis="y", length=0)
        axes.grid(dots, axis="y")
    finish(figure, grid[:1], height, legend)
    return figure


def _placed(
    slots: pd.DataFrame, names: Mapping[str, str], series: list[str], step: float
) -> tuple[pd.DataFrame, pd.Series, float]:
    """The slots with their places in inches, each row's centre, and the height of all."""
    slots = slots.sort_values("series", key=lambda each: each.map(series.index), kind="stable")
    rows = slots.groupby("row")["series"]
    lines = np.array([name.count("\n") + 1 for name in names.values()])
    heights = np.maximum(rows.size()[list(names)] * step + _GAP, lines * LINE_HEIGHT + 0.03)
    centres = heights.cumsum() - heights / 2
    offsets = (rows.cumcount() - (rows.transform("size") - 1) / 2) * step
    centre = slots["row"].map(centres)
    return slots.assign(centre=centre, y=centre + offsets), centres, heights.sum()


def _extent(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    """Both ends of each error bar."""
    if f"{column}_sd" in cells:
        return pd.DataFrame({s: cells[column] + s * cells[f"{column}_sd"] for s in (-1, 1)})
    return cells.reindex(columns=[f"{column}_low", f"{column}_high"])


def _key(marker: str, fill: str, size: float = 13) -> Line2D:
    return Line2D([], [], marker=marker, ls="", mec=INK, mfc=fill, ms=size**0.5, mew=0.5)


def _draw(
    axes: Axes,
    cells: pd.DataFrame,
    panel: Panel,
    styles: Mapping[str, Style],
    dots: bool,
    errors: str,
) -> dict[str, Artist]:
    """Draw bars, error bars and markers, and return what the legend must explain."""
    legend: dict[str, Artist] = {}
    points = {"ax": axes, "edgecolor": INK, "linewidth": 0.5, "zorder": 4, "clip_on": False}
    for name, group in cells.groupby("series", sort=False):
        style = styles[name]
        if panel.bars and dots:
            look = {"marker": style.marker, "color": style.fill, "s": 16}
            sns.scatterplot(group, x=panel.bars, y="y", **look, **points)
        elif panel.bars:
            axes.barh(group["y"], group[panel.bars].astype(float), 0.92 * _BAR, **style.paint)
    for column in filter(None, [panel.bars, *(mark.column for mark in panel.marks)]):
        if (ends := _extent(cells, column).astype(float)).notna().any(axis=None):
            axes.hlines(cells["y"], *ends.to_numpy().T, color=INK, linewidth=0.7, zorder=3)
            legend[errors] = Line2D([], [], color=INK, linewidth=0.7)
    for mark in (each for each in panel.marks if each.column in cells):
        shown = cells.explode(mark.column).dropna(subset=mark.column).astype({mark.column: float})
        shown = shown.drop_duplicates("row").eval("y = centre") if mark.per_row else shown
        if len(shown) and not (dots and mark.on_bars):
            fills = {name: each.fill if mark.coloured else "white" for name, each in styles.items()}
            look = {"marker": mark.marker, "s": mark.size, "palette": fills, "legend": False}
            sns.scatterplot(shown, x=mark.column, y="y", hue="series", **look, **points)
            if mark.label:
                legend[mark.label] = _key(mark.marker, "white", mark.size)
    return legend


def _scale(
    axes: Axes, cells: pd.DataFrame, panel: Panel, inches: float, values: bool, zoomed: bool
) -> None:
    """Give the axis its limits, and list the bars' values down its right edge."""
    low, high = axes.dataLim.intervalx
    if not zoomed:
        low, high = min(0, low), max(0, high)
    margin = 0.06 * (high - low) or 1
    low, high = panel.limits or (low - margin if low < 0 or zoomed else low, high + margin)
    steps = MaxNLocator(min(max(int(inches / 0.35), 2), 6), steps=[1, 2, 5])
    axes.set_xticks([tick for tick in steps.tick_values(low, high) if low <= tick <= high])
    if values and (column := panel.bars or panel.values):
        high += (high - low) * _VALUE_WIDTH / max(inches - _VALUE_WIDTH, 0.3)
        for y, value in zip(cells["y"], cells[column], strict=True):
            text = UNDEFINED if pd.isna(value) else f"{value:z.{1 if panel.bars else 2}f}"
            text = text.replace("-", "−")
            axes.text(high, y, text, size=SMALL_FONT_SIZE, ha="right", va="center_baseline")
    if low < 0:
        axes.axvline(0, color=INK, linewidth=0.6)
    axes.set(xlim=(low, high), xlabel=wrap(panel.label, inches), title=wrap(panel.title, inches))
    axes.grid(axis="x")


def share_chart(frame: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """For each ``panel`` and ``row``, the share of ``count`` that each ``series`` has."""
    # All rows are as tall as the tallest name, so names get more width than beside bars.
    names = {row: wrap(row, 2 * _NAME_WIDTH) for row in frame["row"].unique()}
    height = len(names) * (
        max(name.count("\n") + 1 for name in names.values()) * LINE_HEIGHT + 0.06
    )
    panels = frame.assign(y=frame["row"].map(list(names).index)).groupby("panel", sort=False)
    figure = new_figure(PAGE_WIDTH, height)
    (grid,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    stack = {"hue": "series", "hue_order": list(colours)[::-1], "multiple": "fill", "legend": False}
    look = {"palette": colours, "discrete": True, "shrink": 0.8, "alpha": 1, "linewidth": 0}
    for axes, (title, rows) in zip(grid, panels, strict=True):
        sns.histplot(rows, y="y", weights="count", ax=axes, **stack, **look)
        axes.set_xticks([0, 0.5, 1], ["0", "50", "100"])
        axes.set_yticks(range(len(names)), names.values())
        axes.set(title=title, xlabel="%", ylabel="", xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
        axes.tick_params(axis="y", length=0)
    finish(figure, grid[:1], height, {name: Patch(color=each) for name, each in colours.items()})
    return figure


def waterfall_chart(panels: Sequence[tuple[str, pd.DataFrame]], score: str) -> Figure:
    """A titled panel for each frame of one total and its parts, all on one scale."""
    height = _STEP * (max(len(frame) for _, frame in panels) + 1)
    figure, grid = panel_grid(len(panels), 2, height + 0.4, gridspec_kw={"wspace": 0.08})
    ends: list[float] = []
    for axes, (title, frame) in zip(grid.flat, panels, strict=False):
        ends.extend(_waterfall(axes, frame))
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


def _waterfall(axes: Axes, frame: pd.DataFrame) -> np.ndarray:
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
