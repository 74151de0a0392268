"""The items that overlap rates compare, counted once for each corpus and then cached."""

import logging
from array import array
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpora.catalogue.loading import split_of
from corpora.catalogue.selection import Selection, select
from corpora.catalogue.stream import SentenceStream
from corpora.counting.fast_tally import tally_trees
from corpora.counting.tally import Rule, Tally
from corpora.support.cache import cached
from corpora.support.decoding import encoded_as, read_blocks
from corpora.support.digests import digest
from corpora.support.garbage import paused_collector
from corpora.trees.corpus import Corpus
from corpora.trees.language import PENN, Language, cleaning_of
from corpora.trees.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_CACHE_VERSION = 2
_ANNOUNCED_BYTES = 1 << 25


@dataclass(frozen=True)
class ItemCounts:
    """How often each item occurs; None for a kind that some sentence cannot give.

    A non-lexical rule is ``(label, children)`` and a lexical one ``(tag, word)``. Words are
    normalised. ``images`` and ``hashes`` let ``warn_if_shared`` compare two corpora.
    """

    name: str
    sentences: int
    labels: Counter[str] | None = field(repr=False)
    nonlexical_rules: Counter[Rule] | None = field(repr=False)
    lexical_rules: Counter[tuple[str, str]] | None = field(repr=False)
    words: Counter[str] = field(repr=False)
    tagset: str
    notes: tuple[str, ...]
    images: frozenset[str] = field(repr=False)
    hashes: array = field(repr=False)
    language: Language = PENN

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary of a parser trained on just these sentences."""
        return Vocabulary.from_counts(self.words)


@paused_collector()
def count_items(corpus: str | Path | Corpus, *, default_split: str = "test") -> ItemCounts:
    """Count the labels, rules and words of ``corpus``: of its ``default_split`` if it names none.

    A name or a path is streamed, and its counts are cached.
    """
    if isinstance(corpus, Corpus):
        tally = Tally()
        tally.add(corpus, corpus.language.wrappers)
        return _summarise(
            tally, corpus.name, replace(corpus.language, tagset=corpus.tagset), corpus.notes
        )
    selection = select(corpus, default_split)
    # The name leaves out the content, so that counts of a changed file replace the old ones.
    choice = (selection.registered, selection.genre, selection.split, selection.max_length)
    name = f"counts/{digest(str(selection.layout.root), choice)}"
    key = (_CACHE_VERSION, selection.fingerprint(), selection.layout.notes)
    tally, notes = cached(name, key, lambda: _count(selection))
    return _summarise(tally, selection.name, selection.language, notes)


def load_vocabulary(spec: str | Path) -> Vocabulary | None:
    """The vocabulary of the corpus that ``spec`` names; None if it has no training split."""
    training = split_of(spec, "train")
    return count_items(training.name).vocabulary if training else None


def _summarise(tally: Tally, name: str, language: Language, notes: tuple[str, ...]) -> ItemCounts:
    words: Counter[str] = Counter()
    labels = words.copy()
    for (_, word), count in tally.leaves.items():
        words[word] += count
    for (label, _), count in tally.rules.items():
        labels[label] += count
    tagged = not tally.without_tags
    labelled = not tally.without_tree and (tagged or any(labels))
    return ItemCounts(
        name=name,
        sentences=tally.sentences,
        labels=labels if labelled else None,
        nonlexical_rules=tally.rules if labelled and tagged else None,
        lexical_rules=tally.leaves if tagged else None,
        words=words,
        tagset=language.tagset,
        language=language,
        notes=notes,
        images=frozenset(tally.images),
        hashes=tally.hashes,
    )


def _count(selection: Selection) -> tuple[Tally, tuple[str, ...]]:
    documents = selection.documents
    if sum(each.path.stat().st_size for each in documents) > _ANNOUNCED_BYTES:
        logger.info("Counting the rules and words of %s; this is done once.", selection.name)
    tally, stream = Tally(), SentenceStream(selection)
    penn = cleaning_of(selection.language) == PENN
    for document in documents:
        plain = penn and document.format == "trees" and not (document.images or document.array)
        entire = selection.max_length is None and not selection.is_split_inside(document)
        with encoded_as(selection.layout.encoding):
            counted = tally_trees(read_blocks(document.path)) if plain and entire else None
        if counted:
            tally.merge(counted)
            stream.origins["parsed"] += counted.sentences
        else:
            tally.add(stream.sentences(document), selection.language.wrappers)
    if not tally.sentences:
        raise stream.nothing_found()
    return tally, stream.notes
