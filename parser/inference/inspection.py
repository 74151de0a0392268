"""What a grammar has learned: its likeliest rules, and what its symbols are used for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import torch

from corpora import Phrase, Tree, Vocabulary
from parser.inference.decoding import NO_LABEL
from parser.models.model import Model

_DRAWS = 3_000
_LONGEST_DRAW = 40
_EXAMPLES = 3


@torch.no_grad()
def likeliest_rules(model: Model, vocabulary: Vocabulary, top: int) -> pd.DataFrame:
    """Columns ``kind``, ``parent``, ``children`` and ``probability``."""
    rows = []
    for kind, parents, children, table in model.rule_tables(list(vocabulary.words)):
        values, indices = table.exp().topk(min(top, len(children)))
        for parent, chosen, shares in zip(parents, indices.tolist(), values.tolist(), strict=True):
            rows += [(kind, parent, children[i], p) for i, p in zip(chosen, shares, strict=True)]
    return pd.DataFrame(rows, columns=["kind", "parent", "children", "probability"])


def symbol_usage(trees: Iterable[Tree]) -> pd.DataFrame:
    """Nonterminals and then preterminals, the commonest first. A share is of that kind's uses."""
    yields: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for tree in trees:
        for label, start, end in tree.phrases:
            yields["nonterminal", label][" ".join(tree.words[start:end])] += 1
        for tag, word in zip(tree.tags, tree.words, strict=True):
            yields["preterminal", tag][word] += 1
    rows = [
        (kind, symbol, seen.total(), _examples(seen))
        for (kind, symbol), seen in yields.items()
        if symbol != NO_LABEL
    ]
    frame = pd.DataFrame(rows, columns=["kind", "symbol", "uses", "examples"])
    frame.insert(3, "share", 100 * frame["uses"] / frame.groupby("kind")["uses"].transform("sum"))
    return frame.sort_values(["kind", "uses"], ascending=[True, False], ignore_index=True)


def _examples(seen: Counter[str]) -> str:
    ranked = sorted(seen, key=lambda text: ("<unk>" in text, -seen[text], len(text)))
    return " | ".join(ranked[:_EXAMPLES])


@torch.no_grad()
def drawn_trees(model: Model, vocabulary: Vocabulary, seed: int) -> Iterator[Tree]:
    """Trees drawn from the rules, without those that grow too long."""
    rng, expansions, tags = np.random.default_rng(seed), defaultdict(list), set()
    for kind, parents, children, table in model.rule_tables(list(vocabulary.words)):
        tags |= set(parents if kind == "word" else ())
        for parent, sums in zip(parents, table.exp().cumsum(1).cpu().numpy(), strict=True):
            expansions[parent].append((children, sums))

    def expand(symbol: str) -> str:
        return " ".join(
            children[sums.searchsorted(np.float32(rng.random()) * sums[-1])]
            for children, sums in expansions[symbol]
        )

    def grow(symbol: str, leaves: list[tuple[str, str]], phrases: list[Phrase], depth: int) -> None:
        if max(len(leaves), depth) >= _LONGEST_DRAW:
            raise OverflowError
        start = len(leaves)
        if symbol in tags:
            leaves.append((expand(symbol), symbol))
        else:
            for child in expand(symbol).split():
                grow(child, leaves, phrases, depth + 1)
            phrases.append(Phrase(symbol, start, len(leaves)))

    for _ in range(_DRAWS):
        leaves: list[tuple[str, str]] = []
        phrases: list[Phrase] = []
        with suppress(OverflowError):
            grow(expand("ROOT"), leaves, phrases, 0)
            words, symbols = zip(*leaves, strict=True)
            yield Tree(words, symbols, tuple(phrases))
