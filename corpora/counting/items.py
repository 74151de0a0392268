"""The items that overlap rates compare, counted once for each corpus and then cached."""

import logging
from array import array
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpora.catalogue.loading import split_of
from corpora.catalogue.selection import Selection, select
from corpora.catalogue.stream import SentenceStream
from corpora.counting.tally import Rule, Tally
from corpora.support.cache import cached
from corpora.support.garbage import paused_collector
from corpora.trees.corpus import Corpus
from corpora.trees.forest import Forest
from corpora.trees.language import PENN, Language
from corpora.trees.reading import Reading, resolved
from corpora.trees.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_CACHED_BYTES, _ANNOUNCED_BYTES = 1 << 20, 1 << 25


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
    short_hashes: array = field(default_factory=lambda: array("Q"), repr=False)

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary of a parser trained on just these sentences."""
        return Vocabulary.from_counts(self.words)


@paused_collector()
def count_items(
    corpus: str | Path | Corpus, *, default_split: str = "test", reading: Reading | None = None
) -> ItemCounts:
    """Count the labels, rules and words of ``corpus``: of its ``default_split`` if it names none.

    A name or a path is streamed with the options ``reading``, and its counts are cached.
    """
    if isinstance(corpus, Corpus):
        tally, about = Tally(), [(bool(each.tree), each.image) for each in corpus]
        tally.add(Forest.of_sentences(corpus.sentences), about, corpus.language.wrappers)
        language = replace(corpus.language, tagset=corpus.tagset)
        return _summarise(corpus.name, tally, language, corpus.notes)
    selection = select(corpus, default_split, resolved(reading))
    layout, size = selection.layout, sum(each.path.stat().st_size for each in selection.documents)
    if size < _CACHED_BYTES:
        return _summarise(selection.name, *_count(selection, size))
    key = (
        "counts",
        selection.fingerprint(),
        selection.registered,
        layout.root,
        selection.notes,
        layout.reading,
    )
    return _summarise(selection.name, *cached(key, lambda: _count(selection, size)))


def load_vocabulary(spec: str | Path, *, reading: Reading | None = None) -> Vocabulary | None:
    """The vocabulary of the corpus that ``spec`` names; None if it has no training split.

    ``reading`` is as for ``load``.
    """
    training = split_of(spec, "train", resolved(reading))
    return count_items(training.name, reading=reading).vocabulary if training else None


def _summarise(name: str, tally: Tally, language: Language, notes: tuple[str, ...]) -> ItemCounts:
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
        sentences=len(tally.hashes) + len(tally.short_hashes),
        labels=labels if labelled else None,
        nonlexical_rules=tally.rules if labelled and tagged else None,
        lexical_rules=tally.leaves if tagged else None,
        words=words,
        tagset=language.tagset,
        language=language,
        notes=notes,
        images=frozenset(tally.images),
        hashes=tally.hashes,
        short_hashes=tally.short_hashes,
    )


def _count(selection: Selection, size: int) -> tuple[Tally, Language, tuple[str, ...]]:
    if size > _ANNOUNCED_BYTES:
        logger.info("Counting the rules and words of %s; this is done once.", selection.name)
    tally, stream = Tally(), SentenceStream(selection)
    for batch in stream.batches():
        tally.add(batch.forest, [each[2:4] for each in batch.entries], stream.rules.wrappers)
    return tally, stream.language, stream.notes
