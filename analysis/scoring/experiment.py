"""What is compared: domains with their gold trees, systems with their runs, and a source."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import corpora
from analysis.result import Result, merged, require_among, require_at_least
from analysis.scoring.baselines import baseline_runs
from analysis.scoring.counts import F1S
from analysis.scoring.grid import (
    CorpusLike,
    Golds,
    Predictions,
    Systems,
    grid_of,
    has_order,
    is_parser,
    listed_corpora,
    name_runs,
)
from analysis.scoring.runs import Gold, Run
from analysis.scoring.texts import Scoring, Text, words_of
from corpora import Corpus, InputError, Reading, Vocabulary
from corpora.trees.reading import resolved
from corpora.trees.vocabulary import normalise

#: The genre of a row that is about all the sentences.
WHOLE = "all"


@dataclass(frozen=True, eq=False)
class Domain:
    """One text, with the runs that were ``given`` for it and the ``baselines`` to set beside them.

    A domain that stands alone has no ``title``, and is called as its corpus is.
    """

    text: Text
    given: Systems = field(default_factory=dict)
    baselines: Sequence[str] = ()
    seed: int = 0
    title: str | None = None

    @property
    def name(self) -> str:
        return self.title or self.text.matcher.corpus.name

    @property
    def gold(self) -> Gold:
        return self.text.matcher.gold

    @property
    def corpus(self) -> Corpus:
        """The sentences that are scored."""
        return self.text.matcher.scored

    @property
    def lengths(self) -> NDArray[np.intp]:
        return self.gold.trees.lengths

    @cached_property
    def runs(self) -> dict[str, list[Run]]:
        """Each parser's seeds."""
        read = self.text.matcher.read
        return {
            name: [read(name, run, self.seed) for run in self.given[name]] for name in self.given
        }

    @cached_property
    def systems(self) -> dict[str, list[Run]]:
        """The baselines' runs, and then the parsers'."""
        if both := self.given.keys() & set(self.baselines):
            raise InputError(
                f"{min(both)!r} names both a baseline and predictions. Use --pred NAME=FILE."
            )
        if self.baselines and self.gold.convention.labelled:
            raise InputError(
                f"The baseline {self.baselines[0]} has no labels. Score it without --labelled, "
                "under a convention such as paper or evalb."
            )
        if not (self.baselines or self.given):
            raise InputError("There is nothing to score. Give --pred FILE or --baseline right.")
        return {
            name: baseline_runs(name, self.gold, self.seed) for name in self.baselines
        } | self.runs

    def only(self, *systems: str) -> Self:
        """The same sentences, with some of the systems. Nothing is read again."""
        given = {name: self.given[name] for name in systems if name in self.given}
        return replace(self, given=given, baselines=[n for n in systems if n not in given])

    def rescored(self, **changes: Any) -> Self:
        """The same runs on other terms."""
        return replace(self, text=Text(self.text.corpus, replace(self.text.scoring, **changes)))

    def genres(self, by_genre: bool) -> dict[str, NDArray[np.bool_]]:
        """The whole corpus and, if wanted, each genre, with a mask over the sentences."""
        masks = {WHOLE: np.ones(len(self.lengths), bool)}
        genres = genres_of(self.corpus) if by_genre else ()
        return masks | {genre: self.corpus.genres == genre for genre in genres}

    @property
    def settings(self) -> dict[str, object]:
        scoring, corpus = self.text.scoring, self.text.matcher.corpus
        return {
            "convention": scoring.convention.name,
            "labelled": "yes" if scoring.convention.labelled else None,
            "language": corpus.language.name,
            "gold": corpus.fingerprint,
            **resolved(scoring.reading).signature(),
            "min_length": scoring.min_length,
            "max_length": scoring.max_length,
        }


@dataclass(frozen=True)
class Experiment:
    """Domains, and the ``sources`` that their parsers learned from.

    Nothing is read before it is needed, and nothing twice. Changes are measured from the domain
    ``change_from``, or else from the first, if the domains are ``ordered``.
    """

    domains: Sequence[Domain]
    sources: Sequence[Text] = ()
    change_from: str | None = None
    ordered: bool = True
    seed: int = 0

    @classmethod
    def of(
        cls,
        gold: Golds | None,
        predictions: Predictions | None = None,
        scoring: Scoring | None = None,
        baselines: str | Sequence[str] = (),
        seed: int = 0,
        *,
        source: CorpusLike | None = None,
        change_from: str | None = None,
        parsers: Systems | None = None,
    ) -> Self:
        """From a caller's arguments. Where no trees are needed, ``gold`` is only the text."""
        require_at_least(0, seed=seed)
        scoring, parsers = scoring or Scoring(), parsers or {}
        baselines = [baselines] if isinstance(baselines, str) else baselines
        if gold is None and not scoring.needs_trees:
            systems = name_runs(predictions)
            grid: Mapping[str, Any] = {"": (words_of(systems, scoring.reading), systems)}
        else:
            grid = grid_of(gold, predictions)
        are_titled = len(grid) > 1 or isinstance(gold, Mapping)
        domains = []
        for name, (corpus, systems) in grid.items():
            if both := systems.keys() & parsers.keys():
                raise InputError(
                    f"{min(both)!r} names both a model and predictions. Use --model NAME=DIR."
                )
            text, title = Text(corpus, scoring), name if are_titled else None
            domains.append(Domain(text, systems | parsers, baselines, seed, title))
        whole = replace(scoring, min_length=None, max_length=None)
        sources = [] if source is None else [Text(source, whole, "train")]
        return cls(domains, sources, change_from, has_order(gold), seed)

    @classmethod
    def of_corpora(cls, sources: Any, targets: Any, seed: int, reading: Reading | None) -> Self:
        """Sources and targets alone, with no parser. Each side is one corpus or several."""
        require_at_least(0, seed=seed)
        scoring = Scoring(reading=reading)
        trained = [Text(each, scoring, "train") for each in listed_corpora(sources)]
        tested = [Text(each, scoring) for each in listed_corpora(targets)]
        corpora.check_corpora(each.spec for each in (*trained, *tested))
        return cls([Domain(text, seed=seed) for text in tested], trained, seed=seed)

    @property
    def scoring(self) -> Scoring:
        return self.domains[0].text.scoring

    @property
    def seed_if_random(self) -> int | None:
        """The seed, if any trees depend on it."""
        first = self.domains[0]
        has_parser = any(is_parser(run) for runs in first.given.values() for run in runs)
        return self.seed if has_parser or "random" in first.baselines else None

    def score(self, chosen: str | None = None) -> str:
        """The F1 to discuss: by default S-F1, or with labels C-F1."""
        require_among(F1S, score=chosen)
        return chosen or ("corpus_f1" if self.scoring.convention.labelled else "sentence_f1")

    def base(self) -> tuple[Domain | None, list[str]]:
        """The domain that changes are measured from, if any, with a note if none was named."""
        named = {each.name: each for each in self.domains}
        if self.change_from not in (None, *named):
            raise InputError(
                f"--change-from takes one of {', '.join(named)}, and not {self.change_from!r}."
            )
        if self.change_from or self.ordered:
            return named.get(self.change_from or "", self.domains[0]), []
        if not self.sources:
            return None, []
        nearest = max(self.domains, key=self.nearness)
        note = (
            f"Changes are measured from {nearest.name}, which is the nearest to the source. "
            "To choose another, add --change-from."
        )
        return nearest, [note]

    def nearness(self, domain: Domain) -> tuple[float, float]:
        """The share of a domain's rules that the source has, and then that of its words."""
        source, trees = self.sources[0].scored_counts, domain.gold.trees
        numbers, rules = domain.gold.rules.numbers, domain.gold.rules.distinct
        seen = np.array([rule in (source.nonlexical_rules or ()) for rule in rules])[numbers]
        known = np.array([normalise(each) in source.words for each in trees.spellings])
        return seen.mean(), known[trees.words].mean()

    def vocabulary(
        self, stated: Vocabulary | CorpusLike | None, domain: Domain
    ) -> tuple[Vocabulary | None, str | None]:
        """What unknown words lie outside of, with its name.

        That is the vocabulary that was stated, or else the source's, or else the domain's own.
        """
        if isinstance(stated, Vocabulary):
            return stated, f"{len(stated) - 1:,} given words"
        if stated is None and not self.sources:
            return domain.text.vocabulary
        text = self.sources[0] if stated is None else Text(stated, self.scoring, "train")
        return text.counts.vocabulary, text.counts.name

    def rows(self, of_domain: Callable[[Domain], pd.DataFrame]) -> pd.DataFrame:
        """Each domain's rows, one below the other. Those of a titled domain name their target."""
        parts = [(each.title, of_domain(each)) for each in self.domains]
        named = (rows.assign(target=title) if title else rows for title, rows in parts)
        return pd.concat(named, ignore_index=True)

    def result(
        self,
        frames: pd.DataFrame | Mapping[str, pd.DataFrame],
        notes: Iterable[str] = (),
        about: Mapping[str, Any] | None = None,
        **settings: object,
    ) -> Result:
        """A result, with the notes and the settings of what was read for it."""
        matchers = [each.text.matcher for each in self.domains]
        labels = dict.fromkeys(label for each in matchers for label in each.gold.labels)
        return Result(
            {"rows": frames} if isinstance(frames, pd.DataFrame) else frames,
            merged([each.settings for each in self.domains]) | settings,
            [*(note for each in matchers for note in each.notes), *notes],
            {"labels": list(labels), **(about or {})},
        )


def genres_of(corpus: Corpus) -> list[str]:
    """The genres that occur, in order of first appearance."""
    genres = [genre for genre in dict.fromkeys(corpus.genres) if genre]
    if WHOLE in genres:
        raise InputError(f"A genre is called {WHOLE!r}, like the row of the total. Rename it.")
    return genres
