"""Studies of any shape, filled with random numbers and without training anything."""

from collections import defaultdict
from itertools import product

import numpy as np

from analysis.measures.overlaps import FACTORS
from analysis.study.results import study_columns, table_of
from reports.items.item import Results
from tests.analysis.trees import LABELS, SCORES

COLUMNS = study_columns(LABELS)
ROLES = {
    "left": "baseline",
    "right": "baseline",
    "oracle": "baseline",
    "C-PCFG": "in-domain",
    "L10C-PCFG": "l10",
    "τC-PCFG": "transferred",
}
STRATEGIES = ["random", "direct", "unknown", "standard"]
RANGES = [(2, 4), (5, 7), (8, 10), (11, 13), (14, 16), (17, 20), (21, 25), (26, 31), (32, 171)]
GOLD = "(S (NP (DT a) (NN {0})) (VP (VBZ runs) (RB fast)))"
PREDICTED = "(NT-0 (T-1 a) (NT-1 (T-2 {0}) (NT-2 (T-3 runs) (T-4 fast))))"
NOTE = "These numbers are random."


def made_up(targets, *, focus="τVC-PCFG", source="captions", word="dog", seeds=3):
    """``targets`` maps each target to its genres."""
    rng = np.random.default_rng(0)
    roles = {**ROLES, focus: "transferred"}
    rows = defaultdict(list)
    rows["systems"] = [{"system": name, "role": role} for name, role in roles.items()]
    for target, genres in targets.items():
        for genre in ["all", *genres]:
            place = {"target": target, "genre": genre, "source": source, "sentences": 120}
            place["domain"] = target if genre == "all" else genre
            place["mean_length"] = rng.uniform(6, 28)
            place["correlated"] = genre != "all" or not genres
            _add_scores(rows, rng, place, roles, focus, seeds)
            _add_overlap(rows, rng, place)
        _add_errors(rows, rng, {"system": focus, "target": target}, word)
    for system, factor in product([focus, "right"], ["lexical_rule_instance_rate", "mean_length"]):
        test = {"rho": -0.6, "low": -0.9, "high": -0.1, "p_value": 0.02, "points": 9, "note": ""}
        test |= {"partial_rho": -0.25, "partial_p_value": 0.4}
        rows["correlations"].append({"system": system, "source": source, "factor": factor, **test})
    for system, seed, epoch in product(["C-PCFG", focus], range(seeds), range(1, 6)):
        run = {"system": system, "corpus": source, "seed": seed, "epoch": epoch}
        run |= {"train_loss": 60 / epoch + seed, "dev_perplexity": 900 / epoch + 9 * seed}
        recall = {"recall_at_10": 8 * epoch + seed, "chance_at_10": 1} if system == focus else {}
        rows["training"].append(run | recall)
    about = {"title": f"On {source}", "notes": [NOTE, word], "source": source, "focus": focus}
    return Results({name: table_of(rows[name], COLUMNS[name]) for name in COLUMNS}, about)


def _add_scores(rows, rng, place, roles, focus, seeds):
    whole = place["genre"] == "all"
    for system, role in roles.items():
        trained = role != "baseline"
        for index, strategy in enumerate(STRATEGIES if system == focus else [""]):
            for perm in [False, True] if whole and trained else [False]:
                row = place | {"system": system, "role": role, "embeddings": strategy, "note": ""}
                row |= {"default": index == 0, "perm": perm, "seeds": seeds if trained else 1}
                row |= {name: rng.uniform(5, 70) for name in SCORES}
                if row["seeds"] > 1:
                    row |= {f"{name}_sd": rng.uniform(0, 6) for name in SCORES}
                row |= {"train_mean_length": rng.uniform(5, 20)} if trained else {}
                row |= {"p_value": 0.001} if perm else {}
                if whole and system == focus and index == 0 and not perm:
                    row["published_sentence_f1"] = 35.3
                rows["scores"].append(row)
                if index == 0 and not perm:
                    rates = {f"{factor}_instance_rate": rng.uniform(50, 99) for factor in FACTORS}
                    rows["domains"].append(row | rates | {"unknown_token_rate": rng.uniform(0, 30)})
            if whole and strategy:
                counts = {name: rng.integers(900) for name in COLUMNS["coverage"][4:-2]}
                counts |= {name: rng.uniform(0, 60) for name in COLUMNS["coverage"][-2:]}
                rows["coverage"].append(row | counts)


def _add_overlap(rows, rng, place):
    sources = {"source": place["source"], "l10": f"{place['target']}-l10"}
    for (role, source), factor in product(sources.items(), FACTORS):
        rates = {"type_rate": rng.uniform(0, 100), "instance_rate": rng.uniform(0, 100)}
        rows["overlap"].append(
            place | rates | {"source": source, "source_role": role, "factor": factor}
        )
    for split, sentences in {"train": 1400, "test": 120}.items():
        sizes = {"split": split, "sentences": sentences, "tokens": 7600}
        rows["corpus_stats"].append(place | sizes)


def _add_errors(rows, rng, place, word):
    binnings = {"range": RANGES, "length": [(length, length) for length in range(2, 41)]}
    for unknown in ["all", "0", "1", "2", "3+"]:
        cell = place | {"unknown": unknown, "note": "", "vocabulary": "target"}
        rows["bucket_correlations"].append(cell | {"rho": -0.917, "p_value": 0.0005})
        for binning, ranges in binnings.items():
            for low, high in ranges:
                lengths = str(low) if low == high else f"{low}-{high}"
                bucket = {"lengths": lengths, "min_length": low, "max_length": high}
                bucket |= {
                    "binning": binning,
                    "mean_length": (low + high) / 2,
                    "sentences": rng.integers(1, 2 + 900 // high),
                    "ratio": rng.uniform(3, 6) / low**0.6,
                }
                rows["buckets"].append(cell | bucket)
    rows["uncovered"].append(place | {"factor": "word", "item": word, "count": 3})
    example = {"sentence": word, "kind": "typical", "words": f"a {word} runs fast"}
    example |= {"gold": GOLD.format(word), "predicted": PREDICTED.format(word), "sentence_f1": 50}
    rows["examples"].append(place | example)
