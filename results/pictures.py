"""The pictures in the docs, each an item of a kept study's report."""

from reports.charts.style import print_style
from reports.items.contents import SECTIONS
from reports.items.item import Results
from results.studies import FOLDER, Study

#: A picture's name, with its study and the stem of the report's item.
PICTURES = {
    "genres": ("open", "figure-5"),
    "longer": ("longer", "monitor"),
    "matching": ("matching", "monitor"),
}


def draw() -> None:
    items = {item.stem: item for section in SECTIONS.values() for item in section}
    for name, (study, stem) in PICTURES.items():
        results = Study(FOLDER / study).results
        with print_style():
            part = next(items[stem].build(Results(results.tables, results.about)))
            part.content.savefig(FOLDER.parent / "docs" / "figures" / f"{name}.png", dpi=150)
