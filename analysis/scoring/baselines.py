"""Binary trees that need no parser: left- and right-branching, random, and the oracle."""

import numpy as np

from analysis.scoring.brackets import Brackets, Integers, runs_of
from analysis.scoring.runs import Gold, Run
from corpora import InputError

BASELINES = ("left", "right", "random", "oracle")
RANDOM_DRAWS = 4


def baseline_runs(name: str, gold: Gold, seed: int) -> list[Run]:
    return [Run.of_brackets(gold, each) for each in baseline_brackets(name, gold.brackets, seed)]


def baseline_brackets(name: str, gold: Brackets, seed: int) -> list[Brackets]:
    """The baseline's trees over the gold's sentences: one run, or several draws if it is random."""
    lengths = gold.lengths
    # A binary tree has n - 1 brackets, but a one-word sentence has its one.
    sentence, place = runs_of(np.maximum(lengths - 1, 1))
    match name:
        case "left":
            end = lengths[sentence] - place
            return [Brackets.unlabelled(lengths, sentence, np.zeros_like(end), end)]
        case "right":
            return [Brackets.unlabelled(lengths, sentence, place, lengths[sentence])]
        case "random":
            generator = np.random.default_rng(seed)
            return [_random(lengths, generator) for _ in range(RANDOM_DRAWS)]
        case "oracle":
            return [_oracle(gold)]
    raise InputError(f"There is no baseline {name!r}. Choose from {', '.join(BASELINES)}.")


def _random(lengths: Integers, generator: np.random.Generator) -> Brackets:
    """Split every span at a uniform point, one level of all the trees at a time."""
    level = np.stack([np.arange(len(lengths)), np.zeros_like(lengths), lengths])
    levels = [level]
    level = level[:, lengths > 1]
    while level.size:
        sentence, start, end = level
        split = generator.integers(start + 1, end)
        level = np.hstack([[sentence, start, split], [sentence, split, end]])
        level = level[:, level[2] - level[1] > 1]
        levels.append(level)
    return Brackets.unlabelled(lengths, *np.hstack(levels))


def _oracle(gold: Brackets) -> Brackets:
    """Every gold span, with flat phrases branching to the right.

    A binary tree has one bracket for each point between two words. Here that bracket runs from
    the start of the child before the point to the end of the smallest phrase around it.
    """
    lengths = gold.lengths
    _, around_end = gold.smallest_around
    sentence, place = runs_of(lengths - 1)
    point = gold.point(sentence, place + 1)

    child_start = np.full_like(around_end, lengths.max())
    child_start[point] = place
    np.minimum.at(child_start, gold.point(gold.sentence, gold.end), gold.start)

    alone = np.flatnonzero(lengths == 1)
    spans = np.hstack(
        [[sentence, child_start[point], around_end[point]], [alone, 0 * alone, lengths[alone]]]
    )
    return Brackets.unlabelled(lengths, *spans)
