"""Marked trees as text for a terminal, and as TikZ pictures."""

from itertools import accumulate, groupby
from typing import Literal

import pandas as pd
from rich.cells import cell_len, set_cell_size

from corpora import InputError
from reports.escaping import latex_text, printable
from reports.trees.layout import Drawing, side_by_side
from reports.trees.marks import VERDICTS, Marked, Span, marked_sentences, meanings_in

_STROKES = {"right": "[=]", "crossing": "[x]", "extra": "[-]", "missed": "(.)", "plain": "┌─┐"}
_STROKES |= {"mislabelled": "[~]"}
_TIKZ = {"right": "thick", "crossing": "thick,densely dashed", "missed": "densely dotted,thick"}
_TEXT_WIDTH = 345


def render_trees(
    frame: pd.DataFrame, format: Literal["table", "markdown", "latex"] = "table"
) -> str:
    """Trees with their right, crossing, extra and missed spans marked.

    Args:
        frame: The result of ``analysis.draw``.
        format: ``table`` is text for a terminal, and ``markdown`` the same as a block of code.
            ``latex`` needs the package tikz.
    """
    sentences = marked_sentences(frame.to_dict("records"))
    meanings = meanings_in(frame.to_dict("records"))
    if format == "latex":
        key = (
            rf"\tikz[baseline=-2pt]\draw[{_style(v)}] (0,0) -- (0.5,0); {m}"
            for v, m in meanings.items()
        )
        rows = (row for trees in sentences.values() for row in side_by_side(trees, _TEXT_WIDTH))
        pictures = ["\\quad\n".join(map(_picture, row)) for row in rows]
        parts = [*pictures, "{\\scriptsize " + "\\quad\n".join(key) + "}"]
        return "".join(f"\\noindent\n{part}\\par\\medskip\n" for part in parts)
    key = (f"{_STROKES[v][0]}{_STROKES[v][1] * 3}{_STROKES[v][2]} {m}" for v, m in meanings.items())
    text = "\n\n".join([*(_text(*each) for each in sentences.items()), "   ".join(key)]) + "\n"
    if format == "markdown":
        return "".join(f"    {line}".rstrip() + "\n" for line in text.splitlines())
    if format != "table":
        raise InputError(f"There is no format {format!r} for trees. Use table, markdown or latex.")
    return text


def _text(name: str, trees: list[Marked]) -> str:
    """The trees one above the other, a line for each level, with the words in shared columns."""
    words = [printable(word) for word in trees[0].words]
    sizes = [max(cell_len(word), 3) for word in words]
    for span in (span for tree in trees for span in (*tree.spans, *tree.missed)):
        if span.end - span.start == 1:
            sizes[span.start] = max(sizes[span.start], cell_len(span.label) + 2)
    edges = [0, *accumulate(size + 1 for size in sizes)]

    def levels(spans: list[Span]) -> list[str]:
        lines = []
        for _, level in groupby(sorted(spans, key=lambda s: (s.level, s.start)), lambda s: s.level):
            line = ""
            for label, start, end, verdict, _ in level:
                left, fill, right = list(_STROKES[verdict])
                room, label = edges[end] - edges[start] - 3, printable(label)
                inside = label.center(room - cell_len(label) + len(label), fill)
                line = set_cell_size(line, edges[start])
                line += left + set_cell_size(inside, room) + right
            lines.append(line)
        return lines

    sentence = " ".join(map(set_cell_size, words, sizes))
    lines = [f"Sentence {printable(name)}"]
    for tree in trees:
        drawn = [*reversed(levels(tree.spans)), sentence, *levels(tree.missed)]
        lines += [printable(tree.title), *(f"  {line}".rstrip() for line in drawn)]
    return "\n".join(lines)


def _style(verdict: str) -> str:
    red, green, blue = bytes.fromhex(VERDICTS[verdict][0][1:])
    colour = f"color={{rgb,255:red,{red};green,{green};blue,{blue}}}"
    return f"{colour},{_TIKZ.get(verdict, 'thin')}"


def _picture(drawing: Drawing) -> str:
    lines = [
        r"\begin{tikzpicture}[x=1pt,y=-1pt,font=\fontsize{7}{8}\selectfont,inner sep=0,"
        rf"anchor=base,baseline=-{drawing.words[0].y:.1f}pt]",
        rf"\path (0,0) rectangle ({drawing.width:.1f},{drawing.height:.1f});",
        rf"\node[anchor=base west] at (0,7) {{\textbf{{{latex_text(drawing.title)}}}}};",
    ]
    for shape in (*drawing.words, *drawing.spans):
        paths = "".join(
            " -- ".join(f"({x:.1f},{y:.1f})" for x, y in line) + " " for line in shape.lines
        )
        node = f"({shape.x:.1f},{shape.y:.1f}) node {{{latex_text(shape.text)}}}"
        lines.append(rf"\draw[{_style(shape.verdict)}] {paths}{node};")
    return "\n".join([*lines, r"\end{tikzpicture}"])
