"""Recall, precision and F1 of parsers and baselines, on one gold corpus or across several."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import require_at_least
from analysis.measures.domain_rows import across_domains
from analysis.measures.explaining import source_counts
from analysis.measures.measure import Case, Frames, Measure, View
from analysis.measures.scores import SCORES, SUMMARY, Counts, count_runs, mean_counts, score_rows
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import F1_NAMES, F1S, f1_scores, ratio, scores
from analysis.scoring.domains import Golds, by_domain, has_order, listed_golds
from analysis.scoring.inputs import WHOLE, CorpusLike, TestSet, read_test_set
from analysis.scoring.runs import FOUND, Run
from analysis.scoring.systems import Predictions
from analysis.scoring.unknowns import first_domain, with_unknown_rates
from analysis.stats.resampling import paired_p_values
from analysis.stats.significance import holm, seed_p_value
from corpora import InputError, Reading


def evaluate(
    gold: Golds,
    predictions: Predictions | None = None,
    *,
    baselines: str | Sequence[str] = (),
    by_genre: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    bootstrap: int = 0,
    against: str | None = None,
    score: str | None = None,
    change_from: str | None = None,
    source: CorpusLike | None = None,
    resamples: int = 9999,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Score predicted trees and baselines against gold trees: a row per system and genre.

    Several runs of a system are its seeds: the row holds their mean, and their sample deviation
    in the columns that end in ``_sd``. Scores are in percent. With several golds there is a row per
    system and ``domain``, and for each system the rows ``mean`` and ``change``. With labels,
    ``attrs["by_label"]`` has the precision, recall and F1 of each.

    Args:
        gold: The gold trees: a corpus, its name, its path, or a list of trees. Or several corpora,
            as a list, a pattern, or a mapping from their names.
        predictions: A run, a list of files or of ``NAME=FILE``, or a mapping from a system's name
            to its run or runs. A run is a file, or a list of trees, bracket strings or span lists.
            A pattern such as ``runs/*.txt`` stands for its files. With several golds, a file
            belongs to the domain whose name is in its path, or is given as ``{domain: run}``.
        baselines: Trees that need no parser: left, right, random or oracle.
        by_genre: Add a row for each genre.
        min_length: Score no sentence with fewer words.
        max_length: Score no sentence with more words.
        bootstrap: Give 95% intervals for both F1 scores, from so many resamples of the sentences.
        against: Test each score against this system's or baseline's, over sentences and over
            seeds, with Holm's correction for the number of tests.
        score: What is tested, and shown across domains: sentence_f1, or corpus_f1, which is the
            default with labels.
        change_from: The domain that changes are measured from; by default the one named first.
        source: What the parsers learned from. If a pattern finds the golds, changes are measured
            from the nearest to it.
        resamples: How many, for each test over sentences.
        seed: Seeds the resamples and the random baseline.
        convention: Which spans count: paper, no-root, with-root, evalb, collins, or a parameter
            file of EVALB.
        labelled: A bracket is right only if its label is too.
        reading: The options for reading corpora and predictions.
    """
    require_at_least(0, bootstrap=bootstrap, seed=seed)
    require_at_least(1, resamples=resamples)
    if score not in (None, *F1S):
        raise InputError(f"There is no score {score!r}. Choose {' or '.join(F1S)}.")
    golds = listed_golds(gold)
    several = len(golds) > 1 or isinstance(gold, Mapping)
    if by_genre if several else change_from or source:
        raise InputError(
            "--by-genre is for one --gold, and --change-from and --source for several."
        )
    read = partial(read_test_set, labelled=labelled, reading=reading)
    frames, domains = {}, {}
    for name, (corpus, runs) in (
        by_domain(gold, predictions).items() if several else [("", (golds[0], predictions))]
    ):
        if several and not (runs or baselines):
            raise InputError(
                f"No --pred FILE has {name!r} in its path. Give one, or leave that gold out."
            )
        test_set = domains[name] = read(corpus, runs, convention, min_length, max_length)
        score = score or F1S[not test_set.convention.labelled]
        counts = count_runs(test_set, baselines, seed)
        rows = score_rows(test_set, counts, by_genre=by_genre, bootstrap=bootstrap, seed=seed)
        genres = dict(test_set.genres(by_genre))
        seeds = {
            (system, genre): [f1_scores(run[genres[genre]].sum()) for run in counts[system]]
            for system, genre in zip(rows["system"], rows["genre"], strict=True)
        }
        tested = {"against": against, "score": score, "resamples": resamples} if against else {}
        if against:
            rows = rows.join(pd.DataFrame(_tests(counts, genres, against, score, resamples, seed)))
        is_random = bootstrap or against or "random" in baselines
        settings: dict[str, Any] = {
            "bootstrap": bootstrap or None,
            **tested,
            "seed": seed if is_random else None,
        }
        rows = test_set.signed(rows, *_surprises(test_set, counts, rows), **settings)
        rows.attrs |= {"seeds": seeds, "by_label": _by_label(test_set)}
        frames[name] = rows
    if several:
        known = None if source is None else source_counts(source, test_set.convention, reading)
        base, notes = first_domain(domains, change_from, has_order(gold), known)
        rows = across_domains(frames, str(score), base)
        rows.attrs["notes"] += notes
    rows.attrs["runs"] = {
        at: [each["sentence_f1"] for each in runs] for at, runs in rows.attrs.pop("seeds").items()
    }
    if against:
        rows["p_holm"] = holm(rows[["p_value", "seed_p_value"]].max(axis="columns"))
        rows.attrs["notes"].append(
            f"p_holm tests {F1_NAMES[str(score)]} against {against}: the "
            "larger of the p-values over sentences and over seeds, with Holm's correction for "
            f"{rows['p_holm'].count()} tests. In Markdown and LaTeX, † marks p < 0.05."
        )
    best = [*test_set.gold.labels, *F1S, *(each for each in SUMMARY if each != "crossing")]
    rows.attrs |= {"best": best, "score": score}
    return rows


def _surprises(test_set: TestSet, counts: Counts, rows: pd.DataFrame) -> Iterator[str]:
    """One line for each thing in a table that looks wrong and is not."""
    if test_set.could_be_labelled:
        yield "The scores ignore labels, though both sides have them. For those, add --labelled."
    scored = rows[rows["genre"] == WHOLE].set_index("system")[[*F1S]]
    for system in test_set.runs:
        totals = counts[system][0].sum()
        if (
            totals["matched"]
            == totals["predicted"]
            == totals["gold"] - totals["root_copies"]
            < totals["gold"]
        ):
            yield (
                f"{system} has every gold phrase, but scores under 100: the convention paper keeps "
                "a second bracket over a whole gold sentence. --convention no-root drops it."
            )
        if "oracle" in scored.index and (scored.loc[system] > scored.loc["oracle"]).any():
            yield (
                f"{system} is above the oracle, which is the best binary tree: a parser whose "
                "trees are as flat as the gold's has fewer wrong brackets."
            )


def _tests(
    counts: Counts,
    genres: Mapping[str, np.ndarray],
    against: str,
    score: str,
    resamples: int,
    seed: int,
) -> Iterator[dict[str, float]]:
    """For each system and genre, how its score differs on the sentences that neither side skips."""
    if against not in counts:
        raise InputError(
            f"There is no system {against!r} to test against, only {', '.join(counts)}."
        )
    for system in counts:
        both = np.all([run["sentences"] for run in counts[system] + counts[against]], axis=0)
        for mask in genres.values():
            test = dict.fromkeys(["difference", "p_value", "seed_p_value"], np.nan)
            if system not in (against, "oracle"):
                sides = [[run[mask & both] for run in counts[each]] for each in (system, against)]
                ours, theirs = ([f1_scores(run.sum())[score] for run in side] for side in sides)
                test["difference"] = float(np.mean(ours) - np.mean(theirs))
                one, other = map(mean_counts, sides)
                test["p_value"] = paired_p_values(one, other, resamples, seed)[0][score]
                test["seed_p_value"] = seed_p_value(ours, theirs)
            yield test


def _by_label(test_set: TestSet) -> list[dict[str, Any]]:
    """A row for each system and label, the commonest first; none unless labels count."""
    rows = []
    for system, runs in test_set.runs.items() if test_set.convention.labelled else ():
        tables = [_label_counts(run) for run in runs]
        names = sorted({label for table in tables for label in table.index})
        counts = np.array([table.reindex(names, fill_value=0) for table in tables])
        gold, predicted, matched = counts.T  # [label, run]
        columns = {"gold": gold, "predicted": predicted, "matched": matched}
        columns["precision"] = ratio(100 * matched, predicted)
        columns["recall"] = ratio(100 * matched, gold)
        columns["f1"] = ratio(200 * matched, predicted + gold)
        for at in np.argsort(-gold.sum(axis=1), kind="stable"):
            about = {"system": system, "target": test_set.target, "label": names[at]}
            rows.append(about | {key: values[at].mean() for key, values in columns.items()})
    return rows


def _label_counts(run: Run) -> pd.DataFrame:
    table = run.table
    sides = [table["is_gold"], ~table["is_gold"], table["fate"] == FOUND]
    return pd.concat(sides, axis="columns").groupby(table["label"], observed=True).sum()


def sentence_scores(
    gold: CorpusLike,
    predictions: Predictions,
    *,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """The counts behind every score: a row per system, run and scored sentence.

    ``gold``, ``predictions``, ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.
    """
    test_set = read_test_set(gold, predictions, convention, labelled=labelled, reading=reading)
    about = {
        "sentence": test_set.corpus.ids,
        "genre": test_set.corpus.genres,
        "length": test_set.lengths,
    }
    frames = [
        pd.DataFrame({"system": system, "run": run, **about})
        .join(counts[["matched", "predicted", "gold", "crossing"]])
        .assign(sentence_f1=100 * counts["f1"])[counts["sentences"] > 0]
        for system, runs in count_runs(test_set).items()
        for run, counts in enumerate(runs)
    ]
    return test_set.signed(pd.concat(frames))


def _command(gold: list[str], details: bool = False, **options: Any) -> Frames:
    """
    Args:
        details: Show more columns, each label's scores, and each domain's change.
    """
    rows = evaluate(gold, **options)
    frames, by_label = {"rows": rows}, pd.DataFrame(rows.attrs["by_label"])
    hidden = {"invalid"} if not (options["reading"].invalid or rows["invalid"].any()) else set()
    if not details:
        usual = (*rows.attrs["labels"], "no_crossing", "two_crossing") if len(by_label) else SUMMARY
        hidden |= {*usual} - {"corpus_f1"}
    rows.attrs["hidden"] = hidden | {f"cutoff_{each}" for each in hidden}
    rows.attrs["views"] = list(map(vars, _views(rows, details)))
    return frames | ({"labels": by_label} if len(by_label) else {})


def _views(rows: pd.DataFrame, details: bool) -> Iterator[View]:
    labels = ["system", *["domain"] * ("domain" in rows), "label", "gold", "predicted"]
    if "domain" in rows:
        domains = {"domain": [each for each in rows["domain"].unique() if each != "change"]}
        yield View(["system", rows.attrs["score"]], across="domain", caption=rows.attrs["caption"])
        if "invalid" not in rows.attrs["hidden"]:
            yield View(
                ["system", "invalid"], domains, across="domain", caption="Invalid sentences, %."
            )
        if "p_holm" in rows:
            columns = ["system", "domain", "difference", "p_value", "seed_p_value", "p_holm"]
            yield View(columns, defined="difference", caption="The tests.")
        if details and rows["change"].notna().any():
            yield View(
                ["system", "change"], domains, across="domain", caption="The change in each."
            )
    else:
        yield MEASURE.views[0]
        if "cutoff_sentences" in rows:
            shown = [each for each in (*SUMMARY, "sentences") if each not in rows.attrs["hidden"]]
            names = {f"cutoff_{each}{end}": each + end for each in shown for end in ("", "_sd")}
            yield View(
                ["system", "genre", *shown], renamed=names, caption="Up to the length cut-off."
            )
    if details:
        yield View([*labels, "precision", "recall", "f1"], of="labels")


def _study(case: Case) -> Frames:
    test_set = case.test_set
    systems = count_runs(test_set, case.baselines)
    rows = score_rows(test_set, systems, by_genre=case.by_genre).assign(perm=False)
    if case.baselines:
        return {"scores": rows}
    (counts,) = systems.values()
    runs = [
        {"genre": genre, **run, **scores(run_counts[mask].sum())}
        for run, run_counts in zip(case.runs, counts, strict=True)
        for genre, mask in test_set.genres(case.by_genre)
    ]
    rows = with_unknown_rates(rows, test_set, case.vocabulary)
    return {"scores": rows.assign(vocabulary=case.vocabulary_name), "runs": pd.DataFrame(runs)}


_BOUNDS = [f"{metric}_{bound}" for metric in F1S for bound in ("low", "high")]
_DETAILS = ["precision", "recall", "exact_match", "crossing", "no_crossing", "two_crossing"]
_DETAILS += ["tagging_accuracy", "invalid"]
# fmt: off
MEASURE = Measure(
    evaluate,
    [View(["system", "genre", *SCORES, *_BOUNDS, *_DETAILS, "difference", "p_holm", "sentences"])],
    plot="plot_scores",
    command=_command,
    study=_study,
    saved={
        "scores": [
            "system", "target", "embeddings", "default", "role", "genre", "domain", "perm", *SCORES,
            *(f"{score}_sd" for score in SCORES), "seeds", "sentences", "mean_length",
            "precision", "recall", "exact_match", "tagging_accuracy", "invalid",
            "train_mean_length", "unknown_token_rate", "vocabulary", "sentence_f1_shuffle_sd",
            "sentence_f1_expected", "p_value", "alone", "published_sentence_f1", "note",
        ],
        "runs": ["system", "target", "embeddings", "default", "genre", "seed", *SCORES],
    },
)
# fmt: on
