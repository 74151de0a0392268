"""``forecast``, which runs parsers: the reference, and the models that it forecasts.

Its numbers come from ``analysis.measures.forecasting``, which sees only trees and probabilities.
"""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

import corpora
import parser
from analysis.frames import require_at_least
from analysis.measures.forecasting import VIEWS, Reference, forecast_rows
from analysis.measures.forecasting.calibration import CONVENTION
from analysis.measures.forecasting.correcting import read_known_trees
from analysis.measures.measure import Measure
from analysis.measures.scores import system_runs
from analysis.scoring.inputs import CorpusLike, read_test_set, text_of
from analysis.scoring.systems import Predictions, name_runs
from analysis.study.named_models import Models, load_models
from corpora import InputError, Reading
from corpora.support.home import user_path


def forecast(
    predictions: Predictions | None = None,
    *,
    input: CorpusLike | None = None,
    models: Models = (),
    baselines: str | Sequence[str] = (),
    calibrate: CorpusLike | None = None,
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

    Args:
        predictions: As for ``evaluate``.
        input: The text, best with its punctuation; by default the words of the first prediction.
        models: A trained or bundled parser to run on the text. Those that share a NAME are seeds.
        baselines: Trees that need no parser: left, right or random.
        calibrate: Gold trees for some sentences of the text, chosen at random. They correct the
            forecast and narrow its interval.
        reference: The parser whose probabilities stand in for gold trees; by default the bundled
            one. Any other needs gold trees to calibrate on.
        by_genre: Add rows for each genre.
        min_length: Leave out sentences with fewer words.
        max_length: Leave out sentences with more words.
        seed: Seeds the random baseline and the models.
        device: Where to parse: auto, cpu, cuda, cuda:N or mps.
        reading: As for ``evaluate``.
    """
    from parser.settings import MAX_WORDS

    require_at_least(0, seed=seed)
    runs = name_runs(predictions)
    named = load_models(models, device, runs)
    if not (runs or named or baselines):
        raise InputError("There is nothing to forecast. Give --pred, --model or --baseline.")
    if input is None and not runs:
        raise InputError("There is no text to forecast on. Give it with --input.")
    if "oracle" in ([baselines] if isinstance(baselines, str) else baselines):
        raise InputError("The oracle needs gold trees, which a forecast does not use.")
    text = text_of(input, runs, reading)
    known = None if calibrate is None else read_known_trees(calibrate, text, reading)
    folder = user_path(reference or bundled_reference())
    judge, notes = parser.load(folder, device=device), []
    for name, seeds in named.items():
        runs[name] = []
        for model in seeds:
            runs[name].append(model.parse(text, vocabulary=_vocabulary(input, reading), seed=seed))
            if model.settings.encoder:
                notes.append(f"{name} uses a pretrained encoder and punctuation.")
            if model.supervised and model.settings.encoder == judge.settings.encoder:
                notes.append(
                    f"{name} is supervised and has the reference's encoder, which flatters it."
                )

    if any(len(each.words) > MAX_WORDS for each in text):
        max_length = min(max_length or MAX_WORDS, MAX_WORDS)
    scored = input is not None and all(each.tree for each in text)
    test_set = read_test_set(
        text, runs, CONVENTION, min_length, max_length, reading=reading, scored=scored
    )
    test_set = replace(test_set, notes=(*test_set.notes, *dict.fromkeys(notes)))
    systems = system_runs(test_set, baselines, seed)
    tables = judge.span_probabilities(test_set.corpus.sentences)
    return forecast_rows(
        test_set,
        systems,
        Reference(tables, judge.vocabulary, fingerprint(folder)),
        known=known,
        by_genre=by_genre,
        seed=seed if named or "random" in baselines else None,
    )


def bundled_reference() -> Path:
    """Its folder, since its name alone might mean a folder of the user's."""
    from parser.checkpoint import BUNDLED

    return BUNDLED / "reference"


def fingerprint(reference: Path) -> str:
    """What a calibration knows its reference by."""
    from parser.checkpoint import WEIGHTS, locate

    return corpora.file_fingerprint(locate(reference) / WEIGHTS)[:12]


def _vocabulary(input: CorpusLike | None, reading: Reading | None) -> corpora.Vocabulary | None:
    """The target's, so that a model gives the trees that ``analysis parse`` would write."""
    return (
        corpora.load_vocabulary(input, reading=reading) if isinstance(input, str | Path) else None
    )


MEASURE = Measure(forecast, VIEWS, plot="plot_forecast", per=None)
