"""A trained model as its user sees it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from corpora import InputError, Sentence, TextEncoder, Tree, Vocabulary, as_sentences, count_words
from corpora.counting import UNKNOWN, Seen
from corpora.pretrained.text_encoder import SENTENCES_AT_ONCE
from corpora.support.devices import choose_device, fast_products
from corpora.support.progress import progress
from corpora.trees.tokenising import from_text, sentence_ranges
from parser import checkpoint
from parser.inference.decoding import Decoder, Parse, TextPhrase, penalised, unparsed
from parser.inference.transfer import Coverage, TargetLexicon, Transfer
from parser.models.batches import Batch, group_by_length, inference_capacity, pad, with_states
from parser.models.model import Model
from parser.settings import MAX_WORDS, Settings

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)

Sentences = Iterable[str | Sequence[str] | Sentence]


class Parser:
    """A trained model; ``load`` and ``train`` make one.

    It has the model's ``settings``, ``vocabulary`` and ``language``, and its torch ``module``.
    It is ``transferable`` if its word vectors are frozen, and ``supervised`` if gold trees taught
    it; that is None if it cannot be known. It is ``labelled`` if its trees have a treebank's labels
    and tags. ``seen`` is the text that went into it, and ``fingerprint`` stands for its weights.
    """

    def __init__(
        self,
        manifest: checkpoint.Manifest,
        model: Model,
        vectors: str | Path | None,
        encoder: TextEncoder | None = None,
        seen: Seen = UNKNOWN,
        fingerprint: str = "",
    ) -> None:
        self._transfer, self._encoder = Transfer(manifest, model.lexicon, vectors), encoder
        self.module, self.supervised, self.seen = model, manifest.supervised, seen
        self.settings: Settings = manifest.settings
        self.vocabulary = self._transfer.source
        self.language, self.fingerprint = manifest.language, fingerprint
        self.labelled = manifest.symbols is not None
        self.transferable = manifest.vectors is not None

    def parse(
        self,
        sentences: Sentences,
        *,
        decode: str | None = None,
        punctuation_penalty: float | None = None,
        embeddings: str | None = None,
        vocabulary: Vocabulary | None = None,
        seed: int = 0,
    ) -> list[Tree]:
        """One tree for each sentence; one with no phrase, written ``(())``, for over 300 words.

        Args:
            sentences: Strings, lists of tokens or ``Sentence``s; see ``corpora.as_sentences``.
            decode: ``viterbi`` or ``mbr``; by default the model's settings decide.
            punctuation_penalty: How much to avoid phrases that straddle a mark; likewise.
            embeddings: How new words get vectors: ``direct``, ``random``, ``unknown``,
                ``standard`` or ``open``.
            vocabulary: The target's, as ``corpora.load_vocabulary`` gives it.
            seed: Decides random vectors, and samples of the latent vector.
        """
        decoder = Decoder(self.module, decode, punctuation_penalty, seed, scored=False)
        return [each.tree for each in self._parses(sentences, embeddings, vocabulary, decoder)]

    def score(
        self,
        sentences: Sentences,
        *,
        decode: str | None = None,
        punctuation_penalty: float | None = None,
        embeddings: str | None = None,
        vocabulary: Vocabulary | None = None,
        seed: int = 0,
    ) -> list[Parse]:
        """The trees of ``parse``, each with its phrases' offsets and confidences.

        ``sentences``, ``decode``, ``punctuation_penalty``, ``embeddings``, ``vocabulary`` and
        ``seed`` are as there.
        """
        decoder = Decoder(self.module, decode, punctuation_penalty, seed, scored=True)
        return self._parses(sentences, embeddings, vocabulary, decoder)

    def phrases(self, text: str) -> list[TextPhrase]:
        """The phrases of every sentence in running ``text``, with their offsets in it."""
        ranges = list(sentence_ranges(text, self.language))
        sentences = [
            from_text(str(number), text[start:end], self.language)
            for number, (start, end) in enumerate(ranges, 1)
        ]
        return [
            phrase._replace(start=shift + phrase.start, end=shift + phrase.end)
            for (shift, _), parse in zip(ranges, self.score(sentences), strict=True)
            for phrase in parse.phrases
        ]

    @torch.no_grad()
    def span_probabilities(
        self, sentences: Sentences, *, punctuation_penalty: float = 0.0
    ) -> list[NDArray[np.float32]]:
        """For each of ``sentences``, a table ``[start, end]`` of each span's chance to be a phrase.

        A sentence of under 2 or over 300 words has only zeros. ``punctuation_penalty`` is as for
        ``parse``, but off by default.
        """
        given = as_sentences(sentences, self.language)
        target = self._transfer(count_words(given), None, None, 0)
        tables = [np.zeros((len(each.words) + 1,) * 2, np.float32) for each in given]
        with fast_products(self.settings.fast_parsing):
            for group, batch in self._batches(given, target):
                guided = penalised(batch, [given[i] for i in group], punctuation_penalty)
                marginals = self.module(guided, target.lexicon).span_marginals.clamp(max=1).triu(2)
                for index, found in zip(group, marginals.cpu().numpy(), strict=True):
                    size = len(tables[index])
                    tables[index][:] = found[:size, :size]
        return tables

    def coverage(
        self,
        sentences: Sentences,
        *,
        embeddings: str | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> Coverage:
        """How many words are unknown, and where the others get their vectors.

        ``sentences``, ``embeddings`` and ``vocabulary`` are as for ``parse``.
        """
        counts = count_words(as_sentences(sentences, self.language))
        return self._transfer(counts, embeddings, vocabulary, 0).coverage(counts)

    def rules(self, *, top: int = 10) -> "DataFrame":
        """The ``top`` root symbols, rules of each nonterminal and words of each preterminal."""
        if top < 1:
            raise InputError(f"top cannot be {top}. Give a number from 1 up.")
        from parser.inference.inspection import likeliest_rules

        return likeliest_rules(self.module, self.vocabulary, top)

    def symbols(self, sentences: Sentences | None = None, *, seed: int = 0) -> "DataFrame":
        """Each symbol that is used, with its ``uses``, ``share`` and commonest ``examples``.

        They are counted in the trees of ``sentences``, or else in trees drawn from the grammar
        itself, which ``seed`` decides.
        """
        from parser.inference.inspection import drawn_trees, symbol_usage

        if sentences is None:
            return symbol_usage(drawn_trees(self.module, self.vocabulary, seed))
        return symbol_usage(self.parse(sentences, seed=seed))

    @torch.inference_mode(False)  # a dense grammar finds its words' symbols by autograd
    @torch.no_grad()
    def _parses(
        self, given: Sentences, asked: str | None, vocabulary: Vocabulary | None, decoder: Decoder
    ) -> list[Parse]:
        sentences = as_sentences(given, self.language)
        target = self._transfer(count_words(sentences), asked, vocabulary, decoder.seed)
        for sentence in sentences:
            if len(sentence.words) > MAX_WORDS:
                logger.warning(
                    "Sentence %s has %d words, and the limit is %d, so its parse fails. Split it.",
                    *(sentence.id, len(sentence.words), MAX_WORDS),
                )
        parses: dict[int, Parse] = {}
        with fast_products(self.settings.fast_parsing):
            for group, batch in self._batches(sentences, target):
                found = decoder([sentences[index] for index in group], batch, target)
                parses.update(zip(group, found, strict=True))
        return [parses.get(index) or _unparsed(each) for index, each in enumerate(sentences)]

    def _batches(
        self, sentences: list[Sentence], target: TargetLexicon
    ) -> Iterator[tuple[list[int], Batch]]:
        """The sentences that can be parsed, by their places and as the model reads them."""
        lengths, device = [len(each.words) for each in sentences], self.module.device
        shortest = 1 if self.labelled else 2
        usable = [index for index, n in enumerate(lengths) if shortest <= n <= MAX_WORDS]
        with progress("Parsing", len(usable), "sentences") as advance:
            for start in range(0, len(usable), SENTENCES_AT_ONCE):
                some, states = usable[start : start + SENTENCES_AT_ONCE], {}
                if self._encoder:  # it takes nearly all the time, so it shows the progress
                    encoded = self._encoder.encode_some([sentences[i] for i in some], advance)
                    states = dict(zip(some, encoded, strict=True))
                for group in group_by_length(some, lengths, inference_capacity(device)):
                    batch = pad([target.scored.encode(sentences[index].words) for index in group])
                    batch = with_states(batch, [states[i] for i in group]) if states else batch
                    yield group, batch.to(device)
                    advance(0 if states else len(group))


def _unparsed(sentence: Sentence) -> Parse:
    confidences = (1.0,) if len(sentence.words) == 1 else None
    return Parse(unparsed(sentence.words), confidences, sentence=sentence)


def resolve_device(name: str) -> torch.device:
    """``auto`` takes CUDA or the CPU. MPS has not been measured against the compiled chart."""
    device = choose_device(name)
    return torch.device("cpu") if name == "auto" and device.type == "mps" else device


def load(folder: str | Path, *, device: str = "auto", vectors: str | Path | None = None) -> Parser:
    """The model in ``folder``, or a bundled one: ``english``, ``multilingual`` or ``reference``.

    It runs on ``device``. ``vectors`` is its vector file, if that has moved.
    """
    place, path = resolve_device(device), checkpoint.locate(folder)
    manifest, model = checkpoint.read_model(path)
    if not manifest.finished:
        logger.warning("Training in %s has not finished; using its best epoch so far", folder)
    if manifest.supervised:
        name = path.name if path.parent == checkpoint.BUNDLED else folder
        logger.info("note: %s is supervised: it was taught by gold trees", name)
    encoder = None
    if record := manifest.encoder:
        lower = manifest.settings.lower_layer
        encoder = TextEncoder(record.name, record.layer, record.revision, str(place), lower)
    model, seen = model.to(place).requires_grad_(False), checkpoint.read_seen(path)
    return Parser(manifest, model, vectors, encoder, seen, checkpoint.fingerprint(path))
