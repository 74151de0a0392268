"""Cleaned sentences as lines of trees, of text, or of the authors' JSON."""

from collections.abc import Iterable, Iterator

from corpora.formats.json_trees import write_row
from corpora.support.errors import InputError
from corpora.trees.corpus import Sentence, restore_punctuation, with_punctuation
from corpora.trees.tree import write_brackets

_WRITERS = {"trees": write_brackets, "spans": write_row}


def export_lines(
    sentences: Iterable[Sentence], format: str = "trees", *, punctuation: bool = False
) -> Iterator[str]:
    """A line for each of ``sentences``, without its end, in the ``format`` trees, text or spans.

    ``punctuation`` puts back the marks that cleaning set aside.
    """
    if format not in (*_WRITERS, "text"):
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
            yield _WRITERS[format](tree)
