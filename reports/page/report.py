"""A study's whole report: every table and figure as files, and one page that holds them."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2
import pandas as pd

from corpora import InputError
from corpora.support.atomic import write_text
from corpora.support.home import user_path
from corpora.support.progress import progress
from reports.anonymity import without_paths
from reports.charts.style import print_style
from reports.items.contents import WRONG, Item, contents
from reports.items.item import Results, Unsupported, select
from reports.page.files import Folder, Saved
from reports.page.publishing import PAGE, check_folder, publish
from reports.page.summary import findings, lead
from reports.tables.cells import Table, from_frame
from reports.trees.layout import side_by_side
from reports.trees.marks import marked_sentences

_FORMAT_VERSION = 1
_MOST_EXAMPLES = 4


def write_report(
    tables: Mapping[str, pd.DataFrame], about: Mapping[str, Any], out: str | Path
) -> Path:
    """Write a study's page, figures and tables, and return the page's path.

    An item that the results cannot support is listed on the page with the reason.

    Args:
        tables: The ``tables`` of a study's results.
        about: Their ``about``.
        out: The folder for ``index.html``, ``figures/`` and ``tables/``. Only the files of
            an earlier report are replaced there.
    """
    if about.get("format_version", _FORMAT_VERSION) > _FORMAT_VERSION:
        raise InputError(
            f"These results have format {about['format_version']}, and this version draws "
            f"format {_FORMAT_VERSION}. Upgrade pcfg-transfer."
        )
    out = user_path(out)
    check_folder(out)
    with TemporaryDirectory() as draft:
        _draw(Results(*without_paths(tables, about)), Path(draft))
        publish(Path(draft), out)
    return out / PAGE


def _draw(results: Results, out: Path) -> None:
    folder = Folder(out, results.about.get("notes", ()))
    sections, unsupported = _write_items(results, folder)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        about=results.about,
        lead=lead(results),
        findings=findings(results),
        sections=sections,
        is_study=results.is_study,
        unsupported=unsupported * results.is_study,
        examples={WRONG: _examples(results)},
        systems=_systems(results),
    )
    write_text(out / PAGE, page)
    folder.close()


def _write_items(
    results: Results, folder: Folder
) -> tuple[dict[str, list[Saved]], list[tuple[Item, str]]]:
    """What each section shows, and the items that are left out with their reasons."""
    sections: dict[str, list[Saved]] = {}
    unsupported = []
    planned = contents(results)
    total = sum(map(len, planned.values()))
    with print_style(), progress("Drawing the report", total, "items") as advance:
        for section, items in planned.items():
            for item in items:
                try:
                    for part in item.build(results):
                        sections.setdefault(section, []).append(folder.add(item, part))
                except Unsupported as reason:
                    unsupported.append((item, str(reason)))
                advance(1)
    return sections, unsupported


def _systems(results: Results) -> Table | None:
    """What the study says of its parsers, without the columns that say nothing."""
    if not results.is_study or (rows := results.tables.get("systems")) is None:
        return None
    rows = rows[rows["role"] != "baseline"]
    said = [name for name in rows if rows[name].dropna().astype(bool).any()]
    return from_frame(rows[said], in_words=True) if said else None


def _examples(results: Results) -> dict[tuple[str, str], list[dict]]:
    """The focus's drawn examples on a few targets, those with the worst sentences first."""
    rows = results.tables.get("examples", pd.DataFrame(columns=["system", "target", "sentence_f1"]))
    rows = select(rows, system=results.about.get("focus"))
    means = rows.groupby("target")["sentence_f1"].mean().astype(float)
    groups: dict[tuple[str, str], list[dict]] = {}
    for target in means.nsmallest(_MOST_EXAMPLES).index:
        for row in select(rows, target=target).to_dict("records"):
            (trees,) = marked_sentences([row]).values()
            (drawings,) = side_by_side(trees, 1e9)
            groups.setdefault((row["system"], target), []).append({**row, "trees": drawings})
    return groups
