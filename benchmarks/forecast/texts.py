"""The text that forecasts are calibrated and tested on. A sentence's genre is its domain."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import corpora
from corpora import Corpus, Sentence
from studies.reference import HELD_OUT

SENTENCES, FINAL_SENTENCES, FOREIGN_SENTENCES = 500, 1_500, 200
FINAL = "wsj-sample"


def domains() -> Corpus:
    """A sample of each domain that the reference has not seen, and last of the final test."""
    masc, mctb = corpora.load("masc:all"), corpora.load("mctb:all")
    parts = {f"masc/{genre}": masc.of_genres([genre]) for genre in HELD_OUT}
    parts |= {f"mctb/{genre}": mctb.of_genres([genre]) for genre in sorted({s.genre for s in mctb})}
    parts["coco:dev"] = corpora.load("coco:dev")
    sentences = [each for name, part in parts.items() for each in sample(part, name, SENTENCES)]
    sentences += sample(corpora.load(f"{FINAL}:all"), FINAL, FINAL_SENTENCES)
    return Corpus("domains", tuple(sentences))


def foreign(files: list[Path]) -> Corpus:
    """A sample of each treebank of another language, named by its folder."""
    parts = (sample(corpora.load(file), file.parent.name, FOREIGN_SENTENCES) for file in files)
    return Corpus("foreign", tuple(each for part in parts for each in part))


def sample(corpus: Corpus, domain: str, size: int) -> list[Sentence]:
    scored = [each for each in corpus if each.tree and 2 <= len(each.words) <= 150]
    chosen = np.random.default_rng(0).permutation(len(scored))[:size]
    return [replace(scored[at], genre=domain) for at in chosen]


def scrambled(corpus: Corpus) -> Corpus:
    """English words in a random order."""
    generator = np.random.default_rng(0)
    sentences = [
        Sentence(each.id, tuple(generator.permutation(each.words).tolist()), genre="scrambled")
        for each in sample(corpus, "", FOREIGN_SENTENCES)
    ]
    return Corpus("scrambled", tuple(sentences))


def bare(corpus: Corpus) -> Corpus:
    """Without punctuation, as when the text is taken from a parser's file."""
    return replace(corpus, sentences=tuple(replace(each, punctuation=()) for each in corpus))
