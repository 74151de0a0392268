"""Trees as a notebook holds them: ours, NLTK's, bracket strings, or lists of spans."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.trees.brackets import write_brackets
from corpora.trees.corpus import Sentence
from corpora.trees.tree import Phrase, Tree


def is_tree(item: Any) -> bool:
    """Whether ``item`` is one tree in any of these forms, and not a file, a sentence or a run.

    >>> [is_tree(each) for each in ("(a (b c))", "(a) or (b).txt", [(0, 2)], [[(0, 2)]], ["a"])]
    [True, False, True, False, False]
    """
    return isinstance(item, Tree) or is_written(item) or _is_spans(item)


def is_written(item: Any) -> bool:
    """Whether ``item`` is an ``nltk.Tree`` or a string of brackets, which a file could hold too."""
    if isinstance(item, str):
        return item.lstrip().startswith("(") and item.rstrip().endswith(")")
    return hasattr(item, "pformat")


def _is_spans(item: Any) -> bool:
    first = (
        None if isinstance(item, str) or not isinstance(item, Iterable) else next(iter(item), None)
    )
    return isinstance(first, Iterable) and any(isinstance(each, Integral) for each in first)


@contextmanager
def as_file(trees: Sequence[Any], name: str) -> Iterator[Path]:
    """The trees as the lines of a file, so that they are cleaned and aligned as a file's are."""
    from corpora.trees.nltk_trees import from_nltk

    lines = []
    for number, tree in enumerate(trees, 1):
        if not (isinstance(tree, Tree) or is_written(tree)):
            raise InputError(f"Item {number} of the {name} is no tree with words. Give only trees.")
        tree = tree if isinstance(tree, str | Tree) else from_nltk(tree)
        lines.append(" ".join(tree.split()) if isinstance(tree, str) else write_brackets(tree))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        try:
            yield path
        except InputError as error:
            message = str(error).replace(f"{path}, line", f"{name}, item")
            raise InputError(message.replace(str(path), name)) from None


def with_words(trees: Sequence[Any], sentences: Sequence[Sentence]) -> list[Tree]:
    """Our trees as they are, and span lists over their sentences' words, if all of them nest."""
    made, reaches_an_end = [], False
    for tree, sentence in zip(trees, sentences, strict=True):
        size = len(tree.words if isinstance(tree, Tree) else sentence.words)
        phrases = (
            tree.phrases if isinstance(tree, Tree) else [_phrase(each, sentence) for each in tree]
        )
        _check_nesting(phrases, size, sentence)
        reaches_an_end |= isinstance(tree, Tree) or any(each.end == size for each in phrases)
        if not isinstance(tree, Tree):
            root = [] if (0, size) in (each[1:] for each in phrases) else [Phrase("", 0, size)]
            closing = sorted([*phrases, *root], key=lambda each: (each.end, -each.start))
            tree = Tree(sentence.words, ("",) * size, tuple(closing))
        made.append(tree)
    if not reaches_an_end:
        raise InputError(
            "No span reaches the end of its sentence, as if the ends were inclusive. Write "
            "(start, end) for words[start:end], and include the span of the whole sentence."
        )
    return made


def _phrase(span: Any, sentence: Sentence) -> Phrase:
    parts = list(span) if isinstance(span, Iterable) else []
    ends = [int(each) for each in parts if isinstance(each, Integral)]
    if len(ends) != 2:
        raise InputError(f"{span!r} is no span of sentence {sentence.id}. Write (start, end).")
    return Phrase(next((each for each in parts if isinstance(each, str)), ""), *ends)


def _check_nesting(phrases: Iterable[Phrase], size: int, sentence: Sentence) -> None:
    around = [(0, size)]
    for _, start, end in sorted(phrases, key=lambda each: (each.start, -each.end)):
        if not 0 <= start < end <= size:
            raise InputError(
                f"The span {(start, end)} does not fit the {size} words of sentence {sentence.id}. "
                "Write (start, end) for words[start:end], counting without punctuation."
            )
        while around[-1][1] <= start:
            around.pop()
        if end > around[-1][1]:
            raise InputError(
                f"The spans {around[-1]} and {(start, end)} of sentence {sentence.id} cross, "
                "so they are no tree. Keep one of them."
            )
        around.append((start, end))
