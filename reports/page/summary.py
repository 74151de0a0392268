"""The sentences that open a page. Each restates a table's figures, and goes if it has none."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import pandas as pd

from reports.items.answers import headline_change, tests_of, types_of
from reports.items.domains import lexical_overlap, rho_text
from reports.items.item import Results, Unsupported, select
from reports.items.scores import ranked
from reports.names import HEADINGS, MEANINGS, NO_FAULT, PARTS, predictor_name, system_name
from reports.tables import cell


def lead(results: Results) -> str:
    """What to take away: which system is best, and where its score falls."""
    sentences = _answer(results, _ranking, _range, _against_right, _failures)
    name, kind = HEADINGS[results.score], "" if results.about.get("labelled") else "un"
    return sentences.replace(name, f"{name} ({kind}labelled {MEANINGS[results.score]})", 1)


def findings(results: Results) -> dict[str, str]:
    """The questions that the results answer, each with its answer."""
    answers = {
        "Why does the score change?": _answer(results, _why),
        "What would help most?": _answer(results, _errors),
        "Is the difference real?": _answer(results, _tests, _noise),
        "Does it read the words?": _answer(results, _perm),
        "What predicts its score?": _answer(results, _predictors),
        "What is forecast without gold trees?": _answer(results, _forecasts),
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


def _on(row: pd.Series, score: str) -> str:
    return f"{cell(score, row[score], row[f'{score}_sd'])} on {row['domain']}"


def _count(number: int, total: int, what: str) -> str:
    """
    >>> [_count(n, total, "domain") for n, total in [(1, 1), (0, 1), (2, 2), (2, 3), (3, 3)]]
    ['the one domain', 'no domain', 'both domains', '2 of the 3 domains', 'all 3 domains']
    """
    if number < total:
        return f"{number} of the {total} {what}s" if number else f"no {what}"
    return {1: f"the one {what}", 2: f"both {what}s"}.get(total, f"all {total} {what}s")


def _ranking(results: Results) -> Iterator[str]:
    rows = ranked(results).query("role != 'baseline'")
    rivals = rows[rows["targets"] == rows["targets"].max()].drop_duplicates("system")
    if len(rivals) > 1:
        best, second = rivals.iloc[0], rivals.iloc[1]
        mean = f" as a mean over {best['targets']} domains" if best["targets"] > 1 else ""
        yield (
            f"Of {len(rivals)} systems, {best['system']} has the highest "
            f"{HEADINGS[results.score]}: {best['mean']:.1f}{mean}, against {second['mean']:.1f} "
            f"for {second['system']}."
        )


def _range(results: Results) -> Iterator[str]:
    """The change that is explained below, or else the two extremes."""
    system, score = results.about.get("focus") or "right", results.score
    scores = _own(results, system).dropna(subset=score).sort_values(score)
    whose = f"The {HEADINGS[score]} of {system_name(system)}"
    if len(scores) == 1:
        yield f"{whose} is {_on(scores.iloc[0], score)}."
    elif len(scores):
        first, last, verb = scores.iloc[-1], scores.iloc[0], "ranges"
        with suppress(Unsupported):
            total = headline_change(results).iloc[0]
            first, last = scores.loc[total["base"]], scores.loc[total["target"]]
            verb = "falls" if total["points"] < 0 else "rises"
        furthest = " furthest" if len(scores) > 2 and verb != "ranges" else ""
        yield f"{whose} {verb}{furthest} from {_on(first, score)} to {_on(last, score)}."


def _against_right(results: Results) -> Iterator[str]:
    ours, theirs = (_own(results, each)[results.score] for each in (results.focus, "right"))
    if len(gaps := (ours - theirs).dropna()):
        yield f"It beats right-branching trees on {_count((gaps > 0).sum(), len(gaps), 'domain')}."


def _failures(results: Results) -> Iterator[str]:
    rows = results.scores(genre="all").reindex(columns=["system", "invalid"])
    for system, share in rows.groupby("system", sort=False)["invalid"].max().items():
        if share > 0:
            yield f"{system} has no valid tree for up to {share:.1f}% of a domain's sentences."


def _why(results: Results) -> Iterator[str]:
    rows = headline_change(results)
    total, parts = rows.iloc[0], rows.iloc[1:-1].sort_values("points", key=abs, ascending=False)
    if source := results.about.get("source"):
        yield f"The source, {source}, is the text that stands for what the system learned from."
    points = rows["points"].map("{:+z.1f}".format).str.replace("-", "−")
    listed = []
    for place, part in enumerate(parts.itertuples()):
        meaning = f" ({MEANINGS[part.factor]})" if place < 3 else ""
        listed.append(f"{PARTS.get(part.factor, part.factor)} {points[part.Index]}{meaning}")
    yield (
        f"The change from {total['base']} to {total['target']}, {points.iloc[0]} points, "
        f"is the sum of {', '.join(listed)}, and {points.iloc[-1]} that stays "
        "unexplained."
    )
    _, is_far, caveat = total["conclusion"].partition("Neither domain")
    yield is_far + caveat or "These are associations, and need not be causes."


def _errors(results: Results) -> Iterator[str]:
    rows = select(types_of(results), target=(domain := results.hardest)).set_index("item")
    gains = rows.reindex(columns=["gain"])["gain"].drop([*NO_FAULT, "other"], errors="ignore")
    largest = gains[gains >= 0.05].drop("guidelines", errors="ignore").nlargest(2)
    listed = [
        f"{gain:.1f} with no {name} errors ({MEANINGS[name]})" for name, gain in largest.items()
    ]
    if listed:
        yield f"On {domain}, {results.focus} would gain {', or '.join(listed)}."
    if gains.get("guidelines", 0) >= 0.05:
        yield (
            f"There it loses {gains['guidelines']:.1f} to guidelines, where it brackets as the "
            "source does and the gold does otherwise."
        )


def _tests(results: Results) -> Iterator[str]:
    rows = tests_of(results)
    if "p_holm" not in rows:  # results of earlier versions lack it
        return
    clear = rows["difference"][rows["p_holm"] < 0.05]
    corrected = ", corrected for their number" if len(rows) > 1 else ""
    if clear.empty:
        yield f"No difference that was tested is significant (p ≥ 0.05{corrected})."
    else:
        ahead = _count((clear > 0).sum(), len(rows), "comparison")
        behind = f", and clearly behind in {(clear < 0).sum()}" if (clear < 0).any() else ""
        first = system_name(rows["first"].iloc[0])
        yield f"{first} is clearly ahead in {ahead}{behind} (p < 0.05{corrected})."
    if rows["seed_p_value"].isna().all():
        yield "That holds for these runs; a test over seeds needs several runs of each."


def _noise(results: Results) -> Iterator[str]:
    deviations = _own(results, results.focus)[f"{results.score}_sd"]
    if deviations.notna().any():
        yield (
            f"Between seeds, the score of {results.focus} has a standard deviation of up to "
            f"{deviations.max():.1f}. A difference of that size may be chance."
        )


def _perm(results: Results) -> Iterator[str]:
    if len(shuffled := _own(results, results.focus, perm=True)):
        clear = _count((shuffled["p_value"] < 0.05).sum(), len(shuffled), "domain")
        yield (
            f"PERM deals the trees of {results.focus} out to other sentences of their length. "
            f"That clearly lowers its score on {clear} (p < 0.05)."
        )


def _predictors(results: Results) -> Iterator[str]:
    whose = {"system": results.focus, "source": results.source}
    overlap, _ = lexical_overlap(select(results.table("domains"), **whose))
    tests = select(results.table("correlations"), factor=[overlap, "mean_length"], **whose)
    rights = select(results.table("correlations"), system="right", source=results.source)
    if tests["rho"].notna().any():
        yield f"Spearman's ρ is with S-F1, the {MEANINGS['sentence_f1']}."
    for test in tests.dropna(subset="rho").to_dict("records"):
        name, points = predictor_name(test["factor"]), int(test["points"])
        text = f"Across {points} domains, {name} has {rho_text(test)}"
        if pd.notna(test["partial_rho"]):
            text += f", or {rho_text(test, 'partial_')} with mean length held fixed"
        # Results of the first release may have right-branching's ρ over other domains.
        same = select(rights, factor=test["factor"], points=points).dropna(subset="rho")
        if len(same):
            text += f"; for right-branching, which sees no words, {rho_text(same.iloc[0])}"
        yield f"{text}."


def _forecasts(results: Results) -> Iterator[str]:
    for row in select(results.table("forecast"), genre="all", system=results.focus).itertuples():
        whose = f"On {row.target}, the forecast for {results.focus} is"
        if pd.notna(row.sentence_f1):
            bounds = f"a 90% interval from {row.low:.1f} to {row.high:.1f}"
            yield f"{whose} {row.sentence_f1:.1f} S-F1, with {bounds}."
        elif row.low > 0:
            yield f"{whose} at least {row.low:.1f}."
