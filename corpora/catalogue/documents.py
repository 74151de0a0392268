"""Joining a document with the files that are aligned with it line by line."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpora.formats import READERS
from corpora.formats.entry import Entry
from corpora.formats.image_ids import row_id
from corpora.layouts.layout import Document
from corpora.support.decoding import filled_lines, read_lines
from corpora.support.errors import excerpt, located
from corpora.trees.bracket_reader import read_items
from corpora.trees.finding import Origin
from corpora.trees.reading import Reading

CAPTIONS_PER_ROW = 5
_ALIGN = "Give it one line for each sentence, blank where there is no tree"
_NOT_LETTERS = re.compile(r"[\W\d_]+")


def read_document(document: Document, reading: Reading) -> Iterable[Entry]:
    """A document's entries, with their images and the trees that are beside them."""
    entries: Iterable[Entry] = READERS[document.format](document.path, reading)
    if document.images or document.array:
        entries = _with_images(list(entries), document, reading)
    return _with_trees(entries, document, document.trees, reading) if document.trees else entries


def is_blank(entry: Entry) -> bool:
    """Whether an entry is an empty line or an empty caption."""
    return isinstance(entry.content, str) and not entry.content.strip()


def _with_images(entries: list[Entry], document: Document, reading: Reading) -> Iterator[Entry]:
    if document.images:
        images = [image for _, image in filled_lines(document.images, reading.encoding)]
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


def _with_trees(
    entries: Iterable[Entry], document: Document, path: Path, reading: Reading
) -> Iterator[Entry]:
    """Each entry with the tree on its line, which must be over the same text."""
    texts = list(read_lines(path, reading.encoding))
    numbers, forest = read_items(texts, Origin(lambda line: f"{path}, line {line}"))
    on_line = defaultdict(list)
    for number, tree in zip(numbers, forest.trees(), strict=True):
        on_line[number].append(tree)
    lines = ((number, on_line[number]) for number in range(1, len(texts) + 1))
    for entry in entries:
        number, trees = next(lines, (0, []))
        # The reader of token files skips blank lines, which the file of trees may repeat.
        while (
            document.format == "flickr"
            and 0 < number < (entry.line or 0)
            and not texts[number - 1].strip()
        ):
            number, trees = next(lines, (0, []))
        if not (number or is_blank(entry)):
            cause = f"it has fewer lines than {document.path.name} has sentences"
            raise located(path, None, cause, _ALIGN)
        text = entry.content if isinstance(entry.content, str) else " ".join(entry.content.words)
        if not (trees := [tree for tree in trees if tree.words]):
            yield entry._replace(failed=not is_blank(entry))
        elif len(trees) == 1 and _same_letters(text, trees[0].words):
            yield entry._replace(content=trees[0], parsed=True)
        else:
            found, wanted = excerpt(" ".join(trees[0].words)), excerpt(text)
            raise located(path, number, f"the tree is over {found}, not {wanted}", _ALIGN)
    if extra := next((number for number, trees in lines if trees), None):
        cause = f"it has more trees than {document.path.name} has sentences"
        raise located(path, extra, cause, _ALIGN)


def _same_letters(text: str, words: tuple[str, ...]) -> bool:
    """Whether a tree could be this text's, whatever its tokeniser did and traces it added."""
    texts = (unicodedata.normalize("NFKD", each).casefold() for each in (text, "".join(words)))
    wanted, found = (_NOT_LETTERS.sub("", each) for each in texts)
    letters = iter(found)
    return bool(text.strip()) and (wanted == found or all(char in letters for char in wanted))
