"""Which vector each word of a new domain gets."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor

from corpora import InputError, Vocabulary
from parser.models.lexicon import Lexicon, PretrainedLexicon

Strategy = Literal["direct", "random", "unknown", "standard", "open"]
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


def choose_strategy(asked: str | None, transferable: bool, has_vocabulary: bool) -> str:
    """The strategy to use, or an error if the one asked for does not apply."""
    if asked is None:
        return "direct" if not transferable else "random" if has_vocabulary else "open"
    if asked not in get_args(Strategy):
        raise InputError(
            f"There is no strategy {asked!r}. Choose from {', '.join(get_args(Strategy))}."
        )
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


def target_lexicon(
    strategy: str,
    lexicon: Lexicon,
    source: Vocabulary,
    target: Iterable[str],
    look_up: Callable[[list[str]], Mapping[str, Tensor]],
    seed: int,
    deviation: float | None,
) -> TargetLexicon:
    """``target`` is the target's vocabulary or, under ``open``, the words of the text itself.

    Random rows have this ``deviation``, by default that of the pretrained ones.
    """
    if not isinstance(lexicon, PretrainedLexicon):
        return TargetLexicon(
            strategy, lexicon, source, source, dict.fromkeys(source.words, "learned")
        )
    slots = zip(source.words, lexicon.slots.tolist(), strict=True)
    trained = {word: "pretrained" if slot < 0 else "learned" for word, slot in slots}
    if strategy == "direct":
        return TargetLexicon(strategy, lexicon, source, source, trained)

    device = lexicon.frozen.device
    table = lexicon.vectors(torch.arange(len(source), device=device)).detach().cpu()
    deviation = deviation or float(table[lexicon.slots.cpu() < 0].std(correction=0))
    wanted = [*(source.words if strategy == "open" else [UNKNOWN]), *target]
    found = look_up([word for word in wanted if word not in trained])
    rows, kinds = {}, {}
    for word in dict.fromkeys(wanted):
        keeps_row = word == UNKNOWN or strategy in ("open", "standard")
        if word in trained and (trained[word] == "pretrained" or keeps_row):
            rows[word], kinds[word] = table[source.index[word]], trained[word]
        elif word in found:
            rows[word], kinds[word] = found[word], "pretrained"
        elif strategy in ("random", "standard"):
            rows[word] = deviation * seeded_noise(word, seed, lexicon.size)
            kinds[word] = "random"
    scored = Vocabulary(tuple(rows))
    known = source if strategy == "open" else scored
    everything = torch.ones(len(rows), dtype=torch.bool)
    swapped = PretrainedLexicon(torch.stack([*rows.values()]), everything, len(known))
    return TargetLexicon(strategy, swapped.to(device), known, scored, kinds)


def seeded_noise(text: str, seed: int, size: int) -> Tensor:
    """Standard normal numbers that depend on this text and the seed, and on nothing around it."""
    rng = np.random.default_rng([seed, zlib.crc32(text.encode(errors="replace"))])
    return torch.from_numpy(rng.standard_normal(size, np.float32))
