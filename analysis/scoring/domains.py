"""Which predictions belong to which of several gold corpora."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from analysis.scoring.inputs import CorpusLike
from analysis.scoring.systems import Predictions, Run, files_of, listed_runs, split_name
from corpora import Corpus, InputError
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
        named = {Path(spec) for _, spec in found if isinstance(spec, str | PathLike)}
        # A pattern passes over a file that was named before it, to be the first domain.
        found += [(name, spec) for spec in files_of(given) if spec is given or spec not in named]
    return found


def by_domain(golds: Golds | None, predictions: Predictions | None) -> dict[str, Domain]:
    """A file belongs to the domain whose name is in its path, and the rest names its system.

    With no ``golds``, each prediction is ``GOLD=FILE``, and all are of one system.
    """
    given = _named_runs(predictions)
    if not golds:
        if any(isinstance(run, tuple) for _, run in given):
            raise InputError("Runs that are given by domain need the golds, as {domain: gold}.")
        for path in (path for gold, path in given if gold is None):
            raise InputError(
                f"--pred {path} names no gold corpus. Use --pred GOLD=FILE, or --gold."
            )
        specs: list[Any] = list(dict.fromkeys(gold for gold, _ in given))
        return {
            name: Domain(str(spec), {"system": [run for gold, run in given if gold == spec]})
            for name, spec in zip(domain_names(specs), specs, strict=True)
        }
    pairs = _named_golds(golds)
    specs = [spec for _, spec in pairs]
    unnamed = iter(domain_names([spec for name, spec in pairs if name is None]))
    names = [name or next(unnamed) for name, _ in pairs]
    if len(set(names)) < len(names):
        raise InputError(f"Two domains have one name, among {', '.join(names)}. Rename one.")
    domains = {name: Domain(spec, {}) for name, spec in zip(names, specs, strict=True)}
    places = {Path(spec).resolve() for spec in specs if isinstance(spec, str | PathLike)}
    # A pattern may also catch the gold files that lie beside the predictions.
    given = [(n, run) for n, run in given if isinstance(run, tuple) or run.resolve() not in places]
    found = [run if isinstance(run, tuple) else _domain_of(run, names) for _, run in given]
    rests = [rest for (name, _), (_, rest) in zip(given, found, strict=True) if name is None]
    shortened = dict(zip(rests, _distinguished(rests), strict=True))
    for (name, run), (domain, rest) in zip(given, found, strict=True):
        if domain not in domains:
            raise InputError(f"There is no domain {domain!r}, only {', '.join(names)}.")
        runs = domains[domain].systems.setdefault(name or shortened[rest], [])
        if runs and name is None:
            raise InputError(f"{runs[0]} and {run} would be one system. Use --pred NAME=FILE.")
        runs += listed_runs(rest) if isinstance(run, tuple) else [run]
    return domains


def domain_names(golds: Sequence[Any]) -> list[str]:
    return distinct_names([each.name if isinstance(each, Corpus) else str(each) for each in golds])


def _named_runs(predictions: Any) -> list[tuple[str | None, Any]]:
    """Each file with its given name. A run that is given under its domain comes with that."""
    if not isinstance(predictions, Mapping):
        values = [predictions] if isinstance(predictions, str | PathLike) else predictions or ()
        if not all(isinstance(each, str | PathLike) and not is_tree(each) for each in values):
            raise InputError("With several golds, give files, or {system: {domain: trees}}.")
        pairs = [split_name(each) if isinstance(each, str) else (None, each) for each in values]
        return [(name, Path(each)) for name, run in pairs for each in files_of(run)]
    return [
        (name, run)
        for name, runs in predictions.items()
        for run in (
            runs.items() if isinstance(runs, Mapping) else [p for _, p in _named_runs(runs)]
        )
    ]


def _domain_of(path: Path, names: Iterable[str]) -> tuple[str, tuple[str, ...]]:
    """The domain whose name stands last in a path, and the path's parts without that name."""
    text = ENDINGS.sub("", path.absolute().as_posix(), 1)
    found = [
        (match.end(), len(name), name, match.start())
        for name in names
        for match in re.finditer(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])", text)
    ]
    last = [each for each in found if "/" not in text[each[0] : max(found)[3]]]
    rivals = (
        {name for end, _, name, _ in last if end <= max(found)[3]} - {max(found)[2]}
        if found
        else ()
    )
    if not found or rivals:
        cause = "names two domains" if found else f"names none of the domains {', '.join(names)}"
        raise InputError(
            f"{path} {cause}. Put the name of its own in the name of the file or its folder."
        )
    end, _, name, start = max(found)
    rest = text[:start] + (text[end:].lstrip("._-") if text[end:][:1] != "/" else text[end:])
    return name, tuple(part for each in rest.split("/") if (part := each.strip("._-")))


def _distinguished(paths: list[tuple[str, ...]]) -> list[str]:
    """Paths without the parts that all of them have, or else by their last part."""
    shared = set.intersection(*map(set, paths)) if paths else set()
    return [
        "/".join([p for p in path if p not in shared] or path[-1:]) or "predicted" for path in paths
    ]
