"""Reading and writing files of sentences: trees, tagged text, plain text and the sample."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from corpora.formats.entry import Entry
from corpora.formats.json_trees import read_json_trees
from corpora.support.decoding import filled_lines, read_blocks, read_lines
from corpora.support.errors import InputError, excerpt, located
from corpora.trees.bracket_reader import NOTATIONS, read_forests
from corpora.trees.corpus import Sentence, restore_punctuation, with_punctuation
from corpora.trees.finding import Origin
from corpora.trees.forest import Forest
from corpora.trees.reading import Reading
from corpora.trees.spelling import escape, spell_brackets, split_words
from corpora.trees.tree import Tree, from_nltk, untagged, write_brackets

_MOST_LINES_A_TREE = 100


def read_forest_file(
    path: Path, reading: Reading, dropped: Counter[str]
) -> Iterator[tuple[list[int], Forest]]:
    """Bracketed trees with their lines, some at a time. ``dropped`` counts what else there is."""
    origin, trees = Origin(lambda line: f"{path}, line {line}", reading.gold_key), 0
    notation = reading.input_format if reading.input_format in NOTATIONS else None
    for lines, forest in read_forests(read_blocks(path, reading.encoding), origin, notation):
        trees += len(forest)
        yield lines.tolist(), forest
    if len(origin.headings) > 1:
        cause = f"it has trees under the headings or columns {', '.join(sorted(origin.headings))}"
        raise located(path, None, cause, "Name one with --gold-key")
    if origin.dropped["lines of other text"] > _MOST_LINES_A_TREE * trees and not notation:
        cause = f"it holds {trees:,} trees among much other text"
        raise located(path, None, cause, "Add --input-format text or --input-format trees")
    dropped += origin.dropped


def read_trees(path: Path, reading: Reading) -> Iterator[Entry]:
    """The same trees one by one."""
    for lines, forest in read_forest_file(path, reading, Counter()):
        yield from map(partial(Entry, parsed=True), lines, forest.trees())


def read_spans(path: Path, reading: Reading) -> Iterator[Entry]:
    """Trees in JSON."""
    lines, forest = read_json_trees("".join(read_blocks(path, reading.encoding)), path, reading)
    return map(partial(Entry, parsed=True), lines, forest.trees())


def read_sinica(path: Path, reading: Reading) -> Iterator[Entry]:
    """The Sinica Treebank's lines, without their roles and the mark that follows each tree."""
    from nltk.tree import sinica_parse

    for number, line in filled_lines(path, reading.encoding):
        try:
            tree = sinica_parse(re.sub(r"^#\S+\s+|(?<=\))#.*", "", line))
        except ValueError as error:
            remedy = "Write a tree a line, as in NP(Head:Nab:word)"
            raise located(path, number, "the brackets do not make one tree", remedy) from error
        yield Entry(number, from_nltk(tree), parsed=True)


def read_tagged(path: Path, reading: Reading) -> Iterator[Entry]:
    """A sentence a line, as ``word/tag``."""
    for number, line in filled_lines(path, reading.encoding):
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


def read_plain(path: Path, reading: Reading) -> Iterator[Entry]:
    """A sentence a line. Blank lines count, since other files may be aligned with them."""
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        yield Entry(number, line)


def read_tokens(path: Path, reading: Reading, escaped: bool = False) -> Iterator[Entry]:
    """A sentence a line, with spaces between its tokens. Moses writes ``&apos;`` and the like."""
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        tokens = split_words(spell_brackets(line) if escaped else line)
        yield Entry(number, untagged(tokens) if tokens else "")


def read_sample(path: Path, reading: Reading) -> Iterator[Entry]:
    """The JSON lines in which the bundled sample is kept."""
    for row in map(json.loads, read_lines(path)):
        yield Entry(None, row["tree"], True, row["image"], row["id"], row["genre"], row["split"])


def export_lines(
    sentences: Iterable[Sentence], format: str = "trees", *, punctuation: bool = False
) -> Iterator[str]:
    """A line for each of ``sentences``, without its end, in the ``format`` trees, text or spans.

    ``punctuation`` puts back the marks that cleaning set aside.
    """
    if format not in ("trees", "text", "spans"):
        raise InputError(f"There is no format {format!r}. Choose trees, text or spans.")
    for sentence in sentences:
        if format == "text":
            tokens = with_punctuation(sentence)[0] if punctuation else sentence.words
            yield " ".join(token.replace(" ", "\N{NO-BREAK SPACE}") for token in tokens)
        elif sentence.tree is None:
            raise InputError(
                f"The sentence {sentence.id} has no tree. Use --format text, or give the corpus "
                "trees with analysis annotate."
            )
        else:
            tree = restore_punctuation(sentence.tree, sentence) if punctuation else sentence.tree
            yield write_brackets(tree) if format == "trees" else _write_row(tree)


def _write_row(tree: Tree) -> str:
    """A tree as a line of the authors' format."""
    sentence = " ".join(escape(word).replace(" ", "\N{NO-BREAK SPACE}") for word in tree.words)
    spans = [[start, end - 1] for _, start, end in tree.phrases]
    labels = [phrase.label for phrase in tree.phrases]
    return json.dumps([sentence, spans, labels, tree.tags], ensure_ascii=False)
