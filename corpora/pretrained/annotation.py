"""Giving a registered corpus trees, in batches of like length and resumably."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpora.catalogue.selection import Selection, select
from corpora.catalogue.silver_trees import (
    UNLABELLED,
    SilverTrees,
    append_trees,
    read_store,
    store_path,
    write_store,
)
from corpora.catalogue.stream import SentenceStream, text_of
from corpora.pretrained.benepar_model import Parse, load_benepar
from corpora.support.errors import InputError, excerpt
from corpora.support.home import user_path
from corpora.support.locks import locked
from corpora.support.progress import progress
from corpora.trees.brackets import NO_TAG, write_brackets
from corpora.trees.corpus import Sentence
from corpora.trees.language import Language
from corpora.trees.punctuation import restore_punctuation
from corpora.trees.reading import resolved
from corpora.trees.tokenising import from_text
from corpora.trees.tree import Phrase, Tree

logger = logging.getLogger(__name__)

# Benepar's memory grows with the batch times the square of its longest sentence.
_FULL_BATCH_LENGTH = 20
_FAILURES_NAMED = 20

Bracketer = Callable[[list[Sentence]], Sequence[Tree]]


@dataclass(frozen=True)
class Annotated:
    """How many distinct texts got a tree now, had one from an earlier run, and failed."""

    parsed: int
    earlier: int
    failed: int


def annotate(
    corpus: str,
    *,
    model: str | Path = "benepar_en3",
    device: str = "auto",
    batch_size: int = 64,
    restart: bool = False,
    parse: Bracketer | None = None,
) -> Annotated:
    """Parse the raw sentences of a registered ``corpus`` with Benepar, and store their trees.

    ``model`` is a name or a folder; it runs on ``device``, on ``batch_size`` sentences at a time.
    Every split is parsed unless the name picks one. Calling it again continues an interrupted run
    and retries failed sentences; ``restart`` discards the stored trees first.

    ``parse``, such as a ``parser.Parser``'s method of that name, takes Benepar's place, and
    ``model`` then only names it. Its spans are stored, with no labels or tags.
    """
    selection = select(corpus, "all", resolved(None))
    texts = _raw_texts(selection)
    if not texts:
        raise InputError(f"Every sentence of {corpus} has a tree of its own already.")
    path = store_path(_name_of(selection))
    busy = f"Another process is annotating {corpus}. Wait for it to end."
    with locked(path.with_suffix(".lock"), refusal=busy):
        folder = user_path(model)
        name = str(folder.resolve() if folder.exists() else model)
        if parse:
            load = partial(_spans_only, parse, selection.language())
            return _annotate(texts, path, name + UNLABELLED, load, batch_size, restart)
        return _annotate(
            texts, path, name, partial(load_benepar, name, device), batch_size, restart
        )


def _spans_only(parse: Bracketer, language: Language) -> Parse:
    """A function from texts to untagged trees over all their tokens.

    ``NO_TAG`` is written out, since a lone flat tree of bare words could be read in two ways.
    """

    def bracket(texts: Sequence[str]) -> list[Tree]:
        sentences = [from_text(str(number), text, language) for number, text in enumerate(texts)]
        trees = map(restore_punctuation, parse(sentences), sentences)
        return [
            Tree(words, (NO_TAG,) * len(words), tuple(Phrase("", i, j) for _, i, j in phrases))
            for words, phrases in ((tree.words, tree.phrases) for tree in trees)
        ]

    bracket(["A dog runs."])  # or a broken model would be reported as a failure of every sentence
    return bracket


def _name_of(selection: Selection) -> str:
    if selection.registered is None:
        raise InputError(
            "Trees are stored with a registered corpus. Register this one first:\n"
            f"  analysis corpus add NAME {selection.name}\n  analysis annotate NAME"
        )
    if selection.language().tagset == "brown":
        raise InputError(
            f"{selection.name} has tags and tokens of its own. To parse its text, register what "
            f"this writes:\n  analysis corpus export {selection.registered}:all --format text "
            "--punctuation --out FILE"
        )
    return selection.registered


def _raw_texts(selection: Selection) -> dict[str, str]:
    """Each distinct text that needs a tree, with the id of its first sentence."""
    stream, texts = SentenceStream(selection), {}
    for document in selection.documents:
        for entry in stream.entries(document):
            if not entry.parsed and (text := text_of(entry)) and text not in texts:
                texts[text] = str(entry.id)
    return texts


def _annotate(
    texts: dict[str, str],
    path: Path,
    model: str,
    load: Callable[[], Parse],
    batch_size: int,
    restart: bool,
) -> Annotated:
    store = read_store(path) if path.exists() and not restart else SilverTrees(model, {})
    if store.model != model:
        raise InputError(
            f"The stored trees are from the model {store.model}. Continue with that --model, "
            "or add --restart to discard them."
        )
    todo = [text for text in texts if not store.trees.get(text)]
    failed = 0
    if todo:
        parse = load()
        write_store(path, store)  # this also mends a last line that was cut short
        with progress("Parsing", len(todo), "sentences") as advance:
            for batch in batches(todo, batch_size):
                trees, failures = _parse_each(parse, batch)
                append_trees(path, trees | dict.fromkeys(failures))
                for text, cause in failures.items():
                    failed += 1
                    if failed <= _FAILURES_NAMED:
                        logger.warning("No tree for %s, %s: %s", texts[text], excerpt(text), cause)
                advance(len(batch))
    return Annotated(len(todo) - failed, len(texts) - len(todo), failed)


def batches(texts: Sequence[str], size: int) -> Iterator[list[str]]:
    """Batches of like length, the longest first; those of long sentences are smaller."""
    lengths = {text: len(re.findall(r"\w+|\S", text)) for text in texts}
    ordered = sorted(texts, key=lambda text: -lengths[text])
    start = 0
    while start < len(ordered):
        share = min(1, _FULL_BATCH_LENGTH / lengths[ordered[start]]) ** 2
        end = start + max(1, int(size * share))
        yield ordered[start:end]
        start = end


def _parse_each(parse: Parse, texts: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Trees, and the causes of failures. One bad sentence fails its batch, so that is halved."""
    try:
        return dict(zip(texts, map(write_brackets, parse(texts)), strict=True)), {}
    except Exception as error:  # Benepar fails with assertions, StopIteration and more
        if len(texts) == 1:
            return {}, {texts[0]: str(error).partition("\n")[0] or type(error).__name__}
    half = len(texts) // 2
    left, right = _parse_each(parse, texts[:half]), _parse_each(parse, texts[half:])
    return left[0] | right[0], left[1] | right[1]
