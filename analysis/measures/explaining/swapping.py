"""An experiment: keep a domain's gold trees, and give them another domain's words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.scoring.counts import f1_scores
from analysis.stats.resampling import F1_COUNTS, over_seeds, sample_counts
from corpora import Corpus, InputError, Sentence

COLUMNS = ["system", "base", "target", "effect", "points", "low", "high"]
_PENN_OPEN = ("NN", "JJ", "RB", "CD", "VB")
_AUXILIARIES = {*"be am is are was were been being 's 're 'm have has had having 've 'd".split()}  # noqa: SIM905
_AUXILIARIES |= {"do", "does", "did", "not", "n't"}
#: In other tag sets, a class is open if this share of its tokens are words that occur once.
_OPEN_SHARE = 0.03

#: The trees of one domain, with the words of one, or with None as they are written.
Cell = tuple[str, str | None]
Slot = tuple[str, str]


def swapped(pair: Mapping[str, Corpus], seed: int) -> dict[Cell, Corpus]:
    """Each domain's trees with each domain's open-class words.

    A word gives way to a random one of its tag and its parent's label, or else of its tag. Where
    either domain has none, it stays, so that the swap and its control change the same places.
    """
    tags = _open_tags([each for corpus in pair.values() for each in corpus])
    donors: dict[str, dict[Slot, list[str]]] = {}
    for name, corpus in pair.items():
        words = donors.setdefault(name, defaultdict(list))
        for sentence in corpus:
            # A first word has a capital that it would not have elsewhere.
            for at, (tag, parent) in (each for each in _slots(sentence, tags) if each[0]):
                words[tag, parent].append(sentence.words[at])
                words[tag, ""].append(sentence.words[at])
    shared = set.intersection(*map(set, donors.values()))
    if not shared:
        raise InputError(
            f"{' and '.join(pair)} have no tag of an open class in common, so their words cannot "
            "be swapped. Give treebanks with one set of tags."
        )

    def swap(sentence: Sentence, source: str, generator: np.random.Generator) -> Sentence:
        words = list(sentence.words)
        for at, slot in _slots(sentence, tags):
            if pool := donors[source].get(slot if slot in shared else (slot[0], "")):
                new = pool[generator.integers(len(pool))] if (slot[0], "") in shared else words[at]
                words[at] = new[0].upper() + new[1:] if not at and words[0][0].isupper() else new
        tree = sentence.tree and replace(sentence.tree, words=tuple(words))
        return replace(sentence, words=tuple(words), tree=tree, text=None, offsets=())

    cells: dict[Cell, Corpus] = {}
    for name, corpus in pair.items():
        for source in pair:
            generator = np.random.default_rng(seed)
            sentences = tuple(swap(each, source, generator) for each in corpus)
            title = f"{name} with the words of {source}"
            cells[name, source] = replace(corpus, name=title, sentences=sentences, reread=None)
    return cells


def _open_tags(sentences: Sequence[Sentence]) -> set[str]:
    leaves = Counter(pair for s in sentences for pair in zip(s.tags or (), s.words, strict=False))
    tokens, once = Counter[str](), Counter[str]()
    for (tag, _), times in leaves.items():
        tokens[tag] += times
        once[tag] += times == 1
    if {"NN", "IN", "DT"} <= tokens.keys():
        return {tag for tag in tokens if tag.startswith(_PENN_OPEN)}
    return {tag for tag in tokens if tag and once[tag] >= _OPEN_SHARE * tokens[tag]}


def _slots(sentence: Sentence, tags: set[str]) -> Iterator[tuple[int, Slot]]:
    """The place of each open-class word, with its tag and its parent's label."""
    parents = [""] * len(sentence.words)
    for label, start, end in reversed(sentence.tree.phrases if sentence.tree else ()):
        parents[start:end] = [label] * (end - start)
    for at, (word, tag) in enumerate(zip(sentence.words, sentence.tags or (), strict=False)):
        if tag in tags and word.lower() not in _AUXILIARIES:
            yield at, (tag, parents[at])


def effects(
    counts: Mapping[Cell, Sequence[pd.DataFrame]], score: str, resamples: int, seed: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """What the words and the structure cause, and each cell's score, from each seed's counts.

    Each effect is its mean over the other's two values. ``swapping`` is the rest of the total: how
    much more one domain loses than the other when its words are swapped for its own.
    """
    base, target = dict.fromkeys(trees for trees, _ in counts)
    f1 = {}
    for (trees, words), runs in counts.items():
        generator = np.random.default_rng([seed, trees == target])
        times = sample_counts(len(runs[0]), resamples, generator)
        sums = ((times @ run[F1_COUNTS].to_numpy(float)).T for run in runs)
        f1[trees, words] = np.array(
            [f1_scores(dict(zip(F1_COUNTS, s, strict=True)))[score] for s in sums]
        )
    parts = {
        "total": f1[target, None] - f1[base, None],
        "words": sum(f1[each, target] - f1[each, base] for each in (base, target)) / 2,
        "structure": sum(f1[target, each] - f1[base, each] for each in (base, target)) / 2,
    }
    parts["swapping"] = parts["total"] - parts["words"] - parts["structure"]
    about = {"base": base, "target": target}
    rows = [
        about | {"effect": name} | over_seeds(values, np.random.default_rng(seed))
        for name, values in parts.items()
    ]
    cells = [
        about
        | {
            "trees": trees,
            "words": f"words of {words}" if words else "as written",
            "f1": v[:, 0].mean(),
        }
        for (trees, words), v in f1.items()
    ]
    return rows, cells
