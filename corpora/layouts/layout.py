"""What a folder holds: its documents, and how they fall into genres and splits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from corpora.formats import READERS
from corpora.trees.reading import DEFAULTS, Reading

SPLITS = ("train", "dev", "test")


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
    changed. With ``copies_in_train``, no repeated sentence is held out. ``omitted`` says why each
    of some files is no document.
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
    omitted: Mapping[Path, str] = field(default_factory=dict)

    @property
    def genres(self) -> tuple[str, ...]:
        """The genres, in the order of the documents."""
        holders = (
            READERS["sample"](self.root, DEFAULTS) if self.kind == "sample" else self.documents
        )
        return tuple(dict.fromkeys(each.genre for each in holders if each.genre))

    def name_of(self, document: Document) -> str:
        """A document's name within the corpus, which starts its sentences' ids."""
        inside = document.path != self.root
        return document.path.relative_to(self.root).as_posix() if inside else self.root.name
