"""The trees that ``annotate`` stores for a corpus: JSON lines that are only ever appended to.

A tree is stored under its sentence's text, so editing or reordering the corpus misaligns nothing.
"""

import json
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpora.support.atomic import write_text
from corpora.support.errors import check_version, located
from corpora.support.home import data_folder

FORMAT_VERSION = 1
#: Ends the name of a model whose trees have no labels.
UNLABELLED = " (spans only)"


class Annotator(NamedTuple):
    """The model whose trees a store holds.

    ``weights`` is the fingerprint of a parser that is not Benepar. Early stores lack it.
    """

    model: str
    weights: str | None = None

    @property
    def note(self) -> str:
        """Where the trees come from."""
        name = Path(self.model.removesuffix(UNLABELLED)).name
        if self.model.endswith(UNLABELLED):
            return f"The trees are model-labelled, by the parser {name}, and have no labels."
        if self.weights:
            return f"The trees are model-labelled, by the parser {name} (weights {self.weights})."
        return f"The trees are model-labelled, by Benepar ({name})."


def store_path(name: str) -> Path:
    """Where a registered corpus keeps its trees."""
    return data_folder() / "trees" / f"{name}.jsonl"


def read_annotator(path: Path) -> Annotator:
    """The model that a store's first line names."""
    return Annotator(*next(_lines(path)))


def stored_trees(path: Path) -> Iterator[tuple[str, str | None]]:
    """Each text with its tree, or None if parsing failed. A last half line is passed over."""
    return islice(_lines(path), 1, None)


def _lines(path: Path) -> Iterator[tuple[str, str | None]]:
    try:
        with path.open("rb") as lines:
            header = json.loads(lines.readline())
            check_version(path, header["format_version"], FORMAT_VERSION)
            yield header["model"], header.get("weights")
            rows = (json.loads(line) for line in lines if line.endswith(b"\n"))
            yield from ((row["text"], row["tree"]) for row in rows)
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
        remedy = "Make them again with analysis annotate --restart"
        raise located(path, None, "the stored trees are damaged", remedy) from error


def start_store(path: Path, annotator: Annotator) -> None:
    """Replace a store with one that has no trees yet."""
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **annotator._asdict()}) + "\n")


def mend_store(path: Path) -> None:
    """Cut off a last line that an interruption left unfinished."""
    with path.open("rb") as lines:
        size = sum(len(line) for line in lines if line.endswith(b"\n"))
    os.truncate(path, size)


def append_trees(path: Path, trees: Mapping[str, str | None]) -> None:
    """Add trees to a store."""
    rows = (json.dumps({"text": text, "tree": tree}) + "\n" for text, tree in trees.items())
    with path.open("a", encoding="utf-8", newline="") as stream:
        stream.write("".join(rows))
