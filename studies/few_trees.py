"""How many trees of a new domain does ``reference`` need? Run it again to go on after a stop.

It needs the registered corpus mctb, and writes RESULTS. Each seed divides a domain anew into a
test set and a pool, from which the trees to learn from are taken.
"""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

import analysis
import corpora
import parser
from analysis.logs import logging_to_stderr
from analysis.result import records
from corpora.support.atomic import write_text

RESULTS = Path(__file__).parents[1] / "results" / "few_trees.json"
DOMAINS, SIZES, SEEDS, TESTED = ("law", "literature"), (50, 200, 500), 3, 300
#: Of six settings, this did best with 200 trees of the domain forum.
CHANGES = {"epochs": 10, "learning_rate": 1e-3}


def runs(domain: str, seed: int, out: Path) -> Iterator[dict[str, Any]]:
    reference, corpus = parser.load("reference"), corpora.load(f"mctb/{domain}")
    shuffled = random.Random(seed).sample(list(corpus), len(corpus))
    test, pool = replace(corpus, sentences=tuple(shuffled[:TESTED])), shuffled[TESTED:]
    parses = zip(pool, reference.score(pool), strict=True)
    confidence = {sentence: fmean(parse.confidences) for sentence, parse in parses}
    settings = parser.resolve_settings(base=reference.settings, overrides=CHANGES)

    def score(model: parser.Parser) -> float:
        return analysis.evaluate(test, model.parse(test), labelled=True)["corpus_f1"].item()

    before = score(reference)
    for choice, ordered in {"random": pool, "unsure": sorted(pool, key=confidence.get)}.items():
        yield {"choice": choice, "trees": 0, "words": 0, "f1": before, "gain": 0}
        for size in SIZES:
            trees = replace(corpus, sentences=tuple(ordered[:size]))
            folder = out / f"{domain}-{choice}-{size}-{seed}"
            options = {"init": "reference", "teachers": ["gold"], "dev": trees, "resume": True}
            f1 = score(parser.train(trees, folder, settings=settings, seed=seed, **options))
            words = sum(len(each.words) for each in trees)
            yield {"choice": choice, "trees": size, "words": words, "f1": f1, "gain": f1 - before}


def measure(out: Path) -> dict[str, Any]:
    rows = pd.DataFrame(
        {"domain": domain, "seed": seed, **row}
        for domain in DOMAINS
        for seed in range(SEEDS)
        for row in runs(domain, seed, out)
    )
    groups = rows.drop(columns="seed").groupby(["domain", "trees", "choice"])
    means = groups.mean().join(groups.std().add_suffix("_sd")).reset_index()
    return {"means": records(means), "runs": records(rows)}


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m studies.few_trees", description=__doc__)
    reader.add_argument("--out", type=Path, required=True)
    with logging_to_stderr():
        write_text(RESULTS, json.dumps(measure(reader.parse_args().out), indent=1) + "\n")
