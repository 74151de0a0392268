"""Which tokens are spelt like punctuation, and putting a sentence's marks back."""

import re
import unicodedata
from functools import lru_cache

from corpora.trees.corpus import Sentence
from corpora.trees.tree import Phrase, Tree

#: Unicode calls these punctuation, but they are read aloud, and treebanks tag them as words.
SPOKEN_MARKS = frozenset("%&‰％＆")
_PUNCTUATION_TAGS = {
    **dict.fromkeys((*"([{", "-LSB-", "-LCB-"), "-LRB-"),
    **dict.fromkeys((*")]}", "-RSB-", "-RCB-"), "-RRB-"),
    **dict.fromkeys(".?!", "."),
    **dict.fromkeys(("``", "`", "“", "‘"), "``"),
    **dict.fromkeys(("''", "'", '"', "”", "’"), "''"),
    **dict.fromkeys("$£€¥", "$"),
    **{mark: mark for mark in ",#"},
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

    Marks at either end go under the root, and every mark gets a tag that cleaning drops. As in the
    Penn Treebank, an amount holds its currency sign, and a ``PRN`` its brackets.
    """
    if not sentence.punctuation or tree.failed:
        return tree
    tokens, places = with_punctuation(sentence)
    marks = _tags_of_marks(tokens, places)
    tags = list(marks)
    for place, word, tag in zip(places, tree.words, tree.tags, strict=True):
        tokens[place], tags[place] = word, tag
    inner, root = (
        (tree.phrases[:-1], tree.phrases[-1].label) if tree.has_root else (tree.phrases, "")
    )
    phrases, starts, ends = [], list(places), [place + 1 for place in places]
    for label, first, end in inner:
        before, after = marks[: starts[first]][-1:], marks[ends[end - 1] :][:1]
        if before in (["$"], ["#"]) and label in ("NP", "QP", "ADJP"):
            starts[first] -= 1
        elif label == "PRN" and before + after == ["-LRB-", "-RRB-"]:
            starts[first] -= 1
            ends[end - 1] += 1
        phrases.append(Phrase(label, starts[first], ends[end - 1]))
    return Tree(tuple(tokens), tuple(tags), (*phrases, Phrase(root, 0, len(tokens))))


def _tags_of_marks(tokens: list[str], places: list[int]) -> list[str]:
    """Penn's tag for each token, or "" for the words, which are at these places."""
    tags = ["$" if each.endswith("$") else _PUNCTUATION_TAGS.get(each, ":") for each in tokens]
    for opening in [at for at, token in enumerate(tokens[:-1]) if token == '"'][::2]:
        tags[opening] = "``"
    for place in places:
        tags[place] = ""
    return tags
