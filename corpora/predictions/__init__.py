"""Any parser's output, aligned with the gold sentences."""

import logging
from collections.abc import Sequence
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import Any

from corpora.predictions.files import readings
from corpora.predictions.fitting import find_places, find_words, lay_over
from corpora.predictions.pairing import (
    Misfit,
    Pairs,
    Prediction,
    may_be_omitted,
    mismatch,
    pair_in_order,
)
from corpora.predictions.reordering import pair_by_words
from corpora.predictions.spelling import matches, same_but_for_case
from corpora.support.errors import InputError, located
from corpora.support.garbage import paused_collector
from corpora.trees.cleaning import unwrap
from corpora.trees.corpus import Corpus
from corpora.trees.lists import as_file, is_written, with_words
from corpora.trees.recognition import find_wrappers
from corpora.trees.tree import Phrase, Tree

logger = logging.getLogger(__name__)

#: What ``reading_options`` has set.
ALIGNMENT: ContextVar[str] = ContextVar("alignment", default="words")
_TREES_THAT_SHOW_WRAPPERS = 500


def check_alignment(align: str) -> str:
    """The name of a way to align, if there is one of that name."""
    if align not in ("words", "length"):
        raise InputError(f"There is no alignment {align!r}. Choose words or length.")
    return align


@paused_collector()
def read_predictions(
    path: str | PathLike[str] | Sequence[Any],
    gold: Corpus,
    *,
    align: str | None = None,
    notes: list[str] | None = None,
) -> list[Tree]:
    """A predicted tree for each gold sentence, over exactly its cleaned words.

    Labels stay whole. A failed parse gives a tree with no phrases.

    Args:
        path: A file, whose trees may come in any order, keep or omit punctuation and one-word
            sentences, and respell words; a list of ``nltk.Tree`` or of bracket strings is read
            likewise. Or for each sentence in order, a ``Tree`` or a list of half-open spans.
        gold: The corpus that was parsed.
        align: ``words``, the default, under which a changed word is an error; or ``length``,
            which takes the trees in order and compares only their numbers of tokens.
        notes: Takes the notes on what aligning did. Without it they are logged.
    """
    by_length = check_alignment(align or ALIGNMENT.get()) == "length"
    if not isinstance(path, str | PathLike) and any(map(is_written, path)):
        with as_file(path, "predictions") as file:
            own: list[str] = []
            trees = read_predictions(file, gold, align=align, notes=own)
        for note in own:
            (logger.info if notes is None else notes.append)(note.replace(str(file), file.name))
        return trees
    if not isinstance(path, str | PathLike):
        return _checked(path, gold, by_length)
    predictions, pairs = _paired(Path(path), gold, by_length)
    trees = []
    for at, sentence in enumerate(gold):
        if at in pairs:
            trees.append(lay_over(pairs[at][0].tree, sentence, pairs[at][1]))
        else:
            root = (Phrase("", 0, len(sentence.words)),) if may_be_omitted(sentence) else ()
            trees.append(Tree(sentence.words, ("",) * len(sentence.words), root))
    wrappers = (*gold.language.wrappers, *find_wrappers(trees[:_TREES_THAT_SHOW_WRAPPERS]))
    for note in _notes(predictions, pairs, gold, by_length):
        (logger.info if notes is None else notes.append)(f"{path}: {note}")
    for at in pairs:
        tree = trees[at]
        if (phrases := unwrap(tree.phrases, len(tree.words), wrappers)) is not tree.phrases:
            trees[at] = Tree(tree.words, tree.tags, phrases)
    return trees


def _paired(path: Path, gold: Corpus, by_length: bool) -> tuple[list[Prediction], Pairs]:
    """The first reading of a file that fits the gold; or else the error of the likeliest."""
    errors = []
    try:
        for predictions in readings(path):
            if not any(each.tree.words for each in predictions):
                errors.append(located(path, None, "it holds no parse", "Parse the corpus again"))
                continue
            pairs = pair_in_order(predictions, gold, find_places if by_length else find_words)
            try:
                if isinstance(pairs, Misfit) and by_length:
                    raise mismatch(path, gold, pairs, len(predictions), by_length=True)
                if isinstance(pairs, Misfit):
                    pairs = pair_by_words(predictions, gold, path, pairs)
                return predictions, pairs
            except InputError as error:
                errors.append(error)
    except InputError as error:
        errors.append(error)
    raise errors[0]


def _notes(predictions: list[Prediction], pairs: Pairs, gold: Corpus, by_length: bool) -> list[str]:
    found = [(pairs[at], gold.sentences[at].words) for at in sorted(pairs)]
    lines = [prediction.line for (prediction, _), _ in found]
    lacking = respelt = 0
    for ((_, tree), places), words in found:
        if isinstance(places, range):
            respelt += not same_but_for_case(tree.words, words)
        elif None in places:
            lacking += 1
        else:
            respelt += not same_but_for_case([tree.words[at or 0] for at in places], words)
    counts = {
        "failed parses, which are scored as trees with no phrases": sum(
            not each.tree.words for each in predictions
        ),
        "sentences with masked or respelt words": 0 if by_length else respelt,
        "sentences that lack a mark which the gold counts as a word": lacking,
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if by_length:
        notes.append("the trees are aligned by length alone, so their words are not checked.")
    if lines != sorted(lines):
        notes.append("the trees are in another order than the gold, and were matched by words.")
    return notes


def _checked(trees: Sequence[Any], gold: Corpus, by_length: bool) -> list[Tree]:
    if len(trees) != len(gold):
        raise InputError(
            f"There are {len(trees):,} predicted trees for the {len(gold):,} sentences of "
            f"{gold.name}. Give one tree for each sentence, in order."
        )
    trees = with_words(trees, gold.sentences)
    for tree, sentence in zip(trees, gold, strict=True):
        words = sentence.words
        same = by_length or tree.words == words or all(map(matches, tree.words, words))
        if not same or len(tree.words) != len(words):
            raise InputError(
                f"A predicted tree has other words than sentence {sentence.id} of {gold.name}.\n"
                f"  gold:      {' '.join(words)}\n  predicted: {' '.join(tree.words)}\n"
                "Parse the corpus's cleaned sentences, or pass a file, which is aligned by words."
            )
    return list(trees)
