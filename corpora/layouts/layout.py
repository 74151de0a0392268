"""What a folder holds: its documents, and how they fall into genres and splits."""

from dataclasses import dataclass
from pathlib import Path

from corpora.formats import READERS
from corpora.trees.language import PENN, TAGGED_BROWN, Language

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Document:
    """One file of sentences, with the files that are aligned with it.

    ``trees`` has a tree for each sentence. ``images`` lists image names, each for an equal run of
    sentences. ``array`` names the feature file that has a row for every five sentences.
    """

    path: Path
    format: str
    genre: str | None = None
    split: str | None = None
    trees: Path | None = None
    images: Path | None = None
    array: str | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that reading the document opens."""
        return tuple(file for file in (self.path, self.trees, self.images) if file)


@dataclass(frozen=True)
class Layout:
    """The documents of a corpus.

    ``split_lists`` assign images to splits. With a ``seed``, documents that have no split are
    divided sentence by sentence, or image by image. ``encoding`` is that of non-Unicode files.
    """

    kind: str
    root: Path
    documents: tuple[Document, ...]
    notes: tuple[str, ...] = ()
    split_lists: tuple[Path, ...] = ()
    seed: int | None = None
    encoding: str | None = None

    @property
    def tagset(self) -> str:
        """The tag set that the documents use."""
        return "brown" if any(each.format == "tagged-brown" for each in self.documents) else "penn"

    @property
    def language(self) -> Language:
        """How the documents are tokenised and cleaned."""
        return TAGGED_BROWN if self.tagset == "brown" else PENN

    @property
    def genres(self) -> tuple[str, ...]:
        """The genres, in the order of the documents."""
        holders = READERS["sample"](self.root) if self.kind == "sample" else self.documents
        return tuple(dict.fromkeys(each.genre for each in holders if each.genre))

    def name_of(self, document: Document) -> str:
        """A document's name within the corpus, which starts its sentences' ids."""
        inside = document.path != self.root
        return document.path.relative_to(self.root).as_posix() if inside else self.root.name
