"""Gold and predicted trees over the same words, with labels that can be compared."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.conventions import Convention
from analysis.scoring.grid import File, is_parser
from analysis.scoring.parameters import Parameters, classes_of, cut
from analysis.scoring.runs import Gold, Run
from corpora import Corpus, InputError, Reading
from corpora.predictions import align_run
from corpora.predictions.pairing import are_trivial
from corpora.support.garbage import paused_collector
from corpora.trees.cleaning import PUNCTUATION, cut_label, token_kinds, with_cut_labels
from corpora.trees.forest import Forest, applied
from corpora.trees.language import GENERAL, PENN, PENN_TAGS, PLACEHOLDERS
from corpora.trees.outcome import Census


class Matcher:
    """A corpus as a convention scores it: the ``gold`` trees of the sentences at ``places``.

    Without ``needs_trees``, the corpus is only the text that was parsed.
    """

    def __init__(
        self,
        corpus: Corpus,
        convention: Convention,
        reading: Reading,
        limits: tuple[float, float] = (0, np.inf),
        needs_trees: bool = True,
    ) -> None:
        self.corpus, self.convention, self.reading = corpus, convention, reading
        self.needs_trees, self.could_be_labelled = needs_trees, False
        self.notes = list(corpus.notes)
        self._runs: dict[int, tuple[Any, Run]] = {}
        self._parameters = parameters = convention.parameters or Parameters()
        self._written = written = corpus.forest
        self._has_kept_tag = ~written.is_among(parameters.deleted)[written.tags]
        is_deleted = applied(parameters.deleted_words.__contains__, written.spellings)
        self._is_word = self._has_kept_tag & ~is_deleted[written.words]
        self._check_gold()

        whole = self._reduced(written, self._is_word)[0]
        is_measured = ~written.is_among(parameters.unmeasured)[written.tags]
        # The limits of EVALB count punctuation.
        lengths = np.bincount(written.sentences[is_measured], minlength=len(written))
        self._keep = self._scored(whole.lengths, (lengths < limits[0]) | (lengths > limits[1]))
        self.places = np.flatnonzero(self._keep)
        self.short = lengths[self.places] <= parameters.cutoff if convention.parameters else None

        self._names, labels = self._labels_of(whole), corpus.language.labels
        if convention.labelled and not self._names and corpus.has_tree.any():
            raise InputError(
                f"{corpus.name} has no phrase labels, so it can only be scored without."
            )
        if convention.parameters and labels == PENN.labels:
            labels = Census(labels=self._names).language().labels
        whole = whole if needs_trees else whole.with_phrases(np.arange(0))
        self.gold = Gold(self._renamed(whole).take(self.places), convention, labels)

    def _check_gold(self) -> None:
        corpus, written = self.corpus, self._written
        if self.needs_trees and not corpus.has_tree.any():
            raise InputError(
                f"{corpus.name} has no trees to score against. Use a treebank, or give raw "
                "captions trees with 'analysis annotate'."
            )
        if self.needs_trees and not corpus.has_tree.all():
            raise InputError(
                f"{corpus.name} has no trees for {(~corpus.has_tree).sum():,} of its "
                f"{len(corpus):,} sentences. Finish 'analysis annotate', or name a genre or file "
                "that has all its trees."
            )
        if count := np.count_nonzero(self._has_kept_tag & ~self._is_word):
            self.notes.append(
                f"{corpus.name}: DELETE_WORD deletes {count:,} more tokens, as in disco-dop. "
                "EVALB ignores that key."
            )
        is_penn = written.is_among(["", *PENN_TAGS, *PENN.punctuation])[written.tags]
        if self.convention.name == "collins" and not is_penn.all():
            is_mark = token_kinds(with_cut_labels(written, GENERAL), GENERAL) == PUNCTUATION
            kept = written.tags[is_mark & ~is_penn]
            if len(kept) > np.count_nonzero(is_mark & ~self._has_kept_tag):
                tags = " ".join(written.symbols[np.unique(kept)])
                raise InputError(
                    f"{corpus.name} tags its punctuation as {tags}, which collins would score as "
                    f"words. To delete it, as is usual, add --punctuation-tags '{tags}'."
                )

    def _scored(self, words: NDArray, is_outside: NDArray) -> NDArray[np.bool_]:
        """Which sentences are scored, with a note for each reason that leaves some out."""
        keep = np.ones(len(words), bool)
        for reason, excluded in {
            "with no words": words == 0,
            "of one word": words < self.convention.min_length,
            "outside the length limits": is_outside,
        }.items():
            if count := np.count_nonzero(keep & excluded):
                name = self.corpus.name
                self.notes.append(f"{name}: sentences {reason} are not scored ({count:,}).")
            keep &= ~excluded
        if not keep.any():
            reasons = " ".join(self.notes[len(self.corpus.notes) :])
            raise InputError(f"No sentence is left to score. {reasons}")
        return keep

    @cached_property
    def scored(self) -> Corpus:
        return self.corpus.take(self.places)

    def read(self, system: str, given: Any, seed: int = 0) -> Run:
        """A file, a list of trees or a parser, aligned with the gold and set against it, once."""
        if id(given) not in self._runs:
            trees = given.parse(self.corpus, seed=seed) if is_parser(given) else given
            self._runs[id(given)] = given, self._run(system, trees)
        return self._runs[id(given)][1]

    @paused_collector()
    def _run(self, system: str, given: Any) -> Run:
        name = str(given) if isinstance(given, str | PathLike) else system
        reading = given.reading if isinstance(given, File) else self.reading
        needed, respelt = self._needed(), classes_of(self._parameters.equal_words)
        aligned = align_run(given, self.corpus, reading, needed, respelt)
        self.notes += aligned.notes
        trees, inexact = aligned.forest, aligned.inexact
        failed = aligned.failed | (aligned.missing & needed)
        self._check_labels(name, trees.with_phrases(~inexact))
        if not self.needs_trees:  # the tokens are a guess, so a phrase may well end inside one
            trees, inexact = trees.with_phrases(~inexact), inexact[~inexact]
        left_out = np.flatnonzero(aligned.missing & ~needed & (trees.lengths > 0))
        trees, inexact = _with_roots(trees, inexact, left_out, np.full(len(left_out), "", object))
        if self.convention.is_collins:
            trees, inexact = self._rewrapped(name, trees, inexact, failed)

        gold, tokens = self.gold, self._tokens(name, trees)
        if (tokens != self._is_word).any():
            own = self._renamed(self._reduced(self._written, tokens)[0])
            gold = replace(gold, trees=own.take(self.places))
        tags_right = self._tags_right(trees, tokens)
        trees, kept = self._reduced(trees, tokens)
        inexact = inexact[kept]
        if self.convention.labelled and not self._is_transitive():
            inexact |= self._left_over(self._reduced(self._written, tokens)[0], trees)
        if self.convention.labelled or self.convention.parameters:
            trees = self._renamed(trees)
        scored = ~failed if reading.invalid == "skip" else np.ones_like(failed)
        if not scored[self.places].any():
            raise InputError(f"{name} has no valid tree, so no sentence is left to score.")
        by_sentence: Any = (each[self.places] for each in (failed, scored, tags_right))
        return Run(gold, trees.take(self.places), inexact[self._keep[trees.owners]], *by_sentence)

    def _needed(self) -> NDArray[np.bool_]:
        """The sentences that must have a tree. Without labels, a trivial one needs none."""
        return self._keep if self.convention.labelled else self._keep & ~are_trivial(self._written)

    def _check_labels(self, name: str, trees: Forest) -> None:
        trees = self._reduced(trees, self._is_word)[0]
        own = self._labels_of(trees)
        has_labels = not self._names.keys().isdisjoint(own)
        self.could_be_labelled |= has_labels and not self.convention.labelled
        if self.convention.labelled and not self._names:  # with no gold, the first run stands in
            self._names, has_labels = own, bool(own)
        if self.convention.labelled and not has_labels and len(trees.labels):
            example = max(self._names or ["NP"], key=self._names.__getitem__)
            raise InputError(
                f"{name} has no real labels: it has none such as {example}. Score it without "
                "--labelled, under a convention such as paper or evalb."
            )

    def _rewrapped(
        self, name: str, trees: Forest, inexact: NDArray, failed: NDArray
    ) -> tuple[Forest, NDArray]:
        """A run's trees with the gold's wrappers in place of their own."""
        gold = self._written.with_phrases(self._are_wrappers(self._written))
        gold = gold.with_phrases(~failed[gold.owners])
        is_own = self._are_wrappers(trees)
        ours, theirs = (
            {*zip(each.owners.tolist(), each.symbols[each.labels], strict=True)}
            for each in (trees.with_phrases(is_own), gold)
        )
        if count := len({at for at, _ in ours ^ theirs}):
            self.notes.append(
                f"{name}: trees that are scored as if they had the gold's outer bracket, such as "
                f"TOP for ROOT: {count:,}."
            )
        bare = trees.with_phrases(~is_own)
        return _with_roots(bare, inexact[~is_own], gold.owners, gold.symbols[gold.labels])

    def _are_wrappers(self, trees: Forest) -> NDArray[np.bool_]:
        """The outer brackets that are no phrases. One that is deleted anyway is passed over."""
        names = {*GENERAL.wrappers} - {*self._parameters.deleted}
        is_whole = trees.ends - trees.starts == trees.lengths[trees.owners]
        return trees.is_among(names)[trees.labels] & is_whole

    def _tokens(self, name: str, run: Forest) -> NDArray[np.bool_]:
        """The gold's words, and the quotation marks that a run takes for words."""
        if not self.convention.parameters:
            return self._is_word
        gold, tags = self._written, self._parameters.quotes
        is_quote = applied({"'", '"', "/"}.__contains__, gold.spellings)[gold.words]
        is_quote &= gold.is_among(tags)[gold.tags] & run.is_among(tags)[run.tags]
        has_kept_tag = ~run.is_among(self._parameters.deleted)[run.tags]
        differs = (run.tags > 0) & (has_kept_tag != self._has_kept_tag) & ~is_quote
        if count := len(np.unique(run.sentences[differs])):
            self.notes.append(
                f"{name}: sentences that EVALB would skip, as the predicted tags delete other "
                f"tokens than the gold's: {count:,}. Here the gold tags decide."
            )
        return self._is_word | (is_quote & has_kept_tag)

    def _name(self, label: str) -> str:
        """A phrase's label as it is compared."""
        if not self.convention.parameters:
            return cut_label(label, replace(GENERAL, separators=self.corpus.language.separators))
        return self._parameters.classes.get(cut(label), cut(label))

    def _renamed(self, trees: Forest) -> Forest:
        """The trees with their labels as they are compared, and their tags as they are."""
        symbols = np.append(trees.symbols, np.fromiter(map(self._name, trees.symbols), object))
        return replace(trees, symbols=symbols, labels=trees.labels + len(trees.symbols))

    def _labels_of(self, trees: Forest) -> Counter[str]:
        found: Counter[str] = Counter()
        for symbol, times in zip(trees.symbols, np.bincount(trees.labels).tolist(), strict=False):
            if times and self._name(symbol) not in PLACEHOLDERS:
                found[self._name(symbol)] += times
        return found

    def _reduced(self, trees: Forest, tokens: NDArray) -> tuple[Forest, NDArray[np.bool_]]:
        """The trees without what the parameters delete, and which of their phrases are left."""
        if not self.convention.parameters:
            return trees, np.ones(len(trees.labels), bool)
        before = np.append(0, np.cumsum(tokens))
        is_deleted = applied(self._parameters.is_deleted, trees.symbols)[trees.labels]
        kept = ~is_deleted & (before[trees.starts] < before[trees.ends])
        return trees.with_phrases(kept).with_tokens(tokens), kept

    def _tags_right(self, run: Forest, tokens: NDArray) -> NDArray:
        """For each sentence, how many words have the gold's tag; NaN for a run without tags."""
        gold, parameters = self._written, self._parameters

        def agree(own: str, true: str) -> bool:
            if not self.convention.parameters:
                own, true = self._name(own), self._name(true)
            return bool(true) and parameters.are_equal(own, true)

        which, pairs = pd.factorize(run.tags * len(gold.symbols) + gold.tags)
        own, true = np.divmod(pairs, len(gold.symbols))
        right = np.fromiter(map(agree, run.symbols[own], gold.symbols[true]), bool)[which] & tokens
        if run.is_among(["X"])[run.tags[right]].all():
            return np.full(len(gold), np.nan)
        return np.bincount(gold.sentences, right, minlength=len(gold))

    def _is_transitive(self) -> bool:
        """Whether any two labels that equal a third are equal, so that a kind can stand for all."""
        pairs = combinations(self._parameters.classes.items(), 2)
        return all(self._parameters.are_equal(a, b) for (a, x), (b, y) in pairs if x == y)

    def _left_over(self, gold: Forest, run: Forest) -> NDArray[np.bool_]:
        """The phrases that are left when each gold one, from the top, takes the first that fits."""
        free, waiting = np.ones(len(run.labels), bool), defaultdict(list)
        for at in reversed(range(len(free))):
            waiting[run.starts[at], run.ends[at]].append(at)
        for place in reversed(range(len(gold.labels))):
            label = cut(gold.symbols[gold.labels[place]])
            for at in waiting.get((gold.starts[place], gold.ends[place]), ()):
                if free[at] and self._parameters.are_equal(label, cut(run.symbols[run.labels[at]])):
                    free[at] = False
                    break
        return free


def _with_roots(
    trees: Forest, inexact: NDArray, sentences: NDArray, labels: NDArray
) -> tuple[Forest, NDArray]:
    """The trees with one more bracket around each of some sentences."""
    if not len(sentences):
        return trees, inexact
    names, numbers = np.unique(labels, return_inverse=True)
    more = replace(
        trees,
        symbols=np.append(trees.symbols, names),
        labels=np.append(trees.labels, len(trees.symbols) + numbers),
        starts=np.append(trees.starts, trees.bounds[sentences]),
        ends=np.append(trees.ends, trees.bounds[sentences + 1]),
        owners=np.append(trees.owners, sentences),
    )
    order = np.argsort(more.owners, kind="stable")
    return more.with_phrases(order), np.append(inexact, np.zeros(len(sentences), bool))[order]
