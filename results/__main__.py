"""Bring the figures in the docs up to date with the result files in this folder.

``python -m results`` fills every marked place, and redraws the pictures. A place is
``<!--= EXPRESSION -->the value<!--=-->``, in Jinja's syntax. In it, the name of each kept study
is a ``Study``, and the name of each JSON file is its content. A number gets one decimal, and
``table`` makes a table of rows. A mark must not start a line of prose, which Markdown would hide.

``python -m results --keep NAME DIR`` first stores the results of the study in ``DIR``.
"""

import argparse
from pathlib import Path

from results.pages import PAGES, filled
from results.pictures import draw
from results.studies import keep


def main() -> None:
    reader = argparse.ArgumentParser("python -m results", description=__doc__)
    reader.add_argument("--keep", nargs=2, metavar=("NAME", "DIR"))
    reader.add_argument("--no-pictures", action="store_true")
    options = reader.parse_args()
    if options.keep:
        keep(options.keep[0], Path(options.keep[1]))
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    if not options.no_pictures:
        draw()


if __name__ == "__main__":
    main()
