"""Which vector each word of a new domain gets."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from corpora import InputError, Reading, Vocabulary, read_vectors
from parser.checkpoint import Manifest, check_vectors
from parser.models.lexicon import Lexicon, PretrainedLexicon

STRATEGIES = ("direct", "random", "unknown", "standard", "open")
UNKNOWN = Vocabulary.UNKNOWN
KINDS = ("pretrained", "learned", "random", "unknown")


@dataclass(frozen=True)
class Coverage:
    """A text's distinct words and its tokens, counted by where their vectors come from.

    The kinds are pretrained, learned, random and unknown. The two rates, in percent, count what
    lies outside ``vocabulary``; under the strategy ``open`` such a word may still have a vector.
    """

    strategy: str
    vocabulary: Vocabulary
    types: dict[str, int]
    tokens: dict[str, int]
    unknown_type_rate: float
    unknown_token_rate: float


@dataclass(frozen=True)
class TargetLexicon:
    """A lexicon for a text. It has a row for each of ``scored``, and sums to 1 over ``known``."""

    strategy: str
    lexicon: Lexicon
    known: Vocabulary
    scored: Vocabulary
    kinds: Mapping[str, str]

    def coverage(self, counts: Counter[str]) -> Coverage:
        types, tokens = dict.fromkeys(KINDS, 0), dict.fromkeys(KINDS, 0)
        for word, count in counts.items():
            kind = "unknown" if word == UNKNOWN else self.kinds.get(word, "unknown")
            types[kind] += 1
            tokens[kind] += count
        outside = [count for word, count in counts.items() if not self.known.index.get(word)]
        type_rate = 100 * len(outside) / max(len(counts), 1)
        token_rate = 100 * sum(outside) / max(counts.total(), 1)
        return Coverage(self.strategy, self.known, types, tokens, type_rate, token_rate)


def _choose_strategy(asked: str | None, transferable: bool, has_vocabulary: bool) -> str:
    """The strategy to use, or an error if the one asked for does not apply."""
    if asked is None:
        return "direct" if not transferable else "random" if has_vocabulary else "open"
    if asked not in STRATEGIES:
        raise InputError(f"There is no strategy {asked!r}. Choose from {', '.join(STRATEGIES)}.")
    if asked != "direct" and not transferable:
        raise InputError(
            f"The strategy {asked!r} needs a model that was trained with --vectors. "
            "Use 'direct' with this one."
        )
    if asked not in ("direct", "open") and not has_vocabulary:
        raise InputError(
            f"The strategy {asked!r} takes its vocabulary from the target's training split, and "
            "this input has none. Give --vocabulary CORPUS, or leave out --embeddings."
        )
    return asked


class Transfer:
    """Makes a model's lexicon for each new text. ``moved_to`` is its vector file's new place."""

    def __init__(self, manifest: Manifest, lexicon: Lexicon, moved_to: str | Path | None) -> None:
        self._manifest, self._lexicon, self._moved_to = manifest, lexicon, moved_to
        self.source = Vocabulary(manifest.vocabulary)
        self._looked_up: dict[str, Tensor | None] = {}

    def __call__(
        self, text: Counter[str], asked: str | None, vocabulary: Vocabulary | None, seed: int
    ) -> TargetLexicon:
        """``text`` has the words to parse, and ``vocabulary`` is the target's."""
        if not isinstance(vocabulary, Vocabulary | None):
            raise InputError("Give the vocabulary as corpora.load_vocabulary(NAME) returns it.")
        lexicon, source = self._lexicon, self.source
        asked = None if self._manifest.encoder else asked  # an encoder knows every word
        strategy = _choose_strategy(asked, bool(self._manifest.vectors), vocabulary is not None)
        trained = dict.fromkeys(source.words, "learned")
        if not isinstance(lexicon, PretrainedLexicon):
            return TargetLexicon(strategy, lexicon, source, source, trained)
        is_frozen = lexicon.slots.cpu() < 0
        trained |= dict.fromkeys(compress(source.words, is_frozen.tolist()), "pretrained")
        if strategy == "direct":
            return TargetLexicon(strategy, lexicon, source, source, trained)

        device = lexicon.frozen.device
        table = lexicon.vectors(torch.arange(len(source), device=device)).detach().cpu()
        deviation = self._manifest.settings.random_deviation
        deviation = deviation or float(table[is_frozen].std(correction=0))
        if vocabulary is None or strategy == "open":
            wanted = [*source.words, *text]
        else:
            wanted = [UNKNOWN, *vocabulary.words]
        self._look_up([word for word in wanted if word not in trained])
        rows, kinds = {}, {}
        for word in dict.fromkeys(wanted):
            keeps_row = word == UNKNOWN or strategy in ("open", "standard")
            if word in trained and (trained[word] == "pretrained" or keeps_row):
                rows[word], kinds[word] = table[source.index[word]], trained[word]
            elif (row := self._looked_up.get(word)) is not None:
                rows[word], kinds[word] = row, "pretrained"
            elif strategy in ("random", "standard"):
                rows[word] = deviation * seeded_noise(word, seed, lexicon.size)
                kinds[word] = "random"
        scored = Vocabulary(tuple(rows))
        known = source if strategy == "open" else scored
        everything = torch.ones(len(rows), dtype=torch.bool)
        swapped = PretrainedLexicon(torch.stack([*rows.values()]), everything, len(known))
        return TargetLexicon(strategy, swapped.to(device), known, scored, kinds)

    def _look_up(self, words: list[str]) -> None:
        """Pretrained vectors. The file is read only for words that were not asked for before."""
        new = [word for word in words if word not in self._looked_up]
        if new and (record := self._manifest.vectors):
            path, reading = check_vectors(record, self._moved_to), Reading(record.encoding)
            rows = read_vectors(path, new, numbers=record.numbers, reading=reading).rows
            self._looked_up |= {w: torch.tensor(rows[w]) if w in rows else None for w in new}


def seeded_noise(text: str, seed: int, size: int) -> Tensor:
    """Standard normal numbers that depend on this text and the seed, and on nothing around it."""
    rng = np.random.default_rng([seed, zlib.crc32(text.encode(errors="replace"))])
    return torch.from_numpy(rng.standard_normal(size, np.float32))
