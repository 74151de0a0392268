"""Sentences and tokens for each genre and split: the paper's Tables 7 and 8."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from corpora.catalogue.selection import select
from corpora.catalogue.stream import SentenceStream
from corpora.layouts.layout import SPLITS
from corpora.trees.corpus import Corpus
from corpora.trees.reading import Reading, resolved

if TYPE_CHECKING:
    import pandas as pd


def corpus_stats(
    corpus: str | Path | Corpus, *, format: str | None = None, reading: Reading | None = None
) -> "pd.DataFrame":
    """A row for each genre and split of ``corpus``, then totals under the genre ``all``.

    Every split is shown unless the name picks one, and one-word sentences count. The split is
    ``all`` in a corpus that has none, and ``none`` for sentences outside a corpus's splits.
    ``attrs`` holds the corpus's ``notes`` and what was ``dropped``. ``format`` and ``reading`` are
    as for ``load``.
    """
    if isinstance(corpus, Corpus):
        return tabulate(corpus)
    return tabulate(SentenceStream(select(corpus, "all", resolved(reading, input_format=format))))


def tabulate(source: Corpus | SentenceStream) -> "pd.DataFrame":
    """The table of ``corpus_stats``, in one pass."""
    import pandas as pd

    sentences: Counter[tuple[str | None, str | None]] = Counter()
    tokens = sentences.copy()
    for table in [source.table] if isinstance(source, Corpus) else source:
        parts = table.rows[["genre", "split"]].tolist()
        for (own, split), length in zip(parts, table.forest.lengths.tolist(), strict=True):
            for genre in {own, None}:
                sentences[genre, split] += 1
                tokens[genre, split] += length
    genres = [*dict.fromkeys(genre for genre, _ in sentences if genre), None]
    unsplit = "none" if any(split for _, split in sentences) else "all"
    rows = [
        {
            "genre": genre or "all",
            "split": split or unsplit,
            "sentences": sentences[genre, split],
            "tokens": tokens[genre, split],
            "mean_length": tokens[genre, split] / sentences[genre, split],
        }
        for genre in genres
        for split in (*SPLITS, None)
        if sentences[genre, split]
    ]
    frame = pd.DataFrame(rows)
    frame.attrs.update(notes=source.notes, dropped=dict(+Counter(source.dropped)))
    return frame
