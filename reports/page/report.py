"""A whole report: every table and figure as files, and one page that holds them."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2
import pandas as pd

from corpora.support.atomic import write_text
from corpora.support.errors import check_version
from corpora.support.home import user_path
from corpora.support.progress import progress
from reports.anonymity import without_paths
from reports.charts.style import print_style
from reports.items.contents import Item, contents
from reports.items.item import Results, Unsupported
from reports.page.files import Saved, save_all_tables, save_part
from reports.page.publishing import PAGE, check_folder, publish
from reports.page.sentences import held, limit_of, packed, without_text
from reports.page.summary import findings, lead
from reports.tables.cells import Table, from_frame

_FORMAT_VERSION = 1


def write_report(
    tables: Mapping[str, pd.DataFrame],
    about: Mapping[str, Any],
    out: str | Path,
    *,
    sentences: int | str | None = None,
) -> Path:
    """Write a study's page, figures and tables, and return the page's path.

    An item that the results cannot support is listed on the page with the reason.

    Args:
        tables: The ``tables`` of a study's results.
        about: Their ``about``.
        out: The folder for ``index.html``, ``figures/`` and ``tables/``. Only the files of
            an earlier report are replaced there.
        sentences: How many of each domain's the page holds, or ``all``. By default at most 100,
            and at most 5%.
    """
    check_version("results.json", about.get("format_version", 1), _FORMAT_VERSION)
    out, limit = user_path(out), limit_of(sentences)
    check_folder(out)
    with TemporaryDirectory() as draft:
        _draw(Results(*without_paths(without_text(tables, limit), about)), limit, Path(draft))
        publish(Path(draft), out)
    return out / PAGE


def _draw(results: Results, limit: float | None, out: Path) -> None:
    sections, unsupported = _write_items(results, out)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = Path(__file__).with_name("templates").joinpath("page.js").read_text(encoding="utf-8")
    sentences, is_study = held(results.about, limit), not results.about.get("from_files")
    page = environment.get_template("page.html").render(
        about=results.about,
        lead=lead(results),
        findings=findings(results),
        sections=sections,
        is_study=is_study,
        unsupported=unsupported if is_study else [],
        systems=_systems(results) if is_study else None,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        sentences=sentences,
        data=packed(sentences),
    )
    write_text(out / PAGE, page)


def _write_items(
    results: Results, out: Path
) -> tuple[dict[str, list[Saved]], list[tuple[Item, str]]]:
    """What each section shows, and the items that are left out with their reasons."""
    sections: dict[str, list[Saved]] = {}
    saved: list[Saved] = []
    unsupported, planned, notes = [], contents(results), results.about.get("notes", ())
    total = sum(map(len, planned.values()))
    with print_style(), progress("Drawing the report", total, "items") as advance:
        for section, items in planned.items():
            for item in items:
                try:
                    for part in item.build(results):
                        saved.append(save_part(out, item, part, notes, {s.stem for s in saved}))
                        sections.setdefault(section, []).append(saved[-1])
                except Unsupported as reason:
                    unsupported.append((item, str(reason)))
                advance(1)
    save_all_tables(out, saved, notes)
    return sections, unsupported


def _systems(results: Results) -> Table | None:
    """What the study says of its parsers, without the columns that say nothing."""
    if (rows := results.tables.get("systems")) is None:
        return None
    rows = rows[rows["role"] != "baseline"]
    said = [name for name in rows if rows[name].dropna().astype(bool).any()]
    return from_frame(rows[said], in_words=True) if said else None
