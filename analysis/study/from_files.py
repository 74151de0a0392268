"""The results for a report, straight from files of trees, in the tables that a study has."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import pandas as pd

from analysis.frames import merged_signature, records
from analysis.measures.comparison import compare_rows, with_holm
from analysis.measures.errors import error_rows
from analysis.measures.explaining import Explanation, NotEstimableError, source_counts
from analysis.measures.measure import Case, load_measure
from analysis.measures.overlaps import overlap, uncovered
from analysis.measures.scores import system_runs
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import F1S
from analysis.scoring.domains import Domain, Golds, by_domain, domain_names, has_order, listed_golds
from analysis.scoring.inputs import WHOLE, CorpusLike, TestSet, as_corpus, read_test_set
from analysis.scoring.rules import LabelMap
from analysis.scoring.systems import Predictions, name_runs
from analysis.scoring.unknowns import first_domain
from analysis.signature import VERSION
from analysis.study.columns import study_columns
from analysis.study.results import FORMAT_VERSION, StudyResults, table_of
from corpora import InputError, Reading
from corpora.support.progress import progress

logger = logging.getLogger(__name__)

_RESAMPLES = 1000
_ERRORS = ("type", "label", "length", "width")
#: Notes with these words stand at the top of the page, and the others are folded away.
_CAUTIONS = ("model-labelled", "synthetic", "not unseen data")


def results_of_files(
    gold: Golds | None,
    predictions: Predictions,
    *,
    source: CorpusLike | None = None,
    baselines: Sequence[str] = (),
    convention: ConventionLike = "paper",
    labelled: bool = False,
    map_labels: LabelMap = (),
    title: str | None = None,
    change_from: str | None = None,
    reading: Reading | None = None,
) -> StudyResults:
    """Score, test and explain. The system with the best mean is the focus."""
    golds = listed_golds(gold) if gold else []
    if len(golds) == 1:
        given = {domain_names(golds)[0]: Domain(golds[0], name_runs(predictions))}
    else:
        given = by_domain(gold, predictions)
    for name in (name for name, each in given.items() if not each.systems):
        raise InputError(f"There are no predictions for {name}. Give --pred FILE.")
    domains = {
        name: replace(
            read_test_set(*each, convention, labelled=labelled, reading=reading), target=name
        )
        for name, each in given.items()
    }
    rules = next(iter(domains.values())).convention
    score, rows = F1S[not rules.labelled], defaultdict[str, list[dict]](list)
    notes = [note for each in domains.values() for note in each.notes]
    for test_set in domains.values():
        _score(test_set, baselines, rows)
    parsers = pd.DataFrame(row for row in rows["scores"] if row["role"] != "baseline")
    ranking = list(
        parsers.groupby("system")[score]
        .agg(["size", "mean"])
        .nlargest(len(parsers), ["size", "mean"])
        .index
    )
    focus = ranking[0]
    rows["systems"] = [{"system": each} for each in (*ranking, *baselines)]
    with progress("Analysing", len(domains), "domains") as advance:
        for test_set in domains.values():
            runs = {name: test_set.runs[name] for name in ranking if name in test_set.runs}
            _analyse(replace(test_set, runs=runs), focus, baselines, rows)
            advance(1)
    about, stated = {"focus": focus, "source": None}, dict[str, object]()
    if source is not None:
        about["source"] = _against_source(source, given, map_labels, reading, rows, notes)
    if source is not None and len(domains) > 1:
        known = source_counts(source, rules, reading)
        base, chosen = first_domain(domains, change_from, has_order(gold), known)
        try:
            found = Explanation({str(base): domains[str(base)]} | domains, known, score, map_labels)
            stated = {"source": found.source_digest, "resamples": _RESAMPLES, "seed": 0}
            for system in ranking:
                seeds = {name: each.runs[system] for name, each in domains.items()}
                rows["explain"] += found.rows(system, seeds, _RESAMPLES, 0)
        except NotEstimableError as error:
            chosen = [f"No change is explained. {error}"]
        notes += chosen
        for note in chosen:
            logger.info("note: %s", note)
    elif len(domains) > 1:
        logger.info("note: to see why the scores differ, add --source with the training corpus.")
    if any(each.could_be_labelled for each in domains.values()):
        logger.info("note: the scores ignore labels. To count them, add --labelled.")

    labels = dict.fromkeys(label for each in domains.values() for label in each.gold.labels)
    tables = {name: table_of(rows[name], c) for name, c in study_columns(list(labels)).items()}
    tables["errors"] = pd.DataFrame(rows["errors"])
    tables |= {"compare": with_holm(pd.DataFrame(rows["compare"]))} if rows["compare"] else {}
    files = [run for each in given.values() for runs in each.systems.values() for run in runs]
    notes = list(dict.fromkeys(notes))
    return StudyResults(
        tables,
        about
        | {"format_version": FORMAT_VERSION, "version": VERSION, "from_files": True}
        | {"title": title or _title(ranking, list(domains)), "labelled": rules.labelled}
        | {"notes": notes, "cautions": [n for n in notes if any(word in n for word in _CAUTIONS)]}
        | {"signature": merged_signature([each.settings for each in domains.values()], **stated)}
        | {"paths": [str(p) for p in (*files, *golds, source) if isinstance(p, str | PathLike)]},
    )


def _title(systems: list[str], domains: list[str]) -> str:
    who = " and ".join(systems) if len(systems) < 3 else f"{len(systems)} parsers"
    where = " and ".join(domains) if len(domains) < 3 else f"{len(domains)} domains"
    return f"{'A parser' if systems == ['system'] else who} on {where}"


def _score(test_set: TestSet, baselines: Sequence[str], rows: dict[str, list[dict]]) -> None:
    place = {"target": test_set.target, "domain": test_set.target, "genre": WHOLE, "default": True}
    rows["targets"].append(place | {"labels": " ".join(test_set.gold.labels)})
    for system, runs in system_runs(test_set, baselines).items():
        role = "baseline" if system in baselines else "external"
        case = Case.of(
            replace(test_set, runs={system: runs}), runs=[{"seed": n} for n in range(len(runs))]
        )
        for name, frame in load_measure("evaluate").on(case, "evaluate").items():
            rows[name] += [row | place | {"system": system, "role": role} for row in records(frame)]


def _analyse(
    test_set: TestSet, focus: str, baselines: Sequence[str], rows: dict[str, list[dict]]
) -> None:
    rows["errors"] += (r for r in records(error_rows(test_set)) if r["kind"] in _ERRORS)
    if focus in test_set.runs:
        alone = Case.of(replace(test_set, runs={focus: test_set.runs[focus]}))
        rows["examples"] += records(load_measure("draw").on(alone, "draw")["examples"])
        systems = system_runs(test_set, [each for each in baselines if each != "oracle"])
        for other in (each for each in systems if each != focus):
            pair = replace(test_set, runs={name: systems[name] for name in (focus, other)})
            rows["compare"] += records(compare_rows(pair).assign(target=test_set.target))


def _against_source(
    source: CorpusLike,
    given: dict[str, Domain],
    map_labels: LabelMap,
    reading: Reading | None,
    rows: dict[str, list[dict]],
    notes: list[str],
) -> str:
    """Add the rows of overlap, and return the source's name."""
    targets = [replace(as_corpus(each.gold, reading), name=name) for name, each in given.items()]
    options: dict = {"map_labels": map_labels, "reading": reading}
    rates, lacking = overlap(source, targets, **options), uncovered(source, targets, **options)
    rows["overlap"] = records(rates.assign(domain=rates["target"], source_role="source"))
    rows["uncovered"] = records(lacking[lacking["factor"] != "lexical_rule"])
    notes += rates.attrs["notes"] + rates.attrs["warnings"]
    return rates["source"].iloc[0]
