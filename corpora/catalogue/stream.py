"""Streaming the cleaned sentences of a selection, with a count of what is left out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from corpora.catalogue.documents import is_blank, read_document, with_tree
from corpora.catalogue.selection import Selection
from corpora.catalogue.silver_trees import SilverTrees, read_store
from corpora.formats import CAPTION_FORMATS
from corpora.formats.entry import Entry
from corpora.formats.image_ids import join_key
from corpora.layouts.layout import Document
from corpora.layouts.splits import read_split_lists, seeded_splits, split_in, splits_listed
from corpora.support.errors import InputError, located
from corpora.trees.brackets import read_brackets
from corpora.trees.cleaning import clean
from corpora.trees.corpus import Corpus, Sentence
from corpora.trees.tokenising import tidy, tokenise, untagged


def text_of(entry: Entry) -> str:
    """The text that a parser is given for an entry with no tree."""
    content = entry.content
    return tidy(content if isinstance(content, str) else " ".join(content.words))


class SentenceStream:
    """One pass over a selection. ``dropped``, ``images`` and ``notes`` fill up as it goes."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.dropped: Counter[str] = Counter()
        self.images: dict[str, None] = {}
        self.origins: Counter[str] = Counter()
        self._seeded: dict[str | None, dict[str, str]] = defaultdict(dict)
        self._draws: dict[str | None, Iterator[str]] = {}

    def __iter__(self) -> Iterator[Sentence]:
        for document in self.selection.documents:
            yield from self.sentences(document)
        if not self.origins:
            raise self.nothing_found()

    def entries(self, document: Document) -> Iterator[Entry]:
        """A document's selected entries, each with its id, genre and split."""
        selection = self.selection
        name = selection.layout.name_of(document)
        inside = selection.is_split_inside(document)
        read = read_document(document, selection.layout.encoding)
        for number, (entry, line) in enumerate(read, 1):
            if entry.image:
                self.images[entry.image] = None
            elif is_blank(entry):
                self.dropped["blank lines"] += 1
                continue
            id = entry.id or f"{name}#{number}"
            genre = entry.genre or document.genre
            split = self._split(entry, id, document) if inside else document.split
            if selection.genre in (None, genre) and selection.split in (None, split):
                placed = Entry(*entry[:4], id, genre, split)
                yield with_tree(placed, line) if line else placed

    def sentences(self, document: Document) -> Iterator[Sentence]:
        """A document's selected sentences."""
        language, longest = self.selection.layout.language, self.selection.max_length
        for entry in self.entries(document):
            origin = "parsed" if entry.parsed else "raw"
            if not entry.parsed and self._store and (text := text_of(entry)) in self._store.trees:
                entry, origin = _with_stored_tree(entry, self._store.trees[text]), "stored"
            if entry.failed:
                self.dropped["sentences that the parser gave no tree"] += 1
                continue
            content = entry.content
            raw = untagged(tokenise(content, language)) if isinstance(content, str) else content
            tree, punctuation = clean(raw, language)
            if longest is not None and len(tree.words) > longest:
                self.dropped[f"sentences of more than {longest} words"] += 1
                continue
            self.dropped["punctuation tokens"] += len(punctuation)
            self.dropped["traces and markup"] += len(raw.words) - len(tree.words) - len(punctuation)
            if not tree.words:
                self.dropped["sentences with no words"] += 1
                continue
            self.origins[origin] += 1
            yield Sentence(
                id=str(entry.id),
                words=tree.words,
                tags=tree.tags if any(tree.tags) else None,
                tree=tree if entry.parsed else None,
                genre=entry.genre,
                split=entry.split,
                image=entry.image,
                punctuation=punctuation,
            )

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of any result on these sentences should know."""
        notes = list(self.selection.layout.notes)
        if self._store and self.origins["stored"]:
            notes.append(
                f"The trees are model-labelled, by Benepar ({Path(self._store.model).name})."
            )
        raw, total = self.origins["raw"], self.origins.total()
        if 0 < raw < total:
            name = self.selection.registered
            remedy = f" To parse them: analysis annotate {name}" if name else ""
            notes.append(f"{raw:,} of {total:,} sentences have no tree.{remedy}")
        return tuple(notes)

    def corpus(self, sentences: tuple[Sentence, ...]) -> Corpus:
        """Sentences from this stream, with what it has found out about them."""
        name, layout, images = self.selection.name, self.selection.layout, tuple(self.images)
        dropped = dict(+self.dropped)
        return Corpus(name, sentences, dropped, self.notes, layout.tagset, images, layout.language)

    def nothing_found(self) -> InputError:
        """The error for a selection with no sentence in it."""
        selection = self.selection
        if selection.genre or selection.split or selection.max_length:
            name = selection.registered or "sample"
            where = f" in the {selection.split} split" if selection.split else ""
            remedy = f"To see what there is: analysis corpus stats {name}"
            return InputError(f"{selection.name} has no sentences{where}. {remedy}")
        cause = "it is empty, or holds nothing but punctuation"
        return located(selection.layout.root, None, cause, "Give a file with sentences in it")

    @cached_property
    def _store(self) -> SilverTrees | None:
        path = self.selection.silver_trees
        return read_store(path) if path and self.selection.layout.tagset == "penn" else None

    @cached_property
    def _lists(self) -> tuple[dict[str, str | None], set[str]]:
        lists = self.selection.layout.split_lists
        return read_split_lists(lists), splits_listed(lists)

    def _split(self, entry: Entry, id: str, document: Document) -> str | None:
        layout = self.selection.layout
        if layout.split_lists:
            if entry.image is None and document.format not in CAPTION_FORMATS:
                return document.split
            listed, covered = self._lists
            # A file's name decides only for a split that no list speaks for.
            unlisted = None if document.split in covered else document.split
            return listed.get(join_key(entry.image or ""), unlisted)
        if layout.seed is None:
            return split_in(entry.split or "")
        genre = document.genre
        if genre not in self._draws:
            self._draws[genre] = seeded_splits(layout.seed, genre)
        chosen, unit = self._seeded[genre], entry.image or id
        if unit not in chosen:
            chosen[unit] = next(self._draws[genre])
        return chosen[unit]


def _with_stored_tree(entry: Entry, brackets: str | None) -> Entry:
    if brackets is None:
        return entry._replace(failed=True)
    (tree,) = read_brackets(brackets, labelled=True)
    return entry._replace(content=tree, parsed=True, failed=False)
