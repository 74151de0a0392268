"""The states that a pretrained text encoder gives each token of a sentence."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.pretrained import hub
from corpora.support.atomic import replacing
from corpora.support.devices import choose_device, rounds_to_bfloat16
from corpora.support.digests import digest, file_digest
from corpora.support.errors import InputError, require_extra
from corpora.support.home import cache_folder, user_path
from corpora.support.progress import Advance, progress
from corpora.trees.corpus import Sentence, with_punctuation

#: So many sentences share a file of the cache.
SENTENCES_AT_ONCE = 2_000
_CACHED_FROM = 100
_CACHE_BYTES = 5 << 30
_PIECES_A_BATCH = 1_024
_LONGEST_WINDOW = 512
_PIECES_A_TOKEN = 32
# Treebanks spell these their own way, and an encoder has read the usual one.
_QUOTES = {"``": '"', "''": '"', "`": "'"}
_SPELLINGS = _QUOTES | {"-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class TokenStates(NamedTuple):
    """``states`` has a row for each token, marks included, and ``places`` says which are words."""

    states: NDArray[np.float16]
    places: list[int]


class TextEncoder:
    """The lower layers of a Hugging Face model, frozen.

    Args:
        name: Its name on the hub, or its folder.
        layer: Whose states to take; by default the middle one, which knows most syntax.
        revision: The commit on the hub, or the digest of the folder, that it must be.
        device: ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``.
        lower: An earlier layer, which knows more of the words themselves. Its states are joined on,
            and so is a flag for a capital, which an uncased model does not see.
    """

    def __init__(
        self,
        name: str,
        layer: int | None = None,
        revision: str | None = None,
        device: str = "auto",
        lower: int | None = None,
    ) -> None:
        require_extra("encoders")
        from transformers import AutoConfig

        self._device = choose_device(device)
        self._folder = hub.model_folder(name, revision, hub.TOKENIZER)
        is_local = user_path(name).is_dir()
        self.name = str(self._folder) if is_local else name
        self.revision: str = file_digest(self._folder) if is_local else self._folder.name
        if is_local and revision not in (None, self.revision):
            raise InputError(f"The encoder in {name} has changed. Restore it, or train again.")
        with hub.refusing(name, "cannot be loaded"):
            self._config = AutoConfig.from_pretrained(self._folder)
        if self._config.is_encoder_decoder:
            raise InputError(
                f"{name} is an encoder with a decoder, as T5 is, and gives no states for a text "
                "alone. Choose an encoder such as BERT or RoBERTa."
            )
        if not (layers := getattr(self._config, "num_hidden_layers", 0)):
            raise InputError(f"{name} is no text encoder. Choose one such as BERT or RoBERTa.")
        self.layer = (layers + 1) // 2 if layer is None else layer
        self._layers = [self.layer] if lower is None else [self.layer, lower]
        size = self._config.hidden_size
        self.width: int = size if lower is None else 2 * size + 1
        if self.layer > layers:
            raise InputError(f"{name} has {layers} layers. Lower the setting encoder_layer.")
        if max(self._layers) > self.layer:
            raise InputError(f"The setting lower_layer can be at most {self.layer}. Lower it.")
        self._config.num_hidden_layers = self.layer

    def encode(self, sentences: Sequence[Sentence]) -> list[TokenStates]:
        """The states of ``sentences``. Many go to the cache, and are read from it as needed."""
        encoded: list[TokenStates] = []
        with progress("Encoding", len(sentences), "sentences") as advance:
            for start in range(0, len(sentences), SENTENCES_AT_ONCE):
                encoded += self.encode_some(sentences[start : start + SENTENCES_AT_ONCE], advance)
        return encoded

    def encode_some(self, sentences: Sequence[Sentence], advance: Advance) -> list[TokenStates]:
        """The states of one file's ``sentences``. ``advance`` is told of those that are done."""
        tokens, places = zip(*map(with_punctuation, sentences), strict=True)
        states = np.split(self._table(tokens, advance), [*accumulate(map(len, tokens))][:-1])
        return list(map(TokenStates, states, places))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        """The tokenizer and the model, which cached states do not need."""
        import torch
        from transformers import AutoTokenizer

        with hub.refusing(self.name, "has no tokenizer that can be loaded"):
            tokenizer = AutoTokenizer.from_pretrained(self._folder)
        model = hub.load_weights(self._folder, self.name, config=self._config)[0]
        ids = torch.tensor([tokenizer("a text").input_ids])
        with hub.refusing(self.name, "gives no state for each piece of a text"), torch.no_grad():
            states = model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
            states.view(1, ids.shape[1], self._config.hidden_size)
        return tokenizer, model.to(self._device)

    def _table(self, sentences: Sequence[list[str]], advance: Advance) -> NDArray[np.float16]:
        """A row for each token of the sentences."""
        folder = cache_folder() / "states"
        rounded = rounds_to_bfloat16(self._device)
        path = folder / f"{digest(self.revision, *self._layers, rounded, sentences)}.npy"
        with suppress(OSError, ValueError, EOFError):
            table = np.load(path, mmap_mode="r")
            path.touch()
            advance(len(sentences))
            return table
        table = self._compute(sentences, advance)
        if len(sentences) >= _CACHED_FROM:
            with suppress(OSError):  # a cache that cannot be written costs only time and memory
                with replacing(path) as temporary:
                    np.save(temporary, table)
                table = np.load(path, mmap_mode="r")
                _prune(folder)
        return table

    def _compute(self, sentences: Sequence[list[str]], advance: Advance) -> NDArray[np.float16]:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        tokenizer, model = self._loaded
        rounded = rounds_to_bfloat16(self._device)
        example = tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.logical_not(example.special_tokens_mask))
        opening, closing = example.input_ids[: own[0]], example.input_ids[own[-1] + 1 :]
        # RoBERTa keeps two positions for padding. XLNet has no limit, and gives it as -1.
        limits = [getattr(self._config, "max_position_embeddings", 0) - 2, _LONGEST_WINDOW]
        room = min(each for each in (*limits, tokenizer.model_max_length) if each > 0)
        room -= len(opening + closing)
        pieces = self._pieces({token for tokens in sentences for token in tokens}, room // 4)
        windows: list[_Window] = []
        row = 0
        for tokens in sentences:
            windows += _windows([pieces[token] for token in tokens], room, row)
            row += len(tokens)
        table = np.empty((row, self.width), np.float16)
        if len(self._layers) > 1:
            table[:, -1] = [token[:1].isupper() for tokens in sentences for token in tokens]
        windows.sort(key=lambda window: len(window.pieces))
        while windows:
            count = max(_PIECES_A_BATCH // len(windows[-1].pieces), 1)
            batch, windows = windows[-count:], windows[:-count]
            ids = [torch.tensor(opening + window.pieces + closing) for window in batch]
            padded = pad_sequence(ids, True, tokenizer.pad_token_id or 0).to(model.device)
            mask = pad_sequence([*map(torch.ones_like, ids)], True).to(model.device)
            with torch.no_grad(), torch.autocast(model.device.type, torch.bfloat16, rounded):
                output = model(input_ids=padded, attention_mask=mask, output_hidden_states=True)
            lower = [output.hidden_states[each] for each in self._layers[1:]]
            states = torch.cat([output.last_hidden_state, *lower], 2).float()
            for window, rows in zip(batch, states[:, len(opening) :].cpu().numpy(), strict=True):
                means = (rows[window.firsts] + rows[window.lasts]) / 2
                table[window.row : window.row + len(means), : means.shape[1]] = means
            advance(sum(window.opens_sentence for window in batch))
        return table

    def _pieces(self, tokens: set[str], most: int) -> dict[str, list[int]]:
        """Each token's pieces, as after a space: at least one, and of very many the outer ones."""
        tokenizer, most = self._loaded[0], max(min(most, _PIECES_A_TOKEN), 2)
        texts = [" " + _SPELLINGS.get(token, token).replace("\\/", "/") for token in tokens]
        with hub.quiet_transformers():
            found = tokenizer(texts, add_special_tokens=False, split_special_tokens=True).input_ids
        return {
            token: ids[:-1][: most - 1] + ids[-1:] or [tokenizer.unk_token_id]
            for token, ids in zip(tokens, found, strict=True)
        }


class _Window(NamedTuple):
    """Pieces for one pass, and where the tokens that it answers for begin and end among them."""

    pieces: list[int]
    firsts: list[int]
    lasts: list[int]
    row: int
    opens_sentence: bool


def _windows(tokens: Sequence[list[int]], room: int, row: int) -> Iterator[_Window]:
    """One window, or for a long sentence several, in which each token is near the middle."""
    pieces = [piece for token in tokens for piece in token]
    bounds = [0, *accumulate(map(len, tokens))]
    share = room if len(pieces) <= room else room // 2
    first = 0
    while first < len(tokens):
        end = max(bisect_right(bounds, bounds[first] + share) - 1, first + 1)
        low = max(min(bounds[first] - room // 4, len(pieces) - room), 0)
        firsts = [bound - low for bound in bounds[first:end]]
        lasts = [bound - low - 1 for bound in bounds[first + 1 : end + 1]]
        yield _Window(pieces[low : low + room], firsts, lasts, row + first, first == 0)
        first = end


def _prune(folder: Path) -> None:
    """Delete the files used longest ago. One that is open stays readable until it is closed."""
    files = sorted(folder.glob("[!.]*.npy"), key=lambda file: -file.stat().st_mtime)
    for file, total in zip(files, accumulate(file.stat().st_size for file in files), strict=True):
        if total > _CACHE_BYTES:
            file.unlink()
