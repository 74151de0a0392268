"""The geometry of a tree on the report's page, in pixels."""

from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len

from corpora import Tree

# The page sets words and labels in a monospaced font of this advance.
_CHARACTER, _SPACE, _LEVEL, _MARGIN = 7.3, 9, 27, 14


class Word(NamedTuple):
    text: str
    x: float


class Node(NamedTuple):
    """A label and the SVG path down to its children.

    ``verdict`` is ``shared`` or ``unshared`` by whether the other tree has the span, and
    ``trivial`` for one word or the whole sentence.
    """

    label: str
    x: float
    y: float
    path: str
    verdict: str


@dataclass(frozen=True)
class Drawing:
    """The words stand on ``baseline``, with the phrases above them."""

    width: float
    baseline: float
    words: list[Word]
    nodes: list[Node]


class _Subtree(NamedTuple):
    start: int
    x: float
    level: int


def lay_out(tree: Tree, other: Tree) -> Drawing:
    """Place each phrase one level above its highest child, and mark those that ``other`` has."""
    words, right = [], _MARGIN / 2
    for text in tree.words:
        # Wide enough for a label such as ADVP above a short word.
        width = max(cell_len(text), 3) * _CHARACTER + _SPACE
        words.append(Word(text, round(right + width / 2, 1)))
        right += width

    stack: list[_Subtree] = []
    families, read = [], 0
    for phrase in tree.phrases:
        stack.extend(_Subtree(index, words[index].x, 0) for index in range(read, phrase.end))
        read = max(read, phrase.end)
        children = [subtree for subtree in stack if subtree.start >= phrase.start]
        centre = round((children[0].x + children[-1].x) / 2, 1)
        parent = _Subtree(phrase.start, centre, 1 + max(child.level for child in children))
        stack[-len(children) :] = [parent]
        families.append((phrase, parent, children))

    baseline = _MARGIN + _LEVEL * max((parent.level for _, parent, _ in families), default=0)
    spans = {(phrase.start, phrase.end) for phrase in other.phrases}
    nodes = []
    for phrase, parent, children in families:
        y = baseline - _LEVEL * parent.level
        path = f"M{parent.x} {y + 3}v5M{children[0].x} {y + 8}H{children[-1].x}" + "".join(
            f"M{child.x} {y + 8}V{baseline - _LEVEL * child.level - 12}" for child in children
        )
        verdict = "shared" if (phrase.start, phrase.end) in spans else "unshared"
        trivial = phrase.end - phrase.start in (1, len(words))
        nodes.append(
            Node(phrase.label or "·", parent.x, y, path, "trivial" if trivial else verdict)
        )
    return Drawing(round(right + _MARGIN / 2), baseline, words, nodes)
