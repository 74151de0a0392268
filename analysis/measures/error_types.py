"""A system's errors by linguistic type, and a span shown among its words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.scoring.brackets import UNMATCHED, Brackets
from analysis.scoring.counts import is_matched, items
from analysis.scoring.inputs import TestSet
from analysis.scoring.misattachment import HARMLESS, LABEL, ONE_WORD, TYPES, UNARY, find_errors
from corpora import Phrase

#: The length of a good example, the most words that one shows of a span, and those on each side.
_HANDY, _SHOWN, _CONTEXT = 8, 10, 2


def by_type(test_set: TestSet, listed: Brackets, runs: Sequence[Brackets]) -> pd.DataFrame:
    """A row for each type that the convention and the parser allow, with an example.

    The labels of ``listed`` are places among all the gold's phrases.
    """
    rules = test_set.convention
    found = pd.DataFrame(
        [
            (*each, number)
            for number, run in enumerate(runs)
            for each in _errors(test_set, listed, run)
        ],
        columns=["item", "brackets", "start", "end", "at", "errors", "oddness", "run"],
    )
    # An example is of the first seed, which is the one that is drawn, and has few other errors.
    groups = found.sort_values(["run", "errors", "oddness"], kind="stable").groupby("item")
    rows = pd.DataFrame({"count": groups.size(), "brackets": groups["brackets"].sum()})
    possible = {LABEL: rules.labelled, ONE_WORD: rules.one_word, HARMLESS: False}
    possible[UNARY] = rules.labelled or rules.multiset
    types = [each for each in TYPES if possible.get(each, True) or each in rows.index]
    rows = rows.reindex(types, fill_value=0).astype(float) / len(runs)
    examples = {
        row.Index: (in_context(sentence.words, row.start, row.end), sentence.id)
        for row in groups.first().itertuples()
        for sentence in [test_set.sentences[row.at]]
    }
    rows = rows.join(pd.DataFrame.from_dict(examples, "index", columns=["example", "sentence"]))
    return rows.assign(rate=100 * rows["count"] / len(test_set.sentences)).reset_index(names="item")


def _errors(test_set: TestSet, listed: Brackets, run: Brackets) -> Iterator[tuple]:
    rules, trees = test_set.convention, [each.tree for each in test_set.sentences if each.tree]
    gold, counted = items(listed, rules), items(rules.predicted(run), rules)
    phrases = [phrase for tree in trees for phrase in tree.phrases]
    missing: list[list[Phrase]] = [[] for _ in trees]
    for at, number in np.c_[gold.sentence, gold.label][~is_matched(gold, counted)].tolist():
        missing[at].append(phrases[number])
    own, extra = (_phrases(test_set, b) for b in (run, counted.where(~is_matched(counted, gold))))
    options = {"labelled": rules.labelled, "binary": not rules.labelled and _is_binary(run)}
    for at in np.flatnonzero(~run.fact("failed")):
        if missing[at] or extra[at]:
            found = list(find_errors(trees[at], own[at], missing[at], extra[at], **options))
            errors = sum(each.type != HARMLESS for each in found)
            yield from ((*each, at, errors, abs(run.lengths[at] - _HANDY)) for each in found)


def _is_binary(run: Brackets) -> bool:
    """Whether the trees have nearly all the spans that they could have."""
    wide = (run.copies() == 0) & (run.end - run.start > 1) & ~run.is_whole_sentence()
    return bool(wide.sum() >= 0.98 * (run.lengths - 2).clip(min=0)[~run.fact("failed")].sum())


def _phrases(test_set: TestSet, brackets: Brackets) -> list[list[Phrase]]:
    """Each sentence's brackets, with their labels if those count."""
    found: list[list[Phrase]] = [[] for _ in brackets.lengths]
    columns = brackets.sentence, brackets.kind % UNMATCHED, brackets.start, brackets.end
    for at, kind, start, end in np.column_stack(columns).tolist():
        found[at].append(Phrase(test_set.kinds[kind], start, end))
    return found


def in_context(words: Sequence[str], start: int, end: int) -> str:
    """
    >>> in_context("a b c d e f".split(), 3, 5)
    'b c [d e] f'
    """
    before, after = words[max(start - _CONTEXT, 0) : start], words[end : end + _CONTEXT]
    span = words[start:end]
    span = span if len(span) <= _SHOWN else [*span[:5], "…", *span[-3:]]
    return " ".join([*before, f"[{' '.join(span)}]", *after])
