"""A whole report: every table and figure as files, and one page that holds them."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from reports.charts.canvas import save
from reports.charts.style import print_style
from reports.charts.suffixes import FIGURE_SUFFIXES
from reports.escaping import csv_text, latex_text, markdown_text
from reports.items.contents import Item, contents
from reports.items.item import Part, Results, Unsupported
from reports.page.publishing import ALL_TABLES, PAGE, check_folder, publish
from reports.page.sentences import held, limit_of, packed, without_text
from reports.page.summary import findings, lead
from reports.tables import Tabular, from_frame, to_latex, to_markdown

_NOT_INLINE = re.compile('<metadata>.*</metadata>| target="_blank"', re.S)
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\newsavebox{\fitted}
% Shrinks a table that is wider or taller than the page.
\newcommand{\fit}[1]{\sbox{\fitted}{#1}%
  \ifdim\wd\fitted>\linewidth\sbox{\fitted}{\resizebox{\linewidth}{!}{\usebox{\fitted}}}\fi
  \ifdim\dimexpr\ht\fitted+\dp\fitted>0.8\textheight
    \sbox{\fitted}{\resizebox*{!}{0.8\textheight}{\usebox{\fitted}}}\fi
  \usebox{\fitted}}
\begin{document}
"""
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Saved:
    """A part as the page shows it: its ``markup`` is a table's LaTeX, or a figure's SVG."""

    stem: str
    item: Item
    part: Part
    files: Sequence[str]
    markup: str
    heading: str
    table: Tabular | None
    folded: bool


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
                        saved.append(_save_part(out, item, part, notes, {s.stem for s in saved}))
                        sections.setdefault(section, []).append(saved[-1])
                except Unsupported as reason:
                    unsupported.append((item, str(reason)))
                advance(1)
    _save_all_tables(out, saved, notes)
    return sections, unsupported


def _systems(results: Results) -> Tabular | None:
    """What the study says of its parsers, without the columns that say nothing."""
    if (rows := results.tables.get("systems")) is None:
        return None
    rows = rows[rows["role"] != "baseline"]
    said = [name for name in rows if rows[name].dropna().astype(bool).any()]
    return from_frame(rows[said], in_words=True) if said else None


def _save_part(out: Path, item: Item, part: Part, notes: Sequence[str], taken: set[str]) -> Saved:
    """Write a part in each of its formats, with the study's ``notes``, and its data as CSV."""
    stem, notes = _free_stem(f"{item.stem} {part.name}", taken), [*part.notes, *notes]
    heading, table = item.heading(part.name), None
    if isinstance(part.content, Tabular):
        table = part.content
        files = [f"tables/{stem}{suffix}" for suffix in (".tex", ".md", ".csv")]
        markup, body = to_latex(table), to_markdown(table).rstrip("\n")
        caption = markdown_text(f"{heading}. {part.caption}")
        write_text(out / files[0], markup)
        write_text(out / files[1], "\n\n".join([caption, body, *map(markdown_text, notes)]) + "\n")
    else:
        files = [f"figures/{stem}{suffix}" for suffix in (*FIGURE_SUFFIXES, ".csv")]
        for file in files[:-1]:
            save(part.content, out / file, [part.caption, *notes])
        svg = (out / f"figures/{stem}.svg").read_text(encoding="utf-8")
        markup = _NOT_INLINE.sub("", svg[svg.index("<svg") :])
    write_text(out / files[-1], csv_text(part.data))
    return Saved(stem, item, part, files, markup, heading, table, item.folded or part.folded)


def _free_stem(name: str, taken: set[str]) -> str:
    """A name that is safe on any file system, whatever a target is called."""
    base = "-".join(re.findall("[a-z0-9]+", name.lower()))[:80]
    candidates = [base, *(f"{base}-{number}" for number in range(2, len(taken) + 2))]
    return next(stem for stem in candidates if stem not in taken)


def _save_all_tables(out: Path, parts: Sequence[Saved], notes: Sequence[str]) -> None:
    """Write one LaTeX document of the parts that are tables."""
    body = ""
    for saved in (each for each in parts if each.table):
        below = " ".join(map(latex_text, [*saved.part.notes, *notes]))
        body += (
            f"\\begin{{minipage}}{{\\linewidth}}\n\\subsection*{{{latex_text(saved.heading)}}}\n"
            f"\\fit{{\\input{{{saved.stem}}}}}\\par\\medskip\n"
            f"{latex_text(saved.part.caption)}\\par\\smallskip\n{{\\footnotesize {below}\\par}}\n"
            "\\end{minipage}\\par\\bigskip\n\n"
        )
    if body:
        write_text(out / ALL_TABLES, f"{_PREAMBLE}{body}\\end{{document}}\n")
