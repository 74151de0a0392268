"""What a folder holds: its documents, each with the files that are aligned with it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from corpora.formats import CAPTION_FORMATS, READERS
from corpora.formats.entry import Entry, row_id
from corpora.formats.sentences import read_sample
from corpora.support.decoding import filled_lines, read_lines
from corpora.support.errors import excerpt, located
from corpora.trees.bracket_reader import read_items
from corpora.trees.finding import Origin
from corpora.trees.reading import DEFAULTS, Reading

SPLITS = ("train", "dev", "test")
CAPTIONS_PER_ROW = 5
_ALIGN = "Give it one line for each sentence, blank where there is no tree"
_NOT_LETTERS = re.compile(r"[\W\d_]+")


@dataclass(frozen=True)
class Document:
    """One file of sentences, with the files that are aligned with it.

    ``trees`` has a tree for each sentence. ``images`` lists image names, each for an equal run of
    sentences. ``array`` names the feature file that has a row for every five sentences.
    ``language`` is the code that ends its name. With ``own_splits``, each sentence names its split.
    """

    path: Path
    format: str
    genre: str | None = None
    split: str | None = None
    trees: Path | None = None
    images: Path | None = None
    array: str | None = None
    language: str | None = None
    own_splits: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that reading the document opens."""
        return tuple(file for file in (self.path, self.trees, self.images) if file)


@dataclass(frozen=True)
class Layout:
    """The documents of a corpus, and how to read them.

    ``split_lists`` assign images to splits. With a ``seed``, documents that have no split are
    divided as was ``dealt``; ``dealt_from`` is a digest of what they held then, if that has
    changed. With ``copies_in_train``, no repeated sentence is held out.
    """

    kind: str
    root: Path
    documents: tuple[Document, ...]
    notes: tuple[str, ...] = ()
    split_lists: tuple[Path, ...] = ()
    seed: int | None = None
    reading: Reading = DEFAULTS
    dealt: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)
    dealt_from: str | None = None
    copies_in_train: bool = False

    @property
    def genres(self) -> tuple[str, ...]:
        """The genres, in the order of the documents."""
        holders = read_sample(self.root, DEFAULTS) if self.kind == "sample" else self.documents
        return tuple(dict.fromkeys(each.genre for each in holders if each.genre))

    def name_of(self, document: Document) -> str:
        """A document's name within the corpus, which starts its sentences' ids."""
        inside = document.path != self.root
        return document.path.relative_to(self.root).as_posix() if inside else self.root.name


def read_document(document: Document, reading: Reading) -> Iterable[Entry]:
    """A document's entries, with their images and the trees that are beside them."""
    entries: Iterable[Entry] = READERS[document.format](document.path, reading)
    if document.format in CAPTION_FORMATS:
        entries = _with_caption_ids(entries)
    if document.images or document.array:
        entries = _with_images(list(entries), document, reading)
    return _with_trees(entries, document, document.trees, reading) if document.trees else entries


def is_blank(entry: Entry) -> bool:
    """Whether an entry is an empty line or an empty caption."""
    return isinstance(entry.content, str) and not entry.content.strip()


def _with_caption_ids(entries: Iterable[Entry]) -> Iterator[Entry]:
    seen: Counter[str | None] = Counter()
    for entry in entries:
        yield entry._replace(id=entry.id or f"{entry.image}#{seen[entry.image]}")
        seen[entry.image] += 1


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
    number = 0
    for entry in entries:
        number += 1
        # The reader of token files skips blank lines, which the file of trees may repeat.
        skipped = min(entry.line or 0, len(texts) + 1) if document.format == "flickr" else 0
        while number < skipped and not texts[number - 1].strip():
            number += 1
        if number > len(texts) and not is_blank(entry):
            cause = f"it has fewer lines than {document.path.name} has sentences"
            raise located(path, None, cause, _ALIGN)
        text = entry.content if isinstance(entry.content, str) else " ".join(entry.content.words)
        if not (trees := [tree for tree in on_line[number] if tree.words]):
            yield entry._replace(failed=not is_blank(entry))
        elif len(trees) == 1 and _same_letters(text, trees[0].words):
            yield entry._replace(content=trees[0], parsed=True)
        else:
            found, wanted = excerpt(" ".join(trees[0].words)), excerpt(text)
            raise located(path, number, f"the tree is over {found}, not {wanted}", _ALIGN)
    if extra := next((line for line in numbers if line > number), None):
        cause = f"it has more trees than {document.path.name} has sentences"
        raise located(path, extra, cause, _ALIGN)


def _same_letters(text: str, words: tuple[str, ...]) -> bool:
    """Whether a tree could be this text's, whatever its tokeniser did and traces it added."""
    texts = (unicodedata.normalize("NFKD", each).casefold() for each in (text, "".join(words)))
    wanted, found = (_NOT_LETTERS.sub("", each) for each in texts)
    letters = iter(found)
    return bool(text.strip()) and (wanted == found or all(char in letters for char in wanted))
