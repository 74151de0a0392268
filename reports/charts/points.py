"""Points on two axes: ratios against length, curves over epochs, and named domains."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
import textalloc
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from reports.charts.canvas import finish, new_figure, panel_grid, wrap
from reports.charts.style import INK, PAGE_WIDTH, SMALL_FONT_SIZE, Style
from reports.names import UNDEFINED

_PANEL_HEIGHT, _TITLE_WIDTH = 1.25, 2.4
#: A line joins only the buckets that have at least so many sentences.
FEW_SENTENCES = 5
_FEW_POINTS = 10


def ratio_chart(panels: Sequence[tuple[str, pd.DataFrame]]) -> Figure:
    """A titled panel for each frame of buckets, on one scale. A dot's area is its bucket's size."""
    everything = pd.concat(frame for _, frame in panels)
    counts = [each for each in everything["unknown"].unique() if each != "all"]
    shades = dict(zip(counts, sns.color_palette("viridis", len(counts)), strict=True))
    colours = {"all": "#b0b0b0", **shades}
    most = everything["sentences"].max()
    figure, grid = _grid(len(panels), 2, sharey=True)
    for axes, (title, frame) in zip(grid.flat, panels, strict=False):
        rows = frame.dropna(subset="ratio")
        look = {"x": "mean_length", "y": "ratio", "ax": axes, "legend": False}
        look |= {"hue": "unknown", "palette": colours}
        if len(joined := rows[rows["sentences"] >= FEW_SENTENCES]):
            sns.lineplot(joined, linewidth=0.8, errorbar=None, **look)
        if len(rows):
            areas = _area(rows["sentences"], most)
            sns.scatterplot(rows, s=areas, linewidth=0, clip_on=False, zorder=3, **look)
            axes.collections[-1].set_urls(list(rows.get("link", ())) or [None])
        else:
            reason = f"{UNDEFINED}: no gold span was missed"
            axes.text(0.5, 0.6, reason, ha="center", va="center", transform=axes.transAxes)
        axes.axhline(1, color=INK, linewidth=0.5, linestyle=":")
        axes.set(xlabel="sentence length (words)", ylabel="recognised / missed")
        axes.set_title(wrap(title, _TITLE_WIDTH))
        if rows["mean_length"].max() > 10 * rows["mean_length"].min():
            # A few very long sentences would squeeze the lengths that most sentences have.
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter(ScalarFormatter())
    # Linear up to 1 and logarithmic above, so that one large ratio does not flatten the rest.
    top = np.fmax(1.15 * everything["ratio"].max(), 1.15)
    grid[0, 0].set_yscale("symlog", base=2, linthresh=1, linscale=0.75)
    ticks = [0, *2 ** np.arange(0, np.log2(top), 1 + np.log2(top) // 6)]
    grid[0, 0].set_yticks(ticks, [f"{tick:.0f}" for tick in ticks])
    grid[0, 0].set_ylim(0, top)
    legend: dict[str, Artist] = {
        "all sentences" if count == "all" else f"{count} unknown": Line2D([], [], color=colour)
        for count, colour in colours.items()
        if count in set(everything.dropna(subset="ratio")["unknown"])
    }
    for size in sorted({1, max(most // 5, 1), most}):
        dot = Line2D([], [], marker="o", ms=_area(size, most) ** 0.5, ls="", color=INK, mew=0)
        legend[f"{size:,} sentences" if size > 1 else "1 sentence"] = dot
    finish(figure, grid[:, 0], len(grid) * _PANEL_HEIGHT, legend)
    return figure


def _area(sentences: pd.Series | int, most: int) -> np.ndarray:
    return 1.2 + 32 * np.asarray(sentences) / most


def curve_chart(
    frame: pd.DataFrame, measures: Mapping[str, str], styles: Mapping[str, Style], x: str = "epoch"
) -> Figure:
    """A row of panels for each corpus, a column for each measure, and a curve for each run."""
    corpora = frame.groupby("corpus", sort=False)
    figure, grid = _grid(len(corpora) * len(measures), len(measures))
    colours = {name: styles[name].colour for name in frame["system"].unique()}
    legend: dict[str, Artist] = {name: Line2D([], [], color=c) for name, c in colours.items()}
    look = {"hue": "system", "palette": colours, "units": "seed", "estimator": None, "marker": "."}
    for row, (corpus, runs) in zip(grid, corpora, strict=True):
        for axes, (measure, label) in zip(row, measures.items(), strict=True):
            if (logged := runs.dropna(subset=measure)).empty:
                axes.set_visible(False)
                continue
            sns.lineplot(logged, x=x, y=measure, ax=axes, legend=False, mew=0, **look)
            axes.set(ylabel=label, title=wrap(corpus, 1.5))
            margin = max(0.5, runs[x].max() / 40)
            axes.set_xlim(runs[x].min() - margin, runs[x].max() + margin)
            if measure == "recall_at_10":
                for chance in logged["chance_at_10"].unique():
                    legend["chance"] = axes.axhline(chance, color=INK, linestyle=":")
    finish(figure, grid[:, 0], len(grid) * _PANEL_HEIGHT, legend)
    return figure


def _grid(count: int, columns: int, sharey: bool = False) -> tuple[Figure, np.ndarray]:
    figure, grid = panel_grid(count, columns, _PANEL_HEIGHT + 0.5, sharey=sharey)
    for axes in grid.flat:
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
        axes.grid(axis="y")
    return figure, grid


def scatter_chart(
    frame: pd.DataFrame, y: str, name: str, against: Sequence[tuple[str, str, str]], colour: str
) -> tuple[Figure, list[str]]:
    """``y`` against each column, with its label and title; and the domains that got no name."""
    # Many names need the page's whole width, so their panels stand one above the other.
    crowded = len(frame) > _FEW_POINTS
    rows, columns, height = (len(against), 1, 2.9) if crowded else (1, len(against), 1.9)
    figure = new_figure(PAGE_WIDTH, rows * height)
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
