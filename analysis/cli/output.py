"""The shared ``--format`` option, and printing a result in the chosen format."""

import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import reports
from analysis.options import writes
from analysis.result import Result, Table, records, signature
from corpora.support.atomic import write_text

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)


Format = Annotated[
    Literal["table", "json", "csv", "markdown", "latex"] | None,
    Option(metavar="NAME", help="One of table (the default), json, csv, markdown, latex."),
]
OutOption = Annotated[
    Path | None, writes("FILE", "Write here, in the format of the file's ending.")
]
PlotOption = Annotated[Path | None, writes("FILE", "Also draw the result, as .pdf, .svg or .png.")]
_ENDINGS = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}


def write_or_print(text: str, out: Path | None) -> bool:
    """Print text if there is no file, or that is ``-``. It returns whether a file was written."""
    if out is None or str(out) == "-":
        print(text, end="", flush=True)
        return False
    write_text(out, text)
    return True


def print_frame(frame: "DataFrame", format: Format, columns: Sequence[str] | None = None) -> None:
    """Print one frame. JSON and CSV hold every column, and the other formats only ``columns``."""
    result = Result({"rows": frame}, notes=frame.attrs.get("notes", ()))
    print_result(result, [Table(frame, columns or list(frame))], format)


def print_result(
    result: Result,
    tables: Iterable[Table],
    format: str | None,
    render: str = "",
    out: Path | None = None,
) -> None:
    """Print a result or write it to ``out``, with its notes and signature on standard error.

    JSON holds every frame, CSV the one called ``rows``, and the other formats the ``tables``,
    or what the function of ``reports`` called ``render`` makes of the rows.
    """
    from reports.tables import captioned

    format = format or _ENDINGS.get(out.suffix.lower() if out else "", "table")
    notes, signed = list(result.notes), signature(**result.settings)
    if format == "json":
        document = {key: records(frame) for key, frame in result.frames.items()}
        text = json.dumps({**document, "signature": signed}, indent=2, allow_nan=False) + "\n"
    elif format == "csv":
        text = reports.render_table(result.rows, "csv")
    elif render:
        text = getattr(reports, render)(result.rows, format)
    else:
        listed = list(tables)
        shown = [each for each in listed if len(each.rows)] or listed[:1]
        text = "\n".join(
            captioned(format, t.rows, t.columns, t.across, t.caption, best=t.best, tested=t.tested)
            for t in shown
        )
        notes += [note for each in result.frames.values() for note in each.get("note", ()) if note]
    write_or_print(text, out)
    for note in dict.fromkeys(notes):
        logger.info("note: %s", note)
    if format != "json" and result.settings:
        logger.info("signature: %s", signed)
