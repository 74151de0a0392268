"""Gold and predicted trees as brackets over the same words, with labels that can be compared."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from analysis.scoring.brackets import UNMATCHED, Brackets
from analysis.scoring.conventions import Convention
from analysis.scoring.parameters import Parameters, classes_of, cut
from analysis.scoring.systems import File, Run, is_parser
from corpora import Corpus, InputError, Reading, Sentence
from corpora.predictions import align_run
from corpora.trees.cleaning import cut_label
from corpora.trees.forest import Forest, applied
from corpora.trees.language import GENERAL, PENN
from corpora.trees.recognition import Census

_PLACEHOLDERS = frozenset({"", "X", "NT", *GENERAL.wrappers})


class Gold:
    """A corpus as a convention scores it. ``forest`` and ``brackets`` lack what that deletes.

    ``kinds`` numbers the labels and tags of the gold and of all its runs.
    """

    def __init__(self, corpus: Corpus, convention: Convention, reading: Reading) -> None:
        self.corpus, self.convention, self.reading = corpus, convention, reading
        self.kinds, self._rules = {"": 0}, convention.parameters or Parameters()
        self._written = written = Forest.of_sentences(corpus.sentences)
        self._is_word = ~written.is_among(self._rules.deleted)[written.tags]
        measured = ~written.is_among(self._rules.unmeasured)[written.tags]
        #: The lengths that limits apply to, which in EVALB count punctuation.
        self.lengths = np.bincount(written.sentences[measured], minlength=len(written))
        self.forest = self._as_scored(written)
        self._names = self._labels_of(self.forest)
        self.labels = corpus.language.labels
        if convention.parameters and self.labels == PENN.labels:
            self.labels = Census(labels=self._names).language().labels
        self.brackets = self._brackets(written, self._is_word)
        self.notes: list[str] = []
        self.could_be_labelled = False
        if convention.labelled and not self._names and any(each.tree for each in corpus):
            raise InputError(
                f"{corpus.name} has no phrase labels, so it can only be scored without."
            )

    def sentences(self) -> Sequence[Sentence]:
        """The corpus's sentences, with their trees as they are scored."""
        if not self.convention.parameters:
            return self.corpus.sentences
        return [
            replace(each, words=tree.words, tags=each.tags and tree.tags, tree=each.tree and tree)
            for each, tree in zip(self.corpus, self.forest.trees(), strict=True)
        ]

    def read(self, name: str, run: Run, needed: NDArray, *, exact: bool) -> tuple[Brackets, Forest]:
        """A run's brackets and its trees. Sentences that are ``needed`` must have a tree.

        Unless the gold's tokens are ``exact``, a phrase that ends inside one is passed over.
        """
        name = str(run) if isinstance(run, str | PathLike) else name
        run = cast(Any, run).parse(self.corpus) if is_parser(run) else run
        corpus, respelt = self.corpus, classes_of(self._rules.equal_words)
        if respelt:
            same = (replace(s, words=tuple(respelt.get(w, w) for w in s.words)) for s in corpus)
            corpus = replace(corpus, sentences=tuple(same))
        reading = run.reading if isinstance(run, File) else self.reading
        aligned = align_run(run, corpus, reading, needed.tolist(), respelt)
        self.notes += aligned.notes
        whole, inexact = aligned.forest, aligned.inexact
        shown = self._as_scored(whole.with_phrases(~inexact))
        own = self._labels_of(shown)
        self.could_be_labelled |= (has_labels := not self._names.keys().isdisjoint(own))
        if self.convention.labelled and not self._names:  # with no gold, the first run stands in
            self._names, has_labels = own, bool(own)
        failed = aligned.failed | (aligned.missing & needed)
        if self.convention.labelled and not has_labels and len(shown.labels):
            raise InputError(
                f"{name} has no real labels: it has none such as "
                f"{max(self._names or ['NP'], key=self._names.__getitem__)}. Score it without "
                "--labelled, under a convention such as paper or evalb."
            )
        found = self._run(whole, inexact, self._is_word)
        found = found if exact else found.where(found.kind < UNMATCHED)
        if len(rest := np.flatnonzero(aligned.missing & ~needed & (found.lengths > 0))):
            found = found.with_roots(rest)
        facts = {"failed": failed, "skipped": failed & (reading.invalid == "skip")}
        found = replace(found, facts={**found.facts, **facts})
        if not self.convention.parameters:
            return found, shown
        tokens, tagged = self._with_quotes(whole), whole.tags > 0
        differs = tagged & (whole.is_among(self._rules.deleted)[whole.tags] != ~self._is_word)
        if count := len(np.unique(whole.sentences[differs & ~self._are_quotes(whole)])):
            self.notes.append(
                f"{name}: sentences that EVALB would skip, as the predicted tags delete other "
                f"tokens than the gold's: {count:,}. Here the gold tags decide."
            )
        if (tokens != self._is_word).any():
            gold = self._brackets(self._written, tokens)
            other = self._run(whole, inexact, tokens)
            found = replace(found, variant=(gold, replace(other, facts={**other.facts, **facts})))
        return found, shown

    def _are_quotes(self, run: Forest) -> NDArray[np.bool_]:
        gold, tags = self._written, self._rules.quotes
        is_quote = applied({"'", '"', "/"}.__contains__, gold.spellings)[gold.words]
        return is_quote & gold.is_among(tags)[gold.tags] & run.is_among(tags)[run.tags]

    def _with_quotes(self, run: Forest) -> NDArray[np.bool_]:
        """The gold's words, and the quotation marks that a run takes for words."""
        return self._is_word | (
            self._are_quotes(run) & ~run.is_among(self._rules.deleted)[run.tags]
        )

    def _name(self, symbol: str, is_tag: bool = False) -> str:
        if not self.convention.parameters:
            return cut_label(symbol, replace(GENERAL, separators=self.corpus.language.separators))
        return self._rules.classes.get(name := symbol if is_tag else cut(symbol), name)

    def _kinds(self, forest: Forest, are_tags: bool = False) -> NDArray:
        names = (self._name(symbol, are_tags) for symbol in forest.symbols)
        return np.array([self.kinds.setdefault(name, len(self.kinds)) for name in names])

    def _labels_of(self, forest: Forest) -> Counter[str]:
        found: Counter[str] = Counter()
        for symbol, times in zip(forest.symbols, np.bincount(forest.labels).tolist(), strict=False):
            found[self._name(symbol)] += times * (self._name(symbol) not in _PLACEHOLDERS)
        return +found

    def _without_deleted(self, forest: Forest, tokens: NDArray) -> Forest:
        if not self.convention.parameters:
            return forest
        is_deleted = applied(self._rules.is_deleted, forest.symbols)[forest.labels]
        return forest.with_phrases(~is_deleted).with_tokens(tokens)

    def _as_scored(self, forest: Forest) -> Forest:
        forest = self._without_deleted(forest, self._is_word)
        if not (self.convention.labelled or self.convention.parameters):
            return forest
        symbols = np.append(forest.symbols, np.fromiter(map(self._name, forest.symbols), object))
        return replace(forest, symbols=symbols, labels=forest.labels + len(forest.symbols))

    def _brackets(self, forest: Forest, tokens: NDArray) -> Brackets:
        forest = self._without_deleted(forest, tokens)
        found = Brackets.from_forest(forest.relabelled(self._name), self.labels)
        kind = self._kinds(forest)[forest.labels] * self.convention.labelled
        short = {"short": self.lengths <= self._rules.cutoff} if self.convention.parameters else {}
        return replace(found, kind=kind, facts=short)

    def _run(self, forest: Forest, inexact: NDArray, tokens: NDArray) -> Brackets:
        size, written = len(forest.symbols), self._written
        # An inexact phrase takes a second copy of its label through the deletions.
        twice = replace(
            forest, symbols=np.tile(forest.symbols, 2), labels=forest.labels + size * inexact
        )
        kept = self._without_deleted(twice, tokens)
        found, unmatched = self._brackets(twice, tokens), kept.labels >= size
        if self.convention.labelled and not self._is_transitive():
            unmatched |= self._left_over(self._without_deleted(written, tokens), kept)
        ours, theirs = (self._kinds(each, True)[each.tags] for each in (forest, written))
        right = (ours == theirs) & (theirs > 0) & tokens
        if not self._is_transitive():
            pairs = forest.symbols[forest.tags[right]], written.symbols[written.tags[right]]
            right[right] = [*map(self._rules.are_equal, *pairs)]
        has_tags = (right & (ours != self.kinds.get("X"))).any()
        tags = np.bincount(written.sentences[right], minlength=len(written))
        facts = {"tags_right": tags if has_tags else np.full(len(tags), np.nan)}
        return replace(found, kind=found.kind + UNMATCHED * unmatched, facts=facts)

    def _is_transitive(self) -> bool:
        pairs = combinations(self._rules.classes.items(), 2)
        return all(self._rules.are_equal(a, b) for (a, one), (b, other) in pairs if one == other)

    def _left_over(self, gold: Forest, run: Forest) -> NDArray[np.bool_]:
        """The phrases that are left when each gold one, from the top, takes the first that fits."""
        free, waiting = np.ones(len(run.labels), bool), defaultdict(list)
        for at in reversed(range(len(free))):
            waiting[run.starts[at], run.ends[at]].append(at)
        for label, *span in zip(
            gold.symbols[gold.labels][::-1], gold.starts[::-1], gold.ends[::-1], strict=True
        ):
            for at in waiting.get(tuple(span), ()):
                if free[at] and self._rules.are_equal(cut(label), cut(run.symbols[run.labels[at]])):
                    free[at] = False
                    break
        return free
