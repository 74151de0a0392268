"""Fit the forecast's calibration, and measure it on domains and kinds of system left out.

It needs the registered corpora masc, mctb, coco and wsj-sample. It writes the calibration that
ships, and results/forecast.json. The WSJ sample is only tested on.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import corpora
import parser
from analysis.measures.forecasting.calibration import FILE
from benchmarks.forecast import fitting, testing, texts
from benchmarks.forecast.gathering import Gathered, gather
from benchmarks.forecast.testing import by, real, summary

REFERENCE = "reference"
RESULTS = Path(__file__).parents[2] / "results" / "forecast.json"
_RIVALS = {
    "the system's mean on the other domains": [],
    "word overlap with COCO's captions": ["captions"],
    "word overlap with MASC": ["masc"],
    "mean length": ["length"],
    "length and both overlaps": ["length", "captions", "masc"],
}
_PARTS = {
    "20 sentences": lambda rows: rows["sentence"] % texts.SENTENCES < 20,
    "100 sentences": lambda rows: rows["sentence"] % texts.SENTENCES < 100,
    "up to 10 words": lambda rows: rows["length"] <= 10,
    "over 30 words": lambda rows: rows["length"] > 30,
}


def measure(gathered: Gathered) -> dict[str, Any]:
    reference = parser.load(REFERENCE)
    rows, vocabulary = testing.sentence_rows(gathered), reference.vocabulary
    final, rows = (rows[(rows["domain"] == texts.FINAL) == wanted] for wanted in (True, False))
    cases, strangeness = testing.cases_of(rows), testing.strangeness_of(gathered, vocabulary)
    calibration = fitting.fit(cases)
    calibration.reference = reference.fingerprint
    calibration.limits = fitting.limits(testing.english(strangeness))
    _write(FILE, calibration.model_dump())

    blind = {(f.domain, f.kind): fitting.fit(cases[f.others]) for f in fitting.folds(cases)}
    left_out = testing.forecasts(cases, blind)
    tested = testing.forecasts(testing.cases_of(final), defaultdict(lambda: calibration))
    written = left_out[left_out["form"] == "written"]
    sources = {"captions": corpora.load_vocabulary("coco"), "masc": vocabulary}
    parsers = real(written).join(_overlaps(gathered.texts["written"], sources), on="domain")
    rows = rows[rows["form"] == "written"]
    groups = {"parsers": real(rows), "made from gold": rows[rows["kind"].isin(fitting.FROM_GOLD)]}
    own = written[written["system"].str.startswith(REFERENCE)].groupby("system")["true"].mean()
    return {
        "domains": cases["domain"].nunique(),
        "sentences": {"domain": texts.SENTENCES, "final": texts.FINAL_SENTENCES},
        "parsers": {
            "systems": parsers["system"].nunique(),
            "lowest": parsers.groupby("system")["true"].mean().min(),
            "highest": parsers.groupby("system")["true"].mean().max(),
        },
        "reference": {"binary": own[REFERENCE], "pruned": own[f"{REFERENCE}, pruned"]},
        "left_out": {form: summary(part) for form, part in real(left_out).groupby("form")},
        "with_gold_made": summary(written),
        "kinds": by(written, "kind"),
        "by_domain": by(parsers, "domain"),
        "final": {form: summary(part) for form, part in real(tested).groupby("form")},
        "final_kinds": by(tested[tested["form"] == "written"], "kind"),
        "methods": [
            testing.method_row("the reference, calibrated", parsers),
            testing.method_row(
                "the reference, uncalibrated", parsers.assign(forecast=parsers["expected"])
            ),
            *testing.rivals(parsers, _RIVALS),
        ],
        "flattery": by(written[written["system"].str.match("(taught|reference)")], "system"),
        "parts": list(testing.on_parts(real(rows), blind, _PARTS)),
        "gold_trees": [
            {"systems": name, "trees": trees, **testing.with_trees(part, blind, trees)}
            for name, part in groups.items()
            for trees in (20, 100)
        ],
        "warnings": list(testing.warnings(strangeness, calibration)),
        "foreign": testing.foreign(gathered, calibration, 50),
    }


def _overlaps(corpus: corpora.Corpus, sources: dict[str, corpora.Vocabulary]) -> pd.DataFrame:
    """For each domain, the share of its tokens that each source has."""
    words = defaultdict(list)
    for sentence in corpus:
        words[sentence.genre] += sentence.words
    return pd.DataFrame(
        {
            name: {domain: np.mean(np.sign(source.encode(each))) for domain, each in words.items()}
            for name, source in sources.items()
        }
    )


def _write(path: Path, values: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(values), parse_float=lambda text: round(float(text), 4))
    path.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")


def main() -> None:
    reader = argparse.ArgumentParser("python -m benchmarks.forecast", description=__doc__)
    several: dict[str, Any] = {"type": Path, "nargs": "+", "required": True}
    reader.add_argument(
        "--models", **several, help="trained parsers, of which the first is a grammar"
    )
    reader.add_argument("--foreign", **several, help="treebank files, a folder for each language")
    reader.add_argument("--work", type=Path, required=True, help="keeps the finished steps")
    options = reader.parse_args()
    _write(RESULTS, measure(gather(options.models, options.foreign, options.work)))


if __name__ == "__main__":
    main()
