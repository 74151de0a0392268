"""What every reader yields."""

from typing import NamedTuple

from corpora.trees.tree import Tree


class Entry(NamedTuple):
    """One sentence as its file has it: raw text, or tokens with whatever tags and phrases.

    ``parsed`` tells a tree from tokens alone. Few formats know an ``id``, a genre or a split.
    ``failed`` marks a sentence that a parser was given and found no tree for, and ``cleaned``
    tokens that are all words.
    """

    line: int | None
    content: str | Tree
    parsed: bool = False
    image: str | None = None
    id: str | None = None
    genre: str | None = None
    split: str | None = None
    failed: bool = False
    cleaned: bool = False
