"""The table of brackets: every gold and predicted bracket of a run, with its fate.

Scores, types of error, buckets and the parts of a change are all sums over these rows, so they add
up to one another, and any number can name its sentences.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.brackets import UNMATCHED, Brackets, Integers
from analysis.scoring.conventions import Convention
from analysis.scoring.counts import f1
from corpora import Tree, Vocabulary
from corpora.trees.cleaning import WORD, token_kinds, with_cut_labels
from corpora.trees.forest import Forest
from corpora.trees.language import GENERAL
from corpora.trees.rules import Rules

#: What becomes of a gold bracket, and of a predicted one.
FOUND, MISSED = "found", "missed"
RIGHT, CROSSING, MISLABELLED, EXTRA = "right", "crossing", "mislabelled", "extra"
#: The columns that say which bracket a row is.
BRACKET = ["at", "start", "end", "is_gold", "label"]


@dataclass(frozen=True, eq=False)
class Gold:
    """Gold trees as a convention scores them. Recall is reported for ``labels``.

    ``kinds`` numbers the labels of these trees and of all their runs.
    """

    trees: Forest
    convention: Convention
    labels: Sequence[str]
    kinds: dict[str, int] = field(default_factory=dict)

    def brackets_of(self, trees: Forest) -> Brackets:
        """The brackets of these trees or of a run, with kinds that can be compared."""
        brackets = Brackets.from_forest(trees)
        if not self.convention.labelled:
            return brackets
        kinds = np.array([self.kinds.setdefault(each, len(self.kinds)) for each in trees.symbols])
        return replace(brackets, kind=kinds[trees.labels])

    @cached_property
    def brackets(self) -> Brackets:
        return self.brackets_of(self.trees)

    @cached_property
    def listed(self) -> Brackets:
        """The brackets of label recall, in which each label of a unary chain counts."""
        return self.convention.gold(self.brackets)

    @cached_property
    def counted(self) -> Brackets:
        """The brackets of F1."""
        return self.convention.counted(self.listed)

    def are_root_copies(self, brackets: Brackets) -> NDArray[np.bool_]:
        """Which are second brackets over a whole sentence, of a kind that no parser can match."""
        return brackets.is_whole_sentence() & (self.convention.root == "last")

    @cached_property
    def reported(self) -> Integers:
        """For each listed bracket, its label's place in ``labels``, or the place after them."""
        places = {label: place for place, label in enumerate(self.labels)}
        codes = np.array([places.get(each, len(places)) for each in self.trees.symbols])
        return codes[self.trees.labels[self.listed.phrase]]

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.trees)

    @cached_property
    def are_words(self) -> NDArray[np.bool_]:
        """The tokens that a vocabulary may hold. EVALB also scores marks such as $ and -LRB-."""
        if not self.convention.parameters:
            return np.ones(len(self.trees.words), bool)
        return token_kinds(with_cut_labels(self.trees, GENERAL), GENERAL) == WORD

    def unknown_words(self, vocabulary: Vocabulary) -> Integers:
        """How many words of each sentence a vocabulary lacks."""
        is_unknown = np.equal(vocabulary.encode(list(self.trees.spellings)), 0)[self.trees.words]
        owners = self.trees.sentences[is_unknown & self.are_words]
        return np.bincount(owners, minlength=len(self.trees))


@dataclass(frozen=True, eq=False)
class Run:
    """One parser's ``trees`` over the gold's words. An ``inexact`` phrase matches nothing.

    The other arrays have an entry per sentence. A parse that has ``failed`` has no brackets and
    scores 0, unless it is not ``scored`` at all.
    """

    gold: Gold
    trees: Forest
    inexact: NDArray[np.bool_]
    failed: NDArray[np.bool_]
    scored: NDArray[np.bool_]
    tags_right: NDArray[np.float64]
    #: What other modules have worked out about this run, and keep with it.
    memo: dict = field(default_factory=dict)

    @classmethod
    def of_brackets(cls, gold: Gold, brackets: Brackets) -> "Run":
        """The run of a baseline, whose labels and tags are all X."""
        offsets = gold.trees.bounds[brackets.sentence]
        trees = replace(
            gold.trees,
            symbols=np.array(["", "X"], object),
            tags=np.ones_like(gold.trees.tags),
            labels=np.ones_like(offsets),
            starts=offsets + brackets.start,
            ends=offsets + brackets.end,
            owners=brackets.sentence,
        )
        trees = trees.with_phrases(np.lexsort((-trees.starts, trees.ends)))
        none = np.zeros(len(trees), bool)
        return cls(gold, trees, np.zeros(len(offsets), bool), none, ~none, none + np.nan)

    @cached_property
    def brackets(self) -> Brackets:
        brackets = self.gold.brackets_of(self.trees)
        return replace(brackets, kind=brackets.kind + UNMATCHED * self.inexact)

    @cached_property
    def counted(self) -> Brackets:
        """The brackets of F1."""
        convention = self.gold.convention
        return convention.counted(convention.predicted(self.brackets))

    @cached_property
    def found(self) -> NDArray[np.bool_]:
        """For each counted bracket of the gold, whether this run has it."""
        return self.gold.counted.are_matched(self.counted)

    @cached_property
    def recalled(self) -> NDArray[np.bool_]:
        """The same for each listed one. All the labels of a unary chain go with their span."""
        return self.gold.listed.are_among(self.counted)

    @cached_property
    def crossing(self) -> NDArray[np.bool_]:
        return self.counted.cross(self.gold.brackets)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each counted bracket of the scored sentences, the gold's first.

        ``at`` is the sentence's place, and ``phrase`` the bracket's in its own side's trees.
        ``is_copy`` marks the gold's second roots.
        """
        gold, own = self.gold.counted, self.counted
        spans = [replace(each, kind=0 * each.kind) for each in (own, gold)]
        has_span = spans[0].are_among(spans[1]) & self.gold.convention.labelled
        fates = np.select([own.are_matched(gold), self.crossing, has_span], [2, 3, 4], 5)
        names = [FOUND, MISSED, RIGHT, CROSSING, MISLABELLED, EXTRA]
        trees = self.gold.trees, self.trees
        symbols, codes = np.unique(np.hstack([t.symbols for t in trees]), return_inverse=True)
        labels = trees[0].labels[gold.phrase], len(trees[0].symbols) + trees[1].labels[own.phrase]
        table = pd.DataFrame(
            {
                "at": np.append(gold.sentence, own.sentence),
                "start": np.append(gold.start, own.start),
                "end": np.append(gold.end, own.end),
                "is_gold": np.arange(len(gold) + len(own)) < len(gold),
                "is_copy": np.append(self.gold.are_root_copies(gold), np.zeros(len(own), bool)),
                "phrase": np.append(gold.phrase, own.phrase),
                "label": pd.Categorical.from_codes(codes[np.append(*labels)], symbols),
                "fate": pd.Categorical.from_codes(np.append(1 - self.found, fates), names),
            }
        )
        return table[self.scored[table["at"]]].reset_index(drop=True)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """The table's sums, with a row per sentence.

        The columns are ``matched``, ``predicted``, ``gold``, ``crossing``, the sentence's ``f1``,
        and for each label ``NP_found`` and ``NP_gold``. ``sentences`` is 1, so that a sum counts
        them, and so is each other column that names a kind of sentence. One that is not scored is
        only ``invalid``.
        """
        gold, failed = self.gold, self.failed
        crossing = self.counted.where(self.crossing).per_sentence()
        columns = {
            "sentences": np.ones(len(failed), int),
            "matched": gold.counted.where(self.found).per_sentence(),
            "predicted": self.counted.per_sentence(),
            "gold": gold.counted.per_sentence(),
            "root_copies": gold.counted.where(gold.are_root_copies(gold.counted)).per_sentence(),
            "crossing": crossing,
            "uncrossed": (crossing == 0) & ~failed,
            "little_crossed": (crossing <= 2) & ~failed,
            "words": gold.trees.lengths,
            "tags_right": self.tags_right,
        }
        columns["f1"] = f1(columns["matched"], columns["predicted"] + columns["gold"] + failed)
        columns["exact"] = columns["f1"] == 1
        size = len(gold.labels) + 1
        cells = gold.reported * len(failed) + gold.listed.sentence
        for name, chosen in (("found", cells[self.recalled]), ("gold", cells)):
            sums = np.bincount(chosen, minlength=size * len(failed)).reshape(size, -1)
            columns |= {f"{label}_{name}": sums[at] for at, label in enumerate(gold.labels)}
        columns = {name: values * self.scored.astype(int) for name, values in columns.items()}
        return pd.DataFrame(columns | {"invalid": failed.astype(int)})

    @cached_property
    def wrong(self) -> pd.DataFrame:
        """The rows that are missed or wrong, as they are told apart, and not in a failed parse."""
        table = self.table
        is_aside = table["is_copy"] | self.failed[table["at"]]
        is_wrong = ~table["fate"].isin([FOUND, RIGHT]) & ~is_aside
        rows = table.loc[is_wrong, BRACKET].astype({"label": str})
        return numbered_copies(rows if self.gold.convention.labelled else rows.assign(label=""))

    def counts_without(self, rows: NDArray[np.bool_]) -> pd.DataFrame:
        """The counts of F1, if some wrong rows of the table were not there."""
        counts = self.counts[["sentences", "matched", "predicted", "gold"]].copy()
        at, is_gold = self.table["at"].to_numpy(), self.table["is_gold"].to_numpy()
        counts["gold"] -= np.bincount(at[rows & is_gold], minlength=len(counts))
        counts["predicted"] -= np.bincount(at[rows & ~is_gold], minlength=len(counts))
        brackets = counts["gold"] + counts["predicted"] + self.failed
        return counts.assign(f1=f1(counts["matched"], brackets) * self.scored)

    @cached_property
    def _exact_trees(self) -> Forest:
        return self.trees.with_phrases(~self.inexact)

    def tree(self, at: int) -> Tree:
        return self._exact_trees.tree(at)


def numbered_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """Brackets with a column that numbers equal ones, as a unary chain may have."""
    return rows.assign(copy=rows.groupby(BRACKET).cumcount())


def shared_rows(parsers: Mapping[str, Sequence[Run]]) -> dict[Run, NDArray[np.bool_]]:
    """With several parsers, the rows of each run's table on which all agree against the gold."""
    runs = [run for each in parsers.values() for run in each] if len(parsers) > 1 else []
    common = reduce(pd.merge, (run.wrong for run in runs)) if runs else None
    rows = (run.wrong.reset_index().merge(common)["index"] for run in runs)
    return {run: run.table.index.isin(own) for run, own in zip(runs, rows, strict=True)}
