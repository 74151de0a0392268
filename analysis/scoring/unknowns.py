"""Unknown tokens, which mean something only under a stated vocabulary."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

import corpora
from analysis.scoring.inputs import CorpusLike, TestSet, spec_of
from corpora import InputError, ItemCounts, Reading, Vocabulary
from corpora.catalogue.loading import split_of
from corpora.trees.reading import resolved
from corpora.trees.vocabulary import normalise

VocabularyLike = Vocabulary | CorpusLike


def stated_vocabulary(
    vocabulary: VocabularyLike | None, gold: CorpusLike, reading: Reading | None
) -> tuple[Vocabulary | None, str | None]:
    """The vocabulary that was asked for, or else the gold's own, and words that say which it is."""
    if isinstance(vocabulary, Vocabulary):
        return vocabulary, f"{len(vocabulary) - 1:,} given words"
    if vocabulary is not None:
        counts = corpora.count_items(
            spec_of(vocabulary, reading), default_split="train", reading=reading
        )
        return counts.vocabulary, counts.name
    # Genres share the vocabulary of their corpus's training split.
    if isinstance(gold, str | Path) and (training := split_of(gold, "train", resolved(reading))):
        return corpora.load_vocabulary(gold, reading=reading), training.name
    return None, None


def unknown_rates(words: Mapping[str, int], vocabulary: Vocabulary) -> dict[str, float]:
    """The percentages of these normalised words' types and tokens that the vocabulary lacks."""
    unknown = [n for word, n in words.items() if not vocabulary.index.get(word)]
    return {
        "unknown_type_rate": 100 * len(unknown) / len(words),
        "unknown_token_rate": 100 * sum(unknown) / sum(words.values()),
    }


def with_unknown_rates(
    scores: pd.DataFrame, test_set: TestSet, vocabulary: Vocabulary | None
) -> pd.DataFrame:
    """Rows of scores, each with the unknown-token rate of the sentences that it scores."""
    if vocabulary is None:
        return scores.assign(unknown_token_rate=np.nan)
    gold = test_set.gold
    unknown = gold.unknown_words(vocabulary)
    lengths = np.bincount(gold.trees.sentences, gold.are_words, len(unknown))
    parts = test_set.genres(by_genre=True)
    rates = {genre: 100 * unknown[mask].sum() / lengths[mask].sum() for genre, mask in parts}
    return scores.assign(unknown_token_rate=scores["genre"].map(rates))


def first_domain(
    domains: Mapping[str, TestSet], chosen: str | None, ordered: bool, source: ItemCounts | None
) -> tuple[str | None, list[str]]:
    """The domain that changes are measured from, if any is meant, with a note if none was named.

    The nearest to a source has the most of its rules in it, or if it has none, of its words.
    """
    if chosen not in (None, *domains):
        raise InputError(f"--change-from takes one of {', '.join(domains)}, and not {chosen!r}.")
    if chosen or ordered or source is None:
        return chosen or (next(iter(domains)) if ordered else None), []

    def nearness(name: str) -> tuple[float, float]:
        gold = domains[name].gold
        numbers, rules = gold.rules
        seen = np.array([rule in (source.nonlexical_rules or ()) for rule in rules])[numbers]
        known = np.array([normalise(each) in source.words for each in gold.trees.spellings])
        return seen.mean(), known[gold.trees.words].mean()

    nearest = max(domains, key=nearness)
    note = (
        f"Changes are measured from {nearest}, which is the nearest to the source. "
        "To choose another, add --change-from."
    )
    return nearest, [note]
