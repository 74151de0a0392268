"""The files of a report's tables and figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.support.atomic import write_text
from reports.charts.canvas import save
from reports.charts.suffixes import FIGURE_SUFFIXES
from reports.escaping import csv_text, latex_text, markdown_text
from reports.items.contents import Item
from reports.items.item import Part
from reports.page.publishing import ALL_TABLES
from reports.tables.cells import Table
from reports.tables.writing import to_latex, to_markdown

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


@dataclass(frozen=True)
class Saved:
    """A part as the page shows it: its ``markup`` is a table's LaTeX, or a figure's SVG."""

    stem: str
    item: Item
    part: Part
    files: Sequence[str]
    markup: str
    heading: str
    table: Table | None
    folded: bool


def save_part(out: Path, item: Item, part: Part, notes: Sequence[str], taken: set[str]) -> Saved:
    """Write a part in each of its formats, with the study's ``notes``, and its data as CSV."""
    stem, notes = _free_stem(f"{item.stem} {part.name}", taken), [*part.notes, *notes]
    heading, table = item.heading(part.name), None
    if isinstance(part.content, Table):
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


def save_all_tables(out: Path, parts: Sequence[Saved], notes: Sequence[str]) -> None:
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
