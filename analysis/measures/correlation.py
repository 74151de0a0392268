"""What predicts a parser's score across domains?"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import derived, require_at_least, signed
from analysis.measures.domain_files import column_key, is_total, read_domains
from analysis.measures.measure import Frames, Measure, View
from analysis.measures.overlaps import FACTORS, overlap
from analysis.measures.scores import count_runs, score_rows
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import F1S
from analysis.scoring.domains import by_domain
from analysis.scoring.inputs import WHOLE, CorpusLike, as_corpus, read_test_set
from analysis.scoring.systems import Run
from analysis.scoring.unknowns import VocabularyLike, stated_vocabulary, with_unknown_rates
from analysis.stats.spearman import Correlation, spearman
from corpora import InputError, Reading
from corpora.trees.reading import resolved

RATES = tuple(f"{factor}_{level}_rate" for factor in FACTORS for level in ("type", "instance"))
_RUNS, _SYSTEMS = (
    {"seed", "run", "file", "job", "note"},
    {"system", "source", "model", "parser", "baseline"},
)
PREDICTORS = (*RATES, "unknown_token_rate", "mean_length")


def domain_table(
    source: CorpusLike,
    targets: Sequence[tuple[CorpusLike, Run | Sequence[Run]]],
    *,
    by_genre: bool = False,
    vocabulary: VocabularyLike | None = None,
    baseline: str = "right",
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per domain with one system's S-F1 and what may predict it: the input of ``correlate``.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        source: What the parser learned from.
        targets: Pairs of a gold corpus and the system's run, or runs, on it.
        by_genre: Each genre of a target is a domain.
        vocabulary: Count unknown tokens under this corpus's vocabulary, not the source's.
        baseline: The control, whose unlabelled scores are in the columns ``baseline_``.
    """
    if not targets:
        raise InputError("There is no domain. Give at least one gold corpus with its predictions.")
    golds = [as_corpus(gold, reading) for gold, _ in targets]
    for one, other in combinations(golds, 2):
        if one.fingerprint == other.fingerprint:
            raise InputError(f"{one.name} and {other.name} are one domain. Name it one way.")
    rates = overlap(source, golds, by_genre=by_genre, reading=reading)
    known, described = stated_vocabulary(
        source if vocabulary is None else vocabulary, source, reading
    )
    notes, frames = rates.attrs["notes"], []
    for gold, (_, runs) in zip(golds, targets, strict=True):
        test_set = read_test_set(
            gold, {"system": runs}, convention, labelled=labelled, reading=reading
        )
        rows = with_unknown_rates(
            score_rows(test_set, count_runs(test_set), by_genre=by_genre), test_set, known
        )
        plain = replace(test_set.gold, convention=replace(test_set.convention, labelled=False))
        control = replace(test_set, gold=plain, runs={})
        scores = score_rows(control, count_runs(control, baseline), by_genre=by_genre)
        rows = rows.join(scores[list(F1S)].add_prefix("baseline_")).assign(baseline=baseline)
        frames.append(rows if len(rows) == 1 else rows[rows["genre"] != WHOLE])
        notes += test_set.notes
    table = with_overlap_rates(pd.concat(frames), rates)
    table.insert(0, "domain", domain_labels(table))
    columns = ["domain", "target", "genre", "sentences", "sentence_f1", "sentence_f1_sd"]
    columns += ["corpus_f1", "corpus_f1_sd"]
    return signed(
        table[[*columns, *PREDICTORS, "baseline", *(f"baseline_{each}" for each in F1S)]],
        notes,
        convention=test_set.convention.name,
        labelled=test_set.settings["labelled"],
        **resolved(reading).signature(),
        language=",".join(dict.fromkeys(gold.language.name for gold in golds)),
        gold=",".join(gold.fingerprint for gold in golds),
        source=rates["source"].iloc[0],
        vocabulary=described,
    )


def correlate(
    table: pd.DataFrame,
    *,
    score: str = "sentence_f1",
    factors: Sequence[str] | None = None,
    control: str = "mean_length",
    seed: int = 0,
) -> pd.DataFrame:
    """Spearman's ρ between a score and each factor, over a table with a row per domain.

    Args:
        table: A row per domain, such as ``domain_table`` gives.
        score: The column to predict.
        factors: The columns to try; by default overlap rates, unknown-token rate and mean length.
        control: The column that the ``partial_`` results hold fixed.
        seed: Seeds the permutation test, where there are too many points to try every order.
    """
    require_at_least(0, seed=seed)
    table = table if table.index.name == "line" else table.reset_index(drop=True)
    names = {column_key(column): column for column in table}
    asked = [score, control, *(factors or ())]
    table = table.rename(columns={names[key]: key for key in PREDICTORS if key in names})
    table = table.rename(columns={names.get(column_key(n)): n for n in asked if n not in table})
    totals = is_total(table)
    notes = [f"{_row(table, index)} is a total, and is left out." for index in table.index[totals]]
    table = table[~totals]
    usual = {*PREDICTORS, score, control, "sentences", *_RUNS}
    usual |= {each + end for each in (score, "sentence_f1", "corpus_f1") for end in ("", "_sd")}
    usual |= {f"baseline_{each}" for each in F1S}
    baseline = [f"baseline_{score}"] if f"baseline_{score}" in table else []
    numeric = [each for each in table if pd.to_numeric(table[each], errors="coerce").notna().any()]
    if not factors and (unused := [str(each) for each in numeric if each not in usual]):
        notes.append(f"Not used: {', '.join(unused)}. Name factors with --factor.")
    factors = factors or [name for name in PREDICTORS if name in table and name != score]
    if not factors:
        raise InputError(
            f"The table has none of the usual factors. Name some of its columns "
            f"({', '.join(map(str, table.columns))}) with --factor."
        )
    has_control = control in table or control != "mean_length"
    used = list(dict.fromkeys([score, *factors, *[control] * has_control, *baseline]))
    numbers = pd.DataFrame({column: _numbers(table, column) for column in used}, table.index)
    points = numbers.groupby(
        _domains(table, numbers.drop(columns=[score, *baseline])), sort=False
    ).mean()
    if len(points) < len(table):
        notes.append(f"The {len(table)} rows are averaged within their {len(points)} domains.")
    scores = points[score]
    controls = points[control] if has_control else None
    rows = []
    for factor in factors:
        values = points[factor]
        plain = asdict(spearman(values, scores, seed=seed))
        if controls is None:
            partial = Correlation(0, note=f"the table has no column {control}.")
        elif factor == control:
            partial = Correlation(0, note=f"{control} cannot be partialled out of itself.")
        else:
            partial = spearman(values, scores, control=controls, seed=seed)
        reason = plain.pop("note")
        if partial.note and partial.note != reason:
            reason += f" Partial: {partial.note}"
        shown = ("rho", "p_value", "t_p_value", "low", "high")
        partials = {f"partial_{name}": getattr(partial, name) for name in shown}
        if baseline:
            same = spearman(values, points[baseline[0]], seed=seed)
            partials |= {"baseline_rho": same.rho, "baseline_p_value": same.p_value}
        columns = {"factor": factor, "score": score, "control": control}
        rows.append({**columns, **plain, **partials, "note": reason.strip()})
    frame = derived(pd.DataFrame(rows), table, score=score, control=control, seed=seed)
    if baseline:
        notes.append(
            "baseline_rho is the same ρ for the baseline's trees, which rest on no words. Where it "
            "is as large as rho, the factor tells how the domains' trees branch."
        )
    if undefined := frame["factor"][frame["rho"].isna()].tolist():
        notes.append(f"There is no ρ for {', '.join(undefined)}.")
    frame.attrs["notes"] += notes
    return frame


def with_overlap_rates(scores: pd.DataFrame, rates: pd.DataFrame) -> pd.DataFrame:
    """Rows of scores, each with the ``RATES`` of its target and genre from one source's overlap."""
    keys = ["target", "genre"]
    wide = rates.pivot(index=keys, columns="factor", values=["type_rate", "instance_rate"])
    wide.columns = [f"{factor}_{level}" for level, factor in wide.columns]
    return scores.merge(wide.reindex(columns=RATES).reset_index(), on=keys, how="left")


def domain_labels(rows: pd.DataFrame) -> pd.Series:
    """A short label for each target and genre: the genre's name alone, where that is unique."""
    short = rows["genre"].where(rows["genre"] != WHOLE, rows["target"])
    clashes = short.duplicated(keep=False) & (rows["genre"] != WHOLE)
    return short.mask(clashes, rows["target"] + "/" + rows["genre"])


def _domains(table: pd.DataFrame, factors: pd.DataFrame) -> pd.Series:
    """A number for each row's domain. Rows of one domain, such as its seeds, are one point."""
    named = table.rename(columns=column_key)
    labels = named.select_dtypes(exclude=["number", "bool"])
    labels = labels[[each for each in labels if each not in _RUNS | _SYSTEMS]]
    places = [each for each in ("domain", "target", "genre", "corpus") if each in named]
    if places or not labels.empty:
        keys = named[places] if places else labels
    else:  # with no names, only a column of seeds shows that equal rows are one domain
        keys = factors if _RUNS & set(named) else pd.DataFrame({"row": table.index}, table.index)
    domains = keys.groupby(list(keys), dropna=False, sort=False).ngroup()
    domains = domains.mask(keys.isna().all(axis="columns"), -1 - np.arange(len(keys)))
    for column in _SYSTEMS & set(named):
        if (named[column].groupby(domains).nunique() > 1).any():
            raise InputError(
                f"The table has several values of {column!r} for one domain. Keep the rows of one."
            )
    return domains


def _row(table: pd.DataFrame, index: int) -> str:
    return (
        f"Line {index} of the table"
        if table.index.name == "line"
        else f"Row {index + 1} of the table"
    )


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    if column not in table:
        names = ", ".join(map(str, table.columns))
        raise InputError(f"The table has no column {column!r}. Its columns are {names}.")
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
    for row in np.flatnonzero(~np.isfinite(values) & table[column].notna().to_numpy()):
        raise InputError(
            f"{_row(table, table.index[row])} has '{table[column].iloc[row]}' as its {column}. "
            "Give a plain number, or leave the cell empty."
        )
    return values


def _command(
    table: str | None = None,
    source: str | None = None,
    pred: Sequence[str] = (),
    gold: list[str] | None = None,
    by_genre: bool = False,
    vocabulary: str | None = None,
    baseline: str = "right",
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
    **options: Any,
) -> Frames:
    """
    Args:
        table: A CSV file with a row per domain, in place of --source and --pred.
        source: What the parser learned from.
        pred: GOLD=FILE: a gold corpus and the parser's trees. Files that share GOLD are seeds.
        by_genre: Each genre is a domain.
        vocabulary: Count unknown tokens under this corpus's vocabulary, not the source's.
        baseline: The control: left, right, random or oracle.
    """
    if table and not (source or pred or gold or by_genre or vocabulary):
        return {"rows": correlate(read_domains(Path(table)), **options)}
    if table or not source or not pred:
        raise InputError("Give either a CSV file alone, or --source with --pred GOLD=FILE.")
    found = by_domain(gold, pred).values()
    if len(systems := {name for each in found for name in each.systems}) > 1:
        raise InputError(
            f"The files are of several systems: {', '.join(sorted(systems))}. Give those of one, "
            "or as its seeds with --pred NAME=FILE."
        )
    for each in (each for each in found if not each.systems):
        raise InputError(f"No --pred FILE has the name of {each.gold} in its path. Give one.")
    targets = [(each.gold, runs) for each in found for runs in each.systems.values()]
    scoring: dict[str, Any] = {"convention": convention, "labelled": labelled, "reading": reading}
    domains = domain_table(
        source, targets, by_genre=by_genre, vocabulary=vocabulary, baseline=baseline, **scoring
    )
    return {"rows": correlate(domains, **options), "domains": domains}


_TEST = ["rho", "low", "high", "p_value"]
_SHOWN = ["lexical_rule_instance_rate", "word_instance_rate", "unknown_token_rate", "mean_length"]
MEASURE = Measure(
    correlate,
    [
        View(
            ["factor", "points", *_TEST, "baseline_rho", *(f"partial_{name}" for name in _TEST)],
            defined="rho",
        ),
        View(["domain", "sentence_f1", "baseline_sentence_f1", *_SHOWN], of="domains"),
    ],
    plot="plot_correlations",
    command=_command,
    per=None,
)
