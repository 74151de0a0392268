"""What an induced grammar's symbols stand for in gold trees, and how their use moves."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from corpora import Sentence, Tree

NO_PHRASE = "(no phrase)"
_KEYS = ["kind", "symbol"]


def against_gold(sentences: Iterable[Sentence], trees: Iterable[Tree]) -> pd.DataFrame:
    """How often each nonterminal has the span of each gold label, and each preterminal each tag.

    A span with several gold labels has the highest. The whole sentence is left out.
    """
    counts: Counter[tuple[str, str, str]] = Counter()
    for sentence, tree in zip(sentences, trees, strict=True):
        labels = (
            {p[1:]: p.label or "(none)" for p in sentence.tree.phrases} if sentence.tree else {}
        )
        for symbol, start, end in tree.phrases[:-1] if sentence.tree else ():
            counts["nonterminal", symbol, labels.get((start, end), NO_PHRASE)] += 1
        if len(tree.words) > 1 and not tree.failed:
            pairs = zip(tree.tags, sentence.tags or (), strict=False)
            counts.update(("preterminal", symbol, tag) for symbol, tag in pairs if tag)
    rows = [(*key, times) for key, times in sorted(counts.items())]
    return pd.DataFrame(rows, columns=[*_KEYS, "gold", "count"])


def with_gold(symbols: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Each symbol with its commonest ``gold`` label or tag, and its ``precision``.

    That is the percentage of a nonterminal's spans that are gold phrases, and of a preterminal's
    words that have that tag. ``gold_share`` is the percentage of its uses with that label or tag.
    """
    counts = counts.groupby([*_KEYS, "gold"], as_index=False)["count"].sum()
    counts["gold_share"] = 100 * counts["count"] / counts.groupby(_KEYS)["count"].transform("sum")
    right = counts[counts["gold"] != NO_PHRASE].sort_values("count", ascending=False, kind="stable")
    best = right.drop_duplicates(_KEYS).set_index(_KEYS)[["gold", "gold_share"]]
    best = best.reindex(counts.set_index(_KEYS).index.unique()).fillna({"gold_share": 0})
    phrases = right.groupby(_KEYS)["gold_share"].sum().reindex(best.index, fill_value=0)
    is_tag = best.index.get_level_values("kind") == "preterminal"
    return symbols.join(best.assign(precision=phrases.mask(is_tag, best["gold_share"])), on=_KEYS)


def changes(symbols: pd.DataFrame, top: int) -> pd.DataFrame:
    """The symbols whose share moves most from the first ``input`` to each other."""
    shares = symbols.pivot(index=_KEYS, columns="input", values="share").fillna(0)
    first, *others = symbols["input"].unique()
    examples, rows = symbols.set_index([*_KEYS, "input"])["examples"], []
    for name in others:
        moved = shares[name] - shares[first]
        for key in moved.abs().nlargest(top).index:
            where = name if moved[key] > 0 else first
            figures = shares[first][key], shares[name][key], moved[key]
            rows.append((name, *key, *figures, examples.get((*key, where), "")))
    columns = ["input", *_KEYS, "first_share", "share", "change", "examples"]
    return pd.DataFrame(rows, columns=columns)
