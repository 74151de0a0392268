"""What every reader yields."""

from typing import NamedTuple

from corpora.trees.tree import Tree


class Entry(NamedTuple):
    """One sentence as its file has it: raw text, or tokens with whatever tags and phrases.

    If ``parsed``, it is a tree, which a string writes in brackets. Few formats know an ``id``, a
    genre or a split. ``failed`` marks a sentence that a parser was given and found no tree for.
    """

    line: int | None
    content: str | Tree
    parsed: bool = False
    image: str | None = None
    id: str | None = None
    genre: str | None = None
    split: str | None = None
    failed: bool = False
