"""Which of a treebank's sentences a page holds. Most treebanks are licensed, so by default few."""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from corpora import InputError

#: By default a page holds at most so many of a domain's sentences, and at most this share of them.
MOST, MOST_SHARE = 100, 0.05
#: The other kinds of rows of ``errors`` quote words.
_WORDLESS = ["type", "label", "rule", "length", "width"]


def limit_of(sentences: int | str | None) -> float | None:
    """How many sentences of each domain were asked for, if any number was."""
    if sentences is None:
        return None
    if sentences == "all":
        return np.inf
    if not str(sentences).isdecimal():
        raise InputError(f"--sentences takes a number or all, and not {sentences!r}.")
    return int(sentences)


def without_text(
    tables: Mapping[str, pd.DataFrame], limit: float | None
) -> dict[str, pd.DataFrame]:
    """The tables without what they quote, so that the browser alone holds a treebank's text."""
    tables = dict(tables)
    if "errors" in tables:
        rows = tables["errors"].drop(columns=["example", "sentence"])
        tables["errors"] = rows[rows["kind"].isin(_WORDLESS)]
    if limit == 0 and "uncovered" in tables:
        tables["uncovered"] = tables["uncovered"].query("factor != 'word'")
    return tables


def held(about: Mapping[str, Any], limit: float | None) -> dict[str, Any]:
    """What the browser is given: some sentences of each domain, with the causes that they show."""
    domains: list[dict] = []
    causes: list[dict] = []
    for domain in about.get("sentences", ()):
        size, places = len(domain["ids"]), {name: at for at, name in enumerate(domain["ids"])}
        own = [c for c in about.get("causes", ()) if c["domain"] == domain["target"]]
        own = [each | {"at": places[each["sentence"]]} for each in own]
        most = min(MOST, int(MOST_SHARE * size)) if limit is None else limit
        chosen = np.arange(size) if most >= size else _chosen(domain, own, int(most))
        systems = {
            name: {
                "f1": np.take(run["f1"], chosen).tolist(),
                "unknown": np.take(run["unknown"], chosen).tolist(),
                "wrong": _rows_at(run["wrong"], chosen),
            }
            for name, run in domain["systems"].items()
        }
        text = {key: [domain[key][at] for at in chosen] for key in ("ids", "words")}
        trees = {"gold": _rows_at(domain["gold"], chosen), "systems": systems}
        domains.append({"name": domain["target"], "size": size, **trees, **text})
        kept = {*text["ids"]}
        causes += [each for each in own if each["sentence"] in kept]
    runs = [(name, run) for each in domains for name, run in each["systems"].items()]
    names = sorted(dict(runs), key=lambda name: name != about.get("focus"))
    types = sorted({kind for _, run in runs for kind in run["wrong"]["type"]})
    return {
        "labelled": about.get("labelled"),
        "domains": domains,
        "causes": causes,
        "systems": names,
        "types": types,
    }


def packed(sentences: Mapping[str, Any]) -> str:
    """As the page's script unpacks it. No word can then be taken for markup."""
    text = json.dumps(sentences, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def _rows_at(columns: Mapping[str, list], chosen: np.ndarray) -> dict[str, list]:
    """The rows of some sentences, which are numbered afresh."""
    rows = pd.DataFrame(columns)
    rows = rows[rows["at"].isin(chosen)]
    return rows.assign(at=np.searchsorted(chosen, rows["at"])).to_dict("list")


def _chosen(domain: Mapping[str, Any], causes: list[dict], most: int) -> np.ndarray:
    """The best sentence of each number on the page, then each one's second best, and so on."""
    chosen: dict[int, None] = {}
    for places in zip_longest(*(each[:most] for each in _rankings(domain, causes))):
        chosen |= dict.fromkeys(int(at) for at in places if at is not None)
        if len(chosen) >= most:
            break
    return np.array(sorted([*chosen][:most]), int)


def _rankings(domain: Mapping[str, Any], causes: list[dict]) -> Iterator[list[int]]:
    """For each number that opens, its sentences. A short one with few other errors reads best."""
    lengths = np.array([len(each) for each in domain["words"]])
    every_cause = pd.DataFrame(causes, columns=["system", "target", "factor", "at"])
    for name, run in domain["systems"].items():
        wrong = pd.DataFrame(run["wrong"])
        errors = wrong.groupby("at")["error"].transform("nunique")
        wrong = wrong.iloc[np.argsort(errors + abs(lengths[wrong["at"]] - 10) / 3, kind="stable")]
        commonest = wrong["construction"][wrong["construction"] != ""].value_counts().index[:10]
        common = wrong[wrong["construction"].isin(commonest)]
        for _, places in (*wrong.groupby("type")["at"], *common.groupby("construction")["at"]):
            yield places.unique().tolist()
        own = every_cause[every_cause["system"] == name]
        yield from (each.tolist() for _, each in own.groupby(["target", "factor"])["at"])
        by_score = pd.DataFrame({"f1": run["f1"], "length": lengths}).dropna().sort_values("f1")
        ranges = pd.qcut(by_score["length"], 9, duplicates="drop", labels=False).fillna(0)
        yield from (each.index.tolist() for _, each in by_score.groupby(ranges))
