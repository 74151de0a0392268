"""Reading back what was drawn or typeset."""

import re
import shutil
import subprocess
from html import unescape
from html.parser import HTMLParser
from itertools import combinations

import pandas as pd
import pytest
from matplotlib.text import Text

HOSTILE = ["<script>", "50%_&$x$", "=1+1", "_hidden", r"\input{x}", "[a]|*b*", '"a,b"~^#`']


def texts(figure):
    """Every text that drawing the figure shows, with its box."""
    shown = {}
    draw = Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            shown[text] = text.get_window_extent(renderer).frozen()
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
    return shown


def faults(figure):
    """Texts that overlap, that the figure's edge cuts, or that are too small to print."""
    shown = texts(figure)
    assert shown
    page = figure.bbox.padded(1)
    found = [
        f"{first.get_text()!r} overlaps {second.get_text()!r}"
        for first, second in combinations(shown, 2)
        if shown[first].padded(-0.1).overlaps(shown[second])
    ]
    for text, box in shown.items():
        if not (page.contains(*box.min) and page.contains(*box.max)):
            found.append(f"{text.get_text()!r} is cut")
        if text.get_fontsize() < 6:
            found.append(f"{text.get_text()!r} is tiny")
    return found


def typeset(file):
    """The text of a LaTeX document's pages."""
    if not shutil.which("pdflatex") or not shutil.which("pdftotext"):
        pytest.skip("pdflatex and pdftotext are needed to compile the tables and read them back")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", file.name]
    done = subprocess.run(
        command, cwd=file.parent, capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-2000:]
    command = ["pdftotext", "-layout", file.with_suffix(".pdf"), "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Page(HTMLParser):
    """The tags of an HTML document with their attributes, and its runs of text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


def tables_of(html):
    """The text of each cell of each figure's table, by the figure's id, its row and its column."""
    found = {}
    for name, table in re.findall(
        r'<figure id="([^"]+)" class="table">.*?(<table .*?</table>)', html, re.S
    ):
        rows = [re.findall(r"<t[dh][ >].*?</t[dh]>", row, re.S) for row in table.split("</tr>")]
        header, *body = (
            [unescape(re.sub("<.*?>", "", cell)).strip() for cell in row] for row in rows
        )
        body = [row for row in body if len(row) == len(header)]
        found[name] = pd.DataFrame(body, columns=header).set_index(header[0])
    return found
