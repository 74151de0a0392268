"""Span scores from a caption's partners, which say like things in other combinations.

A run of words that it shares with one is likely to be a phrase (Chen et al. 2025 do this with
paraphrases). If the run reaches one end of the caption, so is the rest, since it can be replaced
(Harris 1951). Neither rule tells left from right, or knows a word.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from parser.models.batches import SpanScores

Words = tuple[int, ...]
_KEPT = 1_000


def shared_spans(
    captions: Sequence[Sequence[int]],
    partners: Sequence[Sequence[int]],
    rest: float,
    among: int | None = None,
) -> list[SpanScores]:
    """For each caption, ln(1 + matches) × rarity of each run that it shares with its ``partners``,
    and ``rest`` times that for what the run leaves.

    Partners that were searched for ``among`` the first so many captions share many runs by chance.
    The share of partners that match, less that of all those captions, then stands for ln(1 + …).

    >>> captions = [[1, 2, 3, 4], [5, 1, 2], [6, 7]]
    >>> [sorted(each) for each in shared_spans(captions, [[1], [0], []], 1.0)]
    [[(0, 2), (2, 4)], [(1, 3)], []]
    """
    texts = [tuple(words) for words in captions]
    runs_of = lru_cache(_KEPT)(lambda index: set(_runs(texts[index])))
    matches = [
        Counter(span for other in others for span in _longest_matches(words, runs_of(other)))
        for words, others in zip(texts, partners, strict=True)
    ]
    wanted = {
        run
        for words, found in zip(texts, matches, strict=True)
        for span in found
        for run, _ in _extensions(words, *span)
    }
    pool = texts[:among]
    uses = Counter(run for words in pool for run in wanted.intersection(_runs(words)))
    scores: list[SpanScores] = []
    for words, found, others in zip(texts, matches, partners, strict=True):
        n, table = len(words), defaultdict[tuple[int, int], float](float)
        for (i, j), count in found.items():
            score = math.log1p(count)
            if among:
                chance = sum(sign * uses[run] for run, sign in _extensions(words, i, j))
                score = max(count / len(others) - chance / among, 0)
            score *= 1 - math.log(uses[words[i:j]], len(pool))
            table[i, j] += score
            if i == 0 and n - j > 1:
                table[j, n] += rest * score
            if j == n and i > 1:
                table[0, i] += rest * score
        scores.append(dict(table))
    return scores


def _extensions(words: Words, start: int, end: int) -> Iterator[tuple[Words, int]]:
    """A run with and without each word beside it. The signs count, by inclusion and exclusion, the
    captions in which the match goes no further."""
    for left, right in product((0, 1), repeat=2):
        if start - left >= 0 and end + right <= len(words):
            yield words[start - left : end + right], (-1) ** (left + right)


def _runs(words: Words) -> Iterator[Words]:
    return (words[i:j] for j in range(len(words) + 1) for i in range(j - 1))


def _longest_matches(words: Words, runs: set[Words]) -> Iterator[tuple[int, int]]:
    """The spans among ``runs`` that lie inside no other such span."""
    reached = 0
    for start in range(len(words) - 1):
        end = max(reached, start + 1)
        while end < len(words) and words[start : end + 1] in runs:
            end += 1
        if end > max(reached, start + 1):
            yield start, end
            reached = end
