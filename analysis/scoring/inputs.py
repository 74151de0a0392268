"""From what a caller names (corpora, prediction files, trees) to brackets ready to be scored."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import corpora
from analysis.frames import require_at_least, signed
from analysis.scoring.conventions import Convention, ConventionLike, named_convention
from analysis.scoring.matching import Matcher
from analysis.scoring.runs import Gold, Run
from analysis.scoring.systems import Predictions, is_parser, name_runs
from corpora import Corpus, InputError, Reading, Sentence
from corpora.predictions import read_run
from corpora.support.garbage import paused_collector
from corpora.trees.reading import resolved

logger = logging.getLogger(__name__)

#: A name, a path, a corpus, or a list of trees or of sentences.
CorpusLike = str | PathLike[str] | Corpus | Sequence[Any]
WHOLE = "all"


@dataclass(frozen=True)
class TestSet:
    """The ``corpus`` of the sentences that are scored, and each system's runs over them.

    In the whole corpus, they have the ``places``. ``short`` marks those within EVALB's cut-off.
    """

    target: str
    corpus: Corpus
    gold: Gold
    runs: Mapping[str, Sequence[Run]]
    places: NDArray[np.intp]
    short: NDArray[np.bool_] | None
    could_be_labelled: bool
    notes: tuple[str, ...]
    settings: Mapping[str, object]

    @property
    def convention(self) -> Convention:
        return self.gold.convention

    @property
    def lengths(self) -> NDArray[np.intp]:
        return self.gold.trees.lengths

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
        yield WHOLE, np.ones(len(self.corpus), bool)
        for genre in genres_of(self.corpus) if by_genre else ():
            yield genre, self.corpus.genres == genre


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
) -> TestSet:
    """Read and align everything, and keep the sentences that the convention and limits allow.

    Sentences that are not to be ``scored`` need no trees.
    """
    require_at_least(1, min_length=min_length, max_length=max_length)
    reading, named = resolved(reading), name_runs(predictions)
    rules = named_convention(convention, labelled, reading)
    corpus = as_gold(gold, rules, reading)
    matcher = Matcher(corpus, rules, reading, (min_length or 0, max_length or np.inf), scored)
    runs = {name: [matcher.read(name, run) for run in runs] for name, runs in named.items()}
    return TestSet(
        target=corpus.name,
        corpus=corpus.take(matcher.places),
        gold=matcher.gold,
        runs=runs,
        places=matcher.places,
        short=matcher.short,
        could_be_labelled=matcher.could_be_labelled,
        notes=(*corpus.notes, *matcher.notes),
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
    allowed = {"name", "tokeniser", "labels", "punctuation" if convention.is_collins else ""}
    if unused := sorted(reading.changes.keys() - allowed):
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
    # Parsers disagree on tags, so a token's spelling alone says whether it is a mark.
    tagged = [replace(t, tags=tuple(map(_if_empty, t.tags)), phrases=()) for t in trees]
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


def _if_empty(tag: str) -> str:
    return tag if tag == "-NONE-" else ""


def genres_of(corpus: Corpus) -> list[str]:
    """The genres that occur, in order of first appearance."""
    genres = [genre for genre in dict.fromkeys(corpus.genres) if genre]
    if WHOLE in genres:
        raise InputError(f"A genre is called {WHOLE!r}, like the row of the total. Rename it.")
    return genres
