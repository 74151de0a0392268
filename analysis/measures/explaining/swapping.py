"""An experiment: keep a domain's gold trees, and give them another domain's words."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import corpora
from analysis.scoring.experiment import Domain
from analysis.scoring.grid import is_parser
from analysis.stats.significance import F1_COUNTS, f1_of_sums, over_seeds, sample_counts
from corpora import Corpus, InputError, Sentence
from corpora.support.atomic import write_text
from corpora.support.home import user_path

_PREDICTED = ".pred"
_PENN_OPEN = ("NN", "JJ", "RB", "CD", "VB")
_AUXILIARIES = {*"be am is are was were been being 's 're 'm have has had having 've 'd".split()}  # noqa: SIM905
_AUXILIARIES |= {"do", "does", "did", "not", "n't"}
#: In other tag sets, a class is open if this share of its tokens are words that occur once.
_OPEN_SHARE = 0.03

#: The trees of one domain, with the words of one, or with None as they are written.
Cell = tuple[str, str | None]
Slot = tuple[str, str]


def swap_words(
    base: Domain, target: Domain, folder: Path | None, score: str, resamples: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]], list[str]]:
    """The effects, each cell's score, and a note for each file that is still to be parsed.

    Parsers are run here. A system that came as files is run by the user, through a ``folder``.
    """
    parsers = {name: runs for name, runs in base.given.items() if all(map(is_parser, runs))}
    others = [name for name in base.given if name not in parsers] if folder else []
    if len(others) > 1:
        raise InputError("--swaps is for one system. Give each a folder and a command.")
    if not (parsers or folder):
        return [], [], []
    pair = {each.name: each for each in (base, target)}
    cells: dict[Cell, Domain] = {(name, None): domain for name, domain in pair.items()}
    notes = []
    texts = {name: domain.text.matcher.corpus for name, domain in pair.items()}
    for cell, corpus in swapped(texts, base.seed).items():
        given = dict(parsers)
        if folder:
            parts = (re.sub(r"[^\w.-]", "_", str(each)) for each in (target.name, *cell))
            stem = user_path(folder) / "{}/{}-trees-{}-words".format(*parts)
            if files := _exchange(stem, corpus):
                given |= dict.fromkeys(others, files)
            else:
                notes.append(f"Parse {stem}.txt into {stem}{_PREDICTED}, and repeat the command.")
        cells[cell] = Domain(replace(base.text, given=corpus), given, seed=base.seed)
    rows, scores = [], []
    for system in (name for name in base.given if all(name in d.given for d in cells.values())):
        counts = {cell: [run.counts for run in each.runs[system]] for cell, each in cells.items()}
        if len({*map(len, counts.values())}) > 1:
            raise InputError(f"{folder} needs a file of trees for each seed, as X{_PREDICTED}1.")
        caused, scored = _effects(counts, score, resamples, base.seed)
        rows += [{"system": system} | each for each in caused]
        scores += [{"system": system} | each for each in scored]
    return rows, scores, notes


def _exchange(stem: Path, corpus: Corpus) -> list:
    """Write a cell's sentences and gold trees, and find the trees that have come back."""
    for ending, format in ((".txt", "text"), (".gold", "trees")):
        lines = corpora.export_lines(corpus, format, punctuation=True)
        path, text = Path(f"{stem}{ending}"), "".join(f"{line}\n" for line in lines)
        if not path.exists():
            write_text(path, text)
        elif path.read_bytes().splitlines() != text.encode().splitlines():
            raise InputError(f"{path} holds other sentences. Give --swaps an empty folder.")
    return sorted(stem.parent.glob(f"{glob.escape(stem.name)}{_PREDICTED}*"))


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


def _effects(
    counts: Mapping[Cell, Sequence[pd.DataFrame]], score: str, resamples: int, seed: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """What the words and the structure cause, and each cell's score, from each seed's counts.

    Each effect is its mean over the other's two values. ``swapping`` is the rest of the total: how
    much more one domain loses than the other when its words are swapped for its own.
    """
    base, target = dict.fromkeys(trees for trees, _ in counts)
    f1: dict[Cell, Any] = {}
    for (trees, words), runs in counts.items():
        generator = np.random.default_rng([seed, trees == target])
        times = sample_counts(len(runs[0]), resamples, generator)
        sums = (times @ run[F1_COUNTS].to_numpy(float) for run in runs)
        f1[trees, words] = np.array([f1_of_sums(each)[score] for each in sums])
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
    cells = []
    for (trees, words), values in f1.items():
        whose = f"words of {words}" if words else "as written"
        cells.append(about | {"trees": trees, "words": whose, "f1": values[:, 0].mean()})
    return rows, cells
