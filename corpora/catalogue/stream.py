"""Streaming the cleaned sentences of a selection, with a count of what is left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.catalogue.documents import is_blank, read_document
from corpora.catalogue.random_splits import split_within
from corpora.catalogue.selection import Selection
from corpora.catalogue.silver_trees import SilverTrees, read_store
from corpora.formats import CAPTION_FORMATS
from corpora.formats.entry import Entry
from corpora.formats.image_ids import join_key
from corpora.formats.sentences import read_forest_file
from corpora.layouts.layout import Document
from corpora.layouts.splits import read_split_lists, split_in, splits_listed
from corpora.support.cache import cached
from corpora.support.errors import InputError, located
from corpora.trees.bracket_reader import NOTATIONS, read_each
from corpora.trees.cleaning import (
    EMPTY,
    PUNCTUATION,
    WORD,
    punctuation_of,
    token_kinds,
    with_cut_labels,
)
from corpora.trees.corpus import Corpus, Sentence
from corpora.trees.finding import Source
from corpora.trees.forest import Forest
from corpora.trees.language import PENN, Language
from corpora.trees.outcome import doubtful_cleaning, other_notation
from corpora.trees.recognition import Census
from corpora.trees.tokenising import (
    check_length,
    check_spaces,
    is_punctuated,
    tidy,
    tokenise,
    untagged,
)

_AT_ONCE = 5000
_FAILED = "sentences that the parser gave no tree"
_UNPLACED = "sentences whose split is not train, dev or test"


class Batch(NamedTuple):
    """Some entries as they were ``written``, their tokens' ``kinds``, and the cleaned ``forest``.

    In that, an entry that is left out has no words.
    """

    entries: list[Entry]
    written: Forest
    kinds: NDArray[np.int8]
    forest: Forest


def text_of(entry: Entry) -> str:
    """The text that a parser is given for an entry with no tree."""
    content = entry.content
    return tidy(content if isinstance(content, str) else " ".join(content.words))


class SentenceStream:
    """One pass over a selection, or over ``given`` trees. What it finds fills up as it goes."""

    def __init__(self, selection: Selection, given: Sequence[Entry] = ()) -> None:
        self.selection, self.given, self.rules = selection, list(given), selection.language()
        self.dropped: Counter[str] = Counter()
        self.images: dict[str, None] = {}
        self.census, self.parsed, self.uses_store = Census(), Counter[bool](), False

    def __iter__(self) -> Iterator[Sentence]:
        for entries, written, kinds, forest in self.batches():
            rows = zip(entries, forest.trees(), punctuation_of(written, kinds), strict=True)
            for (_, _, parsed, image, id, genre, split, *_), tree, marks in rows:
                if tree.words:
                    tags, parse = tree.tags if any(tree.tags) else None, tree if parsed else None
                    yield Sentence(str(id), tree.words, tags, parse, genre, split, image, marks)

    def batches(self) -> Iterator[Batch]:
        """The selection, cleaned some thousand sentences at a time."""
        entries, parts = list(self.given), [self._forest(self.given, None)] if self.given else []
        for document in self.selection.documents:
            for some, forest in self._written(document):
                entries += some
                parts.append(forest)
                if len(entries) >= _AT_ONCE:
                    yield self._cleaned(entries, Forest.joined(parts))
                    entries, parts = [], []
        if entries:
            yield self._cleaned(entries, Forest.joined(parts))
        if not self.parsed:
            raise self._nothing_found()

    def entries(self, document: Document) -> Iterator[Entry]:
        """A document's selected entries, each with its id, genre and split."""
        selection, layout = self.selection, self.selection.layout
        name, inside = layout.name_of(document), selection.is_split_inside(document)
        seen: Counter[str] = Counter()
        for number, entry in enumerate(read_document(document, layout.reading), 1):
            if entry.image:
                self.images[entry.image] = None
            elif is_blank(entry):
                self.dropped["blank lines"] += 1
                continue
            if isinstance(entry.content, str):
                check_length(entry.content, document.path, entry.line)
            genre = entry.genre or document.genre
            split = self._split(entry, document, seen) if inside else document.split
            is_wanted = selection.split in (None, split) or layout.copies_in_train
            if selection.genre in (None, genre) and is_wanted:
                yield Entry(*entry[:4], entry.id or f"{name}#{number}", genre, split, entry.failed)
            elif split is None and entry.split not in (None, "restval") and not layout.split_lists:
                self.dropped[_UNPLACED] += 1

    def _written(self, document: Document) -> Iterator[tuple[list[Entry], Forest]]:
        layout, path = self.selection.layout, document.path
        joined = document.images or document.array or self.selection.is_split_inside(document)
        if joined or document.format not in NOTATIONS:
            entries = self._with_stored_trees(list(self.entries(document)))
            texts = [each.content for each in entries if isinstance(each.content, str)]
            check_spaces(texts, self.rules, path)
            rest = iter(entries)
            while some := list(islice(rest, _AT_ONCE)):
                yield some, self._forest(some, document)
            return
        name, done, place = layout.name_of(document), 0, (document.genre, document.split)
        for lines, forest in read_forest_file(path, layout.reading, self.dropped):
            numbered = enumerate(lines, done + 1)
            yield [Entry(at, "", True, None, f"{name}#{n}", *place) for n, at in numbered], forest
            done += len(lines)

    def _forest(self, entries: list[Entry], document: Document | None) -> Forest:
        contents = [each.content for each in entries]
        trees = [untagged(tokenise(c, self.rules)) if isinstance(c, str) else c for c in contents]
        if document and document.format == "tokens":
            for at, tree in enumerate(trees):
                entries[at] = entries[at]._replace(cleaned=not is_punctuated(tree.words))
        return Forest.of(trees)

    def _with_stored_trees(self, entries: list[Entry]) -> list[Entry]:
        stored = self._store.trees if self._store else {}
        raw = {at: text_of(each) for at, each in enumerate(entries) if stored and not each.parsed}
        texts = {at: stored[text] or "" for at, text in raw.items() if text in stored}
        found = read_each([*texts.values()], Source("the stored trees, number {}".format))
        for at, trees in zip(texts, found, strict=True):
            content = trees[0] if trees else entries[at].content
            entries[at] = entries[at]._replace(content=content, parsed=True, failed=not trees)
            self.uses_store = True
        return entries

    def _cleaned(self, entries: list[Entry], forest: Forest) -> Batch:
        selection, written = self.selection, with_cut_labels(forest, self.rules)
        _, _, parsed, images, ids, _, splits, failed, as_given = map(
            list, zip(*entries, strict=True)
        )
        has_tree, kinds = np.array(parsed), token_kinds(written, self.rules)
        kinds[(np.array(as_given) & ~has_tree)[written.sentences]] = WORD
        forest, kept = written.with_tokens(kinds == WORD), np.ones(len(entries), bool)
        if selection.layout.copies_in_train:
            for at in np.flatnonzero(np.isin(forest.hashes(), self._whole[1])):
                # A caption cannot follow its copy into training while its image is held out.
                splits[at] = "train" if splits[at] == "train" or not images[at] else None
                entries[at] = entries[at]._replace(split=splits[at])
            kept = np.array([selection.split in (None, split) for split in splits])
        longest = selection.max_length or np.inf
        for reason, mask in {
            _FAILED: failed | (has_tree & (written.lengths == 0)),
            f"sentences of more than {longest} words": forest.lengths > longest,
        }.items():
            self.dropped[reason] += int((kept & mask).sum())
            kept &= ~mask
        counts = np.bincount(kinds[kept[written.sentences]], minlength=3).tolist()
        self.dropped["punctuation tokens"] += counts[PUNCTUATION]
        self.dropped["traces and markup"] += counts[EMPTY]
        self.dropped["sentences with no words"] += int((kept & (forest.lengths == 0)).sum())
        forest = forest if kept.all() else forest.with_tokens(kept[forest.sentences])
        forest = forest.unwrapped(self.rules.wrappers)
        fault = doubtful_cleaning(written, kinds, self.rules)
        is_guessed = has_tree.all() and not selection.layout.reading.input_format
        if is_guessed and (odd := other_notation(written)):
            fault = odd._replace(remedy=f"{odd.remedy}, or add --input-format trees")
        if fault:
            root, name = selection.layout.root, ids[fault.tree].rpartition("#")[0]
            path = root / name if root.is_dir() else root
            raise located(path, entries[fault.tree].line, fault.cause, fault.remedy)
        self.census.add(written, kinds, forest, self.rules)
        self.parsed.update(has_tree[forest.lengths > 0].tolist())
        return Batch(entries, written, kinds, forest)

    @property
    def language(self) -> Language:
        """The corpus's record. Its labels to report are the same for every genre and split."""
        shown, part = self.census.language(), self.selection
        is_penn = self.census.has_penn_tags or not self.census.tags or self.rules.tagset == "brown"
        if not (is_penn and shown.labels == PENN.labels) and (
            part.genre or part.split or part.max_length
        ):
            shown = self._whole[0]
        return part.language(shown)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of any result on these sentences should know."""
        notes, name = list(self.selection.notes), self.selection.registered
        corpus = name or self.selection.layout.root.name
        if dropped := self.census.describe():
            notes.append(
                f"{corpus} is not annotated as the Penn Treebank is, so cleaning also drops: "
                f"{dropped}. To change that, see the options under Reading in --help."
            )
        for what in ("lines of other text", "leaves with no word", _FAILED, _UNPLACED):
            notes += [f"{corpus}: {what} are left out ({self.dropped[what]:,})."] * bool(
                self.dropped[what]
            )
        if self._store and self.uses_store:
            notes.append(self._store.note)
        if self.parsed[False] and self.parsed[True]:
            remedy = f" To parse them: analysis annotate {name}" if name else ""
            counts = f"{self.parsed[False]:,} of {self.parsed.total():,}"
            notes.append(f"{counts} sentences have no tree.{remedy}")
        return tuple(notes)

    def corpus(self) -> Corpus:
        """All the sentences, with what was found out about them."""
        sentences, language = tuple(self), self.language
        about = dict(+self.dropped), self.notes, language.tagset, tuple(self.images), language
        return Corpus(self.selection.name, sentences, *about)

    def _nothing_found(self) -> InputError:
        selection = self.selection
        if selection.genre or selection.split or selection.max_length:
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
            hashes = [each.forest.hashes()[each.forest.lengths > 0] for each in whole.batches()]
            found, times = np.unique(np.concatenate(hashes), return_counts=True)
            return whole.census.language(), found[times > 1]

        return cached(("survey", whole.selection.fingerprint()), survey)

    @cached_property
    def _store(self) -> SilverTrees | None:
        path = self.selection.silver_trees
        return read_store(path) if path and self.rules.tagset != "brown" else None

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


class NoSentencesError(InputError):
    """A genre or a split that a corpus provides for is empty."""
