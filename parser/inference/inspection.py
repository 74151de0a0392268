"""A grammar's likeliest rules, as a table."""

import pandas as pd
import torch
from torch import Tensor

from corpora import Vocabulary
from parser.models.dense import Model


@torch.no_grad()
def likeliest_rules(model: Model, vocabulary: Vocabulary, top: int) -> pd.DataFrame:
    """Columns ``kind``, ``parent``, ``children`` and ``probability``, at the prior's mean z = 0."""
    settings, device = model.settings, model.device
    states, binary, roots = model.grammar(torch.zeros(1, settings.latent_size, device=device))
    every_word = torch.arange(len(vocabulary), device=device)[None]
    words = model.lexicon.log_probabilities(states, every_word)[0].T
    phrases = [f"NT-{index}" for index in range(settings.nonterminals)]
    tags = [f"T-{index}" for index in range(settings.preterminals)]
    pairs = [f"{left} {right}" for left in phrases + tags for right in phrases + tags]
    tables: dict[str, tuple[list[str], list[str], Tensor]] = {
        "root": (["ROOT"], phrases, roots),
        "rule": (phrases, pairs, binary[0].flatten(1)),
        "word": (tags, list(vocabulary.words), words),
    }
    rows = []
    for kind, (parents, children, table) in tables.items():
        values, indices = table.exp().topk(min(top, len(children)))
        for parent, chosen, shares in zip(parents, indices.tolist(), values.tolist(), strict=True):
            rows += [(kind, parent, children[i], p) for i, p in zip(chosen, shares, strict=True)]
    return pd.DataFrame(rows, columns=["kind", "parent", "children", "probability"])
