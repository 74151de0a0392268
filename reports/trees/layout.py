"""The geometry of a marked tree, in points from its top left, for a font of 7 points."""

from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len

from reports.trees.marks import Marked

_CHARACTER, _SPACE, _LEVEL, _MISSED_LEVEL, _TITLE = 4.1, 5, 14, 9, 10

Point = tuple[float, float]


class Shape(NamedTuple):
    """A text, centred on its baseline at ``x`` and ``y``, with the lines that belong to it."""

    text: str
    x: float
    y: float
    verdict: str
    lines: list[list[Point]]


@dataclass(frozen=True)
class Drawing:
    """Phrases stand above the words, and missed gold spans are brackets below them."""

    title: str
    width: float
    height: float
    words: list[Shape]
    spans: list[Shape]


def lay_out(tree: Marked, levels: int) -> Drawing:
    """The tree with room for so many ``levels``, so that its words line up with its neighbours'."""
    step = _LEVEL if any(span.label for span in tree.spans) else _LEVEL * 0.7
    baseline = _TITLE + 7.0 + _LEVEL * levels
    edges = [0.0]
    for word in tree.words:
        # Wide enough for a label such as ADVP above a short word.
        edges.append(edges[-1] + max(cell_len(word), 3) * _CHARACTER + _SPACE)
    words = [
        Shape(word, (edges[at] + edges[at + 1]) / 2, baseline, "plain", [])
        for at, word in enumerate(tree.words)
    ]
    # For the first word of each subtree so far: where a line to it ends, and where the next starts.
    tops = {at: ((word.x, baseline - 7), at + 1) for at, word in enumerate(words)}
    spans = []
    for label, start, end, verdict, level in tree.spans:
        children, at = [], start
        while at < end:
            child, at = tops[at]
            children.append(child)
        x, y = (children[0][0] + children[-1][0]) / 2, baseline - step * level
        fork = (x, y + 1.5) if label else (x, y - 7)
        # A line bends one level down and then falls straight, so that it meets no other label.
        bend = y + step - (6 if label else 7)
        lines = [[fork, (child[0], min(bend, child[1])), child] for child in children]
        spans.append(Shape(label, x, y, verdict, lines))
        tops[start] = ((x, y - 6) if label else fork, end)
    for label, start, end, verdict, level in tree.missed:
        left, right, y = edges[start] + 2, edges[end] - 2, baseline + _MISSED_LEVEL * level - 4
        bracket = [(left, y - 2), (left, y), (right, y), (right, y - 2)]
        spans.append(Shape(label, (left + right) / 2, y + 5.8, verdict, [bracket]))
    height = baseline + 4 + _MISSED_LEVEL * max((span.level for span in tree.missed), default=0)
    return Drawing(tree.title, edges[-1], height, words, spans)


def side_by_side(trees: list[Marked], width: float) -> list[list[Drawing]]:
    """A sentence's trees in rows that fit a ``width``."""
    across = max(int(width // (lay_out(trees[0], 0).width + 12)), 1)
    rows = [trees[start : start + across] for start in range(0, len(trees), across)]
    return [[lay_out(tree, max(map(_levels, row))) for tree in row] for row in rows]


def _levels(tree: Marked) -> int:
    levels = max((span.level for span in tree.spans), default=0)
    return levels if any(span.label for span in tree.spans) else int(0.7 * levels) + 1
