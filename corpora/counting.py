"""Counting a corpus's labels, rules and words, and finding the sentences that two corpora share."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.catalogue.loading import split_of
from corpora.catalogue.selection import select
from corpora.catalogue.stream import SentenceStream
from corpora.formats.entry import as_row, image_key
from corpora.support.digests import cached
from corpora.trees.corpus import Corpus, Sentence, SentenceTable
from corpora.trees.forest import Forest, Mask, hashes_of
from corpora.trees.language import PENN, PLACEHOLDERS, Language
from corpora.trees.reading import Reading, resolved
from corpora.trees.rules import Rule, count_rules
from corpora.trees.spelling import letters
from corpora.trees.tree import Tree
from corpora.trees.vocabulary import Vocabulary, normalise

logger = logging.getLogger(__name__)

# Shorter sentences ("Thank you very much") recur in texts that have nothing to do with each other.
TELLING_LENGTH = 6
_CACHED_BYTES, _ANNOUNCED_BYTES = 1 << 20, 1 << 25
# Unrelated captions repeat a few percent of each other word for word.
_SUSPICIOUS_SHARE = 0.1
_MOST_JOINED = 20
# Fewer letters than this stand inside other sentences by chance.
_TELLING_LETTERS = 40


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
    hashes: NDArray[np.uint64] = field(repr=False, compare=False)
    language: Language = PENN

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary of a parser trained on just these sentences."""
        return Vocabulary.from_counts(self.words)


def count_items(
    corpus: str | Path | Corpus, *, default_split: str = "test", reading: Reading | None = None
) -> ItemCounts:
    """Count the labels, rules and words of ``corpus``: of its ``default_split`` if it names none.

    A name or a path is streamed with the options ``reading``, and its counts are cached.
    """
    if isinstance(corpus, Corpus):
        corpus = replace(corpus, language=replace(corpus.language, tagset=corpus.tagset))
        corpus = corpus.take(np.flatnonzero(corpus.forest.lengths))
        return _count(corpus, corpus.name, corpus.language.wrappers)
    selection = select(corpus, default_split, resolved(reading))
    layout, size = selection.layout, sum(each.path.stat().st_size for each in selection.documents)

    def count() -> ItemCounts:
        if size > _ANNOUNCED_BYTES:
            logger.info("Counting the rules and words of %s; this is done once.", selection.name)
        return _count(SentenceStream(selection), selection.name, selection.language().wrappers)

    if size < _CACHED_BYTES:
        return count()
    noted = selection.registered, layout.root, selection.notes, layout.reading
    return replace(cached(("items", selection.fingerprint(), noted), count), name=selection.name)


def load_vocabulary(spec: str | Path, *, reading: Reading | None = None) -> Vocabulary | None:
    """The vocabulary of the corpus that ``spec`` names; None if it has no training split.

    ``reading`` is as for ``load``.
    """
    training = split_of(spec, "train", resolved(reading))
    return count_items(training.name, reading=reading).vocabulary if training else None


def _count(corpus: Corpus | SentenceStream, name: str, wrappers: Iterable[str]) -> ItemCounts:
    rules: Counter[Rule] = Counter()
    leaves: Counter[tuple[str, str]] = Counter()
    images: set[str] = set()
    sentences, hashes, parsed, tagged = 0, [], True, True
    for table in [corpus.table] if isinstance(corpus, Corpus) else corpus:
        forest, size = table.forest, len(table.forest.spellings)
        rules.update(count_rules(forest, wrappers))
        pairs, times = np.unique(forest.tags * size + forest.words, return_counts=True)
        tags, spellings = forest.symbols[pairs // size], forest.spellings[pairs % size]
        for tag, word, n in zip(tags, spellings, times.tolist(), strict=True):
            leaves[tag, normalise(word)] += n
        sentences += len(forest)
        hashes.append(forest.hashes()[forest.lengths >= TELLING_LENGTH])
        images.update(table.rows["image"])
        parsed = parsed and bool(table.rows["has_tree"].all())
        tagged = tagged and bool(forest.per_tree(forest.tags > 0).all())
    words: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    for (_, word), n in leaves.items():
        words[word] += n
    for (label, _), n in rules.items():
        labels[label] += n
    tagged = tagged and not PLACEHOLDERS.issuperset(tag for tag, _ in leaves)
    labelled = parsed and (not PLACEHOLDERS.issuperset(labels) if labels else tagged)
    return ItemCounts(
        name=name,
        sentences=sentences,
        labels=labels if labelled else None,
        nonlexical_rules=rules if labelled and tagged else None,
        lexical_rules=leaves if tagged else None,
        words=words,
        tagset=corpus.language.tagset,
        notes=corpus.notes,
        images=frozenset(image_key(each) for each in images if each and not as_row(each)),
        hashes=np.concatenate(hashes),
        language=corpus.language,
    )


class Seen(NamedTuple):
    """The hashes of the sentences that went into a model, and whether they are known to be all."""

    hashes: NDArray[np.uint64]
    complete: bool = True

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Seen":
        return cls(_words_of(sentences).hashes())

    @classmethod
    def union(cls, parts: Iterable["Seen"]) -> "Seen":
        hashes, complete = zip(cls.of(()), *parts, strict=True)
        return cls(np.unique(np.concatenate(hashes)), all(complete))

    def has(self, sentences: Iterable[Sentence]) -> Mask:
        """For each sentence, whether it was seen alone, or on one line with those next to it."""
        texts = _words_of(sentences).letters()
        found = np.zeros(len(texts), bool)
        for size in range(1, _MOST_JOINED + 1):
            lines = ("".join(texts[at : at + size]) for at in range(len(texts)))
            for at in np.flatnonzero(np.isin(hashes_of(lines), self.hashes)):
                found[at : at + size] = True
        return found


def _words_of(sentences: Iterable[Sentence]) -> Forest:
    if isinstance(sentences, Corpus | SentenceTable):
        return sentences.forest
    return Forest.of([Tree(each.words, (), ()) for each in sentences])


UNKNOWN = Seen.of(())._replace(complete=False)


def are_inside(sentences: Forest, text: Forest) -> Mask:
    """For each sentence, whether it is long and stands in a text, whatever the line breaks."""
    wanted, whole = sentences.letters(), "".join(text.letters())
    by_opening = defaultdict(set)
    for each in wanted:
        if len(each) >= _TELLING_LETTERS:
            by_opening[each[:_TELLING_LETTERS]].add(each)
    sizes = np.array([len(letters(word)) for word in text.spellings], int)[text.words]
    found = {
        each
        for start in (np.cumsum(sizes) - sizes).tolist()
        for each in by_opening.get(whole[start : start + _TELLING_LETTERS], ())
        if whole.startswith(each, start)
    }
    return np.array([each in found for each in wanted], bool)


def warn_if_shared(
    source: str | Path | Corpus | ItemCounts, target: str | Path | Corpus | ItemCounts
) -> str | None:
    """Log and return a warning if ``target`` shares images, or many sentences, with ``source``."""
    if not isinstance(source, ItemCounts):
        source = count_items(source, default_split="train")
    if not isinstance(target, ItemCounts):
        target = count_items(target, default_split="test")
    shared = []
    if images := len(source.images & target.images):
        shared.append(f"{images:,} of its {len(target.images):,} images")
    repeated = int(np.isin(target.hashes, source.hashes).sum())
    if repeated and repeated >= _SUSPICIOUS_SHARE * len(target.hashes):
        shared.append(f"at least {repeated:,} of its {target.sentences:,} sentences")
    if not shared:
        return None
    warning = (
        f"The target {target.name} shares {' and '.join(shared)} with the source {source.name}, "
        "so it is not unseen data."
    )
    logger.warning("%s", warning)
    return warning
