"""A table as plain text, CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

import pandas as pd
import tabulate
from tabulate import DataRow, Line, TableFormat

from corpora import InputError
from reports.escaping import csv_text, latex_text, markdown_text, printable
from reports.tables.cells import Cell, Table, from_frame, shown_columns

tabulate.MIN_PADDING = 0
_ROW = DataRow("", "  ", "")
_PLAIN = TableFormat(None, Line("", "─", "  ", ""), None, None, _ROW, _ROW, 0, None)


def render_table(
    frame: pd.DataFrame, format: Literal["table", "csv", "markdown", "latex"] = "table"
) -> str:
    """A data frame as text.

    Args:
        frame: Any rows, such as an analysis returns.
        format: CSV keeps every column, unrounded. The others join ``X`` and ``X_sd`` as mean ±
            deviation and show an undefined value as ``n/a``. LaTeX has headings in words, and
            needs the package booktabs.
    """
    if format == "csv":
        return csv_text(frame)
    best = frame.attrs.get("best", ()) if "system" in frame else ()
    return _written(format, frame, best=best, tested=frame.attrs.get("score", "sentence_f1"))


def captioned(
    format: str, rows: pd.DataFrame, columns: Sequence[str], across: str, caption: str, **marks: Any
) -> str:
    """An analysis's table as text, under its caption. ``marks`` are as for ``from_frame``."""
    text = _written(format, rows, shown_columns(rows, columns, across), across, **marks)
    if format == "latex":
        return "".join(f"% {line}\n" for line in caption.splitlines() if line) + text
    write, end = (markdown_text, "\n\n") if format == "markdown" else (printable, "\n")
    return "\n".join(map(write, caption.splitlines())) + end + text if caption else text


def _written(format: str, *table: Any, **marks: Any) -> str:
    match format:
        case "table":
            return to_plain(from_frame(*table, **marks, decimals=2))
        case "markdown":
            return to_markdown(from_frame(*table, **marks))
        case "latex":
            return to_latex(from_frame(*table, **marks, in_words=True))
    raise InputError(f"There is no table format {format!r}. Use table, csv, markdown or latex.")


def to_plain(table: Table) -> str:
    """Columns aligned for a terminal. Rows are never wrapped or cut."""

    def write(each: Cell, room: int) -> str:
        deviation = f" ± {each.deviation}" if each.deviation else ""
        return printable(each.text) + deviation.ljust(room + len(" ± ") if room else 0)

    return _aligned(table, _PLAIN, write)


def to_markdown(table: Table) -> str:
    """A pipe table."""

    def write(each: Cell, room: int) -> str:
        text = markdown_text(str(each))
        return (f"**{text}**" if each.bold else text) + ("†" if each.marked else "")

    return _aligned(table, "pipe", write)


def _aligned(table: Table, format: str | TableFormat, write: Callable[[Cell, int], str]) -> str:
    header, rooms = [write(Cell(text), 0) for text in table.header], table.deviation_widths()
    rows: list[list[str]] = []
    for block in table.blocks:
        rows += [[write(Cell(block.heading, bold=True), 0)]] if block.heading else []
        rows += [list(map(write, row, rooms)) for row in block.rows]
    sides = ["right" if right else "left" for right in table.numeric] if rows else None
    as_given = {"disable_numparse": True, "preserve_whitespace": True}
    return tabulate.tabulate(rows, header, format, colalign=sides, **as_given) + "\n"


def to_latex(table: Table) -> str:
    """A ``tabular`` that needs only the booktabs package."""

    def write(each: Cell, right: bool, room: int) -> str:
        text = latex_text(each.text.replace("-", "−") if right else each.text)
        if right and (power := re.fullmatch(r"([\d.]+)e-0*(\d+)", each.text)):
            text = rf"${power[1]}\times10^{{-{power[2]}}}$"
        text = rf"\textbf{{{text}}}" if each.bold else text
        text += r"\rlap{$^\dagger$}" if each.marked else ""
        if not each.deviation:
            return text + (rf"\phantom{{$_{{\pm {0:0{room}.1f}}}$}}" if room else "")
        padding = r"\phantom{0}" * (room - len(each.deviation))
        return rf"{text}$_{{\pm {each.deviation}{padding}}}$"

    rooms = table.deviation_widths()
    alignment = "".join("r" if right else "l" for right in table.numeric) or "l"
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    header = [
        rf"\multicolumn{{1}}{{c}}{{{text}}}" if room else text
        for text, room in zip(map(latex_text, table.header), rooms, strict=True)
    ]
    lines.append(" & ".join(header) + r" \\")
    for block in table.blocks:
        lines.append(r"\midrule")
        if block.heading:
            heading = rf"\emph{{{latex_text(block.heading)}}}"
            lines.append(rf"\multicolumn{{{len(table.header)}}}{{l}}{{{heading}}} \\")
        lines.extend(
            " & ".join(map(write, row, table.numeric, rooms)) + r" \\" for row in block.rows
        )
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
