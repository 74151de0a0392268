"""Scores on several domains as one table, with each system's mean and its change."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.frames import joined
from analysis.scoring.counts import F1_NAMES, F1S
from analysis.scoring.inputs import WHOLE
from corpora import InputError

MEAN, CHANGE = "mean", "change"
_AVERAGED = (*F1S, "precision", "recall", "exact_match", "tagging_accuracy", "invalid")


def across_domains(
    frames: Mapping[str, pd.DataFrame], score: str, base: str | None
) -> pd.DataFrame:
    """Every domain weighs the same. The change is the mean of the others, less any ``base``."""
    names, parts = list(frames), [each.attrs for each in frames.values()]
    if base not in (*names, None) or {MEAN, CHANGE} & {*names}:
        raise InputError(
            f"The domains are {', '.join(names)}. Name one with --change-from, and call none of "
            f"them {MEAN} or {CHANGE}."
        )
    rows = pd.concat(frames, names=["domain"]).reset_index("domain")
    weights = {MEAN: np.full(len(names), 1 / len(names))}
    if base:
        weights[CHANGE] = np.where(np.equal(names, base), -1, 1 / max(len(names) - 1, 1))
    tables = []
    for system, own in rows.groupby("system", sort=False):
        by_domain = own.set_index("domain").reindex(names)
        changes = by_domain[score] - by_domain[score].get(base, np.nan)
        seeds = [each["seeds"].get((system, WHOLE), ()) for each in parts]
        summaries = []
        for name, weight in weights.items():
            row = {"system": system, "domain": name, "genre": WHOLE, "note": ""}
            row |= {key: weight @ by_domain[key] for key in _AVERAGED}
            if len({*map(len, seeds)}) == 1:  # a system's first file in each domain is one seed
                runs = {key: weight @ [[run[key] for run in each] for each in seeds] for key in F1S}
                row |= {f"{key}_sd": pd.Series(values).std() for key, values in runs.items()}
            summaries.append(
                row | {"change": weights[CHANGE] @ by_domain[score] if base else np.nan}
            )
        tables += [own.assign(change=own["domain"].map(changes)), pd.DataFrame(summaries)]
    rows = pd.concat(tables, ignore_index=True).astype({"seeds": "Int64", "sentences": "Int64"})
    order = [*names, MEAN, CHANGE]
    rows = rows.sort_values("domain", key=lambda each: each.map(order.index), kind="stable")
    rows = rows[["system", *rows.columns.drop("system")]].reset_index(drop=True)
    rows.attrs = joined([*frames.values()], change_from=base).attrs | {
        "labels": list(dict.fromkeys(label for each in parts for label in each["labels"])),
        "by_label": [
            r | {"domain": n}
            for n, each in zip(names, parts, strict=True)
            for r in each["by_label"]
        ],
        "seeds": {},
        "caption": f"{F1_NAMES[score]}. The change is from {base} to the mean of the others."
        if base
        else f"{F1_NAMES[score]}. For a change from one domain, name it with --change-from.",
    }
    return rows
