"""From what a caller names (corpora, prediction files, trees) to brackets ready to be scored."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import corpora
from analysis.frames import require_at_least, signed
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import Convention, ConventionLike, named_convention
from analysis.scoring.matching import Gold
from analysis.scoring.systems import Predictions, is_parser, name_runs
from corpora import Corpus, InputError, Reading, Sentence, Tree
from corpora.predictions import read_run
from corpora.predictions.pairing import is_trivial
from corpora.support.garbage import paused_collector
from corpora.trees.forest import Forest
from corpora.trees.reading import resolved

logger = logging.getLogger(__name__)

#: A name, a path, a corpus, or a list of trees or of sentences.
CorpusLike = str | PathLike[str] | Corpus | Sequence[Any]
WHOLE = "all"


@dataclass(frozen=True)
class TestSet:
    """The gold sentences that are scored, and each system's runs over them.

    ``forests`` has each system's first run on the whole corpus, in which the sentences have the
    ``places``. ``kinds`` are the names of the brackets' kinds.
    """

    target: str
    sentences: tuple[Sentence, ...]
    gold: Brackets
    runs: Mapping[str, Sequence[Brackets]]
    forests: Mapping[str, Forest]
    places: NDArray[np.intp]
    kinds: Sequence[str]
    could_be_labelled: bool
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

    def trees(self, system: str) -> list[Tree]:
        """The trees of a system's first run."""
        trees = self.forests[system].trees()
        return [trees[at] for at in self.places]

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
    convention: ConventionLike,
    min_length: int | None = None,
    max_length: int | None = None,
    *,
    labelled: bool = False,
    reading: Reading | None = None,
    scored: bool = True,
    paired: bool = True,
) -> TestSet:
    """Read and align everything, and keep the sentences that the convention and limits allow.

    Sentences that are not to be ``scored`` need no trees. Where runs are ``paired``, a sentence
    that is skipped in one is left out of all.
    """
    require_at_least(1, min_length=min_length, max_length=max_length)
    reading, named = resolved(reading), name_runs(predictions)
    rules = named_convention(convention, labelled, reading.encoding)
    corpus = as_gold(gold, rules, reading)
    known = Gold(corpus, rules, reading)
    keep, notes = _scored(known, min_length or 0, max_length or np.inf, scored)
    needed = keep if rules.labelled else keep & ~np.array([*map(is_trivial, corpus)])
    read = {
        name: [known.read(name, run, needed, exact=scored) for run in runs]
        for name, runs in named.items()
    }
    skipped = np.any([run.fact("skipped") for runs in read.values() for run, _ in runs], axis=0)
    if paired and (count := np.count_nonzero(keep & skipped)):
        notes.append(f"{corpus.name}: sentences that any run skips are not scored ({count:,}).")
        keep &= ~skipped
    if not keep.any():
        raise InputError(f"No sentence is left to score. {' '.join(notes)}")
    brackets = known.brackets if scored else known.brackets.where(known.brackets.end < 0)
    return TestSet(
        target=corpus.name,
        sentences=tuple(compress(known.sentences(), keep.tolist())),
        gold=brackets.of_sentences(keep),
        runs={name: [run.of_sentences(keep) for run, _ in runs] for name, runs in read.items()},
        forests={name: runs[0][1] for name, runs in read.items()},
        places=np.flatnonzero(keep),
        kinds=list(known.kinds),
        could_be_labelled=known.could_be_labelled and not rules.labelled,
        convention=rules,
        notes=(*corpus.notes, *notes, *known.notes),
        settings={"convention": rules.name, "labelled": "yes" if rules.labelled else None}
        | {"language": corpus.language.name, "gold": corpus.fingerprint, **reading.signature()}
        | {"min_length": min_length, "max_length": max_length},
    )


def as_corpus(corpus: CorpusLike, reading: Reading | None, default_split: str = "test") -> Corpus:
    """The corpus itself, or the one that a name or a path selects."""
    if isinstance(spec := spec_of(corpus, reading), Corpus):
        return spec
    return corpora.load(spec, default_split=default_split, reading=reading)


def as_gold(
    gold: CorpusLike, convention: Convention, reading: Reading | None, split: str = "test"
) -> Corpus:
    """The same, but uncleaned if the convention has parameters that say what is deleted."""
    if not convention.parameters:
        return as_corpus(gold, reading, split)
    language, reading = convention.parameters.language, resolved(reading)
    if unused := sorted(reading.changes.keys() - {"name", "tokeniser", "labels"}):
        raise InputError(
            f"Under {convention.name}, the parameters alone say what is deleted. Leave out the "
            f"option for {unused[0]}, and give a file with DELETE_LABEL lines to --params."
        )
    language = replace(language, labels=reading.changes.get("labels", language.labels))
    if not isinstance(gold, Corpus):
        return as_corpus(gold, replace(reading, language=language), split)
    if gold.language == language:
        return gold
    if not gold.reread:
        raise InputError(f"{gold.name} is cleaned already. Give its file, or its trees as a list.")
    whole, ids = gold.reread(Reading(language=language)), {each.id for each in gold}
    return replace(whole, name=gold.name, sentences=tuple(s for s in whole if s.id in ids))


def text_of(text: CorpusLike | None, predictions: Predictions, reading: Reading | None) -> Corpus:
    """The sentences that were parsed: those given, or else the words of the first whole run."""
    if text is not None:
        return as_corpus(text, reading)
    runs, reading = (
        [run for runs in name_runs(predictions).values() for run in runs],
        resolved(reading),
    )
    if not runs:
        raise InputError("There are no predictions. Give --pred FILE.")
    if any(map(is_parser, runs)):
        raise InputError("A parser needs the text that it is to parse. Give it as input.")
    trees = read_run(runs[0], reading)[2].trees()
    for run in runs[1:] if reading.invalid or not all(each.words for each in trees) else ():
        if len(others := read_run(run, reading)[2].trees()) == len(trees):
            trees = [one if one.words else other for one, other in zip(trees, others, strict=True)]
        trees = max(trees, others, key=len)
    if not any(each.words for each in trees):
        raise InputError(
            "The predictions hold no words. Name the text that was parsed with --input."
        )
    # A parser is given no traces, so a token such as * is one only under Penn's tag for them.
    tagged = [
        replace(t, tags=tuple(tag or "X" for tag in t.tags or [""] * len(t.words))) for t in trees
    ]
    cleaned = corpora.load(tagged, reading=reading.over(Reading(empty_tags="-NONE-")))
    found = {each.id: replace(each, tags=None, tree=None) for each in cleaned}
    ids = map(str, range(1, len(trees) + 1))
    if is_file := isinstance(runs[0], str | PathLike):
        logger.info(
            "note: the sentences are those of the first prediction. Name others with --input."
        )
    name = str(runs[0]) if is_file else f"{len(trees):,} sentences"
    return Corpus(name, tuple(found.get(each) or Sentence(each, ()) for each in ids))


def spec_of(corpus: CorpusLike, reading: Reading | None) -> Any:
    """A name stays a string, any path becomes a ``Path``, and a list becomes a corpus."""
    if isinstance(corpus, str | Corpus):
        return corpus
    return Path(corpus) if isinstance(corpus, PathLike) else corpora.load(corpus, reading=reading)


def genres_of(sentences: Sequence[Sentence]) -> list[str]:
    """The genres that occur, in order of first appearance."""
    genres = [genre for genre in dict.fromkeys(each.genre for each in sentences) if genre]
    if WHOLE in genres:
        raise InputError(f"A genre is called {WHOLE!r}, like the row of the total. Rename it.")
    return genres


def _scored(
    gold: Gold, min_length: int, max_length: float, needs_trees: bool
) -> tuple[NDArray[np.bool_], list[str]]:
    """Which sentences are scored, and a note for each reason that left some out."""
    corpus, words = gold.corpus, gold.brackets.lengths
    has_tree = np.array([sentence.tree is not None or not needs_trees for sentence in corpus], bool)
    if not has_tree.any():
        raise InputError(
            f"{corpus.name} has no trees to score against. Use a treebank, or give raw captions "
            "trees with 'analysis annotate'."
        )
    if not has_tree.all():
        raise InputError(
            f"{corpus.name} has no trees for {(~has_tree).sum():,} of its {len(corpus):,} "
            "sentences. Finish 'analysis annotate', or name a genre or file that has all its trees."
        )
    reasons = {
        "with no words": words == 0,
        "of one word": words < gold.convention.min_length,
        "outside the length limits": (gold.lengths < min_length) | (gold.lengths > max_length),
    }
    keep = np.ones(len(corpus), bool)
    notes = []
    for reason, excluded in reasons.items():
        if skipped := np.count_nonzero(keep & excluded):
            notes.append(f"{corpus.name}: sentences {reason} are not scored ({skipped:,}).")
        keep &= ~excluded
    return keep, notes
