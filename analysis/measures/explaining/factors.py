"""What may make a gold phrase hard to find, as columns of numbers with a row for each phrase."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.brackets import Brackets
from analysis.scoring.contexts import Chances
from analysis.scoring.rules import is_foreign, written
from analysis.scoring.runs import Gold
from analysis.scoring.source import Source
from corpora.trees.vocabulary import normalise

FACTORS = ("length", "unknown_words", "labels", "rules", "context", "guidelines")
#: A factor is left out if two domains share less of its values than this.
LEAST_IN_COMMON = 0.1
_VALUES = {"length": "sentence lengths", "unknown_words": "words", "labels": "labels"}
_VALUES |= {"rules": "rules"}
_LENGTHS, _WIDTHS = (1, 6, 10, 15, 20, 27, 40), (1, 2, 3, 5, 8, 13, 21)
_MOST_LABELS = 24


@dataclass(frozen=True)
class Phrases:
    """The gold phrases of a domain that a parser could find.

    ``columns`` has each factor's numbers, ``values`` its literal values, and ``about`` what to
    say of a phrase. ``known`` is the share of the words, and of the rules, that the source has.
    """

    brackets: Brackets
    columns: Mapping[str, NDArray]
    values: Mapping[str, Counter]
    about: pd.DataFrame
    known: Mapping[str, float]
    foreign_share: float


def common_labels(golds: Sequence[Gold], names: Mapping[str, str]) -> list[str]:
    labels = (each for gold in golds for each in gold.trees.symbols[gold.trees.labels])
    counts = Counter(names.get(label, label) for label in labels)
    return [label for label, _ in counts.most_common(_MOST_LABELS)]


def describe_phrases(gold: Gold, source: Source | None, labels: Sequence[str]) -> Phrases:
    """The factors that a source allows. ``labels`` get a column each."""
    found, trees = gold.counted.where(~gold.are_root_copies(gold.counted)), gold.trees
    rules = [source.names.item(each) if source else each for each in gold.rules.distinct]
    which = gold.rules.numbers[found.phrase]
    label = np.array([each[0] for each in rules], object)[which]
    length, width = found.lengths[found.sentence], found.end - found.start
    columns: dict[str, list] = {
        "length": [*_hinges(length, _LENGTHS), *_hinges(width, _WIDTHS), width == length],
        "labels": [label == each for each in labels],
    }
    values = {"length": Counter(length.tolist()), "labels": Counter(label)}
    about = pd.DataFrame({"label": label, "width": width, "length": length})
    known, foreign_share = dict[str, float](), np.nan
    if source:
        words = np.array([*map(normalise, trees.spellings)], object)
        unknown = source.lacks(trees)
        columns["unknown_words"] = _unknown_columns(found, unknown)
        values["unknown_words"] = Counter(words[trees.words])
        known["unknown_words"] = 1 - unknown.mean()
    if source and source.has_trees:
        seen = source.counts.nonlexical_rules or Counter()
        times = np.array([seen[each] for each in rules], int)[which]
        foreign = np.array([is_foreign(each, source.symbols) for each in rules], bool)[which]
        # A rule that is new for its labels alone has its own column, lest it stand for the domain.
        new = (times == 0) & ~foreign
        new_share = _sentence_mean(found, new)
        columns["rules"] = [new, foreign, np.log1p(times) / 5, new_share, new_share > 0]
        about["rule"] = np.array([written(each) for each in rules], object)[which]
        about["rule_count"] = times
        values["rules"], known["rules"] = Counter(about["rule"]), (times > 0).mean()
        known["tags"] = source.shares_tags(gold)
        foreign_share = 100 * foreign.sum() / max((times == 0).sum(), 1)
        chances = source.chances(gold)
        about["context"] = chances.both[found.phrase]
        columns["context"] = _context_columns(chances, gold.rules.parents, found)
        columns["guidelines"] = [source.conflicts(gold).phrases[found.phrase]]
    arrays = {
        k: np.array(columns[k], float).reshape(-1, len(found)).T for k in FACTORS if k in columns
    }
    return Phrases(found, arrays, values, about, known, foreign_share)


def _sentence_mean(phrases: Brackets, values: NDArray) -> NDArray:
    return (phrases.per_sentence(values) / np.maximum(phrases.per_sentence(), 1))[phrases.sentence]


def _context_columns(chances: Chances, parents: NDArray, found: Brackets) -> list[NDArray]:
    """How likely a phrase is there, and its parent, its least likely child, and its sentence's."""
    least_child = np.ones(len(parents) + 1)
    np.minimum.at(least_child, parents, chances.both)
    around = np.append(chances.both, 1)[parents][found.phrase], least_child[found.phrase]
    logs = [np.log(each[found.phrase]) / 5 for each in chances]
    both = chances.both[found.phrase]
    means = (_sentence_mean(found, each) for each in (both, logs[-1]))
    return [*logs, both, *(both < limit for limit in (0.01, 0.1, 0.5)), *around, *means]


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


def left_out(sides: Mapping[str, Phrases], source: Source | None) -> dict[str, str]:
    """The factors that cannot be compared between two named domains, each with the reason."""
    reasons: dict[str, str] = {}
    one, other = sides.values()
    for factor in FACTORS:
        # What holds for the rules holds for the other factors that need the source's trees.
        judged = factor if factor in _VALUES else "rules"
        if factor not in one.columns:
            reasons |= {factor: "the source has no labelled, tagged trees"} if source else {}
            continue
        ours, theirs, what = one.values[judged], other.values[judged], _VALUES[judged]
        common = sum(min(ours[v] / ours.total(), theirs[v] / theirs.total()) for v in ours & theirs)
        name = min(sides, key=lambda each: sides[each].known.get(judged, 1))
        if common < LEAST_IN_COMMON:
            reasons[factor] = f"{' and '.join(sides)} have {common:.0%} of their {what} in common"
        elif judged == "rules" and not (one.known["tags"] and other.known["tags"]):
            reasons[factor] = "the gold trees do not have the source's tags and labels"
        elif (known := sides[name].known.get(judged, 1)) < LEAST_IN_COMMON:
            reasons[factor] = f"the source has only {known:.0%} of the {what} of {name}"
    return reasons
