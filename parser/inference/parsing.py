"""A trained model as its user sees it."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import corpora
from corpora import (
    InputError,
    Sentence,
    TextEncoder,
    Tree,
    Vocabulary,
    as_sentences,
    count_words,
)
from corpora.counting.leakage import UNKNOWN, Seen
from corpora.support.progress import progress
from corpora.trees.tokenising import from_text, sentence_ranges
from parser import checkpoint
from parser.checkpoint import check_vectors
from parser.devices import resolve_device
from parser.inference import decoding
from parser.inference.phrases import Parse, TextPhrase
from parser.inference.transfer import (
    Coverage,
    TargetLexicon,
    choose_strategy,
    seeded_noise,
    target_lexicon,
)
from parser.models.batches import (
    Batch,
    group_by_length,
    inference_capacity,
    pad,
    straddling,
    with_states,
)
from parser.models.model import Model
from parser.settings import MAX_WORDS, Decoder, Settings

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)

Sentences = Iterable[str | Sequence[str] | Sentence]


@dataclass(frozen=True)
class _Request:
    decode: str
    punctuation_penalty: float
    seed: int
    scored: bool


class Parser:
    """A trained model; ``load`` and ``train`` make one.

    It has the model's ``settings``, ``vocabulary`` and ``language``, and its torch ``module``.
    It is ``transferable`` if its word vectors are frozen, and ``supervised`` if gold trees taught
    it; that is None if it cannot be known. ``seen`` is the text that went into it.
    """

    def __init__(
        self,
        manifest: checkpoint.Manifest,
        model: Model,
        vectors: str | Path | None,
        encoder: TextEncoder | None = None,
        seen: Seen = UNKNOWN,
    ) -> None:
        self._manifest, self._vectors, self._encoder = manifest, vectors, encoder
        self.module, self.supervised, self.seen = model, manifest.supervised, seen
        self._looked_up: dict[str, Tensor | None] = {}
        self.settings: Settings = manifest.settings
        self.vocabulary = Vocabulary(manifest.vocabulary)
        self.language = manifest.language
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
        request = self._request(decode, punctuation_penalty, seed, scored=False)
        parses = self._parses(sentences, embeddings, vocabulary, request)
        return [each.tree for each in parses]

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
        request = self._request(decode, punctuation_penalty, seed, scored=True)
        return self._parses(sentences, embeddings, vocabulary, request)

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

    def span_probabilities(
        self, sentences: Sentences, *, punctuation_penalty: float = 0.0
    ) -> list[NDArray[np.float32]]:
        """For each of ``sentences``, a table ``[start, end]`` of each span's chance to be a phrase.

        A sentence of under 2 or over 300 words has only zeros. ``punctuation_penalty`` is as for
        ``parse``, but off by default.
        """
        given = as_sentences(sentences, self.language)
        target = self._lexicon_for(count_words(given), None, None, 0)
        tables = [np.zeros((len(each.words) + 1,) * 2, np.float32) for each in given]
        for group, batch in self._batches(given, target):
            guided = _penalised(batch, [given[i] for i in group], punctuation_penalty)
            with torch.no_grad():
                marginals = self.module(guided, target.lexicon).span_marginals.clamp(max=1)
            for table, found in zip(
                (tables[i] for i in group), marginals.cpu().numpy(), strict=True
            ):
                table[:] = found[: len(table), : len(table)]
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
        return self._lexicon_for(counts, embeddings, vocabulary, 0).coverage(counts)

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

    def _lexicon_for(
        self, counts: Counter[str], embeddings: str | None, vocabulary: Vocabulary | None, seed: int
    ) -> TargetLexicon:
        if not isinstance(vocabulary, Vocabulary | None):
            raise InputError("Give the vocabulary as corpora.load_vocabulary(NAME) returns it.")
        embeddings = None if self._encoder else embeddings  # an encoder knows every word
        strategy = choose_strategy(embeddings, self.transferable, vocabulary is not None)
        words = counts if vocabulary is None or strategy == "open" else vocabulary.words
        lexicon = self.module.lexicon
        return target_lexicon(
            strategy,
            lexicon,
            self.vocabulary,
            words,
            self._look_up,
            seed,
            self.settings.random_deviation,
        )

    def _look_up(self, words: list[str]) -> dict[str, Tensor]:
        """Pretrained vectors. The file is read only for words that were not asked for before."""
        new = [word for word in words if word not in self._looked_up]
        if new and (record := self._manifest.vectors):
            path, reading = check_vectors(record, self._vectors), corpora.Reading(record.encoding)
            rows = corpora.read_vectors(path, new, numbers=record.numbers, reading=reading).rows
            self._looked_up |= {w: torch.tensor(rows[w]) if w in rows else None for w in new}
        return {word: row for word in words if (row := self._looked_up[word]) is not None}

    def _request(
        self, decode: str | None, penalty: float | None, seed: int, scored: bool
    ) -> _Request:
        decode = decode or self.settings.decode
        penalty = self.settings.punctuation_penalty if penalty is None else penalty
        if decode not in get_args(Decoder):
            raise InputError(f"There is no decoder {decode!r}. Choose viterbi or mbr.")
        for name, value in (("seed", seed), ("punctuation penalty", penalty)):
            if not 0 <= value < math.inf:
                raise InputError(f"The {name} cannot be {value}. Give a number from 0 up.")
        return _Request(decode, penalty, seed, scored)

    def _parses(
        self,
        given: Sentences,
        embeddings: str | None,
        vocabulary: Vocabulary | None,
        request: _Request,
    ) -> list[Parse]:
        sentences = as_sentences(given, self.language)
        target = self._lexicon_for(count_words(sentences), embeddings, vocabulary, request.seed)
        for sentence in sentences:
            if len(sentence.words) > MAX_WORDS:
                logger.warning(
                    "Sentence %s has %d words, and the limit is %d, so its parse fails. Split it.",
                    *(sentence.id, len(sentence.words), MAX_WORDS),
                )
        parses: dict[int, Parse] = {}
        with torch.no_grad():
            for group, batch in self._batches(sentences, target):
                found = self._parse_batch([sentences[i] for i in group], batch, target, request)
                parses.update(zip(group, found, strict=True))
        return [
            replace(parses.get(i) or _unparsed(each), sentence=each)
            for i, each in enumerate(sentences)
        ]

    def _batches(
        self, sentences: list[Sentence], target: TargetLexicon
    ) -> Iterator[tuple[list[int], Batch]]:
        """The sentences that can be parsed, by their places and as the model reads them."""
        lengths, device = [len(each.words) for each in sentences], self.module.device
        usable = [index for index, n in enumerate(lengths) if 2 <= n <= MAX_WORDS]
        encoder = self._encoder if usable else None
        encoded = encoder.encode([sentences[index] for index in usable]) if encoder else []
        states = dict(zip(usable, encoded, strict=False))
        with progress("Parsing", len(usable), "sentences") as advance:
            for group in group_by_length(usable, lengths, inference_capacity(device)):
                batch = pad([target.scored.encode(sentences[index].words) for index in group])
                batch = with_states(batch, [states[i] for i in group]) if states else batch
                yield group, batch.to(device)
                advance(len(group))

    def _parse_batch(
        self, sentences: list[Sentence], own: Batch, target: TargetLexicon, request: _Request
    ) -> Iterator[Parse]:
        model, latent = self.module, self.settings.latent_size
        texts = [each.words for each in sentences]
        noise = [seeded_noise(" ".join(words), request.seed, latent) for words in texts]
        sampled = own._replace(noise=torch.stack(noise).to(model.device))
        own = sampled if latent and self.settings.sample_latent else own
        guided = _penalised(own, sentences, request.punctuation_penalty)

        posterior = model(guided, target.lexicon)
        labels = posterior.viterbi() if request.decode == "viterbi" else posterior.mbr()
        trees = map(decoding.to_tree, texts, labels.cpu().numpy())
        if not request.scored:
            yield from map(Parse, trees)
            return
        posterior = posterior if guided is own else model(own, target.lexicon)
        marginals = posterior.span_marginals.clamp(max=1).cpu().numpy()
        at_sample = model(sampled, target.lexicon) if latent and own is not sampled else posterior
        totals = at_sample.lower_bound.tolist() if model.generative else [None] * len(texts)
        for tree, table, total, ids in zip(
            trees, marginals, totals, own.words.tolist(), strict=True
        ):
            confidences = tuple(float(table[start, end]) for _, start, end in tree.phrases)
            yield Parse(tree, confidences, total, latent > 0, max(ids) < len(target.known))


def _unparsed(sentence: Sentence) -> Parse:
    return Parse(decoding.unparsed(sentence.words), (1.0,) if len(sentence.words) == 1 else None)


def _penalised(batch: Batch, sentences: list[Sentence], penalty: float) -> Batch:
    scores = -float(penalty) * straddling(sentences)
    return batch._replace(span_scores=scores.to(batch.words.device)) if scores.any() else batch


def load(folder: str | Path, *, device: str = "auto", vectors: str | Path | None = None) -> Parser:
    """The model in ``folder``, or the bundled ``english`` or ``multilingual``, on ``device``.

    ``vectors`` is its vector file, if that has moved.
    """
    place = resolve_device(device)
    manifest, model = checkpoint.read_model(checkpoint.locate(folder))
    if not manifest.finished:
        logger.warning("Training in %s has not finished; using its best epoch so far", folder)
    if manifest.supervised:
        logger.info("note: %s is supervised: it was taught by gold trees", folder)
    encoder = None
    if record := manifest.encoder:
        encoder = TextEncoder(record.name, record.layer, record.revision, str(place))
    seen = checkpoint.read_seen(checkpoint.locate(folder))
    return Parser(manifest, model.to(place).requires_grad_(False), vectors, encoder, seen)
