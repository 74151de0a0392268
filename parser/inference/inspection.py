"""A grammar's likeliest rules, as a table."""

import pandas as pd
import torch

from corpora import Vocabulary
from parser.models.model import Model


@torch.no_grad()
def likeliest_rules(model: Model, vocabulary: Vocabulary, top: int) -> pd.DataFrame:
    """Columns ``kind``, ``parent``, ``children`` and ``probability``."""
    rows = []
    for kind, parents, children, table in model.rule_tables(list(vocabulary.words)):
        values, indices = table.exp().topk(min(top, len(children)))
        for parent, chosen, shares in zip(parents, indices.tolist(), values.tolist(), strict=True):
            rows += [(kind, parent, children[i], p) for i, p in zip(chosen, shares, strict=True)]
    return pd.DataFrame(rows, columns=["kind", "parent", "children", "probability"])
