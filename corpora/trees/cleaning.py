"""Cleaning as the paper does it: no function tags, traces, punctuation or wrapper.

What becomes of a token depends on its own tree alone, and on the language record.
"""

import re
import unicodedata
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corpora.trees.forest import Forest, applied
from corpora.trees.language import PENN, PENN_LABELS, PENN_TAGS, Language
from corpora.trees.spelling import is_mark, is_untagged_mark, letters, spell_brackets

#: A ``MARK`` is spelt like punctuation under a tag that may be a word's, and a ``STAR`` has no tag.
WORD, PUNCTUATION, EMPTY, MARK, STAR = range(5)
TRACE = re.compile(r"\*(?:[^\s*]+\*\d*)?(?:[-=+]\w+)*")
_KNOWN_TRACE = re.compile(
    r"\*(?:(?:T\d*|U|\?|ICH|EXP|RNR|PPA|NOT|PRO|OP|\.?e|(?:pro|con|exp|arb|speaker|hearer|\+)+"
    r"|[ぁ-ん]+)\*\d*)?(?:[-=+]\w+)*"  # Keyaki writes an unspoken particle between stars
)
# A tag and a token that are no word, even where the tag is one of Penn's.
_MARKUP = re.compile(
    r"-[A-Z]+-\S* .*|SYM Speaker[AB]\d+|(?:C|W[A-Z]*P) 0"
    r"|\S+ \*(?:T|PRO|OP|ICH|EXP|RNR|0|(?i:null|empty|trace))\*[-=]?\d*"
)
PUNCTUATION_TAG = re.compile(
    r"(?i)pu|pun[ck]\w*|ponct|pnt|let|interp|grm|z|quot|ic|\$.+|[\W_]+|-\w+-"
)
_STOPS = re.compile(r"""[,.:;!?"`、。，．：；！？،؛؟।॥։።]+|''|--+""")
_FEATURES = re.compile(r"(?<=[\w$+])[#;:^{*].*|(?<=[a-z])_.*|_\w*_.*")
_CLAUSES = PENN_LABELS | {"", "IP", "CP", "SENT", "S0"}


def cut_label(label: str, language: Language = PENN) -> str:
    """A label or tag without its function tags, indices and features.

    >>> [cut_label(label) for label in ("NP-SBJ-1", "PP=2", "-NONE-")]
    ['NP', 'PP', '-NONE-']
    """
    ends = [end for separator in language.separators if (end := label.find(separator, 1)) > 0]
    label = label[: min(ends)] if ends and not label.startswith("-") else label
    if "separators" in language.inferred and label[:1].isalnum():
        return _FEATURES.sub("", label)
    return label


def _kind(language: Language, tag: str, word: str) -> int:
    """What a token is by its cut tag and its spelling."""
    if tag in language.empty or tag in language.metadata or f"{tag} {word}" in language.empty:
        return EMPTY
    if tag in language.punctuation:
        return PUNCTUATION
    is_penn, spelt = tag in PENN_TAGS, spell_brackets(word)
    if language.traces and not is_penn and TRACE.fullmatch(word):
        return EMPTY
    if "empty" in language.inferred:
        trace = TRACE if tag in PENN_LABELS or not tag else _KNOWN_TRACE
        if _MARKUP.fullmatch(f"{tag} {word}"):
            return EMPTY
        if not is_penn and tag != "X" and trace.fullmatch(word):
            return EMPTY if tag else STAR
    if language.marks or not tag:
        return PUNCTUATION if (is_mark(spelt) if tag else is_untagged_mark(word)) else WORD
    if "punctuation" not in language.inferred or (is_penn and tag != "SYM"):
        return WORD
    if PUNCTUATION_TAG.fullmatch(tag) and not letters(re.sub(r"^&\w+;$", "", word)):
        return PUNCTUATION
    encloses = all(unicodedata.category(char) in ("Ps", "Pe", "Pi", "Pf") for char in spelt)
    is_sure = _STOPS.fullmatch(spelt) and not (is_penn and spelt.isascii())
    if is_sure or (encloses and not is_penn):
        return PUNCTUATION
    return MARK if is_mark(spelt) else WORD


def with_cut_labels(forest: Forest, language: Language) -> Forest:
    """The trees with their symbols cut, and with no label on a wrapper that the record lacks.

    Such a wrapper stands around a single phrase, and its label is no clause's and occurs once.
    """
    forest = forest.relabelled(partial(cut_label, language=language))
    if "wrappers" not in language.inferred:
        return forest
    roots = forest.unary_roots(~forest.is_among(_CLAUSES | {*language.wrappers}))
    if not len(roots):
        return forest
    keys, labels = forest.owners * len(forest.symbols) + forest.labels, forest.labels.copy()
    labels[roots[~np.isin(keys[roots], np.delete(keys, roots))]] = 0
    return replace(forest, labels=labels)


def token_kinds(forest: Forest, language: Language) -> NDArray[np.int8]:
    """Whether each token is a ``WORD``, ``PUNCTUATION`` or ``EMPTY``, given cut labels."""
    tags, labels = forest.tags, forest.labels
    kinds = np.where(forest.is_among(language.punctuation), PUNCTUATION, WORD).astype(np.int8)[tags]
    # Only a token that is not spelt with letters alone can be dropped for its spelling.
    listed = forest.is_among(each.partition(" ")[0] for each in language.empty + language.metadata)
    listed |= applied(lambda symbol: symbol.startswith("-"), forest.symbols)
    odd = listed[tags] | ~applied(str.isalpha, forest.spellings)[forest.words]
    size = len(forest.spellings)
    pairs, which = np.unique(tags[odd] * size + forest.words[odd], return_inverse=True)
    distinct = forest.symbols[pairs // size], forest.spellings[pairs % size]
    kinds[odd] = np.fromiter(map(partial(_kind, language), *distinct), np.int8)[which]
    if len(marks := np.flatnonzero(kinds == MARK)):  # as its tag's other marks in the tree are
        keys = forest.sentences * len(forest.symbols) + tags
        kinds[marks] = np.where(np.isin(keys[marks], keys[kinds == PUNCTUATION]), PUNCTUATION, WORD)
    if "empty" in language.inferred and not tags.all():
        stars = np.flatnonzero(kinds == STAR)
        is_labelled = np.isin(forest.sentences[stars], forest.owners[labels > 0])
        are_marks = applied(is_mark, forest.spellings[forest.words[stars]])
        kinds[stars] = np.select([is_labelled, are_marks], [EMPTY, PUNCTUATION], WORD)
        opening = forest.starts[forest.is_among(("SBAR", "CP", "WHNP", "WHADVP"))[labels]]
        is_zero = (tags[opening] == 0) & (forest.spellings[forest.words[opening]] == "0")
        kinds[opening[is_zero]] = EMPTY
    nodes = forest.is_among(language.metadata)[labels]
    if "metadata" in language.inferred:
        names = forest.is_among(("ID", "COMMENT", "METADATA"))
        ends = np.concatenate([forest.bounds[:-1], forest.bounds[1:] - 1])
        ends = ends[np.tile(forest.lengths > 0, 2)]
        kinds[ends[names[tags[ends]]]] = EMPTY
        nodes |= names[labels] | (forest.is_among(["META"])[labels] & names[tags[forest.starts]])
    if nodes.any():
        kinds[forest.covered(nodes)] = EMPTY
    return kinds
