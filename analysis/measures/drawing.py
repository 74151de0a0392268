"""Chosen sentences, each with its gold tree and several systems' trees."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

import corpora
from analysis.frames import require_at_least
from analysis.measures.measure import Case, Frames, Measure
from analysis.measures.scores import system_runs
from analysis.scoring.conventions import ConventionLike, named_convention
from analysis.scoring.inputs import WHOLE, CorpusLike, TestSet, as_gold, read_test_set
from analysis.scoring.runs import Run
from analysis.scoring.systems import Predictions
from corpora import Corpus, InputError, Reading

#: Trees of these lengths are worth looking at and still fit side by side.
_HANDY_LENGTHS = range(5, 13)
_COLUMNS = ["system", "target", "genre", "sentence", "kind", "words", "gold", "predicted"]
_COLUMNS += ["sentence_f1", "labelled", "every_span"]


def draw(
    gold: CorpusLike,
    predictions: Predictions | None = None,
    *,
    sentences: Sequence[str | int] = (),
    baselines: str | Sequence[str] = (),
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per sentence and system, with both trees in brackets, for ``reports`` to draw.

    A system is shown by its first seed. ``labelled`` and ``every_span`` say whether labels count,
    and spans of one word or of the whole sentence.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The gold trees: a corpus, its name or its path.
        predictions: As for ``evaluate``.
        sentences: Each by its id, or its number in the gold from 1. By default the first system's
            best, typical and worst among those of 5 to 12 words.
        baselines: Trees that need no parser: left, right, random or oracle.
        seed: Seeds the random baseline.
    """
    require_at_least(0, seed=seed)
    corpus = as_gold(gold, named_convention(convention, reading=reading), reading)
    test_set = read_test_set(corpus, predictions, convention, labelled=labelled, reading=reading)
    named = [sentences] if isinstance(sentences, str | int) else sentences
    chosen = {_find(corpus, test_set, str(each)): "chosen" for each in named}
    return test_set.signed(_rows(test_set, baselines, seed, chosen), seed=seed)


def _find(corpus: Corpus, test_set: TestSet, name: str) -> int:
    found = [at for at, each in enumerate(corpus) if each.id == name]
    if not found and name.isdecimal() and int(name):
        found = list(range(len(corpus))[int(name) - 1 : int(name)])
    if not found:
        raise InputError(
            f"{corpus.name} has no sentence {name!r}. Give an id, such as "
            f"{corpus.sentences[0].id!r}, or a number from 1 to {len(corpus):,}."
        )
    if found[0] not in test_set.places:
        raise InputError(
            f"Sentence {name} is not scored: it has one word, or no tree. Choose another."
        )
    return test_set.places.tolist().index(found[0])


def _rows(
    test_set: TestSet, baselines: str | Sequence[str], seed: int, chosen: dict[int, str]
) -> pd.DataFrame:
    systems = system_runs(test_set, baselines, seed)
    firsts = {name: systems[name][0] for name in (*test_set.runs, *systems)}
    f1 = {name: run.counts["f1"].to_numpy() for name, run in firsts.items()}
    rules, corpus, rows = test_set.convention, test_set.corpus, []
    for at, kind in (chosen or _telling(test_set, next(iter(firsts.values())))).items():
        for name, run in firsts.items():
            gold = run.gold.trees.tree(at)
            about = [test_set.target, corpus.genres[at] or WHOLE, corpus.ids[at], kind]
            trees = " ".join(gold.words), *map(corpora.write_brackets, (gold, run.tree(at)))
            rows.append([name, *about, *trees, 100 * f1[name][at], rules.labelled, rules.one_word])
    return pd.DataFrame(rows, columns=_COLUMNS)


def _telling(test_set: TestSet, run: Run) -> dict[int, str]:
    """The best, the median and the worst sentence among those of a handy length."""
    f1 = run.counts["f1"].to_numpy()
    handy = np.flatnonzero(np.isin(test_set.lengths, _HANDY_LENGTHS) & run.scored)
    candidates = handy if len(handy) else np.flatnonzero(run.scored)
    ranked = candidates[np.argsort(-f1[candidates], kind="stable")]
    kinds = {ranked[0]: "best", ranked[-1]: "worst", ranked[len(ranked) // 2]: "typical"}
    return {at: kinds[at] for at in ranked if at in kinds}


def _study(case: Case) -> Frames:
    return {"examples": _rows(case.test_set, (), 0, {})}


MEASURE = Measure(
    draw, [], plot="plot_trees", render="render_trees", study=_study, saved={"examples": _COLUMNS}
)
