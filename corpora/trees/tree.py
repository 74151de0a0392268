"""Constituency trees, held flat so that no operation on them needs recursion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from corpora.trees.spelling import SPACES, escape, unescape

if TYPE_CHECKING:
    import nltk

NO_TAG = "_"
FAILURE = "(())"


class Phrase(NamedTuple):
    """A bracket over ``words[start:end]``. An unlabelled bracket has the label ``""``."""

    label: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Tree:
    """Words, one tag for each (``""`` if untagged), and the phrases above the tags.

    Phrases are in closing order: children before their parent, so the root is last.
    """

    words: tuple[str, ...]
    tags: tuple[str, ...]
    phrases: tuple[Phrase, ...]

    @property
    def has_root(self) -> bool:
        """Whether a phrase covers every word. A lone word may stand under its tag alone."""
        return bool(self.phrases) and self.phrases[-1][1:] == (0, len(self.words))

    @property
    def failed(self) -> bool:
        """Whether this stands for a sentence of several words that a parser gave no tree."""
        return len(self.words) > 1 and not self.phrases and not any(self.tags)

    def __str__(self) -> str:
        return write_brackets(self)

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def _repr_svg_(self) -> str | None:
        """The picture that a notebook shows."""
        from nltk.tree import TreePrettyPrinter

        return TreePrettyPrinter(to_nltk(self)).svg() if self.words else None


def have_labels(trees: Iterable[Tree]) -> bool:
    """Whether phrases have a treebank's labels, and not one for all or a grammar's numbers."""
    labels = {phrase.label for tree in trees for phrase in tree.phrases}
    return sum(label.isalpha() for label in labels - {"X"}) > 1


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


def write_brackets(tree: Tree) -> str:
    """``tree`` on one line. With no label and no tag it is written as ``( ( a dog ) runs )``.

    >>> write_brackets(Tree(("a", "smile:)"), ("D", "N"), (Phrase("NP", 0, 2),)))
    '(NP (D a) (N smile:-RRB-))'
    """
    if tree.failed:
        return FAILURE
    leaves = words = [escape(SPACES.sub(" ", word)) for word in tree.words]
    spaced = any(len(word.split()) > 1 for word in words)
    labelled = spaced or any(tree.tags) or any(phrase.label for phrase in tree.phrases)
    if labelled:
        leaves = [
            f"({_symbol(tag) or NO_TAG} {word})" for tag, word in zip(tree.tags, words, strict=True)
        ]
    phrases = tree.phrases
    if not (labelled and len(words) == 1) and not tree.has_root:
        phrases = (*phrases, Phrase("", 0, len(words)))
    for label, start, end in phrases if words else ():
        leaves[start] = f"({_symbol(label)} {leaves[start]}"
        leaves[end - 1] += ")" if labelled else " )"
    return " ".join(leaves)


def _symbol(label: str) -> str:
    return "_".join(escape(label).split())


def untagged(tokens: Iterable[str]) -> Tree:
    """Tokens as a tree with no tags and no phrases, which is the form that cleaning takes."""
    words = tuple(unescape(stripped) for token in tokens if (stripped := token.strip()))
    return Tree(words, ("",) * len(words), ())


def to_nltk(tree: Tree) -> "nltk.Tree":
    """The same ``tree`` for NLTK. A word with no tag becomes a bare leaf."""
    import nltk

    nodes: list[Any] = [
        nltk.Tree(tag, [word]) if tag else word
        for word, tag in zip(tree.words, tree.tags, strict=True)
    ]
    for label, start, end in tree.phrases:
        children = [node for node in nodes[start:end] if node is not None]
        nodes[start:end] = [nltk.Tree(label, children), *[None] * (end - start - 1)]
    top = [node for node in nodes if node is not None]
    return top[0] if len(top) == 1 and isinstance(top[0], nltk.Tree) else nltk.Tree("", top)


def from_nltk(tree: "nltk.Tree") -> Tree:
    """The same ``tree``, uncleaned. A labelled node over a single string is a tagged word."""
    import nltk

    words: list[str] = []
    tags: list[str] = []
    phrases: list[Phrase] = []
    pending: list[tuple[Any, int | None]] = [(tree, None)]
    while pending:
        node, start = pending.pop()
        if start is not None:
            if start < len(words):
                phrases.append(Phrase(str(node.label()), start, len(words)))
        elif not isinstance(node, nltk.Tree):
            word, tag = node if isinstance(node, tuple) else (node, "")
            words.append(word)
            tags.append(tag)
        elif len(node) == 1 and isinstance(node[0], str) and node.label():
            words.append(node[0])
            tags.append(str(node.label()))
        else:
            pending.append((node, len(words)))
            pending += [(child, None) for child in reversed(node)]
    return Tree(tuple(words), tuple(tags), tuple(phrases))
