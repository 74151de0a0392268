"""Cleaned sentences, and the corpus that holds them."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.trees.language import PENN, Language
from corpora.trees.tree import Tree


@dataclass(frozen=True, slots=True)
class Sentence:
    """One cleaned sentence, in its original spelling.

    ``punctuation`` holds the visible tokens that cleaning dropped, each with the number of words
    that stand before it. ``image`` is the id of the image that a caption describes. A sentence that
    is to be parsed keeps its ``text``, and the ``offsets`` of each word's start and end in that.
    """

    id: str
    words: tuple[str, ...]
    tags: tuple[str, ...] | None = None
    tree: Tree | None = None
    genre: str | None = None
    split: str | None = None
    image: str | None = None
    punctuation: tuple[tuple[int, str], ...] = ()
    text: str | None = field(default=None, compare=False, repr=False)
    offsets: tuple[tuple[int, int], ...] = field(default=(), compare=False, repr=False)

    def _repr_svg_(self) -> str | None:
        return self.tree._repr_svg_() if self.tree else None


@dataclass(frozen=True)
class Corpus:
    """The sentences that a corpus name or a path selects.

    ``dropped`` counts what reading left out, by reason. ``notes`` say what a reader of any result
    should know, such as the edition or that the trees are model-labelled. Tags are compared only
    between corpora of one ``tagset``. ``images`` lists every image in the files that were read, in
    their order and selected or not, which is what the rows of a feature array follow.
    ``language`` says how the sentences were tokenised and cleaned, and which labels to report.
    """

    name: str
    sentences: tuple[Sentence, ...]
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    tagset: str = "penn"
    images: tuple[str, ...] = ()
    language: Language = PENN
    #: Reads the same files again with other options.
    reread: Callable[..., "Corpus"] | None = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(self.sentences)

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)

    def __getitem__(self, index: int | slice) -> Any:
        """A sentence, or for a slice a smaller corpus."""
        found = self.sentences[index]
        return replace(self, sentences=found) if isinstance(found, tuple) else found

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {len(self):,} sentences>"

    @cached_property
    def fingerprint(self) -> str:
        """Twelve hexadecimal digits that stand for the words and phrases, whatever their files."""
        from corpora.trees.forest import phrase_columns

        text = "\n".join("\t".join(each.words) for each in self.sentences)
        found = sha256(text.encode(errors="replace"))
        numbers, labels, spans = phrase_columns(each.tree for each in self if each.tree)
        found.update(" ".join(labels.take(numbers).tolist()).encode(errors="replace"))
        found.update(spans.astype("<i4").take(numbers, axis=0).tobytes())
        return found.hexdigest()[:12]

    @cached_property
    def forest(self) -> Any:
        from corpora.trees.forest import Forest

        return Forest.of_sentences(self.sentences)

    @cached_property
    def ids(self) -> Sequence[str]:
        return [each.id for each in self]

    @cached_property
    def genres(self) -> NDArray[np.object_]:
        return np.array([each.genre for each in self], object)

    @cached_property
    def has_tree(self) -> NDArray[np.bool_]:
        return np.array([each.tree is not None for each in self], bool)

    def take(self, indices: NDArray[np.intp]) -> "Corpus":
        return replace(self, sentences=tuple(self.sentences[at] for at in indices))

    def renamed(self, name: str) -> "Corpus":
        return replace(self, name=name)

    def of_genres(self, genres: Container[str | None]) -> "Corpus":
        """The part that belongs to one of ``genres``."""
        return replace(self, sentences=tuple(each for each in self if each.genre in genres))

    def dev_for(self, training: "Corpus") -> "Corpus":
        """This dev split in the genres of ``training``; empty if dev text is being trained on."""
        trained_on = any(each.split == "dev" for each in training)
        return self.of_genres(() if trained_on else {each.genre for each in training})
