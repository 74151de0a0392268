"""The slow part: every system's trees and the reference's probabilities, each made once."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import parser
from analysis.measures.forecasting.calibration import Chances
from benchmarks.forecast import systems, texts
from benchmarks.forecast.systems import System
from corpora import Corpus
from corpora.support.devices import fast_products

T = TypeVar("T")


class Gathered(NamedTuple):
    """``texts`` and their ``chances`` are ``written``, ``bare``, ``foreign`` and ``scrambled``."""

    texts: dict[str, Corpus]
    chances: dict[str, Chances]
    systems: list[System]


def gather(models: Sequence[Path], treebanks: list[Path], work: Path) -> Gathered:
    """The first model, a grammar, also teaches the twins. ``work`` keeps each finished step."""

    def kept(name: str, make: Callable[[], T]) -> T:
        if not (file := work / f"{name}.pickle").exists():
            with fast_products(True):
                file.write_bytes(pickle.dumps(make()))
        return pickle.loads(file.read_bytes())

    work.mkdir(parents=True, exist_ok=True)
    corpus, foreign = kept("text", lambda: (texts.domains(), texts.foreign(treebanks)))
    reference = parser.load("reference")
    forms = {"written": corpus, "bare": texts.bare(corpus), "foreign": foreign}
    forms["scrambled"] = texts.scrambled(corpus[: texts.SENTENCES])
    tables = {
        form: kept(form, lambda text=text: reference.span_probabilities(text))
        for form, text in forms.items()
    }
    folders = {each.name: each for each in models} | {"reference": "reference"}
    folders |= kept("twins", lambda: systems.twins(models[0], work))
    found = []
    for name, folder in folders.items():
        found += kept(name, lambda n=name, f=folder: list(systems.parsed(n, f, corpus)))
    found += kept("derived", lambda: list(systems.derived(corpus, found)))
    chances = {form: Chances(text.sentences, tables[form]) for form, text in forms.items()}
    return Gathered(forms, chances, found)
