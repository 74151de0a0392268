"""Random trees for the property tests."""

import unicodedata
from functools import partial

from hypothesis import strategies as st

from corpora import Phrase, Tree

LABELS = ["S", "NP", "NP-SBJ=1", "PRT|ADVP", "TOP", "ROOT", ""]
TAGS = ["NN", "DT", "VB-TMP", "PRP$", ".", ",", "-NONE-", "-LRB-", "CODE", "HYPH"]
_letters = st.characters(exclude_categories=("Z", "C"))
TOKENS = st.one_of(
    st.sampled_from(["a", "Dog", "1,200", "\\", ":-)", "(", "1\u00a01/2", "New York", "#", "*x*"]),
    st.text(_letters, min_size=1, max_size=4).map(partial(unicodedata.normalize, "NFC")),
)


@st.composite
def trees(draw, labels=LABELS, tags=TAGS, tokens=TOKENS):
    words = draw(st.lists(tokens, min_size=1, max_size=9))
    phrases = []

    def build(start, end):
        if end - start > 1:
            cuts = sorted(draw(st.sets(st.integers(start + 1, end - 1), min_size=1)))
            for left, right in zip([start, *cuts], [*cuts, end], strict=True):
                build(left, right)
        chain = st.lists(st.sampled_from(labels), min_size=int(end - start > 1), max_size=2)
        phrases.extend(Phrase(label, start, end) for label in draw(chain))

    build(0, len(words))
    return Tree(tuple(words), tuple(draw(st.sampled_from(tags)) for _ in words), tuple(phrases))
