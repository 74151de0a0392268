"""A table of formatted cells, and its text: plain, CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd
import tabulate
from tabulate import DataRow, Line, TableFormat

from corpora import InputError
from reports.escaping import csv_text, latex_text, markdown_text, printable
from reports.names import HEADINGS, UNDEFINED, heading, value_name

_REMARKS = ("note", "reason")
#: In saved results, a column of whole numbers with gaps has become one of floats.
_COUNTS = ("gold", "predicted", "sentences", "seeds", "count", "brackets", "shared")
_TESTS = ("difference", "p_holm")
_LOOKS = ("bold", "marked", "link")

tabulate.MIN_PADDING = 0
_ROW = DataRow("", "  ", "")
_PLAIN = TableFormat(None, Line("", "─", "  ", ""), None, None, _ROW, _ROW, 0, None)


@dataclass(frozen=True)
class Cell:
    """Plain text with a deviation. One that is ``marked`` gets a dagger, for significance."""

    text: str
    deviation: str = ""
    bold: bool = False
    marked: bool = False
    link: str = ""

    def __str__(self) -> str:
        return f"{self.text} ± {self.deviation}" if self.deviation else self.text


@dataclass(frozen=True)
class Block:
    """Rows that stand between two rules."""

    rows: Sequence[Sequence[Cell]]
    heading: str = ""


@dataclass(frozen=True)
class Tabular:
    """Blocks of rows under one header. ``numeric`` says which columns align to the right."""

    header: Sequence[str]
    numeric: Sequence[bool]
    blocks: Sequence[Block]

    def characters(self) -> int:
        """About how wide the table is, if long texts wrap."""
        rows = [[*map(str, row)] for block in self.blocks for row in block.rows]
        header = [max(name.split() or [""], key=len) for name in self.header]
        return sum(min(max(map(len, column)), 24) + 3 for column in zip(header, *rows, strict=True))

    def deviation_widths(self) -> list[int]:
        """The room that each column leaves for deviations, so that its means line up."""
        rows = [row for block in self.blocks for row in block.rows]
        return [
            max((len(row[index].deviation) for row in rows), default=0)
            for index in range(len(self.header))
        ]


def from_frame(
    rows: pd.DataFrame,
    columns: Sequence[str] | None = None,
    across: str = "",
    best: Sequence[str] = (),
    tested: str = "",
    *,
    decimals: int = 1,
    in_words: bool = False,
    missing: str = UNDEFINED,
) -> Tabular:
    """Some columns of a frame, each with its deviation, and with its keys ``in_words`` if wanted.

    With ``across``, the last column is spread over that one's values, and ``missing`` fills gaps.
    In the columns ``best``, the best system of each genre is bold, and in ``tested`` a significant
    difference is marked. ``X_bold``, ``X_marked`` and ``X_link`` apply to the cells of ``X``.
    """
    deviations = {f"{column}_sd" for column in rows}
    columns = [each for each in columns or rows if each in rows and each not in deviations]
    records = [dict(zip(rows, row, strict=True)) for row in rows.astype(object).to_numpy()]
    group = across or "genre"

    def write(row: dict, column: str) -> Cell:
        if best and column in _TESTS and _is_missing(row[column]):
            return Cell("")
        value = value_name(column, row[column]) if in_words else row[column]
        looks = {key: row[f"{column}_{key}"] for key in _LOOKS if f"{column}_{key}" in row}
        shown = replace(cell(column, value, row.get(f"{column}_sd"), decimals), **looks)
        if column not in best or row["system"] == "oracle" or _is_missing(value):
            return shown
        rivals = [each for each in records if each.get(group) == row.get(group)]
        wins = row.get(group) != "change" and is_best(row, rivals, column, decimals)
        differs = column == tested and row.get("p_holm", 1) < 0.05
        return replace(shown, bold=wins, marked=differs)

    def is_bound(row: dict) -> bool:
        """Where the best is marked, the oracle stands last, below a rule."""
        return bool(best) and row["system"] == "oracle"

    records.sort(key=is_bound)
    blocks = [
        Block([[write(row, column) for column in columns] for row in part])
        for _, part in groupby(records, is_bound)
    ]
    numeric = [not any(isinstance(row[column], str) for row in records) for column in columns]
    header = [heading(str(key)) if in_words else HEADINGS.get(key, str(key)) for key in columns]
    table = Tabular(header, numeric, blocks or [Block([])])
    if not across:
        return table
    names = [value_name(across, row[across]) if in_words else row[across] for row in records]
    return _spread(table, list(map(str, names)), Cell(missing))


def _spread(table: Tabular, names: Sequence[str], missing: Cell) -> Tabular:
    """The table with its last column spread over ``names``, of which each row has one."""
    blocks, name_of_row, blank = [], iter(names), dict.fromkeys(names, missing)
    for block in table.blocks:
        lines: dict[tuple[Cell, ...], dict[str, Cell]] = {}
        for *key, value in block.rows:
            lines.setdefault(tuple(key), blank.copy())[next(name_of_row)] = value
        blocks.append(Block([[*key, *cells.values()] for key, cells in lines.items()]))
    return Tabular(
        [*table.header[:-1], *blank], [*table.numeric[:-1], *[True] * len(blank)], blocks
    )


def is_best(row: dict, rivals: Sequence[dict], column: str, decimals: int = 1) -> bool:
    """Whether a row has, as printed, the highest value of several systems, the oracle aside."""
    scores = [each[column] for each in rivals if each["system"] != "oracle"]
    if len(scores) < 2 or row["system"] == "oracle" or _is_missing(row[column]):
        return False
    return _number(column, row[column], decimals) == _number(column, np.nanmax(scores), decimals)


def shown_columns(rows: pd.DataFrame, columns: Sequence[str], across: str) -> list[str]:
    """Those columns, with the target where rows differ in it, and with no genre if they do not."""
    has_place = {"target", "domain"} & {*columns, across}
    is_several = "target" in rows and rows["target"].nunique() > 1 and not has_place
    is_whole = set(rows.get("genre", ())) == {"all"}
    columns = ["target", *columns] if is_several else columns
    return [each for each in columns if not (each == "genre" and is_whole)]


def cell(column: str, value: object, deviation: object = None, decimals: int = 1) -> Cell:
    """A value, to the precision that suits its column.

    >>> [str(cell(*each)) for each in [("NP", 41.26, 0.5), ("p_value", 0.000507), ("rho", None)]]
    ['41.3 ± 0.5', '0.00051', 'n/a']
    """
    if _is_missing(value):
        return Cell("" if column in _REMARKS else UNDEFINED)
    deviation = "" if _is_missing(deviation) else _number(column, deviation, decimals)
    return Cell(_number(column, value, decimals), deviation)


def _is_missing(value: object) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _number(column: str, value: object, decimals: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    if column in _COUNTS and float(value).is_integer():
        return f"{float(value):.0f}"
    words = str(column).split("_")
    if "p" in words or column == "probability":
        return f"{float(value):#.2g}"
    if "rho" in words:
        return f"{float(value):z.3f}"
    return f"{float(value):z.{2 if 'ratio' in words else decimals}f}"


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


def to_plain(table: Tabular) -> str:
    """Columns aligned for a terminal. Rows are never wrapped or cut."""

    def write(each: Cell, room: int) -> str:
        deviation = f" ± {each.deviation}" if each.deviation else ""
        return printable(each.text) + deviation.ljust(room + len(" ± ") if room else 0)

    return _aligned(table, _PLAIN, write)


def to_markdown(table: Tabular) -> str:
    """A pipe table."""

    def write(each: Cell, room: int) -> str:
        text = markdown_text(str(each))
        return (f"**{text}**" if each.bold else text) + ("†" if each.marked else "")

    return _aligned(table, "pipe", write)


def _aligned(table: Tabular, format: str | TableFormat, write: Callable[[Cell, int], str]) -> str:
    header, rooms = [write(Cell(text), 0) for text in table.header], table.deviation_widths()
    rows: list[list[str]] = []
    for block in table.blocks:
        rows += [[write(Cell(block.heading, bold=True), 0)]] if block.heading else []
        rows += [list(map(write, row, rooms)) for row in block.rows]
    sides = ["right" if right else "left" for right in table.numeric] if rows else None
    as_given = {"disable_numparse": True, "preserve_whitespace": True}
    return tabulate.tabulate(rows, header, format, colalign=sides, **as_given) + "\n"


def to_latex(table: Tabular) -> str:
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
