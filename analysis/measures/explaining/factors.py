"""What may make a gold phrase hard to find, as columns of numbers with a row for each phrase."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.scoring.brackets import Brackets
from analysis.scoring.rules import is_foreign, mapped_rule, symbols_of, written
from analysis.scoring.runs import Gold
from corpora import ItemCounts
from corpora.trees.vocabulary import normalise

FACTORS = ("length", "unknown_words", "labels", "rules")
#: A factor is left out if two domains share less of its values than this.
LEAST_IN_COMMON = 0.1
_VALUES = dict(zip(FACTORS, ("sentence lengths", "words", "labels", "rules"), strict=True))
_LENGTHS, _WIDTHS = (1, 6, 10, 15, 20, 27, 40), (1, 2, 3, 5, 8, 13, 21)
_MOST_LABELS = 24


@dataclass(frozen=True)
class Phrases:
    """The gold phrases of a domain that a parser could find.

    ``columns`` has each factor's numbers, ``values`` its literal values, and ``details`` what to
    say of a phrase. ``known`` is the share of the words, and of the rules, that the source has.
    """

    brackets: Brackets
    columns: Mapping[str, NDArray]
    values: Mapping[str, Counter]
    details: Mapping[str, Sequence[str]]
    known: Mapping[str, float]
    foreign_share: float


def common_labels(golds: Sequence[Gold], names: Mapping[str, str]) -> list[str]:
    labels = (each for gold in golds for each in gold.trees.symbols[gold.trees.labels])
    counts = Counter(names.get(label, label) for label in labels)
    return [label for label, _ in counts.most_common(_MOST_LABELS)]


def describe_phrases(
    gold: Gold, source: ItemCounts, labels: Sequence[str], names: Mapping[str, str]
) -> Phrases:
    """``labels`` get a column each, and ``names`` maps the gold's labels and tags."""
    found, trees = gold.counted.where(~gold.are_root_copies(gold.counted)), gold.trees
    which, distinct = gold.rules
    rules, which = [mapped_rule(each, names) for each in distinct], which[found.phrase]
    seen, symbols = source.nonlexical_rules or Counter(), symbols_of(source)
    times = np.array([seen[each] for each in rules], int)[which]
    foreign = np.array([is_foreign(each, symbols) for each in rules], bool)[which]
    label = np.array([each[0] for each in rules], object)[which]
    words = np.array([*map(normalise, trees.spellings)], object)[trees.words].tolist()
    unknown = np.array([word not in source.words for word in words])
    length, width = found.lengths[found.sentence], found.end - found.start
    # A rule that is new for its labels alone has its own column, lest it stand for the domain.
    new = (times == 0) & ~foreign
    new_share = (found.per_sentence(new) / np.maximum(found.per_sentence(), 1))[found.sentence]
    columns = {
        "length": [*_hinges(length, _LENGTHS), *_hinges(width, _WIDTHS), width == length],
        "unknown_words": _unknown_columns(found, unknown),
        "labels": [label == each for each in labels],
        "rules": [new, foreign, np.log1p(times) / 5, new_share, new_share > 0],
    }
    texts = np.array([written(each) for each in rules], object)[which]
    lacking = [
        " ".join(dict.fromkeys(w for w in each if normalise(w) not in source.words))
        for each in trees.word_tuples()
    ]
    values = (length.tolist(), words, label, texts)
    return Phrases(
        found,
        {k: np.array(each, float).reshape(len(each), len(found)).T for k, each in columns.items()},
        dict(zip(FACTORS, map(Counter, values), strict=True)),
        {
            "length": [f"{a} of {b} words" for a, b in zip(width, length, strict=True)],
            "unknown_words": [lacking[at] for at in found.sentence],
            "labels": label.tolist(),
            "rules": [f"{a} ({n:,} in the source)" for a, n in zip(texts, times, strict=True)],
        },
        {"unknown_words": 1 - unknown.mean(), "rules": (times > 0).sum() / max(len(times), 1)},
        100 * foreign.sum() / (times == 0).sum() if seen and (times == 0).any() else np.nan,
    )


def _hinges(values: NDArray, knots: Sequence[int]) -> Iterator[NDArray]:
    return (np.log(values / knot).clip(min=0) for knot in knots)


def _unknown_columns(phrases: Brackets, unknown: NDArray[np.bool_]) -> list[NDArray]:
    """Unknown words at a phrase's ends, just outside them, inside it, and in its sentence."""
    length = phrases.lengths[phrases.sentence]
    origin = (np.cumsum(phrases.lengths) - phrases.lengths)[phrases.sentence]
    before = np.append(0, np.cumsum(unknown))

    def between(start: NDArray, end: NDArray) -> NDArray:
        return before[origin + end.clip(0, length)] - before[origin + start.clip(0, length)]

    start, end = phrases.start, phrases.end
    first, last = between(start, start + 1), between(end - 1, end)
    inside, anywhere = between(start, end), between(0 * start, length)
    beside = between(start - 1, start) | between(end, end + 1)
    shares = inside / (end - start), anywhere / length
    return [first, last, first | last, beside, inside > 0, anywhere > 0, *shares]


def left_out(sides: Mapping[str, Phrases], source: ItemCounts) -> dict[str, str]:
    """The factors that cannot be compared between two named domains, each with the reason."""
    reasons = {}
    for factor, what in _VALUES.items():
        one, other = (each.values[factor] for each in sides.values())
        common = sum(min(one[v] / one.total(), other[v] / other.total()) for v in one & other)
        name, known = min(
            ((n, p.known.get(factor, 1)) for n, p in sides.items()), key=lambda x: x[1]
        )
        if factor == "rules" and not source.nonlexical_rules:
            reasons[factor] = "the source has no labelled, tagged trees"
        elif common < LEAST_IN_COMMON:
            reasons[factor] = f"{' and '.join(sides)} have {common:.0%} of their {what} in common"
        elif known < LEAST_IN_COMMON:
            reasons[factor] = f"the source has only {known:.0%} of the {what} of {name}"
    return reasons
