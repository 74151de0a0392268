"""Loading a corpus by its name or path: as sentences, as a text to parse, or as their counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpora.catalogue.selection import Selection, look_up, parts_of, select, select_whole
from corpora.catalogue.stream import NoSentencesError, SentenceStream
from corpora.formats import TEXT_FORMATS, detect_format
from corpora.layouts import find_layout
from corpora.layouts.layout import SPLITS, Layout
from corpora.layouts.splits import splits_of
from corpora.support.decoding import STANDARD_INPUT, read_lines
from corpora.support.digests import file_digest
from corpora.support.errors import InputError, located
from corpora.support.home import sample_or_path
from corpora.trees import tokenising
from corpora.trees.bracket_reader import is_tree, read_items
from corpora.trees.corpus import Corpus
from corpora.trees.finding import Origin
from corpora.trees.language import PENN, Language, overridden
from corpora.trees.reading import Reading, resolved
from corpora.trees.spelling import spell_brackets, split_at_spaces

if TYPE_CHECKING:
    import pandas as pd


def load(
    spec: str | Path | Sequence[Any],
    *,
    default_split: str = "test",
    format: str | None = None,
    reading: Reading | None = None,
) -> Corpus:
    """The cleaned sentences that ``spec``, a ``NAME[/GENRE][:SPLIT]`` or a path, selects.

    ``default_split`` applies when the name has no split. ``format`` overrides detection, and
    ``reading`` has the other options. ``spec`` may also be a list of trees (ours, NLTK's or bracket
    strings), which are cleaned as a file's are, or of sentences as ``as_sentences`` takes them.
    """
    reading = resolved(reading, input_format=format)
    if isinstance(spec, str | PathLike):
        corpus = SentenceStream(select(spec, default_split, reading)).corpus()
    elif any(map(is_tree, spec := list(spec))):
        trees = read_items(spec, Origin("trees, item {}".format), reading.input_format)
        layout = Layout("file", Path("the given trees"), (), reading=reading)
        corpus = SentenceStream(Selection(f"{len(spec):,} trees", layout)).corpus(trees)
    else:
        language = overridden(PENN, reading.changes)
        sentences = tuple(tokenising.as_sentences(spec, language))
        return Corpus(f"{len(spec):,} sentences", sentences, language=language)
    return replace(corpus, reread=partial(_reread, spec, default_split, reading))


def _reread(spec: Any, default_split: str, earlier: Reading, reading: Reading) -> Corpus:
    return load(spec, default_split=default_split, reading=reading.over(earlier))


def split_of(spec: str | Path, split: str, reading: Reading) -> Selection | None:
    """A whole split of the corpus that a spec names, if it has that split."""
    whole = select_whole(spec, reading)
    has_it = split in splits_of(whole.layout)
    return replace(whole, name=f"{whole.name}:{split}", split=split) if has_it else None


def load_split(spec: str | Path, split: str, *, reading: Reading | None = None) -> Corpus | None:
    """The ``split`` of the corpus that ``spec`` names, in every genre and at every length.

    None if the corpus has no such split. ``reading`` is as for ``load``.
    """
    with suppress(NoSentencesError):
        if selection := split_of(spec, split, resolved(reading)):
            return SentenceStream(selection).corpus()
    return None


def registered_name(spec: str | Path) -> str | None:
    """The name of the corpus that ``spec`` selects from; None if ``spec`` is a path."""
    named = look_up(spec)
    return named.name if named and not named.path else None


def fingerprint(
    spec: str | Path, *, default_split: str = "test", reading: Reading | None = None
) -> str:
    """A digest that changes when the data that ``spec`` selects does, but not when its files move.

    ``default_split`` and ``reading`` are as for ``load``.
    """
    return select(spec, default_split, resolved(reading)).fingerprint()


def file_fingerprint(path: str | Path) -> str:
    """A digest of the vectors, features or predictions at ``path``, which may be ``sample``."""
    return file_digest(sample_or_path(path, ""))


def is_raw_text(spec: str | Path, reading: Reading) -> bool:
    """Whether ``spec`` is a file of plain text with no trees beside it, a pipe, or ``-``."""
    if str(spec) == STANDARD_INPUT:
        return True
    named = parts_of(spec)
    if not named.path or named.path.is_dir() or named.split:
        return False
    if not named.path.is_file():
        return True
    (document,) = find_layout(named.path, reading).documents
    return document.format in TEXT_FORMATS and document.trees is None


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
        tokenising.check_spaces(lines, language, path)
    if format is None:
        format = detect_format(Path(path), "\n".join(lines))
        if format not in TEXT_FORMATS:
            remedy = "Give it as a file; or, if it is text, add --input-format text"
            raise located(path, None, f"this looks like the format {format!r}, not text", remedy)
    if running and format != "text":
        raise InputError("Sentences are not split among given tokens. Use --input-format text.")
    if running:
        text = "\n".join(lines)
        lines = [text[start:end] for start, end in tokenising.sentence_ranges(text, language)]
    sentences = []
    for number, line in enumerate(map(spell_brackets, lines) if format == "moses" else lines, 1):
        tokenising.check_length(line, path, None if running else number)
        tokens = tokenising.tokenise(line, language) if format == "text" else split_at_spaces(line)
        sentences.append(tokenising.sentence_of(str(number), line, tokens, raw=format != "tokens"))
    return Corpus(str(path), tuple(sentences), language=language)


def corpus_stats(
    corpus: str | Path | Corpus, *, format: str | None = None, reading: Reading | None = None
) -> "pd.DataFrame":
    """A row for each genre and split of ``corpus``, then totals under the genre ``all``.

    Every split is shown unless the name picks one, and one-word sentences count. The split is
    ``all`` in a corpus that has none, and ``none`` for sentences outside a corpus's splits.
    ``attrs`` holds the corpus's ``notes`` and what was ``dropped``. ``format`` and ``reading`` are
    as for ``load``.
    """
    if isinstance(corpus, Corpus):
        return tabulate(corpus)
    return tabulate(SentenceStream(select(corpus, "all", resolved(reading, input_format=format))))


def tabulate(corpus: Corpus | SentenceStream) -> "pd.DataFrame":
    """The table of ``corpus_stats``, in one pass."""
    import pandas as pd

    lengths = defaultdict(list)
    for table in [corpus.table] if isinstance(corpus, Corpus) else corpus:
        parts = table.rows[["genre", "split"]].tolist()
        for (own, split), length in zip(parts, table.forest.lengths.tolist(), strict=True):
            for genre in {own, None}:
                lengths[genre, split].append(length)
    genres = [*dict.fromkeys(genre for genre, _ in lengths if genre), None]
    unsplit = "none" if any(split for _, split in lengths) else "all"
    rows = [
        (genre or "all", split or unsplit, len(some), sum(some), sum(some) / len(some))
        for genre, split in product(genres, (*SPLITS, None))
        if (some := lengths[genre, split])
    ]
    frame = pd.DataFrame(rows, columns=["genre", "split", "sentences", "tokens", "mean_length"])
    frame.attrs.update(notes=corpus.notes, dropped=dict(+Counter(corpus.dropped)))
    return frame
