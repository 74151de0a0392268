"""One of this program's parsers in the place of Benepar, for ``annotate``."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import parser
from corpora.support.errors import InputError

if TYPE_CHECKING:
    from corpora import Sentence, Tree


def own_parser(model: str, device: str) -> dict[str, Any]:
    """The arguments that make ``corpora.annotate`` use the model; none if it is not one of ours."""
    from parser.checkpoint import MANIFEST, locate
    from parser.settings import MAX_WORDS

    if not (locate(model) / MANIFEST).is_file():
        return {}
    loaded = parser.load(model, device=device)

    def parse(sentences: "list[Sentence]") -> "list[Tree]":
        if any(len(each.words) > MAX_WORDS for each in sentences):
            raise InputError(f"it has more than {MAX_WORDS} words")
        if loaded.labelled or not loaded.supervised:
            return loaded.parse(sentences)
        return list(map(_likely, loaded.score(sentences)))

    return {"parse": parse, "weights": loaded.fingerprint}


def _likely(parse: "parser.Parse") -> "Tree":
    """A parser that gold trees taught knows where they are flat, so its unlikely spans go."""
    if parse.confidences is None:
        return parse.tree
    chances = zip(parse.tree.phrases, parse.confidences, strict=True)
    return replace(parse.tree, phrases=tuple(phrase for phrase, chance in chances if chance > 0.5))
