"""A study's tables, and the one file in which they are saved."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import reports
from analysis.frames import records
from analysis.signature import VERSION, signature
from analysis.study.columns import study_columns
from analysis.study.modelling import about_model
from corpora.support.atomic import write_text
from corpora.support.decoding import read_json
from corpora.support.errors import check_version, located
from corpora.support.home import user_path

FORMAT_VERSION = 1
FILE = "results.json"


@dataclass(frozen=True)
class StudyResults:
    """Tidy tables by name, and ``about``: the title, notes, signature, failures and gaps."""

    tables: Mapping[str, pd.DataFrame]
    about: Mapping[str, Any]


def table_of(rows: Iterable[Mapping[str, Any]], columns: list[str]) -> pd.DataFrame:
    """A frame with exactly these columns, in which what is undefined is NaN."""
    cells = [[np.nan if row.get(name) is None else row[name] for name in columns] for row in rows]
    return pd.DataFrame(cells, columns=columns)


def check_results_folder(folder: Path) -> None:
    """Refuse a folder in which saving would replace files that no study wrote."""
    if (folder / FILE).exists():
        document = read_json(folder / FILE)
        is_ours = isinstance(document, dict) and {"format_version", "tables"} <= document.keys()
    else:
        is_ours = (folder / "jobs").is_dir() or not any(folder.glob("results/*.csv"))
    if not is_ours:
        cause = f"it has a {FILE}, or tables in results/, that no study wrote"
        raise located(folder, None, cause, "Move them, or give another --out")


def save_results(results: StudyResults, folder: Path) -> None:
    """Write a CSV file for each table and, last, the file that ``load_results`` reads."""
    for name, frame in results.tables.items():
        write_text(folder / "results" / f"{name}.csv", reports.render_table(frame, "csv"))
    tables = {
        name: {"columns": list(frame), "data": [list(row.values()) for row in records(frame)]}
        for name, frame in results.tables.items()
    }
    document = {"format_version": FORMAT_VERSION, "about": results.about, "tables": tables}
    write_text(folder / FILE, json.dumps(document, allow_nan=False))


def load_results(folder: str | PathLike[str]) -> StudyResults:
    """The results that a study saved in its output ``folder``."""
    path = user_path(folder) / FILE
    if not path.is_file():
        remedy = f"Run 'analysis study FILE.toml --out {folder}' first"
        raise located(folder, None, "no study has saved its results here", remedy)
    document = read_json(path)
    try:
        check_version(path, document["format_version"], FORMAT_VERSION)
        tables = {
            name: table_of(
                (dict(zip(table["columns"], row, strict=False)) for row in table["data"]),
                table["columns"],
            )
            for name, table in document["tables"].items()
        }
        return StudyResults(tables, document["about"])
    except (AttributeError, KeyError, TypeError):
        remedy = "Run the study again; it will skip its finished jobs"
        raise located(path, None, "these are no results of a study", remedy) from None


def results_of_model(folder: Path) -> StudyResults:
    """The curves of one trained model, as if a study had trained it and done nothing else."""
    model, name = about_model(folder), folder.resolve().name
    run = {"system": name, "corpus": model["corpus"], "seed": 0, "role": "transferred"}
    rows = {table: [row | run for row in model[table]] for table in ("training", "monitor")}
    rows["systems"] = [model | run | {"seeds": 1}]
    labels = [key for row in model["monitor"][:1] for key in row][3:]
    tables = {t: table_of(rows.get(t, ()), columns) for t, columns in study_columns(labels).items()}
    about = {"title": f"The training of {name}", "signature": signature(), "version": VERSION}
    return StudyResults(tables, about | {"notes": [], "failures": [], "gaps": []})
