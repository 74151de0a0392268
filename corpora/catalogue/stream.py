"""Streaming the cleaned sentences of a selection, with a count of what is left out."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property, partial

from corpora.catalogue.documents import is_blank, read_document, with_tree
from corpora.catalogue.random_splits import split_within
from corpora.catalogue.selection import Selection
from corpora.catalogue.silver_trees import SilverTrees, read_store
from corpora.formats import CAPTION_FORMATS
from corpora.formats.entry import Entry
from corpora.formats.image_ids import join_key
from corpora.layouts.layout import Document
from corpora.layouts.splits import read_split_lists, split_in, splits_listed
from corpora.support.decoding import encoded_as, read_blocks
from corpora.support.errors import InputError, located
from corpora.trees.brackets import parse_trees
from corpora.trees.bulk import BulkReader
from corpora.trees.cleaning import clean
from corpora.trees.corpus import Corpus, Sentence
from corpora.trees.notation import Notation
from corpora.trees.recognition import describe
from corpora.trees.tokenising import check_spaces, is_punctuated, tidy, tokenise, untagged
from corpora.trees.tree import Tree

_LINES_THAT_SHOW_SPACES = 100
# An entry, where its tree comes from, its cleaned form and punctuation, and how many traces it had.
Cleaned = tuple[Entry, str, Tree, tuple[tuple[int, str], ...], int]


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
        self._bulk_reader = cache(lambda notation: BulkReader(notation, selection.language))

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
        seen: Counter[str] = Counter()
        read = read_document(document, selection.layout.encoding)
        for number, (entry, line) in enumerate(read, 1):
            if entry.image:
                self.images[entry.image] = None
            elif is_blank(entry):
                self.dropped["blank lines"] += 1
                continue
            id = entry.id or f"{name}#{number}"
            genre = entry.genre or document.genre
            split = self._split(entry, document, seen) if inside else document.split
            if selection.genre in (None, genre) and selection.split in (None, split):
                placed = Entry(*entry[:4], id, genre, split)
                yield with_tree(placed, line) if line else placed

    def sentences(self, document: Document) -> Iterator[Sentence]:
        """A document's selected sentences."""
        longest, dropped = self.selection.max_length, self.dropped
        whole = not (document.images or document.array or self.selection.is_split_inside(document))
        read = self._trees if whole and document.format in tuple(Notation) else self._cleaned
        for entry, origin, tree, punctuation, empty in read(document):
            if entry.failed or (entry.parsed and not (tree.words or punctuation or empty)):
                dropped["sentences that the parser gave no tree"] += 1
                continue
            if longest is not None and len(tree.words) > longest:
                dropped[f"sentences of more than {longest} words"] += 1
                continue
            dropped["punctuation tokens"] += len(punctuation)
            dropped["traces and markup"] += empty
            if not tree.words:
                dropped["sentences with no words"] += 1
                continue
            self.origins[origin] += 1
            tags, parse = tree.tags if any(tree.tags) else None, tree if entry.parsed else None
            place = entry.genre, entry.split, entry.image
            yield Sentence(str(entry.id), tree.words, tags, parse, *place, punctuation)

    def _trees(self, document: Document) -> Iterator[Cleaned]:
        """What ``_cleaned`` gives for a file of trees that is selected as a whole, but quicker."""
        layout, path = self.selection.layout, document.path
        name, reader = layout.name_of(document), self._bulk_reader(Notation(document.format))
        with encoded_as(layout.encoding):
            trees = reader.read(partial(read_blocks, path), path)
            for number, (line, tree, marks, empty) in enumerate(trees, 1):
                id = f"{name}#{number}"
                entry = Entry(line, tree, True, None, id, document.genre, document.split)
                yield entry, "parsed", tree, marks, empty

    def _cleaned(self, document: Document) -> Iterator[Cleaned]:
        language = self.selection.language
        texts: list[str] = []
        for entry in self.entries(document):
            origin = "parsed" if entry.parsed else "raw"
            if not entry.parsed and self._store and (text := text_of(entry)) in self._store.trees:
                entry, origin = _with_stored_tree(entry, self._store.trees[text]), "stored"
            if isinstance(raw := entry.content, str):
                texts += [raw] * (len(texts) < _LINES_THAT_SHOW_SPACES)
                raw = untagged(tokenise(raw, language))
            verbatim = document.format == "tokens" and not (
                entry.parsed or is_punctuated(raw.words)
            )
            tree, marks = (raw, ()) if verbatim else clean(raw, language)
            yield entry, origin, tree, marks, len(raw.words) - len(tree.words) - len(marks)
        check_spaces(texts, language, document.path)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of any result on these sentences should know."""
        notes = list(self.selection.layout.notes)
        if dropped := describe(self.selection.language):
            corpus = self.selection.registered or self.selection.layout.root.name
            notes.append(
                f"{corpus} is not annotated as the Penn Treebank is, so cleaning also drops: "
                f"{dropped}. To change that, see the options under Reading in --help."
            )
        if self._store and self.origins["stored"]:
            notes.append(self._store.note)
        raw, total = self.origins["raw"], self.origins.total()
        if 0 < raw < total:
            name = self.selection.registered
            remedy = f" To parse them: analysis annotate {name}" if name else ""
            notes.append(f"{raw:,} of {total:,} sentences have no tree.{remedy}")
        return tuple(notes)

    def corpus(self, sentences: tuple[Sentence, ...]) -> Corpus:
        """Sentences from this stream, with what it has found out about them."""
        name, language, images = self.selection.name, self.selection.language, tuple(self.images)
        dropped = dict(+self.dropped)
        return Corpus(name, sentences, dropped, self.notes, language.tagset, images, language)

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
        return read_store(path) if path and self.selection.language.tagset != "brown" else None

    @cached_property
    def _lists(self) -> tuple[dict[str, str | None], set[str]]:
        lists = self.selection.layout.split_lists
        return read_split_lists(lists), splits_listed(lists)

    def _split(self, entry: Entry, document: Document, seen: Counter[str]) -> str | None:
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
        return split_within(layout, document, entry, seen)


def _with_stored_tree(entry: Entry, brackets: str | None) -> Entry:
    if brackets is None:
        return entry._replace(failed=True)
    ((_, tree),) = parse_trees([brackets], "the stored trees")
    return entry._replace(content=tree, parsed=True, failed=False)
