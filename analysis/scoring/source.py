"""What a parser's training text says of a gold: how it would bracket it, and what it lacks."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.contexts import Chances, Contexts
from analysis.scoring.experiment import Experiment
from analysis.scoring.guidelines import Conflicts, Guidelines, kinds_of
from analysis.scoring.rules import Renaming, symbols_of
from analysis.scoring.runs import BRACKET, CROSSING, FOUND, RIGHT, Gold, Run, numbered_copies
from analysis.scoring.texts import Text
from corpora import InputError
from corpora.support.digests import digest
from corpora.trees.forest import Forest
from corpora.trees.language import GENERAL, PLACEHOLDERS
from corpora.trees.vocabulary import normalise

#: Of a larger source, so many trees are looked at, evenly spaced.
MOST_TREES = 20_000
#: A domain is near a source if it has at most so many times the new rules that are to be expected,
#: and at most this share, since of a tiny source nearly every rule is expected to be new.
_NEAR, _MOST_NEW = 1.5, 0.1
#: One side must have a kind of bracket so often, and the other under this share of that.
FEWEST, _RARE = 5, 0.1


class Source:
    """``names`` renames labels and tags, here and in any gold, before the two are compared."""

    def __init__(self, text: Text, pairs: tuple[str, ...]) -> None:
        self._text, self.names = text, Renaming(pairs)
        self.counts = self.names.counts(text.scored_counts)
        self.symbols = symbols_of(self.counts)
        self.has_trees = bool(self.counts.nonlexical_rules)
        self.conflicts, self.shares_tags = cache(self._conflicts), cache(self._shares_tags)

    @property
    def settings(self) -> dict[str, object]:
        content = sorted(self.counts.words.items()), len(self.counts.nonlexical_rules or ())
        return {"map_labels": self.names.signature, "source": digest(*content)[:12]}

    @cached_property
    def _trees(self) -> Forest:
        return self.names.trees(sampled(self._text.matcher.gold.trees))

    @cached_property
    def _guidelines(self) -> Guidelines:
        return Guidelines(self._trees)

    @cached_property
    def _contexts(self) -> Contexts:
        return Contexts(self._trees)

    @cached_property
    def _kinds(self) -> pd.DataFrame:
        return kinds_of(self._trees)

    def chances(self, gold: Gold) -> Chances:
        return self._contexts.chances(self.names.trees(gold.trees))

    def _conflicts(self, gold: Gold) -> Conflicts:
        return self._guidelines.conflicts(self.names.trees(gold.trees))

    def lacks(self, trees: Forest) -> NDArray[np.bool_]:
        """For each token, whether the source never has that word."""
        known = [normalise(word) in self.counts.words for word in trees.spellings]
        return ~np.array(known)[trees.words]

    def _shares_tags(self, gold: Gold) -> bool:
        """Whether it has trees, and uses most of a gold's tags and labels."""
        trees = self.names.trees(gold.trees)
        is_known = trees.is_among(self.symbols - PLACEHOLDERS)
        inner = trees.labels[~trees.is_among(GENERAL.wrappers)[trees.labels]]
        return self.has_trees and all(2 * is_known[e].sum() > len(e) for e in (trees.tags, inner))

    def is_near(self, gold: Gold) -> bool:
        """Whether a gold has about as few new rules as more of the source would (Good 1953)."""
        seen, rules = self.counts.nonlexical_rules or Counter(), gold.rules
        is_new = np.array([self.names.item(each) not in seen for each in rules.distinct])
        once = sum(times == 1 for times in seen.values())
        return is_new[rules.numbers].mean() <= min(_NEAR * once / seen.total(), _MOST_NEW)

    def disputed(self, run: Run, fewest: int = FEWEST) -> pd.DataFrame:
        """The rows of a run's table that are wrong only by the gold's guidelines.

        The rows of one ``site`` are one error, and ``construction`` names its form in the gold.
        """
        if not self.shares_tags(run.gold):
            return pd.DataFrame(columns=["site", "construction", *BRACKET], index=np.arange(0))
        if (self, fewest) not in run.memo:
            wrong = run.wrong.replace({"label": self.names})
            # Two brackets whose labels are one once they are mapped differ only in name.
            same = wrong.groupby(["at", "start", "end", "label", "copy"])
            named = wrong.assign(
                site=same.ngroup(), construction="another name for " + wrong["label"]
            )
            parts = [named[same["is_gold"].transform("size") == 2]]
            parts.append(self._at_conflicts(run, wrong.drop(parts[0].index)))
            parts.append(self._of_one_sided_kinds(run, wrong.drop(pd.concat(parts).index), fewest))
            found = pd.concat(
                [each.assign(site=3 * each["site"] + at) for at, each in enumerate(parts)]
            )
            run.memo[self, fewest] = found
        return run.memo[self, fewest]

    def _at_conflicts(self, run: Run, wrong: pd.DataFrame) -> pd.DataFrame:
        """Where the run has the source's form of a conflict, and not the gold's."""
        sides, convention = self.conflicts(run.gold).sides, run.gold.convention
        sides = sides[sides["end"] - sides["start"] >= convention.min_length]
        sides = numbered_copies(sides if convention.labelled else sides.assign(label=""))
        pairs = sides.merge(wrong.reset_index(names="row"), "left")
        pairs = pairs[~pairs["site"].isin(pairs["site"][pairs["row"].isna()])]
        return pairs.astype({"row": int}).set_index("row")

    def _of_one_sided_kinds(self, run: Run, wrong: pd.DataFrame, fewest: int) -> pd.DataFrame:
        """Brackets of a kind that only one treebank uses, and that the run nearly always has wrong.

        This finds a guideline in rules that are too rare to show a conflict one by one.
        """
        gold, own = (kinds_of(self.names.trees(each.trees)) for each in (run.gold, run))
        table, names = run.table, pd.Series(None, wrong.index, object)
        is_open = table.index.isin(wrong.index) & (table["fate"] != CROSSING).to_numpy()
        for level in reversed(gold.columns):
            in_gold = gold[level].value_counts()
            due = self._kinds[level].value_counts() * len(gold) / len(self._kinds)
            for is_gold, kinds in ((True, gold), (False, own)):
                rows = table[table["is_gold"] == is_gold]
                kind = rows["phrase"].map(kinds[level])
                n = rows["fate"].isin([FOUND, RIGHT]).groupby(kind).agg(["size", "mean"])
                here, there = (each.reindex(n.index, fill_value=0) for each in (in_gold, due))
                few, many = (there, here) if is_gold else (here, there.clip(upper=n["size"]))
                chosen = n.index[(few < _RARE * many) & (n["size"] >= fewest) & (n["mean"] < _RARE)]
                found = kind[kind.isin(chosen) & is_open[rows.index]]
                names[found.index] = found if is_gold else "no " + found
        # The other side's bracket over the same words, under another label, goes with it.
        spans = wrong.assign(construction=names).groupby(["at", "start", "end"])
        found = wrong.assign(
            site=spans.ngroup(), construction=spans["construction"].transform("first")
        )
        return found.dropna(subset="construction")


def source_of(experiment: Experiment, map_labels: Sequence[str] | None) -> Source | None:
    """The experiment's source, if it has one."""
    if not experiment.sources:
        if map_labels:
            raise InputError("--map-label compares a gold with a source. Add --source.")
        return None
    text, golds = experiment.sources[0], [each.gold.trees for each in experiment.domains]
    used = {name for each in golds for name in each.symbols[np.union1d(each.tags, each.labels)]}
    source = _source(text, tuple(map_labels or ()))
    source.names.check(used | symbols_of(text.scored_counts))
    return source


_source = lru_cache(maxsize=1)(Source)


def sampled(trees: Forest) -> Forest:
    return trees.take(np.linspace(0, len(trees) - 1, min(len(trees), MOST_TREES)).astype(int))
