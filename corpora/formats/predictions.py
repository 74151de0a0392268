"""Any parser's output, aligned with the gold sentences by their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path

from corpora.formats.spans import parse_row
from corpora.support.decoding import read_blocks, split_lines
from corpora.support.errors import InputError, located
from corpora.support.garbage import paused_collector
from corpora.trees.brackets import looks_labelled, parse_trees
from corpora.trees.cleaning import is_punctuation, keep_words, with_punctuation
from corpora.trees.corpus import Corpus, Sentence
from corpora.trees.language import PENN
from corpora.trees.tree import Phrase, Tree
from corpora.trees.vocabulary import UNKNOWN, normalise

_RESPELLINGS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_RESPELLINGS |= {"\\/": "/", "\\*": "*", "\N{NO-BREAK SPACE}": " ", "’": "'"}
_RESPELT = re.compile("|".join(map(re.escape, _RESPELLINGS)))


@paused_collector()
def read_predictions(path: str | PathLike[str] | Sequence[Tree], gold: Corpus) -> list[Tree]:
    """A predicted tree for each sentence of ``gold``, over exactly its cleaned words.

    ``path`` is a file, or the trees themselves. A file may keep or omit punctuation and one-word
    sentences, and may be lower-cased or hold ``N`` and ``<unk>``. Its labels stay whole.
    """
    if not isinstance(path, str | PathLike):
        return _checked(path, gold)
    path = Path(path)
    text = "".join(read_blocks(path))
    if not text.strip():
        raise located(path, None, "the file is empty", "Give one predicted tree for each sentence")
    if text.lstrip().startswith("["):
        rows = ((n, line) for n, line in enumerate(split_lines(text), 1) if line.strip())
        return _align(((n, parse_row(row, path, n, predicted=True)) for n, row in rows), gold, path)
    labelled = looks_labelled(text)
    try:
        return _align(parse_trees([text], path, labelled=labelled), gold, path)
    except InputError as error:
        # "(a (red bus))" has two readings, and only the gold words can tell which is meant.
        try:
            return _align(parse_trees([text], path, labelled=not labelled), gold, path)
        except InputError:
            raise error from None


def _checked(trees: Sequence[Tree], gold: Corpus) -> list[Tree]:
    if len(trees) != len(gold):
        raise InputError(
            f"There are {len(trees):,} predicted trees for the {len(gold):,} sentences of "
            f"{gold.name}. Give one tree for each sentence, in order."
        )
    for tree, sentence in zip(trees, gold, strict=True):
        words = sentence.words
        if len(tree.words) != len(words) or not all(map(_same_word, tree.words, words)):
            raise InputError(
                f"A predicted tree has other words than sentence {sentence.id} of {gold.name}.\n"
                f"  gold:      {' '.join(sentence.words)}\n  predicted: {' '.join(tree.words)}\n"
                "Parse the corpus's cleaned sentences, or pass a file, which is aligned by words."
            )
    return list(trees)


def _same_word(ours: str, theirs: str) -> bool:
    return ours == theirs or _matches(ours, theirs) or normalise(ours) == normalise(theirs)


def _align(predicted: Iterator[tuple[int, Tree]], gold: Corpus, path: str | Path) -> list[Tree]:
    sentences = gold.sentences
    trees: list[Tree] = []
    for line, tree in predicted:
        first = at = len(trees)
        fitted = None
        while at < len(sentences):
            fitted = _fit(tree, sentences[at])
            if fitted or len(sentences[at].words) > 1:
                break
            at += 1
        real_words = sum(not _is_extra(*leaf) for leaf in zip(tree.words, tree.tags, strict=True))
        if fitted:
            trees += chain(map(_lone_word, sentences[first:at]), [fitted])
        elif real_words and first == len(sentences):
            cause = f"this tree is beyond the {len(sentences):,} sentences of {gold.name}"
            raise located(path, line, cause, "Check that the gold is the corpus that was parsed")
        elif real_words:
            expected = first if real_words == 1 or at == len(sentences) else at
            raise _mismatch(path, line, tree, gold, expected)
    rest = sentences[len(trees) :]
    if missing := next((each for each in rest if len(each.words) > 1), None):
        cause = (
            f"it ends after {len(trees):,} of the {len(sentences):,} sentences of {gold.name}, "
            f"with no tree for {' '.join(missing.words)!r}"
        )
        raise located(path, None, cause, "Parse the whole corpus, or name the part that was parsed")
    return [*trees, *map(_lone_word, rest)]


def _lone_word(sentence: Sentence) -> Tree:
    return Tree(sentence.words, ("",), (Phrase("", 0, 1),))


def _mismatch(path: str | Path, line: int, tree: Tree, gold: Corpus, index: int) -> InputError:
    sentence = gold.sentences[index]
    return InputError(
        f"{path}, line {line}: the words differ from sentence {index + 1:,} of {gold.name} "
        f"({sentence.id}).\n"
        f"  gold:      {' '.join(sentence.words)}\n"
        f"  predicted: {' '.join(tree.words)}\n"
        "Parse the gold corpus's own tokens, in its order."
    )


def _spelling(word: str) -> str:
    return _RESPELT.sub(lambda match: _RESPELLINGS[match[0]], word.lower())


def _matches(predicted: str, gold: str) -> bool:
    if predicted == gold or predicted.lower() == UNKNOWN:
        return True
    return _spelling(predicted) in (_spelling(gold), _spelling(normalise(gold)))


def _is_extra(word: str, tag: str) -> bool:
    """Whether a predicted token could be one that cleaning dropped."""
    return tag in PENN.punctuation + PENN.empty or word == "$" or is_punctuation(_spelling(word))


def _fit(tree: Tree, sentence: Sentence) -> Tree | None:
    """The tree over the gold's words; None if it is another sentence's."""
    visible = [at for at, tag in enumerate(tree.tags) if tag not in PENN.empty]
    places = _find_words(tree, visible, sentence)
    if places is None:
        return None
    kept = set(places)
    fitted = keep_words(tree, [at in kept for at in range(len(tree.words))], PENN)
    return replace(fitted, words=sentence.words)


def _find_words(tree: Tree, visible: Sequence[int], sentence: Sentence) -> Sequence[int] | None:
    """Where each gold word stands among the predicted tokens."""
    words = sentence.words
    if len(visible) == len(words) + len(sentence.punctuation):
        # With all its punctuation a token's place is known, even if it is spelt <unk>.
        places = [visible[at] for at in with_punctuation(sentence)[1]]
        marks = {mark for _, mark in sentence.punctuation}
        if all(
            _matches(tree.words[at], word) for at, word in zip(places, words, strict=True)
        ) and all(
            _is_extra(tree.words[at], tree.tags[at])
            or any(_matches(tree.words[at], mark) for mark in marks)
            for at in set(visible) - set(places)
        ):
            return places
    places = []
    for at in visible:
        token, position = tree.words[at], len(places)
        if position < len(words) and _matches(token, words[position]):
            places.append(at)
        elif not _is_extra(token, tree.tags[at]) and not any(
            where == position and _matches(token, mark) for where, mark in sentence.punctuation
        ):
            return None
    return places if len(places) == len(words) else None
