"""From what a caller names (corpora, prediction files, trees) to brackets ready to be scored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import corpora
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import Convention, named_convention
from corpora import Corpus, InputError, Sentence, Tree

CorpusLike = str | PathLike[str] | Corpus
#: One run of a parser: a file, or a tree for each gold sentence.
Run = str | PathLike[str] | Sequence[Tree]
#: One run; several files, each a system named by its stem; or the runs (seeds) of named systems.
Predictions = Run | Sequence[str | PathLike[str]] | Mapping[str, Run | Sequence[Run]]

WHOLE = "all"


@dataclass(frozen=True)
class Trial:
    """The gold sentences that are scored, and each system's runs over them."""

    target: str
    sentences: tuple[Sentence, ...]
    gold: Brackets
    runs: Mapping[str, Sequence[Brackets]]
    trees: Mapping[str, Sequence[Sequence[Tree]]]
    convention: Convention
    notes: tuple[str, ...]

    def genres(self, by_genre: bool) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """The whole corpus and, if wanted, each genre, with a mask over the sentences."""
        yield WHOLE, np.ones(len(self.sentences), bool)
        if by_genre:
            genres = np.array([sentence.genre for sentence in self.sentences], object)
            for genre in genres_of(self.sentences):
                yield genre, genres == genre


def prepare(
    gold: CorpusLike,
    predictions: Predictions | None,
    convention: str,
    min_length: int | None = None,
    max_length: int | None = None,
) -> Trial:
    """Read and align everything, and keep the sentences that the convention and limits allow."""
    rules = named_convention(convention)
    named = name_runs(predictions)
    corpus = as_corpus(gold)
    keep, notes = _scored(corpus, rules, min_length or 0, max_length)
    kept = np.flatnonzero(keep).tolist()
    sentences = tuple(corpus.sentences[index] for index in kept)
    read = partial(corpora.read_predictions, gold=corpus)
    trees = {
        name: [[run[index] for index in kept] for run in map(read, runs)]
        for name, runs in named.items()
    }
    return Trial(
        target=corpus.name,
        sentences=sentences,
        gold=Brackets.from_trees([each.tree for each in sentences if each.tree]),
        runs={name: [Brackets.from_trees(run) for run in runs] for name, runs in trees.items()},
        trees=trees,
        convention=rules,
        notes=(*corpus.notes, *notes),
    )


def as_corpus(corpus: CorpusLike, default_split: str = "test") -> Corpus:
    """The corpus itself, or the one that a name or a path selects."""
    if isinstance(corpus, Corpus):
        return corpus
    return corpora.load(spec_of(corpus), default_split=default_split)


def spec_of(corpus: str | PathLike[str]) -> str | Path:
    """A name stays a string, and any path becomes a ``Path``."""
    return corpus if isinstance(corpus, str) else Path(corpus)


def genres_of(sentences: Sequence[Sentence]) -> list[str]:
    """The genres that occur, in order of first appearance."""
    genres = [genre for genre in dict.fromkeys(each.genre for each in sentences) if genre]
    if WHOLE in genres:
        raise InputError(f"A genre is called {WHOLE!r}, like the row of the total. Rename it.")
    return genres


def name_runs(predictions: Predictions | None) -> dict[str, list[Run]]:
    """Each system's runs. A file that is given no name is named by its stem."""
    if not predictions:
        return {}
    if isinstance(predictions, Mapping):
        return {name: _listed(runs) for name, runs in predictions.items()}
    named: dict[str, list[Run]] = {}
    for run in _listed(predictions):
        name = Path(run).stem if isinstance(run, str | PathLike) else "predicted"
        if name in named:
            raise InputError(
                f"Two predictions would both be called {name!r}. Name them: different names for "
                "different systems, one name for the seeds of a system (--pred NAME=FILE)."
            )
        named[name] = [run]
    return named


def _listed(runs: Any) -> list[Run]:
    is_one_run = isinstance(runs, str | PathLike) or not runs or isinstance(runs[0], Tree)
    return [runs] if is_one_run else list(runs)


def _scored(
    corpus: Corpus, convention: Convention, min_length: int, max_length: int | None
) -> tuple[NDArray[np.bool_], list[str]]:
    """Which sentences are scored, and a note for each reason that left some out."""
    lengths = np.array([len(sentence.words) for sentence in corpus])
    has_tree = np.array([sentence.tree is not None for sentence in corpus], bool)
    if not has_tree.any():
        raise InputError(
            f"{corpus.name} has no trees to score against. Use a treebank, or give raw captions "
            "trees with 'analysis annotate'."
        )
    reasons = {
        "without a gold tree": ~has_tree,
        "of one word": lengths < convention.min_length,
        "outside the length limits": (lengths < min_length) | (lengths > (max_length or np.inf)),
    }
    keep = np.ones(len(corpus), bool)
    notes = []
    for reason, excluded in reasons.items():
        if skipped := np.count_nonzero(keep & excluded):
            notes.append(f"{corpus.name}: sentences {reason} are not scored ({skipped:,}).")
        keep &= ~excluded
    if not keep.any():
        raise InputError(f"No sentence is left to score. {' '.join(notes)}")
    return keep, notes
