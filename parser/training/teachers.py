"""The spans that other parsers, or the corpus itself, have for the training text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

import corpora
from corpora import Corpus, InputError, Sentence, Tree
from parser import chart, checkpoint
from parser.inference.decoding import to_tree
from parser.inference.parsing import Parser, load
from parser.models.batches import SpanScores
from parser.training.text import Text

GOLD = "gold"


class Labelling(NamedTuple):
    """A teacher's name, its trees, and whether gold trees went into it."""

    name: str
    trees: Mapping[Sentence, Tree]
    supervised: bool = False


Teacher = str | Path | Parser | Sequence[Tree]


class Lessons(NamedTuple):
    """For each sentence the share of the teachers that have each span, and who they are."""

    spans: dict[Sentence, SpanScores]
    names: tuple[str, ...]
    supervised: bool


def gather_lessons(
    teachers: Sequence[Teacher], text: Text, *, dev: bool, device: str, lean: float = 0.0
) -> Lessons:
    """What the teachers say of the training sentences and, if asked, of the ``dev`` sentences."""
    groups = [text.train, text.dev] if dev else [text.train]
    labellings = [_labelling(teacher, text, groups, device, lean) for teacher in teachers]
    spans: dict[Sentence, SpanScores] = {}
    for sentence in (each for group in groups for each in group if teachers):
        votes: Counter[tuple[int, int]] = Counter()
        for name, trees, _ in labellings:
            if sentence not in trees:
                raise InputError(
                    f"The teacher {name} has no tree for the sentence {sentence.id}. Give only "
                    "text that it covers, for --dev too, or give a model as the teacher."
                )
            votes.update({(i, j) for _, i, j in trees[sentence].phrases if j - i > 1})
        spans[sentence] = {span: count / len(teachers) for span, count in votes.items()}
    names = tuple(each.name for each in labellings)
    return Lessons(spans, names, any(each.supervised for each in labellings))


def _by_model(name: str, model: Parser, groups: Sequence[list[Sentence]], lean: float) -> Labelling:
    """A model's trees. Each group is parsed by itself, so that its encoder states are reused."""
    trees: dict[Sentence, Tree] = {}
    for group in groups:
        trees.update(
            zip(group, _leaning(model, group, lean) if lean else model.parse(group), strict=True)
        )
    return Labelling(name, trees, model.supervised)


def _leaning(model: Parser, sentences: list[Sentence], lean: float) -> Iterator[Tree]:
    """The MBR trees, when each span of the right-branching tree is ``lean`` more probable.

    A negative ``lean`` favours the left-branching tree. It decides where the model is unsure,
    which is above all among wide spans.
    """
    penalty = model.settings.punctuation_penalty
    tables = model.span_probabilities(sentences, punctuation_penalty=penalty)
    for sentence, table in zip(sentences, map(torch.from_numpy, tables), strict=True):
        (table[:, -1] if lean > 0 else table[0]).add_(abs(lean))
        (chosen,) = chart.best_bracketing(table[None], [len(sentence.words)])
        yield to_tree(sentence.words, torch.where(chosen, 0, -1).numpy())


def _labelling(
    teacher: Teacher, text: Text, groups: list[list[Sentence]], device: str, lean: float
) -> Labelling:
    if isinstance(teacher, Parser):
        return _by_model(teacher.settings.model, teacher, groups, lean)
    if teacher == GOLD:
        gold = {
            replace(each, tags=None, tree=None, image=image): each.tree
            for part in text.parts
            for each in part
            for image in {each.image, None}  # unpaired text has lost its images
            if each.tree
        }
        return Labelling(GOLD, gold, supervised=True)
    name = str(teacher) if isinstance(teacher, str | Path) else "trees"
    if isinstance(teacher, str | Path) and checkpoint.locate(teacher).is_dir():
        return _by_model(Path(name).name, load(teacher, device=device), groups, lean)
    corpus = Corpus(text.name, tuple(text.everything), language=text.language)
    return Labelling(
        name, dict(zip(corpus, corpora.read_predictions(teacher, corpus), strict=True))
    )
