"""The spans that other parsers, or the corpus itself, have for the training text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

import corpora
from corpora import Corpus, InputError, Sentence, Tree
from corpora.counting.leakage import UNKNOWN, Seen
from parser import chart, checkpoint
from parser.families import family_named
from parser.inference.decoding import to_tree
from parser.inference.parsing import Parser, load
from parser.models.batches import SpanScores
from parser.settings import Settings
from parser.training.text import Text

GOLD = "gold"


class Labelling(NamedTuple):
    """A teacher's name, its trees, whether gold trees went into it, and which text did."""

    name: str
    trees: Mapping[Sentence, Tree]
    supervised: bool | None = None
    seen: Seen = UNKNOWN


Teacher = str | Path | Parser | Sequence[Tree] | Labelling


class Lessons(NamedTuple):
    """For each sentence the share of the teachers that have each span, and who they are."""

    spans: dict[Sentence, SpanScores]
    names: tuple[str, ...]
    supervised: bool | None
    seen: Seen


def any_supervised(*origins: bool | None) -> bool | None:
    """True if any origin is supervised, and else None if that is not known of one."""
    return any(origins) or (None if None in origins else False)


def gather_lessons(
    teachers: Sequence[Teacher],
    text: Text,
    settings: Settings,
    device: str,
    vectors: str | Path | None = None,
) -> Lessons:
    """What the teachers say of the training sentences and, if they alone teach, of the dev ones."""
    needed, lean = "teachers" in family_named(settings.model).needs, settings.teacher_lean
    groups = [text.train, text.dev] if needed else [text.train]
    labellings = []
    for each in teachers:
        if isinstance(each, Labelling):
            labellings.append(each)
        elif isinstance(each, Parser):
            labellings.append(label(each.settings.model, each, groups, lean))
        elif isinstance(each, str | Path) and each != GOLD and checkpoint.locate(each).is_dir():
            model = load_teacher(each, device, vectors)
            labellings.append(label(Path(each).name, model, groups, lean))
        elif lean:
            raise InputError("teacher_lean needs probabilities, so each teacher must be a model.")
        else:
            labellings.append(_by_trees(each, text))
    spans: dict[Sentence, SpanScores] = {}
    for sentence in (each for group in groups for each in group if teachers):
        votes: Counter[tuple[int, int]] = Counter()
        for name, trees, *_ in labellings:
            if sentence not in trees:
                raise InputError(
                    f"The teacher {name} has no tree for the sentence {sentence.id}. Give only "
                    "text that it covers, and no --dev, or give a model as the teacher."
                )
            votes.update(_spans(trees[sentence]))
        voters = sum(not each.trees[sentence].failed for each in labellings)
        spans[sentence] = {span: count / voters for span, count in votes.items()}
    names = tuple(each.name for each in labellings)
    supervised = any_supervised(*(each.supervised for each in labellings))
    return Lessons(spans, names, supervised, Seen.union(each.seen for each in labellings))


def load_teacher(folder: str | Path, device: str, vectors: str | Path | None) -> Parser:
    """A model. If the pupil's ``vectors`` equal its own, which may have moved, it takes those."""
    own = checkpoint.read_manifest(checkpoint.locate(folder)).vectors
    same = own and vectors and own.digest == corpora.file_fingerprint(vectors)
    return load(folder, device=device, vectors=vectors if same else None)


def label(name: str, model: Parser, groups: Sequence[list[Sentence]], lean: float = 0) -> Labelling:
    """A model's trees. Each group is parsed by itself, so that its encoder states are reused."""
    trees: dict[Sentence, Tree] = {}
    for group in groups:
        trees.update(
            zip(group, _leaning(model, group, lean) if lean else model.parse(group), strict=True)
        )
    return Labelling(name, trees, model.supervised, model.seen)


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


def _by_trees(teacher: str | Path | Sequence[Tree], text: Text) -> Labelling:
    """Given trees. They are gold if most have the spans of the corpus's own, and else unknown."""
    gold = {
        replace(each, tags=None, tree=None, image=image): each.tree
        for part in text.parts
        for each in part
        for image in {each.image, None}  # unpaired text has lost its images
        if each.tree
    }
    if teacher == GOLD:
        return Labelling(GOLD, gold, True, Seen.of(()))
    corpus = Corpus(text.name, tuple(text.everything), language=text.language)
    trees = dict(
        zip(corpus, corpora.read_predictions(teacher, corpus, reading=text.reading), strict=True)
    )
    name = str(teacher) if isinstance(teacher, str | Path) else "trees"
    return Labelling(name, trees, are_gold((t, gold.get(s)) for s, t in trees.items()) or None)


def are_gold(pairs: Iterable[tuple[Tree, Tree | None]]) -> bool:
    """Whether trees have their gold trees' spans more often than the best parsers' do."""
    same = [_spans(tree) == _spans(gold) for tree, gold in pairs if gold]
    return bool(same) and sum(same) >= 0.9 * len(same)


def _spans(tree: Tree) -> set[tuple[int, int]]:
    return {(start, end) for _, start, end in tree.phrases if end - start > 1}
