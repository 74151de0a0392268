"""The spaCy component ``pcfg_transfer``.

spaCy imports this module for every pipeline, so the parser is imported only when it is used.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import minibatch

import parser


class PhraseComponent:
    """Fills ``doc.spans[spans_key]``, with each phrase's confidence in its ``attrs["scores"]``."""

    def __init__(self, model: str, device: str, spans_key: str) -> None:
        self._model, self._device, self._key = model, device, spans_key
        self._process = os.getpid()

    @cached_property
    def _parser(self) -> "parser.Parser":
        return parser.load(self._model, device=self._device)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Parse the sentences of many documents together."""
        import torch

        from corpora.trees.corpus import with_punctuation
        from corpora.trees.tokenising import sentence_of, tidy

        if os.getpid() != self._process:
            torch.set_num_threads(1)  # a forked worker would wait for threads that it has not got
        for batch in minibatch(docs, batch_size):
            found = [tokens for doc in batch for tokens in self._sentences(doc)]
            texts = ([tidy(token.text) for token in tokens] for tokens in found)
            sentences = [sentence_of(str(n), " ".join(t), t) for n, t in enumerate(texts, 1)]
            for doc in batch:
                doc.spans[self._key] = SpanGroup(doc, name=self._key, attrs={"scores": []})
            for tokens, sentence, parse in zip(
                found, sentences, self._parser.score(sentences), strict=True
            ):
                doc, at = tokens[0].doc, [tokens[p].i for p in with_punctuation(sentence)[1]]
                phrases = [*zip(parse.tree.phrases, parse.confidences or (), strict=False)][::-1]
                for (label, i, j), score in sorted(phrases, key=lambda p: (p[0].start, -p[0].end)):
                    doc.spans[self._key].append(Span(doc, at[i], at[j - 1] + 1, label))
                    doc.spans[self._key].attrs["scores"].append(score)
            yield from batch

    def _sentences(self, doc: Doc) -> Iterator[list[Token]]:
        """The visible tokens of each sentence, which is found here if the pipeline marks none."""
        from corpora.trees.tokenising import sentence_ranges, tidy

        starts = {token.i for token in doc if token.is_sent_start}
        if not doc.has_annotation("SENT_START"):
            characters = {start for start, _ in sentence_ranges(doc.text, self._parser.language)}
            starts = {token.i for token in doc if token.idx in characters}
        tokens: list[Token] = []
        for token in doc:
            if tokens and token.i in starts:
                yield tokens
                tokens = []
            tokens += [token] if tidy(token.text) else []
        if tokens:
            yield tokens

    def to_disk(self, path: str | Path, **_: Any) -> None:
        """Save the model with the pipeline, which then needs neither its folder nor its name."""
        from parser.checkpoint import locate

        Path(path).mkdir(parents=True, exist_ok=True)
        if not Path(path).samefile(folder := locate(self._model)):
            for file in folder.glob("model.*"):
                shutil.copyfile(file, Path(path) / file.name)

    def from_disk(self, path: str | Path, **_: Any) -> "PhraseComponent":
        """Use the model that ``to_disk`` saved."""
        self._model = str(Path(path).absolute())
        vars(self).pop("_parser", None)
        return self


@Language.factory(
    "pcfg_transfer",
    assigns=["doc.spans"],
    default_config={"model": "english", "device": "auto", "spans_key": "phrases"},
)
def make_component(
    nlp: Language, name: str, model: str, device: str, spans_key: str
) -> PhraseComponent:
    """``model`` is a bundled parser's name or a trained model's folder."""
    return PhraseComponent(model, device, spans_key)
