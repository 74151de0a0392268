"""Recognising a treebank's conventions from its own trees."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import regex

from corpora.trees.brackets import spell_brackets
from corpora.trees.cleaning import SPOKEN_MARKS, TRACE, clean, cut_label, is_mark
from corpora.trees.language import PENN, PENN_LABELS, PENN_TAGS, TAGGED_BROWN, Language
from corpora.trees.tree import Tree

_LABELS_REPORTED = 6
# A tag is one of punctuation if so many of its tokens are marks.
_MOSTLY = 0.8
# Penn counts the marks under these tags as words.
_PENN_MARKS = ("HYPH", "NFP", "POS")
_METADATA = re.compile(r"\w*ID|META(?:DATA)?|COMMENT|CODE")
_MARKUP_TAG = re.compile(r"-[A-Z]+-")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_WRAPPER = re.compile(r"V?ROOT|TOP|S1|START", re.IGNORECASE)
# A few short trees cannot show that these are not wrappers.
_CLAUSES = PENN_LABELS | {"IP", "CP", "SENT"}
_FEATURES = re.compile(r"\w[\w$+]*?(#|;|:|\^|\{|_(?=\w*_))")


def recognise(trees: Sequence[Tree]) -> Language:
    """The record for some uncleaned trees. It is Penn English unless they show otherwise."""
    leaves = Counter(chain.from_iterable(zip(t.tags, t.words, strict=True) for t in trees))
    labels = {phrase.label for tree in trees for phrase in tree.phrases}
    symbols = labels | {tag for tag, _ in leaves}
    found = sorted({match[1] for match in map(_FEATURES.match, symbols) if match})
    separators = PENN.separators + "".join(found)
    words: dict[str, Counter[str]] = defaultdict(Counter)
    for (tag, word), count in leaves.items():
        if (tag := cut_label(tag, separators)) not in (*PENN.empty, *_PENN_MARKS):
            words[tag][word] += count
    penn = _has_penn_tags(words)
    if penn:  # odd labels are mistakes there
        separators = PENN.separators
        words = {tag: counts for tag, counts in words.items() if tag not in PENN_TAGS}
    labels = {cut_label(label, separators) for label in labels}
    language = _with_tokens(replace(PENN, separators=separators), words, labels, penn)
    language = replace(language, metadata=_metadata(trees, language, penn))
    cleaned = [clean(tree, language)[0] for tree in trees]
    language = replace(language, wrappers=(*PENN.wrappers, *find_wrappers(cleaned)))
    counts = Counter(
        label
        for tree in cleaned
        for label, start, end in tree.phrases
        if 1 < end - start < len(tree.words) and label not in language.wrappers
    )
    like_penn = sum(counts[label] for label in PENN_LABELS) >= _MOSTLY * counts.total()
    tagged = any(tag for tag, _ in leaves)
    if not like_penn or (tagged and not penn and language != PENN):
        commonest = sorted(counts, key=lambda label: (-counts[label], label))[:_LABELS_REPORTED]
        language = replace(language, labels=tuple(commonest))
    if language == PENN or penn:
        return language
    return replace(language, name="treebank", tokeniser="general", tagset="other")


def _has_penn_tags(words: Mapping[str, Counter[str]]) -> bool:
    spelt = {
        t: sum(n for w, n in each.items() if _LETTERS.fullmatch(w)) for t, each in words.items()
    }
    return sum(spelt.get(tag, 0) for tag in PENN_TAGS) > 0.95 * sum(spelt.values())


def _with_tokens(
    language: Language, words: Mapping[str, Counter[str]], labels: set[str], penn: bool
) -> Language:
    """The record with the punctuation and the empty elements among some tags' words."""
    marks, punctuation = Counter[str](), []
    for tag, counts in sorted(words.items()):
        telling = [(w, n) for w, n in counts.items() if w not in SPOKEN_MARKS]
        marks[tag] = sum(n for w, n in telling if is_mark(spell_brackets(w)) and w != "*")
        mostly = marks[tag] and marks[tag] >= _MOSTLY * sum(n for _, n in telling)
        if tag and mostly and tag not in PENN.punctuation and tag not in PENN_LABELS:
            punctuation.append(tag)
    covered = sum(marks[tag] for tag in {"", *punctuation, *PENN.punctuation})
    others = {t: c for t, c in words.items() if t not in (*punctuation, *PENN.punctuation)}
    empty = [tag for tag in sorted(others) if _MARKUP_TAG.fullmatch(tag)]
    starred = {(t, w) for t, counts in others.items() for w in counts if TRACE.fullmatch(w)}
    traces = bool(labels - {""}) and any(w != "*" or t in labels | PENN_LABELS for t, w in starred)
    for tag, counts in sorted(others.items()):
        # A zero is an unspoken word under a tag that other numbers do not take.
        numeral = tag in ("CD", "NUM") or any(w != "0" and w[0].isdigit() for w in counts)
        if "0" in counts and (traces or tag == "C") and not (tag and numeral):
            empty.append(f"{tag} 0")
    return replace(
        language,
        punctuation=(*PENN.punctuation, *punctuation),
        empty=(*PENN.empty, *empty),
        traces=traces,
        marks=not penn and marks.total() > 2 * covered,
    )


def _metadata(trees: Sequence[Tree], language: Language, penn: bool) -> tuple[str, ...]:
    """The nodes at either end of a tree that are named like ``ID``."""
    ends: set[str] = set()
    for tree in trees:
        ends.update(tree.tags[:1] + tree.tags[-1:])
        ends.update(p.label for p in tree.phrases if p.start == 0 or p.end == len(tree.words))
    named = set(filter(_METADATA.fullmatch, {cut_label(end, language.separators) for end in ends}))
    # In Penn's own files META holds words, and only Switchboard has speakers' names under CODE.
    if penn:
        named.discard("META")
    if "-DFL-" not in language.empty and (penn or named == {"CODE"}):
        named.discard("CODE")
    return tuple(sorted(named))


def find_wrappers(trees: Sequence[Tree]) -> list[str]:
    """The labels that stand only around whole trees, and mostly over a single child."""
    uses, whole, alone = Counter[str](), Counter[str](), Counter[str]()
    for tree in trees:
        uses.update(phrase.label for phrase in tree.phrases)
        chain = [p.label for p in tree.phrases if p.end - p.start == len(tree.words)]
        whole.update(chain)
        alone.update(chain[len(tree.words) > 1 :])
    return sorted(
        label
        for label in whole.keys() - _CLAUSES - set(PENN.wrappers)
        if whole[label] == uses[label]
        and (_WRAPPER.fullmatch(label) or alone[label] > max(uses[label], len(trees)) / 2)
    )


def describe(language: Language) -> str:
    """What cleaning drops under a record that it keeps in Penn English; empty if nothing."""
    added = {
        field: [each for each in getattr(language, field) if each not in getattr(PENN, field)]
        for field in ("punctuation", "empty", "metadata", "wrappers", "separators")
    }
    zeros = [each for each in added["empty"] if " " in each]
    lists = {
        "punctuation tagged": added["punctuation"],
        "empty elements and markup tagged": [each for each in added["empty"] if each not in zeros],
        "the unspoken words": [f"({each.strip()})" for each in zeros],
        "the metadata nodes": added["metadata"],
        "the wrapper": added["wrappers"],
        "features after": added["separators"],
    }
    parts = [f"{what} {' '.join(which)}" for what, which in lists.items() if which]
    parts += ["traces such as *T*"] * language.traces
    parts += ["tokens that are spelt like punctuation"] * language.marks
    return "" if language == TAGGED_BROWN else "; ".join(parts)
