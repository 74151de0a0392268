"""The analyses as functions that return data frames. Each makes an experiment, and runs one.

An argument is the option of the same name that the function's command has.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.measures import agreement as agreeing
from analysis.measures import (
    bucketing,
    comparison,
    correlation,
    drawing,
    evaluation,
    explaining,
    listing,
    overlaps,
    permutation,
)
from analysis.measures import errors as mistakes
from analysis.measures.scores import score_rows
from analysis.result import Result, records, require_at_least
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.grid import CorpusLike, Golds, Models, Predictions, RunLike, name_runs
from analysis.scoring.texts import Scoring, Text
from analysis.study.modelling import load_models
from corpora import InputError, Reading, Vocabulary

Baselines = str | Sequence[str]
Corpora = CorpusLike | Sequence[CorpusLike]
#: ``OLD=NEW`` pairs, or a mapping.
LabelMap = str | Sequence[str] | Mapping[str, str]


def evaluate(
    gold: Golds,
    predictions: Predictions | None = None,
    *,
    baselines: Baselines = (),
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

    ``gold`` is a corpus, its name, its path, or a list of trees; or several, as a list, a pattern
    or a mapping from their names. ``predictions`` is a run, a list of files, or a mapping from a
    system's name to its runs or to ``{domain: runs}``. A run is a file, a parser, or a list of
    trees, bracket strings or span lists. The other arguments are the command's options.

    A row holds the mean of a system's runs in percent, and their sample deviation in the columns
    that end in ``_sd``. With several golds there is a row per system and ``domain``, and the rows
    ``mean`` and ``change``. With labels, ``attrs["by_label"]`` has the scores of each.
    """
    scoring = Scoring(convention, labelled, reading, min_length, max_length)
    experiment = Experiment.of(
        gold, predictions, scoring, baselines, seed, source=source, change_from=change_from
    )
    return evaluation.evaluate(experiment, by_genre, bootstrap, against, score, resamples).frame()


def sentence_scores(
    gold: Golds,
    predictions: Predictions,
    *,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """The counts behind every score of ``evaluate``: a row per system, run and scored sentence."""
    experiment = Experiment.of(gold, predictions, Scoring(convention, labelled, reading))
    return evaluation.sentence_scores(experiment).frame()


def explain(
    source: CorpusLike | None = None,
    predictions: Predictions | None = None,
    *,
    gold: Golds | None = None,
    baselines: Baselines = (),
    models: Models = (),
    swaps: str | PathLike[str] | None = None,
    show: str | None = None,
    change_from: str | None = None,
    score: str | None = None,
    map_labels: LabelMap = (),
    resamples: int = 1000,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    device: str = "auto",
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Divide the change in F1 from the first domain to each other: a row per system and factor.

    The ``points`` of the parts sum to those of ``total``, whose row has the ``conclusion``. ``low``
    and ``high`` bound a 95% interval over sentences and seeds. ``attrs`` has the rows of the
    experiment under ``swaps`` and ``swap_scores``, and those of ``show`` under ``examples``
    and ``constructions``.
    """
    more: Any = {"source": source, "change_from": change_from}
    scoring, parsers = Scoring(convention, labelled, reading), load_models(models, device)
    experiment = Experiment.of(gold, predictions, scoring, baselines, seed, parsers=parsers, **more)
    folder = Path(swaps) if swaps else None
    pairs = _pairs(map_labels)
    return explaining.explain(experiment, show, folder, score, pairs, resamples).frame()


def forecast(
    predictions: Predictions | None = None,
    *,
    input: Golds | None = None,
    models: Models = (),
    baselines: Baselines = (),
    calibrate: Any = None,
    reference: str | PathLike[str] | None = None,
    by_genre: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    device: str = "auto",
    reading: Reading | None = None,
) -> pd.DataFrame:
    """The S-F1 to expect on text with no gold trees: a row per system, the best first.

    ``low`` and ``high`` bound a 90% interval for the score on these sentences. If the text does
    have trees, they change no forecast, and ``true_sentence_f1`` is the score against them.
    A system that is beyond what the reference can judge has only ``low``, and no ``sentence_f1``.
    """
    from analysis.study import forecasting

    scoring = Scoring("paper", False, reading, min_length, max_length, needs_trees=False)
    parsers = load_models(models, device)
    experiment = Experiment.of(input, predictions, scoring, baselines, seed, parsers=parsers)
    folder = Path(reference) if reference else None
    return forecasting.forecast(experiment, calibrate, folder, by_genre, device).frame()


def perm(
    gold: Golds,
    predictions: Predictions | None = None,
    *,
    baselines: Baselines = (),
    shuffles: int = 1000,
    by_genre: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Each system's row, and under it the row ``PERM``: its mean scores over shuffles.

    That row also has each score's deviation over shuffles (``_shuffle_sd``) and exact expectation
    (``_expected``), the ``p_value`` of an S-F1 as high as the system's, and how many sentences are
    ``alone`` in their length and so keep their tree.
    """
    scoring = Scoring(convention, labelled, reading, min_length, max_length)
    experiment = Experiment.of(gold, predictions, scoring, baselines, seed)
    return permutation.perm(experiment, shuffles, by_genre).frame()


def compare(
    gold: Golds,
    predictions: Predictions,
    *,
    baseline: str | None = None,
    resamples: int = 9999,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Test two systems, or one and a baseline, against each other: a row for S-F1 and for C-F1.

    ``difference`` is first minus second, with a paired bootstrap interval and the ``p_value`` of a
    paired permutation test over sentences. ``seed_p_value`` is a t-test over seeds.
    ``agreement`` is the S-F1 of one system against the other, and ``identical`` the percentage of
    sentences on which their spans are the same.
    """
    scoring = Scoring(convention, labelled, reading, min_length, max_length)
    experiment = Experiment.of(gold, predictions, scoring, baseline or (), seed)
    return comparison.paired_tests(experiment, resamples).frame()


def differences(
    gold: Golds,
    predictions: Predictions,
    *,
    baseline: str | None = None,
    top: int = 10,
    direction: str = "both",
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """The ``top`` sentences where one system gains most gold spans; among equals, most F1.

    The arguments are the options of ``compare``. Counts are means over seeds, and the trees are
    those of the first seed. A baseline's are left out.
    """
    scoring = Scoring(convention, labelled, reading, min_length, max_length)
    experiment = Experiment.of(gold, predictions, scoring, baseline or (), seed)
    return comparison.differences(experiment, top, direction).frame()


def errors(
    gold: Golds,
    predictions: Predictions,
    *,
    baselines: Baselines = (),
    source: CorpusLike | None = None,
    top: int = 5,
    score: str | None = None,
    map_labels: LabelMap = (),
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per system, ``kind`` and ``item``. With several seeds, the counts are their means.

    The kind ``type`` counts errors by linguistic type, with their ``rate`` per 100 sentences and
    ``per_1000_words``, the ``brackets`` that they cost, and the ``fixed_f1`` without them.
    The kinds ``label``, ``rule`` and ``pattern`` give recall, and ``length`` and ``width`` F1.
    ``missed``, ``crossing``, ``extra``, ``mislabelled`` and ``shared`` count wrong spans.
    With two systems, ``only`` counts the gold spans that one finds and the ``other`` misses.
    """
    scoring = Scoring(convention, labelled, reading, min_length, max_length)
    experiment = Experiment.of(gold, predictions, scoring, baselines, seed, source=source)
    return mistakes.errors(experiment, top, score, _pairs(map_labels)).frame()


def brackets(
    gold: Golds,
    predictions: Predictions,
    *,
    source: CorpusLike | None = None,
    map_labels: LabelMap = (),
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per gold and predicted bracket, with its fate, its type of error, and its factors."""
    scoring = Scoring(convention, labelled, reading)
    experiment = Experiment.of(gold, predictions, scoring, source=source)
    return listing.brackets(experiment, _pairs(map_labels)).frame()


def draw(
    gold: Golds,
    predictions: Predictions | None = None,
    *,
    sentences: Sequence[str | int] = (),
    baselines: Baselines = (),
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per sentence and system, with both trees in brackets, for ``reports`` to draw.

    A system is shown by its first seed. ``labelled`` and ``every_span`` say whether labels count,
    and spans of one word or of the whole sentence.
    """
    scoring = Scoring(convention, labelled, reading)
    experiment = Experiment.of(gold, predictions, scoring, baselines, seed)
    listed = [sentences] if isinstance(sentences, str | int) else sentences
    return drawing.draw(experiment, [str(each) for each in listed]).frame()


def agreement(
    predictions: Predictions,
    *,
    input: Golds | None = None,
    baselines: Baselines = (),
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per pair of systems, with the S-F1 of one against the other. It needs no gold trees.

    ``agreement`` is the mean over ``pairs`` of runs, and ``identical`` the percentage of sentences
    with the same spans. Where ``first`` and ``second`` are one system, that is its self-F1.
    """
    scoring = Scoring("paper", labelled, reading, min_length, max_length, needs_trees=False)
    return agreeing.agreement(Experiment.of(input, predictions, scoring, baselines, seed)).frame()


def buckets(
    gold: Golds,
    predictions: Predictions,
    *,
    vocabulary: Vocabulary | CorpusLike | None = None,
    ranges: int = 9,
    edges: Sequence[int] | None = None,
    single_lengths: bool = False,
    max_unknown: int = 3,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Recognised over unrecognised gold spans: a row per system, length range and unknown count."""
    experiment = Experiment.of(gold, predictions, Scoring(convention, labelled, reading))
    result = bucketing.ratios(experiment, vocabulary, ranges, edges, single_lengths, max_unknown)
    return result.frame()


def bucket_correlations(table: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """Spearman's ρ between ratio and length, for each system and unknown count of ``buckets``."""
    require_at_least(0, seed=seed)
    return bucketing.with_correlations(_as_result(table), seed).frame("correlations")


def overlap(
    sources: Corpora,
    targets: Corpora,
    *,
    by_genre: bool = False,
    equal_size: bool = False,
    guidelines: int = 0,
    map_labels: LabelMap = (),
    seed: int = 0,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per source, target, genre and factor, for the factors that both corpora can give.

    ``type_rate`` is the percentage of the target's distinct items that occur in the source, and
    ``instance_rate`` weights them by their counts. The ``word`` rows also have the unknown rates
    under the source's vocabulary. Of the instances of rules that the source lacks,
    ``foreign_share`` is the percentage that hold a label or tag which it never uses.
    ``attrs["guidelines"]`` has the constructions that were asked for.
    """
    experiment = Experiment.of_corpora(sources, targets, seed, reading)
    names = _pairs(map_labels)
    return overlaps.overlap(experiment, by_genre, equal_size, names, 0, guidelines).frame()


def uncovered(
    sources: Corpora,
    targets: Corpora,
    *,
    top: int = 10,
    map_labels: LabelMap = (),
    reading: Reading | None = None,
) -> pd.DataFrame:
    """For each factor, the ``top`` most frequent items of ``targets`` that ``sources`` lack."""
    require_at_least(1, top=top)
    experiment = Experiment.of_corpora(sources, targets, 0, reading)
    names = _pairs(map_labels)
    result = overlaps.overlap(experiment, map_labels=names, uncovered=top, guidelines=0)
    return replace(result, settings={"top": top, **result.settings}).frame("uncovered")


def domain_table(
    source: CorpusLike,
    targets: Sequence[tuple[CorpusLike, RunLike | Sequence[RunLike]]],
    *,
    by_genre: bool = False,
    vocabulary: Vocabulary | CorpusLike | None = None,
    baseline: str = "right",
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per domain with one system's S-F1 and what may predict it: the input of ``correlate``.

    ``targets`` are pairs of a gold corpus and the system's run, or runs, on it. The scores of the
    control are in the columns ``baseline_``.
    """
    if not targets:
        raise InputError("There is no domain. Give at least one gold corpus with its predictions.")
    scoring = Scoring(convention, labelled, reading)
    domains = [Domain(Text(g, scoring), name_runs({"system": r}), [baseline]) for g, r in targets]
    experiment = Experiment(domains, [Text(source, scoring, "train")])
    return correlation.domain_table(experiment, by_genre, vocabulary).frame()


def correlate(
    table: pd.DataFrame,
    *,
    score: str = "sentence_f1",
    factors: Sequence[str] | None = None,
    control: str = "mean_length",
    seed: int = 0,
) -> pd.DataFrame:
    """Spearman's ρ between a score and each factor, over a table with a row per domain."""
    return correlation.correlations(_as_result(table), score, factors, control, seed).frame()


def monitor(
    gold: CorpusLike, *, convention: ConventionLike = "paper", reading: Reading | None = None
) -> Callable[[Any], dict[str, float]]:
    """A function from a parser to its F1 scores and label recalls, for ``parser.train``.

    ``convention`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: The corpus to score on. Name its dev split, if the curve is to guide your choices.
    """
    text = Text(gold, Scoring(convention, reading=reading))
    score_rows(Domain(text, baselines=["right"]))  # refuses before training starts

    def scores(model: Any) -> dict[str, float]:
        trees = model.parse(text.corpus, vocabulary=text.vocabulary[0])
        (row,) = records(score_rows(Domain(replace(text, given=text.corpus), {"model": [trees]})))
        return {key: row[key] for key in ("sentence_f1", "corpus_f1", *text.corpus.language.labels)}

    return scores


def _as_result(frame: pd.DataFrame) -> Result:
    return Result({"rows": frame}, frame.attrs.get("settings", {}), frame.attrs.get("notes", ()))


def _pairs(names: LabelMap) -> list[str]:
    if isinstance(names, Mapping):
        return [f"{old}={new}" for old, new in names.items()]
    return [names] if isinstance(names, str) else list(names)
