"""The files that a figure can be written to. Checking one loads no plotting library."""

from pathlib import Path

from corpora.support.errors import located
from corpora.support.home import user_path

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")


def check_plot_path(path: str | Path) -> None:
    """Raise ``InputError`` unless ``path`` can be a PDF, SVG or PNG file."""
    path = user_path(path)
    if path.is_dir():
        raise located(path, None, "this is a folder", "Name a file, such as figure.pdf")
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        cause = "the name does not say which kind of figure to write"
        raise located(path, None, cause, "End it in .pdf, .svg or .png")
