"""Recall, precision and F1 of parsers and baselines, on one gold corpus or across several."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

from analysis.measures.scores import SUMMARY, holm_of, paired_counts, paired_test, score_rows
from analysis.options import ByGenre, Resamples, Score
from analysis.result import SCORED, Analysis, Result, Table, require_at_least
from analysis.scoring.brackets import Brackets
from analysis.scoring.counts import F1_NAMES, F1S, f1_scores, ratio
from analysis.scoring.experiment import WHOLE, Domain, Experiment
from analysis.scoring.runs import Run
from corpora import InputError
from corpora.trees.forest import Forest

MEAN, CHANGE = "mean", "change"
_AVERAGED = (*F1S, "precision", "recall", "exact_match", "tagging_accuracy", "invalid")
_TEST = ["difference", "p_value", "seed_p_value"]


def evaluate(
    experiment: Experiment,
    by_genre: ByGenre = False,
    bootstrap: Annotated[
        int, Option(help="Give 95% intervals for both F1 scores, from so many resamples.")
    ] = 0,
    against: Annotated[
        str | None,
        Option(metavar="NAME", help="Test each score against this system's or baseline's."),
    ] = None,
    score: Score = None,
    resamples: Resamples = 9999,
    details: Annotated[
        bool, Option("--details", help="Show more columns, each label, and each domain's change.")
    ] = False,
) -> Result:
    require_at_least(0, bootstrap=bootstrap)
    require_at_least(1, resamples=resamples)
    score, is_one = experiment.score(score), experiment.domains[0].title is None
    if (experiment.change_from or experiment.sources) if is_one else by_genre:
        raise InputError(
            "--by-genre is for one --gold, and --change-from and --source for several."
        )
    parts, by_label, notes = [], [], list[str]()
    for domain in experiment.domains:
        rows = score_rows(replace(domain, title=None), by_genre, bootstrap)
        if against:
            rows = rows.join(pd.DataFrame(_tests(domain, by_genre, against, score, resamples)))
        place = {} if is_one else {"domain": domain.name}
        parts.append(rows.assign(**place))
        by_label += [row | place for row in _by_label(domain)]
        notes += _surprises(domain, rows)
    settings: dict[str, Any] = {"bootstrap": bootstrap or None}
    settings |= {"against": against, "score": score, "resamples": resamples} if against else {}
    settings["seed"] = experiment.seed if bootstrap or against else experiment.seed_if_random
    about: dict[str, Any] = {"score": score, "details": details, "by_label": by_label, "runs": {}}
    if is_one:
        for genre, mask in domain.genres(by_genre).items():
            for system, runs in domain.systems.items():
                about["runs"][system, genre] = [_f1s(run, mask)["sentence_f1"] for run in runs]
    else:
        base, chosen = experiment.base()
        rows = _across_domains(pd.concat(parts), experiment, score, base)
        settings["change_from"] = base and base.name
        notes += chosen
    if against:
        rows["p_holm"] = holm_of(rows)
        notes.append(
            f"p_holm tests {F1_NAMES[score]} against {against}: the larger of the p-values over "
            f"sentences and over seeds, with Holm's correction for {rows['p_holm'].count()} tests. "
            "In Markdown and LaTeX, † marks p < 0.05."
        )
    about["best"] = [*domain.gold.labels, *F1S, *(each for each in SUMMARY if each != "crossing")]
    frames = {"rows": rows} | ({"labels": pd.DataFrame(by_label)} if by_label else {})
    return experiment.result(frames, notes, about, **settings)


def _f1s(run: Run, mask: np.ndarray | slice = np.s_[:]) -> dict[str, float]:
    return f1_scores(run.counts[mask].sum())


def _tests(
    domain: Domain, by_genre: bool, against: str, score: str, resamples: int
) -> Iterator[dict[str, float]]:
    """For each system and genre, how its score differs from that of one system."""
    if against not in domain.systems:
        raise InputError(
            f"There is no system {against!r} to test against, only {', '.join(domain.systems)}."
        )
    for system, runs in domain.systems.items():
        for mask in domain.genres(by_genre).values():
            if system in (against, "oracle"):
                yield dict.fromkeys(_TEST, np.nan)
            else:
                sides = paired_counts(runs, domain.systems[against], mask)
                test = paired_test(sides, resamples, domain.seed)[score]
                yield {key: test[key] for key in _TEST}


def _surprises(domain: Domain, rows: pd.DataFrame) -> Iterator[str]:
    """One line for each thing in a table that looks wrong and is not."""
    if domain.text.matcher.could_be_labelled:
        yield "The scores ignore labels, though both sides have them. For those, add --labelled."
    scored = rows[rows["genre"] == WHOLE].set_index("system")[[*F1S]]
    for system, runs in domain.runs.items():
        totals = runs[0].counts.sum()
        findable = totals["gold"] - totals["root_copies"]
        if totals["root_copies"] and totals["matched"] == totals["predicted"] == findable:
            yield (
                f"{system} has every gold phrase, but scores under 100: the convention paper keeps "
                "a second bracket over a whole gold sentence. --convention no-root drops it."
            )
        if "oracle" in scored.index and (scored.loc[system] > scored.loc["oracle"]).any():
            yield (
                f"{system} is above the oracle, which is the best binary tree: a parser whose "
                "trees are as flat as the gold's has fewer wrong brackets."
            )


def _by_label(domain: Domain) -> Iterator[dict[str, Any]]:
    """A row for each system and label, the commonest first; none unless labels count."""
    for system, runs in domain.runs.items() if domain.gold.convention.labelled else ():
        tables = [_label_counts(run) for run in runs]
        names = sorted({label for table in tables for label in table.index})
        counts = np.array([table.reindex(names, fill_value=0) for table in tables])
        gold, predicted, matched = counts.T  # [label, run]
        columns = {"gold": gold, "predicted": predicted, "matched": matched}
        columns["precision"] = ratio(100 * matched, predicted)
        columns["recall"] = ratio(100 * matched, gold)
        columns["f1"] = ratio(200 * matched, predicted + gold)
        for at in np.argsort(-gold.sum(axis=1), kind="stable"):
            about = {"system": system, "target": domain.corpus.name, "label": names[at]}
            yield about | {key: float(values[at].mean()) for key, values in columns.items()}


def _label_counts(run: Run) -> pd.DataFrame:
    """For each label in use, its gold, predicted and matched brackets."""

    def counts(trees: Forest, brackets: Brackets) -> pd.Series:
        labels = trees.labels[brackets.phrase[run.scored[brackets.sentence]]]
        sums = pd.Series(np.bincount(labels, minlength=len(trees.symbols)))
        return sums.groupby(trees.symbols).sum()

    gold = run.gold
    columns = [counts(gold.trees, gold.counted), counts(run.trees, run.counted)]
    columns.append(counts(gold.trees, gold.counted.where(run.found)))
    table = pd.concat(columns, axis="columns").fillna(0)
    return table[table.any(axis="columns")]


def _across_domains(
    rows: pd.DataFrame, experiment: Experiment, score: str, base: Domain | None
) -> pd.DataFrame:
    """The rows, with each system's mean and its change. Every domain weighs the same."""
    domains = experiment.domains
    if {MEAN, CHANGE} & {each.name for each in domains}:
        raise InputError(f"No domain may be called {MEAN} or {CHANGE}. Use --gold NAME=CORPUS.")
    weights = {MEAN: np.full(len(domains), 1 / len(domains))}
    if base:
        others = 1 / max(len(domains) - 1, 1)
        weights[CHANGE] = np.array([-1 if each is base else others for each in domains])
    summaries = []
    for name, weight in weights.items():
        for system, own in rows.groupby("system", sort=False):
            row = {"system": system, "domain": name, "genre": WHOLE, "note": ""}
            row |= {key: weight @ own[key] for key in _AVERAGED}
            for key in F1S:  # a system's first file in each domain is one seed
                seeds = [[_f1s(run)[key] for run in each.systems[system]] for each in domains]
                row[f"{key}_sd"] = pd.Series(weight @ seeds).std()
            summaries.append(row | {"change": weights[CHANGE] @ own[score] if base else np.nan})
    first = rows[rows["domain"] == (base and base.name)].set_index("system")[score]
    rows = rows.assign(change=rows[score] - rows["system"].map(first))
    rows = pd.concat([rows, pd.DataFrame(summaries)], ignore_index=True)
    rows = rows[["system", "domain", *rows.columns.drop(["system", "domain"])]]
    return rows.astype({"seeds": "Int64", "sentences": "Int64"})


def sentence_scores(experiment: Experiment) -> Result:
    """The counts behind every score: a row per system, run and scored sentence."""

    def rows(domain: Domain) -> pd.DataFrame:
        about = {"sentence": domain.corpus.ids, "genre": domain.corpus.genres}
        return pd.concat(
            pd.DataFrame({"system": system, "run": number, **about, "length": domain.lengths})
            .join(run.counts[["matched", "predicted", "gold", "crossing"]])
            .assign(sentence_f1=100 * run.counts["f1"])[run.scored]
            for system, runs in domain.systems.items()
            for number, run in enumerate(runs)
        )

    return experiment.result(experiment.rows(rows))


def _tables(result: Result) -> Iterator[Table]:
    rows, about = result.rows, result.about
    shows_invalid = "invalid" in result.settings or rows["invalid"].any()
    yield from (_of_domains if "domain" in rows else _of_one_gold)(result, shows_invalid)
    if about["details"] and about["by_label"]:
        columns = ["system", "domain", "label", "gold", "predicted", "precision", "recall", "f1"]
        yield Table(result.frames["labels"], columns)


def _of_one_gold(result: Result, shows_invalid: bool) -> Iterator[Table]:
    rows, about = result.rows, result.about
    labels, more = about["labels"], ["precision", "recall", "exact_match", "crossing"]
    if about["details"]:
        more += ["no_crossing", "two_crossing", "tagging_accuracy"]
    elif about["by_label"]:
        labels, more = [], [*more, "tagging_accuracy"]
    else:
        more = []
    bounds = [f"{metric}_{bound}" for metric in F1S for bound in ("low", "high")]
    last = [*(["invalid"] if shows_invalid else []), "difference", "p_holm", "sentences"]
    columns = ["system", "genre", *labels, *F1S, *bounds, *more, *last]
    yield Table(rows, columns, best=about["best"], tested=about["score"])
    if "cutoff_sentences" in rows:
        within = rows.filter(regex="^(system$|genre$|cutoff_)")
        within = within.rename(columns=lambda name: name.removeprefix("cutoff_"))
        shown = ["system", "genre", *(each for each in SUMMARY if each in columns), "sentences"]
        yield Table(within, shown, "Up to the length cut-off.", best=about["best"])


def _of_domains(result: Result, shows_invalid: bool) -> Iterator[Table]:
    rows, score, base = result.rows, result.about["score"], result.settings["change_from"]
    caption = f"{F1_NAMES[score]}. For a change from one domain, name it with --change-from."
    if base:
        caption = f"{F1_NAMES[score]}. The change is from {base} to the mean of the others."
    yield Table(rows, ["system", score], caption, "domain", [score], score)
    levels = rows[rows["domain"] != CHANGE]
    if shows_invalid:
        yield Table(levels, ["system", "invalid"], "Invalid sentences, %.", "domain")
    if "p_holm" in rows:
        tested = rows.dropna(subset="difference")
        yield Table(tested, ["system", "domain", *_TEST, "p_holm"], "The tests.")
    if base and result.about["details"]:
        yield Table(levels, ["system", "change"], "The change in each.", "domain")


ANALYSIS = Analysis(
    evaluate, _tables, "plot_scores", inputs=(*SCORED, "source", "change_from"), surveyed=False
)
