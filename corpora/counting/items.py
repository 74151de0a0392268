"""The items that overlap rates compare, counted once for each corpus and then cached."""

import json
import logging
import zlib
from array import array
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from corpora.catalogue.loading import split_of
from corpora.catalogue.selection import Selection, select
from corpora.catalogue.streaming import Reading
from corpora.counting.fast_tally import tally_trees
from corpora.counting.tally import Rule, Tally
from corpora.layouts.layout import Layout
from corpora.support.atomic import replacing
from corpora.support.collector import paused_collector
from corpora.support.decoding import read_blocks
from corpora.support.digests import digest
from corpora.support.home import cache_folder
from corpora.trees.corpus import Corpus
from corpora.trees.language import PENN, Language
from corpora.trees.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_CACHE_VERSION = 1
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
    """Count labels, rules and words. A name or path is streamed, and its counts are cached."""
    if isinstance(corpus, Corpus):
        tally = Tally()
        tally.add(corpus)
        return _summarise(tally, corpus.name, corpus, corpus.notes)
    selection = select(corpus, default_split)
    tally, notes = _cached_tally(selection)
    return _summarise(tally, selection.name, selection.layout, notes)


def load_vocabulary(spec: str | Path) -> Vocabulary | None:
    """The vocabulary of the corpus that ``spec`` names; None if it has no training split."""
    training = split_of(spec, "train")
    return count_items(training.name).vocabulary if training else None


def _summarise(
    tally: Tally, name: str, source: Corpus | Layout, notes: tuple[str, ...]
) -> ItemCounts:
    words: Counter[str] = Counter()
    for (_, word), count in tally.leaves.items():
        words[word] += count
    labels: Counter[str] = Counter()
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
        tagset=source.tagset,
        language=source.language,
        notes=notes,
        images=frozenset(tally.images),
        hashes=tally.hashes,
    )


def _cached_tally(selection: Selection) -> tuple[Tally, tuple[str, ...]]:
    """A selection's counts and notes, from the cache if its files have not changed."""
    layout = selection.layout
    # The name leaves out the content, so that counts of a changed file replace the old ones.
    choice = (selection.registered, selection.genre, selection.split, selection.max_length)
    path = cache_folder() / "counts" / digest(str(layout.root), choice)
    key = digest(_CACHE_VERSION, selection.fingerprint(), layout.notes)
    if cached := _read_cache(path, key):
        return cached
    tally, notes = _count(selection)
    with suppress(OSError):  # a cache that cannot be written costs only time
        _write_cache(path, key, tally, notes)
    return tally, notes


def _count(selection: Selection) -> tuple[Tally, tuple[str, ...]]:
    documents = selection.documents
    if sum(each.path.stat().st_size for each in documents) > _ANNOUNCED_BYTES:
        logger.info("Counting the rules and words of %s; this is done once.", selection.name)
    tally, reading = Tally(), Reading(selection)
    for document in documents:
        plain = document.format == "trees" and not (document.images or document.array)
        entire = selection.max_length is None and not selection.is_split_inside(document)
        if plain and entire and (counted := tally_trees(read_blocks(document.path))):
            tally.merge(counted)
            reading.origins["parsed"] += counted.sentences
        else:
            tally.add(reading.sentences(document))
    if not tally.sentences:
        raise reading.nothing_found()
    return tally, reading.notes


def _write_cache(path: Path, key: str, tally: Tally, notes: tuple[str, ...]) -> None:
    """A line with the key and a checksum, a line of JSON, and the sentence hashes as bytes."""
    content = {
        "rules": [[count, label, *children] for (label, children), count in tally.rules.items()],
        "leaves": [[count, *leaf] for leaf, count in tally.leaves.items()],
        "images": sorted(tally.images),
        "totals": [tally.sentences, tally.without_tree, tally.without_tags],
        "notes": notes,
    }
    body = json.dumps(content).encode() + b"\n" + tally.hashes.tobytes()
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.writelines([_header(key, body), body])


def _header(key: str, body: bytes) -> bytes:
    return f"{key} {zlib.crc32(body)}\n".encode()


def _read_cache(path: Path, key: str) -> tuple[Tally, tuple[str, ...]] | None:
    try:
        with path.open("rb") as stream:
            header, body = stream.readline(), stream.read()
    except OSError:
        return None
    if header != _header(key, body):
        return None
    text, _, hashes = body.partition(b"\n")
    content = json.loads(text)
    tally = Tally(
        Counter({(row[1], tuple(row[2:])): row[0] for row in content["rules"]}),
        Counter({(tag, word): count for count, tag, word in content["leaves"]}),
        array("Q", hashes),
        set(content["images"]),
        *content["totals"],
    )
    return tally, tuple(content["notes"])
