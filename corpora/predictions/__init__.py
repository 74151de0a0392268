"""Any parser's output, aligned with the gold sentences."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corpora.formats import detect_format
from corpora.formats.json_trees import JSON_START, read_json_trees
from corpora.predictions.pairing import Pairing, are_trivial
from corpora.support.decoding import read_blocks
from corpora.support.errors import InputError, located
from corpora.trees.bracket_reader import is_tree, read_forest, read_items
from corpora.trees.cleaning import EMPTY, cut_label, token_kinds, with_cut_labels
from corpora.trees.corpus import Corpus
from corpora.trees.finding import GOLD_NAME, Origin
from corpora.trees.forest import Forest, Mask, applied, ranges
from corpora.trees.language import AS_WRITTEN, GENERAL
from corpora.trees.reading import Reading, resolved
from corpora.trees.tree import Phrase, Tree, tree_of_spans

logger = logging.getLogger(__name__)

#: A file, or a tree in any form for each sentence.
Run = str | PathLike[str] | Sequence[Any]


@dataclass(frozen=True)
class Aligned:
    """A run as a ``forest`` over the gold's words, with a tree for each sentence.

    A phrase is ``inexact`` if an end lies inside a gold word or beyond its sentence. It is widened
    to whole words, and matches nothing. A sentence's parse has ``failed`` if the parser says so,
    and is ``missing`` if the run has no valid tree for it.
    """

    forest: Forest
    inexact: Mask
    failed: Mask
    missing: Mask
    trivial: Mask
    notes: list[str]

    def trees(self) -> list[Tree]:
        """The trees with their exact phrases. A trivial sentence that was left out gets a root."""
        trees = self.forest.with_phrases(~self.inexact).trees()
        for at in np.flatnonzero(self.missing & self.trivial & (self.forest.lengths > 0)).tolist():
            trees[at] = replace(trees[at], phrases=(Phrase("", 0, len(trees[at].words)),))
        return trees


def read_predictions(
    path: Run,
    gold: Corpus,
    *,
    align: str | None = None,
    notes: list[str] | None = None,
    reading: Reading | None = None,
) -> list[Tree]:
    """A predicted tree for each gold sentence, over exactly its cleaned words.

    Labels stay whole. A failed parse gives a tree with no phrases.

    Args:
        path: A file or a list of trees, which may come in any order, keep or omit punctuation and
            one-word sentences, and respell words. Or for each sentence, a list of half-open spans.
        gold: The corpus that was parsed.
        align: As in ``reading``.
        notes: Takes the notes on what aligning did. Without it they are logged.
        reading: The options for reading.
    """
    aligned = align_run(path, gold, resolved(reading, align=align))
    for note in aligned.notes:
        (logger.info if notes is None else notes.append)(note)
    return aligned.trees()


def align_run(
    run: Run,
    gold: Corpus,
    reading: Reading,
    needed: ArrayLike | None = None,
    respelt: Mapping[str, str] | None = None,
) -> Aligned:
    """A run over the gold's words. On both sides, those in ``respelt`` are replaced.

    By default, trees are ``needed`` for all but trivial sentences.
    """
    origin, lines, forest = read_run(run, reading, gold)
    if respelt:
        forest, tokens = forest.respelt(respelt), gold.table.tokens.respelt(respelt)
        table = replace(gold.table, forest=gold.forest.respelt(respelt), tokens=tokens)
        gold = replace(gold, sentences=table)
    own, is_exact = gold.language, gold.language.name == AS_WRITTEN.name
    cleaning = replace(GENERAL, empty=GENERAL.empty + own.empty, metadata=own.metadata)
    cut = with_cut_labels(forest, cleaning)
    # The gold alone decides what is deleted, so a token that it has as a word stays for now.
    empty = token_kinds(cut, cleaning) == EMPTY
    doubtful = set(forest.spellings[forest.words[empty]]) & _words_of(gold)
    empty &= ~applied(doubtful.__contains__, forest.spellings)[forest.words]
    if not is_exact:
        forest = replace(forest, labels=np.where(cut.labels > 0, forest.labels, 0))
    needed = ~are_trivial(gold.forest) if needed is None else np.asarray(needed, bool)
    by = reading.align or ("words" if gold.has_tree.any() else "characters")
    pairing = Pairing(forest.with_tokens(~empty), lines, gold, needed, origin, by, doubtful)
    pairing.pair()
    if needed.any() and not (pairing.pairs or len(pairing.alike)):
        raise InputError(f"{origin.place(0)}: it holds no parse of {gold.name}. Parse that again.")
    return _project(pairing, () if is_exact else GENERAL.wrappers + own.wrappers)


def _project(pairing: Pairing, wrappers: Iterable[str]) -> Aligned:
    """The paired trees without the tokens that are no gold words, and without their wrappers."""
    forest, gold, pairs = pairing.forest, pairing.gold.forest, list(pairing.pairs.values())
    bounds, alike = gold.bounds, pairing.alike
    table = np.array([(t.start, t.stop, s.start, s.stop) for t, s, _ in pairs], np.intp)
    table = np.append(table, np.c_[alike, alike + 1, alike, alike + 1])
    first, last, at, stop = table.reshape(-1, 4).T
    group = np.full(len(forest), -1)  # the pair that each tree is in
    group[ranges(first, last - first)] = np.repeat(np.arange(len(first)), last - first)
    kept = (group[forest.sentences] >= 0) & ~pairing.marks
    offsets = forest.bounds.tolist()
    kept[[offsets[p.trees.start] + place for p in pairs for place in p.alignment.dropped]] = False
    names = set(wrappers)
    forest = forest.with_tokens(kept).unwrapped(s for s in forest.symbols if cut_label(s) in names)

    # Where each token starts and ends among all the gold's words, in half words.
    shifts = (bounds[at] - forest.bounds[first])[group[forest.sentences]]
    lefts = 2 * (np.arange(len(forest.words)) + shifts)
    rights, lacking = lefts + 2, 0
    for trees, sentences, alignment in pairs:
        if alignment.places:
            part = slice(forest.bounds[trees.start], forest.bounds[trees.stop])
            start, end = 2 * bounds[sentences.start], 2 * bounds[sentences.stop]
            lefts[part], rights[part] = np.array(alignment.places).T + start
            lacking += (rights[part] - lefts[part]).sum() < end - start
    is_word = (lefts % 2 == 0) & (rights - lefts == 2)
    tags = np.zeros(bounds[-1], np.intp)
    tags[lefts[is_word] // 2] = forest.tags[is_word]

    # A leaf with spaces that covers several gold words is a phrase whose words have no tags.
    leaves = np.flatnonzero(rights - lefts > 2)
    leaves = leaves[applied(lambda word: " " in word, forest.spellings[forest.words[leaves]])]
    labels = np.append(forest.tags[leaves], forest.labels)
    starts = np.append(lefts[leaves], lefts[forest.starts])
    ends = np.append(rights[leaves], rights[forest.ends - 1])
    # A root also covers the marks at the ends of its sentence that the tree lacks.
    own = group[forest.owners]
    is_whole = forest.ends - forest.starts == forest.lengths[forest.owners]
    roots = np.flatnonzero(is_whole & (last - first == 1)[own])
    starts[len(leaves) + roots] = 2 * bounds[at[own[roots]]]
    ends[len(leaves) + roots] = 2 * bounds[stop[own[roots]]]

    inexact, starts, ends = (starts | ends) % 2 == 1, starts // 2, (ends + 1) // 2
    owners = gold.sentences[starts]
    is_phrase = ~inexact | (ends - starts > 1)  # what lies inside one gold word is none
    inexact, ends = inexact | (ends > bounds[owners + 1]), np.minimum(ends, bounds[owners + 1])
    order = np.argsort(ends * (bounds[-1] + 1) - starts, kind="stable")
    order = order[is_phrase[order]]
    columns = gold.words, tags, bounds, labels, starts, ends, owners
    moved = Forest(gold.spellings, forest.symbols, *columns).with_phrases(order)

    failed, missing = np.zeros(len(gold), bool), np.ones(len(gold), bool)
    failed[list(pairing.failed)] = True
    missing[ranges(at, stop - at)] = False
    # A Tree with no phrase and no tag is how a failure is held in memory.
    bare = (np.bincount(moved.owners, minlength=len(gold)) == 0) & (moved.lengths > 1)
    failed |= bare & ~missing & (moved.per_tree(tags > 0) == 0)
    cut_from, cut_to = lefts[~is_word] // 2, (rights[~is_word] + 1) // 2
    regrouped = last - first + stop - at > 2
    counts = {
        "failed parses, which score 0": failed.sum(),
        "sentences with masked or respelt words": sum(pair.alignment.respelt for pair in pairs),
        "sentences that lack a mark which the gold counts as a word": lacking,
        "gold words that the parser cut differently": len({*ranges(cut_from, cut_to - cut_from)}),
        "gold sentences that the parser broke differently": (stop - at)[regrouped].sum(),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if pairing.by == "length":
        notes.append("the trees are aligned by length alone, so their words are not checked.")
    if pairing.reordered:
        notes.append("the trees are in another order than the gold, and were matched by words.")
    notes = [f"{pairing.origin.place(0)}: {note}" for note in notes]
    return Aligned(moved, inexact[order], failed, missing & ~failed, pairing.trivial, notes)


def _words_of(gold: Corpus) -> set[str]:
    return set(gold.forest.spellings[np.flatnonzero(np.bincount(gold.forest.words))])


def _refuse_two_sets(origin: Origin) -> None:
    """Trees under a heading for the gold, or in two columns, need a key to choose among them."""
    headings = sorted(origin.headings)
    is_twofold = sum(map(str.isdecimal, headings)) > 1 or any(map(GOLD_NAME.fullmatch, headings))
    if is_twofold and not origin.key:
        cause = f"it has trees under the headings or columns {', '.join(headings)}"
        raise origin.error(0, cause, "Name that of the predictions with --pred-key")


def read_run(
    run: Run, reading: Reading, gold: Corpus | None = None
) -> tuple[Origin, list[int], Forest]:
    """A run's trees as they are written, and the line of each."""
    is_file = isinstance(run, str | PathLike)
    name, unit = (str(run), "line") if is_file else ("predictions", "item")
    place = lambda line: f"{name}, {unit} {line}" if line else name  # noqa: E731
    known = cache(lambda: {word.lower() for word in _words_of(gold)} if gold else ())
    origin = Origin(place, reading.pred_key, bool(reading.invalid), known)
    try:
        if not isinstance(run, str | PathLike):
            return origin, *read_items(_with_spans_as_trees(list(run), gold), origin)
        blocks = list(read_blocks(name, reading.encoding))
        if not any(map(str.strip, blocks)):
            raise located(name, None, "the file is empty", "Give a tree for each sentence")
        if JSON_START.match(blocks[0]):
            expected = len(gold) if gold else 2  # all that matters is whether it is just one
            return origin, *read_json_trees("".join(blocks), Path(run), reading, expected, known)
        lines, forest = read_forest(["".join(blocks)] if origin.lenient else blocks, origin)
        if not lines:
            detect_format(Path(run), blocks[0])  # which may say what the file looks like
        _refuse_two_sets(origin)
        return origin, lines, forest
    except InputError as error:
        if f", {unit} " not in str(error) or "--encoding" in str(error):
            raise
        remedy = "To go on past broken trees, add --invalid fail or --invalid skip."
        raise InputError(f"{error} {remedy}") from None


def _with_spans_as_trees(items: list, gold: Corpus | None) -> list:
    """Lists of half-open spans become trees over their sentences' cleaned words."""
    places = [at for at, each in enumerate(items) if not _is_written(each)]
    if gold is None or not places:
        return items
    if len(items) != len(gold):
        raise InputError(
            f"There are {len(items):,} predicted trees for the {len(gold):,} sentences of "
            f"{gold.name}. Give one list of spans for each sentence, in order."
        )
    remedy = "Write (start, end) for words[start:end], without punctuation, and include the root"
    reaches_an_end, sentences = any(map(is_tree, filter(_is_written, items))), list(gold)
    for at in places:
        try:
            phrases = list(map(_as_phrase, items[at]))
            items[at] = tree_of_spans(sentences[at].words, phrases)
        except ValueError as error:
            raise located(f"Sentence {sentences[at].id}", None, str(error), remedy) from None
        reaches_an_end |= any(each.end == len(sentences[at].words) for each in phrases)
    if not reaches_an_end:
        cause = "No span reaches its sentence's end, as if ends were inclusive"
        raise InputError(f"{cause}. {remedy}.")
    return items


def _is_written(item: Any) -> bool:
    """Whether an item is a tree or stands for a missing one, and so is no list of spans."""
    return isinstance(item, str | Tree | None) or hasattr(item, "pformat")


def _as_phrase(span: Any) -> Phrase:
    """A phrase from ``(start, end)``, with a label anywhere among the two."""
    parts = list(span) if isinstance(span, Iterable) else []
    if len(ends := [int(each) for each in parts if isinstance(each, Integral)]) != 2:
        raise ValueError(f"{span!r} is no span")
    return Phrase(next((each for each in parts if isinstance(each, str)), ""), *ends)
