"""What the outcome of reading shows: whether it is words at all, and what treebank it is from.

The check stands in for a reader of each other notation. Nothing here changes a sentence's score.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from shlex import quote
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.trees.cleaning import EMPTY, PUNCTUATION, PUNCTUATION_TAG, WORD, cut_label
from corpora.trees.forest import Forest, Numbers, applied
from corpora.trees.language import GENERAL, PENN, PENN_LABELS, PENN_TAGS, Language

_REWRITE = "Write it as (NP (DT a) (NN dog))"
# What tokens look like if a notation that is not read here has been taken for words.
_NOTATIONS = {
    "words with their tags attached, as in dog/NN": r"\S+/[A-Z]{2}[A-Z$]*|\W+/\W+",
    "attributes, as in :Head, or AMR graphs": r':[a-z]|:[A-Za-z]\w+|"\w+"|:\w+ .*|/(?: .*)?',
    "tuples, as Python prints them": r"'\w+',?",
    "discontinuous trees, whose words are numbered": r"\d+=.+",
    "phrases whose words have no tags, or words beside their lemmas": r".* .*",
}
_SURE_MARK = re.compile(r"yy[A-Z]{2,}|\W*[LR](?:BKT|PAREN)\W*")
_MARK_NAME = re.compile(
    r"(?i)\W*(?:comma|period|dot|(?:full.?)?stop|(?:semi)?colon|dash|[lr]?quote?|[lr][rsc]b)\W*"
)
_NO_WORD = re.compile(r"\W*[A-Z]{3,}\W*|<.+>")
_LEAST_ENDINGS = 10
_LABELS_REPORTED = 6


class Fault(NamedTuple):
    """The first tree that was misread."""

    tree: int
    cause: str
    remedy: str


def other_notation(forest: Forest) -> Fault | None:
    """A tree whose tokens are labels or markup."""
    if "<L" in forest.symbols:
        return Fault(0, "this looks like CCG derivations", _REWRITE)
    unusual = np.flatnonzero(~applied(str.isalnum, forest.spellings))
    for name, pattern in _NOTATIONS.items():
        odd = np.zeros(len(forest.spellings), bool)
        odd[unusual] = applied(re.compile(pattern).fullmatch, forest.spellings[unusual])
        counts = forest.per_tree(odd[forest.words])
        if pattern == ".* .*":  # some treebanks have many words with a space in them
            found, share = (counts > 2) & (counts == forest.lengths), 1 / 2
        else:
            found, share = (counts > 3) & (counts >= forest.lengths / 2), 1 / 3
        if counts.sum() > max(share * len(forest.words), 1):
            found = counts > 0
        if found.any():
            return Fault(int(found.argmax()), f"this looks like {name}", _REWRITE)
    return _labels_as_words(forest)


def _labels_as_words(forest: Forest) -> Fault | None:
    """A tree in which bare words repeat the labels, as in ``(NP a dog NP)``."""
    labels = {*PENN_LABELS, *PENN_TAGS, *forest.symbols} - {"", "IN", "TO"}
    bare = np.flatnonzero(forest.tags == 0)
    words = np.unique(forest.words[bare])
    named = applied(lambda word: cut_label(word.strip("_/\\<>")) in labels, forest.spellings[words])
    bare = bare[np.isin(forest.words[bare], words[named])]
    phrases = np.bincount(forest.owners, minlength=len(forest))
    counts = np.bincount(forest.sentences[bare], minlength=len(forest))
    for tree in np.flatnonzero((counts > 1) & (3 * counts >= phrases)).tolist():
        shown = dict.fromkeys(forest.spellings[forest.words[bare[forest.sentences[bare] == tree]]])
        if len(shown) > 1:
            cause = f"labels such as {' and '.join([*shown][:2])} would be read as words"
            return Fault(tree, cause, f"{_REWRITE}, with a label only after each '('")
    firsts, lasts = forest.starts, forest.ends - 1
    framed = (forest.words[firsts] == forest.words[lasts]) & (forest.tags[firsts] == 0)
    counts = np.bincount(forest.owners[framed & (lasts > firsts + 1)], minlength=len(forest))
    if (found := (counts > 2) & (counts == phrases)).any():
        return Fault(int(found.argmax()), "each bracket ends with its label", _REWRITE)
    return None


def doubtful_cleaning(forest: Forest, kinds: NDArray[np.int8], language: Language) -> Fault | None:
    """A tree in which the general rules may keep a mark or drop words, so the user must say."""
    if "punctuation" in language.inferred and len(marks := _spelt_marks(forest, kinds)):
        word = forest.spellings[forest.words[marks[0]]]
        every = np.append(marks, np.flatnonzero(kinds == PUNCTUATION))
        tags = quote(" ".join(dict.fromkeys(forest.symbols[forest.tags[every]])))
        cause = f"{word!r} looks like punctuation that is spelt in letters"
        remedy = f"List all the tags of punctuation, as in --punctuation-tags {tags}"
        return Fault(int(forest.sentences[marks[0]]), cause, remedy)
    if "metadata" in language.inferred and len(words := _metadata_words(forest, kinds, language)):
        cause = "a node named COMMENT or ID may be metadata or a part of the sentence"
        remedy = "Drop it with --metadata-labels 'COMMENT ID', or keep it with --metadata-labels ''"
        return Fault(int(forest.sentences[words[0]]), cause, remedy)
    return None


def _spelt_marks(forest: Forest, kinds: NDArray[np.int8]) -> Numbers:
    """The words that are names of marks, or that end most sentences as only a mark does."""
    spellings, tags, words = forest.spellings, forest.tags, forest.words
    is_name = applied(_MARK_NAME.fullmatch, forest.symbols)
    under_mark = (is_name | applied(PUNCTUATION_TAG.fullmatch, forest.symbols))[tags]
    found = applied(_SURE_MARK.fullmatch, spellings)[words]
    used = set(words[under_mark & (kinds == WORD)].tolist())
    names = [
        at
        for at in used
        if _MARK_NAME.fullmatch(spellings[at]) or _NO_WORD.fullmatch(spellings[at])
    ]
    found |= under_mark & np.isin(words, names)
    if len(ends := forest.bounds[1:][forest.lengths > 1] - 1):
        same = ends[words[ends] == np.bincount(words[ends]).argmax()]
        word, tag = spellings[words[same[0]]], forest.symbols[tags[same[0]]]
        is_odd = under_mark[same].all() or (len(word) > 2 and word.lower() == tag.lower())
        is_odd |= bool(_NO_WORD.fullmatch(word)) and len(same) >= _LEAST_ENDINGS
        found[same] |= is_odd and len(same) > max(len(ends) / 2, 1)
    return np.flatnonzero(found & (kinds == WORD) & (tags > 0))


def _metadata_words(forest: Forest, kinds: NDArray[np.int8], language: Language) -> NDArray:
    """The tokens that were dropped as metadata, though they are tagged or stand in a clause."""
    names = forest.is_among(("COMMENT", "ID"))
    if not names.any():
        return np.empty(0, np.intp)
    outside = names | forest.is_among(("META", "METADATA", *language.wrappers))
    in_clause = forest.covered(~outside[forest.labels])
    in_node = forest.covered(names[forest.labels])
    is_comment = forest.is_among(["COMMENT"])
    in_comment = forest.covered(is_comment[forest.labels]) | is_comment[forest.tags]
    return np.flatnonzero((kinds != WORD) & (in_node & (forest.tags > 0) | in_comment & in_clause))


@dataclass
class Census:
    """The tags of words, the labels of inner phrases, and what the general rules dropped."""

    tags: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    dropped: dict[str, set[str]] = field(default_factory=dict)

    def add(self, raw: Forest, kinds: NDArray, cleaned: Forest, language: Language) -> None:
        """Count trees, given before and after cleaning."""

        def count(numbers: NDArray, *usual: str) -> dict[str, int]:
            times = enumerate(np.bincount(numbers).tolist())
            return {raw.symbols[at]: n for at, n in times if n and raw.symbols[at] not in usual}

        widths = cleaned.ends - cleaned.starts
        inner = (widths > 1) & (widths < cleaned.lengths[cleaned.owners])
        self.tags.update(count(cleaned.tags, ""))
        self.labels.update(count(cleaned.labels[inner], *language.wrappers))
        listed = (*language.punctuation, *language.empty, *language.metadata, "")
        wrappers = set(language.wrappers) & {*GENERAL.wrappers} - {*PENN.wrappers}
        for what, found in {
            "punctuation tagged": count(raw.tags[kinds == PUNCTUATION], *listed),
            "traces, markup and metadata tagged": count(raw.tags[kinds == EMPTY], *listed),
            "the wrapper": wrappers.intersection(count(raw.labels[raw.roots])),
        }.items():
            if found:
                self.dropped.setdefault(what, set()).update(found)

    @property
    def has_penn_tags(self) -> bool:
        return sum(self.tags[tag] for tag in PENN_TAGS) > 0.95 * self.tags.total()

    def language(self) -> Language:
        """The record for these trees. It is Penn English unless they show otherwise."""
        language, counts = GENERAL if self.dropped else PENN, self.labels
        like_penn = sum(counts[label] for label in PENN_LABELS) >= 0.8 * counts.total()
        if not like_penn or (self.tags and self.dropped and not self.has_penn_tags):
            commonest = sorted(counts, key=lambda label: (-counts[label], label))
            language = replace(GENERAL, labels=tuple(commonest[:_LABELS_REPORTED]))
        if language == PENN or self.has_penn_tags:
            return language
        return replace(language, name="treebank", tokeniser="general", tagset="other")
