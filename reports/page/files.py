"""The files of a report's tables and figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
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

    @property
    def heading(self) -> str:
        return self.item.heading(self.part.name)

    @property
    def table(self) -> Table | None:
        return self.part.content if isinstance(self.part.content, Table) else None

    @property
    def folded(self) -> bool:
        return self.item.folded or self.part.folded


@dataclass
class Folder:
    """Writes parts under ``out``. ``notes`` are the study's, and go into every file that can."""

    out: Path
    notes: Sequence[str]
    saved: list[Saved] = field(default_factory=list)

    def add(self, item: Item, part: Part) -> Saved:
        """Write a part in each of its formats, and its data as CSV."""
        stem = self._free_stem(f"{item.stem} {part.name}")
        notes = [*part.notes, *self.notes]
        if isinstance(part.content, Table):
            files = [f"tables/{stem}{suffix}" for suffix in (".tex", ".md", ".csv")]
            write_text(self.out / files[0], markup := to_latex(part.content))
            caption = markdown_text(f"{item.heading(part.name)}. {part.caption}")
            paragraphs = [
                caption,
                to_markdown(part.content).rstrip("\n"),
                *map(markdown_text, notes),
            ]
            write_text(self.out / files[1], "\n\n".join(paragraphs) + "\n")
        else:
            files = [f"figures/{stem}{suffix}" for suffix in (*FIGURE_SUFFIXES, ".csv")]
            for file in files[:-1]:
                save(part.content, self.out / file, [part.caption, *notes])
            svg = (self.out / f"figures/{stem}.svg").read_text(encoding="utf-8")
            markup = re.sub(
                '<metadata>.*</metadata>| target="_blank"', "", svg[svg.index("<svg") :], flags=re.S
            )
        saved = Saved(stem, item, part, files, markup)
        write_text(self.out / files[-1], csv_text(part.data))
        self.saved.append(saved)
        return saved

    def close(self) -> None:
        """Write a document of all the tables."""
        if tables := [saved for saved in self.saved if saved.table]:
            body = "".join(map(self._latex_section, tables))
            write_text(self.out / ALL_TABLES, f"{_PREAMBLE}{body}\\end{{document}}\n")

    def _latex_section(self, saved: Saved) -> str:
        notes = " ".join(map(latex_text, [*saved.part.notes, *self.notes]))
        return (
            f"\\begin{{minipage}}{{\\linewidth}}\n\\subsection*{{{latex_text(saved.heading)}}}\n"
            f"\\fit{{\\input{{{saved.stem}}}}}\\par\\medskip\n"
            f"{latex_text(saved.part.caption)}\\par\\smallskip\n{{\\footnotesize {notes}\\par}}\n"
            "\\end{minipage}\\par\\bigskip\n\n"
        )

    def _free_stem(self, name: str) -> str:
        """A name that is safe on any file system, whatever a target is called."""
        base = "-".join(re.findall("[a-z0-9]+", name.lower()))[:80]
        taken = {saved.stem for saved in self.saved}
        candidates = [base, *(f"{base}-{number}" for number in range(2, len(taken) + 2))]
        return next(stem for stem in candidates if stem not in taken)
