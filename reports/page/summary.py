"""The sentences that open a report. Each restates results, and is left out if it has none."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import pandas as pd

from reports.items.domain_figures import lexical_overlap, rho_text
from reports.items.item import Results, Unsupported, select
from reports.names import predictor_name, system_name
from reports.tables.cells import cell


def lead(results: Results) -> str:
    """The one thing to take away: whether the focus beats right-branching, and where it is best."""
    return _answer(results, _against_right, _range)


def findings(results: Results) -> dict[str, str]:
    """The questions that the results answer, each with its answer."""
    answers = {
        "How does it compare with the other parsers?": _answer(results, _rivals),
        "Does it use the words?": _answer(results, _perm),
        "What predicts its score?": _answer(results, _predictors),
        "What is forecast without gold trees?": _answer(results, _forecasts),
        "How much is chance?": _answer(results, _noise, _strategies),
    }
    return {question: answer for question, answer in answers.items() if answer}


def _answer(results: Results, *finders: Callable[[Results], Iterator[str]]) -> str:
    sentences: list[str] = []
    for find in finders:
        with suppress(Unsupported):
            sentences.extend(find(results))
    return " ".join(sentences)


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
        side = "below" if gaps.iloc[0] < 0 else "above"
        yield f"{focus} is {abs(gaps.iloc[0]):.1f} S-F1 {side} {rival} on {gaps.index[0]}."
    elif len(gaps):
        wins = {0: "none", len(gaps): "all"}.get((gaps > 0).sum(), (gaps > 0).sum())
        targets = "both" if (wins, len(gaps)) == ("all", 2) else f"{wins} of the {len(gaps)}"
        yield (
            f"{focus} is above {rival} on {targets} targets "
            f"({_gap(gaps.min())} to {_gap(gaps.max())} S-F1)."
        )


def _against_right(results: Results) -> Iterator[str]:
    focus = results.focus
    return _margin(focus, system_name("right"), _own(results, focus), _own(results, "right"))


def _rivals(results: Results) -> Iterator[str]:
    """Only the strongest rival on each target; the tables have them all."""
    focus, scores = results.focus, results.scores(genre="all").dropna(subset="sentence_f1")
    others = scores[(scores["role"] != "baseline") & (scores["system"] != focus)]
    others = others[others["target"].isin(_own(results, focus).index)]
    best = others.sort_values("sentence_f1").drop_duplicates("target", keep="last")
    names = " or ".join(best["system"].unique())
    rival = names if others["system"].nunique() == 1 else f"the best other parser, {names},"
    yield from _margin(focus, rival, _own(results, focus), best.set_index("target"))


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
    for test in tests.dropna(subset="rho").to_dict("records"):
        name, points = predictor_name(test["factor"]), int(test["points"])
        text = f"Across {points} domains, {name} has {rho_text(test)}"
        if pd.notna(test["partial_rho"]):
            text += f", or {rho_text(test, 'partial_')} with mean length held fixed"
        # Results of the first release may have right-branching's ρ over other domains.
        for same in select(rights, factor=test["factor"], points=points).dropna(subset="rho").iloc:
            text += f"; for right-branching, which sees no words, {rho_text(same)}"
        yield f"{text}."


def _forecasts(results: Results) -> Iterator[str]:
    rows = select(results.table("forecast"), genre="all").dropna(subset="sentence_f1")
    true = rows.reindex(columns=["true_sentence_f1"])["true_sentence_f1"]
    for row in select(rows[true.isna()], system=results.focus).to_dict("records"):
        yield (
            f"On {row['target']}, the forecast for {results.focus} is {row['sentence_f1']:.1f} "
            f"S-F1, with a 90% interval from {row['low']:.1f} to {row['high']:.1f}."
        )
    if len(errors := (rows["sentence_f1"] - true).abs().dropna()):
        yield (
            f"Where there are trees, the forecasts are {errors.mean():.1f} points off on average, "
            f"and {true.between(rows['low'], rows['high']).sum()} of their {len(errors)} "
            "intervals hold the true score."
        )


def _strategies(results: Results) -> Iterator[str]:
    scores = select(results.table("scores"), system=results.focus, genre="all", perm=False)
    by_target = scores.groupby("target")["sentence_f1"]
    spread = (by_target.max() - by_target.min())[by_target.count() > 1]
    if len(spread):
        yield (
            f"The embedding strategy moves the S-F1 of {results.focus} by at most "
            f"{spread.max():.1f}, on {spread.idxmax()}."
        )
