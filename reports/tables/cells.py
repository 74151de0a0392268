"""A table of formatted cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real

import numpy as np
import pandas as pd

from reports.names import HEADINGS, UNDEFINED, Verbatim, heading, value_name

_REMARKS = ("note", "reason")
#: In saved results, a column of whole numbers with gaps has become one of floats.
_COUNTS = ("gold", "predicted", "sentences", "seeds", "count", "brackets")
_TESTS = ("difference", "p_holm")


@dataclass(frozen=True)
class Cell:
    """Plain text, with a deviation and a mark to set after it."""

    text: str
    deviation: str = ""
    bold: bool = False
    mark: str = ""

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


def from_frame(frame: pd.DataFrame, decimals: int = 1, *, in_words: bool = False) -> Table:
    """A row for each row of the frame, with its keys ``in_words`` if wanted.

    Where ``attrs["best"]`` names columns, the best system of each genre is bold, the oracle stands
    apart, and a significant difference in ``attrs["score"]`` is marked.
    """
    deviations = {f"{column}_sd" for column in frame}
    columns = [each for each in frame if isinstance(each, Verbatim) or each not in deviations]
    rivalry = frame.attrs.get("best", ()) if "system" in frame else ()
    records = [dict(zip(frame, row, strict=True)) for row in frame.astype(object).to_numpy()]
    rivals = [row for row in records if not (rivalry and row["system"] == "oracle")]

    def styled(row: dict, column: str) -> Cell:
        if callable(value := row[column]):
            return value(decimals)
        if rivalry and column in _TESTS and _is_missing(value):
            return Cell("")
        if column in rivalry:
            return _among(rivals, row, column, "genre", frame.attrs.get("score"), decimals)
        value = value_name(column, value) if in_words else value
        deviation = None if isinstance(column, Verbatim) else row.get(f"{column}_sd")
        return cell(column, value, deviation, decimals)

    groups = [rivals, [row for row in records if rivalry and row["system"] == "oracle"]]
    blocks = [Block([[styled(row, each) for each in columns] for row in rows]) for rows in groups]
    numeric = [not any(isinstance(row[column], str) for row in records) for column in columns]
    keys = [each if isinstance(each, str) else str(each) for each in columns]
    header = [heading(key) if in_words else HEADINGS.get(key, key) for key in keys]
    return Table(header, numeric, [block for block in blocks if block.rows] or blocks[:1])


def rival_cells(frame: pd.DataFrame, column: str, within: str) -> list[Callable]:
    """A column's cells, which ``from_frame`` will style for each value of the column ``within``."""
    records = frame.astype(object).to_dict("records")
    is_score = column in frame.attrs["best"]
    rivals = [r for r in records if is_score and r["system"] != "oracle" and r[within] != "change"]
    return [
        partial(_among, rivals, row, column, within, frame.attrs.get("score")) for row in records
    ]


def _among(
    rivals: Sequence[dict], row: dict, column: str, within: str, tested: str | None, decimals: int
) -> Cell:
    shown = cell(column, row[column], row.get(f"{column}_sd"), decimals)
    if row["system"] == "oracle" or _is_missing(row[column]):
        return shown
    scores = [each[column] for each in rivals if each.get(within) == row.get(within)]
    wins = len(scores) > 1 and shown.text == cell(column, np.nanmax(scores), None, decimals).text
    differs = column == (tested or "sentence_f1") and row.get("p_holm", 1) < 0.05
    return replace(shown, bold=wins, mark="†" * differs)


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
    if column in _COUNTS and float(value).is_integer():
        return f"{float(value):.0f}"
    words = [] if isinstance(column, Verbatim) else str(column).split("_")
    if "p" in words or column == "probability":
        return f"{float(value):#.2g}"
    return f"{float(value):z.{3 if 'rho' in words else 2 if 'ratio' in words else decimals}f}"
