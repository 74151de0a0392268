"""Options that hold for everything that is read within a block of code."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from corpora.predictions import ALIGNMENT, check_alignment
from corpora.support.decoding import encoded_as
from corpora.trees.language import Language
from corpora.trees.overrides import OVERRIDES, Overrides, as_overrides


@contextmanager
def reading_options(
    *,
    encoding: str | None = None,
    language: Language | Overrides | str | None = None,
    align: str | None = None,
) -> Iterator[None]:
    """Within this block, read every corpus and file of predictions with these options.

    Args:
        encoding: That of files that are not Unicode, such as ``gb2312``.
        language: Replaces what is recognised in a treebank: a whole record, a mapping of some of
            its fields, or a name. ``penn-english`` turns recognition off, and a code such as
            ``de`` picks Multi30k's files in that language.
        align: ``words``, or ``length`` to take predicted trees in order, whatever their words.
    """
    with ExitStack() as stack:
        stack.enter_context(encoded_as(encoding))
        changes = {**OVERRIDES.get({}), **as_overrides(language)}
        stack.callback(OVERRIDES.reset, OVERRIDES.set(changes))
        stack.callback(ALIGNMENT.reset, ALIGNMENT.set(check_alignment(align or ALIGNMENT.get())))
        yield
