"""``forecast``, which runs parsers: the reference, and the models that it forecasts.

Its numbers come from ``analysis.measures.forecasting``, which sees only trees and probabilities.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

import parser
from analysis.measures.forecasting import Reference, forecast_rows
from analysis.measures.forecasting.calibration import CONVENTION, shipped
from analysis.measures.forecasting.correcting import check_known_trees
from analysis.options import ByGenre, Device, reads
from analysis.result import Analysis, Result, Table
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.grid import is_parser
from analysis.scoring.texts import Text
from corpora import InputError
from corpora.support.home import user_path

logger = logging.getLogger(__name__)


def forecast(
    experiment: Experiment,
    calibrate: Annotated[
        str | None,
        reads("CORPUS", "Gold trees for some random sentences of the text, to correct it by."),
    ] = None,
    reference: Annotated[
        Path | None,
        reads("DIR", "The parser that stands in for gold trees. Any but ours needs --calibrate."),
    ] = None,
    by_genre: ByGenre = False,
    device: Device = "auto",
) -> Result:
    first, known = experiment.domains[0], None
    if not (first.given or first.baselines):
        raise InputError("There is nothing to forecast. Give --pred, --model or --baseline.")
    if "oracle" in first.baselines:
        raise InputError("The oracle needs gold trees, which a forecast does not use.")
    if calibrate is not None:
        known = Text(calibrate, experiment.scoring).corpus
        for domain in experiment.domains:
            check_known_trees(known, domain.text.corpus)
    folder = user_path(reference or bundled_reference())
    judge, seed = parser.load(folder, device=device), experiment.seed_if_random
    experiment = replace(experiment, domains=[_parsed(each) for each in experiment.domains])
    parts, warnings = [], []
    for domain in experiment.domains:
        tables = judge.span_probabilities(domain.corpus.sentences)
        evidence = Reference(tables, judge.vocabulary, judge.fingerprint)
        rows, unlike = forecast_rows(domain, evidence, known, by_genre)
        parts.append(rows)
        warnings += unlike
    for warning in warnings:
        logger.warning("%s", warning)
    return experiment.result(
        pd.concat(parts, ignore_index=True),
        _advantages(first, judge),
        {"warnings": warnings},
        reference=judge.fingerprint,
        calibration=shipped()[1],
        calibrate=known.fingerprint if known else None,
        seed=seed,
    )


def _parsed(domain: Domain) -> Domain:
    """The domain as a forecast scores it, with the trees that ``analysis parse`` would write."""
    from parser.settings import MAX_WORDS

    text, limit = domain.text.corpus, domain.text.scoring.max_length

    def trees(run: Any) -> Any:
        if not is_parser(run):
            return run
        return run.parse(text, vocabulary=domain.text.vocabulary[0], seed=domain.seed)

    given = {name: [*map(trees, runs)] for name, runs in domain.given.items()}
    if any(len(each.words) > MAX_WORDS for each in text):
        limit = min(limit or MAX_WORDS, MAX_WORDS)
    terms = {"name": CONVENTION, "max_length": limit, "needs_trees": text.has_tree.all()}
    return replace(domain, given=given).rescored(**terms)


def _advantages(domain: Domain, judge: "parser.Parser") -> Iterator[str]:
    for name, runs in domain.given.items():
        for model in (run for run in runs if isinstance(run, parser.Parser)):
            if model.settings.encoder:
                yield f"{name} uses a pretrained encoder and punctuation."
            if model.supervised and model.settings.encoder == judge.settings.encoder:
                yield f"{name} is supervised and has the reference's encoder, which flatters it."


def bundled_reference() -> Path:
    """Its folder, since its name alone might mean a folder of the user's."""
    from parser.checkpoint import BUNDLED

    return BUNDLED / "reference"


def _tables(result: Result) -> Iterator[Table]:
    names = {"sentence_f1": "forecast", "sentence_f1_sd": "forecast_sd", "low": "5%", "high": "95%"}
    yield Table(
        result.rows.rename(columns=names),
        ["system", "genre", "forecast", "5%", "95%", "true_sentence_f1", "sentences"],
        "Forecast S-F1, with a 90% interval for the score on these sentences.",
    )


_INPUTS = ["input", "pred", "baseline", "min_length", "max_length", "seed"]
_INPUTS += ["model", "device", "code"]
ANALYSIS = Analysis(forecast, _tables, "plot_forecast", inputs=_INPUTS, surveyed=False)
