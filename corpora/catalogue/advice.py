"""What to tell a user who names a corpus that is not registered."""

import difflib
import os
from collections.abc import Iterable, Mapping

from corpora.support.errors import InputError

HOW_TO_GET = {
    "coco": (
        "COCO's captions are free:\n"
        "    analysis corpus fetch coco\n"
        "    analysis annotate coco          # trees, for rules and scores\n"
        "  or register your copy: analysis corpus add coco PATH"
    ),
    "flickr": (
        "Flickr30k's captions are free for research:\n"
        "    analysis corpus fetch flickr\n"
        "    analysis annotate flickr        # trees, for rules and scores\n"
        "  or register your copy: analysis corpus add flickr PATH"
    ),
    "wsj": (
        "License Treebank-3 (LDC99T42) from the Linguistic Data Consortium, then:\n"
        "    analysis corpus add wsj PATH\n"
        "  A part of it is free: analysis corpus fetch wsj-sample"
    ),
    "brown": (
        "For its trees, license Treebank-3 (LDC99T42) from the Linguistic Data Consortium, then:\n"
        "    analysis corpus add brown PATH\n"
        "  The tagged edition, without trees, is free: analysis corpus fetch brown"
    ),
    "enweb": (
        "License the English Web Treebank (LDC2012T13) from the Linguistic Data Consortium, then:\n"
        "    analysis corpus add enweb PATH"
    ),
    "wsj-sample": "NLTK's part of the WSJ treebank is free:\n    analysis corpus fetch wsj-sample",
}


class UnknownCorpusError(InputError):
    """Some corpora are neither registered nor paths. ``specs`` holds them as they were typed."""

    specs: tuple[str, ...] = ()


def unknown_corpora(names: Mapping[str, str | None], known: Iterable[str]) -> UnknownCorpusError:
    """One error for several specs, given the corpus name in each, or None for a path."""
    known = sorted(known)
    advice = dict.fromkeys(_advise(spec, name, known) for spec, name in names.items())
    error = UnknownCorpusError("\n".join([*advice, f"Available now: {', '.join(known)}."]))
    error.specs = tuple(names)
    return error


def _advise(spec: str, name: str | None, known: list[str]) -> str:
    place, colon, split = spec.rpartition(":")
    if colon and os.path.exists(place):  # noqa: PTH110
        return (
            f"A path is read whole, so {spec} cannot choose a split. Register it first:\n"
            f"  analysis corpus add NAME {place}\n  and then use NAME:{split}"
        )
    if name in HOW_TO_GET:
        return f"The corpus {name!r} is not registered. {HOW_TO_GET[name]}"
    if name is None:
        return f"{spec}: there is no such file or folder. Check the path."
    close = difflib.get_close_matches(name, [*known, *HOW_TO_GET], n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return (
        f"{spec!r} is neither a registered corpus nor a file or folder.{guess}\n"
        f"  To register a corpus: analysis corpus add {name} PATH"
    )
