"""Any parser's output, aligned with the gold sentences."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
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
from corpora.predictions.projection import Aligned, project
from corpora.support.decoding import read_blocks
from corpora.support.errors import InputError, located
from corpora.trees.bracket_reader import is_tree, read_forest, read_items
from corpora.trees.cleaning import EMPTY, token_kinds, with_cut_labels
from corpora.trees.corpus import Corpus
from corpora.trees.finding import GOLD_NAME, Origin
from corpora.trees.forest import Forest, applied
from corpora.trees.language import AS_WRITTEN, GENERAL
from corpora.trees.reading import Reading, resolved
from corpora.trees.tree import Phrase, Tree, tree_of_spans

logger = logging.getLogger(__name__)

#: A file, or a tree in any form for each sentence.
Run = str | PathLike[str] | Sequence[Any]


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
    return project(pairing, () if is_exact else GENERAL.wrappers + own.wrappers)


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
