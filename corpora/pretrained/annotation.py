"""Giving a registered corpus trees, by Benepar (Kitaev and Klein 2018) or by any other parser."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from corpora.catalogue import silver_trees
from corpora.catalogue.selection import Selection, select
from corpora.catalogue.silver_trees import UNLABELLED, Annotator, append_trees
from corpora.catalogue.stream import SentenceStream, text_of
from corpora.pretrained.hub import first_line, quiet_transformers
from corpora.support.atomic import locked
from corpora.support.devices import choose_device
from corpora.support.errors import INSTALL, InputError, excerpt, require_extra
from corpora.support.home import user_path
from corpora.support.progress import progress
from corpora.trees.corpus import Sentence, restore_punctuation
from corpora.trees.language import Language
from corpora.trees.reading import resolved
from corpora.trees.tokenising import from_text
from corpora.trees.tree import NO_TAG, Phrase, Tree, from_nltk, have_labels, write_brackets

logger = logging.getLogger(__name__)

# Benepar's memory grows with the batch times the square of its longest sentence.
_FULL_BATCH_LENGTH = 20
_FAILURES_NAMED = 20
_SORTED_AT_ONCE = 4_096
_PROBE = "A dog runs."

SentenceParser = Callable[[list[Sentence]], Sequence[Tree]]
TextParser = Callable[[Sequence[str]], list[Tree]]


class Annotated(NamedTuple):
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
    parse: SentenceParser | None = None,
    weights: str = "unknown",
) -> Annotated:
    """Parse the raw sentences of a registered ``corpus`` with Benepar, and store their trees.

    ``model`` is a name or a folder; it runs on ``device``, on ``batch_size`` sentences at a time.
    Every split is parsed unless the name picks one. Calling it again continues an interrupted run
    and retries failed sentences; ``restart`` discards the stored trees first.

    ``parse``, such as a ``parser.Parser``'s method of that name, takes Benepar's place, and
    ``model`` then only names it. ``weights`` is that parser's ``fingerprint``; trees from other
    weights are never mixed with its own. Unless it has a treebank's labels, only spans are stored.
    """
    selection = select(corpus, "all", resolved(None))
    # Texts are known by their hashes, so that a large corpus takes little memory.
    todo = {hash(text) for text, _ in raw_texts(selection)}
    if not (total := len(todo)):
        raise InputError(f"Every sentence of {corpus} has a tree of its own already.")
    if selection.registered is None:
        raise InputError(
            "Trees are stored with a registered corpus. Register this one first:\n"
            f"  analysis corpus add NAME {selection.name}\n  analysis annotate NAME"
        )
    path, folder = silver_trees.store_path(selection.registered), user_path(model)
    # A folder that is only named like a bundled parser is not that parser.
    is_folder = (folder / "model.json").exists() if parse else folder.exists()
    name = str(folder.resolve() if is_folder else model)
    new, run = Annotator(name), None
    if parse:
        labelled = have_labels(parse([from_text("", _PROBE)]))
        new = Annotator(name if labelled else name + UNLABELLED, weights)
        run = _with_marks(parse, selection.language(), labelled)
    busy = f"Another process is annotating {corpus}. Wait for it to end."
    with locked(path.with_suffix(".lock"), refusal=busy):
        if goes_on := path.exists() and not restart:
            _check_same_model(silver_trees.read_annotator(path), new)
            todo -= {hash(text) for text, tree in silver_trees.stored_trees(path) if tree}
        if not (wanted := len(todo)):
            return Annotated(0, total, 0)
        run = run or load_benepar(name, device)
        # Otherwise a broken model would be reported as a failure of every sentence.
        if cause := _parse_each(run, [_PROBE])[1].get(_PROBE):
            raise InputError(f"The model {model} cannot parse: {cause}. Get it again.")
        if goes_on:
            silver_trees.mend_store(path)
        else:
            silver_trees.start_store(path, new)
        failed = _add_trees(path, run, raw_texts(selection), todo, batch_size)
    return Annotated(wanted - failed, total - wanted, failed)


def _check_same_model(old: Annotator, new: Annotator) -> None:
    if old.model.removesuffix(UNLABELLED) != new.model.removesuffix(UNLABELLED):
        cause = f"the model {old.model}. Continue with that --model"
    elif old.model != new.model or old.weights not in (None, new.weights):
        cause = f"other weights of {old.model}. Go on using them as they are"
    else:
        return
    raise InputError(f"The stored trees are from {cause}, or add --restart to discard them.")


def _add_trees(
    path: Path, run: TextParser, texts: Iterator[tuple[str, str]], todo: set[int], batch_size: int
) -> int:
    """Store a tree for each text whose hash is in ``todo``, and count the failures."""
    failed = 0
    with progress("Parsing", len(todo), "sentences") as advance:
        while some := list(islice(texts, _SORTED_AT_ONCE)):
            ids = {text: id for text, id in reversed(some) if hash(text) in todo}
            todo.difference_update(map(hash, ids))
            for batch in batches(list(ids), batch_size):
                trees, failures = _parse_each(run, batch)
                append_trees(path, trees | dict.fromkeys(failures))
                for text, cause in failures.items():
                    failed += 1
                    if failed <= _FAILURES_NAMED:
                        logger.warning("No tree for %s, %s: %s", ids[text], excerpt(text), cause)
                advance(len(batch))
    return failed


def _with_marks(parse: SentenceParser, language: Language, labelled: bool) -> TextParser:
    """A function from texts to trees over all their tokens."""

    def bracket(texts: Sequence[str]) -> list[Tree]:
        sentences = [from_text(str(number), text, language) for number, text in enumerate(texts)]
        trees = map(restore_punctuation, parse(sentences), sentences)
        return [tree if labelled else _spans_only(tree) for tree in trees]

    return bracket


def _spans_only(tree: Tree) -> Tree:
    """``NO_TAG`` is written out, since a lone flat tree of bare words could be read in two ways."""
    phrases = tuple(Phrase("", start, end) for _, start, end in tree.phrases)
    return Tree(tree.words, (NO_TAG,) * len(tree.words), phrases)


def raw_texts(selection: Selection) -> Iterator[tuple[str, str]]:
    """The text and the id of each sentence that needs a tree."""
    stream = SentenceStream(selection)
    for document in selection.documents:
        for entry in stream.entries(document):
            if not entry.parsed and (text := text_of(entry)):
                yield text, str(entry.id)


def batches(texts: Sequence[str], size: int) -> Iterator[list[str]]:
    """Batches of like length, the longest first; those of long sentences are smaller."""
    lengths = {text: len(re.findall(r"\w+|\S", text)) for text in texts}
    ordered = sorted(texts, key=lambda text: -lengths[text])
    while ordered:
        share = min(1, _FULL_BATCH_LENGTH / lengths[ordered[0]]) ** 2
        count = max(1, int(size * share))
        yield ordered[:count]
        del ordered[:count]


def _parse_each(parse: TextParser, texts: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Trees, and the causes of failures. One bad sentence fails its batch, so that is halved."""
    try:
        return dict(zip(texts, map(write_brackets, parse(texts)), strict=True)), {}
    except Exception as error:  # Benepar fails with assertions, StopIteration and more
        if len(texts) == 1:
            return {}, {texts[0]: first_line(error)}
    half = len(texts) // 2
    left, right = _parse_each(parse, texts[:half]), _parse_each(parse, texts[half:])
    return left[0] | right[0], left[1] | right[1]


def load_benepar(model: str, device: str) -> TextParser:
    """A function from a batch of texts to their trees, over spaCy's tokens."""
    require_extra("benepar")
    if int(version("transformers").partition(".")[0]) >= 5:
        remedy = f"To get a version that works, {INSTALL.format('benepar')}"
        raise InputError(f"Benepar does not load with transformers 5. {remedy}")
    import benepar
    import spacy
    from benepar.integrations.spacy_plugin import SentenceWrapper

    tokenizer, parser = spacy.blank("en").tokenizer, _load(model, choose_device(device))

    def prepare(text: str) -> Any:
        tokens = [token for token in tokenizer(text) if not token.is_space]
        # The model reads plain quotes and dashes, as from Benepar's own spaCy component.
        read, written = SentenceWrapper(tokens).words, [token.text for token in tokens]
        spaces = [bool(token.whitespace_) for token in tokens[:-1]]
        return benepar.InputSentence(read, [*spaces, False], escaped_words=written)

    def parse(texts: Sequence[str]) -> list[Tree]:
        parser.batch_size = len(texts)
        with quiet_transformers(), warnings.catch_warnings():
            # torch-struct, which Benepar decodes with, declares no constraints on its arguments.
            warnings.filterwarnings("ignore", ".*arg_constraints")
            return [from_nltk(tree) for tree in parser.parse_sents(map(prepare, texts))]

    return parse


def _load(model: str, device: Any) -> Any:
    import benepar
    import torch
    from benepar.integrations.downloader import locate_model
    from benepar.parse_chart import ChartParser

    def load_weights(self: Any, state: dict[str, Any]) -> Any:
        # BERT-based models were saved with a buffer that transformers no longer keeps.
        state = {key: value for key, value in state.items() if not key.endswith(".position_ids")}
        return torch.nn.Module.load_state_dict(self, state)

    try:
        path = locate_model(model)
    except LookupError as error:
        raise InputError(
            f"There is no Benepar model {model!r} here. Give a model's folder, or download it:\n"
            f'  python -c "import benepar; benepar.download({model!r})"'
        ) from error
    try:
        # Benepar takes the GPU whenever it sees one, and has no option for that.
        with (
            patch.object(torch.cuda, "is_available", return_value=False),
            patch.object(ChartParser, "load_state_dict", load_weights),
        ):
            parser = benepar.Parser(path)
    except Exception as error:  # torch, transformers and pickle each fail in their own way
        cause = f"cannot be loaded as a Benepar model ({first_line(error)})"
        raise InputError(f"{path} {cause}. Download it again.") from error
    parser._parser.to(device)
    return parser
