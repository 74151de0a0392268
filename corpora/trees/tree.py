"""Constituency trees, held flat so that no operation on them needs recursion."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple


class Phrase(NamedTuple):
    """A bracket over ``words[start:end]``. An unlabelled bracket has the label ``""``."""

    label: str
    start: int
    end: int


#: Makes a phrase. Equal ones are shared, which is quicker and takes far less memory.
phrase = lru_cache(1 << 17)(Phrase)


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
        from corpora.trees.brackets import write_brackets

        return write_brackets(self)

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def _repr_svg_(self) -> str | None:
        """The picture that a notebook shows."""
        from nltk.tree import TreePrettyPrinter

        from corpora.trees.nltk_trees import to_nltk

        return TreePrettyPrinter(to_nltk(self)).svg() if self.words else None


def have_labels(trees: Iterable[Tree]) -> bool:
    """Whether phrases have a treebank's labels, and not one for all or a grammar's numbers."""
    labels = {phrase.label for tree in trees for phrase in tree.phrases}
    return sum(label.isalpha() for label in labels - {"X"}) > 1
