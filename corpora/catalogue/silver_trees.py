"""The trees that ``annotate`` stores for a corpus: JSON lines that are only ever appended to.

A tree is stored under its sentence's text, so editing or reordering the corpus misaligns nothing.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from corpora.support.atomic import write_text
from corpora.support.errors import check_version, located
from corpora.support.home import data_folder

FORMAT_VERSION = 1
#: Ends the name of a model that is not Benepar's.
UNLABELLED = " (spans only)"


class SilverTrees(NamedTuple):
    """The model's name, and each text's tree in brackets; None where parsing failed."""

    model: str
    trees: dict[str, str | None]

    @property
    def note(self) -> str:
        """Where the trees come from."""
        name = Path(self.model.removesuffix(UNLABELLED)).name
        if self.model.endswith(UNLABELLED):
            return f"The trees are model-labelled, by the parser {name}, and have no labels."
        return f"The trees are model-labelled, by Benepar ({name})."


def store_path(name: str) -> Path:
    """Where a registered corpus keeps its trees."""
    return data_folder() / "trees" / f"{name}.jsonl"


def read_store(path: Path) -> SilverTrees:
    """Read a store, without the half line that an interruption may have left."""
    try:
        with path.open("rb") as lines:
            header = json.loads(next(lines))
            check_version(path, header["format_version"], FORMAT_VERSION)
            rows = (json.loads(line) for line in lines if line.endswith(b"\n"))
            return SilverTrees(header["model"], {row["text"]: row["tree"] for row in rows})
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, StopIteration) as error:
        remedy = "Make them again with analysis annotate --restart"
        raise located(path, None, "the stored trees are damaged", remedy) from error


def write_store(path: Path, store: SilverTrees) -> None:
    """Replace a store."""
    header = json.dumps({"format_version": FORMAT_VERSION, "model": store.model})
    write_text(path, f"{header}\n{_rows(store.trees)}")


def append_trees(path: Path, trees: Mapping[str, str | None]) -> None:
    """Add trees to a store."""
    with path.open("a", encoding="utf-8", newline="") as stream:
        stream.write(_rows(trees))


def _rows(trees: Mapping[str, str | None]) -> str:
    return "".join(json.dumps({"text": text, "tree": tree}) + "\n" for text, tree in trees.items())
