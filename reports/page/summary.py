"""The sentences that open a report. Each restates results, and is left out if it has none."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import pandas as pd

from reports.items.answers import explanation_of, ranked, tests_of, types_of
from reports.items.domain_figures import lexical_overlap, rho_text
from reports.items.item import Results, Unsupported, select
from reports.names import HEADINGS, NO_FAULT, predictor_name, system_name
from reports.tables.cells import cell


def lead(results: Results) -> str:
    """What to take away: which system is best, whether it beats right-branching, and where."""
    return _answer(results, _ranking, _against_right, _range, _failures)


def findings(results: Results) -> dict[str, str]:
    """The questions that the results answer, each with its answer."""
    answers = {
        "Is the difference real?": _answer(results, _tests),
        "Why does the score change?": _answer(results, _why),
        "What goes wrong?": _answer(results, _errors),
    }
    if results.is_study:
        answers |= {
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


def _score(row: pd.Series, score: str) -> str:
    return str(cell(score, row[score], row[f"{score}_sd"]))


def _count(number: int, total: int, what: str) -> str:
    """
    >>> [_count(n, total, "target") for n, total in [(1, 1), (0, 1), (2, 2), (2, 3), (3, 3)]]
    ['the one target', 'no target', 'both targets', '2 of the 3 targets', 'all 3 targets']
    """
    if number < total:
        return f"{number} of the {total} {what}s" if number else f"no {what}"
    return {1: f"the one {what}", 2: f"both {what}s"}.get(total, f"all {total} {what}s")


def _parsers(results: Results) -> pd.DataFrame:
    rows = ranked(results)
    return rows[rows["role"] != "baseline"]


def _subject(results: Results) -> str:
    """The system to speak of: the focus, unless all came as files, and else the best of those."""
    rows = _parsers(results)
    if len(rows) and (rows["role"] == "external").all():
        return rows["system"].iloc[0]
    return results.about.get("focus") or "right"


def _ranking(results: Results) -> Iterator[str]:
    rows, score = _parsers(results), results.score
    rivals = rows[rows["targets"] == rows["targets"].max()].drop_duplicates("system")
    if len(rivals) > 1:
        best, second = rivals.iloc[0], rivals.iloc[1]
        mean = f" as a mean over {best['targets']} domains" * bool(best["targets"] > 1)
        gap = best["mean"] - second["mean"]
        ahead = f"{gap:.1f} points ahead of" if gap >= 0.05 else "level with"
        yield (
            f"Of {len(rivals)} parsers, {best['system']} has the highest {HEADINGS[score]}: "
            f"{best['mean']:.1f}{mean}. That is {ahead} {second['system']}."
        )


def _failures(results: Results) -> Iterator[str]:
    rows = results.scores(genre="all").reindex(columns=["system", "invalid"])
    for system, share in rows.groupby("system", sort=False)["invalid"].max().items():
        if share > 0:
            yield f"{system} has no valid tree for up to {share:.1f}% of a domain's sentences."


def _tests(results: Results) -> Iterator[str]:
    rows = tests_of(results)
    if "p_holm" in rows:  # results of earlier versions lack it
        clear = rows[rows["p_holm"] < 0.05]
        ahead, behind = (clear["difference"] > 0).sum(), (clear["difference"] < 0).sum()
        text = f"{system_name(rows['first'].iloc[0])} is clearly ahead in "
        text += _count(ahead, len(rows), "comparison") + f", and clearly behind in {behind}" * bool(
            behind
        )
        corrected = ", corrected for their number" * (len(rows) > 1)
        text = text if len(clear) else "No difference that was tested is significant"
        yield f"{text} (p {'<' if len(clear) else '≥'} 0.05{corrected})."
        if rows["seed_p_value"].isna().all():
            yield "That holds for these runs; a test over seeds needs several runs of each."


def _why(results: Results) -> Iterator[str]:
    totals = select(explanation_of(results), factor="total", system=results.focus)
    if len(totals):
        yield totals["conclusion"][totals["points"].abs().idxmax()]


def _errors(results: Results) -> Iterator[str]:
    rows = types_of(results)
    costs = rows[~rows["item"].isin(NO_FAULT)].groupby("item")["brackets"].sum()
    shares = (100 * costs / costs.sum()).dropna()
    typed = shares.drop("other", errors="ignore").nlargest(3)
    if listed := [f"{name} ({share:.0f}%)" for name, share in typed.items() if share]:
        yield f"The wrong brackets of {results.focus} come most from: {', '.join(listed)}."
        if shares.get("other"):
            yield f"Another {shares['other']:.0f}% fit no type."


def _gap(difference: float) -> str:
    return f"{difference:+z.1f}".replace("-", "−")


def _range(results: Results) -> Iterator[str]:
    system, score = _subject(results), results.score
    scores = results.scores(system=system).dropna(subset=score).sort_values(score)
    name, called = system_name(system), HEADINGS[score]
    if len(scores) == 1 and _parsers(results)["system"].nunique() < 2:
        only = scores.iloc[0]
        yield f"{name} scores {_score(only, score)} {called} on {only['domain']}."
    elif len(scores) > 1:
        worst, best = scores.iloc[0], scores.iloc[-1]
        yield (
            f"The {called} of {name} ranges from {_score(worst, score)} on {worst['domain']} "
            f"to {_score(best, score)} on {best['domain']}."
        )


def _margin(focus: str, rival: str, own: pd.DataFrame, other: pd.DataFrame) -> Iterator[str]:
    gaps = (own["sentence_f1"] - other["sentence_f1"]).dropna()
    if len(gaps) == 1:
        side = "below" if gaps.iloc[0] < 0 else "above"
        yield f"{focus} is {abs(gaps.iloc[0]):.1f} S-F1 {side} {rival} on {gaps.index[0]}."
    elif len(gaps):
        yield (
            f"{focus} is above {rival} on {_count((gaps > 0).sum(), len(gaps), 'target')} "
            f"({_gap(gaps.min())} to {_gap(gaps.max())} S-F1)."
        )


def _against_right(results: Results) -> Iterator[str]:
    if (system := _subject(results)) != "right":
        yield from _margin(system, "right-branching", _own(results, system), _own(results, "right"))


def _rivals(results: Results) -> Iterator[str]:
    """Only the strongest rival on each target; the tables have them all."""
    focus, scores = _subject(results), results.scores(genre="all").dropna(subset="sentence_f1")
    others = scores[(scores["role"] != "baseline") & (scores["system"] != focus)]
    others = others[others["target"].isin(_own(results, focus).index)]
    best = others.sort_values("sentence_f1").drop_duplicates("target", keep="last")
    names = " or ".join(best["system"].unique())
    rival = names if others["system"].nunique() == 1 else f"the best other parser, {names},"
    yield from _margin(focus, rival, _own(results, focus), best.set_index("target"))


def _perm(results: Results) -> Iterator[str]:
    focus = _subject(results)
    shuffled = _own(results, focus, perm=True)
    for sentence in _margin(focus, "its PERM baseline", _own(results, focus), shuffled):
        clear = _count((shuffled["p_value"] < 0.05).sum(), len(shuffled), "target")
        yield f"{sentence} The permutation test gives p < 0.05 on {clear}."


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
    rows = select(results.table("forecast"), genre="all")
    bounded = rows["sentence_f1"].isna() & (rows["low"] > 0)
    for row in select(rows[bounded], system=results.focus).to_dict("records"):
        yield f"On {row['target']}, the forecast for {results.focus} is at least {row['low']:.1f}."
    rows = rows.dropna(subset="sentence_f1")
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
