"""Systems of many kinds, from far below right-branching up to the gold trees themselves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import corpora
import parser
from analysis.scoring.baselines import baseline_brackets
from analysis.scoring.brackets import Brackets
from benchmarks.forecast.texts import sample
from corpora import Corpus
from parser.models.batches import straddling
from studies.reference import HELD_OUT

TWINS_TEXT = 4_000


class System(NamedTuple):
    kind: str
    name: str
    run: Brackets


class Charts:
    """Scores of all the spans of a corpus. The sentences of one length share an array."""

    def __init__(self, corpus: Corpus) -> None:
        self.lengths = np.array([len(each.words) for each in corpus])
        self.groups = {n: np.flatnonzero(self.lengths == n) for n in np.unique(self.lengths)}

    def tables(self, run: Brackets) -> list[NDArray]:
        """1 for each span of the run."""
        tables = [np.zeros((n + 1, n + 1), np.float32) for n in self.lengths]
        for sentence, start, end in zip(run.sentence, run.start, run.end, strict=True):
            tables[sentence][start, end] = 1
        return tables

    def best(
        self, *terms: tuple[float, Sequence[NDArray]], noise: float = 0, above: float = -np.inf
    ) -> Brackets:
        """Of the binary trees with the most weight, the spans that score ``above`` this."""
        generator, found = np.random.default_rng(0), []
        for group in self.groups.values():
            scores = sum(weight * np.stack([each[i] for i in group]) for weight, each in terms)
            scores = scores + noise * generator.standard_normal(scores.shape)
            chosen = parser.chart.best_bracketing(torch.tensor(scores).float()).numpy()
            rows, starts, ends = np.nonzero(chosen & (scores > above))
            found.append([group[rows], starts, ends])
        return Brackets.unlabelled(self.lengths, *np.hstack(found))


def twins(teacher: Path, folder: Path) -> dict[str, Path]:
    """Span parsers that differ only in their encoder, taught by a grammar and by gold trees."""
    masc, reference, found = corpora.load("masc:all"), parser.load("reference").settings, {}
    seen = masc.of_genres(sorted({each.genre for each in masc} - {*HELD_OUT}))
    text = replace(seen, sentences=tuple(sample(seen, "masc", TWINS_TEXT)))
    same = {"encoder": reference.encoder, "encoder_layer": reference.encoder_layer}
    for taught, source in (("a grammar", teacher), ("gold trees", "gold")):
        for encoder, settings in (("the same", same), ("another", {})):
            name = f"taught by {taught}, on {encoder} encoder"
            resolved = parser.resolve_settings("span", overrides=settings)
            parser.train(text, folder / name, settings=resolved, teachers=[source], resume=True)
            found[name] = folder / name
    return found


def parsed(name: str, folder: Path | str, corpus: Corpus) -> Iterator[System]:
    """A model's trees and, from a span parser, also its likely spans alone."""
    model = parser.load(folder)
    if not model.settings.encoder:
        yield System("grammar", name, Brackets.from_trees(model.parse(corpus)))
        return
    charts, tables = Charts(corpus), model.span_probabilities(corpus)
    kind = "supervised" if model.supervised else "span parser"
    yield System(kind, name, charts.best((1, tables)))
    yield System("not binary", f"{name}, pruned", charts.best((1, tables), above=0.5))


def derived(corpus: Corpus, models: Sequence[System]) -> Iterator[System]:
    """Baselines, votes and mixtures of the models, and trees that know the gold."""
    charts, gold = Charts(corpus), Brackets.from_trees([each.tree for each in corpus])
    baselines = {name: baseline_brackets(name, gold, 0)[0] for name in ("left", "right", "random")}
    yield from (System("baseline", name, run) for name, run in baselines.items())
    right, truth = charts.tables(baselines["right"]), charts.tables(gold)
    marks = [straddling([each])[0].numpy() for each in corpus]
    ends = [np.indices(table.shape)[1] / len(table) for table in right]
    yield System("baseline", "right, between marks", charts.best((1, ends), (-9, marks)))

    learned = {s.name: charts.tables(s.run) for s in models if s.kind in ("grammar", "span parser")}
    yield from _blends(charts, learned, right)
    for noise in (0.1, 0.25, 0.35, 0.5, 0.8):
        yield System("corrupted gold", f"gold, noise {noise}", charts.best((1, truth), noise=noise))
    for noise in (0.01, 0.2, 0.3):
        flatter = charts.best((1, truth), noise=noise, above=0.7)
        yield System("corrupted gold", f"gold, noise {noise}, pruned", flatter)
    # A better parser than the reference errs where other parsers do, not at random.
    teachers = [charts.tables(each.run) for each in models if each.kind == "supervised"][:2]
    errs = [(1 / len(teachers), each) for each in teachers]
    for weight in (0.5, 1.5):
        run = charts.best((weight, truth), *errs, noise=0.2)
        yield System("helped by gold", f"supervised + {weight} gold", run)
        run = charts.best((weight, truth), *errs, noise=0.2, above=(1 + weight) / 2)
        yield System("helped by gold", f"supervised + {weight} gold, pruned", run)


def _blends(
    charts: Charts, learned: Mapping[str, list[NDArray]], right: list[NDArray]
) -> Iterator[System]:
    names, generator = list(learned), np.random.default_rng(0)
    trios = list(combinations(names, 3))
    for voters in [*(trios[at] for at in generator.permutation(len(trios))[:4]), names]:
        run = charts.best(*((1, learned[name]) for name in voters), (0.5, right))
        yield System("vote", "all" if voters is names else " + ".join(voters), run)
    for name in names[::3]:
        run = charts.best((1, learned[name]), (1, right), noise=0.3)
        yield System("mixture", f"{name} + right", run)
        yield System("mixture", f"{name} + noise", charts.best((1, learned[name]), noise=0.45))
