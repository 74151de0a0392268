"""A parse as its user reads it: the tree, and its phrases in the user's own text."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from corpora import Sentence, Tree
from corpora.trees.tokenising import with_text


class TextPhrase(NamedTuple):
    """A phrase whose ``text`` is ``text[start:end]`` of what was parsed.

    It runs from its first word to its last. ``confidence`` is the parser's probability that those
    words are a phrase.
    """

    text: str
    start: int
    end: int
    label: str
    confidence: float | None


@dataclass(frozen=True)
class Parse:
    """A tree, with the posterior probability of each of its phrases.

    ``log_probability`` is None for a sentence that cannot be parsed, and from the span parser. If
    ``bound``, it is a one-sample estimate of the variational lower bound. It is ``normalised``
    unless a word from outside the vocabulary was scored by its vector.
    """

    tree: Tree
    confidences: tuple[float, ...] | None = None
    log_probability: float | None = None
    bound: bool = False
    normalised: bool = True
    sentence: Sentence | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return str(self.tree)

    @property
    def _written(self) -> Sentence:
        return with_text(self.sentence or Sentence("", self.tree.words))

    @property
    def text(self) -> str:
        """The string that was parsed, or the given tokens with spaces between them."""
        return str(self._written.text)

    @property
    def phrases(self) -> list[TextPhrase]:
        """The tree's phrases in ``text``, from left to right and each before its parts."""
        text, offsets, found = self.text, self._written.offsets, []
        for (label, i, j), confidence in zip_longest(self.tree.phrases, self.confidences or ()):
            start, end = offsets[i][0], offsets[j - 1][1]
            found.append(TextPhrase(text[start:end], start, end, label, confidence))
        return sorted(found, key=lambda phrase: (phrase.start, -phrase.end))

    def to_json(self) -> dict[str, Any]:
        """The row that ``parse --format json`` writes. Its ``spans`` count words."""
        spans = zip_longest(self.tree.phrases, self.confidences or ())
        return {
            "id": self._written.id,
            "text": self.text,
            "tree": str(self.tree),
            "phrases": [phrase._asdict() for phrase in self.phrases],
            "words": self.tree.words,
            "log_probability": self.log_probability,
            "bound": self.bound,
            "normalised": self.normalised,
            "spans": [phrase._asdict() | {"confidence": share} for phrase, share in spans],
        }
