"""From span scores to a parse: a model's, or the votes of several parsers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from corpora import InputError, Phrase, Sentence, Tree
from corpora.trees.tokenising import with_text
from parser import chart
from parser.inference.transfer import TargetLexicon, seeded_noise
from parser.models.batches import Batch, straddling
from parser.models.model import Model, Symbols
from parser.settings import MAX_WORDS

NO_LABEL = "X"
_WIDEST_RATIO = 10_000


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
        found.reverse()  # in a unary chain, the parent comes first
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


class Decoder:
    """Parses batches. A ``name`` or ``penalty`` of None is as in the model's settings."""

    def __init__(
        self, model: Model, name: str | None, penalty: float | None, seed: int, scored: bool
    ) -> None:
        self.model, self.seed, self.scored = model, seed, scored
        self.name = name or model.settings.decode
        self.penalty = model.settings.punctuation_penalty if penalty is None else penalty
        if self.name not in ("viterbi", "mbr"):
            raise InputError(f"There is no decoder {name!r}. Choose viterbi or mbr.")
        for what, value in (("seed", seed), ("punctuation penalty", self.penalty)):
            if not 0 <= value < math.inf:
                raise InputError(f"The {what} cannot be {value}. Give a number from 0 up.")

    def __call__(
        self, sentences: list[Sentence], batch: Batch, target: TargetLexicon
    ) -> Iterator[Parse]:
        model, latent = self.model, self.model.settings.latent_size
        noise = [seeded_noise(" ".join(each.words), self.seed, latent) for each in sentences]
        sampled = batch._replace(noise=torch.stack(noise).to(model.device)) if latent else batch
        plain = sampled if model.settings.sample_latent else batch
        guided = penalised(plain, sentences, self.penalty)
        posterior = model(guided, target.lexicon)
        labels = posterior.viterbi() if self.name == "viterbi" else posterior.mbr()
        build = partial(labelled_tree, symbols=model.symbols) if model.symbols else to_tree
        trees = [build(s.words, t) for s, t in zip(sentences, labels.cpu().numpy(), strict=True)]
        if not self.scored:
            yield from map(Parse, trees)
            return
        posterior = posterior if guided is plain else model(plain, target.lexicon)
        marginals = posterior.span_marginals.clamp(max=1).cpu().numpy()
        at_sample = posterior if plain is sampled else model(sampled, target.lexicon)
        totals = at_sample.lower_bound.tolist() if model.generative else [None] * len(trees)
        normalised = (batch.words.amax(1) < len(target.known)).tolist()
        for at, tree in enumerate(trees):
            confidences = tuple(float(marginals[at, start, end]) for _, start, end in tree.phrases)
            yield Parse(tree, confidences, totals[at], latent > 0, normalised[at], sentences[at])


def penalised(batch: Batch, sentences: list[Sentence], penalty: float) -> Batch:
    scores = -float(penalty) * straddling(sentences)
    return batch._replace(span_scores=scores.to(batch.words.device)) if scores.any() else batch


def labelled_tree(words: Sequence[str], labels: NDArray[np.int64], symbols: Symbols) -> Tree:
    """A treebank's kind of tree, with a phrase for each label of a unary chain."""
    tags, phrases = [], []
    for start, end in np.argwhere(labels[: len(words), : len(words) + 1] >= 0).tolist():
        if end - start > 1:
            chain = symbols.phrases[labels[start, end]].split()
        else:
            *chain, tag = symbols.preterminals[labels[start, end]].split()
            tags.append(tag)
        phrases += [Phrase(label, start, end) for label in reversed(chain)]
    return Tree(tuple(words), tuple(tags), in_closing_order(phrases or [Phrase(NO_LABEL, 0, 1)]))


def to_tree(words: Sequence[str], labels: NDArray[np.int64]) -> Tree:
    """``labels`` is as in a ``chart.Derivation``. With no preterminals, all symbols are X."""
    preterminals = labels.diagonal(1)[: len(words)].tolist()
    has_symbols = min(preterminals) >= 0
    tags = tuple(f"T-{tag}" if has_symbols else NO_LABEL for tag in preterminals)
    spans = np.argwhere(np.triu(labels >= 0, 2)).tolist()
    phrases = [Phrase(f"NT-{labels[i, j]}" if has_symbols else NO_LABEL, i, j) for i, j in spans]
    return Tree(tuple(words), tags, in_closing_order(phrases))


def in_closing_order(phrases: list[Phrase]) -> tuple[Phrase, ...]:
    return tuple(sorted(phrases, key=lambda phrase: (phrase.end, -phrase.start)))


def unparsed(words: Sequence[str]) -> Tree:
    """The only tree over one word or none; for more, a failed parse, which has no phrase."""
    if len(words) == 1:
        return Tree(tuple(words), (NO_LABEL,), (Phrase(NO_LABEL, 0, 1),))
    return Tree(tuple(words), ("",) * len(words), ())


def vote(
    systems: Sequence[Sequence[Tree]], *, weights: Sequence[float] | None = None
) -> list[Tree]:
    """For each sentence, the binary tree whose spans have the most votes in all.

    Among tied trees, each phrase from the root down takes its leftmost split. A span has the label
    of the first system that voted for it, or ``X``; tags are the first system's. A failed parse has
    no vote; if all failed, or the sentence has over 300 words, the result is a failed parse too.

    Args:
        systems: For each system, a tree for each sentence.
        weights: For each system, the votes that it gives each of its spans; by default one.
    """
    if len({len(trees) for trees in systems}) != 1:
        counts = ", ".join(str(len(trees)) for trees in systems) or "no"
        raise InputError(f"The systems have {counts} trees. Give each one tree per sentence.")
    weights = [1.0] * len(systems) if weights is None else weights
    is_valid = all(0 <= weight < math.inf for weight in weights) and any(weights)
    if len(weights) != len(systems) or not is_valid:
        raise InputError(
            f"Give each system a weight, none negative and not all 0, unlike {weights}."
        )
    if 0 < min(w for w in weights if w) < max(weights) / _WIDEST_RATIO:
        raise InputError(
            f"The weights {weights} differ more than {_WIDEST_RATIO:,} times, so the small ones "
            "would be lost in rounding. Bring them closer, or make them 0."
        )
    # Only their ratios matter. A power of two scales them with no rounding.
    weights = [math.ldexp(weight, -math.frexp(max(weights))[1]) for weight in weights]
    return [_elect(trees, weights) for trees in zip(*systems, strict=True)]


def _elect(trees: tuple[Tree, ...], weights: Sequence[float]) -> Tree:
    words = trees[0].words
    for tree in trees:
        if tree.words != words:
            raise InputError(
                f"The systems disagree on the words: {' '.join(words)!r} and "
                f"{' '.join(tree.words)!r}. Align them with corpora.read_predictions."
            )
    voters = [(tree, w) for tree, w in zip(trees, weights, strict=True) if w and not tree.failed]
    if not (voters and 2 <= len(words) <= MAX_WORDS):
        return unparsed(words)
    tags = tuple(tag or NO_LABEL for tag in voters[0][0].tags)
    labels: dict[tuple[int, int], str] = {}
    votes = np.zeros((1, len(words) + 1, len(words) + 1))
    for tree, weight in voters:
        ballot = {(start, end): label for label, start, end in tree.phrases}
        labels = ballot | labels
        for start, end in ballot:
            votes[0, start, end] += weight
    chosen = chart.best_bracketing(torch.from_numpy(votes).float())[0].nonzero().tolist()
    phrases = [Phrase(labels.get((i, j)) or NO_LABEL, i, j) for i, j in chosen]
    return Tree(words, tags, in_closing_order(phrases))
