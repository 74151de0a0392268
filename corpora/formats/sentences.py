"""Readers for files of sentences: trees, tagged text, plain text and the bundled sample."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from corpora.formats.entry import Entry
from corpora.support.decoding import filled_lines, read_blocks, read_lines
from corpora.support.errors import excerpt, located
from corpora.trees.brackets import escape, parse_trees, spell_brackets, split_words
from corpora.trees.notation import Notation
from corpora.trees.tokenising import untagged
from corpora.trees.tree import Tree


def read_trees(path: Path, notation: Notation) -> Iterator[Entry]:
    """Bracketed trees, however they are spread over lines."""
    for line, tree in parse_trees(read_blocks(path), path, notation):
        yield Entry(line, tree, parsed=True)


def read_sinica(path: Path) -> Iterator[Entry]:
    """The Sinica Treebank's lines, without their roles and the mark that follows each tree."""
    from nltk.tree import sinica_parse

    from corpora.trees.nltk_trees import from_nltk

    for number, line in filled_lines(path):
        try:
            tree = sinica_parse(re.sub(r"^#\S+\s+|(?<=\))#.*", "", line))
        except ValueError as error:
            remedy = "Write a tree a line, as in NP(Head:Nab:word)"
            raise located(path, number, "the brackets do not make one tree", remedy) from error
        yield Entry(number, from_nltk(tree), parsed=True)


def read_tagged(path: Path) -> Iterator[Entry]:
    """A sentence a line, as ``word/tag``."""
    for number, line in filled_lines(path):
        words, tags = [], []
        for token in split_words(line):
            word, _, tag = token.rpartition("/")
            if not word or not tag:
                cause = f"the token {excerpt(token)} lacks a word or a tag"
                raise located(path, number, cause, "Write each token as word/tag")
            words.append(word)
            # Brown's dash tag takes suffixes like any other, but starts with their separator.
            tags.append("--" if tag.startswith("--") else escape(tag) if len(tag) == 1 else tag)
        yield Entry(number, Tree(tuple(words), tuple(tags), ()))


def read_plain(path: Path) -> Iterator[Entry]:
    """A sentence a line. Blank lines count, since other files may be aligned with them."""
    for number, line in enumerate(read_lines(path), 1):
        yield Entry(number, line)


def read_tokens(path: Path, escaped: bool = False) -> Iterator[Entry]:
    """A sentence a line, with spaces between its tokens. Moses writes ``&apos;`` and the like."""
    for number, line in enumerate(read_lines(path), 1):
        tokens = split_words(spell_brackets(line) if escaped else line)
        yield Entry(number, untagged(tokens) if tokens else "")


def read_sample(path: Path) -> Iterator[Entry]:
    """The JSON lines in which the bundled sample is kept."""
    for number, line in filled_lines(path):
        row = json.loads(line)
        ((_, tree),) = parse_trees([row["tree"]], path)
        yield Entry(number, tree, True, row["image"], row["id"], row["genre"], row["split"])
