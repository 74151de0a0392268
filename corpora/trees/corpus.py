"""Cleaned sentences, and the corpus that holds them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpora.support.garbage import paused_collector
from corpora.trees.forest import Forest, Mask, Numbers, in_runs
from corpora.trees.language import PENN, Language
from corpora.trees.tree import Phrase, Tree

#: What is known of a sentence beside its tokens.
ROW = [("id", object), ("genre", object), ("split", object), ("image", object), ("has_tree", bool)]
_PUNCTUATION_TAGS = {
    **dict.fromkeys((*"([{", "-LSB-", "-LCB-"), "-LRB-"),
    **dict.fromkeys((*")]}", "-RSB-", "-RCB-"), "-RRB-"),
    **dict.fromkeys(".?!", "."),
    **dict.fromkeys(("``", "`", "“", "‘"), "``"),
    **dict.fromkeys(("''", "'", '"', "”", "’"), "''"),
    **dict.fromkeys("$£€¥", "$"),
    **{mark: mark for mark in ",#"},
}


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


@dataclass(frozen=True, eq=False)
class SentenceTable(Sequence[Sentence]):
    """Sentences as arrays, which become ``Sentence`` objects only if those are asked for.

    ``forest`` has the cleaned trees, and ``rows`` the fields of ``ROW``. ``tokens`` has the words
    together with the punctuation, and only the latter has a tag there.
    """

    forest: Forest
    tokens: Forest
    rows: NDArray

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "SentenceTable":
        trees, tokens, rows = [], [], []
        for each in sentences:
            tags, phrases = (each.tree.tags, each.tree.phrases) if each.tree else (each.tags, ())
            trees.append(Tree(each.words, tags or (), phrases))
            marked, places = with_punctuation(each)
            is_word = set(places).__contains__
            marks = tuple("" if is_word(at) else "." for at in range(len(marked)))
            tokens.append(Tree(tuple(marked), marks, ()))
            rows.append((each.id, each.genre, each.split, each.image, each.tree is not None))
        return cls(Forest.of(trees), Forest.of(tokens), np.array(rows, ROW))

    @classmethod
    def joined(cls, parts: Sequence["SentenceTable"]) -> "SentenceTable":
        forest = Forest.joined([each.forest for each in parts])
        tokens = Forest.joined([each.tokens for each in parts])
        return cls(forest, tokens, np.concatenate([each.rows for each in parts]))

    def take(self, indices: Numbers) -> "SentenceTable":
        if len(indices) == len(self) and (indices == np.arange(len(self))).all():
            return self
        forest, tokens = self.forest.take(indices), self.tokens.take(indices)
        return SentenceTable(forest, tokens, self.rows[indices])

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self._sentences)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        if isinstance(places, range):
            return self.take(np.array(places, np.intp))
        if "_sentences" in vars(self):
            return self._sentences[places]
        return self.take(np.array([places]))._sentences[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._sentences == tuple(other)

    def __add__(self, other: Iterable[Sentence]) -> tuple[Sentence, ...]:
        return (*self, *other)

    @cached_property
    @paused_collector()
    def _sentences(self) -> tuple[Sentence, ...]:
        tokens, marks = self.tokens, np.flatnonzero(self.tokens.tags)
        gaps = marks - np.arange(len(marks)) - self.forest.bounds[tokens.sentences[marks]]
        placed = zip(gaps.tolist(), tokens.spellings[tokens.words[marks]].tolist(), strict=True)
        punctuation = in_runs(placed, np.searchsorted(marks, tokens.bounds))
        sentences, trees = [], self.forest.trees()
        for row, tree, own in zip(self.rows.tolist(), trees, punctuation, strict=True):
            id, genre, split, image, has_tree, *_ = row
            tags, parse = tree.tags if any(tree.tags) else None, tree if has_tree else None
            sentences.append(Sentence(id, tree.words, tags, parse, genre, split, image, own))
        return tuple(sentences)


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
    sentences: Sequence[Sentence]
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
        return replace(self, sentences=found) if isinstance(found, Sequence) else found

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {len(self):,} sentences>"

    @cached_property
    def table(self) -> SentenceTable:
        """The sentences as arrays. Those that were read from files are held so already."""
        if isinstance(self.sentences, SentenceTable):
            return self.sentences
        return SentenceTable.of(self.sentences)

    @property
    def forest(self) -> Forest:
        return self.table.forest

    @cached_property
    def ids(self) -> list[str]:
        return self.table.rows["id"].tolist()

    @property
    def genres(self) -> NDArray[np.object_]:
        return self.table.rows["genre"]

    @property
    def has_tree(self) -> Mask:
        return self.table.rows["has_tree"]

    @cached_property
    def fingerprint(self) -> str:
        """Twelve hexadecimal digits that stand for the words and phrases, whatever their files."""
        forest = self.forest
        text = "\n".join(map("\t".join, forest.word_tuples()))
        text += " ".join(forest.symbols[forest.labels].tolist())
        spans = np.column_stack([forest.starts, forest.ends]) - forest.bounds[forest.owners, None]
        content = text.encode(errors="replace") + spans.astype("<i4").tobytes()
        return sha256(content).hexdigest()[:12]

    def take(self, indices: ArrayLike) -> "Corpus":
        indices = np.asarray(indices, np.intp)
        if isinstance(self.sentences, SentenceTable):
            return replace(self, sentences=self.sentences.take(indices))
        return replace(self, sentences=tuple(self.sentences[at] for at in indices))

    def renamed(self, name: str) -> "Corpus":
        return replace(self, name=name)

    def of_genres(self, genres: Container[str | None]) -> "Corpus":
        """The part that belongs to one of ``genres``."""
        return self.take([at for at, genre in enumerate(self.genres) if genre in genres])

    def dev_for(self, training: "Corpus") -> "Corpus":
        """This dev split in the genres of ``training``; empty if dev text is being trained on."""
        trained_on = "dev" in training.table.rows["split"]
        return self.of_genres(() if trained_on else set(training.genres))


def with_punctuation(sentence: Sentence) -> tuple[list[str], list[int]]:
    """A sentence's visible tokens, and the position of each cleaned word among them."""
    tokens = list(sentence.words)
    places = list(range(len(tokens) + len(sentence.punctuation)))
    for earlier, (position, mark) in enumerate(sentence.punctuation):
        tokens.insert(position + earlier, mark)
        del places[position]
    return tokens, places


def restore_punctuation(tree: Tree, sentence: Sentence) -> Tree:
    """``tree`` with the punctuation of ``sentence``, each mark in the lowest phrase around it.

    Marks at either end go under the root, and every mark gets a tag that cleaning drops. As in the
    Penn Treebank, an amount holds its currency sign, and a ``PRN`` its brackets.
    """
    if not sentence.punctuation or tree.failed:
        return tree
    tokens, places = with_punctuation(sentence)
    marks = _tags_of_marks(tokens, places)
    tags = list(marks)
    for place, word, tag in zip(places, tree.words, tree.tags, strict=True):
        tokens[place], tags[place] = word, tag
    inner = list(tree.phrases)
    root = inner.pop().label if tree.has_root else ""
    phrases, starts, ends = [], list(places), [place + 1 for place in places]
    for label, first, end in inner:
        before, after = marks[: starts[first]][-1:], marks[ends[end - 1] :][:1]
        if before in (["$"], ["#"]) and label in ("NP", "QP", "ADJP"):
            starts[first] -= 1
        elif label == "PRN" and before + after == ["-LRB-", "-RRB-"]:
            starts[first] -= 1
            ends[end - 1] += 1
        phrases.append(Phrase(label, starts[first], ends[end - 1]))
    return Tree(tuple(tokens), tuple(tags), (*phrases, Phrase(root, 0, len(tokens))))


def _tags_of_marks(tokens: list[str], places: list[int]) -> list[str]:
    """Penn's tag for each token, or "" for the words, which are at these places."""
    tags = ["$" if each.endswith("$") else _PUNCTUATION_TAGS.get(each, ":") for each in tokens]
    for opening in [at for at, token in enumerate(tokens[:-1]) if token == '"'][::2]:
        tags[opening] = "``"
    for place in places:
        tags[place] = ""
    return tags
