"""From what a caller names (corpora, prediction files, trees) to brackets ready to be scored."""

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import corpora
from analysis.frames import require_at_least, signed
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import Convention, named_convention
from analysis.scoring.systems import Predictions, name_runs
from corpora import Corpus, InputError, Sentence, Tree
from corpora.support.garbage import paused_collector

logger = logging.getLogger(__name__)

#: A name, a path, a corpus, or a list of trees or of sentences.
CorpusLike = str | PathLike[str] | Corpus | Sequence[Any]
WHOLE = "all"


@dataclass(frozen=True)
class TestSet:
    """The gold sentences that are scored, and each system's runs over them."""

    target: str
    sentences: tuple[Sentence, ...]
    gold: Brackets
    runs: Mapping[str, Sequence[Brackets]]
    trees: Mapping[str, Sequence[Sequence[Tree]]]
    convention: Convention
    notes: tuple[str, ...]
    settings: Mapping[str, object]

    def signed(self, frame: pd.DataFrame, *notes: str, **settings: object) -> pd.DataFrame:
        """A result on these sentences, with its notes, its signature and the gold's labels."""
        frame = signed(frame, [*self.notes, *notes], **self.settings, **settings)
        if {"corpus_f1", "seeds"} <= set(frame):
            # Programs rely on these keys, so another treebank's rows have them, with no value.
            keys = [label + end for label in corpora.Language().labels for end in ("", "_sd")]
            for key in (key for key in keys if key not in frame):
                frame[key] = np.nan
        frame.attrs["labels"] = list(self.gold.labels)
        return frame

    def genres(self, by_genre: bool) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """The whole corpus and, if wanted, each genre, with a mask over the sentences."""
        yield WHOLE, np.ones(len(self.sentences), bool)
        if by_genre:
            genres = np.array([sentence.genre for sentence in self.sentences], object)
            for genre in genres_of(self.sentences):
                yield genre, genres == genre


@paused_collector()
def read_test_set(
    gold: CorpusLike,
    predictions: Predictions | None,
    convention: str,
    min_length: int | None = None,
    max_length: int | None = None,
    *,
    scored: bool = True,
) -> TestSet:
    """Read and align everything, and keep the sentences that the convention and limits allow.

    Sentences that are not to be ``scored`` need no trees, and the gold then has no brackets.
    """
    require_at_least(1, min_length=min_length, max_length=max_length)
    rules = named_convention(convention)
    named = name_runs(predictions)
    corpus = as_corpus(gold)
    keep, notes = _scored(corpus, rules, min_length or 0, max_length, scored)
    kept = np.flatnonzero(keep).tolist()
    sentences = tuple(corpus.sentences[index] for index in kept)
    gold_trees = [(scored and each.tree) or Tree(each.words, (), ()) for each in sentences]
    read = partial(_read_run, corpus, kept, (min_length, max_length), notes)
    trees = {name: [*map(read, runs)] for name, runs in named.items()}
    return TestSet(
        target=corpus.name,
        sentences=sentences,
        gold=Brackets.from_trees(gold_trees, corpus.language.labels),
        runs={name: [Brackets.from_trees(run) for run in runs] for name, runs in trees.items()},
        trees=trees,
        convention=rules,
        notes=(*corpus.notes, *notes),
        settings={
            "convention": convention,
            "language": corpus.language.name,
            "gold": corpus.fingerprint,
        }
        | {"min_length": min_length, "max_length": max_length},
    )


def _read_run(
    corpus: Corpus,
    kept: list[int],
    limits: tuple[int | None, int | None],
    notes: list[str],
    run: Any,
) -> list[Tree]:
    """The kept sentences' trees, from a run on the corpus or on its part within length limits."""
    try:
        trees = corpora.read_predictions(run, corpus, notes=notes)
    except InputError:
        lengths = range(limits[0] or 0, (limits[1] or sys.maxsize) + 1)
        part = {at: each for at, each in enumerate(corpus) if len(each.words) in lengths}
        if len(part) < len(corpus):
            with suppress(InputError):
                shorter = replace(corpus, sentences=tuple(part.values()))
                found = dict(
                    zip(part, corpora.read_predictions(run, shorter, notes=notes), strict=True)
                )
                return [found[at] for at in kept]
        raise
    return [trees[at] for at in kept]


def as_corpus(corpus: CorpusLike, default_split: str = "test") -> Corpus:
    """The corpus itself, or the one that a name or a path selects."""
    spec = spec_of(corpus)
    return spec if isinstance(spec, Corpus) else corpora.load(spec, default_split=default_split)


def text_of(text: CorpusLike | None, predictions: Predictions) -> Corpus:
    """The sentences that were parsed: those given, or else the words of the first run."""
    runs = [run for runs in name_runs(predictions).values() for run in runs]
    if text is not None:
        return as_corpus(text)
    if not runs:
        raise InputError("There are no predictions. Give --pred FILE.")
    if isinstance(first := runs[0], list | tuple) and isinstance(first[0], Tree):
        return as_corpus([Sentence(str(n), tree.words) for n, tree in enumerate(first, 1)])
    logger.info("note: the sentences are those of the first prediction. Name others with --input.")
    return as_corpus(runs[0])


def spec_of(corpus: CorpusLike) -> Any:
    """A name stays a string, any path becomes a ``Path``, and a list becomes a corpus."""
    if isinstance(corpus, str | Corpus):
        return corpus
    return Path(corpus) if isinstance(corpus, PathLike) else corpora.load(corpus)


def genres_of(sentences: Sequence[Sentence]) -> list[str]:
    """The genres that occur, in order of first appearance."""
    genres = [genre for genre in dict.fromkeys(each.genre for each in sentences) if genre]
    if WHOLE in genres:
        raise InputError(f"A genre is called {WHOLE!r}, like the row of the total. Rename it.")
    return genres


def _scored(
    corpus: Corpus,
    convention: Convention,
    min_length: int,
    max_length: int | None,
    needs_trees: bool,
) -> tuple[NDArray[np.bool_], list[str]]:
    """Which sentences are scored, and a note for each reason that left some out."""
    lengths = np.array([len(sentence.words) for sentence in corpus])
    has_tree = np.array([sentence.tree is not None or not needs_trees for sentence in corpus], bool)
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
