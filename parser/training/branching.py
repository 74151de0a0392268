"""Which side a text's trees branch to, and which side a parser's do. Neither needs a tree."""

import math
from collections import Counter
from statistics import fmean

from corpora import Corpus
from parser.inference.parsing import Parser

# In nats. Japanese has 3.4; English, French, Icelandic, Indonesian and Chinese have 0.2 or less.
_CLEARLY = 1.0


def is_head_final(corpus: Corpus) -> bool:
    """Whether sentences end in far commoner words than they start with.

    Function words are the common ones, and stand on the side of the head (Gervain et al. 2008).
    """
    sentences = [[word.lower() for word in each.words] for each in corpus if each.words]
    counts = Counter(word for words in sentences for word in words)
    ratios = [math.log(counts[words[-1]] / counts[words[0]]) for words in sentences]
    return fmean(ratios) > _CLEARLY


def branches_right(model: Parser, corpus: Corpus) -> bool:
    """Whether more of the model's phrases end their sentence than start it."""
    tables = model.span_probabilities(corpus)
    return bool(sum(table[:, -1].sum() - table[0].sum() for table in tables) >= 0)
