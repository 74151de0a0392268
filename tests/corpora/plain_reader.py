"""A recursive reader of tagged trees and the paper's cleaning, for the fast ones to be held to."""

import re

from corpora import Language, Phrase, Tree


def read(text):
    tokens, trees = re.findall(r"[()]|[^\s()]+", text)[::-1], []

    def node(words, tags, phrases):
        assert tokens.pop() == "("
        label, start = tokens.pop() if tokens[-1] != "(" else "", len(words)
        if tokens[-1] != "(":
            words.append(tokens.pop().replace("-LRB-", "(").replace("-RRB-", ")"))
            tags.append(label)
        else:
            while tokens[-1] == "(":
                node(words, tags, phrases)
            phrases.append(Phrase(label, start, len(words)))
        assert tokens.pop() == ")"
        return words, tags, phrases

    while tokens:
        trees.append(Tree(*map(tuple, node([], [], []))))
    return trees


def cut(label):
    return label if label.startswith("-") else re.split("[-=]", label)[0]


def clean(tree):
    penn, tags = Language(), [*map(cut, tree.tags)]
    kept = [at for at, tag in enumerate(tags) if tag not in penn.punctuation + penn.empty]
    moved = [
        Phrase(cut(label), sum(at < start for at in kept), sum(at < end for at in kept))
        for label, start, end in tree.phrases
    ]
    phrases = [each for each in moved if each.start < each.end]
    while phrases and phrases[-1].label in penn.wrappers:
        if len(kept) > 1 and [each[1:] for each in phrases[-2:-1]] != [(0, len(kept))]:
            break
        phrases.pop()
    return Tree(*(tuple(part[at] for at in kept) for part in (tree.words, tags)), tuple(phrases))
