"""Reading a table that has a row per domain, as a person or a spreadsheet saved it."""

import csv
import re
import unicodedata
from collections import Counter
from pathlib import Path

import pandas as pd

from corpora.support.decoding import read_lines
from corpora.support.errors import located

_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(?:[eE][-+]?\d+)? ?%?")
#: 41,5 and 0,125 can only be decimals, but 1,250 may be thousands.
_DECIMAL_COMMA = re.compile(r"[-+−]?(?:[\d.]+,(?:\d{1,2}|\d{4,})|0,\d+) ?%?")
_MISSING = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"}
_TOTAL = re.compile(
    r"(?:grand |sub|macro.?|micro.?)?(?:totals?|all|overall|sum|mean|average|avg)\W*"
)
_LONGEST_LINE = 10_000
_ALIASES = {"s_f1": "sentence_f1", "c_f1": "corpus_f1"}


def read_domains(path: Path) -> pd.DataFrame:
    """The rows under the header, indexed by line. Cells that are numbers are read as such."""
    lines = [unicodedata.normalize("NFKC", line) for line in read_lines(path)]
    if long := [number for number, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE]:
        cause = f"this line has over {_LONGEST_LINE:,} characters, which is the limit"
        raise located(path, long[0], cause, "Remove the long cells")
    rows = max((_rows(lines, separator) for separator in ",;\t|"), key=_numbers_in_rows)
    filled = {line: [cell for cell in row if cell] for line, row in rows.items()}
    first = next((line for line, row in filled.items() if _is_data(row)), None)
    above = [line for line in rows if first and line < first and len(filled[line]) > 1]
    above = [line for line in above if not any(map(_NUMBER.fullmatch, filled[line]))] or above
    if not above:
        cause = "no header stands above rows of numbers"
        raise located(path, None, cause, "Give a CSV file with a header, then a row per domain")
    header = rows[above[-1]]
    for name, times in Counter(map(column_key, filter(None, header))).items():
        if times > 1:
            raise located(path, above[-1], f"two columns are called {name!r}", "Rename one")
    body = {line: row for line, row in rows.items() if line > above[-1] and row != header}
    for line, row in body.items():
        if any(row[len(header) :]):
            cause = f"this row has more cells than the header's {len(header)}"
            raise located(path, line, cause, "Quote a cell that holds the separator")
    commas = any(_DECIMAL_COMMA.fullmatch(cell) for row in body.values() for cell in row)
    values = [[_value(cell, commas) for cell in row[: len(header)]] for row in body.values()]
    table = pd.DataFrame(values, index=pd.Index(body, name="line"))
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    table = table.reindex(columns=range(len(header))).set_axis(names, axis="columns")
    return table.dropna(axis="columns", how="all").infer_objects()


def column_key(name: object) -> str:
    """A column's name without its case and spacing.

    >>> column_key("Mean length"), column_key("S-F1")
    ('mean_length', 'sentence_f1')
    """
    key = re.sub(r"[\s_-]+", "_", str(name).strip().casefold())
    return _ALIASES.get(key, key)


def is_total(table: pd.DataFrame) -> pd.Series:
    """Which rows sum up the others, by their label. A target's only genre may be ``all``."""
    labels = table.select_dtypes(exclude=["number", "bool"]).rename(columns=column_key)
    labels = labels[["domain"]] if "domain" in labels else labels
    totals = labels.map(lambda cell: bool(_TOTAL.fullmatch(str(cell).strip().casefold())))
    if "genre" in labels and "target" in labels:
        totals["genre"] &= (~totals["genre"]).groupby(labels["target"]).transform("any")
    return totals.loc[:, ~totals.all()].any(axis="columns")


def _rows(lines: list[str], separator: str) -> dict[int, list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    try:
        return {line: row for line, row in rows if any(cell.strip(":-") for cell in row)}
    except csv.Error:  # an open quote has run on through the file
        return {}


def _numbers_in_rows(rows: dict[int, list[str]]) -> tuple[int, int]:
    """A separator is right if it gives a header and rows of one width, and numbers in them."""
    widths = Counter(len(row) for row in rows.values() if len(row) > 1)
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for row in rows.values() for cell in row)
    return max(widths.values(), default=0), numbers


def _is_data(cells: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 1


def _value(cell: str, decimal_commas: bool) -> float | str | None:
    if cell.casefold() in _MISSING:
        return None
    number = cell.replace("−", "-").rstrip(" %")
    if decimal_commas and "," in number:
        number = number.replace(".", "").replace(",", ".")
    try:
        return float(number)
    except ValueError:
        return cell
