"""Pairing predicted trees with gold sentences in the gold's order."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from corpora.predictions.fitting import Places, visible_tokens
from corpora.predictions.spelling import is_extra, is_stray
from corpora.support.errors import InputError, located
from corpora.trees.corpus import Corpus, Sentence
from corpora.trees.language import Language
from corpora.trees.tree import Tree

Finder = Callable[[Tree, Sentence, Language], Places | None]


class Prediction(NamedTuple):
    """A tree as its file has it. A failed parse has no words."""

    line: int
    tree: Tree


#: For each gold sentence that has one, its prediction and where its words are in that.
Pairs = dict[int, tuple[Prediction, Places]]


class Misfit(NamedTuple):
    """Where a file stops following the gold: at a prediction, or at its end."""

    prediction: Prediction | None
    sentence: int


def may_be_omitted(sentence: Sentence) -> bool:
    """Parsers skip sentences of one word, and may not count a stray mark as a word."""
    return len(sentence.words) < 2 or (
        len(sentence.words) == 2 and any(map(is_stray, sentence.words))
    )


def pair_in_order(predictions: Sequence[Prediction], gold: Corpus, find: Finder) -> Pairs | Misfit:
    """Pair trees and sentences in turn, past omitted sentences and trees of mere punctuation."""
    sentences, language = gold.sentences, gold.language
    complete = len(predictions) == len(sentences)
    pairs: Pairs = {}
    first = 0
    for prediction in predictions:
        tree, at, places = prediction.tree, first, None
        while at < len(sentences):
            places = find(tree, sentences[at], language) if tree.words else None
            if places or not may_be_omitted(sentences[at]) or (complete and not tree.words):
                break
            at += 1
        if places:
            pairs[at] = prediction, places
        if places or not tree.words:
            first = min(at + 1, len(sentences))
        elif words := count_tokens(tree, language):
            return Misfit(prediction, first if words == 1 or at == len(sentences) else at)
    rest = range(first, len(sentences))
    missing = next((at for at in rest if not may_be_omitted(sentences[at])), None)
    return pairs if missing is None else Misfit(None, missing)


def count_tokens(tree: Tree, language: Language) -> int:
    """How many of a tree's tokens are surely words."""
    return sum(not is_extra(tree.words[at]) for at in visible_tokens(tree, language))


def mismatch(
    path: Path, gold: Corpus, misfit: Misfit, trees: int = 0, *, by_length: bool = False
) -> InputError:
    """The error for a misfit, with both sentences."""
    whole = f"the {len(gold):,} sentences of {gold.name}"
    if misfit.prediction is None:
        words = " ".join(gold.sentences[misfit.sentence].words)
        cause = f"it ends after {trees:,} of {whole}, with no tree for {words!r}"
        return located(
            path, None, cause, "Parse the whole corpus, or name the part that was parsed"
        )
    line, tree = misfit.prediction
    if misfit.sentence == len(gold):
        remedy = "Check that the gold is the corpus that was parsed"
        return located(path, line, f"this tree is beyond {whole}", remedy)
    sentence = gold.sentences[misfit.sentence]
    hint = "" if by_length else " If the parser only respells them, add --align length."
    return InputError(
        f"{path}, line {line}: the words differ from sentence {misfit.sentence + 1:,} of "
        f"{gold.name} ({sentence.id}).\n"
        f"  gold:      {' '.join(sentence.words)}\n"
        f"  predicted: {' '.join(tree.words)}\n"
        f"Parse the gold corpus's own tokens.{hint}"
    )
