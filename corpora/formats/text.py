"""Text that is to be parsed: a sentence for each line, whatever the line holds."""

from pathlib import Path

from corpora.formats import TEXT_FORMATS, detect_format
from corpora.support.decoding import read_lines
from corpora.support.errors import InputError, located
from corpora.trees.corpus import Corpus
from corpora.trees.language import PENN, Language, overridden
from corpora.trees.reading import Reading, resolved
from corpora.trees.spelling import spell_brackets, split_at_spaces
from corpora.trees.tokenising import (
    check_length,
    check_spaces,
    sentence_of,
    sentence_ranges,
    tokenise,
)


def read_text(
    path: str | Path,
    language: Language = PENN,
    *,
    format: str | None = None,
    running: bool = False,
    reading: Reading | None = None,
) -> Corpus:
    """A sentence for each line of a text, even for a line with no words.

    Args:
        path: A file, or ``-`` for standard input.
        language: Its tokeniser splits the text.
        format: ``text``, the default, is tokenised. ``tokens`` are split at spaces and taken as
            ``as_sentences`` takes them.
        running: Find the sentences in running text, whose paragraphs end at blank lines.
        reading: The options for reading.
    """
    reading = resolved(reading, input_format=format)
    lines, format = list(read_lines(path, reading.encoding)), reading.input_format
    language = overridden(language, reading.changes)
    if format != "tokens":
        check_spaces(lines, language, path)
    if format is None:
        format = detect_format(Path(path), "\n".join(lines))
        if format not in TEXT_FORMATS:
            remedy = "Give it as a file; or, if it is text, add --input-format text"
            raise located(path, None, f"this looks like the format {format!r}, not text", remedy)
    if running and format != "text":
        raise InputError("Sentences are not split among given tokens. Use --input-format text.")
    if running:
        text = "\n".join(lines)
        lines = [text[start:end] for start, end in sentence_ranges(text, language)]
    sentences = []
    for number, line in enumerate(map(spell_brackets, lines) if format == "moses" else lines, 1):
        check_length(line, path, None if running else number)
        tokens = tokenise(line, language) if format == "text" else split_at_spaces(line)
        sentences.append(sentence_of(str(number), line, tokens, raw=format != "tokens"))
    return Corpus(str(path), tuple(sentences), language=language)
