"""Conversion to and from ``nltk.Tree``, without recursion."""

from typing import Any

import nltk

from corpora.trees.tree import Phrase, Tree


def to_nltk(tree: Tree) -> nltk.Tree:
    """The same ``tree`` for NLTK. A word with no tag becomes a bare leaf."""
    nodes: list[Any] = [
        nltk.Tree(tag, [word]) if tag else word
        for word, tag in zip(tree.words, tree.tags, strict=True)
    ]
    for label, start, end in tree.phrases:
        children = [node for node in nodes[start:end] if node is not None]
        nodes[start:end] = [nltk.Tree(label, children), *[None] * (end - start - 1)]
    top = [node for node in nodes if node is not None]
    return top[0] if len(top) == 1 and isinstance(top[0], nltk.Tree) else nltk.Tree("", top)


def from_nltk(tree: nltk.Tree) -> Tree:
    """The same ``tree``, uncleaned. A labelled node over a single string is a tagged word."""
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
