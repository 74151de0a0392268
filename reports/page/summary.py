"""The sentences that open a report. Each restates results, and is left out if it has none."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from reports.items.domain_figures import lexical_overlap, rho_text
from reports.items.item import Results, Unsupported, select
from reports.names import predictor_name, system_name
from reports.tables.cells import cell


def summarise(results: Results) -> list[str]:
    """The main findings, in words."""
    findings: list[str] = []
    for find in (_range, _rivals, _perm, _noise, _predictors, _strategies):
        with suppress(Unsupported):
            findings.extend(find(results))
    return findings


def _own(results: Results, system: str, perm: bool = False) -> pd.DataFrame:
    return results.scores(system=system, genre="all", perm=perm).set_index("target")


def _score(row: pd.Series) -> str:
    return str(cell("sentence_f1", row["sentence_f1"], row["sentence_f1_sd"]))


def _gap(difference: float) -> str:
    return f"{difference:+z.1f}".replace("-", "−")


def _range(results: Results) -> Iterator[str]:
    system = results.about.get("focus") or "right"
    scores = results.scores(system=system).dropna(subset="sentence_f1").sort_values("sentence_f1")
    if len(scores) == 1:
        only = scores.iloc[0]
        yield f"{system_name(system)} scores {_score(only)} S-F1 on {only['domain']}."
    elif len(scores):
        worst, best = scores.iloc[0], scores.iloc[-1]
        yield (
            f"The S-F1 of {system_name(system)} ranges from {_score(worst)} on {worst['domain']} "
            f"to {_score(best)} on {best['domain']}."
        )


def _margin(focus: str, rival: str, own: pd.DataFrame, other: pd.DataFrame) -> Iterator[str]:
    gaps = (own["sentence_f1"] - other["sentence_f1"]).dropna()
    if len(gaps) == 1:
        yield f"Against {rival}, {focus} differs by {_gap(gaps.iloc[0])} S-F1 on {gaps.index[0]}."
    elif len(gaps):
        yield (
            f"{focus} is above {rival} on {(gaps > 0).sum()} of {len(gaps)} targets; the "
            f"difference runs from {_gap(gaps.min())} S-F1 on {gaps.idxmin()} "
            f"to {_gap(gaps.max())} on {gaps.idxmax()}."
        )


def _rivals(results: Results) -> Iterator[str]:
    focus, scores = results.focus, results.scores()
    parsers = scores["system"][(scores["role"] != "baseline") & (scores["system"] != focus)]
    for rival in ["right", *parsers.unique()]:
        yield from _margin(focus, system_name(rival), _own(results, focus), _own(results, rival))


def _perm(results: Results) -> Iterator[str]:
    focus = results.focus
    shuffled = _own(results, focus, perm=True)
    for sentence in _margin(focus, "its PERM baseline", _own(results, focus), shuffled):
        clear = (shuffled["p_value"] < 0.05).sum()
        yield f"{sentence} The permutation test gives p < 0.05 on {clear} of {len(shuffled)}."


def _noise(results: Results) -> Iterator[str]:
    deviations = _own(results, results.focus)["sentence_f1_sd"]
    if deviations.notna().any():
        yield (
            f"Between seeds, the S-F1 of {results.focus} on a target has a standard deviation of "
            f"up to {deviations.max():.1f}. A difference of that size may be chance."
        )
    elif len(deviations):
        yield f"{results.focus} has one run, so its deviation over seeds is n/a."


def _predictors(results: Results) -> Iterator[str]:
    whose = {"system": results.focus, "source": results.source}
    overlap, _ = lexical_overlap(select(results.table("domains"), **whose))
    tests = select(results.table("correlations"), factor=[overlap, "mean_length"], **whose)
    rights = select(results.table("correlations"), system="right", source=results.source)
    for test in tests.to_dict("records"):
        pair = f"the S-F1 of {results.focus} and {predictor_name(test['factor'])}"
        if pd.isna(test["rho"]):
            yield f"The correlation between {pair} is n/a. {test['note']}"
            continue
        text = f"Across {int(test['points'])} domains, {pair} have {_both_rhos(test)}."
        control = select(rights, factor=test["factor"]).dropna(subset="rho").to_dict("records")
        for same in (each for each in control if each["points"] == test["points"]):
            text += f" Right-branching, which sees no words, has {_both_rhos(same)}."
        yield text


def _both_rhos(test: dict) -> str:
    if pd.isna(test["partial_rho"]):
        return rho_text(test)
    return f"{rho_text(test)}; with mean length partialled out, {rho_text(test, 'partial_')}"


def _strategies(results: Results) -> Iterator[str]:
    scores = select(results.table("scores"), system=results.focus, genre="all", perm=False)
    by_target = scores.groupby("target")["sentence_f1"]
    spread = (by_target.max() - by_target.min())[by_target.count() > 1]
    if len(spread):
        yield (
            f"The embedding strategy moves the S-F1 of {results.focus} by at most "
            f"{spread.max():.1f}, on {spread.idxmax()}."
        )
