"""Streaming the cleaned sentences of a selection, with a count of what is left out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corpora.catalogue.selection import Selection
from corpora.catalogue.silver_trees import read_annotator, stored_trees
from corpora.formats import CAPTION_FORMATS
from corpora.formats.entry import Entry, join_key
from corpora.formats.sentences import read_forest_file
from corpora.layouts.layout import Document, is_blank, read_document
from corpora.layouts.splits import read_split_lists, split_in, split_within, splits_listed
from corpora.support.digests import cached
from corpora.support.errors import InputError, located
from corpora.trees.bracket_reader import NOTATIONS, read_items
from corpora.trees.cleaning import EMPTY, PUNCTUATION, WORD, token_kinds, with_cut_labels
from corpora.trees.corpus import ROW, Corpus, SentenceTable
from corpora.trees.finding import Origin
from corpora.trees.forest import Forest, Mask
from corpora.trees.language import PENN, Language
from corpora.trees.outcome import Census, doubtful_cleaning, other_notation
from corpora.trees.tokenising import check_length, check_spaces, is_punctuated, tidy, tokenise
from corpora.trees.tree import FAILURE, Tree, untagged

_AT_ONCE = 5000
# ``is_clean`` marks tokens that were cleaned before they were written.
_ROW = [*ROW, ("line", object), ("is_clean", bool)]
_FAILED = "sentences that the parser gave no tree"
_UNPLACED = "sentences whose split is not train, dev or test"


def text_of(entry: Entry) -> str:
    """The text that a parser is given for an entry with no tree."""
    content = entry.content
    return tidy(content if isinstance(content, str) else " ".join(content.words))


class SentenceStream:
    """One pass over a selection, cleaned in tables of some thousand sentences.

    ``cleaning`` is the record to clean by. What the pass finds fills up as it goes.
    """

    def __init__(self, selection: Selection) -> None:
        self.selection, self.cleaning = selection, selection.language()
        self.dropped: Counter[str] = Counter()
        self.images: dict[str, None] = {}
        self.census, self.uses_store = Census(), False
        self.sentences = self.with_trees = 0

    def __iter__(self) -> Iterator[SentenceTable]:
        rows, forests = [], []
        for document in self.selection.documents:
            for some, forest in self._written(document):
                rows.append(some)
                forests.append(forest)
                if sum(map(len, rows)) >= _AT_ONCE:
                    yield self._cleaned(np.concatenate(rows), Forest.joined(forests))
                    rows, forests = [], []
        if rows:
            yield self._cleaned(np.concatenate(rows), Forest.joined(forests))
        if not self.sentences:
            raise self._nothing_found()

    def entries(self, document: Document) -> Iterator[Entry]:
        """A document's selected entries, each with its id, genre and split."""
        selection, layout = self.selection, self.selection.layout
        name, inside = layout.name_of(document), selection.is_split_inside(document)
        seen: Counter[str] = Counter()
        is_retokenised = document.format == "tagged-brown" and selection.silver_trees
        for number, entry in enumerate(read_document(document, layout.reading), 1):
            if entry.image:
                self.images[entry.image] = None
            elif is_blank(entry):
                self.dropped["blank lines"] += 1
                continue
            genre = entry.genre or document.genre
            split = self._split(entry, document, seen) if inside else document.split
            if is_retokenised:
                entry = entry._replace(content=text_of(entry))  # with trees, it has Penn's tokens
            if isinstance(entry.content, str) and not entry.parsed:
                check_length(entry.content, document.path, entry.line)
            is_wanted = selection.split in (None, split) or layout.copies_in_train
            if selection.genre in (None, genre) and is_wanted:
                yield entry._replace(id=entry.id or f"{name}#{number}", genre=genre, split=split)
            elif split is None and entry.split not in (None, "restval") and not layout.split_lists:
                self.dropped[_UNPLACED] += 1

    def _written(self, document: Document) -> Iterator[tuple[NDArray, Forest]]:
        """A document's selected sentences before cleaning, some at a time."""
        layout = self.selection.layout
        joined = document.images or document.array or self.selection.is_split_inside(document)
        if joined or document.format not in NOTATIONS:
            entries = list(map(self._with_stored_tree, self.entries(document)))
            texts = [e.content for e in entries if isinstance(e.content, str) and not e.parsed]
            check_spaces(texts, self.cleaning, document.path)
            for start in range(0, len(entries), _AT_ONCE):
                yield self._as_arrays(entries[start : start + _AT_ONCE], document)
            return
        name, done = layout.name_of(document), 0
        for lines, forest in read_forest_file(document.path, layout.reading, self.dropped):
            ids = (f"{name}#{done + number}" for number in range(1, len(lines) + 1))
            yield _rows_of_trees(lines, ids, document.genre, document.split), forest
            done += len(lines)

    def _with_stored_tree(self, entry: Entry) -> Entry:
        if self._store and not entry.parsed and (text := text_of(entry)) in self._store:
            self.uses_store = True
            return entry._replace(content=self._store[text] or FAILURE, parsed=True)
        return entry._replace(content=FAILURE, parsed=True) if entry.failed else entry

    def _as_arrays(self, entries: list[Entry], document: Document) -> tuple[NDArray, Forest]:
        rows, items = [], []
        for line, content, parsed, image, id, genre, split, _ in entries:
            if isinstance(content, str) and not parsed:
                content = untagged(tokenise(content, self.cleaning))
            is_clean = False
            if document.format == "tokens" and isinstance(content, Tree):
                is_clean = not is_punctuated(content.words)
            rows.append((id, genre, split, image, parsed, line, is_clean))
            items.append(content)
        origin = Origin(lambda number: f"the stored tree of {entries[number - 1].id}")
        return np.array(rows, _ROW), read_items(items, origin)[1]

    def _cleaned(self, rows: NDArray, forest: Forest) -> SentenceTable:
        written = with_cut_labels(forest, self.cleaning)
        kinds = token_kinds(written, self.cleaning)
        kinds[rows["is_clean"][written.sentences]] = WORD
        self._check(rows, written, kinds)
        forest = written.with_tokens(kinds == WORD).unwrapped(self.cleaning.wrappers)
        kept, longest = self._in_split(rows, forest), self.selection.max_length or np.inf
        for reason, mask in {
            _FAILED: rows["has_tree"] & (written.lengths == 0),
            f"sentences of more than {longest} words": forest.lengths > longest,
        }.items():
            self.dropped[reason] += int((kept & mask).sum())
            kept &= ~mask
        counted = kinds[kept[written.sentences]]
        self.dropped["punctuation tokens"] += int((counted == PUNCTUATION).sum())
        self.dropped["traces and markup"] += int((counted == EMPTY).sum())
        self.dropped["sentences with no words"] += int((kept & (forest.lengths == 0)).sum())

        tokens = replace(written, symbols=np.array(["", "."], object)).with_phrases(np.arange(0))
        tokens = replace(tokens, tags=np.where(kinds == PUNCTUATION, 1, 0))
        table = SentenceTable(forest, tokens.with_tokens(kinds != EMPTY), rows)
        table = table.take(np.flatnonzero(kept & (forest.lengths > 0)))
        self.census.add(written, kinds, table.forest, self.cleaning)
        self.sentences += len(table)
        self.with_trees += int(table.rows["has_tree"].sum())
        return table

    def _check(self, rows: NDArray, written: Forest, kinds: NDArray[np.int8]) -> None:
        """Refuse trees whose words are no words."""
        layout, fault = self.selection.layout, doubtful_cleaning(written, kinds, self.cleaning)
        is_guessed = rows["has_tree"].all() and not layout.reading.input_format
        if is_guessed and (odd := other_notation(written)):
            fault = odd._replace(remedy=f"{odd.remedy}, or add --input-format trees")
        if fault:
            row, root = rows[fault.tree], layout.root
            path = root / row["id"].rpartition("#")[0] if root.is_dir() else root
            raise located(path, row["line"], fault.cause, fault.remedy)

    def _in_split(self, rows: NDArray, forest: Forest) -> Mask:
        """Which sentences are selected, once those that occur twice have moved to training."""
        splits, wanted = rows["split"], self.selection.split
        if self.selection.layout.copies_in_train:
            copies = np.isin(forest.hashes(), self._whole[1]) & (splits != "train")
            # A caption cannot follow its copy into training while its image is held out.
            splits[copies] = [None if image else "train" for image in rows["image"][copies]]
        return splits == wanted if wanted else np.ones(len(rows), bool)

    @property
    def language(self) -> Language:
        """The corpus's record. Its labels to report are the same for every genre and split."""
        census, shown, part = self.census, self.census.language(), self.selection
        is_penn = census.has_penn_tags or not census.tags or self.cleaning.tagset == "brown"
        if part.is_part and not (is_penn and shown.labels == PENN.labels):
            shown = self._whole[0]
        return part.language(shown)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of any result on these sentences should know."""
        notes, name = list(self.selection.notes), self.selection.registered
        corpus = name or self.selection.layout.root.name
        found = self.census.dropped.items()
        if dropped := "; ".join(f"{what} {' '.join(sorted(tags))}" for what, tags in found):
            notes.append(
                f"{corpus} is not annotated as the Penn Treebank is, so cleaning also drops: "
                f"{dropped}. To change that, see the options under Reading in --help."
            )
        for what in ("lines of other text", "leaves with no word", _FAILED, _UNPLACED):
            if self.dropped[what]:
                notes.append(f"{corpus}: {what} are left out ({self.dropped[what]:,}).")
        if self.uses_store and (store := self.selection.silver_trees):
            notes.append(read_annotator(store).note)
        if 0 < self.with_trees < self.sentences:
            remedy = f" To parse them: analysis annotate {name}" if name else ""
            counts = f"{self.sentences - self.with_trees:,} of {self.sentences:,}"
            notes.append(f"{counts} sentences have no tree.{remedy}")
        return tuple(notes)

    def corpus(self, given: tuple[list[int], Forest] | None = None) -> Corpus:
        """All the sentences, or some ``given`` trees and their numbers, with what they show."""
        if given is None:
            table = SentenceTable.joined(list(self))
        else:
            table = self._cleaned(_rows_of_trees(given[0], map(str, given[0])), given[1])
        if not table:
            raise self._nothing_found()
        language = self.language
        about = dict(+self.dropped), self.notes, language.tagset, tuple(self.images), language
        return Corpus(self.selection.name, table, *about)

    def _nothing_found(self) -> InputError:
        selection = self.selection
        if selection.is_part:
            where = f" in the {selection.split} split" if selection.split else ""
            name = selection.registered or selection.name.partition(":")[0].partition("/")[0]
            remedy = f"To see what there is: analysis corpus stats {name or selection.layout.root}"
            return NoSentencesError(f"{selection.name} has no sentences{where}. {remedy}")
        cause = "it is empty, or holds nothing but punctuation"
        return located(selection.layout.root, None, cause, "Give a file with sentences in it")

    @cached_property
    def _whole(self) -> tuple[Language, NDArray[np.uint64]]:
        """What the whole corpus shows: its record, and the sentences that occur more than once."""
        layout = replace(self.selection.layout, copies_in_train=False)
        whole = SentenceStream(Selection(self.selection.name, layout, self.selection.registered))

        def survey() -> tuple[Language, NDArray[np.uint64]]:
            hashes = [table.forest.hashes() for table in whole]
            found, times = np.unique(np.concatenate(hashes), return_counts=True)
            return whole.census.language(), found[times > 1]

        return cached(("survey", whole.selection.fingerprint()), survey)

    @cached_property
    def _store(self) -> dict[str, str | None]:
        path = self.selection.silver_trees
        return dict(stored_trees(path)) if path else {}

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
        return document.split or split_within(layout, document, entry, seen)


def _rows_of_trees(
    lines: list[int], ids: Iterable[str], genre: str | None = None, split: str | None = None
) -> NDArray:
    rows = np.zeros(len(lines), _ROW)
    rows["id"], rows["genre"], rows["split"], rows["image"] = list(ids), genre, split, None
    rows["has_tree"], rows["line"] = True, lines
    return rows


class NoSentencesError(InputError):
    """A genre or a split that a corpus provides for is empty."""
