"""Whether a system has seen the sentences that it is tested on, by any route into training."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import corpora
from analysis.study.data import Data, load_corpus
from analysis.study.description import TEXT_OF, System
from corpora import InputError, Sentence
from corpora.catalogue.selection import select_whole
from corpora.counting import UNKNOWN, Seen, are_inside
from corpora.support.digests import cached

# Honest splits share short and stock sentences, and captions a few percent of the longer ones. So
# the share of the test sentences that may have been seen falls with their least length.
_MOST_SHARED = {1: 0.75, 6: 0.1, 15: 0.02}
_MOST_SHARED_BY_SPLITS = {1: 0.75, 15: 0.25}
_STOCK_SENTENCES = 2


def check_exposure(
    system: System, texts: Sequence[Data], taught_by: Sequence[Data], name: str, target: Data
) -> list[str]:
    """Refuse a system that has seen its test set; or else say what it has seen of that."""
    tested = load_corpus(target).sentences
    texts = [each for each in texts if not each.missing]
    teachers = [Path(each.spec) for each in taught_by if not each.missing]
    for teacher in teachers:
        if _knows_the_trees(teacher, tested):
            raise InputError(
                f"The system {system.name!r} would learn the gold trees that {name} is tested "
                f"on, from {teacher}. Leave that out, or test on another target."
            )
    sources = {each.spec: _in_text(each, target) for each in texts}
    models = {str(each): _seen_by(each) for each in teachers}
    sources |= {spec: each.has(tested) for spec, each in models.items()}
    # A corpus's own splits are taken as its makers drew them.
    root = select_whole(target.spec, reading=target.reading).layout.root
    own = {
        each.spec
        for each in texts
        if select_whole(each.spec, reading=each.reading).layout.root == root
        and {s.split for s in tested} <= {"dev", "test"}
        and ":" not in each.spec
        and each.split == "train"
    }
    seen, others = np.zeros((2, len(tested)), bool)
    for spec, found in sources.items():
        seen |= found
        if spec not in own:
            others |= found
    leaks = _leaks(others, tested, _MOST_SHARED) or _leaks(seen, tested, _MOST_SHARED_BY_SPLITS)
    shared = f"{seen.sum():,} of the {len(tested):,} sentences"
    if leaks and system.kind != "transductive":
        worst = max(sources, key=lambda spec: sources[spec].sum())
        raise InputError(
            f"The system {system.name!r} would train on the sentences that {name} is tested "
            f"on: {shared} are in what it learns from, most of them in {worst}. Give the "
            "corpus splits ('analysis corpus add --random-splits'), leave the target out of "
            f"the system's 'targets', or ask for its test text with '{TEXT_OF}{name}' or the "
            "role 'transductive'."
        )
    notes = [f"{system.name} has seen {shared} of {name}."] if seen.any() else []
    unknown = [Path(spec).name for spec, each in models.items() if not each.complete]
    return notes + [
        f"It cannot be known which text went into {each}, so {system.name} may have seen its "
        "test sentences."
        for each in unknown
    ]


def _leaks(shared: NDArray[np.bool_], tested: Sequence[Sentence], limits: dict[int, float]) -> bool:
    lengths = np.array([len(each.words) for each in tested])
    return bool(shared.all()) or any(
        shared[long].sum() > max(most * long.sum(), _STOCK_SENTENCES)
        for least, most in limits.items()
        for long in [lengths >= least]
    )


def _in_text(text: Data, target: Data) -> NDArray[np.bool_]:
    """For each test sentence, whether a text has it, however that is broken into lines."""

    def search() -> NDArray[np.bool_]:
        trained, tested = load_corpus(text), load_corpus(target)
        return Seen.of(trained).has(tested) | are_inside(tested.forest, trained.forest)

    return cached(("shared", text.identity, target.identity), search)


def _seen_by(teacher: Path) -> Seen:
    from parser.checkpoint import read_seen

    return read_seen(teacher) if teacher.is_dir() else UNKNOWN


def _knows_the_trees(teacher: Path, tested: Sequence[Sentence]) -> bool:
    """Whether a file holds the test set's gold trees, or a supervised model was taught on them."""
    from parser.checkpoint import read_manifest
    from parser.training.teachers import are_gold

    if teacher.is_dir():
        is_supervised = read_manifest(teacher).supervised
        return bool(is_supervised) and _leaks(_seen_by(teacher).has(tested), tested, _MOST_SHARED)
    gold = dict(zip(Seen.of(tested).hashes, (each.tree for each in tested), strict=True))
    try:
        taught = [each for each in corpora.load(teacher) if each.tree]
    except InputError:  # training will say what is wrong with it
        return False
    seen = Seen.of(taught)
    both = zip(taught, map(gold.get, seen.hashes), strict=True)
    pairs = ((each.tree, tree) for each, tree in both if each.tree and len(each.words) > 3)
    return are_gold(pairs) and _leaks(seen.has(tested), tested, _MOST_SHARED)
