"""Choosing what a table for the eye shows of a result."""

from collections.abc import Mapping, Sequence

import pandas as pd

from reports.names import Verbatim
from reports.tables.cells import rival_cells


def apply_view(
    frames: Mapping[str, pd.DataFrame],
    columns: Sequence[str] | None,
    where: Mapping[str, object] | None = None,
    of: str = "rows",
    renamed: Mapping[str, str] | None = None,
    caption: str = "",
    defined: str = "",
    across: str = "",
) -> pd.DataFrame:
    """The rows and columns that a measure's view names, each column with its deviation."""
    if of not in frames:
        return pd.DataFrame()
    frame, renamed = select(frames[of], **where or {}), renamed or {}
    replaced = [new for old, new in renamed.items() if old in frame and new in frame]
    frame = frame.drop(columns=replaced).rename(columns=renamed)
    if columns is None:
        return frame
    frame = frame.dropna(subset=defined) if defined else frame
    if across and len(frame):
        *keys, values = columns
        if "best" in frame.attrs:
            frame = frame.assign(**{values: rival_cells(frame, values, across)})
        matrix = frame.set_index([*keys, across])[values].unstack(across)
        rows = (
            frame[keys]
            .drop_duplicates()
            .join(matrix[frame[across].unique()].add_prefix(" "), on=keys)
        )
        # The new columns have the user's own names, which must be written as they are.
        names = [*keys, *map(Verbatim, frame[across].unique())]
        return rows.set_axis(pd.Index(names, dtype=object), axis="columns")
    hidden = {*frame.attrs.get("hidden", ()), *["genre"] * (set(frame.get("genre", ())) == {"all"})}
    spelled = {"*labels": frame.attrs.get("labels", ())}
    names = [name for each in columns for name in spelled.get(each, [each]) if name not in hidden]
    return frame[
        [each for name in dict.fromkeys(names) for each in (name, f"{name}_sd") if each in frame]
    ]


def select(frame: pd.DataFrame, **equal: object) -> pd.DataFrame:
    """The rows whose columns hold these values, or one of the values in a list."""
    for column, value in equal.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame
