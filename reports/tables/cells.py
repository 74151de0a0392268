"""A table of formatted cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral, Real

import numpy as np
import pandas as pd

from reports.names import HEADINGS, UNDEFINED, heading, value_name

_REMARKS = ("note", "reason")
#: In saved results, a column of whole numbers with gaps has become one of floats.
_COUNTS = ("gold", "predicted", "sentences", "seeds", "count", "brackets", "shared")
_TESTS = ("difference", "p_holm")
_LOOKS = ("bold", "marked", "link")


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
class Table:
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
) -> Table:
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
    table = Table(header, numeric, blocks or [Block([])])
    if not across:
        return table
    names = [value_name(across, row[across]) if in_words else row[across] for row in records]
    return _spread(table, list(map(str, names)), Cell(missing))


def _spread(table: Table, names: Sequence[str], missing: Cell) -> Table:
    """The table with its last column spread over ``names``, of which each row has one."""
    blocks, name_of_row, blank = [], iter(names), dict.fromkeys(names, missing)
    for block in table.blocks:
        lines: dict[tuple[Cell, ...], dict[str, Cell]] = {}
        for *key, value in block.rows:
            lines.setdefault(tuple(key), blank.copy())[next(name_of_row)] = value
        blocks.append(Block([[*key, *cells.values()] for key, cells in lines.items()]))
    return Table([*table.header[:-1], *blank], [*table.numeric[:-1], *[True] * len(blank)], blocks)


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
