"""Span scores from the captions of one image, which say the same things in other combinations.

A run of words that two of them share is likely to be a phrase (Chen et al. 2025 do this with
paraphrases). If it reaches one end of its caption, so is the rest, since it can be replaced
(Harris 1951). Neither rule tells left from right, or knows a word.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from parser.models.batches import SpanScores

Words = tuple[int, ...]


def shared_spans(
    captions: Sequence[Sequence[int]], images: Sequence[int], rest: float
) -> list[SpanScores]:
    """For each caption, ln(1 + matches) × rarity of each shared run, and ``rest`` times that for
    what it leaves. An image of −1 is none.

    >>> [sorted(each) for each in shared_spans([[1, 2, 3, 4], [5, 1, 2], [6, 7]], [0, 0, 1], 1.0)]
    [[(0, 2), (2, 4)], [(1, 3)], []]
    """
    texts = [tuple(words) for words in captions]
    of_image = defaultdict(list)
    for index, image in enumerate(images):
        of_image[image].append(index)
    matches: list[Counter[tuple[int, int]]] = [Counter() for _ in texts]
    for group in (group for image, group in of_image.items() if image >= 0):
        for other in group:
            runs = set(_runs(texts[other]))
            for index in set(group) - {other}:
                matches[index].update(_longest_matches(texts[index], runs))

    wanted = {words[i:j] for words, found in zip(texts, matches, strict=True) for i, j in found}
    uses = Counter(run for words in texts for run in wanted.intersection(_runs(words)))
    scores: list[SpanScores] = []
    for words, found in zip(texts, matches, strict=True):
        n, table = len(words), defaultdict[tuple[int, int], float](float)
        for (i, j), count in found.items():
            score = math.log1p(count) * (1 - math.log(uses[words[i:j]], len(texts)))
            table[i, j] += score
            if i == 0 and n - j > 1:
                table[j, n] += rest * score
            if j == n and i > 1:
                table[0, i] += rest * score
        scores.append(dict(table))
    return scores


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
