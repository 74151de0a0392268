"""A table of formatted cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd

from reports.names import HEADINGS, UNDEFINED

_REMARKS = ("note", "reason")


@dataclass(frozen=True)
class Cell:
    """Plain text, with a deviation to set after it."""

    text: str
    deviation: str = ""
    bold: bool = False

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

    def deviation_widths(self) -> list[int]:
        """The room that each column leaves for deviations, so that its means line up."""
        rows = [row for block in self.blocks for row in block.rows]
        return [
            max((len(row[index].deviation) for row in rows), default=0)
            for index in range(len(self.header))
        ]


def from_frame(frame: pd.DataFrame, decimals: int = 1) -> Table:
    """One block, with a row for each row of the frame."""
    deviations = {f"{column}_sd" for column in frame}
    columns = [column for column in frame if column not in deviations]
    rows = [
        [cell(str(column), row[column], row.get(f"{column}_sd"), decimals) for column in columns]
        for row in frame.to_dict("records")
    ]
    numeric = [not any(isinstance(value, str) for value in frame[column]) for column in columns]
    return Table([HEADINGS.get(column, str(column)) for column in columns], numeric, [Block(rows)])


def cell(column: str, value: object, deviation: object = None, decimals: int = 1) -> Cell:
    """A value, to the precision that suits its column.

    >>> [str(cell(*each)) for each in [("NP", 41.26, 0.5), ("p_value", 0.000507), ("rho", None)]]
    ['41.3 ± 0.5', '0.00051', 'n/a']
    """
    spread = "" if _is_missing(deviation) else _number(column, deviation, decimals)
    if _is_missing(value):
        return Cell("" if column in _REMARKS else UNDEFINED)
    return Cell(_number(column, value, decimals), spread)


def _is_missing(value: object) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _number(column: str, value: object, decimals: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    words = column.split("_")
    if "p" in words or column == "probability":
        return f"{float(value):#.2g}"
    return f"{float(value):z.{3 if 'rho' in words else 2 if 'ratio' in words else decimals}f}"
