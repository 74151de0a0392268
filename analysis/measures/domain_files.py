"""Reading a user's table that has a row per domain."""

import io
from pathlib import Path

import pandas as pd

from corpora.support.decoding import read_lines
from corpora.support.errors import located


def read_domains(path: Path) -> pd.DataFrame:
    """The cells of a CSV file, under its header."""
    lines = list(read_lines(path))
    separator = max(",\t;", key="".join(lines[:1]).count)
    try:
        # Read as data, the header makes a longer row an error and not a row with an index.
        cells = pd.read_csv(io.StringIO("\n".join(lines)), sep=separator, header=None, dtype=str)
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = f"this is no CSV table ({str(error).strip()})"
        raise located(path, None, cause, "Give a header, then a row per domain") from None
    header = cells.iloc[0].fillna("").str.strip()
    if header.duplicated().any():
        raise located(path, 1, "two columns have one name", "Rename one")
    return cells.iloc[1:].set_axis(header.tolist(), axis="columns")
