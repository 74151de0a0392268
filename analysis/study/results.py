"""A study's tables, and the one file in which they are saved."""

import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import reports
from analysis.measures import ANALYSES, drawing, load_analysis
from analysis.measures.correlation import PREDICTORS
from analysis.measures.explaining import explanation
from analysis.measures.overlaps import LACKING
from analysis.result import VERSION, Result, records, signature
from analysis.scoring import guidelines
from analysis.scoring.counts import F1S
from analysis.stats import spearman
from analysis.study.modelling import about_model
from corpora.support.atomic import replacing, write_text
from corpora.support.decoding import read_json
from corpora.support.errors import check_version, located
from corpora.support.home import user_path

FORMAT_VERSION = 1
FILE = "results.json"
#: What a page's browser shows is kept apart, so that shared results hold no whole treebank.
SENTENCES, _TEXT = "sentences.json.gz", ("sentences", "causes")


@dataclass(frozen=True)
class StudyResults:
    """Tidy tables by name, and ``about``: the title, notes, signature, failures and gaps."""

    tables: Mapping[str, pd.DataFrame]
    about: Mapping[str, Any]


def study_columns(labels: Sequence[str]) -> dict[str, list[str]]:
    """The tables that the page has items for. Within a format version, columns are only added."""
    scores, kinds = [*labels, *F1S], ("pretrained", "learned", "random", "unknown")
    unknown = ["unknown_type_rate", "unknown_token_rate"]
    # fmt: off
    return {
        "systems": [
            "system", "role", "model", "grounded", "transferable", "corpus", "seeds",
            "adapted_from", "encoder", "supervised", "preset", "priors", "punctuation",
        ],
        "targets": [
            "target", "genre", "domain", "sentences", "mean_length", "has_trees", "correlated",
            "job", "labels", "language", "fingerprint",
        ],
        "published": ["system", "target", "perm", "sentence_f1"],
        "coverage": [
            "system", "target", "embeddings", "default",
            *(f"{kind}_{unit}" for unit in ("types", "tokens") for kind in kinds), *unknown, "job",
        ],
        "domains": [
            "source", "system", "role", "domain", "target", "genre", "correlated", "sentences",
            "sentence_f1", "sentence_f1_sd", *PREDICTORS, "vocabulary",
        ],
        "correlations": [
            "source", "system", "role", "factor", *spearman.COLUMNS, "partial_rho",
            "partial_p_value", "partial_t_p_value", "partial_low", "partial_high", "note",
        ],
        "corpus_stats": ["target", "genre", "split", "sentences", "tokens", "mean_length", "job"],
        "training": [
            "system", "corpus", "seed", "epoch", "seconds", "train_loss", "dev_perplexity",
            "recall_at_1", "recall_at_10", "chance_at_10", "job", "dev_loss", "partial",
        ],
        "monitor": [
            "system", "corpus", "seed", "updates", "sentence_f1", "corpus_f1", *labels, "job",
        ],
        "provenance": [
            "job", "kind", "label", "status", "error", "seconds", "finished", "version", "inputs",
        ],
        "scores": [
            "system", "target", "embeddings", "default", "role", "genre", "domain", "perm", *scores,
            *(f"{score}_sd" for score in scores), "seeds", "sentences", "mean_length", "precision",
            "recall", "exact_match", "tagging_accuracy", "invalid", "train_mean_length",
            "unknown_token_rate", "vocabulary", "sentence_f1_shuffle_sd", "sentence_f1_expected",
            "p_value", "alone", "published_sentence_f1", "note", "job",
        ],
        "runs": ["system", "target", "embeddings", "default", "genre", "seed", *scores, "job"],
        "explain": [*explanation.COLUMNS, "job"],
        "examples": [*drawing.COLUMNS, "job"],
        "buckets": [
            "system", "target", "binning", "vocabulary", "lengths", "min_length", "max_length",
            "mean_length", "unknown", "sentences", "recognised", "missed", "ratio", "note", "job",
        ],
        "bucket_correlations": ["system", "target", "unknown", *spearman.COLUMNS, "note", "job"],
        "overlap": [
            "source", "source_role", "target", "genre", "domain", "factor", "type_rate",
            "instance_rate", "types", "instances", "source_words", *unknown, "foreign_share", "job",
        ],
        "uncovered": [*LACKING, "job"],
        "constructions": ["system", "target", *guidelines.COLUMNS, "brackets", "cost", "job"],
    }
    # fmt: on


def results_of(
    rows: Mapping[str, list], labels: Sequence[str], about: Mapping[str, Any]
) -> StudyResults:
    """The tables of some rows. Any other analysis is saved under its name, with all its columns."""
    columns = study_columns(labels)
    for name in ANALYSES:
        if rows.get(name) and name not in columns:
            columns[name] = list(dict.fromkeys(key for row in rows[name] for key in row))
    return _shown({name: table_of(rows.get(name, ()), columns[name]) for name in columns}, about)


def _shown(tables: Mapping[str, pd.DataFrame], about: Mapping[str, Any]) -> StudyResults:
    """The results, with what each of those other analyses would print under ``measures``."""
    measures, with_items = {}, {*study_columns(()), "compare"}
    for name in (name for name in ANALYSES if name in tables and name not in with_items):
        analysis, rows = load_analysis(name), tables[name]
        if name == "errors":  # of the focus, and with no words of the treebank
            is_wordless = rows["kind"].isin(["label", "rule", "length", "width"])
            rows = rows[is_wordless & (rows["system"] == about["focus"])]
            rows = rows.drop(columns=["example", "sentence"])
        shown = [each for each in analysis.tables(Result({"rows": rows})) if len(each.rows)]
        listed = [vars(each) | {"rows": records(each.rows)} for each in shown]
        measures[name] = {"title": ANALYSES[name][1], "plot": analysis.plot, "tables": listed}
    return StudyResults(tables, {**about, "measures": measures})


def table_of(rows: Iterable[Mapping[str, Any]], columns: list[str]) -> pd.DataFrame:
    """A frame with exactly these columns, in which what is undefined is NaN."""
    cells = [[np.nan if row.get(name) is None else row[name] for name in columns] for row in rows]
    return pd.DataFrame(cells, columns=columns)


def check_results_folder(folder: Path) -> None:
    """Refuse a folder in which saving would replace files that no study wrote."""
    if (folder / FILE).exists():
        document = read_json(folder / FILE)
        is_ours = isinstance(document, dict) and {"format_version", "tables"} <= document.keys()
    else:
        is_ours = (folder / "jobs").is_dir() or not any(folder.glob("results/*.csv"))
    if not is_ours:
        cause = f"it has a {FILE}, or tables in results/, that no study wrote"
        raise located(folder, None, cause, "Move them, or give another --out")


def save_results(results: StudyResults, folder: Path) -> None:
    """Write a CSV file for each table and, last, the file that ``load_results`` reads."""
    for name, frame in results.tables.items():
        write_text(folder / "results" / f"{name}.csv", reports.render_table(frame, "csv"))
    tables = {
        name: {"columns": list(frame), "data": [list(row.values()) for row in records(frame)]}
        for name, frame in results.tables.items()
    }
    text = {"format_version": FORMAT_VERSION} | {key: results.about[key] for key in _TEXT}
    with replacing(folder / SENTENCES) as temporary:
        temporary.write_bytes(gzip.compress(json.dumps(text).encode(), mtime=0))
    about = {k: value for k, value in results.about.items() if k not in ("measures", *_TEXT)}
    document = {"format_version": FORMAT_VERSION, "about": about, "tables": tables}
    write_text(folder / FILE, json.dumps(document, allow_nan=False))


def load_results(folder: str | PathLike[str]) -> StudyResults:
    """The results that a study saved in its output ``folder``."""
    path = user_path(folder) / FILE
    if not path.is_file():
        remedy = f"Run 'analysis study FILE.toml --out {folder}' first"
        raise located(folder, None, "no study has saved its results here", remedy)
    document = read_json(path)
    try:
        check_version(path, document["format_version"], FORMAT_VERSION)
        tables = {}
        for name, table in document["tables"].items():
            rows = (dict(zip(table["columns"], row, strict=False)) for row in table["data"])
            tables[name] = table_of(rows, table["columns"])
        text = read_json(path.with_name(SENTENCES)) if path.with_name(SENTENCES).exists() else {}
        return _shown(tables, document["about"] | {key: text[key] for key in _TEXT if text})
    except (AttributeError, KeyError, TypeError):
        remedy = "Run the study again; it will skip its finished jobs"
        raise located(path, None, "these are no results of a study", remedy) from None


def results_of_model(folder: Path) -> StudyResults:
    """The curves of one trained model, as if a study had trained it and done nothing else."""
    model, name = about_model(folder), folder.resolve().name
    run = {"system": name, "corpus": model["corpus"], "seed": 0, "role": "transferred"}
    rows = {table: [row | run for row in model[table]] for table in ("training", "monitor")}
    rows["systems"] = [model | run | {"seeds": 1}]
    labels = [key for row in model["monitor"][:1] for key in row][3:]
    about = {"title": f"The training of {name}", "signature": signature(), "version": VERSION}
    return results_of(rows, labels, about | {"notes": [], "failures": [], "gaps": []})
