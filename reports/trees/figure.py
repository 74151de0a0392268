"""Marked trees as a figure."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reports.charts.canvas import PrintFigure
from reports.charts.style import PAGE_WIDTH, SMALL_FONT_SIZE
from reports.escaping import printable
from reports.trees.layout import side_by_side
from reports.trees.marks import VERDICTS, marked_sentences, meanings_in

_DASHES = {"crossing": (0, (3, 1.2)), "missed": (0, (1, 1))}
_MOST_WORDS = 200
_KEY_HEIGHT, _KEY_WIDTH, _GAP = 16, 290, 12


def tree_figure(frame: pd.DataFrame) -> Figure:
    """Each sentence's trees side by side, as many as fit a page's width."""
    sentences = marked_sentences(frame.to_dict("records"), _MOST_WORDS).values()
    rows = [row for trees in sentences for row in side_by_side(trees, 72 * PAGE_WIDTH)]
    heights = [max(each.height for each in row) + _GAP / 2 for row in rows]
    width = max(_KEY_WIDTH, *(len(row) * (row[0].width + _GAP) for row in rows))
    height = _KEY_HEIGHT + sum(heights)
    figure = PrintFigure(figsize=(width / 72, height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for number, row in enumerate(rows):
        top = _KEY_HEIGHT + sum(heights[:number])
        for place, drawing in enumerate(row):
            left = _GAP / 2 + place * (drawing.width + _GAP)
            axes.text(left, top + 7, printable(drawing.title), weight="bold")
            for shape in (*drawing.words, *drawing.spans):
                look: dict = {"size": SMALL_FONT_SIZE} if shape.lines else {}
                look |= {"color": VERDICTS[shape.verdict][0], "ha": "center"}
                axes.text(left + shape.x, top + shape.y, printable(shape.text), **look)
                for line in shape.lines:
                    axes.add_line(_line(shape.verdict, [(left + x, top + y) for x, y in line]))
    key = {text: _line(each, []) for each, text in meanings_in(frame.to_dict("records")).items()}
    figure.legend(list(key.values()), list(key), loc="upper center", ncols=len(key))
    return figure


def _line(verdict: str, points: list[tuple[float, float]]) -> Line2D:
    xs, ys = [x for x, _ in points], [y for _, y in points]
    width = 0.6 if verdict in ("plain", "extra") else 1.1
    return Line2D(xs, ys, color=VERDICTS[verdict][0], lw=width, ls=_DASHES.get(verdict, "-"))
