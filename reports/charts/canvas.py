"""A figure's frame: measuring text, the legend, the final size, and saving."""

import io
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from corpora.support.atomic import replacing
from reports.charts.style import COLUMN_WIDTH, FONT_SIZE, PAGE_WIDTH, print_settings
from reports.escaping import printable

LINE_HEIGHT = 1.3 * FONT_SIZE / 72
_MAX_LINES = 3
_MOST_PIXELS = 25_000_000
_LEGEND_ENTRY_MARGIN = 0.34


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = FONT_SIZE) -> float:
    """The width in inches of a text's longest line."""
    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def wrap(name: str, inches: float) -> str:
    """A name in lines of at most that width. A very long one loses its middle."""
    name = printable(name)
    text, characters = name, len(name)
    while (width := text_width(text)) > inches and characters > 3:
        characters = max(min(characters - 1, int(characters * inches / width) + 2), 3)
        lines = textwrap.wrap(name, characters) or [""]
        if len(lines) > _MAX_LINES:
            lines = [lines[0], "…" + name[1 - 2 * characters : -characters], name[-characters:]]
        text = "\n".join(lines)
    return text


class PrintFigure(Figure):
    """Keeps the print style whenever it is saved, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with print_settings():
            finest = np.sqrt(_MOST_PIXELS / np.prod(self.get_size_inches()))
            options["dpi"] = min(options.get("dpi", rcParams["savefig.dpi"]), finest)
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=150)
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """A figure with room to spare around panels of this total height; `finish` trims it."""
    figure = PrintFigure(figsize=(width, 1.5 * height + 4), dpi=144, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def panel_grid(
    count: int, columns: int, row_height: float, **options: Any
) -> tuple[Figure, np.ndarray]:
    """A figure with so many panels, as wide as a column of text for one panel in each row."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = new_figure(COLUMN_WIDTH if columns == 1 else PAGE_WIDTH, rows * row_height)
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for axes in grid.flat[count:]:
        axes.set_visible(False)
    return figure, grid


def finish(
    figure: Figure, column: Iterable[Axes], height: float, legend: Mapping[str, Artist]
) -> None:
    """Add the legend and fix the layout, so that the panels in ``column`` total ``height``."""
    width = figure.get_figwidth()
    if legend:
        labels = [wrap(label, width - 2 * _LEGEND_ENTRY_MARGIN) for label in legend]
        columns = _legend_columns([text_width(label) for label in labels], width)
        figure.legend(list(legend.values()), labels, loc="outside upper center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + LINE_HEIGHT * len(labels))
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    spare = sum(axes.bbox.height for axes in column) / figure.dpi - height
    figure.set_figheight(figure.get_figheight() - spare)
    engine.execute(figure)
    # Each format then saves in one pass, with the same layout.
    figure.set_layout_engine(None)


def _legend_columns(widths: Sequence[float], available: float) -> int:
    """The fewest columns that give the fewest rows. Matplotlib fills the first columns fullest."""

    def fits(columns: int) -> bool:
        widest = [max(column) + _LEGEND_ENTRY_MARGIN for column in np.array_split(widths, columns)]
        return sum(widest) <= available

    possible = [1, *filter(fits, range(2, len(widths) + 1))]
    return min(possible, key=lambda columns: math.ceil(len(widths) / columns))


def save(figure: Figure, path: Path, notes: Sequence[str] = ()) -> None:
    """Write the format that the suffix names, with notes as metadata and no date."""
    description = printable(" ".join(notes))
    metadata: dict[str, dict[str, str | None]] = {
        ".pdf": {"Subject": description, "CreationDate": None},
        ".svg": {"Description": description, "Date": None},
        ".png": {"Description": description},
    }
    suffix = path.suffix.lower()
    with replacing(path) as temporary:
        figure.savefig(temporary, format=suffix[1:], metadata=metadata[suffix])
