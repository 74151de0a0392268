"""The shared ``--format`` option, and printing a result in the chosen format."""

import json
import logging
import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import reports
from reports.charts.suffixes import check_plot_path

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


def _check_plot(path: Path | None) -> Path | None:
    """Refuse a figure that cannot be drawn before the analysis takes its time."""
    if path is not None:
        check_plot_path(path)
    return path


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
PlotOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", callback=_check_plot, help="Also draw the result, as .pdf, .svg or .png."
    ),
]


def print_frame(frame: "DataFrame", format: Format, columns: Sequence[str] | None = None) -> None:
    """Print one frame. JSON and CSV hold every column, and the other formats only ``columns``."""
    print_frames({"rows": frame}, [{"columns": columns}], format)


def print_frames(
    frames: Mapping[str, "DataFrame"],
    views: Sequence[Mapping[str, Any]],
    format: Format,
    render: str = "",
) -> None:
    """Print a result on standard output, and its notes and signature on standard error.

    JSON holds every frame, CSV the one called ``rows``, and the other formats the ``views``,
    or what the function of ``reports`` called ``render`` makes of the rows.
    """
    from analysis.frames import records
    from analysis.signature import signature
    from reports.tables.views import apply_view
    from reports.tables.writing import caption_text

    rows = frames["rows"]
    signed = rows.attrs.get("signature", signature())
    notes = [note for each in frames.values() for note in each.attrs.get("notes", ())]
    if format is Format.json:
        document = {key: records(frame) for key, frame in frames.items()}
        print(json.dumps({**document, "signature": signed}, indent=2, allow_nan=False))
    elif render and format is not Format.csv:
        print(getattr(reports, render)(rows, format.value), end="")
    else:
        tables = [("", rows)]
        if format is not Format.csv:
            tables = [(view.get("caption", ""), apply_view(frames, **view)) for view in views]
            tables = [each for each in tables if len(each[1])] or tables[:1]
            notes += [note for each in frames.values() for note in each.get("note", ()) if note]
        texts = (
            caption_text(caption, format.value)
            + reports.render_table(table, cast(Any, format.value)).rstrip("\n")
            for caption, table in tables
        )
        print("\n\n".join(texts))
    sys.stdout.flush()
    for note in dict.fromkeys(notes):
        logger.info("note: %s", note)
    if format is not Format.json and "signature" in rows.attrs:
        logger.info("signature: %s", signed)
