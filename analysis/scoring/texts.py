"""A corpus as a caller names it, and the terms on which it is scored."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import corpora
from analysis.result import require_at_least
from analysis.scoring.conventions import Convention, ConventionLike, named_convention
from analysis.scoring.grid import CorpusLike, Systems, is_parser
from analysis.scoring.matching import Matcher
from corpora import Corpus, InputError, ItemCounts, Reading, Sentence, Vocabulary
from corpora.catalogue.loading import split_of
from corpora.predictions import read_run
from corpora.support.garbage import paused_collector
from corpora.trees.reading import resolved

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scoring:
    """Which sentences and brackets count. Without ``needs_trees``, runs are only compared."""

    name: ConventionLike = "paper"
    labelled: bool = False
    reading: Reading | None = None
    min_length: int | None = None
    max_length: int | None = None
    needs_trees: bool = True

    def __post_init__(self) -> None:
        require_at_least(1, min_length=self.min_length, max_length=self.max_length)

    @cached_property
    def convention(self) -> Convention:
        return named_convention(self.name, self.labelled, self.reading)


@dataclass(frozen=True, eq=False)
class Text:
    """Each form of a corpus is made when it is first needed, and kept.

    ``split`` is the one that is meant if the name has none.
    """

    given: CorpusLike
    scoring: Scoring = Scoring()
    split: str = "test"

    @cached_property
    def spec(self) -> Any:
        """A name stays a string, any path becomes a ``Path``, and a list becomes a corpus."""
        if isinstance(self.given, str | Corpus):
            return self.given
        if isinstance(self.given, PathLike):
            return Path(self.given)
        return corpora.load(self.given, reading=self.scoring.reading)

    @cached_property
    def corpus(self) -> Corpus:
        """The cleaned sentences."""
        if isinstance(self.spec, Corpus):
            return self.spec
        return corpora.load(self.spec, default_split=self.split, reading=self.scoring.reading)

    @cached_property
    def counts(self) -> ItemCounts:
        """Its labels, rules and words. Unless the sentences are at hand, none is kept."""
        source = vars(self).get("corpus", self.spec)
        return corpora.count_items(source, default_split=self.split, reading=self.scoring.reading)

    @cached_property
    def scored_counts(self) -> ItemCounts:
        """The same, of the trees as the convention scores them."""
        if not (self.scoring.convention.parameters and self.counts.nonlexical_rules):
            return self.counts
        corpus, trees = self.matcher.corpus, self.matcher.gold.trees.trees()
        sentences = tuple(Sentence("", tree.words, tree.tags, tree) for tree in trees)
        return corpora.count_items(Corpus(corpus.name, sentences, language=corpus.language))

    @cached_property
    def vocabulary(self) -> tuple[Vocabulary | None, str | None]:
        """That of the training split of the corpus that this is part of, and the split's name."""
        reading = resolved(self.scoring.reading)
        if isinstance(self.spec, Corpus) or not (split := split_of(self.spec, "train", reading)):
            return None, None
        return corpora.load_vocabulary(self.spec, reading=reading), split.name

    @cached_property
    @paused_collector()
    def matcher(self) -> Matcher:
        """The trees as the convention scores them, ready to have runs set against them."""
        scoring = self.scoring
        corpus = self._uncleaned() if scoring.convention.parameters else self.corpus
        limits = scoring.min_length or 0, scoring.max_length or np.inf
        reading = resolved(scoring.reading)
        return Matcher(corpus, scoring.convention, reading, limits, scoring.needs_trees)

    def _uncleaned(self) -> Corpus:
        """The sentences with all their tokens, since EVALB's parameters say what is deleted."""
        convention, reading = self.scoring.convention, resolved(self.scoring.reading)
        assert convention.parameters
        allowed = {"name", "tokeniser", "labels", "punctuation" if convention.is_collins else ""}
        if unused := sorted(reading.changes.keys() - allowed):
            raise InputError(
                f"Under {convention.name}, the parameters alone say what is deleted. Leave out the "
                f"option for {unused[0]}, and give a file with DELETE_LABEL lines to --params."
            )
        language = convention.parameters.language
        language = replace(language, labels=reading.changes.get("labels", language.labels))
        if not isinstance(gold := self.given, Corpus):
            scoring = Scoring(reading=replace(reading, language=language))
            return Text(gold, scoring, self.split).corpus
        if gold.language == language:
            return gold
        if not gold.reread:
            raise InputError(
                f"{gold.name} is cleaned already. Give its file, or its trees as a list."
            )
        whole = gold.reread(Reading(language=language))
        return whole.take(np.flatnonzero(np.isin(whole.ids, gold.ids))).renamed(gold.name)


def words_of(systems: Systems, reading: Reading | None) -> Corpus:
    """The sentences that were parsed, from the words of the first whole run."""
    runs, reading = [run for runs in systems.values() for run in runs], resolved(reading)
    if not runs:
        raise InputError("There is no text. Give --input CORPUS, or --pred FILE.")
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
    tags = [tuple(tag if tag in ("-NONE-", "X") else "" for tag in tree.tags) for tree in trees]
    tagged = [replace(tree, tags=own, phrases=()) for tree, own in zip(trees, tags, strict=True)]
    cleaned = corpora.load(tagged, reading=reading.over(Reading(empty_tags="-NONE-")))
    found = {each.id: replace(each, tags=None, tree=None) for each in cleaned}
    ids = map(str, range(1, len(trees) + 1))
    if is_file := isinstance(runs[0], str | PathLike):
        logger.info(
            "note: the sentences are those of the first prediction. Name others with --input."
        )
    name = str(runs[0]) if is_file else f"{len(trees):,} sentences"
    return Corpus(name, tuple(found.get(each) or Sentence(each, ()) for each in ids))
