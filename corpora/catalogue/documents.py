"""Joining a document with the files that are aligned with it line by line."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from corpora.formats import READERS
from corpora.formats.entry import Entry
from corpora.formats.image_ids import row_id
from corpora.layouts.layout import Document
from corpora.support.decoding import encoded_as, filled_lines, read_lines
from corpora.support.errors import excerpt, located
from corpora.trees.brackets import parse_trees

CAPTIONS_PER_ROW = 5
_ALIGN = "Give it one line for each sentence, blank where there is no tree"
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Line(NamedTuple):
    """A line of a file of trees."""

    path: Path
    number: int
    text: str


def read_document(document: Document, encoding: str | None) -> Iterator[tuple[Entry, Line | None]]:
    """A document's entries with their images, each with its line in the file of trees.

    The line is left for ``with_tree`` to parse, so that other splits' trees cost nothing.
    """
    with encoded_as(encoding):
        entries = READERS[document.format](document.path)
        if document.images or document.array:
            entries = _with_images(list(entries), document)
        if document.trees:
            yield from _with_lines(entries, document, document.trees)
        else:
            yield from zip(entries, repeat(None))


def is_blank(entry: Entry) -> bool:
    """Whether an entry is an empty line or an empty caption."""
    return isinstance(entry.content, str) and not entry.content.strip()


def _with_images(entries: list[Entry], document: Document) -> Iterator[Entry]:
    if document.images:
        images = [image for _, image in filled_lines(document.images)]
        unit, wanted = len(images), f"the {len(images):,} images in {document.images}"
    else:
        unit, wanted = CAPTIONS_PER_ROW, f"images of {CAPTIONS_PER_ROW} captions each"
    while unit and len(entries) % unit and is_blank(entries[-1]):
        entries.pop()
    if not unit or len(entries) % unit:
        cause = f"its {len(entries):,} sentences do not divide among {wanted}"
        raise located(document.path, None, cause, "Restore the missing lines; one may be blank")
    for index, entry in enumerate(entries):
        if document.array:
            yield entry._replace(image=row_id(document.array, index // CAPTIONS_PER_ROW))
        else:
            yield entry._replace(image=images[index * len(images) // len(entries)])


def _with_lines(
    entries: Iterator[Entry], document: Document, path: Path
) -> Iterator[tuple[Entry, Line | None]]:
    lines = (Line(path, *line) for line in enumerate(read_lines(path), 1))
    for entry in entries:
        line = next(lines, None)
        # The reader of token files skips blank lines, which the file of trees may repeat.
        while line and document.format == "flickr" and not line.text.strip():
            if line.number >= (entry.line or 0):
                break
            line = next(lines, None)
        if line is None and not is_blank(entry):
            cause = f"it has fewer lines than {document.path.name} has sentences"
            raise located(path, None, cause, _ALIGN)
        yield entry, line
    if extra := next((line for line in lines if line.text.strip()), None):
        cause = f"it has more trees than {document.path.name} has sentences"
        raise located(path, extra.number, cause, _ALIGN)


def with_tree(entry: Entry, line: Line) -> Entry:
    """An entry with the tree on its line, which must be over the same text."""
    parsed = parse_trees([line.text], line.path, line=line.number)
    trees = [tree for _, tree in parsed if tree.words]
    if not trees:
        return entry._replace(failed=not is_blank(entry))
    text = entry.content if isinstance(entry.content, str) else " ".join(entry.content.words)
    if len(trees) > 1 or not _same_letters(text, trees[0].words):
        found, wanted = excerpt(" ".join(trees[0].words)), excerpt(text)
        raise located(line.path, line.number, f"the tree is over {found}, not {wanted}", _ALIGN)
    return entry._replace(content=trees[0], parsed=True)


def _same_letters(text: str, words: tuple[str, ...]) -> bool:
    """Whether a tree could be this text's, whatever its tokeniser did and traces it added."""
    texts = (unicodedata.normalize("NFKD", each).casefold() for each in (text, "".join(words)))
    wanted, found = (_NOT_LETTERS.sub("", each) for each in texts)
    letters = iter(found)
    return bool(text.strip()) and (wanted == found or all(char in letters for char in wanted))
