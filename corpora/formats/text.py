"""Text that is to be parsed: a sentence for each line, whatever the line holds."""

import logging
import re
from itertools import groupby
from pathlib import Path

from corpora.formats import TEXT_FORMATS, detect_format
from corpora.support.decoding import read_lines
from corpora.support.errors import InputError, located
from corpora.trees.brackets import spell_brackets, split_words
from corpora.trees.corpus import Corpus
from corpora.trees.language import PENN, Language
from corpora.trees.notation import HEAD
from corpora.trees.overrides import overridden
from corpora.trees.tokenising import (
    as_sentences,
    check_spaces,
    punctuated,
    split_sentences,
    tokenise,
)

logger = logging.getLogger(__name__)

# What raw text has and tokens lack, with the share of lines that may have it all the same: the last
# token may be an abbreviation, and treebanks leave some clitics attached.
_SIGNS_OF_RAW_TEXT = {
    re.compile(r"[^\W\d][,;?!](?!\S)|\w[，。、]"): 0.02,
    re.compile(r"[^\W\d](?:n['’]t|['’]s)\b"): 0.05,
    re.compile(r"\w\.\W*$"): 0.2,
}


def read_text(
    path: str | Path,
    language: Language = PENN,
    *,
    format: str | None = None,
    running: bool = False,
) -> Corpus:
    """A sentence for each line of a text, even for a line with no words.

    Args:
        path: A file, or ``-`` for standard input.
        language: Its tokeniser splits the text.
        format: ``text`` is tokenised, and ``tokens`` are split at spaces and taken as
            ``as_sentences`` takes them. By default, lines that look tokenised, as those of
            ``export_lines`` do, are ``tokens``.
        running: Find the sentences in running text, whose paragraphs end at blank lines.
    """
    lines, language, notes = list(read_lines(path)), overridden(language), []
    if format != "tokens":
        check_spaces(lines, language, path)
    if format is None:
        format = detect_format(Path(path), "\n".join(lines)[:HEAD])
        if format not in TEXT_FORMATS:
            remedy = "Give it as a file; or, if it is text, add --input-format text"
            raise located(path, None, f"this looks like the format {format!r}, not text", remedy)
        if format == "text" and not running and _are_tokens(lines, language):
            format = "tokens"
            notes.append("The text is tokenised already, so its tokens are taken as they are.")
    if format == "tokens":
        if running:
            raise InputError("Sentences are not split among given tokens. Use --input-format text.")
        sentences = as_sentences(map(split_words, lines))
    else:
        if format == "moses":
            tokens = [split_words(spell_brackets(line)) for line in lines]
        elif running:
            paragraphs = (
                " ".join(part) for _, part in groupby(lines, lambda line: not line.strip())
            )
            tokens = [
                tuple(s) for text in paragraphs for s in split_sentences(tokenise(text, language))
            ]
        else:
            tokens = [tuple(tokenise(line, language)) for line in lines]
        sentences = [punctuated(str(number), each) for number, each in enumerate(tokens, 1)]
    return Corpus(str(path), tuple(sentences), notes=tuple(notes), language=language)


def _are_tokens(lines: list[str], language: Language) -> bool:
    """Whether tokenising would change lines that show no sign of needing it."""
    worded = [line for line in lines if any(map(str.isalnum, line))]
    if language.tokeniser not in ("english", "general") or any(
        sum(map(bool, map(sign.search, worded))) > share * len(worded)
        for sign, share in _SIGNS_OF_RAW_TEXT.items()
    ):
        return False
    return as_sentences(worded, language) != as_sentences(map(split_words, worded))
