"""The shared ``--format`` option, and printing a result in the chosen format."""

import json
import logging
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import reports
from corpora.support.atomic import write_text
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


FormatOption = Annotated[
    Format, typer.Option("--format", metavar="NAME", help=f"One of {', '.join(Format)}.")
]
ChosenFormat = Annotated[
    Format | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help=f"One of {', '.join(Format)}; by default a table, or as --out ends.",
    ),
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the result here, and do not print it.")
]
PlotOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", callback=_check_plot, help="Also draw the result, as .pdf, .svg or .png."
    ),
]


def format_of(out: Path | None) -> Format:
    """The format that a file's ending stands for."""
    endings = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
    return Format(endings.get(out.suffix.lower() if out else "", "table"))


def print_frame(frame: "DataFrame", format: Format, columns: Sequence[str] | None = None) -> None:
    """Print one frame. JSON and CSV hold every column, and the other formats only ``columns``."""
    print_frames({"rows": frame}, [{"columns": columns}], format)


def print_frames(
    frames: Mapping[str, "DataFrame"],
    views: Sequence[Mapping[str, Any]],
    format: Format,
    render: str = "",
    out: Path | None = None,
) -> None:
    """Print a result or write it to ``out``, with its notes and signature on standard error.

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
        text = json.dumps({**document, "signature": signed}, indent=2, allow_nan=False) + "\n"
    elif render and format is not Format.csv:
        text = getattr(reports, render)(rows, format.value)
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
        text = "\n\n".join(texts) + "\n"
    if out and str(out) != "-":
        write_text(out, text)
    else:
        print(text, end="", flush=True)
    for note in dict.fromkeys(notes):
        logger.info("note: %s", note)
    if format is not Format.json and "signature" in rows.attrs:
        logger.info("signature: %s", signed)
