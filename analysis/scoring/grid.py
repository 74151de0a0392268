"""Which predictions are the seeds of which system on which domain.

A file belongs to the gold that its path names, and the rest of the path names its system. Either
can be said instead, as ``SYSTEM=FILE``, ``GOLD=FILE`` or ``SYSTEM=GOLD=FILE``.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from os import PathLike
from pathlib import Path
from typing import Any

from corpora import Corpus, InputError, Reading, Sentence, Tree
from corpora.support.home import ENDINGS, distinct_names, user_path
from corpora.trees.bracket_reader import is_tree

#: A name, a path, a corpus, or a list of trees or of sentences.
CorpusLike = str | PathLike[str] | Corpus | Sequence[Any]
#: One gold or several: a pattern, a mapping from names, or a list that may hold ``NAME=GOLD``.
Golds = CorpusLike | Mapping[str, CorpusLike]
#: One run of a parser: a file, a tree in any form for each gold sentence, or the parser itself.
RunLike = str | PathLike[str] | Sequence[Any]
#: A run; several files; or for each system its run, its runs, or a mapping from domains to those.
Predictions = RunLike | Mapping[str, Any]
#: Folders, bundled parsers or ``NAME=FOLDER``; or for each name, one or several parsers or folders.
Models = str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[str, Any]
Systems = dict[str, list[RunLike]]
#: The system of files that are named only by their gold.
UNNAMED = "system"


@dataclass(frozen=True)
class File:
    """A file of predictions that is read with options of its own."""

    path: str
    reading: Reading

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


@dataclass(frozen=True)
class _Given:
    """A run, with what is known of it. ``pattern`` is the one that found its file, if any."""

    run: Any
    system: str | None = None
    domain: str | None = None
    pattern: str = ""
    own_name: str = ""


def name_golds(golds: Any) -> dict[str, CorpusLike]:
    """Each domain's gold, by the name that it was given, or else by a short one."""
    if isinstance(golds, Mapping):
        return dict(golds)
    found: list[tuple[str | None, Any]] = []
    for each in [golds] if _is_one_corpus(golds) else golds:
        name = split_name(each)[0] if isinstance(each, str) else None
        given = each[len(name) + 1 :] if name else each
        earlier = {user_path(spec) for _, spec in found if _is_file(spec)}
        # A pattern passes over a file that was named before it, to be the first domain.
        found += [(name, spec) for spec in files_of(given) if spec is given or spec not in earlier]
    defaults = iter(short_names([spec for name, spec in found if name is None]))
    names = [name or next(defaults) for name, _ in found]
    if len(set(names)) < len(names):
        raise InputError(f"Two domains have one name, among {', '.join(names)}. Rename one.")
    return {name: spec for name, (_, spec) in zip(names, found, strict=True)}


def listed_corpora(given: Any) -> list[CorpusLike]:
    """One corpus or several, as a list in which none stands twice."""
    listed = [given] if _is_one_corpus(given) else list(given)
    if not listed:
        raise InputError("Overlap needs at least one source and one target.")
    names = [e.name if isinstance(e, Corpus) else str(e) for e in listed if type(e) is not list]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"Two sources or two targets are called {repeated[0]}. Give each once.")
    return listed


def _is_one_corpus(given: Any) -> bool:
    """A list is one corpus if it holds trees or sentences, and several if it holds corpora."""

    def is_sentence(item: Any) -> bool:
        if isinstance(item, str):
            return is_tree(item) or (" " in item and not _exists(str(split_name(item)[1])))
        if isinstance(item, list | tuple) and all(isinstance(word, str) for word in item):
            return not any(" " in word for word in item)
        return isinstance(item, Sentence) or is_tree(item)

    return not isinstance(given, list | tuple) or any(map(is_sentence, given))


def short_names(corpora: Sequence[Any]) -> list[str]:
    """The least that tells some corpora apart."""
    names = [str(each) if _is_file(each) else getattr(each, "name", "gold") for each in corpora]
    return distinct_names(names)


def has_order(golds: Golds | None) -> bool:
    """Whether the user chose the first domain, and no pattern did."""
    first = golds[0] if isinstance(golds, list | tuple) and golds else golds
    return not (_is_file(first) and len(name_golds(first)) > 1)


def grid_of(
    golds: Golds | None, predictions: Predictions | None
) -> dict[str, tuple[CorpusLike, Systems]]:
    """Each domain's gold, and each system's seeds on it. The grid is whole, or refused."""
    given = _given_runs(predictions)
    if golds is None or golds == []:
        given = [_with_own_gold(each) for each in given]
        golds = list(dict.fromkeys(str(each.domain) for each in given))
        if not golds:
            raise InputError("There are no gold trees. Give --gold CORPUS, or --pred GOLD=FILE.")
    named = name_golds(golds)
    files = {name: str(spec) for name, spec in named.items() if _is_file(spec)}
    aliases = {spec: name for name, spec in files.items()} | {name: name for name in named}
    # A pattern may also catch the gold files that lie beside the predictions.
    places = {user_path(spec).resolve() for spec in files.values()}
    given = [each for each in given if not (each.pattern and each.run.resolve() in places)]
    given = _with_stated_domains(given, aliases)
    if len(named) == 1:
        return {name: (spec, _by_system(given)) for name, spec in named.items()}
    given = _placed(given, list(named))
    grid: dict[str, tuple[CorpusLike, Systems]] = {name: (named[name], {}) for name in named}
    for system in dict.fromkeys(str(each.system) for each in given):
        own = {n: [g for g in given if (g.system, g.domain) == (system, n)] for n in named}
        for name, runs in _paired(system, own).items():
            grid[name][1][system] = _distinct_seeds(system, runs)
    return grid


def name_runs(predictions: Predictions | None) -> Systems:
    """Each system's runs on one text. A file that is given no name is named by its stem.

    >>> name_runs(["ours=a.txt", "ours=b.txt", "runs/kim.txt"]).keys()
    dict_keys(['ours', 'kim'])
    """
    return _by_system(_given_runs(predictions))


def name_models(models: Models) -> Systems:
    """Each system's parsers or folders. A folder that is given no name keeps its own."""
    if is_parser(models) or isinstance(models, Mapping):
        return name_runs({"model": models} if is_parser(models) else models)
    named = [split_name(str(each)) for each in _listed(models, empty=[])]
    given = [_Given(folder, name, own_name=folder.resolve().name) for name, folder in named]
    return _by_system(given, "models", "--model NAME=DIR")


def _by_system(
    given: list[_Given], what: str = "predictions", option: str = "--pred NAME=FILE"
) -> Systems:
    systems: Systems = {}
    unnamed: set[str] = set()
    for each in given:
        stem = Path(Path(each.run).name.removesuffix(".gz")).stem if _is_file(each.run) else ""
        name = each.system or each.own_name or stem or "predicted"
        if name in (unnamed if each.system else systems):
            raise InputError(
                f"Two {what} would be called {name!r}. Use {option}: "
                "different names for different systems, one name for the seeds of a system."
            )
        if not each.system:
            unnamed.add(name)
        systems.setdefault(name, []).append(each.run)
    return {name: _distinct_seeds(name, runs) for name, runs in systems.items()}


def _distinct_seeds(system: str, runs: list[Any]) -> list[RunLike]:
    """The runs, unless two are one file, by whatever spelling or link."""
    files = [user_path(run) for run in runs if isinstance(run, str | PathLike)]
    for one, other in combinations(files, 2):
        are_there = one.exists() and other.exists()
        if one.samefile(other) if are_there else one.resolve() == other.resolve():
            also = "" if one == other else f" (also as {other})"
            raise InputError(f"{one} is given twice as a seed of {system!r}{also}. Give it once.")
    return runs


def _given_runs(runs: Any, system: str | None = None, domain: str | None = None) -> list[_Given]:
    """Every run in an argument, with patterns spelled out."""
    if isinstance(runs, Mapping):
        if system is None:
            return [each for name in runs for each in _given_runs(runs[name], name)]
        return [each for name in runs for each in _given_runs(runs[name], system, name)]
    given = []
    for run in _listed(runs) if system else _listed(runs, empty=[]):
        name, run = split_name(run) if isinstance(run, str) and not system else (system, run)
        given += [
            _Given(each, name, domain, "" if each is run else str(user_path(str(run))))
            for each in files_of(run)
        ]
    return given


def _listed(runs: Any, empty: list | None = None) -> list[RunLike]:
    """One run or several, as a list. No trees at all are one run, unless ``empty`` is given."""
    if hasattr(runs, "label") or isinstance(runs, Tree):
        raise InputError(
            "The predictions are one tree. Give a list, with a tree for each sentence."
        )
    if is_parser(runs) or _is_file(runs):
        return [runs]
    runs = [_held(each) for each in ([] if runs is None else runs)]
    if not runs:
        return [runs] if empty is None else empty
    return [runs] if any(map(is_tree, runs)) else runs


def _held(value: Any) -> Any:
    """An iterator as a list, since looking into it would use it up; and a pandas column too."""
    return list(value) if isinstance(value, Iterator) or hasattr(value, "iloc") else value


def _with_own_gold(given: _Given) -> _Given:
    """With no golds besides, each run names its own."""
    if given.domain:
        raise InputError("Runs that are given by domain need the golds, as {domain: gold}.")
    if given.system is None:
        run = given.run if _is_file(given.run) else "TREES"
        raise InputError(f"--pred {run} names no gold corpus. Use --pred GOLD=FILE, or --gold.")
    system = split_name(given.system)[0]
    gold = given.system[len(system) + 1 :] if system else given.system
    return replace(given, system=system or UNNAMED, domain=gold)


def _with_stated_domains(given: list[_Given], aliases: Mapping[str, str]) -> list[_Given]:
    """The runs, with the name of a gold taken out of each name that ends in one.

    A lone name is a system's all the same if its files name every domain, as those of a parser
    that is called after its training text do.
    """
    domains = list(dict.fromkeys(aliases.values()))
    found = []
    for each in given:
        name = each.system or ""
        system, _, gold = name.partition("=")
        if each.domain:
            if each.domain not in aliases:
                raise InputError(f"There is no domain {each.domain!r}, only {', '.join(domains)}.")
            each = replace(each, domain=aliases[each.domain])
        elif gold in aliases:
            each = replace(each, system=system, domain=aliases[gold])
        elif name in aliases and len(domains) > 1:
            paths = [str(other.run) for other in given if other.system == name]
            if {domain for path in paths for domain in _domains_in(path, domains)} != {*domains}:
                each = replace(each, system=UNNAMED, domain=aliases[name])
        found.append(each)
    return found


def _placed(given: list[_Given], domains: list[str]) -> list[_Given]:
    """The runs, each with the domain and the system that its path names where none was given."""
    rests: dict[int, tuple[str, ...]] = {}
    placed = list(given)
    for system in dict.fromkeys(each.system for each in given):
        own = [at for at, g in enumerate(given) if g.system == system and g.domain is None]
        if not all(_is_file(given[at].run) for at in own):
            raise InputError("With several golds, give files, or {system: {domain: trees}}.")
        paths = [user_path(given[at].run).absolute() for at in own]
        # A folder that holds all of a system's files, such as runs/wsj, tells none from another.
        shared = os.path.commonpath([each.parent for each in paths]) if paths else ""
        for at, path in zip(own, paths, strict=True):
            text = ENDINGS.sub("", path.relative_to(shared).as_posix(), 1)
            if len(found := _domains_in(text, domains)) != 1:
                cause = (
                    f"two domains, {found[0]} and {found[1]}" if found else "none of the domains"
                )
                raise InputError(
                    f"{given[at].run} names {cause}. Put the name of just one of "
                    f"{', '.join(domains)} in its path, or write --pred SYSTEM=DOMAIN=FILE."
                )
            placed[at] = replace(given[at], domain=found[0])
            if system is None:
                rests[at] = (Path(shared).name, *_without(found[0], text))
    for at, system in zip(rests, _distinguished(list(rests.values())), strict=True):
        for other in placed:
            if (other.system, other.domain) == (system, placed[at].domain):
                raise InputError(
                    f"{other.run} and {placed[at].run} would be one system. Use --pred NAME=FILE."
                )
        placed[at] = replace(placed[at], system=system)
    return placed


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])")


def _domains_in(text: str, domains: list[str]) -> list[str]:
    found = []
    for name in sorted(domains, key=len, reverse=True):  # law-web does not also name law
        text, times = _word(name).subn("", text)
        if times:
            found.append(name)
    return found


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


def _paired(system: str, given: Mapping[str, list[_Given]]) -> Systems:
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
            place = f" in {run}" if _is_file(run) else ""
            raise InputError(
                f"{other} lacks the seed {seed} of {system}, which {one} has{place}. Give every "
                "domain the same seeds. Files that are listed one by one are paired in their order."
            )
    order = next(iter(seeds.values()))
    if by_name:
        given = {d: sorted(runs, key=lambda g: order.index(_seed(g))) for d, runs in given.items()}
    return {domain: [each.run for each in runs] for domain, runs in given.items()}


def _seed(given: _Given) -> str:
    """What a pattern's wildcards stand for in a file's name, without the name of its domain."""
    literal = re.split(r"[*?]|\[.*?\]", given.pattern)
    varying = str(given.run).removeprefix(literal[0]).removesuffix(literal[-1])
    return "/".join(_without(str(given.domain), ENDINGS.sub("", varying, 1)))


def is_parser(run: Any) -> bool:
    """Whether a run is a trained parser, which is still to parse the sentences."""
    return callable(getattr(run, "parse", None))


def _is_file(value: Any) -> bool:
    return isinstance(value, str | PathLike)


def files_of(run: Any) -> list:
    """The files that a pattern such as ``runs/*.txt`` matches, in order; any other run as it is."""
    if not (_is_file(run) and glob.has_magic(str(run))) or user_path(run).exists():
        return [run]
    matches = sorted(glob.glob(str(user_path(run)), recursive=True))  # noqa: PTH207
    if not (files := [path for path in map(Path, matches) if path.is_file()]):
        remedy = "Check the pattern, and the folder that you are in."
        remedy = f"For the files in those folders, write '{run}/*'." if matches else remedy
        raise InputError(f"No file matches {run}. {remedy}")
    return files


def split_name(value: str) -> tuple[str | None, Path]:
    """``NAME=FILE`` or ``FILE``. Either may hold ``=``: the file is the longest existing tail."""
    cuts = [index for index, character in enumerate(value) if character == "=" and index]
    if not cuts or _exists(value):
        return None, user_path(value)
    cut = next((index for index in cuts if _exists(value[index + 1 :])), cuts[0])
    return value[:cut], user_path(value[cut + 1 :])


def _exists(pattern: str) -> bool:
    path = user_path(pattern)
    return path.exists() or any(glob.iglob(str(path), recursive=True))  # noqa: PTH207
