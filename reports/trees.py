"""Trees side by side with their spans marked: their geometry, as text, and as TikZ pictures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any, Literal, NamedTuple

import pandas as pd
from rich.cells import cell_len, set_cell_size

from corpora import InputError, Phrase, Tree, read_brackets
from reports.escaping import latex_text, printable
from reports.names import system_name

#: Each verdict's colour and meaning. The gold's own spans, and those that never count, are plain.
VERDICTS = {
    "right": ("#0072b2", "right"),
    "crossing": ("#d55e00", "crosses a gold span"),
    "extra": ("#8a8a8a", "extra, crosses none"),
    "mislabelled": ("#e69f00", "wrong label"),
    "missed": ("#aa3377", "missed"),
    "plain": ("#1a1a1a", ""),
}
#: Sizes in points, at a font size of 7.
_CHARACTER, _SPACE, _LEVEL, _MISSED_LEVEL, _TITLE = 4.1, 5, 14, 9, 10
_STROKES = {"right": "[=]", "crossing": "[x]", "extra": "[-]", "missed": "(.)", "plain": "┌─┐"}
_STROKES |= {"mislabelled": "[~]"}
_TIKZ = {"right": "thick", "crossing": "thick,densely dashed", "missed": "densely dotted,thick"}
_TEXT_WIDTH = 345


class Span(NamedTuple):
    """``level`` is 1 over words alone, and one more than that of the highest span inside."""

    label: str
    start: int
    end: int
    verdict: str
    level: int


@dataclass(frozen=True)
class Marked:
    """A tree's spans in closing order, and the gold spans that it lacks."""

    title: str
    words: tuple[str, ...]
    spans: list[Span]
    missed: list[Span]


def meanings_in(rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """What a key to the trees in the rows of ``draw`` explains."""
    is_labelled = any(row.get("labelled") == 1 for row in rows)
    idle = ["plain"] if is_labelled else ["plain", "mislabelled"]
    return {verdict: meaning for verdict, (_, meaning) in VERDICTS.items() if verdict not in idle}


def marked_sentences(
    rows: Iterable[Mapping[str, Any]], most_words: int = 1000
) -> dict[str, list[Marked]]:
    """For each sentence in the rows of ``draw``, its gold tree and then each system's."""
    sentences: dict[str, list[Marked]] = {}
    for row in rows:
        (gold,), (predicted,) = read_brackets(row["gold"]), read_brackets(row["predicted"])
        if max(len(gold.words), len(gold.phrases) // 3) > most_words:
            raise InputError(
                f"Sentence {row['sentence']} is too large to draw. The limit is {most_words:,} "
                "words, and three phrases for each. Choose another sentence."
            )
        predicted = predicted if predicted.words else Tree(gold.words, gold.tags, ())
        trees = sentences.setdefault(str(row["sentence"]), [mark("gold", gold, None)])
        title = f"{system_name(row['system'])}, F1 {row['sentence_f1']:.1f}"
        rules = (row.get(key) == 1 for key in ("labelled", "every_span"))
        trees.append(mark(title, predicted, gold, *rules))
    return sentences


def mark(
    title: str, tree: Tree, gold: Tree | None, labelled: bool = False, every_span: bool = False
) -> Marked:
    """A tree judged against the gold: by default without labels, lone words and the whole."""
    size, truth = len(tree.words), (gold or tree).phrases

    def counted(phrases: Iterable[Phrase]) -> Counter[Phrase]:
        """As the score counts them: with its labels, a unary chain is several brackets."""
        kept = (p for p in phrases if every_span or p.end - p.start not in (1, size))
        named = [p if labelled else p._replace(label="") for p in kept]
        return Counter(named if labelled and every_span else dict.fromkeys(named, 1))

    own, wanted = counted(tree.phrases), counted(truth)
    found, lacking = own & wanted, wanted - own

    def verdict(phrase: Phrase) -> str:
        _, start, end = phrase = phrase if labelled else phrase._replace(label="")
        if gold is None or phrase not in own:
            return "plain"
        if found[phrase]:
            if labelled and every_span:  # otherwise a whole unary chain is one bracket
                found[phrase] -= 1
            return "right"
        if others := [each for each, left in lacking.items() if left and each[1:] == (start, end)]:
            lacking[others[0]] -= 1
            return "mislabelled"
        crosses = any(a < start < b < end or start < a < end < b for _, a, b in truth)
        return "crossing" if crosses else "extra"

    def stacked(spans: Iterable[tuple[str, int, int, str]]) -> Iterator[Span]:
        heights = [0] * size
        for label, start, end, fate in spans:
            level = 1 + max(heights[start:end])
            heights[start:end] = [level] * (end - start)
            yield Span(label, start, end, fate, level)

    judged = [(phrase, verdict(phrase)) for phrase in tree.phrases]
    missed: list[tuple[str, int, int, str]] = []
    for each in reversed(truth):  # an unlabelled span is named by its highest label
        if lacking[key := each if labelled else each._replace(label="")]:
            lacking[key] -= 1
            missed.insert(0, (*each, "missed"))
    # An unlabelled tree is written with X throughout, which says nothing.
    is_labelled = any(label != "X" for label, _, _ in tree.phrases)
    shown = [(label if is_labelled else "", a, b, fate) for (label, a, b), fate in judged]
    return Marked(title, tree.words, list(stacked(shown)), list(stacked(missed)))


class Shape(NamedTuple):
    """A text, centred on its baseline at ``x`` and ``y``, with the lines that belong to it."""

    text: str
    x: float
    y: float
    verdict: str
    lines: list[list[tuple[float, float]]]


@dataclass(frozen=True)
class Drawing:
    """In points from the top left. Phrases stand above the words, and missed gold spans below."""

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
