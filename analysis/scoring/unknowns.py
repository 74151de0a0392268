"""Unknown tokens, which mean something only under a stated vocabulary."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import corpora
from analysis.scoring.brackets import Integers
from analysis.scoring.inputs import CorpusLike, TestSet, spec_of
from corpora import Reading, Sentence, Vocabulary
from corpora.catalogue.loading import split_of
from corpora.trees.reading import resolved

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


def unknown_tokens(sentences: Sequence[Sentence], vocabulary: Vocabulary) -> Integers:
    """How many tokens of each sentence the vocabulary lacks."""
    words = list({word for sentence in sentences for word in sentence.words})
    unknown = {
        word for word, index in zip(words, vocabulary.encode(words), strict=True) if not index
    }
    return np.array([sum(word in unknown for word in each.words) for each in sentences], np.int64)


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
    unknown, lengths = unknown_tokens(test_set.sentences, vocabulary), test_set.gold.lengths
    parts = test_set.genres(by_genre=True)
    rates = {genre: 100 * unknown[mask].sum() / lengths[mask].sum() for genre, mask in parts}
    return scores.assign(unknown_token_rate=scores["genre"].map(rates))
