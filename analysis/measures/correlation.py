"""What predicts a parser's score across domains?"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Argument, Option

from analysis.measures.domain_files import column_key, is_total, read_domains
from analysis.measures.overlaps import FACTORS, overlap
from analysis.measures.scores import score_rows, unknown_rates
from analysis.options import VocabularyOption, note_input
from analysis.result import Analysis, Result, Table, require_at_least
from analysis.scoring.baselines import baseline_runs
from analysis.scoring.counts import F1S, f1_scores
from analysis.scoring.experiment import WHOLE, Experiment
from analysis.stats.spearman import Correlation, spearman
from corpora import InputError

RATES = tuple(f"{factor}_{level}_rate" for factor in FACTORS for level in ("type", "instance"))
_RUNS = {"seed", "run", "file", "job", "note"}
_SYSTEMS = {"system", "source", "model", "parser", "baseline"}
PREDICTORS = (*RATES, "unknown_token_rate", "mean_length")


def correlate(
    experiment: Experiment,
    table: Annotated[
        str | None,
        Argument(help="A CSV file with a row per domain, in place of trees.", callback=note_input),
    ] = None,
    by_genre: Annotated[bool, Option("--by-genre", help="Each genre is a domain.")] = False,
    vocabulary: VocabularyOption = None,
    score: Annotated[str, Option(metavar="NAME", help="The column to predict.")] = "sentence_f1",
    factors: Annotated[
        list[str] | None,
        Option("--factor", metavar="NAME", help="By default overlap, unknown words and length."),
    ] = None,
    control: Annotated[
        str, Option(metavar="NAME", help="The column that the partial_ results hold fixed.")
    ] = "mean_length",
) -> Result:
    if table and not (experiment.domains or experiment.sources or by_genre or vocabulary):
        domains = Result({"rows": read_domains(Path(table))})
        return correlations(domains, score, factors, control, experiment.seed)
    if table or not (experiment.domains and experiment.sources):
        raise InputError("Give either a CSV file alone, or --source with --pred GOLD=FILE.")
    domains = domain_table(experiment, by_genre, vocabulary)
    result = correlations(domains, score, factors, control, experiment.seed)
    return replace(result, frames={"rows": result.rows, "domains": domains.rows})


def domain_table(experiment: Experiment, by_genre: bool, vocabulary: Any) -> Result:
    """A row per domain with one system's scores, its control's, and what may predict them."""
    first, golds = experiment.domains[0], [each.text.corpus for each in experiment.domains]
    if not first.given:
        raise InputError("There are no predictions. Give --pred GOLD=FILE for each domain.")
    if len(first.given) > 1 or len(first.baselines) > 1:
        raise InputError(
            f"correlate cannot take several systems or baselines: {', '.join(first.systems)}. "
            "Give the files of one, or as its seeds with --pred NAME=FILE."
        )
    for one, other in combinations(golds, 2):
        if one.fingerprint == other.fingerprint:
            raise InputError(f"{one.name} and {other.name} are one domain. Name it one way.")
    (baseline,) = first.baselines or ["right"]
    domains = [replace(each, title=None, baselines=()) for each in experiment.domains]
    experiment = replace(experiment, domains=domains)
    rates, parts = overlap(experiment, by_genre, guidelines=0), []
    known, whose = experiment.vocabulary(vocabulary, first)
    for domain in domains:
        rows = score_rows(domain, by_genre)
        rows["unknown_token_rate"] = rows["genre"].map(unknown_rates(domain, known))
        plain = replace(domain.gold, convention=replace(domain.gold.convention, labelled=False))
        runs = baseline_runs(baseline, plain, domain.seed)
        for key in F1S:
            rows[f"baseline_{key}"] = [
                np.mean([f1_scores(run.counts[mask].sum())[key] for run in runs])
                for mask in domain.genres(by_genre).values()
            ]
        parts.append(rows if len(rows) == 1 else rows[rows["genre"] != WHOLE])
    table = with_overlap_rates(pd.concat(parts), rates.rows).assign(baseline=baseline)
    columns = ["domain", "target", "genre", "sentences", "sentence_f1", "sentence_f1_sd"]
    columns += ["corpus_f1", "corpus_f1_sd", *PREDICTORS, "baseline"]
    columns += [f"baseline_{each}" for each in F1S]
    return experiment.result(
        table.assign(domain=domain_labels(table))[columns],
        rates.notes,
        language=",".join(dict.fromkeys(gold.language.name for gold in golds)),
        gold=",".join(gold.fingerprint for gold in golds),
        source=experiment.sources[0].counts.name,
        vocabulary=whose,
    )


def correlations(
    domains: Result,
    score: str = "sentence_f1",
    factors: Sequence[str] | None = None,
    control: str = "mean_length",
    seed: int = 0,
) -> Result:
    """Spearman's ρ between a score and each factor, over a table with a row per domain."""
    require_at_least(0, seed=seed)
    table = domains.rows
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
    fixed = [control] if control in table or control != "mean_length" else []
    used = list(dict.fromkeys([score, *factors, *fixed, *baseline]))
    numbers = pd.DataFrame({column: _numbers(table, column) for column in used}, table.index)
    points = numbers.groupby(
        _domains(table, numbers.drop(columns=[score, *baseline])), sort=False
    ).mean()
    if len(points) < len(table):
        notes.append(f"The {len(table)} rows are averaged within their {len(points)} domains.")
    scores = points[score]
    controls = points[control] if fixed else None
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
    frame = pd.DataFrame(rows)
    if baseline:
        notes.append(
            "baseline_rho is the same ρ for the baseline's trees, which rest on no words. Where it "
            "is as large as rho, the factor tells how the domains' trees branch."
        )
    if undefined := frame["factor"][frame["rho"].isna()].tolist():
        notes.append(f"There is no ρ for {', '.join(undefined)}.")
    settings = {**domains.settings, "score": score, "control": control, "seed": seed}
    return Result({"rows": frame}, settings, [*domains.notes, *notes])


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
    place = f"Line {index}" if table.index.name == "line" else f"Row {index + 1}"
    return f"{place} of the table"


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    if column not in table:
        names = ", ".join(map(str, table.columns))
        raise InputError(f"The table has no column {column!r}. Its columns are {names}.")
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
    if len(odd := table[column][~np.isfinite(values)].dropna()):
        raise InputError(
            f"{_row(table, odd.index[0])} has '{odd.iloc[0]}' as its {column}. "
            "Give a plain number, or leave the cell empty."
        )
    return values


def _tables(result: Result) -> Iterator[Table]:
    test = ["rho", "low", "high", "p_value"]
    columns = ["factor", "points", *test, "baseline_rho", *(f"partial_{name}" for name in test)]
    yield Table(result.rows.dropna(subset="rho"), columns)
    if "domains" in result.frames:
        shown = ["domain", "sentence_f1", "baseline_sentence_f1", "lexical_rule_instance_rate"]
        shown += ["word_instance_rate", "unknown_token_rate", "mean_length"]
        yield Table(result.frames["domains"], shown)


_INPUTS = ("source", "gold", "pred", "baseline", "seed", "convention", "labelled")
ANALYSIS = Analysis(correlate, _tables, "plot_correlations", inputs=_INPUTS, surveyed=False)
