"""How good forecasts are on domains and kinds of system that their calibration has not seen."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

import analysis.measures.forecasting as forecasting
from analysis.measures.forecasting.calibration import Calibration
from analysis.measures.forecasting.correcting import corrected
from analysis.scoring.baselines import baseline_brackets
from analysis.scoring.brackets import Brackets
from benchmarks.forecast.fitting import FROM_GOLD, limits
from benchmarks.forecast.gathering import Gathered
from benchmarks.forecast.texts import FINAL
from corpora import Vocabulary

CASE = ["form", "domain", "kind", "system"]
#: For a domain and a kind of system, the calibration that has seen neither.
Calibrations = Mapping[tuple[str, str], Calibration]


def sentence_rows(gathered: Gathered) -> pd.DataFrame:
    """The evidence and the true F1 for each form, system and sentence."""
    corpus = gathered.texts["written"]
    gold = Brackets.from_trees([each.tree for each in corpus])
    about = {"domain": [each.genre for each in corpus], "length": gold.lengths}
    frames = [
        gathered.chances[form]
        .evidence(run)
        .assign(form=form, kind=kind, system=name, true=true, **about)
        for kind, name, run in gathered.systems
        for true in [forecasting.f1_of(gold, [run])]
        for form in ("written", "bare")
    ]
    return pd.concat(frames).reset_index(names="sentence").astype(dict.fromkeys(CASE, "category"))


def cases_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The means of each case, with its size and the variance of its sentences' errors."""
    groups = rows.assign(variance=rows["true"] - rows["expected"]).groupby(CASE, observed=True)
    cases = groups.mean().assign(variance=groups["variance"].var(), size=groups.size())
    return cases.reset_index().astype(dict.fromkeys(CASE, str))


def forecasts(cases: pd.DataFrame, calibrations: Calibrations) -> pd.DataFrame:
    parts = []
    for place, part in cases.groupby(["domain", "kind"]):
        forecast, low, high = calibrations[place].interval(part, part["size"])
        parts.append(part.assign(forecast=forecast, low=low, high=high))
    return pd.concat(parts)


def real(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[~cases["kind"].isin(FROM_GOLD)]


def summary(cases: pd.DataFrame) -> dict[str, Any]:
    """It holds errors alone, and so gives away no system's score on a test set."""
    errors = cases["forecast"] - cases["true"]
    return {
        "cases": len(cases),
        "error": errors.abs().mean(),
        "bias": errors.mean(),
        "worst": errors.abs().max(),
        "coverage": 100 * cases["true"].between(cases["low"], cases["high"]).mean(),
        "width": (cases["high"] - cases["low"]).mean(),
    }


def by(cases: pd.DataFrame, column: str) -> list[dict[str, Any]]:
    return [
        {column: value, "systems": part["system"].nunique(), **summary(part)}
        for value, part in cases.groupby(column)
    ]


def in_order(cases: pd.DataFrame, column: str = "forecast") -> float:
    """Of the pairs of systems on one text that lie a point or more apart, those ranked rightly."""
    right = []
    for _, part in cases.groupby(["form", "domain"]):
        true, ours = (np.subtract.outer(*[part[key].to_numpy()] * 2) for key in ("true", column))
        right += list(ours[true >= 1] > 0)
    return 100 * np.mean(right)


def rivals(cases: pd.DataFrame, predictors: Mapping[str, list[str]]) -> Iterator[dict[str, Any]]:
    """Forecasts by a line through a system's true scores on the other domains."""
    for method, columns in predictors.items():
        guessed = cases.assign(forecast=np.nan)
        for _, part in cases.groupby(["form", "system"]):
            design, true = part[columns].assign(one=1).to_numpy(float), part["true"].to_numpy()
            for at, label in enumerate(part.index):
                others = np.arange(len(part)) != at
                weights = np.linalg.lstsq(design[others], true[others])[0]
                guessed.loc[label, "forecast"] = design[at] @ weights
        yield method_row(method, guessed)


def method_row(method: str, cases: pd.DataFrame) -> dict[str, Any]:
    errors = (cases["forecast"] - cases["true"]).abs()
    row = {"method": method, "error": errors.mean(), "worst": errors.max()}
    return row | {"in_order": in_order(cases)}


def on_parts(
    rows: pd.DataFrame, calibrations: Calibrations, parts: Mapping[str, Callable]
) -> Iterator[dict[str, Any]]:
    """On some of each domain's sentences, which are in a random order."""
    for name, chosen in parts.items():
        cases = cases_of(rows[chosen(rows)])
        yield {"part": name, **summary(forecasts(cases[cases["size"] >= 10], calibrations))}


def with_trees(rows: pd.DataFrame, calibrations: Calibrations, trees: int) -> dict[str, Any]:
    """Given gold trees for a fresh draw of each case's sentences."""
    generator, found = np.random.default_rng(trees), []
    for (_, domain, kind, _), part in rows.groupby(CASE, observed=True):
        known = part["true"].where(generator.permutation(len(part)) < trees).to_numpy()
        evidence = part.drop(columns=CASE)
        bounds = corrected(calibrations[domain, kind], evidence, known, trusted=True)
        found.append([part["true"].mean(), *bounds])
    return summary(pd.DataFrame(found, columns=["true", "forecast", "low", "high"]))


def foreign(gathered: Gathered, calibration: Calibration, trees: int) -> dict[str, dict[str, Any]]:
    """The branching baselines in other languages: by the calibration, and by a few gold trees."""
    corpus, generator = gathered.texts["foreign"], np.random.default_rng(0)
    gold = Brackets.from_trees([each.tree for each in corpus])
    found: dict[str, list] = {"unwarned": [], "with_trees": []}
    for run in (baseline_brackets(name, gold, 0)[0] for name in ("left", "right")):
        rows = gathered.chances["foreign"].evidence(run).assign(true=forecasting.f1_of(gold, [run]))
        for _, part in rows.groupby(np.array([each.genre for each in corpus])):
            true = part["true"]
            found["unwarned"].append([true.mean(), *calibration.interval(part.mean(), len(part))])
            for _ in range(20):
                known = true.where(generator.permutation(len(part)) < trees).to_numpy()
                bounds = corrected(calibration, part, known, trusted=False)
                found["with_trees"].append([true.mean(), *bounds])
    columns = ["true", "forecast", "low", "high"]
    return {key: summary(pd.DataFrame(each, columns=columns)) for key, each in found.items()}


def strangeness_of(gathered: Gathered, vocabulary: Vocabulary) -> pd.DataFrame:
    return pd.concat(
        gathered.chances[form]
        .strangeness(vocabulary)
        .assign(form=form, domain=[each.genre for each in text])
        for form, text in gathered.texts.items()
    )


def english(strangeness: pd.DataFrame) -> pd.DataFrame:
    is_english = strangeness["form"].isin(["written", "bare"])
    return strangeness[is_english & (strangeness["domain"] != FINAL)]


def warnings(strangeness: pd.DataFrame, calibration: Calibration) -> Iterator[dict[str, Any]]:
    """Whether each text gets the warning, under limits that were set without it."""
    for (form, domain), part in strangeness.groupby(["form", "domain"]):
        others = english(strangeness[strangeness["domain"] != domain])
        warned = calibration.model_copy(update={"limits": limits(others)}).unlike(part)
        means = part.select_dtypes("number").mean()
        yield {"form": form, "domain": domain, **means, "warned": bool(warned)}
