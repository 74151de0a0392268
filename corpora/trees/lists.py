"""Trees as a notebook or JSON holds them: ours, NLTK's, bracket strings, or lists of spans."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from corpora.trees.bracket_reader import read_each
from corpora.trees.brackets import unescape
from corpora.trees.finding import Source, with_round_brackets
from corpora.trees.tree import Phrase, Tree


def is_tree(item: Any) -> bool:
    """Whether ``item`` is one tree in any of these forms, and not a file, a sentence or a run.

    >>> [is_tree(each) for each in ("(a (b c))", "(a) or (b).txt", [(0, 2)], [[(0, 2)]], ["a"])]
    [True, False, True, False, False]
    """
    if isinstance(item, str):
        text = with_round_brackets(item).strip()
        return text.startswith("(") and text.endswith(")")
    if isinstance(item, Tree) or hasattr(item, "pformat"):
        return True
    first = next(iter(item), None) if isinstance(item, Iterable) else None
    return isinstance(first, Iterable) and any(isinstance(each, Integral) for each in first)


def as_trees(
    items: Sequence[Any], source: Source, notation: str | None = None
) -> list[tuple[int, Tree]]:
    """The trees among some items, each with its item's number from 1."""
    texts = [item if isinstance(item, str) else "" for item in items]
    written = read_each(texts, source, notation)
    found = []
    for number, (item, trees) in enumerate(zip(items, written, strict=True), 1):
        if hasattr(item, "pformat"):
            from corpora.trees.nltk_trees import from_nltk

            item = from_nltk(item)
            item = Tree(tuple(map(unescape, item.words)), item.tags, item.phrases)
        found += [(number, tree) for tree in ([item] if isinstance(item, Tree) else trees)]
    return found


def tree_of_spans(
    words: Sequence[str], phrases: Iterable[Phrase], tags: Sequence[str] = ()
) -> Tree:
    """The tree with these half-open phrases, and a root. Raises ValueError if they make none."""
    size, around = len(words), [(0, len(words))]
    closing = sorted(phrases, key=lambda each: (each.end, -each.start))
    for _, start, end in sorted(closing, key=lambda each: (each.start, -each.end)):
        if not 0 <= start < end <= size:
            raise ValueError(f"the span over words[{start}:{end}] does not fit {size} words")
        while around[-1][1] <= start:
            around.pop()
        if end > around[-1][1]:
            raise ValueError(f"words[{start}:{end}] cross words[{around[-1][0]}:{around[-1][1]}]")
        around.append((start, end))
    if (size > 1 or not any(tags)) and size and (not closing or closing[-1][1:] != (0, size)):
        closing.append(Phrase("", 0, size))
    return Tree(tuple(words), tuple(tags) or ("",) * size, tuple(closing))


def as_phrase(span: Any) -> Phrase:
    """A phrase from ``(start, end)``, with a label anywhere among the two."""
    parts = list(span) if isinstance(span, Iterable) else []
    if len(ends := [int(each) for each in parts if isinstance(each, Integral)]) != 2:
        raise ValueError(f"{span!r} is no span")
    return Phrase(next((each for each in parts if isinstance(each, str)), ""), *ends)
