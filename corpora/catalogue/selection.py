"""From ``NAME[/GENRE][:SPLIT]`` or a path to the part of a corpus that it means."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from corpora.catalogue.registry import SPEC, name_in, read_registry, unknown_corpora
from corpora.catalogue.silver_trees import store_path
from corpora.formats import CAPTION_FORMATS, TEXT_FORMATS
from corpora.layouts import find_layout, omission_notes
from corpora.layouts.layout import Document, Layout
from corpora.layouts.releases import TAGGED_EDITION
from corpora.layouts.splits import split_in, splits_of, without_split
from corpora.support.decoding import UTF8_OR_CP1252
from corpora.support.digests import digest, file_digest
from corpora.support.errors import InputError
from corpora.support.home import SAMPLE, SAMPLE_FOLDER, user_path
from corpora.trees.corpus import Corpus
from corpora.trees.language import GENERAL, PENN, TAGGED_BROWN, Language, overridden
from corpora.trees.reading import Reading

_SHORT_LENGTH = 10
# Raise this when the same files come to give other sentences, so that caches are not reused.
_READING_VERSION = 1
_FREE_BROWN = (
    "This is the text of the free Brown corpus in Penn's tokens, not the paper's treebank."
)
_SAMPLE_NOTE = (
    "The sample corpus is synthetic and its trees are model-labelled: "
    "results on it are no evidence about real text."
)


class Spec(NamedTuple):
    """The parts of ``NAME[/GENRE][:SPLIT]``, or of ``PATH[:SPLIT]``, which alone has a ``path``."""

    name: str
    split: str | None
    genre: str | None = None
    short: bool = False
    path: Path | None = None


@dataclass(frozen=True)
class Selection:
    """Some sentences of a layout. None stands for every genre, split or length."""

    name: str
    layout: Layout
    registered: str | None = None
    genre: str | None = None
    split: str | None = None
    max_length: int | None = None

    @property
    def is_part(self) -> bool:
        return bool(self.genre or self.split or self.max_length)

    @property
    def documents(self) -> list[Document]:
        """The documents that may hold selected sentences."""
        return [
            document
            for document in self.layout.documents
            if (self.genre in (None, document.genre) or document.format == "sample")
            and (self.split in (None, document.split) or self.is_split_inside(document))
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        """The layout's notes, and the files that a split passes over without being asked to."""
        layout, chosen = self.layout, set(self.documents)
        if self.silver_trees and TAGGED_EDITION in layout.notes:
            return tuple(_FREE_BROWN if note == TAGGED_EDITION else note for note in layout.notes)
        if layout.kind != "folder" or self.split is None:
            return layout.notes
        read = {each.genre for each in chosen}
        omitted = {
            each.path: f"{each.genre} has no {self.split} split" if each.split else "in no split"
            for each in layout.documents
            if self.genre in (None, each.genre)
            and each not in chosen
            and (each.split is None or (each.genre and each.genre not in read))
        }
        return (*layout.notes, *omission_notes(layout.root, omitted))

    def language(self, shown: Language = GENERAL) -> Language:
        """A record with what the layout and the user say. By default, the one to clean by."""
        is_brown = any(each.format == "tagged-brown" for each in self.layout.documents)
        if is_brown and not self.silver_trees:
            shown = TAGGED_BROWN
        if codes := sorted({each.language or "en" for each in self.layout.documents} - {"en"}):
            shown = replace(shown, name="-".join(codes), tokeniser="general")
        return overridden(shown, self.layout.reading.changes)

    def is_split_inside(self, document: Document) -> bool:
        """Whether a document's sentences may lie in different splits."""
        if self.layout.seed is not None:
            return self.layout.copies_in_train or document.split is None
        return bool(self.layout.split_lists or document.own_splits)

    @property
    def silver_trees(self) -> Path | None:
        """The file of trees that ``annotate`` made for this corpus, if there is one."""
        path = store_path(self.registered) if self.registered else None
        return path if path and path.exists() else None

    def fingerprint(self) -> str:
        """A digest of everything that decides the selected sentences."""
        documents = [
            (each.format, each.genre, each.split, each.array, [*map(file_digest, each.files)])
            for each in self.documents
        ]
        lists = [(split_in(each.name), file_digest(each)) for each in self.layout.split_lists]
        stored = self.silver_trees and file_digest(self.silver_trees)
        choice = (self.genre, self.split, self.max_length, self.layout.seed)
        # What follows counts only where it departs from the default, so that stored ids hold.
        reading, tokeniser = self.layout.reading, self.language().tokeniser
        is_raw = any(each.format in TEXT_FORMATS | CAPTION_FORMATS for each in self.documents)
        departures = (
            reading.encoding != UTF8_OR_CP1252 and reading.encoding,
            *(self.layout.dealt_from, self.layout.copies_in_train),
            *(reading.gold_key, reading.span_ends, not is_raw and reading.changes),
            is_raw and tokeniser != PENN.tokeniser and tokeniser,
            is_raw and {k: v for k, v in reading.changes.items() if k not in ("name", "tokeniser")},
        )
        return digest(_READING_VERSION, documents, lists, stored, choice, *filter(None, departures))


def look_up(spec: str | Path) -> Spec | None:
    """The parts of a spec, if it names the sample, a registered corpus, a file or a folder."""
    match = SPEC.fullmatch(spec) if isinstance(spec, str) else None
    is_known = match and (match[1].lower() == SAMPLE or match[1].lower() in read_registry())
    # "coco/test.txt" is a file even where "coco" is registered.
    if match and is_known and not (match[3] and os.path.isfile(spec)):  # noqa: PTH113
        return Spec(match[1].lower(), match[4], match[3], bool(match[2]))
    place, _, split = str(spec).rpartition(":")
    for path, named in ((str(spec), None), (place, split)):
        # Unlike Path, os.path does not take a name that is too long for an error.
        if path and os.path.exists(user_path(path)):  # noqa: PTH110
            return Spec(path, named, path=user_path(path).absolute())
    return None


def parts_of(spec: str | Path) -> Spec:
    """The same for a spec that must be there."""
    if not (found := look_up(spec)):
        raise unknown_corpora({str(spec): name_in(spec)})
    return found


def check_corpora(specs: Iterable[str | Path | Corpus]) -> None:
    """Raise one UnknownCorpusError that says how to get each of ``specs`` that is missing."""
    if missing := [spec for spec in specs if not (isinstance(spec, Corpus) or look_up(spec))]:
        raise unknown_corpora({str(spec): name_in(spec) for spec in missing})


def select_whole(spec: str | Path, reading: Reading) -> Selection:
    """All of the corpus that a spec selects from."""
    named = parts_of(spec)
    if named.path:
        return Selection(named.name, find_layout(named.path, reading))
    if named.name != SAMPLE:
        layout = read_registry()[named.name].layout(named.name, reading)
        return Selection(named.name, layout, registered=named.name)
    file = Document(SAMPLE_FOLDER / "sentences.jsonl", "sample", own_splits=True)
    return Selection(SAMPLE, Layout("sample", file.path, (file,), (_SAMPLE_NOTE,), reading=reading))


def select(spec: str | Path, default_split: str, reading: Reading) -> Selection:
    """What a spec selects. A path is treated as it would be if it were registered."""
    whole, named = select_whole(spec, reading), parts_of(spec)
    return replace(
        whole,
        name=str(spec),
        genre=_choose_genre(named, whole.layout),
        split=_choose_split(named, whole.layout, "train" if named.short else default_split),
        max_length=_SHORT_LENGTH if named.short else None,
    )


def _choose_genre(named: Spec, layout: Layout) -> str | None:
    if named.genre is None:
        return None
    genres = layout.genres
    for genre in sorted(genres, key=lambda genre: genre != named.genre):
        if genre.lower() == named.genre.lower():
            return genre
    choice = f"Its genres are {', '.join(genres)}." if genres else "It has no genres."
    raise InputError(f"The corpus {named.name!r} has no genre {named.genre!r}. {choice}")


def _choose_split(named: Spec, layout: Layout, default: str) -> str | None:
    asked = (named.split or default).lower()
    available = splits_of(layout)
    if asked == "all" or (not available and named.split is None):
        return None
    if not without_split(asked) and split_in(asked) in available:
        return split_in(asked)
    # Whoever names one file means it, though its name may say which split it is.
    if named.split is None and layout.kind == "file" and available == [layout.documents[0].split]:
        return available[0]
    choices = " or ".join(f"{named.name}:{split}" for split in [*available, "all"])
    raise InputError(f"The corpus {named.name!r} has no split {asked!r}. Use {choices}.")
