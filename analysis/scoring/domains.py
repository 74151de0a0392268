"""Which predictions belong to which of several gold corpora."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from analysis.scoring.inputs import CorpusLike
from analysis.scoring.systems import Predictions, Run, files_of, listed_runs, split_name
from corpora import Corpus, InputError
from corpora.support.home import user_path
from corpora.support.names import ENDINGS, distinct_names
from corpora.trees.lists import is_tree

#: One gold or several: a pattern such as ``gold/*.txt``, a mapping from names, or a list in which
#: each may be ``NAME=GOLD``.
Golds = CorpusLike | Mapping[str, CorpusLike]


class Domain(NamedTuple):
    gold: CorpusLike
    systems: dict[str, list[Run]]


def listed_golds(gold: Any) -> list[Any]:
    """The corpora in an argument that may also be one corpus, or a list of its trees."""
    return [spec for _, spec in _named_golds(gold)]


def _named_golds(gold: Any) -> list[tuple[str | None, Any]]:
    if isinstance(gold, Mapping):
        return list(gold.items())
    is_several = isinstance(gold, list | tuple) and gold and not any(map(is_tree, gold))
    is_several = is_several and all(isinstance(each, str | PathLike | Corpus) for each in gold)
    found: list[tuple[str | None, Any]] = []
    for each in gold if is_several else [gold]:
        name = split_name(each)[0] if isinstance(each, str) else None
        given = each[len(name) + 1 :] if name else each
        named = {user_path(spec) for _, spec in found if isinstance(spec, str | PathLike)}
        # A pattern passes over a file that was named before it, to be the first domain.
        found += [(name, spec) for spec in files_of(given) if spec is given or spec not in named]
    return found


def by_domain(golds: Golds | None, predictions: Predictions | None) -> dict[str, Domain]:
    """A file belongs to the domain whose name is in its path, and the rest names its system.

    With no ``golds``, each prediction is ``GOLD=FILE``, and all are of one system.
    """
    given = _given_runs(predictions)
    if golds:
        pairs = _named_golds(golds)
    else:
        if any(each.domain for each in given):
            raise InputError("Runs that are given by domain need the golds, as {domain: gold}.")
        if unnamed := [each.run for each in given if each.system is None]:
            raise InputError(
                f"--pred {unnamed[0]} names no gold corpus. Use --pred GOLD=FILE, or --gold."
            )
        pairs = [(None, spec) for spec in dict.fromkeys(each.system for each in given)]
    specs = [spec for _, spec in pairs]
    defaults = iter(domain_names([spec for name, spec in pairs if name is None]))
    names = [name or next(defaults) for name, _ in pairs]
    if len(set(names)) < len(names):
        raise InputError(f"Two domains have one name, among {', '.join(names)}. Rename one.")
    if not golds:
        given = [replace(g, system="system", domain=names[specs.index(g.system)]) for g in given]
    # A pattern may also catch the gold files that lie beside the predictions.
    places = {user_path(spec).resolve() for spec in specs if isinstance(spec, str | PathLike)}
    given = [each for each in given if not (each.pattern and each.run.resolve() in places)]
    given = _placed(given, names)
    domains = {name: Domain(spec, {}) for name, spec in zip(names, specs, strict=True)}
    for system in dict.fromkeys(each.system for each in given):
        own = {n: [g for g in given if (g.system, g.domain) == (system, n)] for n in names}
        for name, runs in _paired(str(system), own).items():
            domains[name].systems[str(system)] = runs
    return domains


def has_order(golds: Golds | None) -> bool:
    """Whether the user chose the first domain, and no pattern did."""
    first = golds[0] if isinstance(golds, list | tuple) and golds else golds
    return not (isinstance(first, str | PathLike) and len(_named_golds(first)) > 1)


def domain_names(golds: Sequence[Any]) -> list[str]:
    return distinct_names([each.name if isinstance(each, Corpus) else str(each) for each in golds])


@dataclass(frozen=True)
class _Given:
    """A run, with what is known of it. ``pattern`` is the one that found its file, if any."""

    run: Any
    system: str | None = None
    domain: str | None = None
    pattern: str = ""


def _given_runs(predictions: Any) -> list[_Given]:
    def found(run: Any, system: str | None, domain: str | None = None) -> list[_Given]:
        if not isinstance(run, str | PathLike):
            return [_Given(run, system, domain)]
        pattern = str(Path(run).expanduser())
        files = files_of(Path(pattern))
        return [_Given(f, system, domain, "" if str(f) == pattern else pattern) for f in files]

    if not isinstance(predictions, Mapping):
        values = [predictions] if isinstance(predictions, str | PathLike) else predictions or ()
        if not all(isinstance(each, str | PathLike) and not is_tree(each) for each in values):
            raise InputError("With several golds, give files, or {system: {domain: trees}}.")
        pairs = [split_name(each) if isinstance(each, str) else (None, each) for each in values]
        return [each for name, run in pairs for each in found(run, name)]
    given = []
    for system, runs in predictions.items():
        if isinstance(runs, Mapping):
            given += [
                g for d in runs for run in listed_runs(runs[d]) for g in found(run, system, d)
            ]
        else:
            given += [replace(each, system=system) for each in _given_runs(runs)]
    return given


def _placed(given: list[_Given], domains: list[str]) -> list[_Given]:
    """The runs, each with the domain and the system that its path names where none was given."""
    rests: dict[int, tuple[str, ...]] = {}
    placed = list(given)
    for system in dict.fromkeys(each.system for each in given):
        own = [at for at, g in enumerate(given) if g.system == system and g.domain is None]
        paths = [given[at].run.absolute() for at in own]
        # A folder that holds all of a system's files, such as runs/wsj, tells none from another.
        shared = os.path.commonpath([each.parent for each in paths]) if paths else ""
        for at, path in zip(own, paths, strict=True):
            text = ENDINGS.sub("", path.relative_to(shared).as_posix(), 1)
            domain = _domain_in(text, domains, given[at].run)
            placed[at] = replace(given[at], domain=domain)
            if system is None:
                rests[at] = (Path(shared).name, *_without(domain, text))
    for at, system in zip(rests, _distinguished(list(rests.values())), strict=True):
        for other in placed:
            if (other.system, other.domain) == (system, placed[at].domain):
                raise InputError(
                    f"{other.run} and {placed[at].run} would be one system. Use --pred NAME=FILE."
                )
        placed[at] = replace(placed[at], system=system)
    if unknown := [each.domain for each in placed if each.domain not in domains]:
        raise InputError(f"There is no domain {unknown[0]!r}, only {', '.join(domains)}.")
    return placed


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])")


def _domain_in(text: str, domains: list[str], path: Path) -> str:
    if len(domains) == 1:
        return domains[0]
    found = []
    for name in sorted(domains, key=len, reverse=True):  # law-web does not also name law
        text, times = _word(name).subn("", text)
        if times:
            found.append(name)
    if len(found) != 1:
        cause = f"two domains, {found[0]} and {found[1]}" if found else "none of the domains"
        raise InputError(
            f"{path} names {cause}. Put the name of just one of {', '.join(domains)} in the name "
            "of the file or its folder."
        )
    return found[0]


def _without(domain: str, text: str) -> list[str]:
    """The parts of a path without a domain's name."""
    rest = re.sub(f"{_word(domain).pattern}[._-]*", "", text)
    return [part for each in rest.split("/") if (part := each.strip("._-"))]


def _distinguished(paths: list[tuple[str, ...]]) -> list[str]:
    """Paths without the parts that all of them have, or else by their last part."""
    shared = set.intersection(*map(set, paths)) if paths else set()
    return [
        "/".join([p for p in path if p not in shared] or path[-1:]) or "predicted" for path in paths
    ]


def _paired(system: str, given: Mapping[str, list[_Given]]) -> dict[str, list[Run]]:
    """A system's seeds in each domain, in one order. Every domain must have them all."""
    for domain, runs in given.items():
        if not runs:
            raise InputError(
                f"{system} has no predictions for {domain}. Give them, or leave out that gold or "
                "that system."
            )
    by_name = all(each.pattern for runs in given.values() for each in runs)
    by_name &= any(len(runs) > 1 for runs in given.values())
    seeds = {
        domain: [_seed(each) if by_name else f"number {at}" for at, each in enumerate(runs, 1)]
        for domain, runs in given.items()
    }
    for one, other in permutations(seeds, 2):
        if lacking := Counter(seeds[one]) - Counter(seeds[other]):
            seed = next(iter(lacking))
            run = given[one][seeds[one].index(seed)].run
            place = f" in {run}" if isinstance(run, PathLike) else ""
            raise InputError(
                f"{other} lacks the seed {seed} of {system}, which {one} has{place}. Give every "
                "domain the same seeds. Files that are listed one by one are paired in their order."
            )
    order = next(iter(seeds.values()))
    return {
        domain: [runs[at].run for at in np.argsort([*map(order.index, seeds[domain])], stable=True)]
        for domain, runs in given.items()
    }


def _seed(given: _Given) -> str:
    """What a pattern's wildcards stand for in a file's name, without the name of its domain."""
    literal = re.split(r"[*?]|\[.*?\]", given.pattern)
    varying = str(given.run).removeprefix(literal[0]).removesuffix(literal[-1])
    return "/".join(_without(str(given.domain), ENDINGS.sub("", varying, 1)))
