"""Which tokens are spelt like punctuation, and putting a sentence's marks back."""

import re
import unicodedata
from functools import lru_cache

from corpora.trees.corpus import Sentence
from corpora.trees.tree import Phrase, Tree

#: Unicode calls these punctuation, but they are read aloud, and treebanks tag them as words.
SPOKEN_MARKS = frozenset("%&‰％＆")
_PUNCTUATION_TAGS = {
    **dict.fromkeys("([{", "-LRB-"),
    **dict.fromkeys(")]}", "-RRB-"),
    **dict.fromkeys(".?!", "."),
    **dict.fromkeys(("``", "`", "“", "‘"), "``"),
    **dict.fromkeys(("''", "'", '"', "”", "’"), "''"),
    **{mark: mark for mark in ",$#"},
}


@lru_cache(maxsize=1 << 16)
def is_mark(token: str) -> bool:
    """Whether a token is spelt like one that the Penn Treebank tags as punctuation.

    >>> [is_mark(token) for token in ("?!", "``", "$", "%", "&", "+")]
    [True, True, True, False, False, False]
    """
    categories = (unicodedata.category(char) for char in token.replace("`", "'"))
    return token not in SPOKEN_MARKS and all(each[0] == "P" or each == "Sc" for each in categories)


def is_untagged_mark(token: str) -> bool:
    """The same for a token with no tag, or with one attached as in the Korean Treebank's ./SFN."""
    return is_mark(re.sub(r"(?<=.)/[A-Z]+$", "", token) if "/" in token else token)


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

    Marks at either end go under the root, and every mark gets a tag that cleaning drops.
    """
    if not sentence.punctuation or tree.failed:
        return tree
    tokens, places = with_punctuation(sentence)
    tags = [_PUNCTUATION_TAGS.get(token, ":") for token in tokens]
    for place, word, tag in zip(places, tree.words, tree.tags, strict=True):
        tokens[place], tags[place] = word, tag
    inner, root = (
        (tree.phrases[:-1], tree.phrases[-1].label) if tree.has_root else (tree.phrases, "")
    )
    phrases = [Phrase(label, places[start], places[end - 1] + 1) for label, start, end in inner]
    return Tree(tuple(tokens), tuple(tags), (*phrases, Phrase(root, 0, len(tokens))))
