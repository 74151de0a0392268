"""Filling the marked places of a page."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
import pandas as pd

from reports import render_table
from results.options import options
from results.signatures import signatures
from results.studies import FOLDER, Study

ROOT = FOLDER.parent
PAGES = [
    ROOT / "README.md",
    *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("parser/bundled/*/*.md")]),
]
_PLACE = re.compile(r"(<!--= (.+?) -->).*?(<!--=-->)", re.DOTALL)


def table(rows: Any, headings: Mapping[str, str] | None = None, **equal: object) -> pd.DataFrame:
    """The rows that hold the ``equal`` values. ``headings`` chooses columns, and renames them."""
    frame = pd.DataFrame(rows)
    for column, value in equal.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    if headings is None:
        return frame
    names = {c + end: name + end for c, name in headings.items() for end in ("", "_sd")}
    return frame[[each for each in names if each in frame or each in headings]].rename(
        columns=names
    )


def unexplained(parts: Any, source: str) -> float:
    """The percentage of some changes that stays unexplained, from sums of absolute values."""
    rows = table(parts, source=source)
    sizes = rows["points"].abs().groupby(rows["factor"]).sum()
    return float(100 * sizes["unexplained"] / sizes["total"])


def curve(means: Any) -> pd.DataFrame:
    """A row for each domain and choice of trees, and a column of gains for each number of them."""
    rows = table(means).query("trees > 0")
    cells = [f"{row.gain:+z.1f} ± {row.gain_sd:.1f}" for row in rows.itertuples()]
    wide = rows.assign(cell=cells).pivot(index=["domain", "choice"], columns="trees", values="cell")
    return wide.rename(columns="{} trees".format).reset_index()


@cache
def _names() -> dict[str, Any]:
    files = {file.stem: json.loads(file.read_bytes()) for file in FOLDER.glob("*.json")}
    studies = {file.parent.name: Study(file.parent) for file in FOLDER.glob("*/results.json")}
    helpers = (table, unexplained, curve, signatures, options)
    return files | studies | {each.__name__: each for each in helpers}


def filled(text: str) -> str:
    """The page, with the present value in each place."""
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined)

    def fill(place: re.Match[str]) -> str:
        value = environment.compile_expression(place[2], undefined_to_none=False)(_names())
        if isinstance(value, pd.DataFrame):
            value = f"\n\n{render_table(value, 'markdown').strip()}\n\n"
        elif isinstance(value, float):
            value = f"{value:.1f}".replace("-", "−")
        return f"{place[1]}{value}{place[3]}"

    return _PLACE.sub(fill, text)
