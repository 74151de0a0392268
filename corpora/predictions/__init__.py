"""Any parser's output, aligned with the gold sentences."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from corpora.formats import detect_format
from corpora.formats.json_trees import JSON_START, read_json_trees
from corpora.predictions.pairing import Pairing, is_trivial
from corpora.predictions.projection import Aligned, project
from corpora.support.decoding import read_blocks
from corpora.support.errors import InputError, located
from corpora.support.garbage import paused_collector
from corpora.trees.bracket_reader import read_forests
from corpora.trees.cleaning import EMPTY, token_kinds, with_cut_labels
from corpora.trees.corpus import Corpus
from corpora.trees.finding import GOLD_NAME, Source
from corpora.trees.forest import Forest, applied
from corpora.trees.language import AS_WRITTEN, GENERAL
from corpora.trees.lists import as_phrase, as_trees, is_tree, tree_of_spans
from corpora.trees.reading import Reading, resolved
from corpora.trees.tree import Tree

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


@paused_collector()
def align_run(
    run: Run,
    gold: Corpus,
    reading: Reading,
    needed: Sequence[bool] = (),
    respelt: Mapping[str, str] | None = None,
) -> Aligned:
    """A run over the gold's words, with those in ``respelt`` replaced.

    By default, trees are ``needed`` for all but trivial sentences.
    """
    source, lines, forest = read_run(run, reading, gold)
    if respelt:
        spellings = np.fromiter((respelt.get(each, each) for each in forest.spellings), object)
        forest = replace(forest, spellings=spellings)
    # The gold alone decides what is deleted, so a token that it has as a word stays for now.
    is_exact = gold.language.name == AS_WRITTEN.name
    rules = replace(
        GENERAL, empty=GENERAL.empty + gold.language.empty, metadata=gold.language.metadata
    )
    cut = with_cut_labels(forest, rules)
    empty, spelt = token_kinds(cut, rules) == EMPTY, set()
    if empty.any():
        spelt = {word for each in gold for word in each.words} & {
            *forest.spellings[forest.words[empty]]
        }
        empty &= ~applied(spelt.__contains__, forest.spellings)[forest.words]
    if not is_exact:
        forest = replace(forest, labels=forest.labels * (cut.labels > 0))
    forest = forest.with_tokens(~empty)
    needed = needed or [not is_trivial(each) for each in gold]
    by = reading.align or ("words" if any(each.tree for each in gold) else "characters")
    pairing = Pairing(forest, lines, gold, needed, source, by, spelt)
    pairing.pair()
    if not pairing.pairs and any(needed):
        raise InputError(f"{source.place(0)}: it holds no parse of {gold.name}. Parse that again.")
    return project(pairing, () if is_exact else GENERAL.wrappers + gold.language.wrappers)


def _refuse_two_sets(source: Source) -> None:
    """Trees under a heading for the gold, or in two columns, need a key to choose among them."""
    headings = sorted(source.headings)
    is_twofold = sum(map(str.isdecimal, headings)) > 1 or any(map(GOLD_NAME.fullmatch, headings))
    if is_twofold and not source.key:
        cause = f"it has trees under the headings or columns {', '.join(headings)}"
        raise source.error(0, cause, "Name that of the predictions with --pred-key")


def read_run(
    run: Run, reading: Reading, gold: Corpus | None = None
) -> tuple[Source, list[int], Forest]:
    """A run's trees as they are written, and the line of each."""
    is_file = isinstance(run, str | PathLike)
    name, unit = (str(run), "line") if is_file else ("predictions", "item")
    place = lambda line: f"{name}, {unit} {line}" if line else name  # noqa: E731
    known = cache(lambda: {word.lower() for each in gold or () for word in each.words})
    source = Source(place, reading.pred_key, bool(reading.invalid), known)
    try:
        if not isinstance(run, str | PathLike):
            found = as_trees(_with_spans_as_trees(list(run), gold), source)
        elif not (blocks := list(read_blocks(name, reading.encoding))) or not any(
            map(str.strip, blocks)
        ):
            raise located(name, None, "the file is empty", "Give a tree for each sentence")
        elif JSON_START.match(blocks[0]):
            found = read_json_trees("".join(blocks), Path(run), reading, len(gold or "  "), known)
        else:
            whole = ["".join(blocks)] if source.lenient else blocks
            if not (parts := list(read_forests(whole, source))):
                detect_format(Path(run), blocks[0])  # which may say what the file looks like
            _refuse_two_sets(source)
            lines = np.concatenate([np.empty(0, int), *(each for each, _ in parts)]).tolist()
            return source, lines, Forest.joined([forest for _, forest in parts])
    except InputError as error:
        if f", {unit} " not in str(error) or "--encoding" in str(error):
            raise
        remedy = "To go on past broken trees, add --invalid fail or --invalid skip."
        raise InputError(f"{error} {remedy}") from None
    return source, [line for line, _ in found], Forest.of([tree for _, tree in found])


def _with_spans_as_trees(items: list, gold: Corpus | None) -> list:
    """Lists of half-open spans become trees over their sentences' cleaned words."""
    are_spans = [
        not (isinstance(each, str | Tree | None) or hasattr(each, "pformat")) for each in items
    ]
    if gold is None or not any(are_spans):
        return items
    if len(items) != len(gold):
        raise InputError(
            f"There are {len(items):,} predicted trees for the {len(gold):,} sentences of "
            f"{gold.name}. Give one list of spans for each sentence, in order."
        )
    remedy = "Write (start, end) for words[start:end], without punctuation, and include the root"
    trees, reaches_an_end = (
        [],
        any(is_tree(each) for each, spans in zip(items, are_spans, strict=True) if not spans),
    )
    for item, sentence, is_spans in zip(items, gold, are_spans, strict=True):
        try:
            phrases = [*map(as_phrase, item)] if is_spans else []
            trees.append(tree_of_spans(sentence.words, phrases) if is_spans else item)
        except ValueError as error:
            raise located(f"Sentence {sentence.id}", None, str(error), remedy) from None
        reaches_an_end |= any(each.end == len(sentence.words) for each in phrases)
    if not reaches_an_end:
        raise InputError(
            f"No span reaches its sentence's end, as if ends were inclusive. {remedy}."
        )
    return trees
