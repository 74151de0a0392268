"""The spans that other parsers, or the corpus itself, have for the training text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

import corpora
from corpora import Corpus, InputError, Sentence, Tree
from corpora.counting import UNKNOWN, Seen
from corpora.support.devices import fast_products
from parser import chart, checkpoint
from parser.families import family_named
from parser.inference.decoding import NO_LABEL, to_tree
from parser.inference.parsing import Parser, load
from parser.models.batches import SpanScores
from parser.models.model import Symbols
from parser.settings import Settings
from parser.training.examples import Examples
from parser.training.text import Text

GOLD = "gold"


class TeacherTrees(NamedTuple):
    """A teacher's name, its trees, whether gold trees went into it, and which text did."""

    name: str
    trees: Mapping[Sentence, Tree]
    supervised: bool | None = None
    seen: Seen = UNKNOWN


Teacher = str | Path | Parser | Sequence[Tree] | TeacherTrees


def trees_of(
    teacher: Teacher, text: Text, settings: Settings, device: str, vectors: str | Path | None
) -> TeacherTrees:
    """The trees of any kind of teacher. ``device`` and ``vectors`` are the pupil's."""
    if isinstance(teacher, TeacherTrees):
        return teacher
    if isinstance(teacher, Parser):
        return parsed_by(teacher, text, settings)
    if isinstance(teacher, str | Path) and teacher != GOLD and checkpoint.locate(teacher).is_dir():
        return parsed_by(load_teacher(teacher, device, vectors), text, settings, Path(teacher).name)
    if settings.teacher_lean:
        raise InputError("teacher_lean needs probabilities, so each teacher must be a model.")
    return _given_trees(teacher, text)


def parsed_by(
    teacher: Parser, text: Text, settings: Settings, name: str = "", *, against: bool = False
) -> TeacherTrees:
    """A model's trees for the splits that are taught."""
    lean, trees = settings.teacher_lean, dict[Sentence, Tree]()
    with fast_products(settings.fast_products):
        # Each split is parsed by itself, so that the pupil finds its encoder states in the cache.
        for split in _taught((text.train, text.dev), settings):
            found = _leaning(teacher, split, lean, against) if lean else teacher.parse(split)
            trees.update(zip(split, found, strict=True))
    return TeacherTrees(name or teacher.settings.model, trees, teacher.supervised, teacher.seen)


def _taught(splits: Sequence[Any], settings: Settings) -> Sequence[Any]:
    """The training split and, if teachers alone teach, the dev split."""
    return splits if "teachers" in family_named(settings.model).needs else splits[:1]


def teach_spans(
    teachers: Sequence[TeacherTrees], splits: Sequence[Examples], settings: Settings
) -> None:
    for examples in _taught(splits, settings):
        examples.taught = [_votes(teachers, each) for each in examples.sentences]


def _votes(teachers: Sequence[TeacherTrees], sentence: Sentence) -> SpanScores:
    """The share of the teachers that have each span. A failed parse has no vote."""
    votes: Counter[tuple[int, int]] = Counter()
    for teacher in teachers:
        if sentence not in teacher.trees:
            raise InputError(
                f"The teacher {teacher.name} has no tree for the sentence {sentence.id}. Give only "
                "text that it covers, and no --dev, or give a model as the teacher."
            )
        votes.update(_spans(teacher.trees[sentence]))
    voters = sum(not teacher.trees[sentence].failed for teacher in teachers)
    return {span: count / voters for span, count in votes.items()}


def teach_symbols(
    teacher: TeacherTrees, splits: Sequence[Examples], known: Symbols | None
) -> Symbols:
    """Give the examples a teacher's symbols. New ones are numbered after those that are known."""
    phrases, words = ({s: n for n, s in enumerate(each, 1)} for each in known or ((), ()))
    for examples in splits:
        examples.symbols = []
        for sentence in examples.sentences:
            numbers = {}
            for (start, end), symbol in _symbols_by_span(teacher.trees[sentence]).items():
                table = phrases if end - start > 1 else words
                numbers[start, end] = table.setdefault(symbol, len(table) + 1)
            examples.symbols.append(numbers)
    return Symbols(tuple(phrases), tuple(words))


def _symbols_by_span(tree: Tree) -> dict[tuple[int, int], str]:
    """What stands over each word and each phrase's span, in the form of ``Symbols``."""
    if tree.failed:
        return {}
    found = {(at, at + 1): tag or NO_LABEL for at, tag in enumerate(tree.tags)}
    for label, start, end in tree.phrases:
        found[start, end] = f"{label or NO_LABEL} {found.get((start, end), '')}".rstrip()
    return found


def load_teacher(folder: str | Path, device: str, vectors: str | Path | None) -> Parser:
    """A model. If the pupil's ``vectors`` equal its own, which may have moved, it takes those."""
    own = checkpoint.read_manifest(checkpoint.locate(folder)).vectors
    same = own and vectors and own.digest == corpora.file_fingerprint(vectors)
    return load(folder, device=device, vectors=vectors if same else None)


def _leaning(
    model: Parser, sentences: list[Sentence], lean: float, against: bool
) -> Iterator[Tree]:
    """The MBR trees, when each span of the right-branching tree is ``lean`` more probable.

    A negative ``lean`` favours the left-branching tree. It decides where the model is unsure,
    which is above all among wide spans. With ``against``, those spans are that much less probable.
    """
    penalty = model.settings.punctuation_penalty
    tables = model.span_probabilities(sentences, punctuation_penalty=penalty)
    for sentence, table in zip(sentences, map(torch.from_numpy, tables), strict=True):
        favoured = table[:, -1] if lean > 0 else table[0]
        favoured += -abs(lean) if against else abs(lean)
        (chosen,) = chart.best_bracketing(table[None], [len(sentence.words)])
        yield to_tree(sentence.words, torch.where(chosen, 0, -1).numpy())


def _given_trees(teacher: str | Path | Sequence[Tree], text: Text) -> TeacherTrees:
    """Given trees. They are gold if most have the spans of the corpus's own, and else unknown."""
    gold = {
        replace(each, tags=None, tree=None, image=image): each.tree
        for part in text.parts
        for each in part
        for image in {each.image, None}  # unpaired text has lost its images
        if each.tree
    }
    if teacher == GOLD:
        return TeacherTrees(GOLD, gold, True, Seen.of(()))
    corpus = Corpus(text.name, tuple(text.everything), language=text.language)
    read = corpora.read_predictions(teacher, corpus, reading=text.reading)
    trees = dict(zip(corpus, read, strict=True))
    name = str(teacher) if isinstance(teacher, str | Path) else "trees"
    return TeacherTrees(name, trees, are_gold((t, gold.get(s)) for s, t in trees.items()) or None)


def are_gold(pairs: Iterable[tuple[Tree, Tree | None]]) -> bool:
    """Whether trees have their gold trees' spans more often than the best parsers' do."""
    same = [_spans(tree) == _spans(gold) for tree, gold in pairs if gold]
    return bool(same) and sum(same) >= 0.9 * len(same)


def _spans(tree: Tree) -> set[tuple[int, int]]:
    return {(start, end) for _, start, end in tree.phrases if end - start > 1}
