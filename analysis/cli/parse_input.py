"""The sentences that a command is to parse: a corpus, or a text with a sentence for each line."""

import logging
from typing import TYPE_CHECKING, Annotated

from typer import Option

import corpora
from corpora import Reading
from corpora.support.errors import InputError
from corpora.support.home import user_path

if TYPE_CHECKING:
    from corpora import Corpus, Language

logger = logging.getLogger(__name__)

SplitSentences = Annotated[
    bool, Option("--split-sentences", help="Find the sentences in running text.")
]
_AS_TEXT = "To parse each of its lines as it stands, add --input-format text"


def read_input(
    spec: str, reading: Reading, language: "Language", split_sentences: bool = False
) -> tuple["Corpus", bool]:
    """The sentences, and whether they are a text's, which is tokenised as in ``language``."""
    from corpora.catalogue.loading import is_raw_text

    format = reading.input_format
    guessed = format is None and user_path(spec).is_file()
    try:
        if raw := format in ("text", "tokens", "moses") or (
            not format and is_raw_text(spec, reading)
        ):
            corpus = corpora.read_text(spec, language, running=split_sentences, reading=reading)
        elif split_sentences:
            raise InputError(f"--split-sentences is for a file of text, and {spec} is a corpus.")
        else:
            corpus = corpora.load(spec, reading=reading)
    except InputError as error:
        if guessed and "--input-format" not in str(error) and "--tokeniser" not in str(error):
            raise InputError(f"{error} {_AS_TEXT}.") from None
        raise
    if guessed and not raw:
        logger.info("note: %s is read as a corpus. %s", spec, _AS_TEXT)
    for note in corpus.notes:
        logger.info("note: %s", note)
    return corpus, bool(raw)
