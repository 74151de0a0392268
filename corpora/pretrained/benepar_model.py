"""Running the Berkeley Neural Parser (Kitaev and Klein 2018) on raw text."""

import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

from corpora.pretrained.hub import quiet_transformers
from corpora.support.devices import choose_device
from corpora.support.errors import InputError
from corpora.support.extras import install_command, require_extra
from corpora.trees.nltk_trees import from_nltk
from corpora.trees.tree import Tree

Parse = Callable[[Sequence[str]], list[Tree]]


def load_benepar(model: str, device: str) -> Parse:
    """A function from a batch of texts to their trees, over spaCy's tokens."""
    require_extra("benepar")
    if int(version("transformers").partition(".")[0]) >= 5:
        raise InputError(
            "Benepar does not load with transformers 5. "
            f"To get a version that works, {install_command('benepar')}"
        )
    import benepar
    import spacy
    from benepar.integrations.spacy_plugin import SentenceWrapper

    tokenizer = spacy.blank("en").tokenizer
    parser = _load(model, choose_device(device))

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

    try:
        parse(["A dog runs."])
    except Exception as error:
        # Otherwise a broken model would be reported as a failure of every sentence.
        raise InputError(f"The model {model} cannot parse: {error}. Download it again.") from error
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
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path} cannot be loaded as a Benepar model ({cause}). Download it again."
        ) from error
    parser._parser.to(device)
    return parser
